//! Remembers the candidates that propagation accepts and yet no solution has.

use std::collections::{HashMap, HashSet};

use super::problem::{NodeId, Problem};
use super::sat::Sat;
use super::steps;
use crate::plan::error::Result;

/// What the searches of one component have found to lead nowhere.
pub struct DeadEnds<'a> {
    problem: &'a Problem,
    /// For each node, the sets of picks that no solution has together with it.
    ruled_out_by: HashMap<NodeId, Vec<Vec<NodeId>>>,
}

impl<'a> DeadEnds<'a> {
    pub fn new(problem: &'a Problem) -> Self {
        Self {
            problem,
            ruled_out_by: HashMap::new(),
        }
    }

    /// Records that no solution has the node together with `picks`.
    ///
    /// If one of its requirements is to blame, that requirement's candidates are recorded too.
    /// Many bundles may need the same versions of a dependency, and each would cost a search.
    pub fn learn(&mut self, node: NodeId, picks: &[NodeId], sat: &mut Sat<'_>) -> Result<()> {
        self.add(node, picks);
        // What holds with no picks holds in every order of the Subscriptions, so try that first.
        for picks in [&[], picks] {
            if let Some(list) = sat.unsatisfiable_list(self.problem.requirements(node), picks)? {
                for &candidate in self.problem.candidates(list) {
                    self.add(candidate, picks);
                }
                break;
            }
        }
        Ok(())
    }

    /// Tells whether the picks are known to rule out the node, or every candidate for one of its
    /// requirements.
    pub fn rule_out(&self, node: NodeId, picked: &HashSet<NodeId>) -> bool {
        let is_out = |node: &NodeId| {
            steps::count(1);
            let mut known = self.ruled_out_by.get(node).into_iter().flatten();
            known.any(|picks| picks.iter().all(|pick| picked.contains(pick)))
        };
        let mut requirements = self.problem.requirements(node).iter();
        is_out(&node) || requirements.any(|&list| self.problem.candidates(list).iter().all(is_out))
    }

    fn add(&mut self, node: NodeId, picks: &[NodeId]) {
        let known = self.ruled_out_by.entry(node).or_default();
        known.push(picks.to_vec());
    }
}
