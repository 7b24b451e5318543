//! The answer of `status`, of which the table, the JSON and the gRPC message are views.

use std::cmp::Reverse;
use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::code::Effect;
use super::object::ObjectRef;
use super::reason::Reason;
use crate::model::names::listed;
use crate::plan::compatibility::Unchecked;
use crate::plan::olm_v1::SupportVerdict;
use crate::plan::reported::Kind;
use crate::plan::words::as_texts;

/// The state of a cluster's operators.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Report {
    /// The operators, by namespace and then by package.
    pub operators: Vec<OperatorStatus>,
    /// What was assumed or not checked, each said once.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub notes: Vec<Note>,
}

/// The state of one operator, which is one row of the table.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OperatorStatus {
    pub namespace: Option<String>,
    /// The kind of the object that asks for the operator, or of the CSV if there is none.
    pub kind: Kind,
    pub name: String,
    pub package: Option<String>,
    pub channel: Option<String>,
    /// The `version` that a ClusterExtension is limited to, if it has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version_range: Option<String>,
    /// The name of the installed bundle. It need not be running.
    pub installed: Option<String>,
    pub installed_version: Option<String>,
    /// The name of the channel's head, if the catalog was read and has the channel.
    pub latest: Option<String>,
    pub latest_version: Option<String>,
    /// Every bundle that would follow if each plan were approved.
    pub next: Vec<NextBundle>,
    // The reasons decide this and the next two fields, through `Self::add`.
    condition: Condition,
    /// Whether something that bears on the condition could not be checked.
    uncertain: bool,
    reasons: Vec<Reason>,
    /// A Subscription has this if the request asks for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub olm_v1: Option<Migration>,
}

/// Whether the operator of a Subscription could move to OLM v1.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Migration {
    pub verdict: SupportVerdict,
    /// The bundle that would move: the installed one, or else the channel's head.
    pub bundle: Option<String>,
    /// What prevents the move, and then what it would change.
    pub reasons: Vec<Reason>,
}

/// A bundle that OLM is going to install.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NextBundle {
    pub bundle: String,
    pub version: String,
    pub catalog: String,
}

/// How an operator stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Condition {
    /// It runs, and no upgrade of it is known.
    Current,
    /// It is on its way to the latest bundle, or waits only for approval.
    Behind,
    /// It does not get there without a repair.
    Blocked,
}

/// Something that qualifies the whole report.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// The content of this catalog was not at hand.
    CatalogNotRead(ObjectRef),
    /// Content that was given without a name was taken for that of all these catalogs.
    OneCatalogForSeveral(Vec<String>),
    /// Some upgrades were not held against the cluster's version.
    KubeVersionUnknown,
    /// The catalog lacks the manifests that would show whether some upgrades' CRDs are safe.
    CrdsNotCompared,
    /// The catalog says too little for a check of whether some bundles can run.
    Unchecked(Unchecked),
    /// Whoever read the cluster or its catalogs has this to say of them.
    Input(String),
}

impl Report {
    pub fn has_blocked(&self) -> bool {
        let mut operators = self.operators.iter();
        operators.any(|operator| operator.condition == Condition::Blocked)
    }
}

impl OperatorStatus {
    /// Makes the row of an object, which is current until a reason says otherwise.
    pub fn new(object: ObjectRef) -> Self {
        Self {
            namespace: object.namespace,
            kind: object.kind,
            name: object.name,
            package: None,
            channel: None,
            version_range: None,
            installed: None,
            installed_version: None,
            latest: None,
            latest_version: None,
            next: Vec::new(),
            condition: Condition::Current,
            uncertain: false,
            reasons: Vec::new(),
            olm_v1: None,
        }
    }

    /// Adds a reason after those that are at least as grave, and updates the condition.
    pub fn add(&mut self, reason: Reason) {
        match reason.effect {
            Effect::Notice => {}
            Effect::Uncertain => self.uncertain = true,
            Effect::Behind => self.condition = self.condition.max(Condition::Behind),
            Effect::Blocked => self.condition = Condition::Blocked,
        }
        self.reasons.push(reason);
        self.reasons.sort_by_key(|reason| Reverse(reason.effect));
    }

    pub fn condition(&self) -> Condition {
        self.condition
    }

    pub fn is_uncertain(&self) -> bool {
        self.uncertain
    }

    /// Returns the reasons, the gravest first.
    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    pub(super) fn set_cluster_flags(&mut self, flags: &[String]) {
        let remedies = self
            .reasons
            .iter_mut()
            .flat_map(|reason| &mut reason.remedy);
        for command in remedies.flat_map(|remedy| &mut remedy.commands) {
            command.set_cluster_flags(flags);
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(text) => f.write_str(text),
            Self::CatalogNotRead(catalog) => write!(
                f,
                "{catalog} was not read, so the checks that need its content were skipped"
            ),
            Self::OneCatalogForSeveral(names) => {
                let names = listed(names.iter().map(String::as_str));
                write!(f, "the same catalog was used for {names}")
            }
            Self::KubeVersionUnknown => f.write_str(
                "upcoming upgrades were not checked against the Kubernetes version, which is \
                 unknown",
            ),
            Self::CrdsNotCompared => f.write_str(
                "CRDs not checked for some upcoming upgrades: the catalog has no manifests",
            ),
            Self::Unchecked(unchecked) => unchecked.fmt(f),
        }
    }
}
