//! OLM v0 moves one edge at a time, to the successor nearest the head of the Subscription's channel.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::answer::{BundleRef, Route, Step};
use super::reasons::{Cause, Hint, Leg};
use crate::plan::budget::Budget;
use crate::plan::chain::{Chain, ChainError};
use crate::plan::error::Result;
use crate::plan::package::{ChannelView, PackageView};
use crate::plan::stuck::{Stuck, StuckCause};

/// Follows each of `channels` as far as it leads. Only the last must reach its head.
pub fn route(
    package: &PackageView,
    from: &BundleRef,
    channels: &[&ChannelView],
    may_switch: bool,
    budget: &Budget,
) -> Result<Route> {
    let walker = Walker {
        package,
        may_switch,
        budget,
    };
    let mut whole = Route::default();
    for (index, channel) in channels.iter().enumerate() {
        let part = walker.follow(channel, &whole.end(from))?;
        whole.steps.extend(part.steps);
        whole.channel = part.channel;
        whole.head = part.head;
        let is_last = index + 1 == channels.len();
        match part.cause {
            Some(cause) if !is_last => whole.hints.push(Hint::LeftChannelEarly {
                channel: channel.name.clone(),
                cause,
            }),
            cause => {
                whole.cause = cause;
                whole.hints.extend(part.hints);
            }
        }
    }
    Ok(whole)
}

/// A channel that OLM can order.
struct OrderedChannel<'a> {
    view: &'a ChannelView,
    chain: Chain,
}

impl<'a> OrderedChannel<'a> {
    fn new(view: &'a ChannelView) -> Result<Self, ChainError> {
        let chain = Chain::new(&view.entries)?;
        Ok(Self { view, chain })
    }

    fn head(&self) -> &str {
        &self.view.entries[self.chain.head()].name
    }

    /// Returns the upgrade that OLM makes from a bundle in this channel, if it makes one.
    fn step(&self, from: &BundleRef) -> Option<Step> {
        let (next, via) = self
            .chain
            .successors(&from.bundle, from.parsed_version().as_ref())
            .map(|(index, via)| (&self.view.bundles[index], via))
            .find(|(bundle, _)| !bundle.has_deprecated_property())?;
        if next.name == from.bundle {
            return None;
        }
        Some(Step::new(next, &self.view.name, via))
    }
}

struct Walker<'a> {
    package: &'a PackageView,
    may_switch: bool,
    budget: &'a Budget,
}

