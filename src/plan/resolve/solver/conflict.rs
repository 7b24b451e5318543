//! Finds a minimal conflict: rules that cannot all hold, though they can if any one is left out.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::choice::Chooser;
use super::model_rotation::GroupedConflict;
use super::problem::{ListId, NodeId, Problem, Rule, RuleId};
use super::refutation::{has_many_requirements, refute};
use super::sat::{Assumption, Sat};
use super::search::quick_solution;
use crate::plan::budget::Budget;
use crate::plan::error::Result;

/// Up to this many groups are each tried with a solve. Model rotation pays only for more.
const MAX_GROUPS_SOLVED_APART: usize = 16;

/// Rules and earlier picks that cannot hold together.
#[derive(Debug, Default)]
pub struct Conflict {
    /// The rules that take part, in rising order.
    pub rules: Vec<RuleId>,
    /// The earlier picks that take part.
    pub picks: Vec<NodeId>,
}

/// Assumptions that are kept or dropped together.
type Group = Vec<Assumption>;

/// Rules with the same key are explained in one sentence. The solver meets the keys in this order,
/// which puts the plainest cause first: a requirement that nothing meets.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum GroupKey {
    UnmetRequirement(ListId),
    Deprecated,
    Root(RuleId),
    Requirement(ListId),
    AtMostOne(RuleId),
}

/// One way in which a node takes part in a question.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Role {
    Wanted,
    /// It is picked, or is an unsubscribed CSV. No other node can stand in for it.
    Fixed(NodeId),
    Candidate(ListId),
    Rival(RuleId),
    Requires(ListId),
    Deprecated,
}

/// Returns a minimal conflict, if propagation leads to one through many requirements, as in a long
/// chain or a dense catalog. `None` does not mean that there is a solution.
///
/// It is narrowed down without assumptions, since the SAT solver learns a clause for each link of a
/// chain, with the assumptions of all the links that follow.
pub fn long_conflict(
    problem: &Problem,
    rules: &[RuleId],
    budget: &Budget,
) -> Result<Option<Conflict>> {
    match refute(problem, rules, budget)? {
        Some(core) if has_many_requirements(problem, &core) => {
            ConflictFinder::new(problem, &core, budget).minimal_conflict()
        }
        _ => Ok(None),
    }
}

/// Finds conflicts among the rules of one component.
pub struct ConflictFinder<'a> {
    problem: &'a Problem,
    budget: &'a Budget,
    sat: Sat<'a>,
    rules: Vec<(RuleId, Assumption)>,
    /// The rules again, by [`GroupKey`].
    groups: Vec<Group>,
}

impl<'a> ConflictFinder<'a> {
    pub fn new(problem: &'a Problem, component: &[RuleId], budget: &'a Budget) -> Self {
        let mut sat = Sat::new(problem, budget);
        let mut rules = Vec::new();
        let mut groups: BTreeMap<GroupKey, Group> = BTreeMap::new();
        for &rule in component {
            let assumption = sat.add_optional_rule(rule);
            rules.push((rule, assumption));
            let key = match *problem.rule(rule) {
                Rule::Requires(_, list) if problem.candidates(list).is_empty() => {
                    GroupKey::UnmetRequirement(list)
                }
                Rule::Requires(_, list) => GroupKey::Requirement(list),
                Rule::Deprecated(_) => GroupKey::Deprecated,
                Rule::Subscription(_) | Rule::Unsubscribed(_) => GroupKey::Root(rule),
                Rule::AtMostOne(_) => GroupKey::AtMostOne(rule),
            };
            groups.entry(key).or_default().push(assumption);
        }
        Self {
            problem,
            budget,
            sat,
            rules,
            groups: groups.into_values().collect(),
        }
    }

    /// Returns why there is no solution, or `None` if there is one.
    ///
    /// A conflict that is not long is sought among all the rules, which favours the plainest cause
    /// and the fewest sentences.
    pub fn why_unsatisfiable(&mut self) -> Result<Option<Conflict>> {
        let rules = self.rule_ids();
        if !has_many_requirements(self.problem, &rules) {
            return self.find(&[], &[], &[]);
        }
        match long_conflict(self.problem, &rules, self.budget)? {
            Some(conflict) => Ok(Some(conflict)),
            None => self.minimal_conflict(),
        }
    }

