//! The picks of a solution, with the lists that each of them meets.

use std::collections::HashMap;

use super::problem::{ListId, NodeId, Problem, Rule, RuleId};

/// An index over the picks of some components.
pub struct Picks<'a> {
    /// The picks, in the order in which they are made.
    pub in_order: &'a [NodeId],
    turns: HashMap<NodeId, usize>,
    subscriptions: HashMap<NodeId, Vec<ListId>>,
    dependents: HashMap<NodeId, Vec<(NodeId, ListId)>>,
}

impl<'a> Picks<'a> {
    pub fn new(problem: &Problem, rules: &[RuleId], in_order: &'a [NodeId]) -> Self {
        let turns: HashMap<NodeId, usize> = in_order.iter().copied().zip(0..).collect();
        let picks_in = |list: ListId| -> Vec<NodeId> {
            let candidates = problem.candidates(list).iter().copied();
            candidates.filter(|node| turns.contains_key(node)).collect()
        };

        let mut subscriptions: HashMap<NodeId, Vec<ListId>> = HashMap::new();
        for &rule in rules {
            if let Rule::Subscription(list) = *problem.rule(rule) {
                for pick in picks_in(list) {
                    subscriptions.entry(pick).or_default().push(list);
                }
            }
        }
        let mut dependents: HashMap<NodeId, Vec<(NodeId, ListId)>> = HashMap::new();
        for &dependent in in_order {
            for &list in problem.requirements(dependent) {
                for pick in picks_in(list) {
                    dependents.entry(pick).or_default().push((dependent, list));
                }
            }
        }
        for lists in subscriptions.values_mut() {
            lists.dedup();
        }
        for of_pick in dependents.values_mut() {
            of_pick.dedup_by_key(|&mut (dependent, _)| dependent);
        }
        Self {
            in_order,
            turns,
            subscriptions,
            dependents,
        }
    }

    /// Returns how many picks are made before a node, if it is one.
    pub fn turn(&self, node: NodeId) -> Option<usize> {
        self.turns.get(&node).copied()
    }

    /// Returns the lists of the Subscriptions that have a pick among their candidates.
    pub fn subscriptions_met_by(&self, pick: NodeId) -> &[ListId] {
        self.subscriptions.get(&pick).map_or(&[], Vec::as_slice)
    }

    /// Returns the picks that need this one, in order, each with its first requirement that is met.
    pub fn dependents_of(&self, pick: NodeId) -> &[(NodeId, ListId)] {
        self.dependents.get(&pick).map_or(&[], Vec::as_slice)
    }
}
