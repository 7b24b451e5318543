//! One pass over the lists in OLM's order, which picks from each the first candidate that
//! propagation accepts, and never goes back.

use std::collections::{HashSet, VecDeque};

use super::candidates::pick_first;
use super::problem::{ListId, NodeId, Problem, Roots, RuleId};
use super::propagation::Propagator;
use crate::plan::budget::Budget;
use crate::plan::error::Result;

/// How one search ends, with its picks in order.
pub enum Search {
    Solved(Vec<NodeId>),
    /// No candidate of these lists goes with the picks.
    Stuck {
        picks: Vec<NodeId>,
        lists: Vec<ListId>,
    },
}

/// `order` is a permutation of the positions in `roots`. The search goes on past a list at which it
/// is stuck, until it has met `max_stuck_lists` of them. The propagator is left as it was.
pub fn search(
    problem: &Problem,
    propagator: &mut Propagator<'_>,
    roots: &Roots,
    order: &[usize],
    max_stuck_lists: usize,
    budget: &Budget,
) -> Result<Search> {
    let start = propagator.checkpoint();
    let mut picks = roots.unsubscribed.clone();
    let mut picked: HashSet<NodeId> = picks.iter().copied().collect();
    let mut queue: VecDeque<ListId> = VecDeque::new();
    for &root in order {
        queue.extend(&roots.lists[root]);
    }
    let mut stuck_lists = Vec::new();
    while stuck_lists.len() < max_stuck_lists
        && let Some(list) = queue.pop_front()
    {
        budget.check()?;
        let candidates = problem.candidates(list);
        if stuck_lists.contains(&list) || candidates.iter().any(|node| picked.contains(node)) {
            continue;
        }
        let Some(pick) = pick_first(propagator, candidates, budget, |_, _| {})? else {
            stuck_lists.push(list);
            continue;
        };
        picks.push(pick);
        picked.insert(pick);
        queue.extend(problem.requirements(pick));
    }
    propagator.restore(start);
    if stuck_lists.is_empty() {
        Ok(Search::Solved(picks))
    } else {
        Ok(Search::Stuck {
            picks,
            lists: stuck_lists,
        })
    }
}

/// Returns a solution of just these rules, if one search finds it.
pub fn quick_solution(
    problem: &Problem,
    rules: &[RuleId],
    budget: &Budget,
) -> Result<Option<Vec<NodeId>>> {
    let problem = &problem.with_requirements_in(rules);
    let mut propagator = Propagator::new(problem, rules);
    if propagator.rules_conflict() {
        return Ok(None);
    }
    let roots = problem.roots(rules);
    let order = roots.given_order();
    match search(problem, &mut propagator, &roots, &order, 1, budget)? {
        Search::Solved(picks) => Ok(Some(picks)),
        Search::Stuck { .. } => Ok(None),
    }
}
