//! Explains what keeps a package below the head of its channel.

use super::causes::Explainer;
use crate::model::Bundle;
use crate::plan::budget::Budget;
use crate::plan::chain::Chain;
use crate::plan::resolve::catalogs::VisibleCatalogs;
use crate::plan::resolve::channel::IndexedChannel;
use crate::plan::resolve::error::Result;
use crate::plan::resolve::graph::CandidateGraph;
use crate::plan::resolve::outcome::cause::Cause;
use crate::plan::resolve::outcome::resolution::HeldBack;
use crate::plan::resolve::selection::Part;
use crate::plan::resolve::solver::passed_over::PassedOver;
use crate::plan::resolve::solver::picks::Picks;
use crate::plan::resolve::solver::problem::{ListId, NodeId};
use crate::plan::stuck::Stuck;

/// Explains the picks of one component.
pub struct HeldBackExplainer<'a> {
    explainer: Explainer<'a>,
    picks: &'a Picks<'a>,
    is_replayed: bool,
    passed_over: PassedOver<'a>,
}

impl<'a> HeldBackExplainer<'a> {
    pub fn new(
        graph: &'a CandidateGraph<'a>,
        catalogs: &'a VisibleCatalogs<'a>,
        part: &'a Part,
        picks: &'a Picks<'a>,
        budget: &'a Budget,
    ) -> Self {
        Self {
            explainer: Explainer { graph, catalogs },
            picks,
            is_replayed: part.is_replayed,
            passed_over: PassedOver::new(&graph.problem, &part.rules, picks, budget),
        }
    }

    /// Explains the pick of a Subscription, unless that is the head.
    pub fn of_subscription(&mut self, list: ListId) -> Result<Option<HeldBack>> {
        let graph = self.explainer.graph;
        let candidates = graph.problem.candidates(list);
        let Some(position) = candidates
            .iter()
            .position(|&node| self.picks.turn(node).is_some())
        else {
            return Ok(None);
        };
        let pick = candidates[position];
        let bundle = &graph.node(pick).bundle;
        let Some(channel) = channel_to_report(graph, list, bundle) else {
            return Ok(None);
        };
        let Some(mut held_back) = below_head(channel, bundle) else {
            return Ok(None);
        };

        let mut preferred = candidates[..position].to_vec();
        preferred.retain(|&node| graph.bundle_name(node) != bundle.name);
        if !preferred.is_empty() {
            held_back.causes = self.why_not(&preferred, pick)?;
        } else if let Some(cause) = why_best_is_not_head(graph, list, channel, bundle) {
            held_back.causes.push(cause);
        }
        Ok(Some(held_back))
    }

    /// Explains a pick that only other bundles need, unless it is the head of its channel.
    pub fn of_dependency(
        &mut self,
        pick: NodeId,
        channel: &IndexedChannel,
    ) -> Result<Option<HeldBack>> {
        let graph = self.explainer.graph;
        let Some(mut held_back) = below_head(channel, &graph.node(pick).bundle) else {
            return Ok(None);
        };
        // The first list that holds it is the one that it was picked from.
        let Some(&(dependent, list)) = self.picks.dependents_of(pick).first() else {
            return Ok(None);
        };

        let mut preferred = Vec::new();
        for &node in graph.problem.candidates(list) {
            if node == pick {
                break;
            }
            if graph
                .node(node)
                .channel
                .as_ref()
                .is_some_and(|own| own.id == channel.id)
            {
                preferred.push(node);
            }
        }
        let best = preferred.first().map(|&node| graph.bundle_name(node));
        if best != Some(&held_back.head) {
            held_back.causes.push(Cause::HeadLacksRequirement {
                dependent: graph.bundle_name(dependent).to_owned(),
                requirement: graph.requirement(list).clone(),
            });
        }
        if !preferred.is_empty() {
            held_back.causes.extend(self.why_not(&preferred, pick)?);
        }
        Ok(Some(held_back))
    }

    /// Explains why none of `preferred` was picked in the place of `pick`.
    fn why_not(&mut self, preferred: &[NodeId], pick: NodeId) -> Result<Vec<Cause>> {
        let turn = self.picks.turn(pick).unwrap_or_default();
        let mut conflict = self.passed_over.why_not(preferred, turn)?;
        if conflict.is_none() && !self.is_replayed {
            // Another list made the pick before the turn of this one came.
            conflict = self.passed_over.why_not(preferred, turn + 1)?;
        }
        Ok(match conflict {
            Some(conflict) => self.explainer.causes(&conflict, preferred),
            None => vec![Cause::PassedInBacktracking],
        })
    }
}

/// A Subscription may follow several channels. The one to report is that of its best candidate, or
/// else the first that has its bundle, or else the first.
fn channel_to_report<'g>(
    graph: &'g CandidateGraph<'_>,
    list: ListId,
    bundle: &Bundle,
) -> Option<&'g IndexedChannel> {
    let best = graph.problem.candidates(list)[0];
    if let Some(channel) = &graph.node(best).channel {
        return Some(channel);
    }
    let channels = &graph.subscription_list(list).channels;
    let with_bundle = channels
        .iter()
        .find(|channel| !channel.entries_named(&bundle.name).is_empty());
    with_bundle.or(channels.first()).map(AsRef::as_ref)
}

/// Explains why `bundle`, the best candidate of a Subscription, is not the head.
fn why_best_is_not_head(
    graph: &CandidateGraph<'_>,
    list: ListId,
    channel: &IndexedChannel,
    bundle: &Bundle,
) -> Option<Cause> {
    let Some(installed) = graph.subscription_list(list).installed else {
        let subscription = graph.subscription(list).name.clone();
        return Some(Cause::StartsBelowHead { subscription });
    };
    let installed = graph.bundle_name(installed).to_owned();
    if installed != bundle.name {
        return Some(Cause::OneUpgradePerRound { installed });
    }
    let chain = Chain::new(&channel.view().entries).ok()?;
    let version = bundle.version.tolerant();
    let stuck = Stuck::diagnose(channel.view(), &chain, &bundle.name, version, |_| false);
    Some(Cause::Stuck(stuck))
}

/// Returns a report with no causes yet, or `None` if the bundle is the head or there is no head.
fn below_head(channel: &IndexedChannel, bundle: &Bundle) -> Option<HeldBack> {
    let head = channel.head().filter(|head| head.name != bundle.name)?;
    Some(HeldBack {
        package: channel.package().to_owned(),
        channel: channel.name().to_owned(),
        bundle: bundle.name.clone(),
        head: head.name.clone(),
        causes: Vec::new(),
    })
}
