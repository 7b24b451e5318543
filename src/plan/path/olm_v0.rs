//! OLM v0 moves one edge a round, to the successor nearest the head of the Subscription's channel.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use super::{Route, Start, Step, Subject, why_stuck};
use crate::model::names::{Quoted, listed};
use crate::model::property_type;
use crate::plan::{Chain, Listed, Result, tolerant};

struct Walker<'a> {
    subject: Subject<'a>,
    /// Whether each bundle met so far has the property `olm.deprecated`.
    barred: RefCell<HashMap<String, bool>>,
}

/// A channel that OLM can order.
struct Lane<'a> {
    name: &'a str,
    listed: &'a Listed,
    chain: Chain,
}

/// Follows each of `channels` as far as it leads. Only the last must reach its head.
pub fn route(
    subject: Subject<'_>,
    from: &Start,
    channels: &[usize],
    may_switch: bool,
) -> Result<Route> {
    let walker = Walker {
        subject,
        barred: RefCell::default(),
    };
    let mut whole = Route::default();
    for (number, &channel) in (1..).zip(channels) {
        let at = whole.steps.last().map_or_else(|| from.clone(), Step::place);
        let mut leg = walker.leg(&at, &subject.outline.channels[channel], may_switch)?;
        whole.steps.append(&mut leg.steps);
        match leg.cause.take_if(|_| number < channels.len()) {
            Some(cause) => whole.hints.push(format!(
                "it leaves {} short of the head: {cause}",
                Quoted(&leg.channel)
            )),
            None => whole.hints.append(&mut leg.hints),
        }
        whole = Route {
            steps: whole.steps,
            hints: whole.hints,
            ..leg
        };
    }
    Ok(whole)
}

