//! Takes steps on an imagined cluster, to see whether each bundle would run there.

use super::reasons::Cause;
use super::request::PathRequest;
use super::step::{BundleRef, Step};
use crate::model::{Bundle, Catalog};
use crate::plan::budget::Budget;
use crate::plan::compatibility::{Judge, Judgement};
use crate::plan::crd::{CrdTracker, OlmVersion, Safety, Verdict};
use crate::plan::error::Result;
use crate::plan::package::PackageView;

/// The steps taken so far, and what they have shown. A clone can go another way from here.
#[derive(Clone)]
pub struct Trial<'a> {
    catalog: &'a dyn Catalog,
    pub package: &'a PackageView,
    pub budget: &'a Budget,
    pub olm_version: OlmVersion,
    judge: Judge<'a>,
    /// This is `None` if the request skips the CRDs.
    crds: Option<CrdTracker<'a>>,
    /// Whether a blocked CRD ends the trial. It does for advice. The path itself goes on, since a
    /// released promise is that a CRD verdict changes neither its steps nor its outcome.
    stops_at_blocked_crds: bool,
    /// The last bundle that runs.
    pub current: BundleRef,
    pub steps: Vec<Step>,
    pub judgement: Judgement,
}

impl<'a> Trial<'a> {
    pub fn new(
        catalog: &'a dyn Catalog,
        package: &'a PackageView,
        request: &'a PathRequest,
        installed: BundleRef,
        budget: &'a Budget,
    ) -> Self {
        let judge = Judge::new(&request.cluster, request.olm_version());
        let mut judgement = Judgement::of_package(package);
        if let Some(bundle) = package.bundle(&installed.bundle) {
            judgement.merge(judge.installed(Some(package), bundle));
        }
        let mut crds = None;
        if !request.skip_crds {
            let on_cluster = &request.cluster.crds;
            crds = Some(CrdTracker::new(on_cluster, request.olm_version(), budget));
        }
        Self {
            catalog,
            package,
            budget,
            olm_version: request.olm_version(),
            judge,
            crds,
            stops_at_blocked_crds: false,
            current: installed,
            steps: Vec::new(),
            judgement,
        }
    }

    /// Returns a copy in which to try advice.
    pub fn for_advice(&self) -> Self {
        Self {
            stops_at_blocked_crds: true,
            ..self.clone()
        }
    }

    /// Notes that the user follows a channel, which may be deprecated.
    pub fn follow_channel(&mut self, channel: &str) {
        self.judgement
            .merge(Judgement::of_channel(self.package, channel));
    }

    /// Tells whether nothing is known to stop a bundle, leaving aside its CRDs.
    pub fn can_run(&self, bundle: &str) -> Result<bool> {
        Ok(self.judgement_of(bundle)?.blocker().is_none())
    }

    /// Judges a bundle without taking a step to it, and returns the cause if it cannot run.
    pub fn judge(&mut self, bundle: &str) -> Result<Option<Cause>> {
        let judgement = self.judgement_of(bundle)?;
        Ok(self.record(judgement))
    }

    /// Takes a step, and returns the cause if it fails. A step that fails is listed too, unless
    /// OLM v1 refuses its bundle before it changes anything.
    pub fn take(&mut self, mut step: Step) -> Result<Option<Cause>> {
        let judgement = self.judgement_of(&step.bundle)?;
        let concerns = judgement.concerns.iter();
        step.notes = concerns.map(|concern| concern.kind.clone()).collect();
        let mut cause = self.record(judgement);
        if cause.is_some() && self.olm_version == OlmVersion::V1 {
            return Ok(cause);
        }
        step.crds = self.install_crds(&step.bundle)?;
        if cause.is_none() && self.stops_at_blocked_crds && step.crds.verdict == Verdict::Blocked {
            let bundle = step.bundle.clone();
            cause = Some(Cause::CrdsBlocked { bundle });
        }
        if cause.is_none() {
            self.current = step.target();
        }
        self.steps.push(step);
        Ok(cause)
    }

    /// Takes steps up to the first that fails, and returns the cause of that.
    pub fn take_all(&mut self, steps: Vec<Step>) -> Result<Option<Cause>> {
        for step in steps {
            if let Some(cause) = self.take(step)? {
                return Ok(Some(cause));
            }
        }
        Ok(None)
    }

    /// Tells whether all these steps would succeed from here.
    pub fn would_succeed(&self, steps: Vec<Step>) -> Result<bool> {
        Ok(self.for_advice().take_all(steps)?.is_none())
    }

    /// Returns a bundle that an entry of the package names.
    pub fn bundle(&self, name: &str) -> &'a Bundle {
        self.package
            .bundle(name)
            .expect("a step leads to a bundle of the package")
    }

    fn judgement_of(&self, bundle: &str) -> Result<Judgement> {
        self.budget.check()?;
        self.judge
            .candidate(self.catalog, self.package, self.bundle(bundle))
    }

    /// Keeps a bundle's judgement, and returns the cause if the bundle cannot run.
    fn record(&mut self, judgement: Judgement) -> Option<Cause> {
        let cause = judgement.blocker().cloned().map(Cause::CannotRun);
        self.judgement.merge(judgement);
        cause
    }

    fn install_crds(&mut self, bundle: &str) -> Result<Safety> {
        let bundle = self.bundle(bundle);
        let Some(crds) = &mut self.crds else {
            return Ok(Safety::default());
        };
        // The manifests of the installed bundle are read only once there is a step to check.
        if self.steps.is_empty() {
            let not_in_catalog = Bundle {
                package: self.package.name.clone(),
                name: self.current.bundle.clone(),
                ..Bundle::default()
            };
            let installed = self.package.bundle(&self.current.bundle);
            crds.start_from(
                self.catalog,
                installed.map_or(&not_in_catalog, AsRef::as_ref),
            )?;
        }
        crds.install(self.catalog, bundle)
    }
}
