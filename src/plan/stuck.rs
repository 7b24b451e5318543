//! Why OLM v0 takes no step from a bundle that is not the head of its channel.

use std::fmt;

use super::chain::Chain;
use super::package::ChannelView;
use super::successors::Successors;
use crate::model::names::{Quoted, listed};
use crate::model::version::Version;
use crate::model::{Graph, Range, RangeError};

/// A bundle from which OLM v0 does not upgrade, and the reason.
#[derive(Clone, Debug)]
pub struct Stuck {
    pub bundle: String,
    pub channel: String,
    pub head: String,
    pub cause: StuckCause,
}

/// The reasons for which no entry of a channel upgrades a bundle.
#[derive(Clone, Debug)]
pub enum StuckCause {
    /// The bundle's own `skipRange` holds its version, so that it is its own best successor.
    SucceedsItself,
    /// Every successor has the `olm.deprecated` property.
    SuccessorsDeprecated { successors: Vec<String> },
    /// An entry upgrades it, but another entry skips that one.
    SuccessorSkipped {
        successor: String,
        skipped_by: String,
    },
    /// An entry upgrades it, but is not on the head's chain of `replaces`.
    SuccessorOffChain { successor: String },
    /// Its version is above that of the head.
    NewerThanHead,
    /// No entry replaces it, skips it or has it in a `skipRange`.
    NoEdge { ignored: Option<InvalidSkipRange> },
}

/// A `skipRange` that OLM ignores, and that may have been meant to hold the bundle.
#[derive(Clone, Debug)]
pub struct InvalidSkipRange {
    pub entry: String,
    pub range: String,
    pub error: RangeError,
}

impl Stuck {
    /// Finds the cause, given that OLM takes no step from this bundle. `is_deprecated` tells which
    /// bundles OLM left out for their `olm.deprecated` property.
    pub fn diagnose(
        channel: &ChannelView,
        chain: &Chain,
        bundle: &str,
        version: Option<&Version>,
        is_deprecated: impl Fn(&str) -> bool,
    ) -> Self {
        Self {
            bundle: bundle.to_owned(),
            channel: channel.name.clone(),
            head: channel.entries[chain.head()].name.clone(),
            cause: cause(channel, chain, bundle, version, is_deprecated(bundle)),
        }
    }
}

fn cause(
    channel: &ChannelView,
    chain: &Chain,
    bundle: &str,
    version: Option<&Version>,
    is_deprecated: bool,
) -> StuckCause {
    let entries = &channel.entries;
    let successors: Vec<String> = chain
        .successors(bundle, version)
        .map(|(index, _)| entries[index].name.clone())
        .collect();
    if !is_deprecated && successors.iter().any(|successor| successor == bundle) {
        return StuckCause::SucceedsItself;
    }
    if !successors.is_empty() {
        return StuckCause::SuccessorsDeprecated { successors };
    }

    let all_edges = Successors::new(entries.iter().enumerate());
    let off_chain = all_edges
        .of(bundle, version)
        .map(|(index, _)| &entries[index].name)
        .find(|&name| name != bundle);
    if let Some(successor) = off_chain.cloned() {
        return match Graph::new(entries).skipper(&successor) {
            Some(skipper) => StuckCause::SuccessorSkipped {
                successor,
                skipped_by: entries[skipper].name.clone(),
            },
            None => StuckCause::SuccessorOffChain { successor },
        };
    }

    if let Some(version) = version
        && let Some(head_version) = channel.bundles[chain.head()].version.tolerant()
        && version.cmp_precedence(head_version).is_gt()
    {
        return StuckCause::NewerThanHead;
    }

    let ignored = chain.order.iter().find_map(|&index| {
        let range = entries[index].skip_range.as_ref()?;
        Some(InvalidSkipRange {
            error: Range::parse(range).err()?,
            entry: entries[index].name.clone(),
            range: range.clone(),
        })
    });
    StuckCause::NoEdge { ignored }
}

impl fmt::Display for Stuck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bundle = Quoted(&self.bundle);
        let channel = Quoted(&self.channel);
        match &self.cause {
            StuckCause::SucceedsItself => write!(
                f,
                "the `skipRange` of {bundle} includes its own version, and no newer entry \
                 upgrades from it"
            ),
            StuckCause::SuccessorsDeprecated { successors } => write!(
                f,
                "the only upgrades from {bundle} have the property `olm.deprecated`, so OLM never \
                 installs them: {}",
                listed(successors.iter().map(String::as_str))
            ),
            StuckCause::SuccessorSkipped {
                successor,
                skipped_by,
            } => write!(
                f,
                "{} upgrades from {bundle} in {channel}, but OLM never selects it, because {} \
                 skips it",
                Quoted(successor),
                Quoted(skipped_by)
            ),
            StuckCause::SuccessorOffChain { successor } => write!(
                f,
                "{} upgrades from {bundle} in {channel}, but OLM never selects it, because it is \
                 not on the head's `replaces` chain",
                Quoted(successor)
            ),
            StuckCause::NewerThanHead => write!(
                f,
                "{bundle} is newer than {}, the head of {channel}, and nothing in that channel \
                 upgrades from it",
                Quoted(&self.head)
            ),
            StuckCause::NoEdge { ignored } => {
                write!(
                    f,
                    "no entry of {channel} replaces or skips {bundle}, or includes it in a \
                     `skipRange`"
                )?;
                match ignored {
                    Some(ignored) => write!(
                        f,
                        "; OLM ignores the `skipRange` {} of {}, since {}",
                        Quoted(&ignored.range),
                        Quoted(&ignored.entry),
                        ignored.error
                    ),
                    None => Ok(()),
                }
            }
        }
    }
}