impl Walker<'_> {
    fn leg(&self, from: &Start, channel: &str, may_switch: bool) -> Result<Route> {
        let listed = self.subject.catalog.listed(self.subject.package, channel)?;
        let mut route = Route {
            channel: channel.to_owned(),
            ..Route::default()
        };
        let lane = match Chain::new(&listed.entries) {
            Ok(chain) => Lane {
                name: channel,
                listed: &listed,
                chain,
            },
            Err(error) => {
                route.cause = Some(format!(
                    "OLM cannot order channel {}: {error}",
                    Quoted(channel)
                ));
                route
                    .hints
                    .push("`opshelf validate` shows how to mend the channel".to_owned());
                return Ok(route);
            }
        };
        let head = lane.head();
        route.head = Some(head.to_owned());
        let (mut at, mut seen) = (from.clone(), HashSet::from([from.bundle.clone()]));
        while at.bundle != head {
            let Some(step) = self.step(&lane, &at)? else {
                let is_barred = |name: &str| self.barred.borrow().get(name) == Some(&true);
                let version = tolerant(&at.version);
                let (cause, hint) = why_stuck(
                    channel,
                    &listed,
                    &lane.chain,
                    (&at.bundle, version.as_ref()),
                    is_barred,
                );
                (route.cause, route.hints) = (Some(cause), Vec::from_iter(hint));
                return self.with_other_channels(route, from, may_switch);
            };
            at = step.place();
            route.steps.push(step);
            if !seen.insert(at.bundle.clone()) {
                route.cause = Some(format!(
                    "the edges lead back to {}, so OLM goes round for ever",
                    Quoted(&at.bundle)
                ));
                route.hints.push(
                    "narrow the `skipRange` that holds a newer version than its own".to_owned(),
                );
                return Ok(route);
            }
        }
        if let Some(Step { bundle, via, .. }) = self.step(&lane, &at)? {
            route.hints.push(format!(
                "OLM does not stay at the head: it goes on to {}, via {via}",
                Quoted(&bundle)
            ));
        }
        Ok(route)
    }

    fn step(&self, lane: &Lane<'_>, at: &Start) -> Result<Option<Step>> {
        self.subject.budget.check()?;
        let version = tolerant(&at.version);
        for (index, via) in lane.chain.successors(&at.bundle, version.as_ref()) {
            let name = &lane.listed.entries[index].name;
            if !self.is_barred(name)? {
                return Ok((*name != at.bundle)
                    .then(|| Step::new(name, &lane.listed.versions[index], lane.name, via)));
            }
        }
        Ok(None)
    }

    fn is_barred(&self, bundle: &str) -> Result<bool> {
        if let Some(&known) = self.barred.borrow().get(bundle) {
            return Ok(known);
        }
        let is_barred = !self
            .subject
            .catalog
            .values(self.subject.package, bundle, property_type::DEPRECATED)?
            .is_empty();
        self.barred
            .borrow_mut()
            .insert(bundle.to_owned(), is_barred);
        Ok(is_barred)
    }

    /// Takes a way through other channels if there is one and that is allowed. Otherwise says what they offer.
    fn with_other_channels(
        &self,
        mut route: Route,
        from: &Start,
        may_switch: bool,
    ) -> Result<Route> {
        let Subject {
            catalog,
            package,
            outline,
            budget,
        } = self.subject;
        let read = |name: &String| budget.check().and_then(|()| catalog.listed(package, name));
        let all = outline
            .channels
            .iter()
            .map(read)
            .collect::<Result<Vec<_>>>()?;
        let lanes = outline.channels.iter().zip(&all);
        let lanes: Vec<Lane<'_>> = lanes
            .filter_map(|(name, listed)| {
                Some(Lane {
                    name,
                    listed,
                    chain: Chain::new(&listed.entries).ok()?,
                })
            })
            .collect();
        match self.detour(&lanes, from, route.head.as_deref().unwrap_or_default())? {
            Some(steps) if may_switch => {
                let hint = format!(
                    "{}. With automatic approval, OLM may pass a stop before you switch",
                    stops(&steps)
                );
                return Ok(Route {
                    steps,
                    cause: None,
                    hints: vec![hint],
                    ..route
                });
            }
            Some(steps) => route.hints.insert(
                0,
                format!("other channels lead to that head: {}", stops(&steps)),
            ),
            None => {
                let at = route.steps.last().map_or_else(|| from.clone(), Step::place);
                let mut open = Vec::new();
                for lane in &lanes {
                    open.extend(self.step(lane, &at)?.map(|_| lane.name));
                }
                if !open.is_empty() {
                    let hint = format!(
                        "no switch of channel leads to that head, but it can upgrade in {}",
                        listed(open)
                    );
                    route.hints.insert(0, hint);
                }
            }
        }
        Ok(route)
    }

    /// The way to `goal` with the fewest switches, and of those the fewest steps.
    fn detour(&self, lanes: &[Lane<'_>], from: &Start, goal: &str) -> Result<Option<Vec<Step>>> {
        // Each step tried, with the one before it. The queue holds switches, steps, a step's number and its lane.
        let mut tried: Vec<(Step, Option<usize>)> = Vec::new();
        let mut queue = BinaryHeap::from([Reverse((0, 0, None::<usize>, None::<usize>))]);
        let (mut left, mut reached) = (HashSet::new(), HashSet::new());
        while let Some(Reverse((switches, steps, last, lane))) = queue.pop() {
            let at = last.map_or_else(|| from.clone(), |last| tried[last].0.place());
            if at.bundle == goal {
                let numbers: Vec<usize> =
                    std::iter::successors(last, |&number| tried[number].1).collect();
                return Ok(Some(
                    numbers
                        .into_iter()
                        .rev()
                        .map(|number| tried[number].0.clone())
                        .collect(),
                ));
            }
            if !reached.insert((at.bundle.clone(), lane)) {
                continue;
            }
            // A later arrival at a bundle is no cheaper, so only staying in its own lane can gain anything.
            let is_first = left.insert(at.bundle.clone());
            for next in (0..lanes.len()).filter(|&next| is_first || lane == Some(next)) {
                if let Some(step) = self.step(&lanes[next], &at)? {
                    let switches = switches + usize::from(lane.is_some_and(|lane| lane != next));
                    queue.push(Reverse((
                        switches,
                        steps + 1,
                        Some(tried.len()),
                        Some(next),
                    )));
                    tried.push((step, last));
                }
            }
        }
        Ok(None)
    }
}

impl Lane<'_> {
    fn head(&self) -> &str {
        &self.listed.entries[self.chain.head()].name
    }
}

/// "follow `a` to `x.v2`, then `b` to `x.v3`".
fn stops(steps: &[Step]) -> String {
    let lasts = steps
        .chunk_by(|a, b| a.channel == b.channel)
        .filter_map(<[Step]>::last);
    let legs: Vec<String> = lasts
        .map(|last| format!("{} to {}", Quoted(&last.channel), Quoted(&last.bundle)))
        .collect();
    format!("follow {}", legs.join(", then "))
}
