//! OLM's search: take each list of candidates in turn, and pick the first that some solution has with the picks so far.

use std::collections::{HashMap, HashSet, VecDeque};

use super::problem::{List, Node, Problem, Rule};
use super::sat::{Sat, Switch};
use crate::plan::{Budget, Result};

/// Up to this many subscriptions and loose CSVs that compete, every order of them is tried.
pub const EVERY_ORDER_UP_TO: usize = 6;

/// Chooses for one component.
pub struct Chooser<'a> {
    problem: &'a Problem,
    budget: &'a Budget,
    sat: Sat<'a>,
    loose: Vec<Node>,
    /// The lists that start the queue: one for each Subscription, and those of each loose CSV together.
    starts: Vec<Vec<List>>,
    /// The first solution. What lies within it needs no solver to show that it is feasible.
    witness: HashSet<Node>,
    /// For a candidate, the sets of picks that are known to rule it out.
    obstacles: HashMap<Node, Vec<Vec<Switch>>>,
}

/// Whether OLM's random order of subscriptions and loose CSVs changes the outcome.
#[derive(Debug, PartialEq)]
pub enum Variation {
    None,
    /// Another order picks these.
    Other(Vec<Node>),
    /// There are too many orders to try, and those that were tried agree.
    Unproven,
}

impl<'a> Chooser<'a> {
    pub fn new(problem: &'a Problem, rules: &[usize], budget: &'a Budget) -> Self {
        let (mut sat, mut loose, mut starts) = (Sat::new(problem, budget), Vec::new(), Vec::new());
        for &rule in rules {
            sat.enforce(rule);
            match problem.rules[rule] {
                Rule::Subscription(list) => starts.push(vec![list]),
                Rule::Loose(node) => {
                    loose.push(node);
                    starts.extend(
                        Some(problem.needs[node].clone()).filter(|lists| !lists.is_empty()),
                    );
                }
                _ => {}
            }
        }
        Self {
            problem,
            budget,
            sat,
            loose,
            starts,
            witness: HashSet::new(),
            obstacles: HashMap::new(),
        }
    }

    pub fn is_satisfiable(&mut self) -> Result<bool> {
        Ok(self.sat.clash(&[])?.is_none())
    }

    /// The picks, in the order in which they are made. The rules must be satisfiable.
    pub fn choose(&mut self) -> Result<Vec<Node>> {
        let picks = self.choose_in(&Vec::from_iter(0..self.starts.len()))?;
        self.witness = picks.iter().copied().collect();
        Ok(picks)
    }

    /// `is_same` says whether other picks come to the same as those of [`Self::choose`].
    pub fn variation(&mut self, is_same: impl Fn(&[Node]) -> bool) -> Result<Variation> {
        let count = self.starts.len();
        if count < 2 || self.is_forced()? {
            return Ok(Variation::None);
        }
        let orders = if count <= EVERY_ORDER_UP_TO {
            permutations(count)
        } else {
            each_first_and_last(count)
        };
        for order in orders {
            let picks = self.choose_in(&order)?;
            if !is_same(&picks) {
                return Ok(Variation::Other(picks));
            }
        }
        Ok(if count <= EVERY_ORDER_UP_TO {
            Variation::None
        } else {
            Variation::Unproven
        })
    }

    /// If each list that the solution meets holds just one of its members, which is the first that any solution
    /// has, then every order picks the same.
    fn is_forced(&mut self) -> Result<bool> {
        let problem = self.problem;
        let needs = self.witness.iter().flat_map(|&node| &problem.needs[node]);
        let lists: HashSet<List> = self.starts.iter().flatten().chain(needs).copied().collect();
        for nodes in lists.into_iter().map(|list| &problem.lists[list]) {
            if nodes.iter().any(|node| self.loose.contains(node)) {
                continue;
            }
            let members: Vec<usize> = (0..nodes.len())
                .filter(|&at| self.witness.contains(&nodes[at]))
                .collect();
            let [only] = members[..] else {
                return Ok(false);
            };
            for &earlier in &nodes[..only] {
                if self.is_feasible(earlier, &[], &HashSet::new())? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn choose_in(&mut self, order: &[usize]) -> Result<Vec<Node>> {
        let problem = self.problem;
        let mut picks = self.loose.clone();
        let mut picked: HashSet<Node> = picks.iter().copied().collect();
        let (mut switches, mut on) = (Vec::new(), HashSet::new());
        let mut queue: VecDeque<List> = order
            .iter()
            .flat_map(|&start| &self.starts[start])
            .copied()
            .collect();
        let mut is_witnessed = true;
        while let Some(nodes) = queue.pop_front().map(|list| &problem.lists[list]) {
            self.budget.check()?;
            if nodes.iter().any(|node| picked.contains(node)) {
                continue;
            }
            for &node in nodes {
                let stays_witnessed = is_witnessed && self.witness.contains(&node);
                if stays_witnessed || self.is_feasible(node, &switches, &on)? {
                    is_witnessed = stays_witnessed;
                    picks.push(node);
                    picked.insert(node);
                    switches.push(self.sat.chosen(node));
                    on.extend(switches.last());
                    queue.extend(&problem.needs[node]);
                    break;
                }
            }
        }
        Ok(picks)
    }

    /// `on` is the set of `switches`.
    fn is_feasible(
        &mut self,
        node: Node,
        switches: &[Switch],
        on: &HashSet<Switch>,
    ) -> Result<bool> {
        let obstacles = self.obstacles.entry(node).or_default();
        if obstacles
            .iter()
            .any(|obstacle| obstacle.iter().all(|switch| on.contains(switch)))
        {
            return Ok(false);
        }
        let own = self.sat.chosen(node);
        let Some(clash) = self.sat.clash(&[switches, &[own]].concat())? else {
            return Ok(true);
        };
        obstacles.push(clash.into_iter().filter(|&switch| switch != own).collect());
        Ok(false)
    }
}

pub fn permutations(count: usize) -> Vec<Vec<usize>> {
    (0..count).fold(vec![Vec::new()], |shorter, new| {
        let insertions = |order: Vec<usize>| {
            (0..=new)
                .rev()
                .map(move |at| [&order[..at], &[new], &order[at..]].concat())
        };
        shorter.into_iter().flat_map(insertions).collect()
    })
}

/// Each rotation, forwards and backwards.
fn each_first_and_last(count: usize) -> Vec<Vec<usize>> {
    let rotation = |first: usize| (first..count).chain(0..first);
    (0..count)
        .flat_map(|first| [rotation(first).rev().collect(), rotation(first).collect()])
        .collect()
}
