//! What OLM v1 does with a ClusterExtension from now on. It resolves, installs the winner and
//! resolves again, until the installed bundle wins or something fails. It needs no approval.

use super::objects::{BundleMetadata, ClusterExtension};
use super::resolver::{Choice, Offer, Resolver, SelectedCatalog, Unresolved};
use crate::model::Bundle;
use crate::plan::budget::Budget;
use crate::plan::cluster::Cluster;
use crate::plan::compatibility::{Concern, ConcernKind, Judge, Judgement, Violation};
use crate::plan::crd::{Crd, CrdTracker, OlmVersion, Safety, Verdict};
use crate::plan::error::Result;

/// The checks of a CRD that the API server makes too, so that they hold without the preflight.
const API_SERVER_CHECKS: [&str; 2] = ["storedVersionRemoval", "scope"];

/// The bundles that OLM installs for a ClusterExtension, and how that ends.
#[derive(Default)]
pub struct ExtensionForecast {
    pub steps: Vec<ChosenBundle>,
    /// Why OLM gets no further. There is no stop if it comes to rest with no error.
    pub stop: Option<Stop>,
    /// The bundle that is installed after the steps.
    pub last: Option<BundleMetadata>,
    /// The bundle that OLM would prefer in the catalog that it uses, if edges did not count.
    pub latest: Option<BundleMetadata>,
    /// What is known of the package, its channels, the installed bundle and those of the steps.
    pub judgement: Judgement,
    /// Whether a step needs the feature gate `SingleOwnNamespaceInstallSupport`, which the
    /// ClusterExtension suggests is on.
    pub assumes_feature_gate: bool,
}

/// A bundle that OLM has chosen.
pub struct ChosenBundle {
    pub bundle: BundleMetadata,
    pub catalog: String,
    pub crds: Safety,
}

/// Why OLM gets no further.
pub enum Stop {
    Unresolved(Unresolved),
    /// OLM chooses a bundle that it cannot install, and tries no other.
    Refused(ChosenBundle, ConcernKind),
    /// OLM chooses a bundle, and then refuses its CRDs.
    CrdsBlocked(ChosenBundle),
}

/// What a forecast needs to know of the cluster.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub cluster: &'a Cluster,
    pub crds: &'a [Crd],
    pub budget: &'a Budget,
}

impl ExtensionForecast {
    pub fn new(
        extension: &ClusterExtension,
        offers: &[Offer<'_>],
        environment: Environment<'_>,
    ) -> Result<Self> {
        let mut forecast = Self {
            last: extension.installed.clone(),
            ..Self::default()
        };
        match Resolver::new(&extension.filter, offers, environment.budget)? {
            Ok(resolver) => {
                let mut installer = Installer::new(extension, &resolver, environment);
                forecast.stop = installer.run(&mut forecast)?;
            }
            Err(unresolved) => forecast.stop = Some(Stop::Unresolved(unresolved)),
        }
        Ok(forecast)
    }

    /// Returns the bundle that OLM's next resolution gives, which may be the installed one.
    pub fn first_choice(&self) -> Option<&BundleMetadata> {
        match (self.steps.first(), &self.stop) {
            (Some(step), _) => Some(&step.bundle),
            (None, Some(stop)) => stop.step().map(|step| &step.bundle),
            (None, None) => self.last.as_ref(),
        }
    }

    /// Returns the bundle at which OLM ends and the latest one, if that is higher.
    pub fn shortfall(&self) -> Option<(&BundleMetadata, &BundleMetadata)> {
        let (last, latest) = (self.last.as_ref()?, self.latest.as_ref()?);
        latest.is_above(last).then_some((last, latest))
    }
}

impl Stop {
    /// Returns the step that fails, if OLM gets as far as choosing one.
    pub fn step(&self) -> Option<&ChosenBundle> {
        match self {
            Self::Unresolved(_) => None,
            Self::Refused(step, _) | Self::CrdsBlocked(step) => Some(step),
        }
    }
}

/// Takes the steps of one forecast on an imagined cluster.
struct Installer<'a> {
    extension: &'a ClusterExtension,
    resolver: &'a Resolver<'a>,
    environment: Environment<'a>,
    judge: Judge<'a>,
    /// The manifests are read only once there is a step to check.
    crds: Option<CrdTracker<'a>>,
}

impl<'a> Installer<'a> {
    fn new(
        extension: &'a ClusterExtension,
        resolver: &'a Resolver<'a>,
        environment: Environment<'a>,
    ) -> Self {
        Self {
            extension,
            resolver,
            environment,
            judge: Judge::new(environment.cluster, OlmVersion::V1),
            crds: None,
        }
    }

