//! One round: from a namespace to its next InstallPlan, or to the reason why there is none.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use super::build_graph::build_graph;
use super::cache::CatalogCache;
use super::catalogs::{CatalogId, VisibleCatalogs};
use super::channel::IndexedChannel;
use super::error::{Result, RoundError};
use super::explain::failure::explain_failure;
use super::explain::held_back::HeldBackExplainer;
use super::explain::olm_message::entry_id;
use super::graph::CandidateGraph;
use super::namespace::Namespace;
use super::outcome::abort::Abort;
use super::outcome::note::{InstallNote, Note};
use super::outcome::resolution::{Failure, HeldBack, Install, InstallReason};
use super::solver::choice::{Chooser, MAX_ROOTS_PERMUTED, OrderEffect};
use super::solver::problem::{NodeId, Rule, RuleId};
use crate::model::Bundle;
use crate::plan::budget::Budget;
use crate::plan::crd::Safety;

/// How a round ends.
pub enum Round {
    Planned(Plan),
    Failed(Failure),
}

/// What a round that succeeds does. It may be nothing.
#[derive(Default)]
pub struct Plan {
    /// The bundles of the InstallPlan, by name.
    pub installs: Vec<PlannedInstall>,
    pub held_back: Vec<HeldBack>,
    pub notes: Vec<Note>,
}

/// A bundle of the InstallPlan, with the entry that it comes from.
pub struct PlannedInstall {
    pub install: Install,
    pub bundle: Arc<Bundle>,
    pub channel: Rc<IndexedChannel>,
}

/// Predicts the namespace's next round.
pub fn resolve_round(namespace: &Namespace, cache: &mut CatalogCache<'_>) -> Result<Round> {
    match solve(namespace, cache) {
        Ok(round) => Ok(round),
        Err(RoundError::Aborted(abort)) => Ok(Round::Failed(abort.into())),
        Err(RoundError::Failed(error)) => Err(error),
    }
}

fn solve(namespace: &Namespace, cache: &mut CatalogCache<'_>) -> Result<Round, RoundError> {
    let graph = build_graph(namespace, cache)?;
    let components = graph.problem.components();
    let mut satisfiable = Vec::new();
    let mut unsatisfiable = Vec::new();
    for component in &components {
        let mut chooser = Chooser::new(&graph.problem, component, cache.budget);
        if chooser.is_satisfiable()? {
            satisfiable.push((component, chooser));
        } else {
            unsatisfiable.push(component.as_slice());
        }
    }
    if let [first, others @ ..] = unsatisfiable.as_slice() {
        return Ok(Round::Failed(explain_failure(
            &graph, first, others, cache,
        )?));
    }

    let mut builder = PlanBuilder {
        graph: &graph,
        catalogs: cache.catalogs,
        budget: cache.budget,
        plan: Plan::default(),
    };
    for (component, chooser) in satisfiable {
        builder.add_component(component, chooser)?;
    }
    Ok(Round::Planned(builder.finish()))
}

/// Gathers the choices of a round's components into one plan.
struct PlanBuilder<'a> {
    graph: &'a CandidateGraph<'a>,
    catalogs: &'a VisibleCatalogs<'a>,
    budget: &'a Budget,
    plan: Plan,
}

impl<'a> PlanBuilder<'a> {
    fn add_component(
        &mut self,
        component: &[RuleId],
        mut chooser: Chooser<'_>,
    ) -> Result<(), RoundError> {
        let graph = self.graph;
        let picks = chooser.choose()?;
        if let Some(note) = self.note_on_order(&mut chooser, &picks)? {
            self.plan.notes.push(note);
        }

        let mut explainer =
            HeldBackExplainer::new(graph, self.catalogs, component, &picks, self.budget);
        for &rule in component {
            if let Rule::Subscription(list) = *graph.problem.rule(rule)
                && let Some(held_back) = explainer.of_subscription(list)?
            {
                self.plan.held_back.push(held_back);
            }
        }
        for &node in &picks {
            let Some(channel) = &graph.node(node).channel else {
                continue;
            };
            self.check_entry_id(node, channel)?;
            let Some(install) = self.install(node, channel, &picks) else {
                continue;
            };
            if install.new_subscription.is_some()
                && let Some(held_back) = explainer.of_dependency(node, channel)?
            {
                self.plan.held_back.push(held_back);
            }
            self.plan.installs.push(PlannedInstall {
                install,
                bundle: Arc::clone(&graph.node(node).bundle),
                channel: Rc::clone(channel),
            });
        }
        Ok(())
    }

