//! A path as either version of OLM finds it, and how that becomes the answer.

use super::answer::{Outcome, UpgradePath};
use super::reasons::{Cause, Hint, Uncertainty};
use super::step::BundleRef;
use super::trial::Trial;
use crate::plan::crd::Verdict;

/// The steps that OLM takes towards a goal, and why they end.
pub struct Route<'a> {
    pub channel: Option<String>,
    pub head: Option<String>,
    pub trial: Trial<'a>,
    /// This is `None` if it reaches the goal.
    pub cause: Option<Cause>,
    pub hints: Vec<Hint>,
    /// The bundles on the way whose requirements OLM would have to meet.
    pub with_requirements: Vec<String>,
}

impl<'a> Route<'a> {
    pub fn new(trial: Trial<'a>) -> Self {
        Self {
            channel: None,
            head: None,
            trial,
            cause: None,
            hints: Vec::new(),
            with_requirements: Vec::new(),
        }
    }

    pub fn into_answer(self, from: BundleRef) -> UpgradePath {
        let outcome = if self.cause.is_some() {
            Outcome::Stuck
        } else if self.trial.steps.is_empty() {
            Outcome::AtHead
        } else {
            Outcome::ReachesHead
        };
        UpgradePath {
            uncertain: self.uncertainties(),
            package: self.trial.package.name.clone(),
            channel: self.channel.unwrap_or_default(),
            from,
            head: self.head,
            outcome,
            reaches_head: outcome != Outcome::Stuck,
            steps: self.trial.steps,
            concerns: self.trial.judgement.concerns,
            cause: self.cause,
            hints: self.hints,
            olm_version: self.trial.olm_version,
        }
    }

    fn uncertainties(&self) -> Vec<Uncertainty> {
        let mut all = Vec::new();
        if self.hints.iter().any(Hint::is_guess_at_start) {
            all.push(Uncertainty::GuessedStart);
        }
        if !self.with_requirements.is_empty() {
            all.push(Uncertainty::Requirements(self.with_requirements.clone()));
        }
        let unchecked = self.trial.judgement.unchecked();
        all.extend(unchecked.into_iter().map(Uncertainty::Unchecked));
        let mut steps = self.trial.steps.iter();
        if steps.any(|step| step.crds.verdict == Verdict::Risky) {
            all.push(Uncertainty::RiskyCrds);
        }
        if let Some(step) = self
            .trial
            .steps
            .iter()
            .find(|step| step.crds.verdict == Verdict::Blocked)
        {
            let bundle = step.bundle.clone();
            all.push(Uncertainty::BlockedCrds { bundle });
        }
        all
    }
}
