//! Learns from a candidate that propagation accepts and yet no solution has.
//!
//! Many bundles may need the same unavailable versions of a dependency, directly or through other
//! packages, and each would cost a search. Once those versions are known to be out, propagation
//! rules out all of these bundles.

use std::collections::HashSet;

use super::problem::{ListId, NodeId, Problem};
use super::propagation::Propagator;
use super::sat::Sat;
use crate::plan::error::Result;

/// Teaches the propagator that no solution has the node together with `picks`.
///
/// It teaches the same of the candidates of up to two requirements that cannot be met: one of the
/// node's own, and the deepest among those of its dependencies, which other bundles most likely share.
pub fn learn_from_dead_end(
    problem: &Problem,
    node: NodeId,
    picks: &[NodeId],
    sat: &mut Sat<'_>,
    propagator: &mut Propagator<'_>,
) -> Result<()> {
    let direct = problem.requirements(node).to_vec();
    let mut indirect = indirect_requirements(problem, node, propagator);
    // The deepest requirements come first.
    indirect.reverse();
    propagator.learn(&[node], picks);
    for lists in [direct, indirect] {
        // What holds with no picks holds in every order of the Subscriptions, so try that first.
        for assumed in [&[], picks] {
            if let Some(list) = sat.unsatisfiable_list(&lists, assumed)? {
                propagator.learn(problem.candidates(list), assumed);
                break;
            }
        }
    }
    Ok(())
}

/// Returns the requirements of the node's dependencies, then of theirs, and so on, where each is
/// met by its best candidate that is not ruled out.
fn indirect_requirements(
    problem: &Problem,
    node: NodeId,
    propagator: &Propagator<'_>,
) -> Vec<ListId> {
    let direct = problem.requirements(node);
    let mut lists = direct.to_vec();
    let mut seen: HashSet<ListId> = direct.iter().copied().collect();
    let mut next = 0;
    while let Some(&list) = lists.get(next) {
        next += 1;
        let mut candidates = problem.candidates(list).iter();
        if let Some(&best) = candidates.find(|&&candidate| !propagator.is_ruled_out(candidate)) {
            let requirements = problem.requirements(best).iter();
            lists.extend(requirements.filter(|&&required| seen.insert(required)));
        }
    }
    lists.split_off(direct.len())
}
