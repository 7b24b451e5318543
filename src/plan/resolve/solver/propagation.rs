//! Unit propagation: what follows from some picks without any search. It is all that OLM checks
//! when it tries a candidate, so it decides whether OLM notices a bad one at once.

use std::collections::HashMap;

use super::problem::{ListId, NodeId, Problem, Rule, RuleId};

/// A point in a [`Propagator`]'s history, to which it can go back.
#[derive(Clone, Copy)]
pub struct Checkpoint(usize);

/// Keeps track of the nodes that are forced in and out by some rules and picks.
pub struct Propagator<'a> {
    problem: &'a Problem,
    /// For each node, the rules that may force something once it has a value.
    rules_by_node: HashMap<NodeId, Vec<RuleId>>,
    /// For each node, the lists that hold it.
    lists_by_node: HashMap<NodeId, Vec<ListId>>,
    /// For each list, the rules that ask for one of its candidates.
    rules_by_list: HashMap<ListId, Vec<RuleId>>,
    is_chosen: HashMap<NodeId, bool>,
    /// The nodes that have a value, in the order in which they got it.
    trail: Vec<NodeId>,
}

impl<'a> Propagator<'a> {
    /// Starts from what the rules force by themselves. They must be satisfiable.
    pub fn new(problem: &'a Problem, rules: &[RuleId]) -> Self {
        let mut propagator = Self {
            problem,
            rules_by_node: HashMap::new(),
            lists_by_node: HashMap::new(),
            rules_by_list: HashMap::new(),
            is_chosen: HashMap::new(),
            trail: Vec::new(),
        };
        for &rule in rules {
            propagator.index(rule);
        }
        for &rule in rules {
            propagator.apply(rule);
        }
        propagator.propagate(Checkpoint(0));
        propagator
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.trail.len())
    }

    /// Forgets the picks that were made since the checkpoint.
    pub fn restore(&mut self, checkpoint: Checkpoint) {
        for node in self.trail.drain(checkpoint.0..) {
            self.is_chosen.remove(&node);
        }
    }

    pub fn is_ruled_out(&self, node: NodeId) -> bool {
        self.is_chosen.get(&node) == Some(&false)
    }

    /// Picks a node, and returns false on a conflict. The caller must then restore a checkpoint.
    pub fn pick(&mut self, node: NodeId) -> bool {
        let start = self.checkpoint();
        self.assign(node, true) && self.propagate(start)
    }

    /// Tells whether the node conflicts with the picks, as far as propagation can see.
    pub fn refutes(&mut self, node: NodeId, picks: &[NodeId]) -> bool {
        if self.is_ruled_out(node) {
            return true;
        }
        let start = self.checkpoint();
        let is_consistent = self.pick(node) && picks.iter().all(|&pick| self.pick(pick));
        self.restore(start);
        !is_consistent
    }

    fn index(&mut self, rule: RuleId) {
        match *self.problem.rule(rule) {
            Rule::Subscription(list) => self.index_list(list, rule),
            Rule::Requires(node, list) => {
                self.rules_by_node.entry(node).or_default().push(rule);
                self.index_list(list, rule);
            }
            Rule::AtMostOne(ref nodes) => {
                for &node in nodes {
                    self.rules_by_node.entry(node).or_default().push(rule);
                }
            }
            Rule::Unsubscribed(_) | Rule::Deprecated(_) => {}
        }
    }

    fn index_list(&mut self, list: ListId, rule: RuleId) {
        let rules = self.rules_by_list.entry(list).or_default();
        if rules.is_empty() {
            for &node in self.problem.candidates(list) {
                self.lists_by_node.entry(node).or_default().push(list);
            }
        }
        rules.push(rule);
    }

    /// Follows up each value that was assigned since `start`. Returns false on a conflict.
    fn propagate(&mut self, start: Checkpoint) -> bool {
        let mut next = start.0;
        while next < self.trail.len() {
            let end = self.trail.len();
            for rule in self.rules_affected_by(&self.trail[next..end]) {
                if !self.apply(rule) {
                    return false;
                }
            }
            next = end;
        }
        true
    }

    fn rules_affected_by(&self, nodes: &[NodeId]) -> Vec<RuleId> {
        let mut rules = Vec::new();
        let mut shortened_lists: Vec<ListId> = Vec::new();
        for node in nodes {
            if self.is_chosen[node] {
                rules.extend(self.rules_by_node.get(node).into_iter().flatten());
            } else {
                shortened_lists.extend(self.lists_by_node.get(node).into_iter().flatten());
            }
        }
        shortened_lists.sort_unstable();
        shortened_lists.dedup();
        for list in shortened_lists {
            if self.remaining(list).nth(1).is_none() {
                rules.extend(&self.rules_by_list[&list]);
            }
        }
        rules
    }

    /// Assigns what one rule forces. Returns false on a conflict.
    fn apply(&mut self, rule: RuleId) -> bool {
        match *self.problem.rule(rule) {
            Rule::Subscription(list) => self.require_one_of(list),
            Rule::Unsubscribed(node) => self.assign(node, true),
            Rule::Deprecated(node) => self.assign(node, false),
            Rule::Requires(node, list) => match self.is_chosen.get(&node) {
                Some(true) => self.require_one_of(list),
                Some(false) => true,
                None => self.remaining(list).next().is_some() || self.assign(node, false),
            },
            Rule::AtMostOne(ref nodes) => self.allow_one_of(nodes),
        }
    }

    fn require_one_of(&mut self, list: ListId) -> bool {
        let remaining: Vec<NodeId> = self.remaining(list).take(2).collect();
        match remaining[..] {
            [] => false,
            [only] => self.assign(only, true),
            _ => true,
        }
    }

    fn allow_one_of(&mut self, nodes: &[NodeId]) -> bool {
        let is_chosen = |node| self.is_chosen.get(node) == Some(&true);
        let Some(position) = nodes.iter().position(is_chosen) else {
            return true;
        };
        let mut others = nodes[..position].iter().chain(&nodes[position + 1..]);
        others.all(|&other| self.assign(other, false))
    }

    /// Returns the candidates of a list that are not ruled out.
    fn remaining(&self, list: ListId) -> impl Iterator<Item = NodeId> {
        let candidates = self.problem.candidates(list).iter().copied();
        candidates.filter(|&node| !self.is_ruled_out(node))
    }

    /// Returns false if the node has the other value already.
    fn assign(&mut self, node: NodeId, value: bool) -> bool {
        if let Some(&known) = self.is_chosen.get(&node) {
            return known == value;
        }
        self.is_chosen.insert(node, value);
        self.trail.push(node);
        true
    }
}
