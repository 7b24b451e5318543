//! Finds an unsatisfiable core without the SAT solver, by tracing a conflict of unit propagation
//! back to the rules that led to it. On a long chain of requirements the SAT solver takes quadratic
//! time, and this takes linear time.
//!
//! Where propagation alone sees no conflict, the candidates at which a search gets stuck are probed.
//! One that leads to a conflict all by itself, a failed literal, is in no solution. Ruling it out
//! lets propagation go further.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::problem::{NodeId, Problem, Rule, RuleId};
use super::propagation::Propagator;
use super::search::{Search, search};
use super::steps;
use crate::plan::budget::Budget;
use crate::plan::error::Result;

/// A search may get stuck at a dead end that has no part in the failure, and each takes time in
/// proportion to the component.
const MAX_SEARCHES: usize = 8;

/// The SAT solver is quick on rules with up to this many distinct requirements.
const MAX_REQUIREMENTS_OF_SHORT_CHAIN: usize = 32;

/// What one conflict follows from.
#[derive(Default)]
struct Trace {
    rules: BTreeSet<RuleId>,
    /// The nodes whose values no rule forced: the one that is probed, and those that failed before.
    premises: Vec<NodeId>,
}

/// Tells whether the rules have enough distinct requirements for [`refute`] to pay.
pub fn has_many_requirements(problem: &Problem, rules: &[RuleId]) -> bool {
    let mut lists = HashSet::new();
    for &rule in rules {
        if let Rule::Requires(_, list) = *problem.rule(rule) {
            lists.insert(list);
        }
    }
    lists.len() > MAX_REQUIREMENTS_OF_SHORT_CHAIN
}

/// Returns some of a component's rules that cannot hold together, in rising order. They need not be
/// minimal. `None` does not mean that there is a solution.
pub fn refute(
    problem: &Problem,
    component: &[RuleId],
    budget: &Budget,
) -> Result<Option<Vec<RuleId>>> {
    let roots = problem.roots(component);
    let order = roots.given_order();
    let mut propagator = Propagator::new(problem, component);
    let mut failed: HashMap<NodeId, Trace> = HashMap::new();
    let mut search_count = 0;
    while !propagator.rules_conflict() {
        search_count += 1;
        if search_count > MAX_SEARCHES {
            return Ok(None);
        }
        let Search::Stuck { list, .. } = search(problem, &mut propagator, &roots, &order, budget)?
        else {
            return Ok(None);
        };
        let mut newly_failed = Vec::new();
        for &node in problem.candidates(list) {
            budget.check()?;
            if let Some(trace) = probe(problem, &mut propagator, node) {
                failed.insert(node, trace);
                newly_failed.push(node);
            }
        }
        if newly_failed.is_empty() {
            return Ok(None);
        }
        propagator.learn(&newly_failed, &[]);
    }

    let mut core = trace_conflict(problem, &propagator);
    while let Some(node) = core.premises.pop() {
        if let Some(trace) = failed.remove(&node) {
            core.rules.extend(trace.rules);
            core.premises.extend(trace.premises);
        }
    }
    Ok(Some(core.rules.into_iter().collect()))
}

/// Returns why a node that is not yet ruled out cannot be chosen, if propagation shows that.
fn probe(problem: &Problem, propagator: &mut Propagator<'_>, node: NodeId) -> Option<Trace> {
    if propagator.is_ruled_out(node) {
        return None;
    }
    let start = propagator.checkpoint();
    let is_consistent = propagator.assume(node);
    let trace = (!is_consistent).then(|| trace_conflict(problem, propagator));
    propagator.restore(start);
    trace
}

/// Goes from the broken rule to the rules that forced its nodes, and from those to theirs.
fn trace_conflict(problem: &Problem, propagator: &Propagator<'_>) -> Trace {
    let broken_rule = propagator.broken_rule();
    let mut pending = vec![broken_rule.expect("a failed node has no value when it is ruled out")];
    let mut trace = Trace::default();
    let mut seen_lists = HashSet::new();
    while let Some(rule) = pending.pop() {
        if !trace.rules.insert(rule) {
            continue;
        }
        let (mut nodes, list) = match *problem.rule(rule) {
            Rule::Subscription(list) => (Vec::new(), Some(list)),
            Rule::Requires(node, list) => (vec![node], Some(list)),
            Rule::Unsubscribed(node) | Rule::Deprecated(node) => (vec![node], None),
            Rule::AtMostOne(ref rivals) => {
                let chosen = rivals.iter().filter(|&&node| propagator.is_chosen(node));
                (chosen.copied().collect(), None)
            }
        };
        if let Some(list) = list
            && seen_lists.insert(list)
        {
            nodes.extend(problem.candidates(list));
        }
        steps::count(nodes.len());
        for node in nodes {
            match propagator.reason(node) {
                Some(reason) => pending.push(reason),
                None => trace.premises.push(node),
            }
        }
    }
    trace
}
