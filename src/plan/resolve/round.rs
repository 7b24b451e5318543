//! One round: from a namespace to its next InstallPlan, or to the reason why there is none.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::build_graph::build_graph;
use super::cache::CatalogCache;
use super::catalogs::VisibleCatalogs;
use super::channel::IndexedChannel;
use super::error::{Result, RoundError};
use super::explain::failure::explain_failure;
use super::explain::held_back::HeldBackExplainer;
use super::explain::olm_message::entry_id;
use super::graph::CandidateGraph;
use super::namespace::{ActiveSubscription, Namespace};
use super::outcome::abort::Abort;
use super::outcome::note::{InstallNote, Note};
use super::outcome::obstacle::Obstacle;
use super::outcome::resolution::{Failure, HeldBack, Install, InstallReason};
use super::outcome::uncertainty::Uncertainty;
use super::selection::{Part, Selection, select};
use super::solver::choice::Chooser;
use super::solver::picks::Picks;
use super::solver::problem::{NodeId, Rule};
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
    pub obstacles: Vec<Obstacle>,
}

/// A bundle of the InstallPlan, with the entry that it comes from.
pub struct PlannedInstall {
    pub install: Install,
    pub bundle: Arc<Bundle>,
    pub channel: Rc<IndexedChannel>,
    /// Whether it becomes the `currentCSV` of a Subscription that exists and has another.
    pub changes_current_csv: bool,
}

/// Predicts what the resolver makes of a namespace, and adds what is uncertain about that.
pub fn resolve_round(
    namespace: &Namespace,
    cache: &mut CatalogCache<'_>,
    uncertain: &mut Vec<Uncertainty>,
) -> Result<Round> {
    match solve(namespace, cache, uncertain) {
        Ok(round) => Ok(round),
        Err(RoundError::Aborted(abort)) => Ok(Round::Failed(abort.into())),
        Err(RoundError::Failed(error)) => Err(error),
    }
}

fn solve(
    namespace: &Namespace,
    cache: &mut CatalogCache<'_>,
    uncertain: &mut Vec<Uncertainty>,
) -> Result<Round, RoundError> {
    if let Some(abort) = &namespace.abort {
        return Err(abort.clone().into());
    }
    let graph = build_graph(namespace, cache);
    uncertain.append(&mut cache.matcher.take_uncertainties());
    let graph = graph?;
    let components = graph.problem.components();
    let mut satisfiable = Vec::new();
    let mut unsatisfiable = Vec::new();
    for component in &components {
        let mut chooser = Chooser::new(&graph.problem, component, cache.budget);
        if chooser.is_satisfiable()? {
            satisfiable.push(chooser);
        } else {
            unsatisfiable.push(component.as_slice());
        }
    }
    if let [first, others @ ..] = unsatisfiable.as_slice() {
        return Ok(Round::Failed(explain_failure(
            &graph, first, others, cache,
        )?));
    }

    let Selection {
        parts,
        notes,
        uncertainties,
    } = select(&graph, satisfiable, cache.budget)?;
    uncertain.extend(uncertainties);
    let mut subscriptions_by_package: HashMap<&str, Vec<_>> = HashMap::new();
    for subscription in &namespace.subscriptions {
        let of_package = subscriptions_by_package.entry(&subscription.spec.package);
        of_package.or_default().push(subscription);
    }
    let mut builder = PlanBuilder {
        graph: &graph,
        subscriptions_by_package,
        catalogs: cache.catalogs,
        budget: cache.budget,
        plan: Plan {
            notes,
            ..Plan::default()
        },
    };
    for part in &parts {
        builder.add_picks(part)?;
    }
    Ok(Round::Planned(builder.finish()))
}

/// Gathers the choices of a round's components into one plan.
struct PlanBuilder<'a> {
    graph: &'a CandidateGraph<'a>,
    subscriptions_by_package: HashMap<&'a str, Vec<&'a ActiveSubscription>>,
    catalogs: &'a VisibleCatalogs<'a>,
    budget: &'a Budget,
    plan: Plan,
}

impl PlanBuilder<'_> {
    fn add_picks(&mut self, part: &Part) -> Result<(), RoundError> {
        let graph = self.graph;
        let picks = &Picks::new(&graph.problem, &part.rules, &part.picks);
        let mut explainer = HeldBackExplainer::new(graph, self.catalogs, part, picks, self.budget);
        for &rule in &part.rules {
            if let Rule::Subscription(list) = *graph.problem.rule(rule)
                && let Some(held_back) = explainer.of_subscription(list)?
            {
                self.plan.held_back.push(held_back);
            }
        }
        for &node in &part.picks {
            let Some(channel) = &graph.node(node).channel else {
                continue;
            };
            self.check_entry_id(node, channel)?;
            let Some(install) = self.install(node, channel, picks) else {
                continue;
            };
            if install.new_subscription.is_some()
                && let Some(held_back) = explainer.of_dependency(node, channel)?
            {
                self.plan.held_back.push(held_back);
            }
            self.plan.installs.push(PlannedInstall {
                changes_current_csv: self.changes_current_csv(&install.bundle, channel),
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

    /// Returns the Subscriptions that follow a channel.
    fn followers(&self, channel: &IndexedChannel) -> Vec<&ActiveSubscription> {
        let of_package = self.subscriptions_by_package.get(channel.package());
        let mut followers = of_package.cloned().unwrap_or_default();
        followers.retain(|subscription| subscription.follows(channel));
        followers
    }

    /// A Subscription with no `currentCSV` is taken to have its installed CSV there, if that exists.
    fn changes_current_csv(&self, bundle: &str, channel: &IndexedChannel) -> bool {
        let namespace = self.graph.namespace;
        let mut followers = self.followers(channel).into_iter();
        followers.any(|follower| match &follower.spec.current_csv {
            Some(current) => current != bundle,
            None => !(follower.spec.has_installed(bundle) && namespace.is_installed(bundle)),
        })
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
    fn install(
        &self,
        node: NodeId,
        channel: &IndexedChannel,
        picks: &Picks<'_>,
    ) -> Option<Install> {
        let graph = self.graph;
        let bundle = &graph.node(node).bundle;
        let catalog = &self.catalogs[channel.catalog];
        let followers = self.followers(channel);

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
            if !self.changes_current_csv(&bundle.name, channel) {
                notes.push(InstallNote::AlreadyPlanned);
            }
        }

        let mut reasons = Vec::new();
        // A bundle keeps the `replaces` of its entry, unless a Subscription upgrades to it.
        let mut replaces = channel
            .replaced_by(&bundle.name)
            .filter(|&name| graph.namespace.csv_names.contains(name))
            .map(str::to_owned);
        for &list in picks.subscriptions_met_by(node) {
            let name = graph.subscription(list).name.clone();
            reasons.push(InstallReason::Subscription { name });
            if let Some(installed) = graph.subscription_list(list).installed {
                replaces = Some(graph.bundle_name(installed).to_owned());
            }
        }
        for &(dependent, list) in picks.dependents_of(node) {
            if dependent != node {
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
