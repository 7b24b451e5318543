//! Finds the conflicts for which candidates were passed over in a component that has a solution.
//!
//! There can be as many such questions as picks, and few rules bear on each. To find those rules,
//! a solver starts with none and changes a known solution to have a wanted node. It is given the
//! rules that the change breaks, and tries again, until nothing breaks or the rules conflict.

use std::collections::HashSet;

use super::assignment::Assignment;
use super::choice::Chooser;
use super::conflict::{Conflict, ConflictFinder, long_conflict};
use super::picks::Picks;
use super::problem::{NodeId, Problem, Rule, RuleId};
use super::refutation::has_many_requirements;
use super::sat::Sat;
use crate::plan::budget::Budget;
use crate::plan::error::Result;

/// With up to this many picks, each question is put to all the rules. Where a candidate is out for
/// several reasons, that favours the plainest.
const MAX_PICKS_FOR_ALL_RULES: usize = 32;
/// A search for the rules that matter gives up when its solves have had this many nodes in all, for
/// each rule of the component. Asking all the rules is then no slower.
const MAX_NODES_SOLVED_PER_RULE: usize = 16;

/// Answers questions on the picks of one component.
pub struct PassedOver<'a> {
    problem: &'a Problem,
    rules: &'a [RuleId],
    picks: &'a Picks<'a>,
    budget: &'a Budget,
    // Most components hold nothing back, so each of these is made when it is first wanted.
    on_all_rules: Option<ConflictFinder<'a>>,
    picked: Option<Solution<'a>>,
    /// The solution that was found last. Questions tend to be alike, so it needs little change.
    latest: Option<Solution<'a>>,
}

/// A set of nodes that breaks no rule.
struct Solution<'a> {
    problem: &'a Problem,
    budget: &'a Budget,
    rule_count: usize,
    nodes: HashSet<NodeId>,
    /// The same nodes, on which changes are tried.
    assignment: Assignment<'a>,
}

/// What comes of changing a solution to have a wanted node.
enum Attempt {
    /// Flipping these nodes does it.
    Succeeds(Vec<NodeId>),
    /// These rules and picks forbid it, though not all of them may be needed.
    Conflicts(Conflict),
    GivenUp,
}

impl<'a> PassedOver<'a> {
    pub fn new(
        problem: &'a Problem,
        rules: &'a [RuleId],
        picks: &'a Picks<'a>,
        budget: &'a Budget,
    ) -> Self {
        Self {
            problem,
            rules,
            picks,
            budget,
            on_all_rules: None,
            picked: None,
            latest: None,
        }
    }

    /// Returns why no solution has one of `wanted`; or, if one does, why none has it together with
    /// the first `pick_count` picks.
    pub fn why_not(&mut self, wanted: &[NodeId], pick_count: usize) -> Result<Option<Conflict>> {
        if self.picks.in_order.len() <= MAX_PICKS_FOR_ALL_RULES {
            self.ask_all_rules(wanted, pick_count)
        } else {
            self.ask_rules_that_matter(wanted, pick_count)
        }
    }

    /// Answers [`Self::why_not`] in a time that need not depend on the size of the component.
    pub fn ask_rules_that_matter(
        &mut self,
        wanted: &[NodeId],
        pick_count: usize,
    ) -> Result<Option<Conflict>> {
        match self.attempt(wanted, pick_count)? {
            Attempt::Succeeds(_) => Ok(None),
            Attempt::Conflicts(mut conflict) => {
                conflict.rules.sort_unstable();
                conflict.picks.sort_by_key(|&pick| self.picks.turn(pick));
                ConflictFinder::new(self.problem, &conflict.rules, self.budget)
                    .why_not(wanted, &conflict.picks)
            }
            Attempt::GivenUp => self.ask_all_rules(wanted, pick_count),
        }
    }

    fn ask_all_rules(&mut self, wanted: &[NodeId], pick_count: usize) -> Result<Option<Conflict>> {
        if has_many_requirements(self.problem, self.rules)
            && let Some(conflict) = self.ask_as_failure(wanted, pick_count, long_conflict)?
        {
            return Ok(Some(conflict));
        }
        self.on_all_rules
            .get_or_insert_with(|| ConflictFinder::new(self.problem, self.rules, self.budget))
            .why_not(wanted, &self.picks.in_order[..pick_count])
    }

