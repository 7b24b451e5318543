//! An upgrade path as data, and as text.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::reasons::{Cause, Hint};
use crate::model::Bundle;
use crate::model::names::{Plain, Quoted, counted};
use crate::model::version::{Version, parse_tolerant};
use crate::plan::cluster::ClusterNote;
use crate::plan::crd::{self, Safety};
use crate::plan::successors::Via;
use crate::plan::words::{as_text, as_texts};

/// The upgrades that OLM would make from an installed bundle.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UpgradePath {
    pub package: String,
    /// The channel whose head is the goal. It is empty with OLM v1, unless one channel was named.
    pub channel: String,
    pub from: BundleRef,
    /// The goal: the channel's head or, with OLM v1, the bundle that it prefers to all others.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    pub outcome: Outcome,
    pub reaches_head: bool,
    pub steps: Vec<Step>,
    /// Why it is stuck.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_text")]
    #[schemars(with = "Option<String>")]
    pub cause: Option<String>, // TRANSITIONAL
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub hints: Vec<String>, // TRANSITIONAL
}

/// Where a path ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    AtHead,
    ReachesHead,
    Stuck,
}

/// A bundle by name and version. The catalog need not have it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct BundleRef {
    pub bundle: String,
    /// The version as written. It is empty if it is not known.
    pub version: String,
}

/// One upgrade.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Step {
    pub bundle: String,
    pub version: String,
    pub channel: String,
    pub via: Via,
    pub crds: Safety,
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub notes: Vec<String>, // TRANSITIONAL
}

/// A path by the rules of either version of OLM, before its steps are checked against the cluster.
#[derive(Default)]
pub(super) struct Route {
    pub channel: Option<String>,
    pub head: Option<String>,
    pub steps: Vec<Step>,
    pub cause: Option<Cause>,
    pub hints: Vec<Hint>,
}

impl UpgradePath {
    pub(super) fn new(package: &str, from: BundleRef, route: Route) -> Self {
        let outcome = if route.cause.is_some() {
            Outcome::Stuck
        } else if route.steps.is_empty() {
            Outcome::AtHead
        } else {
            Outcome::ReachesHead
        };
        Self {
            package: package.to_owned(),
            channel: route.channel.unwrap_or_default(),
            from,
            head: route.head,
            outcome,
            reaches_head: outcome != Outcome::Stuck,
            steps: route.steps,
            cause: route.cause.map(|c| c.to_string()),
            hints: route.hints.iter().map(ToString::to_string).collect(),
        }
    }
}

impl Route {
    /// Returns where the route has got to, given where it began.
    pub fn end(&self, from: &BundleRef) -> BundleRef {
        self.steps.last().map_or_else(|| from.clone(), Step::target)
    }
}

impl BundleRef {
    pub(super) fn of(bundle: &Bundle) -> Self {
        Self {
            bundle: bundle.name.clone(),
            version: bundle.version.to_string(),
        }
    }

    pub(super) fn parsed_version(&self) -> Option<Version> {
        parse_tolerant(&self.version)
    }
}

impl Step {
    pub(super) fn new(bundle: &Bundle, channel: &str, via: Via) -> Self {
        Self {
            bundle: bundle.name.clone(),
            version: bundle.version.to_string(),
            channel: channel.to_owned(),
            via,
            crds: Safety::default(),
            notes: Vec::new(),
        }
    }

    /// Returns the bundle that this step installs.
    pub(super) fn target(&self) -> BundleRef {
        BundleRef {
            bundle: self.bundle.clone(),
            version: self.version.clone(),
        }
    }
}

impl fmt::Display for UpgradePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let from = Plain(&self.from.bundle);
        let goal = match self.channel.as_str() {
            "" => "the best bundle on offer".to_owned(),
            channel => format!("the head of {}", Quoted(channel)),
        };
        let steps = counted(self.steps.len(), "step");
        match self.outcome {
            Outcome::AtHead => write!(f, "{from} is {goal}")?,
            Outcome::ReachesHead => write!(f, "{from} reaches {goal} in {steps}:")?,
            Outcome::Stuck if self.steps.is_empty() => {
                write!(f, "{from} is stuck, and does not reach {goal}")?;
            }
            Outcome::Stuck => write!(
                f,
                "{from} is stuck after {steps}, and does not reach {goal}:"
            )?,
        }
        let is_one_channel = self.steps.iter().all(|step| step.channel == self.channel);
        for (number, step) in (1..).zip(&self.steps) {
            write!(
                f,
                "\n{number:>3}. {}, via {}",
                Plain(&step.bundle),
                step.via
            )?;
            if !is_one_channel {
                write!(f, " in {}", Quoted(&step.channel))?;
            }
            step.crds.write_details(&step.notes, f)?;
        }
        crd::write_summary(self.steps.iter().map(|step| &step.crds), f)?;
        if let Some(cause) = &self.cause {
            write!(f, "\ncause: {cause}")?;
        }
        for hint in &self.hints {
            write!(f, "\nhint: {hint}")?;
        }
        Ok(())
    }
}
