//! Unit propagation: what follows from some picks without any search. It is all that OLM checks
//! when it tries a candidate, so it decides whether OLM notices a bad one at once.

use std::collections::{BTreeSet, HashMap};

use super::index::RuleIndex;
use super::problem::{ListId, NodeId, Problem, Rule, RuleId};
use super::steps;

/// A point in a [`Propagator`]'s history, to which it can go back.
#[derive(Clone, Copy)]
pub struct Checkpoint(usize);

/// Keeps track of the nodes that are forced in and out by some rules and picks.
pub struct Propagator<'a> {
    index: RuleIndex,
    values: Values<'a>,
    rules_conflict: bool,
}

/// The nodes that are in or out so far. Each method that assigns returns false on a conflict.
struct Values<'a> {
    problem: &'a Problem,
    is_chosen: HashMap<NodeId, bool>,
    /// The nodes that have a value, in the order in which they got it.
    trail: Vec<NodeId>,
}

impl<'a> Propagator<'a> {
    /// Starts from what the rules force by themselves.
    pub fn new(problem: &'a Problem, rules: &[RuleId]) -> Self {
        let index = RuleIndex::new(problem, rules);
        let mut values = Values {
            problem,
            is_chosen: HashMap::new(),
            trail: Vec::new(),
        };
        let nodes_agree = rules.iter().all(|&rule| match *problem.rule(rule) {
            Rule::Unsubscribed(node) => values.assign(node, true),
            Rule::Deprecated(node) => values.assign(node, false),
            Rule::Subscription(_) | Rule::Requires(..) | Rule::AtMostOne(_) => true,
        });
        let lists_agree = index
            .lists()
            .all(|list| values.apply_to_list(list, index.rules_asking_for(list)));
        let mut propagator = Self {
            index,
            values,
            rules_conflict: false,
        };
        let all_agree = nodes_agree && lists_agree && propagator.propagate(Checkpoint(0));
        propagator.rules_conflict = !all_agree;
        propagator
    }

    /// Tells whether the rules conflict with no pick. No other answer then means anything.
    pub fn rules_conflict(&self) -> bool {
        self.rules_conflict
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.values.trail.len())
    }

    /// Forgets the picks that were made since the checkpoint.
    pub fn restore(&mut self, checkpoint: Checkpoint) {
        for node in self.values.trail.drain(checkpoint.0..) {
            self.values.is_chosen.remove(&node);
        }
    }

    pub fn is_ruled_out(&self, node: NodeId) -> bool {
        self.values.is(node, false)
    }

    /// Picks a node, unless that leads to a conflict. Returns whether it did.
    pub fn pick(&mut self, node: NodeId) -> bool {
        let start = self.checkpoint();
        let is_consistent = self.values.assign(node, true) && self.propagate(start);
        if !is_consistent {
            self.restore(start);
        }
        is_consistent
    }

    /// Tells whether the node conflicts with the picks, as far as propagation can see.
    pub fn refutes(&mut self, node: NodeId) -> bool {
        let start = self.checkpoint();
        let is_consistent = self.pick(node);
        self.restore(start);
        !is_consistent
    }

    /// Follows up each value that was assigned since `start`. Returns false on a conflict.
    fn propagate(&mut self, start: Checkpoint) -> bool {
        let Self { index, values, .. } = self;
        let mut next = start.0;
        while next < values.trail.len() {
            let mut rules: Vec<RuleId> = Vec::new();
            let mut shortened_lists: BTreeSet<ListId> = BTreeSet::new();
            for &node in &values.trail[next..] {
                if values.is(node, true) {
                    rules.extend(index.rules_naming(node));
                } else {
                    shortened_lists.extend(index.lists_holding(node));
                }
            }
            next = values.trail.len();
            let is_consistent = rules.into_iter().all(|rule| values.apply_to_chosen(rule))
                && shortened_lists
                    .into_iter()
                    .all(|list| values.apply_to_list(list, index.rules_asking_for(list)));
            if !is_consistent {
                return false;
            }
        }
        true
    }
}

impl Values<'_> {
    /// Assigns what a rule forces now that a node which it names is chosen.
    fn apply_to_chosen(&mut self, rule: RuleId) -> bool {
        match *self.problem.rule(rule) {
            Rule::Requires(_, list) => self.apply_to_list(list, &[rule]),
            Rule::AtMostOne(ref nodes) => self.allow_one_of(nodes),
            Rule::Subscription(_) | Rule::Unsubscribed(_) | Rule::Deprecated(_) => true,
        }
    }

    /// Assigns what is forced by rules that ask for a list, if it has one candidate left or none.
    fn apply_to_list(&mut self, list: ListId, rules: &[RuleId]) -> bool {
        let problem = self.problem;
        let candidates = problem.candidates(list).iter().copied();
        let mut remaining = candidates.filter(|&node| !self.is(node, false));
        // The rule of a Subscription has no dependent: it always asks.
        let mut dependents = rules.iter().map(|&rule| match *problem.rule(rule) {
            Rule::Requires(node, _) => Some(node),
            _ => None,
        });
        match (remaining.next(), remaining.next()) {
            (None, _) => dependents.all(|node| node.is_some_and(|node| self.assign(node, false))),
            (Some(only), None) => {
                let is_needed = dependents.any(|node| node.is_none_or(|node| self.is(node, true)));
                !is_needed || self.assign(only, true)
            }
            (Some(_), Some(_)) => true,
        }
    }

    fn allow_one_of(&mut self, nodes: &[NodeId]) -> bool {
        let Some(position) = nodes.iter().position(|&node| self.is(node, true)) else {
            return true;
        };
        let mut others = nodes[..position].iter().chain(&nodes[position + 1..]);
        others.all(|&other| self.assign(other, false))
    }

    fn is(&self, node: NodeId, value: bool) -> bool {
        steps::count(1);
        self.is_chosen.get(&node) == Some(&value)
    }

    fn assign(&mut self, node: NodeId, value: bool) -> bool {
        steps::count(1);
        if let Some(&known) = self.is_chosen.get(&node) {
            return known == value;
        }
        self.is_chosen.insert(node, value);
        self.trail.push(node);
        true
    }
}
