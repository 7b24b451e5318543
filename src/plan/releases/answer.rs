//! A plan across releases as plain values, and its form in JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use serde::{Serialize, Serializer};

use super::barrier::Barrier;
use crate::model::names::shown;
use crate::plan::cluster::OpenShiftRelease;
use crate::plan::crd::Verdict;
use crate::plan::needs::EntryName;
use crate::plan::resolve::ClusterState;
use crate::plan::words::as_text;

/// What a cluster's operators need in each release, and which of them cannot get through.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ReleasePlan {
    /// The operators that cannot enter some release, the earliest first.
    pub blockers: Vec<Blocker>,
    /// There is one stage for each release, whether or not it has anything to do.
    pub stages: Vec<Stage>,
    /// How far operators could go besides, once the cluster runs the last release.
    pub optional: Vec<Action>,
    pub crd_findings: Vec<FoldedCrdFindings>,
    /// The reasons for which the plan may be wrong. It is empty if none is known.
    pub uncertain: Vec<String>,
    /// What was not checked, and what else the user should know.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub timelines: Vec<Timeline>,
    /// The namespace and the name of a Subscription to make manual, in each namespace with none.
    #[serde(skip)]
    pub automatic_subscriptions: Vec<(String, String)>,
}

/// An operator that cannot enter a release, whatever is done before.
#[derive(Debug, Serialize)]
pub struct Blocker {
    pub namespace: String,
    pub package: String,
    #[serde(serialize_with = "as_string")]
    pub release: OpenShiftRelease,
    pub message: String,
}

/// What is to be done while the cluster runs one release.
#[derive(Debug, Serialize)]
pub struct Stage {
    #[serde(serialize_with = "as_string")]
    pub release: OpenShiftRelease,
    pub actions: Vec<Action>,
    /// The upgrades that nothing requires, but that OLM puts into the actions' InstallPlans.
    pub alongside: Vec<Action>,
    /// All that is done, in the order in which to do it.
    #[serde(skip)]
    pub tasks: Vec<Task>,
    /// What is needed of each catalog that is used, by its index among the release's sources.
    #[serde(skip)]
    pub needs: BTreeMap<usize, CatalogNeeds>,
}

/// What one stage needs of one catalog.
#[derive(Debug, Default)]
pub struct CatalogNeeds {
    /// The Subscriptions that use the catalog and the CSVs beside them, as the stage finds them.
    pub state: ClusterState,
    /// The entries that the stage installs, and the heads of the channels that it moves in.
    pub entries: Vec<EntryName>,
}

/// A switch to one channel, or a run of upgrades in it, or both.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Action {
    pub namespace: String,
    pub package: String,
    pub channel: String,
    /// The bundle before the action. A dependency that is new to the namespace has none.
    pub from: Option<String>,
    pub to: String,
    /// The bundles that are installed one after another. A mere switch has none.
    pub steps: Vec<String>,
    #[serde(serialize_with = "as_text", skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    #[serde(skip)]
    pub from_version: Option<String>,
    #[serde(skip)]
    pub to_version: String,
}

/// Why an action is in the plan.
#[derive(Clone, Debug)]
pub enum Reason {
    /// The bundle before the action could not enter a later release.
    Barrier(Barrier),
    /// The release's catalog no longer has the Subscription's channel.
    ChannelGone(String),
    /// OLM cannot order the Subscription's channel, or one of them if it names none.
    ChannelBroken,
    /// Another bundle of the namespace requires it.
    Dependency,
    /// The switch changes what the InstallPlan of another operator holds.
    SharedInstallPlan,
    /// OLM puts it into the InstallPlan of another operator.
    Alongside,
}

/// One thing for an administrator to do in a namespace.
#[derive(Debug, PartialEq)]
pub enum Task {
    Switch {
        namespace: String,
        subscription: String,
        channel: String,
    },
    /// This approves the InstallPlan that holds these bundles.
    Approve {
        namespace: String,
        /// Each Subscription that it upgrades, with the bundle that it gets.
        upgrades: Vec<(String, String)>,
        new_dependencies: Vec<String>,
    },
}

/// The findings of one check on the CRDs of one operator, over the whole plan.
#[derive(Debug, Serialize)]
pub struct FoldedCrdFindings {
    pub namespace: String,
    pub package: String,
    pub check: &'static str,
    pub verdict: Verdict,
    /// The first finding, with its bundle and its CRD.
    pub message: String,
    pub count: usize,
    pub crds: BTreeSet<String>,
}

/// The versions that one operator has in each release.
#[derive(Debug)]
pub struct Timeline {
    pub namespace: String,
    pub package: String,
    /// For each stage, this has the versions in the order in which they run. It has none before a
    /// dependency is installed, and none once the operator is blocked.
    pub versions: Vec<Vec<String>>,
    pub blocked_at: Option<usize>,
}

impl ReleasePlan {
    /// Tells whether another plan has the same things done, and the same operators blocked.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let blocked = |plan: &Self| -> Vec<_> {
            let blockers = plan.blockers.iter();
            blockers
                .map(|own| (own.namespace.clone(), own.package.clone(), own.release))
                .collect()
        };
        let mut stages = self.stages.iter().zip(&other.stages);
        stages.all(|(own, other)| own.tasks == other.tasks) && blocked(self) == blocked(other)
    }

    /// Adds a reason for which the plan of a namespace, or of one of its operators, may be wrong.
    pub(super) fn doubt(&mut self, namespace: &str, package: Option<&str>, text: impl Display) {
        let text = format!("{}: {text}", label(namespace, package));
        if !self.uncertain.contains(&text) {
            self.uncertain.push(text);
        }
    }

    pub(super) fn note(&mut self, text: impl Display) {
        let text = text.to_string();
        if !self.notes.contains(&text) {
            self.notes.push(text);
        }
    }
}

impl Stage {
    pub(super) fn new(release: OpenShiftRelease) -> Self {
        Self {
            release,
            actions: Vec::new(),
            alongside: Vec::new(),
            tasks: Vec::new(),
            needs: BTreeMap::new(),
        }
    }
}

/// Writes `NAMESPACE/PACKAGE`, or only the namespace, so that it is safe to print.
pub fn label(namespace: &str, package: Option<&str>) -> String {
    match package {
        Some(package) => format!("{}/{}", shown(namespace), shown(package)),
        None => shown(namespace),
    }
}

fn as_string<S: Serializer>(release: &OpenShiftRelease, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(release)
}
