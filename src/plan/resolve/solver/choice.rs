//! OLM's search: take each list of candidates in turn, and pick the first candidate that some
//! solution has together with the picks so far. OLM does just that unless it has to backtrack.
//!
//! A search here skips only the candidates that are known to be out, as OLM's does. If it meets
//! every list, its picks are a solution, which proves each of them right. Only if it gets stuck is
//! the SAT solver asked which pick was a dead end, and the next search knows to skip that one.

use std::collections::HashSet;

use super::candidates::count_refuted;
use super::dead_ends::learn_from_dead_end;
use super::problem::{ListId, NodeId, Problem, Roots, RuleId};
use super::propagation::Propagator;
use super::refutation::{has_many_requirements, refute};
use super::sat::Sat;
use super::search::{Search, search};
use crate::plan::budget::Budget;
use crate::plan::error::Result;

/// Up to this many competing Subscriptions and unsubscribed CSVs, every order of them is tried.
pub const MAX_ROOTS_PERMUTED: usize = 6;

/// Makes OLM's choice for one component of a problem.
pub struct Chooser<'a> {
    problem: &'a Problem,
    budget: &'a Budget,
    component: &'a [RuleId],
    roots: Roots,
    propagator: Propagator<'a>,
    /// Most searches do not get stuck, so this is made when the first one does.
    sat: Option<Sat<'a>>,
    first_dead_end: Option<NodeId>,
}

/// Whether OLM's random order of Subscriptions and unsubscribed CSVs changes the outcome.
#[derive(Debug, PartialEq)]
pub enum OrderEffect {
    /// Every order has the same outcome.
    None,
    /// Another order picks these.
    Differs(Vec<NodeId>),
    /// There are too many orders to try, and those that were tried agree.
    Unknown,
}

impl<'a> Chooser<'a> {
    pub fn new(problem: &'a Problem, component: &'a [RuleId], budget: &'a Budget) -> Self {
        Self {
            problem,
            budget,
            component,
            roots: problem.roots(component),
            propagator: Propagator::new(problem, component),
            sat: None,
            first_dead_end: None,
        }
    }

