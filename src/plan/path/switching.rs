//! OLM v0's step in one channel, and the search for a way through several.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::reasons::Leg;
use super::step::{BundleRef, Step};
use super::trial::Trial;
use crate::model::Bundle;
use crate::plan::chain::{Chain, ChainError};
use crate::plan::error::Result;
use crate::plan::package::ChannelView;

/// A channel that OLM can order.
pub struct OrderedChannel<'a> {
    pub view: &'a ChannelView,
    pub chain: Chain,
}

impl<'a> OrderedChannel<'a> {
    pub fn new(view: &'a ChannelView) -> Result<Self, ChainError> {
        let chain = Chain::new(&view.entries)?;
        Ok(Self { view, chain })
    }

    pub fn head(&self) -> &'a Bundle {
        &self.view.bundles[self.chain.head()]
    }

    /// Returns the upgrade that OLM makes from a bundle in this channel, if it makes one.
    pub fn step(&self, from: &BundleRef) -> Option<Step> {
        let (next, via) = self
            .chain
            .successors(&from.bundle, from.parsed_version().as_ref())
            .map(|(index, via)| (&self.view.bundles[index], via))
            .find(|(bundle, _)| !bundle.has_deprecated_property())?;
        if next.name == from.bundle {
            return None;
        }
        Some(Step::new(next, &self.view.name, via.into()))
    }
}

/// A partial path in the search across channels. The derived order is the order of preference.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct PartialPath {
    switches: usize,
    length: usize,
    /// The index of its last step among those tried. The empty path has none.
    last_step: Option<usize>,
    /// The index of the channel that its last step is in.
    channel: Option<usize>,
}

struct TriedStep {
    step: Step,
    previous: Option<usize>,
}

/// Finds the path to `goal` with the fewest switches of channel, and of those the fewest steps,
/// by Dijkstra's algorithm. It starts where the trial is, and avoids bundles that cannot run.
pub fn search_across(
    channels: &[OrderedChannel<'_>],
    start: &Trial<'_>,
    goal: &str,
) -> Result<Option<Vec<Step>>> {
    let mut tried: Vec<TriedStep> = Vec::new();
    let mut queue = BinaryHeap::from([Reverse(PartialPath::default())]);
    let mut visited_bundles = HashSet::new();
    let mut visited_in_channel = HashSet::new();
    let mut cannot_run = HashSet::new();
    while let Some(Reverse(partial)) = queue.pop() {
        let current = match partial.last_step {
            Some(last) => tried[last].step.target(),
            None => start.current.clone(),
        };
        let has_moved = partial.last_step.is_some();
        let is_first_arrival = visited_bundles.insert(current.bundle.clone());
        if is_first_arrival && has_moved && !start.can_run(&current.bundle)? {
            cannot_run.insert(current.bundle.clone());
        }
        if cannot_run.contains(&current.bundle) {
            continue;
        }
        if current.bundle == goal {
            let backwards =
                std::iter::successors(partial.last_step, |&index| tried[index].previous);
            let mut steps: Vec<Step> = backwards.map(|index| tried[index].step.clone()).collect();
            steps.reverse();
            return Ok(Some(steps));
        }
        if !visited_in_channel.insert((current.bundle.clone(), partial.channel)) {
            continue;
        }
        for (index, channel) in channels.iter().enumerate() {
            // A later arrival is no cheaper, so it can gain only by staying in its channel.
            if !is_first_arrival && partial.channel != Some(index) {
                continue;
            }
            start.budget.check()?;
            let Some(step) = channel.step(&current) else {
                continue;
            };
            let is_switch = partial.channel.is_some_and(|previous| previous != index);
            queue.push(Reverse(PartialPath {
                switches: partial.switches + usize::from(is_switch),
                length: partial.length + 1,
                last_step: Some(tried.len()),
                channel: Some(index),
            }));
            tried.push(TriedStep {
                step,
                previous: partial.last_step,
            });
        }
    }
    Ok(None)
}

pub fn legs(steps: &[Step]) -> Vec<Leg> {
    steps
        .chunk_by(|a, b| a.channel == b.channel)
        .filter_map(<[Step]>::last)
        .map(|last| Leg {
            channel: last.channel.clone(),
            last_bundle: last.bundle.clone(),
        })
        .collect()
}
