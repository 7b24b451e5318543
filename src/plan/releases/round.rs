//! Asks the resolver for a namespace's next InstallPlan, and checks that it can be carried out.

use std::cell::RefCell;
use std::fmt;
use std::rc::Rc;

use super::catalogs::ReleaseCatalogs;
use super::error::Result;
use super::state::{Operator, State};
use crate::model::names::{Plain, Quoted};
use crate::plan::budget::Budget;
use crate::plan::compatibility::Concern;
use crate::plan::crd::Verdict;
use crate::plan::resolve::{
    Cause, Install, LoadedPackages, Resolution, ResolveRequest, Subscription, resolve_with,
};

/// A namespace, less the operators that the plan moves.
pub struct Namespace<'a> {
    pub name: String,
    pub releases: &'a [ReleaseCatalogs<'a>],
    /// This has no Subscriptions, and only the CSVs that have none.
    pub request: ResolveRequest,
    pub budget: &'a Budget,
    /// What the resolver has read of each release, so that a round costs no more for a long channel.
    pub loaded: Vec<RefCell<LoadedPackages>>,
}

/// What comes of approving the next InstallPlan.
pub enum Approval<'a> {
    /// The namespace gets to this state, by this round.
    Installed(State<'a>, Rc<Resolution>),
    /// The round resolves, and has nothing to install.
    Unchanged(Rc<Resolution>),
    Refused(Refusal),
}

/// Why OLM does not make an upgrade that the edges allow.
#[derive(Clone, Debug)]
pub enum Refusal {
    Unresolvable(Vec<Cause>),
    HeldBack(Vec<Cause>),
    CannotRun(Concern),
    UnsafeCrd {
        bundle: String,
        crd: String,
        message: String,
    },
}

impl<'a> Namespace<'a> {
    /// Resolves one round. An operator that is blocked keeps its CSV and loses its Subscription.
    pub fn resolve(&self, state: &State<'a>) -> Result<Resolution> {
        let release = &self.releases[state.release];
        let mut request = self.request.clone();
        request.cluster = release.cluster(self.request.cluster.target_namespaces);
        request
            .csvs
            .extend(state.operators.iter().map(Operator::csv));
        request.subscriptions = state
            .active_operators()
            .map(Operator::settled_subscription)
            .collect();
        if request.subscriptions.is_empty() {
            return Ok(Resolution::default());
        }
        let loaded = &mut self.loaded[state.release].borrow_mut();
        Ok(resolve_with(
            &release.sources(),
            &request,
            self.budget,
            loaded,
        )?)
    }

    pub fn approve(&self, state: &State<'a>) -> Result<Approval<'a>> {
        let mut round = self.resolve(state)?;
        if let Some(failure) = round.failure {
            return Ok(Approval::Refused(Refusal::Unresolvable(failure.causes)));
        }
        let mut concerns = round.concerns.iter();
        if let Some(concern) = concerns.find(|concern| concern.kind.is_blocking()) {
            return Ok(Approval::Refused(Refusal::CannotRun(concern.clone())));
        }
        if round.install.is_empty() {
            return Ok(Approval::Unchanged(Rc::new(round)));
        }
        let mut after = state.clone();
        for install in &mut round.install {
            self.install(install, &mut after)?;
            let mut findings = install.crds.findings.iter();
            if let Some(finding) = findings.find(|own| own.verdict == Verdict::Blocked) {
                return Ok(Approval::Refused(Refusal::UnsafeCrd {
                    bundle: install.bundle.clone(),
                    crd: finding.crd.clone(),
                    message: finding.message.clone(),
                }));
            }
        }
        Ok(Approval::Installed(after, Rc::new(round)))
    }

    /// Applies one bundle of an InstallPlan, and fills in the verdict on its CRDs. The resolver
    /// cannot give that, since the cluster's CRDs may come from the catalog of an earlier release.
    fn install(&self, install: &mut Install, state: &mut State<'a>) -> Result<()> {
        let is_upgraded = |operator: &Operator| {
            operator.is_active() && install.replaces.as_ref() == Some(&operator.bundle.name)
        };
        let subscription = match state.operators.iter().find(|own| is_upgraded(own)) {
            Some(operator) => operator.settled_subscription(),
            None => Subscription {
                name: install.new_subscription.clone(),
                ..Subscription::new(&install.package, Some(&install.channel), None)
                    .with_source(&install.catalog)
            },
        };
        let release = &self.releases[state.release];
        let catalog = release.catalog_of(&subscription)?;
        let graph = release.graph_of(&subscription)?;
        let Some(bundle) = graph.package.bundle(&install.bundle) else {
            return Ok(());
        };
        for operator in state.operators.iter_mut().filter(|own| is_upgraded(own)) {
            *operator = operator.upgraded(bundle, state.release);
        }
        if install.replaces.is_none() {
            let dependency = Operator::new(subscription, bundle.clone());
            state
                .operators
                .push(dependency.upgraded(bundle, state.release));
        }
        install.crds = Rc::make_mut(&mut state.crds).install(catalog, bundle)?;
        Ok(())
    }
}

impl Refusal {
    /// Says why a round leaves an operator where it is, if it does and the resolver has a cause.
    pub fn held_back(round: &Resolution, operator: &Operator) -> Option<Self> {
        let mut all = round.held_back.iter();
        let held_back = all.find(|own| own.bundle == operator.bundle.name)?;
        Some(Self::HeldBack(held_back.causes.clone()))
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |causes: &[Cause]| {
            let texts: Vec<String> = causes.iter().map(Cause::to_string).collect();
            texts.join("; ")
        };
        match self {
            Self::Unresolvable(causes) => {
                write!(f, "the namespace fails to resolve: {}", joined(causes))
            }
            Self::HeldBack(causes) => write!(f, "OLM does not upgrade it: {}", joined(causes)),
            Self::CannotRun(concern) => write!(f, "OLM would plan {concern}"),
            Self::UnsafeCrd {
                bundle,
                crd,
                message,
            } => write!(
                f,
                "OLM rejects CRD {} of {}: {}",
                Quoted(crd),
                Quoted(bundle),
                Plain(message)
            ),
        }
    }
}
