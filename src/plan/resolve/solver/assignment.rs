//! Knows which rules a set of nodes breaks, while one node after another is added or removed.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::index::RuleIndex;
use super::problem::{ListId, NodeId, Problem, Rule, RuleId};
use super::steps;

/// A set of chosen nodes. Changing one takes time only for the rules and lists that have it.
pub struct Assignment<'a> {
    problem: &'a Problem,
    index: RuleIndex,
    chosen: HashSet<NodeId>,
    lists: HashMap<ListId, ListState>,
    /// The lists that are asked for and have no chosen candidate.
    unmet_lists: BTreeSet<ListId>,
    /// For each rule that allows at most one node, how many are chosen.
    rival_counts: HashMap<RuleId, isize>,
    /// The broken rules that ask for no list.
    broken: BTreeSet<RuleId>,
}

#[derive(Default)]
struct ListState {
    chosen_count: isize,
    /// The rules of its Subscription, or of its dependents that are chosen.
    asked_by: BTreeSet<RuleId>,
}

impl<'a> Assignment<'a> {
    /// Only `rules` are checked. No node may come twice.
    pub fn new(problem: &'a Problem, rules: &[RuleId], chosen: &[NodeId]) -> Self {
        let mut assignment = Self {
            problem,
            index: RuleIndex::new(problem, rules),
            chosen: HashSet::new(),
            lists: HashMap::new(),
            unmet_lists: BTreeSet::new(),
            rival_counts: HashMap::new(),
            broken: BTreeSet::new(),
        };
        steps::count(rules.len());
        for &rule in rules {
            if let Rule::Subscription(list) = *problem.rule(rule) {
                let state = assignment.lists.entry(list).or_default();
                state.asked_by.insert(rule);
                assignment.unmet_lists.insert(list);
            } else if let Rule::Unsubscribed(_) = problem.rule(rule) {
                assignment.broken.insert(rule);
            }
        }
        assignment.flip(chosen);
        assignment
    }

    pub fn is_chosen(&self, node: NodeId) -> bool {
        self.chosen.contains(&node)
    }

    pub fn broken_rules(&self) -> impl Iterator<Item = RuleId> {
        let lists = self.unmet_lists.iter();
        let unmet = lists.flat_map(|list| &self.lists[list].asked_by);
        self.broken.iter().chain(unmet).copied()
    }

    /// Removes those of the nodes that are chosen, and adds the others. A second call undoes it.
    pub fn flip(&mut self, nodes: &[NodeId]) {
        steps::count(nodes.len());
        for &node in nodes {
            self.flip_one(node);
        }
    }

    fn flip_one(&mut self, node: NodeId) {
        let is_chosen = !self.is_chosen(node);
        if is_chosen {
            self.chosen.insert(node);
        } else {
            self.chosen.remove(&node);
        }
        let change = if is_chosen { 1 } else { -1 };
        for &list in self.index.lists_holding(node) {
            let state = self.lists.entry(list).or_default();
            state.chosen_count += change;
            set_member(&mut self.unmet_lists, list, state.is_unmet());
        }
        for &rule in self.index.rules_naming(node) {
            match *self.problem.rule(rule) {
                Rule::Requires(_, list) => {
                    let state = self.lists.entry(list).or_default();
                    set_member(&mut state.asked_by, rule, is_chosen);
                    set_member(&mut self.unmet_lists, list, state.is_unmet());
                }
                Rule::AtMostOne(_) => {
                    let count = self.rival_counts.entry(rule).or_default();
                    *count += change;
                    set_member(&mut self.broken, rule, *count > 1);
                }
                Rule::Unsubscribed(_) => set_member(&mut self.broken, rule, !is_chosen),
                Rule::Deprecated(_) => set_member(&mut self.broken, rule, is_chosen),
                Rule::Subscription(_) => {}
            }
        }
    }
}

impl ListState {
    fn is_unmet(&self) -> bool {
        self.chosen_count == 0 && !self.asked_by.is_empty()
    }
}

fn set_member<T: Ord>(set: &mut BTreeSet<T>, value: T, is_member: bool) {
    if is_member {
        set.insert(value);
    } else {
        set.remove(&value);
    }
}
