//! Follows the pins of several candidates at once. A pin is a requirement with just one candidate,
//! as when each release of an operator needs its own exact version of a dependency.

use std::collections::HashSet;

use super::index::RuleIndex;
use super::problem::{NodeId, Problem, Rule, RuleId};
use super::steps;

/// What is pinned by a batch of candidates, directly or through other pins.
pub struct Pins {
    /// Picking any one of the batch forces a node of each set. The first set is the batch itself.
    pub sets: Vec<Vec<NodeId>>,
    /// The requirements that force them.
    pub rules: Vec<RuleId>,
}

impl Pins {
    /// The first pins of a set's nodes make another set, as do their second pins, and so on. The
    /// releases of a package tend to list their dependencies in the same order.
    pub fn follow(problem: &Problem, index: &RuleIndex, batch: &[NodeId]) -> Self {
        let mut sets = vec![batch.to_vec()];
        let mut rules = Vec::new();
        // Pins can form a cycle. A set is known by its first node.
        let mut seen = HashSet::from([batch[0]]);
        let mut next = 0;
        while let Some(set) = sets.get(next) {
            next += 1;
            let pins_by_node: Vec<_> = set
                .iter()
                .map(|&node| pins_of(problem, index, node))
                .collect();
            let fewest = pins_by_node.iter().map(Vec::len).min().unwrap_or_default();
            for position in 0..fewest {
                let pins = pins_by_node.iter().map(|of_node| of_node[position]);
                let (forcing, mut pinned): (Vec<RuleId>, Vec<NodeId>) = pins.unzip();
                pinned.dedup();
                if seen.insert(pinned[0]) {
                    rules.extend(forcing);
                    sets.push(pinned);
                }
            }
        }
        Self { sets, rules }
    }
}

/// Returns each pin of a node, with its candidate.
fn pins_of(problem: &Problem, index: &RuleIndex, node: NodeId) -> Vec<(RuleId, NodeId)> {
    steps::count(1);
    let mut pins = Vec::new();
    for &rule in index.rules_naming(node) {
        if let Rule::Requires(_, list) = *problem.rule(rule)
            && let [only] = *problem.candidates(list)
        {
            pins.push((rule, only));
        }
    }
    pins
}