    /// Answers [`Self::why_unsatisfiable`] from all the rules, quickly if they have one conflict.
    pub fn minimal_conflict(&mut self) -> Result<Option<Conflict>> {
        match self.sole_conflict()? {
            Some(conflict) => Ok(Some(conflict)),
            None => self.find(&[], &[], &[]),
        }
    }

    /// Returns why no solution has one of `wanted`; or, if one does, why none has it together with
    /// the picks.
    pub fn why_not(&mut self, wanted: &[NodeId], picks: &[NodeId]) -> Result<Option<Conflict>> {
        let given = [self.sat.any_chosen(wanted)];
        match self.find(&given, wanted, &[])? {
            Some(conflict) => Ok(Some(conflict)),
            None => self.find(&given, wanted, picks),
        }
    }

    /// Returns the rules that every conflict needs, as far as model rotation shows, if they are a
    /// conflict by themselves. There is then no other. `None` does not mean that there is a solution.
    fn sole_conflict(&mut self) -> Result<Option<Conflict>> {
        // Rotation starts from nodes that break only the last root.
        let mut others = self.rule_ids();
        let is_root = |&rule: &RuleId| self.problem.rule(rule).is_root();
        if let Some(position) = others.iter().rposition(is_root) {
            others.remove(position);
        }
        let Some(model) = quick_solution(self.problem, &others, self.budget)? else {
            return Ok(None);
        };
        let groups = self.split_by_roles(self.groups.clone(), &self.roles(&[], &[]));
        let grouped = self.grouped_conflict(&Vec::from_iter(&groups), &[], &[]);
        let needed: HashSet<usize> = grouped.needed_groups(model).into_iter().collect();
        let mut conflict = Conflict::default();
        for (rule, _) in &self.rules {
            if needed.contains(&grouped.groups[rule]) {
                conflict.rules.push(*rule);
            }
        }
        let problem = self.problem.with_requirements_in(&conflict.rules);
        let has_solution = Chooser::new(&problem, &conflict.rules, self.budget).is_satisfiable()?;
        Ok((!has_solution).then_some(conflict))
    }

    fn rule_ids(&self) -> Vec<RuleId> {
        self.rules.iter().map(|&(rule, _)| rule).collect()
    }

    /// `given` asks for one of `wanted`, if there are any.
    fn find(
        &mut self,
        given: &[Assumption],
        wanted: &[NodeId],
        picks: &[NodeId],
    ) -> Result<Option<Conflict>> {
        let mut groups = self.groups.clone();
        for &pick in picks {
            groups.push(vec![self.sat.chosen(pick)]);
        }
        // Whole groups are dropped first, so that there are few sentences; then their members, so
        // that each one that is left is needed.
        let Some(groups) = self.minimize(given, wanted, picks, groups)? else {
            return Ok(None);
        };
        let subgroups = self.split_by_roles(groups, &self.roles(wanted, picks));
        let subgroups = self
            .minimize(given, wanted, picks, subgroups)?
            .unwrap_or_default();
        let needed: HashSet<Assumption> = subgroups.into_iter().flatten().collect();

        let mut conflict = Conflict::default();
        for (rule, assumption) in &self.rules {
            if needed.contains(assumption) {
                conflict.rules.push(*rule);
            }
        }
        for &pick in picks {
            if needed.contains(&self.sat.chosen(pick)) {
                conflict.picks.push(pick);
            }
        }
        Ok(Some(conflict))
    }

    /// Returns the roles of each node, sorted.
    fn roles(&self, wanted: &[NodeId], picks: &[NodeId]) -> HashMap<NodeId, Vec<Role>> {
        let mut roles: HashMap<NodeId, Vec<Role>> = HashMap::new();
        let mut assign = |nodes: &[NodeId], role: Role| {
            for &node in nodes {
                roles.entry(node).or_default().push(role);
            }
        };
        assign(wanted, Role::Wanted);
        for &pick in picks {
            assign(&[pick], Role::Fixed(pick));
        }
        let mut lists = HashSet::new();
        for &(rule, _) in &self.rules {
            match *self.problem.rule(rule) {
                Rule::Subscription(list) => {
                    lists.insert(list);
                }
                Rule::Requires(node, list) => {
                    assign(&[node], Role::Requires(list));
                    lists.insert(list);
                }
                Rule::Unsubscribed(node) => assign(&[node], Role::Fixed(node)),
                Rule::AtMostOne(ref nodes) => assign(nodes, Role::Rival(rule)),
                Rule::Deprecated(node) => assign(&[node], Role::Deprecated),
            }
        }
        for list in lists {
            assign(self.problem.candidates(list), Role::Candidate(list));
        }
        for of_node in roles.values_mut() {
            of_node.sort_unstable();
        }
        roles
    }