    /// A bundle that has been chosen stays a candidate in its catalog. So each step but the first
    /// is to one that OLM prefers, and the steps end.
    fn run(&mut self, forecast: &mut ExtensionForecast) -> Result<Option<Stop>> {
        loop {
            self.environment.budget.check()?;
            let choice = match self.resolver.resolve(forecast.last.as_ref()) {
                Ok(choice) => choice,
                Err(unresolved) => return Ok(Some(Stop::Unresolved(unresolved))),
            };
            self.note_catalog(choice.from, forecast);
            let mut step = ChosenBundle {
                bundle: BundleMetadata::of(choice.bundle),
                catalog: choice.from.object.name.clone(),
                crds: Safety::default(),
            };
            let is_installed = forecast.last.as_ref() == Some(&step.bundle);
            let judgement = self.judge(choice)?;
            if let Some(refusal) = self.refusal(&judgement, is_installed)? {
                return Ok(Some(Stop::Refused(step, refusal)));
            }
            if is_installed {
                return Ok(None);
            }
            step.crds = self.install_crds(choice)?;
            if step.crds.verdict == Verdict::Blocked {
                return Ok(Some(Stop::CrdsBlocked(step)));
            }
            forecast.assumes_feature_gate |= judgement.blocker().is_some();
            forecast.judgement.merge(judgement);
            forecast.last = Some(step.bundle.clone());
            forecast.steps.push(step);
        }
    }

    /// Records what the catalog that OLM has picked says of the package.
    fn note_catalog(&self, catalog: &SelectedCatalog<'_>, forecast: &mut ExtensionForecast) {
        let best = catalog.candidates.best();
        forecast.latest = best.map(|best| BundleMetadata::of(best.bundle));
        let package = catalog.content.package.as_ref();
        let judgement = &mut forecast.judgement;
        judgement.merge(Judgement::of_package(package));
        for channel in &self.extension.filter.channels {
            judgement.merge(Judgement::of_channel(package, channel));
        }
        let installed = self.extension.installed.as_ref();
        if let Some(bundle) = installed.and_then(|installed| package.bundle(&installed.name)) {
            judgement.merge(self.judge.installed(Some(package), bundle));
        }
    }

    fn judge(&self, choice: Choice<'_>) -> Result<Judgement> {
        let content = choice.from.content;
        self.judge
            .candidate(content.catalog, &content.package, choice.bundle)
    }

    /// Finds what keeps OLM from a bundle. The judge goes by the default feature gates, and the
    /// cluster may have others: a bundle that is installed has passed every check of its content.
    /// Dependencies are checked on the catalog's word, in every resolution.
    fn refusal(&self, judgement: &Judgement, is_installed: bool) -> Result<Option<ConcernKind>> {
        for Concern { kind, .. } in &judgement.concerns {
            let is_refusal = match kind {
                ConcernKind::RefusedByOlmV1(Violation::Dependency { .. }) => true,
                _ if is_installed => false,
                ConcernKind::RefusedByOlmV1(Violation::LacksAllNamespaces) => {
                    !self.allows_other_install_modes()?
                }
                _ => kind.is_blocking(),
            };
            if is_refusal {
                return Ok(Some(kind.clone()));
            }
        }
        Ok(None)
    }

    /// Tells whether the ClusterExtension suggests that `SingleOwnNamespaceInstallSupport` is on.
    fn allows_other_install_modes(&self) -> Result<bool> {
        if self.extension.has_watch_namespace {
            return Ok(true);
        }
        let Some(installed) = self.installed_in_catalog() else {
            return Ok(false);
        };
        let lack = ConcernKind::RefusedByOlmV1(Violation::LacksAllNamespaces);
        let concerns = self.judge(installed)?.concerns;
        Ok(concerns.iter().any(|concern| concern.kind == lack))
    }

    /// Finds the bundle that is installed now, in any catalog. The cluster does not record which.
    fn installed_in_catalog(&self) -> Option<Choice<'a>> {
        let name = &self.extension.installed.as_ref()?.name;
        self.resolver.catalogs().iter().find_map(|from| {
            let bundle = from.content.package.bundle(name)?;
            Some(Choice { from, bundle })
        })
    }

    fn install_crds(&mut self, choice: Choice<'_>) -> Result<Safety> {
        let mut tracker = match self.crds.take() {
            Some(tracker) => tracker,
            None => self.start_tracking(choice)?,
        };
        let mut safety = tracker.install(choice.from.content.catalog, choice.bundle)?;
        self.crds = Some(tracker);
        if self.extension.skips_crd_preflight && !safety.findings.is_empty() {
            let findings = &mut safety.findings;
            findings.retain(|finding| API_SERVER_CHECKS.contains(&finding.check));
            let worst = findings.iter().map(|finding| finding.verdict).max();
            safety.verdict = worst.unwrap_or(safety.verdict.min(Verdict::Unknown));
        }
        Ok(safety)
    }

    fn start_tracking(&self, first: Choice<'_>) -> Result<CrdTracker<'a>> {
        let Environment { crds, budget, .. } = self.environment;
        let mut tracker = CrdTracker::new(crds, OlmVersion::V1, budget);
        if let Some(installed) = self.installed_in_catalog() {
            tracker.start_from(installed.from.content.catalog, installed.bundle)?;
        } else if let Some(installed) = &self.extension.installed {
            let not_in_catalog = Bundle {
                package: first.bundle.package.clone(),
                name: installed.name.clone(),
                ..Bundle::default()
            };
            tracker.start_from(first.from.content.catalog, &not_in_catalog)?;
        }
        Ok(tracker)
    }
}