    pub fn component(&self) -> &'a [RuleId] {
        self.component
    }

    pub fn is_satisfiable(&mut self) -> Result<bool> {
        if self.propagator.rules_conflict() {
            return Ok(false);
        }
        match self.search(&self.roots.given_order())? {
            Search::Solved(_) => Ok(true),
            Search::Stuck { .. } => {
                if has_many_requirements(self.problem, self.component)
                    && refute(self.problem, self.component, self.budget)?.is_some()
                {
                    return Ok(false);
                }
                let sat = Sat::with_rules(self.problem, self.component, self.budget);
                Ok(self.sat.insert(sat).unsat_core(&[])?.is_none())
            }
        }
    }

    /// Returns the picks, in the order in which they are made. The rules must be satisfiable.
    pub fn choose(&mut self) -> Result<Vec<NodeId>> {
        self.choose_in_order(&self.roots.given_order())
    }

    /// Returns a candidate that OLM accepts, in some order that was tried, and must undo later.
    pub fn dead_end(&self) -> Option<NodeId> {
        self.first_dead_end
    }

    /// Tries other orders of the roots. `is_equivalent` says whether their picks come to the same
    /// as `picks`, which are those of [`Self::choose`].
    pub fn order_effect(
        &mut self,
        picks: &[NodeId],
        is_equivalent: impl Fn(&[NodeId]) -> bool,
    ) -> Result<OrderEffect> {
        let count = self.roots.lists.len();
        if count < 2 {
            return Ok(OrderEffect::None);
        }
        let root_lists = self.roots.lists.concat();
        let mut all_lists = root_lists.clone();
        for &pick in picks {
            all_lists.extend(self.problem.requirements(pick));
        }
        if self.first_dead_end.is_none() && self.is_forced(picks, all_lists)? {
            return Ok(OrderEffect::None);
        }

        let is_exhaustive = count <= MAX_ROOTS_PERMUTED;
        // Where the picks are forced level by level, these orders would all agree.
        if !self.is_forced(picks, root_lists)? {
            let orders: Box<dyn Iterator<Item = Vec<usize>>> = if is_exhaustive {
                Box::new(permutations(count).into_iter())
            } else {
                Box::new(rotations(count))
            };
            for order in orders {
                let other = self.choose_in_order(&order)?;
                if !is_equivalent(&other) {
                    return Ok(OrderEffect::Differs(other));
                }
            }
        }
        if is_exhaustive {
            Ok(OrderEffect::None)
        } else {
            Ok(OrderEffect::Unknown)
        }
    }

    /// Tells whether the lists of `level` lead to the picks in any order, and then the requirements
    /// of what they pick, and so on. They do if each list that no earlier level has met holds just
    /// one of the picks, and the earlier levels rule out the candidates before it.
    fn is_forced(&mut self, picks: &[NodeId], mut level: Vec<ListId>) -> Result<bool> {
        let problem = self.problem;
        let solution: HashSet<NodeId> = picks.iter().copied().collect();
        let mut earlier: HashSet<NodeId> = self.roots.unsubscribed.iter().copied().collect();
        let mut seen = HashSet::new();
        let propagator = &mut self.propagator;
        let start = propagator.checkpoint();
        let mut is_forced = true;
        while is_forced && !level.is_empty() {
            let mut level_picks = Vec::new();
            for list in level.drain(..) {
                self.budget.check()?;
                let candidates = problem.candidates(list);
                if !seen.insert(list) || candidates.iter().any(|node| earlier.contains(node)) {
                    continue;
                }
                let mut members = candidates.iter().filter(|node| solution.contains(node));
                let (Some(&pick), None) = (members.next(), members.next()) else {
                    is_forced = false;
                    break;
                };
                let preferred = candidates.iter().copied().take_while(|&node| node != pick);
                let preferred: Vec<NodeId> = preferred.collect();
                if count_refuted(propagator, &preferred, self.budget)? < preferred.len() {
                    is_forced = false;
                    break;
                }
                level_picks.push(pick);
            }
            for pick in level_picks {
                propagator.pick(pick);
                earlier.insert(pick);
                level.extend(problem.requirements(pick));
            }
        }
        propagator.restore(start);
        Ok(is_forced)
    }

    /// `order` is a permutation of the positions in `roots`.
    fn choose_in_order(&mut self, order: &[usize]) -> Result<Vec<NodeId>> {
        loop {
            let picks = match self.search(order)? {
                Search::Solved(picks) => return Ok(picks),
                Search::Stuck { picks, .. } => picks,
            };
            let new_sat = || Sat::with_rules(self.problem, self.component, self.budget);
            let sat = self.sat.get_or_insert_with(new_sat);
            let dead_end = sat.first_dead_end(&picks)?;
            let dead_end = dead_end.expect("no solution has the picks of a search that is stuck");
            let node = picks[dead_end.position];
            self.first_dead_end.get_or_insert(node);
            learn_from_dead_end(
                self.problem,
                node,
                &dead_end.ruled_out_by,
                sat,
                &mut self.propagator,
            )?;
        }
    }

    fn search(&mut self, order: &[usize]) -> Result<Search> {
        search(
            self.problem,
            &mut self.propagator,
            &self.roots,
            order,
            1,
            self.budget,
        )
    }
}

/// Returns every order of `0..count`, the rising one first.
pub fn permutations(count: usize) -> Vec<Vec<usize>> {
    let mut orders = vec![Vec::new()];
    for item in 0..count {
        for shorter in std::mem::take(&mut orders) {
            for position in (0..=item).rev() {
                let mut order = shorter.clone();
                order.insert(position, item);
                orders.push(order);
            }
        }
    }
    orders
}

/// Returns each rotation of `0..count`, forwards and backwards, so each item comes last and first.
pub fn rotations(count: usize) -> impl Iterator<Item = Vec<usize>> {
    (0..count).flat_map(move |first| {
        let rotation = (first..count).chain(0..first);
        [rotation.clone().collect(), rotation.rev().collect()]
    })
}
