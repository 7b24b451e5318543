//! A minimal conflict: rules that cannot all hold, though they can if any one is left out.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::problem::{List, Node, Problem, Rule};
use super::sat::{Sat, Switch};
use crate::plan::{Budget, Result};

#[derive(Debug, Default)]
pub struct Conflict {
    /// Their numbers, rising.
    pub rules: Vec<usize>,
    /// The earlier picks that take part.
    pub picks: Vec<Node>,
}

/// What a node is to a question.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Part {
    Wanted,
    /// Or loose. No other node can stand in for it.
    Picked(Node),
    Candidate(List),
    /// In the exclusive rule with this number.
    Rival(usize),
    Needs(List),
    Deprecated,
}

/// Finds conflicts among the rules of one component.
pub struct Finder<'a> {
    problem: &'a Problem,
    sat: Sat<'a>,
    rules: Vec<(usize, Switch)>,
    /// The rules again, with those that are told in one sentence together.
    groups: Vec<Vec<Switch>>,
}

impl<'a> Finder<'a> {
    pub fn new(problem: &'a Problem, rules: &[usize], budget: &'a Budget) -> Self {
        let mut sat = Sat::new(problem, budget);
        let rules: Vec<(usize, Switch)> =
            rules.iter().map(|&rule| (rule, sat.offer(rule))).collect();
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
        Self {
            problem,
            sat,
            rules,
            groups: groups.into_values().collect(),
        }
    }

    /// Why there is no solution. `None` if there is one.
    pub fn of_rules(&mut self) -> Result<Option<Conflict>> {
        self.find(&[], &[], &[])
    }

    /// Why no solution has one of `wanted`; or, if one does, why none has it with the picks.
    pub fn against(&mut self, wanted: &[Node], picks: &[Node]) -> Result<Option<Conflict>> {
        let given = [self.sat.one_of(wanted)];
        self.find(&given, wanted, &[])?.map_or_else(
            || self.find(&given, wanted, picks),
            |conflict| Ok(Some(conflict)),
        )
    }

    /// `given` asks for one of `wanted`, if there are any.
    fn find(
        &mut self,
        given: &[Switch],
        wanted: &[Node],
        picks: &[Node],
    ) -> Result<Option<Conflict>> {
        let picks: Vec<(Node, Switch)> = picks
            .iter()
            .map(|&node| (node, self.sat.chosen(node)))
            .collect();
        let groups = self
            .groups
            .iter()
            .cloned()
            .chain(picks.iter().map(|pick| vec![pick.1]))
            .collect();
        // Whole groups first, so that there are few sentences; then their members, so that each is needed.
        let Some(groups) = self.shrink(given, groups)? else {
            return Ok(None);
        };
        let members = self.alike_together(groups, wanted, &picks);
        let kept: HashSet<Switch> = self
            .shrink(given, members)?
            .into_iter()
            .flatten()
            .flatten()
            .collect();
        let among = |all: &[(usize, Switch)]| {
            all.iter()
                .filter(|it| kept.contains(&it.1))
                .map(|it| it.0)
                .collect()
        };
        Ok(Some(Conflict {
            rules: among(&self.rules),
            picks: among(&picks),
        }))
    }

    /// Splits the groups into units. Two nodes that play the same parts can stand in for each other in any solution,
    /// so a rule of one is needed just if the same rule of the other is: a long channel takes one trial, and not one
    /// for each entry.
    fn alike_together(
        &self,
        groups: Vec<Vec<Switch>>,
        wanted: &[Node],
        picks: &[(Node, Switch)],
    ) -> Vec<Vec<Switch>> {
        let mut parts: HashMap<Node, Vec<Part>> = HashMap::new();
        let mut play = |nodes: &[Node], part| {
            nodes
                .iter()
                .for_each(|&node| parts.entry(node).or_default().push(part))
        };
        play(wanted, Part::Wanted);
        picks
            .iter()
            .for_each(|&(node, _)| play(&[node], Part::Picked(node)));
        let (mut lists, mut owners) = (HashSet::new(), HashMap::new());
        for &(number, switch) in &self.rules {
            let rule = &self.problem.rules[number];
            match *rule {
                Rule::Subscription(_) => {}
                Rule::Loose(node) => play(&[node], Part::Picked(node)),
                Rule::Exclusive(ref nodes) => play(nodes, Part::Rival(number)),
                Rule::Requires(node, list) => play(&[node], Part::Needs(list)),
                Rule::Deprecated(node) => play(&[node], Part::Deprecated),
            }
            if let Rule::Requires(node, _) | Rule::Deprecated(node) = *rule {
                owners.insert(switch, node);
            }
            if let Rule::Subscription(list) | Rule::Requires(_, list) = *rule
                && lists.insert(list)
            {
                play(&self.problem.lists[list], Part::Candidate(list));
            }
        }
        parts.values_mut().for_each(|parts| parts.sort_unstable());

        let mut units: Vec<Vec<Switch>> = Vec::new();
        for group in groups {
            let mut places = HashMap::new();
            for switch in group {
                let place = *places
                    .entry(owners.get(&switch).map(|node| &parts[node]))
                    .or_insert_with(|| {
                        units.push(Vec::new());
                        units.len() - 1
                    });
                units[place].push(switch);
            }
        }
        units
    }

    /// Drops each unit that the clash can do without, from the last to the first.
    fn shrink(
        &mut self,
        given: &[Switch],
        mut untried: Vec<Vec<Switch>>,
    ) -> Result<Option<Vec<Vec<Switch>>>> {
        let mut needed: Vec<Vec<Switch>> = Vec::new();
        let mut left_out = None;
        loop {
            let switches: Vec<Switch> = given
                .iter()
                .chain(untried.iter().chain(&needed).flatten())
                .copied()
                .collect();
            match (self.sat.clash(&switches)?, left_out) {
                (Some(clash), _) => {
                    untried.retain(|unit| unit.iter().any(|switch| clash.contains(switch)))
                }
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
