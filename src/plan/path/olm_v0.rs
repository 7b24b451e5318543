//! OLM v0 moves one edge at a time, to the successor nearest the head of the channel.

use std::collections::HashSet;

use super::reasons::{Cause, Hint, NewEdge};
use super::route::Route;
use super::step::{BundleRef, Step};
use super::switching::{OrderedChannel, legs, search_across};
use super::trial::Trial;
use crate::plan::error::Result;
use crate::plan::package::ChannelView;
use crate::plan::stuck::Stuck;

/// Follows each of the named channels as far as it leads, or else the default one. Only the last
/// must reach its head.
pub fn route<'a>(start: Trial<'a>, names: &[&str], may_switch: bool) -> Result<Route<'a>> {
    let package = start.package;
    let mut earlier_channels = Vec::new();
    for name in names {
        earlier_channels.push(package.channel(Some(name))?);
    }
    let last_channel = match earlier_channels.pop() {
        Some(channel) => channel,
        None => package.channel(None)?,
    };

    let mut route = Route::new(start);
    let mut has_failed = false;
    for channel in earlier_channels {
        let part = follow(channel, route.trial, may_switch)?;
        route.trial = part.trial;
        match part.cause {
            None => route.hints.extend(part.hints),
            // A change of channel does not undo a failed step.
            Some(cause) if cause.is_failed_install() => {
                route.cause = Some(cause);
                has_failed = true;
                break;
            }
            Some(cause) => {
                let channel = channel.name.clone();
                route.hints.push(Hint::LeftChannelEarly { channel, cause });
            }
        }
    }
    if !has_failed {
        let part = follow(last_channel, route.trial, may_switch)?;
        route.trial = part.trial;
        route.cause = part.cause;
        route.hints.extend(part.hints);
    }

    route.channel = Some(last_channel.name.clone());
    if let Ok(channel) = OrderedChannel::new(last_channel) {
        route.head = Some(channel.head().name.clone());
    }
    for step in &route.trial.steps {
        let mut properties = route.trial.bundle(&step.bundle).properties.iter();
        if properties.any(|property| property.requirement().is_some()) {
            route.with_requirements.push(step.bundle.clone());
        }
    }
    Ok(route)
}

/// Takes OLM's steps in one channel, up to its head or until it is stuck.
fn follow<'a>(view: &ChannelView, mut start: Trial<'a>, may_switch: bool) -> Result<Route<'a>> {
    start.follow_channel(&view.name);
    let mut route = Route::new(start.clone());
    let channel = match OrderedChannel::new(view) {
        Ok(channel) => channel,
        Err(error) => {
            let channel = view.name.clone();
            route.cause = Some(Cause::InvalidChannel { channel, error });
            route.hints.push(Hint::RunValidate);
            return Ok(route);
        }
    };

    let (steps, dead_end) = walk(&channel, &start)?;
    route.cause = route.trial.take_all(steps)?.or(dead_end);
    if route.cause.is_none() {
        if let Some(step) = channel.step(&route.trial.current) {
            route.hints.push(Hint::HeadIsNotFinal {
                successor: step.bundle,
                via: step.via,
            });
        }
        return Ok(route);
    }

    let stuck_at = route.trial.current.clone();
    let all_channels = ordered_channels(&start)?;
    match search_across(&all_channels, &start, &channel.head().name)? {
        // The channel's own way is no advice.
        Some(steps) if steps.iter().all(|step| step.channel == view.name) => {}
        Some(steps) => {
            let detour = take_detour(&start, steps, may_switch)?;
            if may_switch {
                return Ok(detour);
            }
            route.hints = detour.hints;
        }
        None => {
            let has_failed = route.cause.as_ref().is_some_and(Cause::is_failed_install);
            if !has_failed && let Some(hint) = other_upgrades(&all_channels, &route.trial)? {
                route.hints.push(hint);
            }
        }
    }
    if let Some(hint) = helpful_edges(&channel, &start, &stuck_at)? {
        route.hints.push(hint);
    }
    Ok(route)
}

