//! The outcome of a round, and its form in JSON.

use std::fmt;

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::abort::Abort;
use super::cause::Cause;
use super::hint::Hint;
use super::note::{InstallNote, Note};
use super::obstacle::Obstacle;
use super::uncertainty::Uncertainty;
use crate::model::Requirement;
use crate::model::names::Quoted;
use crate::plan::compatibility::Concern;
use crate::plan::crd::Safety;
use crate::plan::words::as_texts;

/// What OLM v0 does in one round of resolving a namespace.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Resolution {
    /// Whether the round succeeds. It may still have nothing to install.
    pub satisfiable: bool,
    /// The bundles of the InstallPlan, by name.
    pub install: Vec<Install>,
    /// Whether the InstallPlan awaits approval, as it does if any Subscription is manual.
    pub needs_approval: bool,
    /// The packages that stay below the head of their channel.
    pub held_back: Vec<HeldBack>,
    /// Whether OLM's random order of Subscriptions and CSVs is known to allow another plan.
    pub depends_on_order: bool,
    /// What was assumed or not checked, and what else the user should know.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub notes: Vec<Note>,
    /// The reasons for which OLM may do otherwise. It is empty if the answer is exact.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub uncertain: Vec<Uncertainty>,
    /// What bears on the packages, their channels, the installed bundles and those of the plan.
    pub concerns: Vec<Concern>,
    /// Why OLM gets no further, though the round resolves.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub stuck: Vec<Obstacle>,
    /// Why the round fails, if it does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// The rounds that follow, on request. They end when OLM settles, is stuck, or repeats itself.
    pub later_rounds: Vec<Resolution>,
}

/// A bundle of an InstallPlan.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Install {
    pub bundle: String,
    pub version: String,
    pub package: String,
    pub channel: String,
    pub catalog: String,
    /// The Subscriptions and bundles that need it.
    #[serde(rename = "reason", serialize_with = "one_line")]
    #[schemars(with = "String")]
    pub reasons: Vec<InstallReason>,
    /// The installed CSV that it upgrades.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    /// The name of the Subscription that OLM makes for a dependency.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new_subscription: Option<String>,
    /// Whether its CRDs can replace those of the cluster.
    pub crds: Safety,
    /// What else bears on installing it.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub notes: Vec<InstallNote>,
}

/// Someone who needs a bundle of the InstallPlan.
#[derive(Clone, Debug)]
pub enum InstallReason {
    /// The bundle is a candidate of this Subscription.
    Subscription { name: String },
    /// The bundle meets a requirement of another one, which is chosen or installed.
    Dependency {
        dependent: String,
        requirement: Requirement,
    },
}

/// A package that the round leaves below the head of its channel.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct HeldBack {
    pub package: String,
    pub channel: String,
    /// The bundle that the package is at after the round.
    pub bundle: String,
    pub head: String,
    /// The facts that together keep it there.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub causes: Vec<Cause>,
}

/// Why OLM installs and upgrades nothing in the namespace.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub reason: FailureReason,
    /// The facts that together make the round fail.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub causes: Vec<Cause>,
    /// What can be done about it.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub hints: Vec<Hint>,
    /// The message of the Subscriptions' `ResolutionFailed` condition, in OLM's words.
    pub olm_message: String,
}

/// The reason of the Subscriptions' `ResolutionFailed` condition. OLM retries after an error, and
/// waits for a change after constraints that cannot be satisfied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub enum FailureReason {
    ConstraintsNotSatisfiable,
    ErrorPreventedResolution,
}

impl Resolution {
    /// Returns this round, then the later ones.
    pub fn rounds(&self) -> impl Iterator<Item = &Self> {
        std::iter::once(self).chain(&self.later_rounds)
    }

    /// Tells whether some round fails or is stuck.
    pub fn needs_repair(&self) -> bool {
        self.rounds()
            .any(|round| !round.satisfiable || !round.stuck.is_empty())
    }
}

impl Install {
    /// Says who needs the bundle, in one line.
    pub fn reason(&self) -> String {
        join_reasons(&self.reasons)
    }
}

impl From<Abort> for Failure {
    fn from(abort: Abort) -> Self {
        Self {
            reason: FailureReason::ErrorPreventedResolution,
            hints: vec![abort.hint()],
            olm_message: abort.olm_message(),
            causes: vec![Cause::Aborted(abort)],
        }
    }
}

impl From<Failure> for Resolution {
    fn from(failure: Failure) -> Self {
        Self {
            failure: Some(failure),
            ..Self::default()
        }
    }
}

impl fmt::Display for InstallReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Subscription { name } => write!(f, "subscription {}", Quoted(name)),
            Self::Dependency {
                dependent,
                requirement,
            } => {
                write!(f, "{} needs {requirement}", Quoted(dependent))
            }
        }
    }
}

impl fmt::Display for FailureReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ConstraintsNotSatisfiable => "ConstraintsNotSatisfiable",
            Self::ErrorPreventedResolution => "ErrorPreventedResolution",
        })
    }
}

fn join_reasons(reasons: &[InstallReason]) -> String {
    let texts: Vec<String> = reasons.iter().map(ToString::to_string).collect();
    texts.join("; ")
}

fn one_line<S: Serializer>(reasons: &[InstallReason], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&join_reasons(reasons))
}