    fn finish(self) -> Plan {
        let mut plan = self.plan;
        plan.installs
            .sort_by(|a, b| a.bundle.name.cmp(&b.bundle.name));
        plan.held_back.sort_by(|a, b| a.package.cmp(&b.package));
        plan.held_back
            .dedup_by(|a, b| a.bundle == b.bundle && a.channel == b.channel);
        plan
    }

    /// Returns a note if OLM's random order may lead to other picks than these.
    fn note_on_order(&self, chooser: &mut Chooser<'_>, picks: &[NodeId]) -> Result<Option<Note>> {
        let predicted = self.new_bundles(picks);
        let effect = chooser.order_effect(|other| self.new_bundles(other) == predicted)?;
        Ok(match effect {
            OrderEffect::None => None,
            OrderEffect::Differs(other) => {
                let other = self.new_bundles(&other);
                let name = |&(bundle, _): &(&str, _)| bundle.to_owned();
                Some(Note::DependsOnOrder {
                    only_predicted: predicted.difference(&other).map(name).collect(),
                    only_alternative: other.difference(&predicted).map(name).collect(),
                })
            }
            OrderEffect::Unknown => Some(Note::OrdersNotAllTried {
                limit: MAX_ROOTS_PERMUTED,
            }),
        })
    }

    /// Returns the name and catalog of each pick that changes the namespace. An entry with the name
    /// of an installed CSV changes nothing, just as that CSV does.
    fn new_bundles(&self, picks: &[NodeId]) -> BTreeSet<(&'a str, Option<CatalogId>)> {
        let graph = self.graph;
        picks
            .iter()
            .map(|&node| (graph.bundle_name(node), graph.node(node).catalog()))
            .filter(|(name, _)| !graph.namespace.is_installed(name))
            .collect()
    }

    /// OLM finds a chosen entry again by splitting its id at each `/`.
    fn check_entry_id(&self, node: NodeId, channel: &IndexedChannel) -> Result<(), Abort> {
        let bundle = self.graph.bundle_name(node);
        for name in [channel.name(), bundle] {
            if name.contains('/') {
                return Err(Abort::SlashInName {
                    bundle: bundle.to_owned(),
                    name: name.to_owned(),
                    entry_id: entry_id(self.graph, self.catalogs, node),
                });
            }
        }
        Ok(())
    }

    /// Returns `None` if every Subscription that follows the channel has the bundle already.
    fn install(&self, node: NodeId, channel: &IndexedChannel, picks: &[NodeId]) -> Option<Install> {
        let graph = self.graph;
        let bundle = &graph.node(node).bundle;
        let catalog = &self.catalogs[channel.catalog];
        let subscriptions = graph.namespace.subscriptions.iter();
        let followers: Vec<_> = subscriptions
            .filter(|subscription| subscription.follows(channel))
            .collect();

        let mut new_subscription = None;
        let mut notes = Vec::new();
        if followers.is_empty() {
            let parts = [
                channel.package(),
                channel.name(),
                &catalog.name,
                &catalog.namespace,
            ];
            new_subscription = Some(parts.join("-"));
        } else if followers
            .iter()
            .all(|follower| follower.spec.has_planned(&bundle.name))
        {
            if graph.namespace.is_installed(&bundle.name) {
                return None;
            }
            notes.push(InstallNote::AlreadyPlanned);
        }

        let mut reasons = Vec::new();
        let mut replaces = None;
        for list in graph.subscription_list_ids() {
            if graph.problem.candidates(list).contains(&node) {
                let name = graph.subscription(list).name.clone();
                reasons.push(InstallReason::Subscription { name });
                if let Some(installed) = graph.subscription_list(list).installed {
                    replaces = Some(graph.bundle_name(installed).to_owned());
                }
            }
        }
        for &dependent in picks {
            if dependent != node
                && let Some(list) = graph.problem.requirement_met_by(dependent, node)
            {
                reasons.push(InstallReason::Dependency {
                    dependent: graph.bundle_name(dependent).to_owned(),
                    requirement: graph.requirement(list).clone(),
                });
            }
        }

        Some(Install {
            bundle: bundle.name.clone(),
            version: bundle.version.as_str().to_owned(),
            package: channel.package().to_owned(),
            channel: channel.name().to_owned(),
            catalog: catalog.name.clone(),
            reasons,
            replaces,
            new_subscription,
            crds: Safety::default(),
            notes,
        })
    }
}