impl Walker<'_> {
    /// Takes OLM's steps in one channel, up to its head or until it is stuck.
    fn follow(&self, view: &ChannelView, from: &BundleRef) -> Result<Route> {
        let mut route = Route {
            channel: Some(view.name.clone()),
            ..Route::default()
        };
        let channel = match OrderedChannel::new(view) {
            Ok(channel) => channel,
            Err(error) => {
                let channel = view.name.clone();
                route.cause = Some(Cause::InvalidChannel { channel, error });
                route.hints.push(Hint::RunValidate);
                return Ok(route);
            }
        };
        route.head = Some(channel.head().to_owned());

        let mut current = from.clone();
        let mut visited = HashSet::from([from.bundle.clone()]);
        while current.bundle != channel.head() {
            self.budget.check()?;
            let Some(step) = channel.step(&current) else {
                self.explain_stuck(&channel, &current, &mut route);
                return self.try_other_channels(route, from, channel.head());
            };
            current = step.target();
            route.steps.push(step);
            if !visited.insert(current.bundle.clone()) {
                route.cause = Some(Cause::Loop {
                    bundle: current.bundle,
                });
                route.hints.push(Hint::NarrowSkipRange);
                return Ok(route);
            }
        }
        if let Some(step) = channel.step(&current) {
            route.hints.push(Hint::HeadIsNotFinal {
                successor: step.bundle,
                via: step.via,
            });
        }
        Ok(route)
    }

    fn explain_stuck(&self, channel: &OrderedChannel<'_>, at: &BundleRef, route: &mut Route) {
        let version = at.parsed_version();
        let is_deprecated = |name: &str| {
            let bundle = self.package.bundle(name);
            bundle.is_some_and(|bundle| bundle.has_deprecated_property())
        };
        let stuck = Stuck::diagnose(
            channel.view,
            &channel.chain,
            &at.bundle,
            version.as_ref(),
            is_deprecated,
        );
        // An edge to the head would be a downgrade.
        if !matches!(stuck.cause, StuckCause::NewerThanHead) {
            route.hints.push(Hint::AddEdge {
                head: stuck.head.clone(),
                bundle: stuck.bundle.clone(),
                version,
            });
        }
        route.cause = Some(Cause::NoUpgrade(stuck));
    }

    /// Replaces a stuck route with one through other channels, if there is one and that is
    /// allowed. Otherwise adds a hint about what they offer.
    fn try_other_channels(&self, mut route: Route, from: &BundleRef, goal: &str) -> Result<Route> {
        let mut channels = Vec::new();
        for view in &self.package.channels {
            self.budget.check()?;
            if let Ok(channel) = OrderedChannel::new(view) {
                channels.push(channel);
            }
        }
        match search_across(&channels, from, goal, self.budget)? {
            Some(steps) if self.may_switch => {
                route.hints = vec![Hint::SwitchedChannels(legs(&steps))];
                route.steps = steps;
                route.cause = None;
            }
            Some(steps) => route
                .hints
                .insert(0, Hint::OtherChannelsLeadThere(legs(&steps))),
            None => {
                let stuck_at = route.end(from);
                let with_upgrade: Vec<String> = channels
                    .iter()
                    .filter(|channel| channel.step(&stuck_at).is_some())
                    .map(|channel| channel.view.name.clone())
                    .collect();
                if !with_upgrade.is_empty() {
                    route
                        .hints
                        .insert(0, Hint::UpgradesInOtherChannels(with_upgrade));
                }
            }
        }
        Ok(route)
    }
}

/// A partial path in the search across channels. The derived order is the order of preference.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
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
/// by Dijkstra's algorithm.
fn search_across(
    channels: &[OrderedChannel<'_>],
    from: &BundleRef,
    goal: &str,
    budget: &Budget,
) -> Result<Option<Vec<Step>>> {
    let mut tried: Vec<TriedStep> = Vec::new();
    let mut queue = BinaryHeap::from([Reverse(Candidate::default())]);
    let mut visited_bundles = HashSet::new();
    let mut visited_in_channel = HashSet::new();
    while let Some(Reverse(candidate)) = queue.pop() {
        let current = match candidate.last_step {
            Some(last) => tried[last].step.target(),
            None => from.clone(),
        };
        if current.bundle == goal {
            let backwards =
                std::iter::successors(candidate.last_step, |&index| tried[index].previous);
            let mut steps: Vec<Step> = backwards.map(|index| tried[index].step.clone()).collect();
            steps.reverse();
            return Ok(Some(steps));
        }
        if !visited_in_channel.insert((current.bundle.clone(), candidate.channel)) {
            continue;
        }
        // A later arrival at a bundle is no cheaper, so it can gain only by staying in its channel.
        let is_first_arrival = visited_bundles.insert(current.bundle.clone());
        for (index, channel) in channels.iter().enumerate() {
            if !is_first_arrival && candidate.channel != Some(index) {
                continue;
            }
            budget.check()?;
            let Some(step) = channel.step(&current) else {
                continue;
            };
            let is_switch = candidate.channel.is_some_and(|previous| previous != index);
            queue.push(Reverse(Candidate {
                switches: candidate.switches + usize::from(is_switch),
                length: candidate.length + 1,
                last_step: Some(tried.len()),
                channel: Some(index),
            }));
            tried.push(TriedStep {
                step,
                previous: candidate.last_step,
            });
        }
    }
    Ok(None)
}

fn legs(steps: &[Step]) -> Vec<Leg> {
    steps
        .chunk_by(|a, b| a.channel == b.channel)
        .filter_map(<[Step]>::last)
        .map(|last| Leg {
            channel: last.channel.clone(),
            last_bundle: last.bundle.clone(),
        })
        .collect()
}
