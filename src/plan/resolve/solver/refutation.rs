//! Finds an unsatisfiable core without the SAT solver, by tracing a conflict of unit propagation
//! back to the rules that led to it. On a long chain of requirements the SAT solver takes quadratic
//! time, and this takes linear time.
//!
//! Where propagation alone sees no conflict, the candidates at which a search gets stuck are probed.
//! One that leads to a conflict all by itself, a failed literal, is in no solution. Ruling it out
//! lets propagation go further.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::candidates::pick_first;
use super::problem::{ListId, NodeId, Problem, Rule, RuleId};
use super::propagation::Propagator;
use super::search::{Search, search};
use super::steps;
use crate::plan::budget::Budget;
use crate::plan::error::Result;

/// Each search takes time in proportion to the component.
const MAX_SEARCHES: usize = 8;

/// A search may get stuck at lists that have no part in the failure, so it goes on past them. Probing
/// each can take time in proportion to the component.
const MAX_STUCK_LISTS: usize = 16;

/// The SAT solver is quick on rules with up to this many distinct requirements.
const MAX_REQUIREMENTS_OF_SHORT_CHAIN: usize = 32;

/// What one conflict follows from.
#[derive(Default)]
struct Trace {
    rules: BTreeSet<RuleId>,
    /// The nodes whose values no rule forced: the one that is probed, and those that failed before.
    premises: Vec<NodeId>,
}

/// The nodes that probing has ruled out, and why.
#[derive(Default)]
struct FailedNodes {
    traces: Vec<Trace>,
    /// The position of each node's trace. Nodes that failed in one batch share theirs.
    trace_positions: HashMap<NodeId, usize>,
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
    let mut failed = FailedNodes::default();
    let mut search_count = 0;
    while !propagator.rules_conflict() {
        search_count += 1;
        if search_count > MAX_SEARCHES {
            return Ok(None);
        }
        let outcome = search(
            problem,
            &mut propagator,
            &roots,
            &order,
            MAX_STUCK_LISTS,
            budget,
        )?;
        let Search::Stuck { lists, .. } = outcome else {
            return Ok(None);
        };
        let known_count = failed.traces.len();
        for list in lists {
            if !propagator.rules_conflict() {
                failed.probe(problem, &mut propagator, list, budget)?;
            }
        }
        if failed.traces.len() == known_count {
            return Ok(None);
        }
    }
    Ok(Some(
        failed.rules_behind(trace_conflict(problem, &propagator)),
    ))
}

impl FailedNodes {
    /// Rules out the candidates of a list that fail by themselves, up to the first that does not.
    fn probe(
        &mut self,
        problem: &Problem,
        propagator: &mut Propagator<'_>,
        list: ListId,
        budget: &Budget,
    ) -> Result<()> {
        let start = propagator.checkpoint();
        let mut newly_failed = Vec::new();
        let record = |propagator: &Propagator<'_>, batch: &[NodeId]| {
            let mut trace = trace_conflict(problem, propagator);
            if batch.len() > 1 {
                // A batch does not choose what it pins, so no reason names these rules.
                trace.rules.extend(propagator.pins(batch).rules);
            }
            for &node in batch {
                self.trace_positions.insert(node, self.traces.len());
                newly_failed.push(node);
            }
            self.traces.push(trace);
        };
        pick_first(propagator, problem.candidates(list), budget, record)?;
        propagator.restore(start);
        propagator.learn(&newly_failed, &[]);
        Ok(())
    }

    /// Returns the rules of a trace, with those that made its premises fail, in rising order.
    fn rules_behind(mut self, mut core: Trace) -> Vec<RuleId> {
        while let Some(node) = core.premises.pop() {
            if let Some(&position) = self.trace_positions.get(&node) {
                let trace = std::mem::take(&mut self.traces[position]);
                core.rules.extend(trace.rules);
                core.premises.extend(trace.premises);
            }
        }
        core.rules.into_iter().collect()
    }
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
