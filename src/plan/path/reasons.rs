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
                write!(
                    f,
                    "OLM cannot work out the upgrade order of channel {}: {error}",
                    Quoted(channel)
                )
            }
            Self::NoUpgrade(stuck) => stuck.fmt(f),
            Self::Loop { bundle } => write!(
                f,
                "the upgrades lead back to {}, so OLM loops forever",
                Quoted(bundle)
            ),
            Self::NoBundleAllowed => f.write_str(
                "no bundle matches the channels and the version range, so OLM v1 reports \"no \
                 bundles found\"",
            ),
            Self::NoCandidate { bundle } => write!(
                f,
                "neither {} nor any upgrade from it matches the channels and the version range, \
                 so OLM v1 reports \"no bundles found\"",
                Quoted(bundle)
            ),
            Self::SuccessorsDeprecated { bundle } => write!(
                f,
                "every upgrade from {} is deprecated, so OLM v1 stays on it",
                Quoted(bundle)
            ),
            Self::NoHigherSuccessor { bundle } => write!(
                f,
                "no newer eligible bundle replaces or skips {}, or includes it in a `skipRange`",
                Quoted(bundle)
            ),
            Self::CannotRun(concern) => {
                let bundle = Quoted(concern.bundle.as_deref().unwrap_or_default());
                write!(
                    f,
                    "OLM selects {bundle}, which cannot run, and does not fall back to another \
                     version: {}",
                    concern.kind
                )
            }
            Self::CrdsBlocked { bundle } => {
                write!(f, "OLM rejects a CRD change in {}", Quoted(bundle))
            }
        }
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AmbiguousStart { chosen, other } => write!(
                f,
                "this path starts from {}; {} has the same version, so give a bundle name to \
                 choose",
                Quoted(chosen),
                Quoted(other)
            ),
            Self::InferredStart { bundle, version } => write!(
                f,
                "the installed version is not in the catalog, so it is assumed to be {} with \
                 version {}",
                Quoted(bundle),
                Quoted(version)
            ),
            Self::LeftChannelEarly { channel, cause } => {
                write!(
                    f,
                    "the path leaves channel {} before its head: {cause}",
                    Quoted(channel)
                )
            }
            Self::HeadIsNotFinal { successor, via } => write!(
                f,
                "OLM does not stop at the channel head: it upgrades again to {}, via {via}",
                Quoted(successor)
            ),
            Self::SwitchedChannels(legs) => write!(
                f,
                "{}. With automatic approval, OLM may upgrade past one of these versions before \
                 you switch",
                directions(legs)
            ),
            Self::OtherChannelsLeadThere(legs) => {
                write!(
                    f,
                    "you can get there by switching channels: {}",
                    directions(legs)
                )
            }
            Self::OtherChannelsFail { legs, cause } => write!(
                f,
                "there is a path through other channels ({}), but {cause}",
                directions(legs)
            ),
            Self::UpgradesInOtherChannels(channels) => write!(
                f,
                "switching channels does not reach that head either, but there are upgrades in {}",
                listed(channels.iter().map(String::as_str))
            ),
            Self::RunValidate => f.write_str("`opshelf validate` shows how to fix the channel"),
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
                "the package has no channel {}; OLM v1 ignores that channel without an error",
                Quoted(channel)
            ),
            Self::UseAllChannels { bundle } => {
                write!(f, "if no channel is set, it upgrades to {}", Quoted(bundle))
            }
            Self::UseSelfCertified { bundle } => write!(
                f,
                "`upgradeConstraintPolicy: SelfCertified` ignores the upgrade graph, and goes \
                 straight to {}",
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
            Self::SkipRange(version) => write!(f, "a `skipRange` that includes {version}"),
        }
    }
}

impl fmt::Display for Uncertainty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GuessedStart => {
                f.write_str("the installed bundle had to be guessed; see the hints")
            }
            Self::Requirements(bundles) => write!(
                f,
                "dependencies not checked for {}: use `opshelf resolve` to check them",
                listed(bundles.iter().map(String::as_str))
            ),
            Self::Unchecked(unchecked) => unchecked.fmt(f),
            Self::RiskyCrds => f.write_str("a CRD change may fail or lose data"),
            // `web/js/views/path.js` knows this caveat by its first words.
            Self::BlockedCrds { bundle } => write!(
                f,
                "OLM rejects a CRD change in {}, and stops there until that is fixed",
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
