//! A minimal conflict: rules that cannot all hold, though they can if any one is left out.

use std::collections::{BTreeMap, HashSet};

use super::problem::{Node, Problem, Rule};
use super::sat::{Sat, Switch};
use crate::plan::{Budget, Result};

#[derive(Debug, Default)]
pub struct Conflict {
    /// Their numbers, rising.
    pub rules: Vec<usize>,
    /// The earlier picks that take part.
    pub picks: Vec<Node>,
}

/// Finds conflicts among the rules of one component.
pub struct Finder<'a> {
    sat: Sat<'a>,
    rules: Vec<(usize, Switch)>,
    /// The rules again, with those that are told in one sentence together.
    groups: Vec<Vec<Switch>>,
}

impl<'a> Finder<'a> {
    pub fn new(problem: &'a Problem, rules: &[usize], budget: &'a Budget) -> Self {
        let mut sat = Sat::new(problem, budget);
        let rules: Vec<(usize, Switch)> = rules.iter().map(|&rule| (rule, sat.offer(rule))).collect();
        // A requirement that nothing meets is the plainest cause, so the solver meets those first.
        let mut groups: BTreeMap<(u8, usize), Vec<Switch>> = BTreeMap::new();
        for &(rule, switch) in &rules {
            let key = match problem.rules[rule] {
                Rule::Requires(_, list) if problem.lists[list].is_empty() => (0, list),
                Rule::Deprecated(_) => (1, 0),
                Rule::Subscription(_) | Rule::Loose(_) => (2, rule),
                Rule::Requires(_, list) => (3, list),
                Rule::Exclusive(_) => (4, rule),
            };
            groups.entry(key).or_default().push(switch);
        }
        Self { sat, rules, groups: groups.into_values().collect() }
    }

    /// Why there is no solution. `None` if there is one.
    pub fn of_rules(&mut self) -> Result<Option<Conflict>> {
        self.find(&[], &[])
    }

    /// Why no solution has one of `wanted`; or, if one does, why none has it with the picks.
    pub fn against(&mut self, wanted: &[Node], picks: &[Node]) -> Result<Option<Conflict>> {
        let given = [self.sat.one_of(wanted)];
        self.find(&given, &[])?.map_or_else(|| self.find(&given, picks), |conflict| Ok(Some(conflict)))
    }

    fn find(&mut self, given: &[Switch], picks: &[Node]) -> Result<Option<Conflict>> {
        let picks: Vec<(Node, Switch)> = picks.iter().map(|&node| (node, self.sat.chosen(node))).collect();
        let groups = self.groups.iter().cloned().chain(picks.iter().map(|pick| vec![pick.1])).collect();
        // Whole groups first, so that there are few sentences; then their members, so that each is needed.
        let Some(groups) = self.shrink(given, groups)? else { return Ok(None) };
        let singles = groups.into_iter().flatten().map(|switch| vec![switch]).collect();
        let kept: HashSet<Switch> = self.shrink(given, singles)?.into_iter().flatten().flatten().collect();
        let among = |all: &[(usize, Switch)]| all.iter().filter(|it| kept.contains(&it.1)).map(|it| it.0).collect();
        Ok(Some(Conflict { rules: among(&self.rules), picks: among(&picks) }))
    }

    /// Drops each unit that the clash can do without, from the last to the first.
    fn shrink(&mut self, given: &[Switch], mut untried: Vec<Vec<Switch>>) -> Result<Option<Vec<Vec<Switch>>>> {
        let mut needed: Vec<Vec<Switch>> = Vec::new();
        let mut left_out = None;
        loop {
            let switches: Vec<Switch> = given.iter().chain(untried.iter().chain(&needed).flatten()).copied().collect();
            match (self.sat.clash(&switches)?, left_out) {
                (Some(clash), _) => untried.retain(|unit| unit.iter().any(|switch| clash.contains(switch))),
                (None, Some(unit)) => needed.push(unit),
                (None, None) => return Ok(None),
            }
            left_out = untried.pop();
            if left_out.is_none() {
                return Ok(Some(needed));
            }
        }
    }
}
