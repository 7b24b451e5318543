//! Why a path is stuck, and what would help.

use std::fmt;

use crate::model::names::{Quoted, listed};
use crate::model::version::Version;
use crate::plan::chain::ChainError;
use crate::plan::stuck::Stuck;
use crate::plan::successors::Via;

/// Why a path does not reach its goal.
#[derive(Clone, Debug)]
pub enum Cause {
    /// OLM v0 cannot order the channel.
    InvalidChannel { channel: String, error: ChainError },
    /// OLM v0 finds no upgrade from a bundle.
    NoUpgrade(Stuck),
    /// The upgrades of OLM v0 return to this bundle.
    Loop { bundle: String },
    /// OLM v1 has no bundle to choose from.
    NothingInRange { range: Option<String> },
    /// OLM v1 prefers this bundle to its successors, which have deprecation notices.
    SuccessorsDeprecated { bundle: String },
    /// OLM v1 finds no successor of this bundle that it ranks higher.
    NoHigherSuccessor { bundle: String },
    /// OLM v1 chooses this bundle, and then refuses it for a type of property.
    UnsupportedProperty { bundle: String, kind: String },
}

/// Advice, or a fact that qualifies the answer.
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
        via: Via,
    },
    /// The path goes through other channels.
    SwitchedChannels(Vec<Leg>),
    /// A path through other channels exists, but was not asked for.
    OtherChannelsLeadThere(Vec<Leg>),
    /// These channels upgrade the bundle, though not to the goal.
    UpgradesInOtherChannels(Vec<String>),
    RunValidate,
    NarrowSkipRange,
    /// The catalog's author can add an edge from the bundle to the head.
    AddEdge {
        head: String,
        bundle: String,
        version: Option<Version>,
    },
    /// With `SelfCertified`, OLM v1 goes straight to this bundle.
    UseSelfCertified {
        bundle: String,
    },
    /// A version range without this bundle lets OLM v1 choose another.
    ExcludeFromRange {
        bundle: String,
    },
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
            Self::NothingInRange { range } => write!(
                f,
                "no bundle of those channels is in the range {}",
                Quoted(range.as_deref().unwrap_or_default())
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
            Self::UnsupportedProperty { bundle, kind } => write!(
                f,
                "OLM v1 picks {}, refuses it for its `{kind}` property, and tries no other",
                Quoted(bundle)
            ),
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
            Self::UpgradesInOtherChannels(channels) => write!(
                f,
                "no switch of channel leads to that head, but it can upgrade in {}",
                listed(channels.iter().map(String::as_str))
            ),
            Self::RunValidate => f.write_str("`opshelf validate` shows how to mend the channel"),
            Self::NarrowSkipRange => {
                f.write_str("narrow the `skipRange` that holds a newer version than its own")
            }
            Self::AddEdge {
                head,
                bundle,
                version,
            } => {
                let head = Quoted(head);
                write!(
                    f,
                    "in the catalog, give {head} a `skips` entry for {}",
                    Quoted(bundle)
                )?;
                match version {
                    Some(version) => write!(f, ", or a `skipRange` that holds {version}"),
                    None => Ok(()),
                }
            }
            Self::UseSelfCertified { bundle } => write!(
                f,
                "`upgradeConstraintPolicy: SelfCertified` ignores the edges, and goes to {}",
                Quoted(bundle)
            ),
            Self::ExcludeFromRange { bundle } => write!(
                f,
                "a version range that leaves out {} lets it pick another",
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
