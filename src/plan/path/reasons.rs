//! Why a path is stuck, what would help, and what is not certain.

use std::fmt;

use super::step::StepVia;
use crate::model::names::{Quoted, listed};
use crate::model::version::Version;
use crate::plan::chain::ChainError;
use crate::plan::compatibility::{Concern, Unchecked};
use crate::plan::stuck::Stuck;

/// Why a path does not reach its goal.
#[derive(Clone, Debug)]
pub enum Cause {
    /// OLM v0 cannot order the channel.
    InvalidChannel { channel: String, error: ChainError },
    /// OLM v0 finds no upgrade from a bundle.
    NoUpgrade(Stuck),
    /// The upgrades of OLM v0 return to this bundle.
    Loop { bundle: String },
    /// The channels and the range leave OLM v1 no bundle at all.
    NoBundleAllowed,
    /// The channels and the range leave OLM v1 neither this bundle nor a successor of it.
    NoCandidate { bundle: String },
    /// OLM v1 prefers this bundle to its successors, which have deprecation notices.
    SuccessorsDeprecated { bundle: String },
    /// OLM v1 finds no successor of this bundle that it ranks higher.
    NoHigherSuccessor { bundle: String },
    /// OLM chooses a bundle that cannot run.
    CannotRun(Concern),
    /// OLM chooses this bundle, and then refuses its CRDs.
    CrdsBlocked { bundle: String },
}

impl Cause {
    /// Returns the bundle that OLM chooses and cannot install, if that is the cause.
    pub(super) fn failed_bundle(&self) -> Option<&str> {
        match self {
            Self::CannotRun(concern) => concern.bundle.as_deref(),
            Self::CrdsBlocked { bundle } => Some(bundle),
            Self::InvalidChannel { .. }
            | Self::NoUpgrade(_)
            | Self::Loop { .. }
            | Self::NoBundleAllowed
            | Self::NoCandidate { .. }
            | Self::SuccessorsDeprecated { .. }
            | Self::NoHigherSuccessor { .. } => None,
        }
    }

    pub(super) fn is_failed_install(&self) -> bool {
        self.failed_bundle().is_some()
    }

    /// Tells whether OLM shows an error. Otherwise it is content, though short of the goal.
    pub(super) fn is_reported_by_olm(&self) -> bool {
        match self {
            Self::InvalidChannel { .. }
            | Self::NoBundleAllowed
            | Self::NoCandidate { .. }
            | Self::CannotRun(_)
            | Self::CrdsBlocked { .. } => true,
            Self::NoUpgrade(_)
            | Self::Loop { .. }
            | Self::SuccessorsDeprecated { .. }
            | Self::NoHigherSuccessor { .. } => false,
        }
    }
}

/// Advice that has been tried, or a fact that qualifies the answer.
#[derive(Clone, Debug)]
pub enum Hint {
    /// The user gave a version that two bundles have.
    AmbiguousStart {
        chosen: String,
        other: String,
    },
    /// The start is not in the catalog, so its name or its version was inferred.
    InferredStart {
        bundle: String,
        version: String,
    },
    /// A channel that is not the last of the request was left before its head.
    LeftChannelEarly {
        channel: String,
        cause: Cause,
    },
    /// The head itself has a successor.
    HeadIsNotFinal {
        successor: String,
        via: StepVia,
    },
    /// The path goes through other channels.
    SwitchedChannels(Vec<Leg>),
    /// A path through other channels exists, but was not asked for.
    OtherChannelsLeadThere(Vec<Leg>),
    /// Other channels have the edges to the goal, but a step on them fails.
    OtherChannelsFail {
        legs: Vec<Leg>,
        cause: Cause,
    },
    /// These channels upgrade the bundle, though not to the goal.
    UpgradesInOtherChannels(Vec<String>),
    RunValidate,
    /// With any one of these edges to the head, the path would reach it.
    AddEdge {
        head: String,
        edges: Vec<NewEdge>,
    },
    /// The package has no such channel, which is no error to OLM v1.
    UnknownChannel(String),
    /// With no channels named, OLM v1 goes to this bundle.
    UseAllChannels {
        bundle: String,
    },
    /// With `SelfCertified`, OLM v1 goes straight to this bundle.
    UseSelfCertified {
        bundle: String,
    },
    /// With this range, OLM v1 avoids the bundles that fail, and goes to this one.
    UseVersionRange {
        range: String,
        bundle: String,
    },
}

impl Hint {
    pub(super) fn is_guess_at_start(&self) -> bool {
        matches!(
            self,
            Self::AmbiguousStart { .. } | Self::InferredStart { .. }
        )
    }
}

/// An edge that the catalog's author could give an entry.
#[derive(Clone, Debug)]
pub enum NewEdge {
    Skips(String),
    SkipRange(Version),
}

/// A reason for which OLM may do otherwise than the path says.
#[derive(Clone, Debug)]
pub enum Uncertainty {
    GuessedStart,
    /// These bundles have requirements, which only the resolver looks at.
    Requirements(Vec<String>),
    Unchecked(Unchecked),
    RiskyCrds,
    /// OLM stops at this bundle until its CRDs are dealt with. The later steps assume that they are.
    BlockedCrds {
        bundle: String,
    },
}

impl Uncertainty {
    /// Tells whether the text would not name it otherwise, in a hint or in the line on CRDs.
    pub(super) fn needs_own_line(&self) -> bool {
        match self {
            Self::GuessedStart | Self::RiskyCrds | Self::BlockedCrds { .. } => false,
            Self::Requirements(_) | Self::Unchecked(_) => true,
        }
    }
}

