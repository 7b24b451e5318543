//! Shows without a solver that a conflict needs some of its rules, by recursive model rotation.
//!
//! A conflict needs a group of rules if some set of nodes breaks that group and no other. Changing
//! the set so as to mend the group must break something else. Where that is again one group, it is
//! needed too, and so on: one solve then serves a whole chain or fan of requirements.

use std::collections::{HashMap, HashSet};

use super::assignment::Assignment;
use super::problem::{NodeId, Problem, Rule, RuleId};

/// Rules that cannot hold together with one of `wanted`, if there are any, and with `picks`.
pub struct GroupedConflict<'a> {
    pub problem: &'a Problem,
    /// The number of each rule's group.
    pub groups: HashMap<RuleId, usize>,
    pub wanted: HashSet<NodeId>,
    pub picks: HashSet<NodeId>,
}

/// The one thing that is wrong with a set of nodes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fault {
    BreaksGroup(usize),
    LacksWanted,
}

/// A step of the depth-first search. A chain can be too long for recursion.
enum Step {
    Flip(Vec<NodeId>),
    Undo(Vec<NodeId>),
}

impl GroupedConflict<'_> {
    /// Returns the groups that are found to be needed. There are none unless `model` has only one
    /// thing wrong with it.
    pub fn needed_groups(&self, model: Vec<NodeId>) -> Vec<usize> {
        // A pick is never removed below, so that one which is there at the start stays.
        if !self.picks.is_subset(&model.iter().copied().collect()) {
            return Vec::new();
        }
        let rules: Vec<RuleId> = self.groups.keys().copied().collect();
        let mut assignment = Assignment::new(self.problem, &rules, &[]);
        let mut chosen_wanted = HashSet::new();
        let mut seen = HashSet::new();
        let mut needed = Vec::new();
        let mut stack = vec![Step::Flip(model)];
        while let Some(step) = stack.pop() {
            let (Step::Flip(nodes) | Step::Undo(nodes)) = &step;
            assignment.flip(nodes);
            for &node in nodes.iter().filter(|node| self.wanted.contains(node)) {
                if !chosen_wanted.remove(&node) {
                    chosen_wanted.insert(node);
                }
            }
            let Step::Flip(nodes) = step else {
                continue;
            };
            stack.push(Step::Undo(nodes));

            let lacks_wanted = chosen_wanted.is_empty() && !self.wanted.is_empty();
            let fault = self.only_fault(&assignment, lacks_wanted);
            let mut changes = match fault.filter(|&fault| seen.insert(fault)) {
                Some(Fault::BreaksGroup(group)) => {
                    needed.push(group);
                    self.changes_that_mend(&assignment)
                }
                Some(Fault::LacksWanted) => self.wanted.iter().map(|&node| vec![node]).collect(),
                None => continue,
            };
            changes.retain(|nodes| !nodes.iter().any(|node| self.picks.contains(node)));
            changes.sort_unstable();
            stack.extend(changes.into_iter().map(Step::Flip));
        }
        needed
    }

    fn only_fault(&self, assignment: &Assignment<'_>, lacks_wanted: bool) -> Option<Fault> {
        let mut groups = assignment.broken_rules().map(|rule| self.groups[&rule]);
        match groups.next() {
            None => lacks_wanted.then_some(Fault::LacksWanted),
            Some(first) => {
                let is_only = !lacks_wanted && groups.all(|group| group == first);
                is_only.then_some(Fault::BreaksGroup(first))
            }
        }
    }

    /// Returns sets of nodes to flip, each of which may mend the group that is broken.
    fn changes_that_mend(&self, assignment: &Assignment<'_>) -> Vec<Vec<NodeId>> {
        let mut flipped_alone: Vec<NodeId> = Vec::new();
        let mut removed_together = Vec::new();
        let mut unmet_list = None;
        for rule in assignment.broken_rules() {
            match *self.problem.rule(rule) {
                Rule::Subscription(list) => unmet_list = Some(list),
                Rule::Requires(node, list) => {
                    removed_together.push(node);
                    unmet_list = Some(list);
                }
                Rule::Deprecated(node) => removed_together.push(node),
                Rule::Unsubscribed(node) => flipped_alone.push(node),
                Rule::AtMostOne(ref nodes) => {
                    flipped_alone.extend(nodes.iter().filter(|&&node| assignment.is_chosen(node)));
                }
            }
        }
        if let Some(list) = unmet_list {
            flipped_alone.extend(self.problem.candidates(list));
        }
        let alone = flipped_alone.into_iter().map(|node| vec![node]);
        alone.chain([removed_together]).collect()
    }
}
