//! Replays OLM's search, for the few rounds in which it has to backtrack.
//!
//! OLM accepts a candidate unless propagation refutes it, and may find out only some picks later
//! that it leads nowhere. It then undoes those picks, and does not try them again, though they may
//! have been fine. That spoils lists of any component, so a replay takes all rules together.
//!
//! How far OLM goes back depends on the clauses that its SAT solver has learnt. A replay takes it
//! to go straight back to the pick at fault, so its outcome is likely and not certain.

use std::collections::{HashSet, VecDeque};

use super::candidates::count_refuted;
use super::choice::rotations;
use super::problem::{ListId, NodeId, Problem, Roots, RuleId};
use super::propagation::{Checkpoint, Propagator};
use super::sat::{Assumption, Sat};
use crate::plan::budget::Budget;
use crate::plan::error::Result;

const MAX_ORDERS_REPLAYED: usize = 16;

/// Returns the picks for some orders of the Subscriptions and unsubscribed CSVs, the given order
/// first. The rules must be satisfiable.
pub fn replay(problem: &Problem, rules: &[RuleId], budget: &Budget) -> Result<Vec<Vec<NodeId>>> {
    let roots = problem.roots(rules);
    let mut search = Search {
        problem,
        budget,
        sat: Sat::with_rules(problem, rules, budget),
        propagator: Propagator::new(problem, rules),
        queue: VecDeque::new(),
        guesses: Vec::new(),
        picks: Vec::new(),
        picked: HashSet::new(),
    };
    let mut outcomes = Vec::new();
    for order in rotations(roots.lists.len()).take(MAX_ORDERS_REPLAYED) {
        outcomes.push(search.run(&roots, &order)?);
    }
    Ok(outcomes)
}

/// A list, and how far the search has come in it.
#[derive(Clone, Copy)]
struct Cursor {
    list: ListId,
    position: usize,
}

/// What the search did at one list's turn.
struct Guess {
    cursor: Cursor,
    /// This is `None` if an earlier pick is in the list, or if the list has run out.
    node: Option<NodeId>,
    before: Checkpoint,
}

struct Search<'a> {
    problem: &'a Problem,
    budget: &'a Budget,
    sat: Sat<'a>,
    propagator: Propagator<'a>,
    queue: VecDeque<Cursor>,
    guesses: Vec<Guess>,
    picks: Vec<NodeId>,
    picked: HashSet<NodeId>,
}

impl Search<'_> {
    fn run(&mut self, roots: &Roots, order: &[usize]) -> Result<Vec<NodeId>> {
        let start = self.propagator.checkpoint();
        self.picks.clone_from(&roots.unsubscribed);
        self.picked = self.picks.iter().copied().collect();
        for &root in order {
            self.enqueue(&roots.lists[root]);
        }
        while !self.queue.is_empty() {
            while let Some(cursor) = self.queue.pop_front() {
                self.budget.check()?;
                self.guess(cursor)?;
            }
            self.undo_until_feasible()?;
        }
        self.fill_exhausted_lists()?;
        self.propagator.restore(start);
        Ok(std::mem::take(&mut self.picks))
    }

    fn guess(&mut self, mut cursor: Cursor) -> Result<()> {
        let mut node = None;
        if !self.is_met(cursor.list) {
            let candidates = self.problem.candidates(cursor.list);
            // OLM's solver meets no conflict at these, so it learns nothing about the earlier picks.
            let untried = candidates[cursor.position..].iter();
            let ruled_out = untried.take_while(|&&node| self.propagator.is_ruled_out(node));
            cursor.position += ruled_out.count();
            node = candidates.get(cursor.position).copied();
        }
        self.guesses.push(Guess {
            cursor,
            node,
            before: self.propagator.checkpoint(),
        });
        let Some(node) = node else {
            return Ok(());
        };
        self.pick(node);
        if !self.propagator.pick(node) {
            self.undo_guess();
            let pick_count = self.picks.len();
            self.undo_until_feasible()?;
            if self.picks.len() == pick_count {
                self.skip_refuted()?;
            }
        }
        Ok(())
    }

    /// Moves the next list past the candidates that conflict with the picks. Some solution must have
    /// the picks, so that OLM undoes none of them on the way.
    fn skip_refuted(&mut self) -> Result<()> {
        if let Some(cursor) = self.queue.front_mut() {
            let untried = &self.problem.candidates(cursor.list)[cursor.position..];
            cursor.position += count_refuted(&mut self.propagator, untried, self.budget)?;
        }
        Ok(())
    }

    fn undo_until_feasible(&mut self) -> Result<()> {
        let Some(dead_end) = self.sat.first_dead_end(&self.picks)? else {
            return Ok(());
        };
        while !self.guesses.is_empty() && self.picks.len() > dead_end.position {
            self.undo_guess();
        }
        Ok(())
    }

    /// Puts the last list back at the front of the queue, past the candidate that it had picked.
    fn undo_guess(&mut self) {
        let Some(guess) = self.guesses.pop() else {
            return;
        };
        let mut cursor = guess.cursor;
        if let Some(node) = guess.node {
            self.picks.pop();
            self.picked.remove(&node);
            self.propagator.restore(guess.before);
            let added = self.problem.requirements(node).len();
            self.queue.truncate(self.queue.len() - added);
            cursor.position += 1;
        }
        self.queue.push_front(cursor);
    }

    /// OLM leaves a list that has run out to its SAT solver. This takes the first that will do.
    fn fill_exhausted_lists(&mut self) -> Result<()> {
        self.queue = self.guesses.drain(..).map(|guess| guess.cursor).collect();
        while let Some(Cursor { list, .. }) = self.queue.pop_front() {
            if self.is_met(list) {
                continue;
            }
            for &node in self.problem.candidates(list) {
                if self.is_feasible(node)? {
                    self.pick(node);
                    break;
                }
            }
        }
        Ok(())
    }

    fn pick(&mut self, node: NodeId) {
        self.picks.push(node);
        self.picked.insert(node);
        self.enqueue(self.problem.requirements(node));
    }

    fn enqueue(&mut self, lists: &[ListId]) {
        for &list in lists {
            self.queue.push_back(Cursor { list, position: 0 });
        }
    }

    fn is_met(&self, list: ListId) -> bool {
        let mut candidates = self.problem.candidates(list).iter();
        candidates.any(|node| self.picked.contains(node))
    }

    /// Tells whether some solution has the picks and the candidate.
    fn is_feasible(&mut self, candidate: NodeId) -> Result<bool> {
        let nodes = self.picks.iter().chain([&candidate]);
        let assumptions: Vec<Assumption> = nodes.map(|&node| self.sat.chosen(node)).collect();
        Ok(self.sat.unsat_core(&assumptions)?.is_none())
    }
}