/// A stretch of a path that stays in one channel.
#[derive(Clone, Debug)]
pub struct Leg {
    pub channel: String,
    pub last_bundle: String,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidChannel { channel, error } => {
                write!(f, "OLM cannot order channel {}: {error}", Quoted(channel))
            }
            Self::NoUpgrade(stuck) => stuck.fmt(f),
            Self::Loop { bundle } => write!(
                f,
                "the edges lead back to {}, so OLM goes round for ever",
                Quoted(bundle)
            ),
            Self::NoBundleAllowed => f.write_str(
                "no bundle is in those channels and that range, \
                 so OLM v1 reports \"no bundles found\"",
            ),
            Self::NoCandidate { bundle } => write!(
                f,
                "neither {} nor a successor of it is in those channels and that range, \
                 so OLM v1 reports \"no bundles found\"",
                Quoted(bundle)
            ),
            Self::SuccessorsDeprecated { bundle } => write!(
                f,
                "what follows {} is deprecated, so OLM v1 prefers to stay",
                Quoted(bundle)
            ),
            Self::NoHigherSuccessor { bundle } => write!(
                f,
                "no higher bundle on offer replaces or skips {}, \
                 or has a `skipRange` that holds it",
                Quoted(bundle)
            ),
            Self::CannotRun(concern) => {
                let bundle = Quoted(concern.bundle.as_deref().unwrap_or_default());
                write!(
                    f,
                    "OLM picks {bundle}, which cannot run, and tries no other: {}",
                    concern.kind
                )
            }
            Self::CrdsBlocked { bundle } => {
                write!(f, "OLM refuses a change to a CRD in {}", Quoted(bundle))
            }
        }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AmbiguousStart { chosen, other } => write!(
                f,
                "this starts from {}; {} has that version too, so name the bundle",
                Quoted(chosen),
                Quoted(other)
            ),
            Self::InferredStart { bundle, version } => write!(
                f,
                "the start is not in the catalog, so it is taken to be {} with version {}",
                Quoted(bundle),
                Quoted(version)
            ),
            Self::LeftChannelEarly { channel, cause } => {
                write!(
                    f,
                    "it leaves {} short of the head: {cause}",
                    Quoted(channel)
                )
            }
            Self::HeadIsNotFinal { successor, via } => write!(
                f,
                "OLM does not stay at the head: it goes on to {}, via {via}",
                Quoted(successor)
            ),
            Self::SwitchedChannels(legs) => write!(
                f,
                "{}. With automatic approval, OLM may pass a stop before you switch",
                directions(legs)
            ),
            Self::OtherChannelsLeadThere(legs) => {
                write!(f, "other channels lead to that head: {}", directions(legs))
            }
            Self::OtherChannelsFail { legs, cause } => write!(
                f,
                "other channels have the edges to that head ({}), but {cause}",
                directions(legs)
            ),
            Self::UpgradesInOtherChannels(channels) => write!(
                f,
                "no switch of channel leads to that head, but it can upgrade in {}",
                listed(channels.iter().map(String::as_str))
            ),
            Self::RunValidate => f.write_str("`opshelf validate` shows how to mend the channel"),
            Self::AddEdge { head, edges } => {
                let edges: Vec<String> = edges.iter().map(NewEdge::to_string).collect();
                write!(
                    f,
                    "in the catalog, give {} {}",
                    Quoted(head),
                    edges.join(", or ")
                )
            }
            Self::UnknownChannel(channel) => write!(
                f,
                "the package has no channel {}; to OLM v1 that adds nothing, and is no error",
                Quoted(channel)
            ),
            Self::UseAllChannels { bundle } => {
                write!(f, "with no channel named, it goes to {}", Quoted(bundle))
            }
            Self::UseSelfCertified { bundle } => write!(
                f,
                "`upgradeConstraintPolicy: SelfCertified` ignores the edges, and goes to {}",
                Quoted(bundle)
            ),
            Self::UseVersionRange { range, bundle } => write!(
                f,
                "with the version range {}, it goes to {}",
                Quoted(range),
                Quoted(bundle)
            ),
        }
    }
}

impl fmt::Display for NewEdge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Skips(bundle) => write!(f, "a `skips` entry for {}", Quoted(bundle)),
            Self::SkipRange(version) => write!(f, "a `skipRange` that holds {version}"),
        }
    }
}

impl fmt::Display for Uncertainty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GuessedStart => f.write_str("the start is a guess, as the hints explain"),
            Self::Requirements(bundles) => write!(
                f,
                "requirements not checked for {}: only `resolve` does that",
                listed(bundles.iter().map(String::as_str))
            ),
            Self::Unchecked(unchecked) => unchecked.fmt(f),
            Self::RiskyCrds => f.write_str("a change to a CRD is risky"),
            Self::BlockedCrds { bundle } => write!(
                f,
                "OLM refuses a change to a CRD in {}, and stops there until that is mended",
                Quoted(bundle)
            ),
        }
    }
}

/// Writes "follow `a` to `x.v2`, then `b` to `x.v3`".
fn directions(legs: &[Leg]) -> String {
    let describe = |leg: &Leg| format!("{} to {}", Quoted(&leg.channel), Quoted(&leg.last_bundle));
    let legs: Vec<String> = legs.iter().map(describe).collect();
    format!("follow {}", legs.join(", then "))
}