    /// Answers [`Self::why_not`] by adding rules that demand one of `wanted`, and the picks if need
    /// be, and letting `find_conflict` explain the failure. `None` means only that it did not.
    pub fn ask_as_failure(
        &self,
        wanted: &[NodeId],
        pick_count: usize,
        find_conflict: fn(&Problem, &[RuleId], &Budget) -> Result<Option<Conflict>>,
    ) -> Result<Option<Conflict>> {
        let mut problem = self.problem.clone();
        let wanted_list = problem.add_list(wanted.to_vec());
        let wanted_rule = problem.add_rule(Rule::Subscription(wanted_list));
        // It goes first, so that a search does not pick a rival before its turn.
        let mut rules = [&[wanted_rule], self.rules].concat();
        let mut found = find_conflict(&problem, &rules, self.budget)?;
        // The picks may be blamed only if a wanted node is possible without them.
        if found.is_none() && Chooser::new(&problem, &rules, self.budget).is_satisfiable()? {
            // The first picks are the unsubscribed CSVs, which have such rules already.
            let unsubscribed_count = problem.roots(self.rules).unsubscribed.len();
            for &pick in self.picks.in_order[..pick_count]
                .iter()
                .skip(unsubscribed_count)
            {
                rules.push(problem.add_rule(Rule::Unsubscribed(pick)));
            }
            found = find_conflict(&problem, &rules, self.budget)?;
        }
        let Some(found) = found else {
            return Ok(None);
        };

        // The rules that were added have the highest ids.
        let mut conflict = Conflict::default();
        for rule in found.rules {
            if rule < wanted_rule {
                conflict.rules.push(rule);
            } else if let Rule::Unsubscribed(pick) = *problem.rule(rule) {
                conflict.picks.push(pick);
            }
        }
        Ok(Some(conflict))
    }

    /// Tries for one of `wanted` in any solution, and then in one that keeps the first picks.
    fn attempt(&mut self, wanted: &[NodeId], pick_count: usize) -> Result<Attempt> {
        let picks = self.picks;
        let of_picks = || Solution::new(self.problem, self.rules, picks.in_order, self.budget);
        let latest = self.latest.get_or_insert_with(of_picks);
        match latest.attempt(wanted, |_| false)? {
            Attempt::Succeeds(changes) => latest.flip(&changes),
            failure @ (Attempt::Conflicts(_) | Attempt::GivenUp) => return Ok(failure),
        }
        let is_kept = |node| picks.turn(node).is_some_and(|turn| turn < pick_count);
        let picked = self.picked.get_or_insert_with(of_picks);
        picked.attempt(wanted, is_kept)
    }
}

impl<'a> Solution<'a> {
    fn new(problem: &'a Problem, rules: &[RuleId], nodes: &[NodeId], budget: &'a Budget) -> Self {
        Self {
            problem,
            budget,
            rule_count: rules.len(),
            nodes: nodes.iter().copied().collect(),
            assignment: Assignment::new(problem, rules, nodes),
        }
    }

    /// Looks for a change that brings in one of `wanted`, and removes no node that `is_kept`.
    fn attempt(&mut self, wanted: &[NodeId], is_kept: impl Fn(NodeId) -> bool) -> Result<Attempt> {
        let mut sat = Sat::near(&self.nodes, self.problem, self.budget);
        let mut assumptions = vec![sat.any_chosen(wanted)];
        let mut given = Conflict::default();
        let mut nodes_solved = 0;
        while nodes_solved <= MAX_NODES_SOLVED_PER_RULE * self.rule_count {
            if sat.unsat_core(&assumptions)?.is_some() {
                return Ok(Attempt::Conflicts(given));
            }
            let mut changes = Vec::new();
            for (node, is_chosen) in sat.model() {
                nodes_solved += 1;
                if is_chosen != self.nodes.contains(&node) {
                    changes.push(node);
                }
            }
            changes.sort_unstable();
            let mut removed_picks = changes.clone();
            removed_picks.retain(|&node| is_kept(node));

            // A change to a shared dependency can break a rule of each dependent, where one is
            // enough for a conflict. So the rules that are given at most double.
            self.assignment.flip(&changes);
            let broken = self.assignment.broken_rules();
            let broken: Vec<RuleId> = broken.take(given.rules.len() + 1).collect();
            self.assignment.flip(&changes);
            if broken.is_empty() && removed_picks.is_empty() {
                return Ok(Attempt::Succeeds(changes));
            }
            for rule in broken {
                sat.add_rule(rule);
                given.rules.push(rule);
            }
            for pick in removed_picks {
                assumptions.push(sat.chosen(pick));
                given.picks.push(pick);
            }
        }
        Ok(Attempt::GivenUp)
    }

    fn flip(&mut self, changes: &[NodeId]) {
        self.assignment.flip(changes);
        for &node in changes {
            if !self.nodes.remove(&node) {
                self.nodes.insert(node);
            }
        }
    }
}