/// Lists the steps that the edges give from where the trial is, and the cause if they end short of
/// the head.
fn walk(channel: &OrderedChannel<'_>, start: &Trial<'_>) -> Result<(Vec<Step>, Option<Cause>)> {
    let mut steps = Vec::new();
    let mut current = start.current.clone();
    let mut visited = HashSet::from([current.bundle.clone()]);
    while current.bundle != channel.head().name {
        start.budget.check()?;
        let Some(step) = channel.step(&current) else {
            let is_deprecated = |name: &str| {
                let bundle = start.package.bundle(name);
                bundle.is_some_and(|bundle| bundle.has_deprecated_property())
            };
            let stuck = Stuck::diagnose(
                channel.view,
                &channel.chain,
                &current.bundle,
                current.parsed_version().as_ref(),
                is_deprecated,
            );
            return Ok((steps, Some(Cause::NoUpgrade(stuck))));
        };
        current = step.target();
        steps.push(step);
        if !visited.insert(current.bundle.clone()) {
            let bundle = current.bundle;
            return Ok((steps, Some(Cause::Loop { bundle })));
        }
    }
    Ok((steps, None))
}

fn ordered_channels<'a>(trial: &Trial<'a>) -> Result<Vec<OrderedChannel<'a>>> {
    let mut channels = Vec::new();
    for view in &trial.package.channels {
        trial.budget.check()?;
        if let Ok(channel) = OrderedChannel::new(view) {
            channels.push(channel);
        }
    }
    Ok(channels)
}

/// Takes steps that lead through other channels, and describes them as the answer or as advice.
fn take_detour<'a>(start: &Trial<'a>, steps: Vec<Step>, is_wanted: bool) -> Result<Route<'a>> {
    let legs = legs(&steps);
    let mut detour = Route::new(if is_wanted {
        start.clone()
    } else {
        start.for_advice()
    });
    for leg in &legs {
        detour.trial.follow_channel(&leg.channel);
    }
    detour.cause = detour.trial.take_all(steps)?;
    let hint = match detour.cause.clone() {
        Some(cause) => Hint::OtherChannelsFail { legs, cause },
        None if is_wanted => Hint::SwitchedChannels(legs),
        None => Hint::OtherChannelsLeadThere(legs),
    };
    detour.hints.push(hint);
    Ok(detour)
}

/// Finds the channels in which the next step from where the trial is would succeed.
fn other_upgrades(channels: &[OrderedChannel<'_>], trial: &Trial<'_>) -> Result<Option<Hint>> {
    let mut names = Vec::new();
    for channel in channels {
        let is_followed = |step: &Step| step.channel == channel.view.name;
        // In a loop, the channel that was followed has a next step too, but it leads nowhere.
        if let Some(step) = channel.step(&trial.current)
            && !trial.steps.last().is_some_and(is_followed)
            && trial.would_succeed(vec![step])?
        {
            names.push(channel.view.name.clone());
        }
    }
    Ok((!names.is_empty()).then_some(Hint::UpgradesInOtherChannels(names)))
}

/// Tries each kind of edge from the bundle at which the path is stuck to the head.
fn helpful_edges(
    channel: &OrderedChannel<'_>,
    start: &Trial<'_>,
    stuck_at: &BundleRef,
) -> Result<Option<Hint>> {
    let head = channel.head();
    let mut possible = vec![NewEdge::Skips(stuck_at.bundle.clone())];
    if let Some(version) = stuck_at.parsed_version() {
        let head_version = head.version.tolerant();
        if head_version.is_some_and(|head| version.cmp_precedence(head).is_gt()) {
            // An edge to the head would be a downgrade.
            return Ok(None);
        }
        possible.push(NewEdge::SkipRange(version));
    }
    let mut edges = Vec::new();
    for edge in possible {
        if reaches_head_with(&edge, channel, start)? {
            edges.push(edge);
        }
    }
    let head = head.name.clone();
    Ok((!edges.is_empty()).then_some(Hint::AddEdge { head, edges }))
}

/// Walks a copy of the channel whose head has one more edge. A new `skips` can do harm, since OLM
/// then no longer upgrades to the bundle that it names.
fn reaches_head_with(
    edge: &NewEdge,
    channel: &OrderedChannel<'_>,
    start: &Trial<'_>,
) -> Result<bool> {
    let mut view = channel.view.clone();
    let head = &mut view.entries[channel.chain.head()];
    match edge {
        NewEdge::Skips(bundle) => head.skips.push(bundle.clone()),
        NewEdge::SkipRange(version) => {
            // The range that the head has already does not hold any bundle on the way, or else
            // the step from that bundle would be to the head.
            head.skip_range = Some(version.to_string());
        }
    }
    let Ok(changed) = OrderedChannel::new(&view) else {
        return Ok(false);
    };
    let (steps, dead_end) = walk(&changed, start)?;
    Ok(dead_end.is_none() && start.would_succeed(steps)?)
}
