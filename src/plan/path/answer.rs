//! An upgrade path as data, and as text.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::reasons::{Cause, Hint, Uncertainty};
use super::step::{BundleRef, Step};
use crate::model::names::{Plain, Quoted, counted};
use crate::plan::compatibility::{Concern, ConcernKind};
use crate::plan::crd::{self, OlmVersion, Verdict};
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
    /// The steps that OLM takes. If it is stuck, the last may be one that fails.
    pub steps: Vec<Step>,
    /// Why it is stuck.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_text")]
    #[schemars(with = "Option<String>")]
    pub cause: Option<Cause>,
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub hints: Vec<Hint>,
    /// What keeps a bundle from running, and what else the user must know of the package, its
    /// channels, the installed bundle and those on the way.
    pub concerns: Vec<Concern>,
    /// The reasons for which OLM may do otherwise. There are none if the answer is exact.
    #[serde(serialize_with = "as_texts")]
    #[schemars(with = "Vec<String>")]
    pub uncertain: Vec<Uncertainty>,
    /// Whose rules were followed. The goal of OLM v1 need not be the head of a channel.
    #[serde(skip)]
    pub olm_version: OlmVersion,
}

/// Where a path ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    AtHead,
    ReachesHead,
    Stuck,
}

impl UpgradePath {
    fn ends_with_failed_step(&self) -> bool {
        self.steps
            .last()
            .is_some_and(|step| step.notes.iter().any(ConcernKind::is_blocking))
    }

    /// Returns the number, from 1, of the first step whose CRDs OLM refuses.
    fn first_blocked_step(&self) -> Option<usize> {
        let is_blocked = |step: &Step| step.crds.verdict == Verdict::Blocked;
        Some(self.steps.iter().position(is_blocked)? + 1)
    }

    fn is_told_by_step_or_cause(&self, concern: &Concern) -> bool {
        let mut bundles = self.steps.iter().map(|step| &step.bundle);
        bundles.any(|bundle| concern.bundle.as_ref() == Some(bundle))
            || matches!(&self.cause, Some(Cause::CannotRun(blocker)) if blocker == concern)
    }
}

impl fmt::Display for UpgradePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let from = Plain(&self.from.bundle);
        let goal = match self.channel.as_str() {
            "" => "the newest eligible version".to_owned(),
            channel if self.olm_version == OlmVersion::V1 => {
                format!("the newest eligible version in channel {}", Quoted(channel))
            }
            channel => format!("the latest in channel {}", Quoted(channel)),
        };
        let steps = counted(self.steps.len(), "step");
        match self.outcome {
            Outcome::AtHead => write!(f, "{from} is {goal}")?,
            Outcome::ReachesHead => match self.first_blocked_step() {
                Some(number) => write!(
                    f,
                    "{from} is blocked by a CRD change at step {number}, on a path of {steps} to \
                     {goal}:"
                )?,
                None => write!(f, "{from} upgrades in {steps} to {goal}:")?,
            },
            Outcome::Stuck if self.steps.is_empty() => {
                write!(f, "{from} is stuck: it cannot upgrade to {goal}")?;
            }
            Outcome::Stuck if self.ends_with_failed_step() => {
                let number = self.steps.len();
                write!(
                    f,
                    "{from} is stuck at step {number}, and cannot upgrade to {goal}:"
                )?;
            }
            Outcome::Stuck => write!(
                f,
                "{from} is stuck after {steps}, and cannot upgrade to {goal}:"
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
        for concern in &self.concerns {
            if !self.is_told_by_step_or_cause(concern) {
                write!(f, "\nnote: {concern}")?;
            }
        }
        for uncertainty in &self.uncertain {
            if uncertainty.needs_own_line() {
                write!(f, "\nuncertain: {uncertainty}")?;
            }
        }
        if let Some(cause) = &self.cause {
            write!(f, "\ncause: {cause}")?;
        }
        for hint in &self.hints {
            write!(f, "\nhint: {hint}")?;
        }
        Ok(())
    }
}
