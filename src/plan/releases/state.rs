//! A namespace at one moment of a plan, and the moves from one such moment to the next.

use std::rc::Rc;
use std::sync::Arc;

use crate::model::Bundle;
use crate::plan::crd::CrdTracker;
use crate::plan::resolve::{
    ClusterServiceVersion, Install, Resolution, Subscription, bundle_to_csv,
};

/// A Subscription, and the bundle that it has installed.
#[derive(Clone)]
pub struct Operator {
    pub subscription: Rc<Subscription>,
    /// This has the properties that it was installed with, whatever later catalogs say.
    pub bundle: Arc<Bundle>,
    /// The index of the release in which the plan installs the bundle, if the plan does.
    pub installed_in: Option<usize>,
    /// The channel that the Subscription has by now.
    pub channel: Option<String>,
    /// The index of the release that it could not enter. The plan goes on without it.
    pub blocked_at: Option<usize>,
}

/// This is equal for two operators of one namespace that have the same future.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct OperatorKey {
    catalog: Option<String>,
    package: String,
    bundle: String,
    installed_in: Option<usize>,
    channel: Option<String>,
    blocked_at: Option<usize>,
}

impl Operator {
    pub fn new(subscription: Subscription, bundle: Arc<Bundle>) -> Self {
        Self {
            channel: subscription.channel.clone(),
            subscription: Rc::new(subscription),
            bundle,
            installed_in: None,
            blocked_at: None,
        }
    }

    pub fn package(&self) -> &str {
        &self.subscription.package
    }

    pub fn channel(&self) -> Option<&str> {
        self.channel.as_deref()
    }

    pub fn subscription_name(&self) -> &str {
        self.subscription.name.as_deref().unwrap_or(self.package())
    }

    pub fn is_active(&self) -> bool {
        self.blocked_at.is_none()
    }

    pub fn in_channel(&self, channel: Option<String>) -> Self {
        Self {
            channel,
            ..self.clone()
        }
    }

    pub fn upgraded(&self, bundle: &Arc<Bundle>, release: usize) -> Self {
        Self {
            bundle: Arc::clone(bundle),
            installed_in: Some(release),
            ..self.clone()
        }
    }

    /// Returns the Subscription as it stands by now, with no InstallPlan pending.
    pub fn settled_subscription(&self) -> Subscription {
        Subscription {
            name: self.subscription.name.clone(),
            source: self.subscription.source.clone(),
            source_namespace: self.subscription.source_namespace.clone(),
            installed_csv: Some(self.bundle.name.clone()),
            ..Subscription::new(self.package(), self.channel(), None)
        }
    }

    pub fn csv(&self) -> ClusterServiceVersion {
        bundle_to_csv(&self.bundle)
    }

    pub fn key(&self) -> OperatorKey {
        OperatorKey {
            catalog: self.subscription.source.clone(),
            package: self.package().to_owned(),
            bundle: self.bundle.name.clone(),
            installed_in: self.installed_in,
            channel: self.channel.clone(),
            blocked_at: self.blocked_at,
        }
    }
}

/// The operators of a namespace, while the cluster runs one release.
#[derive(Clone)]
pub struct State<'a> {
    /// The index of the release. It is one past the last when the plan is complete.
    pub release: usize,
    /// An operator keeps its index from state to state. New dependencies come last.
    pub operators: Vec<Operator>,
    pub crds: Rc<CrdTracker<'a>>,
}

impl State<'_> {
    pub fn active_operators(&self) -> impl Iterator<Item = &Operator> {
        let operators = self.operators.iter();
        operators.filter(|operator| operator.is_active())
    }

    /// Gives each operator the channel at its index.
    pub fn with_channels(&self, channels: &[Option<String>]) -> Self {
        let mut state = self.clone();
        for (operator, channel) in state.operators.iter_mut().zip(channels) {
            operator.channel.clone_from(channel);
        }
        state
    }

    pub fn key(&self) -> (usize, Vec<OperatorKey>) {
        let keys = self.operators.iter().map(Operator::key);
        (self.release, keys.collect())
    }
}

/// Any switches of channel, followed by one InstallPlan or by the end of a release.
#[derive(Clone)]
pub struct Move<'a> {
    pub before: State<'a>,
    pub after: State<'a>,
    /// The round whose InstallPlan is approved. The end of a release has none.
    pub round: Option<Rc<Resolution>>,
}

impl Move<'_> {
    /// Returns the part of the InstallPlan that gives an operator of `after` its bundle, if any does.
    pub fn install_of(&self, operator: &Operator) -> Option<&Install> {
        let mut installs = self.round.as_ref()?.install.iter();
        installs.find(|install| install.bundle == operator.bundle.name)
    }
}
