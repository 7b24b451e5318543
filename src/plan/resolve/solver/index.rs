//! Finds the rules that a node bears on.

use std::collections::{BTreeSet, HashMap};

use super::problem::{ListId, NodeId, Problem, Rule, RuleId};

/// An index over some of a problem's rules.
#[derive(Default)]
pub struct RuleIndex {
    rules_by_node: HashMap<NodeId, Vec<RuleId>>,
    lists_by_node: HashMap<NodeId, Vec<ListId>>,
    rules_by_list: HashMap<ListId, Vec<RuleId>>,
}

impl RuleIndex {
    pub fn new(problem: &Problem, rules: &[RuleId]) -> Self {
        let mut index = Self::default();
        for &rule in rules {
            match *problem.rule(rule) {
                Rule::Subscription(list) => index.add_to_list(problem, list, rule),
                Rule::Requires(node, list) => {
                    index.add_to_node(node, rule);
                    index.add_to_list(problem, list, rule);
                }
                Rule::AtMostOne(ref nodes) => {
                    for &node in nodes {
                        index.add_to_node(node, rule);
                    }
                }
                Rule::Unsubscribed(node) | Rule::Deprecated(node) => index.add_to_node(node, rule),
            }
        }
        index
    }

    /// Returns the rules that name a node itself, each as often as it does.
    pub fn rules_naming(&self, node: NodeId) -> &[RuleId] {
        self.rules_by_node.get(&node).map_or(&[], Vec::as_slice)
    }

    /// Returns the lists that hold a node.
    pub fn lists_holding(&self, node: NodeId) -> &[ListId] {
        self.lists_by_node.get(&node).map_or(&[], Vec::as_slice)
    }

    /// Returns the rules that ask for one of a list's candidates.
    pub fn rules_asking_for(&self, list: ListId) -> &[RuleId] {
        self.rules_by_list.get(&list).map_or(&[], Vec::as_slice)
    }

    /// Returns the lists that some rule asks for, in rising order.
    pub fn lists(&self) -> impl Iterator<Item = ListId> {
        BTreeSet::from_iter(self.rules_by_list.keys().copied()).into_iter()
    }

    fn add_to_node(&mut self, node: NodeId, rule: RuleId) {
        self.rules_by_node.entry(node).or_default().push(rule);
    }

    fn add_to_list(&mut self, problem: &Problem, list: ListId, rule: RuleId) {
        let rules = self.rules_by_list.entry(list).or_default();
        if rules.is_empty() {
            for &node in problem.candidates(list) {
                self.lists_by_node.entry(node).or_default().push(list);
            }
        }
        rules.push(rule);
    }
}
