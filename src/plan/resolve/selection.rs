//! Gathers the picks of a round that is satisfiable, and finds out whether chance can change them.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::catalogs::CatalogId;
use super::error::Result;
use super::graph::CandidateGraph;
use super::outcome::note::Note;
use super::outcome::uncertainty::Uncertainty;
use super::solver::backtracking::replay;
use super::solver::choice::{Chooser, MAX_ROOTS_PERMUTED, OrderEffect};
use super::solver::problem::{ListId, NodeId, Rule, RuleId};
use crate::plan::budget::Budget;

/// What OLM picks in a round, and what else it might.
#[derive(Default)]
pub struct Selection {
    pub parts: Vec<Part>,
    pub notes: Vec<Note>,
    pub uncertainties: Vec<Uncertainty>,
}

/// Some components of the round, and their picks in the order in which they are made.
pub struct Part {
    pub rules: Vec<RuleId>,
    pub picks: Vec<NodeId>,
    /// Whether the picks come from a replay of OLM's backtracking, which passes good candidates.
    pub is_replayed: bool,
}

/// The name and catalog of each pick that changes the namespace.
type Changes<'g> = BTreeSet<(&'g str, Option<CatalogId>)>;

/// Takes one chooser for each component.
pub fn select(
    graph: &CandidateGraph<'_>,
    choosers: Vec<Chooser<'_>>,
    budget: &Budget,
) -> Result<Selection> {
    let mut selection = Selection::default();
    let mut dead_end = None;
    for mut chooser in choosers {
        let part = Part {
            rules: chooser.component().to_vec(),
            picks: chooser.choose()?,
            is_replayed: false,
        };
        let predicted = changes(graph, &part.picks);
        match chooser.order_effect(&part.picks, |other| changes(graph, other) == predicted)? {
            OrderEffect::None => {}
            OrderEffect::Differs(other) => {
                let note = note_on_order(&predicted, &changes(graph, &other));
                selection.notes.push(note);
            }
            OrderEffect::Unknown => {
                let limit = MAX_ROOTS_PERMUTED;
                selection.doubt(Uncertainty::OrdersNotAllTried { limit });
            }
        }
        if let Some(note) = note_on_channel(graph, &part, budget)? {
            selection.notes.push(note);
        }
        dead_end = dead_end.or(chooser.dead_end());
        selection.parts.push(part);
    }
    if let Some(node) = dead_end {
        let bundle = graph.bundle_name(node).to_owned();
        selection.doubt(Uncertainty::Backtracking { bundle });
        selection.follow_backtracking(graph, budget)?;
    }
    Ok(selection)
}

impl Selection {
    fn doubt(&mut self, uncertainty: Uncertainty) {
        if !self.uncertainties.contains(&uncertainty) {
            self.uncertainties.push(uncertainty);
        }
    }

    /// The picks stand if backtracking leads to them in some order. Otherwise a replay's do.
    fn follow_backtracking(&mut self, graph: &CandidateGraph<'_>, budget: &Budget) -> Result<()> {
        let mut rules = Vec::new();
        let mut predicted = Changes::new();
        for part in &self.parts {
            rules.extend(&part.rules);
            predicted.append(&mut changes(graph, &part.picks));
        }
        rules.sort_unstable();
        let replays = replay(&graph.problem, &rules, budget)?;
        let outcomes: Vec<Changes<'_>> = replays.iter().map(|own| changes(graph, own)).collect();
        if !outcomes.contains(&predicted)
            && let Some(picks) = replays.into_iter().next()
        {
            predicted = changes(graph, &picks);
            self.parts = vec![Part {
                rules,
                picks,
                is_replayed: true,
            }];
            self.notes.clear();
        }
        if self.notes.is_empty()
            && let Some(other) = outcomes.iter().find(|&other| *other != predicted)
        {
            self.notes.push(note_on_order(&predicted, other));
        }
        Ok(())
    }
}

/// A Subscription with no channel takes its bundle from a random one of those that have it. That
/// matters if the bundle is a candidate of another list in one channel and not in another.
fn note_on_channel(
    graph: &CandidateGraph<'_>,
    part: &Part,
    budget: &Budget,
) -> Result<Option<Note>> {
    let problem = &graph.problem;
    let mut subscriptions = Vec::new();
    for &rule in &part.rules {
        if let Rule::Subscription(list) = *problem.rule(rule) {
            subscriptions.push(list);
        }
    }
    let mut lists = BTreeSet::from_iter(subscriptions.iter().copied());
    for &pick in &part.picks {
        lists.extend(problem.requirements(pick));
    }
    let mut lists_by_node: HashMap<NodeId, BTreeSet<ListId>> = HashMap::new();
    for list in lists {
        for &node in problem.candidates(list) {
            lists_by_node.entry(node).or_default().insert(list);
        }
    }

    let picked: HashSet<NodeId> = part.picks.iter().copied().collect();
    let predicted = changes(graph, &part.picks);
    for list in subscriptions {
        for twin in twins_that_differ(graph, list, &picked, &lists_by_node) {
            let changed = problem.preferring(list, twin);
            let picks = Chooser::new(&changed, &part.rules, budget).choose()?;
            let other = changes(graph, &picks);
            if other != predicted {
                return Ok(Some(Note::DependsOnChannel {
                    subscription: graph.subscription(list).name.clone(),
                    only_predicted: only_in(&predicted, &other),
                    only_alternative: only_in(&other, &predicted),
                }));
            }
        }
    }
    Ok(None)
}

/// Returns the entries of a Subscription's pick in its other channels that are not in the same
/// lists as the pick.
fn twins_that_differ(
    graph: &CandidateGraph<'_>,
    subscription: ListId,
    picks: &HashSet<NodeId>,
    lists_by_node: &HashMap<NodeId, BTreeSet<ListId>>,
) -> Vec<NodeId> {
    let mut entries = graph.problem.candidates(subscription).to_vec();
    entries.retain(|&node| graph.node(node).channel.is_some());
    let Some(&pick) = entries.iter().find(|node| picks.contains(node)) else {
        return Vec::new();
    };
    entries.retain(|&node| node != pick && graph.bundle_name(node) == graph.bundle_name(pick));
    entries.retain(|twin| lists_by_node[twin] != lists_by_node[&pick]);
    entries
}

/// An entry with the name of an installed CSV changes nothing, just as that CSV does.
fn changes<'g>(graph: &'g CandidateGraph<'_>, picks: &[NodeId]) -> Changes<'g> {
    picks
        .iter()
        .map(|&node| (graph.bundle_name(node), graph.node(node).catalog()))
        .filter(|(name, _)| !graph.namespace.is_installed(name))
        .collect()
}

fn note_on_order(predicted: &Changes<'_>, other: &Changes<'_>) -> Note {
    Note::DependsOnOrder {
        only_predicted: only_in(predicted, other),
        only_alternative: only_in(other, predicted),
    }
}

fn only_in(own: &Changes<'_>, other: &Changes<'_>) -> Vec<String> {
    let only_own = own.difference(other);
    only_own.map(|&(bundle, _)| bundle.to_owned()).collect()
}