    /// Splits each group, but keeps together the rules of nodes that have the same roles. Such
    /// nodes can stand in for each other in any solution, so a rule of one is needed just if the
    /// same rule of the other is: a long channel takes one trial, and not one for each entry.
    fn split_by_roles(&self, groups: Vec<Group>, roles: &HashMap<NodeId, Vec<Role>>) -> Vec<Group> {
        let mut roles_by_rule = HashMap::new();
        for &(rule, assumption) in &self.rules {
            if let Rule::Requires(node, _) | Rule::Deprecated(node) = self.problem.rule(rule) {
                roles_by_rule.insert(assumption, &roles[node]);
            }
        }
        let mut subgroups: Vec<Group> = Vec::new();
        for group in groups {
            let mut index_by_roles = HashMap::new();
            for assumption in group {
                let roles = roles_by_rule.get(&assumption);
                let index = *index_by_roles.entry(roles).or_insert_with(|| {
                    subgroups.push(Vec::new());
                    subgroups.len() - 1
                });
                subgroups[index].push(assumption);
            }
        }
        subgroups
    }

    /// Drops each group that the conflict can do without, from the last to the first. Returns
    /// `None` if the groups do not conflict at all.
    fn minimize(
        &mut self,
        given: &[Assumption],
        wanted: &[NodeId],
        picks: &[NodeId],
        mut untried: Vec<Group>,
    ) -> Result<Option<Vec<Group>>> {
        let mut needed: Vec<Group> = Vec::new();
        // A group is known by its first member.
        let mut known_to_be_needed = HashSet::new();
        let mut left_out = None;
        loop {
            let mut assumptions = given.to_vec();
            assumptions.extend(untried.iter().flatten());
            assumptions.extend(needed.iter().flatten());
            match (self.sat.unsat_core(&assumptions)?, left_out) {
                (Some(core), _) => {
                    untried.retain(|group| group.iter().any(|member| core.contains(member)));
                }
                (None, Some(group)) => {
                    needed.push(group);
                    if untried.len() > MAX_GROUPS_SOLVED_APART {
                        let chosen = self.sat.model().filter(|&(_, is_chosen)| is_chosen);
                        let model = chosen.map(|(node, _)| node).collect();
                        let groups: Vec<&Group> = untried.iter().chain(&needed).collect();
                        let conflict = self.grouped_conflict(&groups, wanted, picks);
                        for number in conflict.needed_groups(model) {
                            known_to_be_needed.insert(groups[number][0]);
                        }
                    }
                }
                (None, None) => return Ok(None),
            }
            while let Some(group) = untried.pop_if(|group| known_to_be_needed.contains(&group[0])) {
                needed.push(group);
            }
            left_out = untried.pop();
            if left_out.is_none() {
                return Ok(Some(needed));
            }
        }
    }

    /// States groups of assumptions as rules and picks. A group's number is its position.
    fn grouped_conflict(
        &mut self,
        groups: &[&Group],
        wanted: &[NodeId],
        picks: &[NodeId],
    ) -> GroupedConflict<'a> {
        let mut numbers = HashMap::new();
        for (number, group) in groups.iter().enumerate() {
            numbers.extend(group.iter().map(|&member| (member, number)));
        }
        let rules = self.rules.iter();
        let picks = picks.iter().copied();
        GroupedConflict {
            problem: self.problem,
            groups: rules
                .filter_map(|(rule, assumption)| Some((*rule, *numbers.get(assumption)?)))
                .collect(),
            wanted: wanted.iter().copied().collect(),
            picks: picks
                .filter(|&pick| numbers.contains_key(&self.sat.chosen(pick)))
                .collect(),
        }
    }
}
