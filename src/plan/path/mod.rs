//! The upgrades that OLM would make from an installed bundle, by one package's edges.

mod olm_v0;
mod olm_v1;
mod selector;
mod start;
mod stuck;

use std::fmt;

use serde::Serialize;
pub(super) use stuck::why_stuck;

use super::budget::at_most;
use super::crd::{self, Safety, Tracker};
use super::{Budget, Catalog, Cluster, Error, Outline, Result, Via};
use crate::model::names::{Plain, Quoted, counted};

const MOST_CHANNELS: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct PathRequest {
    pub package: String,
    /// A version or a bundle's name. The catalog need not have it.
    pub from: String,
    /// OLM v0 follows each in turn, and by default the default one. OLM v1 chooses from all, and by default from any.
    pub channels: Vec<String>,
    /// Whether the way to a channel's head may lead through other channels.
    pub switch_channels: bool,
    pub olm_v1: bool,
    /// A ClusterExtension's `version`.
    pub version_range: String,
    pub skip_crds: bool,
    pub cluster: Cluster,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct UpgradePath {
    pub package: String,
    /// The channel whose head is the goal. With OLM v1 and no one channel, it is empty.
    pub channel: String,
    pub from: Start,
    /// With OLM v1, the best bundle on offer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    pub outcome: Outcome,
    pub reaches_head: bool,
    pub steps: Vec<Step>,
    /// Why it is stuck.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
    pub hints: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    AtHead,
    ReachesHead,
    Stuck,
}

#[derive(Clone, Debug, Serialize)]
pub struct Start {
    pub bundle: String,
    pub version: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Step {
    pub bundle: String,
    pub version: String,
    pub channel: String,
    pub via: Via,
    pub crds: Safety,
    pub notes: Vec<String>,
}

/// What the parts of this module share about one question.
#[derive(Clone, Copy)]
struct Subject<'a> {
    catalog: &'a dyn Catalog,
    package: &'a str,
    outline: &'a Outline,
    budget: &'a Budget,
}

/// A path by either version's rules, before its CRDs are looked at.
#[derive(Default)]
struct Route {
    channel: String,
    head: Option<String>,
    steps: Vec<Step>,
    cause: Option<String>,
    hints: Vec<String>,
}

pub fn path(catalog: &dyn Catalog, request: &PathRequest, budget: &Budget) -> Result<UpgradePath> {
    let PathRequest {
        package, cluster, ..
    } = request;
    at_most(MOST_CHANNELS, request.channels.len(), "channels")?;
    if request.olm_v1 && request.switch_channels {
        return Err(Error::Invalid(
            "OLM v1 has no channel to switch: name several channels, or none".to_owned(),
        ));
    } else if !request.olm_v1 && !request.version_range.is_empty() {
        return Err(Error::Invalid(
            "only OLM v1 takes a version range".to_owned(),
        ));
    }
    let outline = catalog.known_outline(package)?;
    let subject = Subject {
        catalog,
        package,
        outline: &outline,
        budget,
    };
    let channels = request
        .channels
        .iter()
        .map(|name| outline.find(package, name))
        .collect::<Result<Vec<_>>>()?;
    let (from, remark) = start::find(subject, &request.from)?;
    let Route {
        channel,
        head,
        mut steps,
        cause,
        mut hints,
    } = match (request.olm_v1, &channels[..]) {
        (true, _) => olm_v1::route(subject, &from, &channels, &request.version_range)?,
        (false, []) => olm_v0::route(
            subject,
            &from,
            &[outline.find(package, "")?],
            request.switch_channels,
        )?,
        (false, _) => olm_v0::route(subject, &from, &channels, request.switch_channels)?,
    };
    hints.extend(remark);

    let mut crds = Tracker::new(&cluster.crds, request.olm_v1, budget);
    if !request.skip_crds && !steps.is_empty() {
        crds.start_from(catalog, package, &from.bundle)?;
    }
    for step in &mut steps {
        budget.check()?;
        step.notes
            .extend(cluster.notes(catalog, package, &step.bundle)?);
        if !request.skip_crds {
            step.crds = crds.install(catalog, package, &step.bundle)?;
        }
    }
    let outcome = match (&cause, &steps[..]) {
        (Some(_), _) => Outcome::Stuck,
        (None, []) => Outcome::AtHead,
        (None, _) => Outcome::ReachesHead,
    };
    let reaches_head = cause.is_none();
    Ok(UpgradePath {
        package: package.clone(),
        channel,
        from,
        head,
        outcome,
        reaches_head,
        steps,
        cause,
        hints,
    })
}

impl Step {
    fn new(bundle: &str, version: &str, channel: &str, via: Via) -> Self {
        let (bundle, version, channel) =
            (bundle.to_owned(), version.to_owned(), channel.to_owned());
        Self {
            bundle,
            version,
            channel,
            via,
            crds: Safety::default(),
            notes: Vec::new(),
        }
    }

    fn place(&self) -> Start {
        Start {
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
                write!(f, "{from} is stuck, and does not reach {goal}")?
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
        self.cause
            .iter()
            .try_for_each(|cause| write!(f, "\ncause: {cause}"))?;
        self.hints
            .iter()
            .try_for_each(|hint| write!(f, "\nhint: {hint}"))
    }
}

#[cfg(test)]
mod tests;
