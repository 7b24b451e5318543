//! OLM's search: take each list of candidates in turn, and pick the first candidate that some
//! solution has together with the picks so far. OLM does just that unless it has to backtrack.

use std::collections::{HashMap, HashSet, VecDeque};

use super::problem::{ListId, NodeId, Problem, Roots, RuleId};
use super::propagation::Propagator;
use super::sat::{Assumption, Sat};
use crate::plan::budget::Budget;
use crate::plan::error::Result;

/// Up to this many competing Subscriptions and unsubscribed CSVs, every order of them is tried.
pub const MAX_ROOTS_PERMUTED: usize = 6;

/// Makes OLM's choice for one component of a problem.
pub struct Chooser<'a> {
    problem: &'a Problem,
    budget: &'a Budget,
    sat: Sat<'a>,
    component: &'a [RuleId],
    roots: Roots,
    /// Most candidates are feasible, so this is made when the first one is not.
    propagator: Option<Propagator<'a>>,
    dead_end: Option<NodeId>,
    /// The first solution. What lies within it needs no solver to show that it is feasible.
    known_solution: HashSet<NodeId>,
    /// For a candidate, the sets of picks that are known to rule it out.
    known_conflicts: HashMap<NodeId, Vec<Vec<Assumption>>>,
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

/// The picks so far, as the solver takes them and as a set.
#[derive(Default)]
struct Assumed {
    in_order: Vec<Assumption>,
    set: HashSet<Assumption>,
}

impl<'a> Chooser<'a> {
    pub fn new(problem: &'a Problem, component: &'a [RuleId], budget: &'a Budget) -> Self {
        let mut sat = Sat::new(problem, budget);
        for &rule in component {
            sat.add_rule(rule);
        }
        Self {
            problem,
            budget,
            sat,
            component,
            roots: problem.roots(component),
            propagator: None,
            dead_end: None,
            known_solution: HashSet::new(),
            known_conflicts: HashMap::new(),
        }
    }

    pub fn component(&self) -> &'a [RuleId] {
        self.component
    }

    pub fn is_satisfiable(&mut self) -> Result<bool> {
        Ok(self.sat.unsat_core(&[])?.is_none())
    }

    /// Returns the picks, in the order in which they are made. The rules must be satisfiable.
    pub fn choose(&mut self) -> Result<Vec<NodeId>> {
        let given_order: Vec<usize> = (0..self.roots.lists.len()).collect();
        let picks = self.choose_in_order(&given_order)?;
        self.known_solution = picks.iter().copied().collect();
        Ok(picks)
    }

    /// Returns a candidate that OLM accepts, in some order that was tried, and must undo later.
    pub fn dead_end(&self) -> Option<NodeId> {
        self.dead_end
    }

    /// Tries other orders of the roots. `is_equivalent` says whether their picks come to the same
    /// as those of [`Self::choose`].
    pub fn order_effect(
        &mut self,
        is_equivalent: impl Fn(&[NodeId]) -> bool,
    ) -> Result<OrderEffect> {
        let count = self.roots.lists.len();
        if count < 2 || self.is_solution_forced()? {
            return Ok(OrderEffect::None);
        }
        let is_exhaustive = count <= MAX_ROOTS_PERMUTED;
        let orders = if is_exhaustive {
            permutations(count)
        } else {
            rotations(count)
        };
        for order in orders {
            let picks = self.choose_in_order(&order)?;
            if !is_equivalent(&picks) {
                return Ok(OrderEffect::Differs(picks));
            }
        }
        if is_exhaustive {
            Ok(OrderEffect::None)
        } else {
            Ok(OrderEffect::Unknown)
        }
    }

    /// If each list that the solution meets holds just one of its members, which is the first that
    /// any solution has, then every order picks the same.
    fn is_solution_forced(&mut self) -> Result<bool> {
        let problem = self.problem;
        let mut lists: HashSet<ListId> = self.roots.lists.iter().flatten().copied().collect();
        for &node in &self.known_solution {
            lists.extend(problem.requirements(node));
        }
        for list in lists {
            let candidates = problem.candidates(list);
            if candidates
                .iter()
                .any(|node| self.roots.unsubscribed.contains(node))
            {
                continue;
            }
            let chosen_positions: Vec<usize> = (0..candidates.len())
                .filter(|&position| self.known_solution.contains(&candidates[position]))
                .collect();
            let [position] = chosen_positions[..] else {
                return Ok(false);
            };
            for &preferred in &candidates[..position] {
                if self.is_feasible(preferred, &Assumed::default())?
                    || !self.is_plainly_out(preferred, &[])
                {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// `order` is a permutation of the positions in `roots`.
    fn choose_in_order(&mut self, order: &[usize]) -> Result<Vec<NodeId>> {
        let problem = self.problem;
        let mut picks = self.roots.unsubscribed.clone();
        let mut picked: HashSet<NodeId> = picks.iter().copied().collect();
        let mut assumed = Assumed::default();
        let mut queue: VecDeque<ListId> = VecDeque::new();
        for &root in order {
            queue.extend(&self.roots.lists[root]);
        }
        let mut is_within_known = true;
        while let Some(list) = queue.pop_front() {
            self.budget.check()?;
            let candidates = problem.candidates(list);
            if candidates.iter().any(|node| picked.contains(node)) {
                continue;
            }
            for &node in candidates {
                let stays_within_known = is_within_known && self.known_solution.contains(&node);
                if stays_within_known || self.is_feasible(node, &assumed)? {
                    is_within_known = stays_within_known;
                    picks.push(node);
                    picked.insert(node);
                    let assumption = self.sat.chosen(node);
                    assumed.in_order.push(assumption);
                    assumed.set.insert(assumption);
                    queue.extend(problem.requirements(node));
                    break;
                }
                if self.dead_end.is_none() && !self.is_plainly_out(node, &picks) {
                    self.dead_end = Some(node);
                }
            }
        }
        Ok(picks)
    }

    /// Tells whether OLM sees at once that the node cannot go with the picks.
    fn is_plainly_out(&mut self, node: NodeId, picks: &[NodeId]) -> bool {
        let propagator = self
            .propagator
            .get_or_insert_with(|| Propagator::new(self.problem, self.component));
        propagator.refutes(node, picks)
    }

    /// Tells whether some solution has the node together with the picks.
    fn is_feasible(&mut self, node: NodeId, assumed: &Assumed) -> Result<bool> {
        let conflicts = self.known_conflicts.entry(node).or_default();
        for conflict in conflicts.iter() {
            if conflict.iter().all(|pick| assumed.set.contains(pick)) {
                return Ok(false);
            }
        }
        let candidate = self.sat.chosen(node);
        let mut assumptions = assumed.in_order.clone();
        assumptions.push(candidate);
        let Some(mut core) = self.sat.unsat_core(&assumptions)? else {
            return Ok(true);
        };
        core.remove(&candidate);
        conflicts.push(core.into_iter().collect());
        Ok(false)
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
pub fn rotations(count: usize) -> Vec<Vec<usize>> {
    let mut orders = Vec::new();
    for first in 0..count {
        let rotation = (first..count).chain(0..first);
        orders.push(rotation.clone().collect());
        orders.push(rotation.rev().collect());
    }
    orders
}
