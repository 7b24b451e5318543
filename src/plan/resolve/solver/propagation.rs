//! Unit propagation: what follows from some picks without any search. It is all that OLM checks
//! when it tries a candidate, so it decides whether OLM notices a bad one at once.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::index::RuleIndex;
use super::pins::Pins;
use super::problem::{ListId, NodeId, Problem, Rule, RuleId};
use super::steps;

/// A point in a [`Propagator`]'s history, to which it can go back.
#[derive(Clone, Copy)]
pub struct Checkpoint(usize);

/// Keeps track of the nodes that are forced in and out by some rules and picks.
pub struct Propagator<'a> {
    index: RuleIndex,
    /// For each node, the sets that have it and are known to be part of no solution.
    nogoods: HashMap<NodeId, Vec<Rc<[NodeId]>>>,
    values: Values<'a>,
    rules_conflict: bool,
}

/// The nodes that are in or out so far. Each method that assigns returns false on a conflict.
struct Values<'a> {
    problem: &'a Problem,
    by_node: HashMap<NodeId, Value>,
    /// The nodes that have a value, in the order in which they got it.
    trail: Vec<NodeId>,
    /// The rule that could not hold in the latest conflict.
    broken_rule: Option<RuleId>,
}

struct Value {
    is_chosen: bool,
    /// The rule that forced it. A pick has none, nor has what a nogood forces.
    reason: Option<RuleId>,
}

impl<'a> Propagator<'a> {
    /// Starts from what the rules force by themselves.
    pub fn new(problem: &'a Problem, rules: &[RuleId]) -> Self {
        let index = RuleIndex::new(problem, rules);
        let mut values = Values {
            problem,
            by_node: HashMap::new(),
            trail: Vec::new(),
            broken_rule: None,
        };
        let nodes_agree = rules.iter().all(|&rule| match *problem.rule(rule) {
            Rule::Unsubscribed(node) => values.assign(node, true, Some(rule)),
            Rule::Deprecated(node) => values.assign(node, false, Some(rule)),
            Rule::Subscription(_) | Rule::Requires(..) | Rule::AtMostOne(_) => true,
        });
        let lists_agree = nodes_agree
            && index
                .lists()
                .all(|list| values.apply_to_list(list, index.rules_asking_for(list)));
        let mut propagator = Self {
            index,
            nogoods: HashMap::new(),
            values,
            rules_conflict: false,
        };
        let all_agree = lists_agree && propagator.propagate(Checkpoint(0));
        propagator.rules_conflict = !all_agree;
        propagator
    }

    /// Tells whether the rules conflict with no pick. No other answer then means anything.
    pub fn rules_conflict(&self) -> bool {
        self.rules_conflict
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.values.trail.len())
    }

    /// Forgets the picks that were made since the checkpoint.
    pub fn restore(&mut self, checkpoint: Checkpoint) {
        for node in self.values.trail.drain(checkpoint.0..) {
            self.values.by_node.remove(&node);
        }
    }

    pub fn is_ruled_out(&self, node: NodeId) -> bool {
        self.values.is(node, false)
    }

    pub fn is_chosen(&self, node: NodeId) -> bool {
        self.values.is(node, true)
    }

    /// Returns the rule that forced a node in or out, if one did.
    pub fn reason(&self, node: NodeId) -> Option<RuleId> {
        self.values.by_node.get(&node)?.reason
    }

    /// Returns what [`Self::assume_one_of`] takes a batch of several nodes to pin.
    pub fn pins(&self, batch: &[NodeId]) -> Pins {
        Pins::follow(self.values.problem, &self.index, batch)
    }

    /// Returns the rule that could not hold in the latest conflict.
    pub fn broken_rule(&self) -> Option<RuleId> {
        self.values.broken_rule
    }

    /// Picks a node, unless that leads to a conflict. Returns whether it did.
    pub fn pick(&mut self, node: NodeId) -> bool {
        let start = self.checkpoint();
        let is_consistent = self.assume_one_of(&[node]);
        if !is_consistent {
            self.restore(start);
        }
        is_consistent
    }

    /// Picks a single node. For several, it rules out what picking any of them would: their rivals,
    /// and the rivals of the dependencies that they pin.
    ///
    /// Returns false on a conflict, which each of the nodes would then meet if it were picked. The
    /// values stay until they are restored.
    pub fn assume_one_of(&mut self, nodes: &[NodeId]) -> bool {
        let start = self.checkpoint();
        let is_consistent = match *nodes {
            [node] => self.values.assign(node, true, None),
            _ => {
                let pins = self.pins(nodes);
                pins.sets.iter().all(|set| self.rule_out_shared_rivals(set))
            }
        };
        is_consistent && self.propagate(start)
    }

    /// Learns that no solution has one of `nodes` together with all of `picks`. From then on this
    /// sees more than OLM does. It must be called while nothing is picked.
    pub fn learn(&mut self, nodes: &[NodeId], picks: &[NodeId]) {
        let start = self.checkpoint();
        let mut is_consistent = true;
        for &node in nodes {
            let members: BTreeSet<NodeId> = picks.iter().copied().chain([node]).collect();
            let nogood: Rc<[NodeId]> = members.into_iter().collect();
            for &member in nogood.iter() {
                let known = self.nogoods.entry(member).or_default();
                known.push(Rc::clone(&nogood));
            }
            is_consistent &= self.values.forbid_together(&nogood);
        }
        self.rules_conflict |= !(is_consistent && self.propagate(start));
    }

    /// Rules out the other nodes of each `AtMostOne` that has all of these.
    fn rule_out_shared_rivals(&mut self, nodes: &[NodeId]) -> bool {
        let Self { index, values, .. } = self;
        let members: HashSet<NodeId> = nodes.iter().copied().collect();
        index.rules_naming(nodes[0]).iter().all(|&rule| {
            let is_named = |&node: &NodeId| index.rules_naming(node).contains(&rule);
            match values.problem.rule(rule) {
                Rule::AtMostOne(rivals) if nodes.iter().all(is_named) => {
                    let mut others = rivals.iter().filter(|rival| !members.contains(rival));
                    others.all(|&other| values.assign(other, false, Some(rule)))
                }
                _ => true,
            }
        })
    }

    /// Follows up each value that was assigned since `start`. Returns false on a conflict.
    fn propagate(&mut self, start: Checkpoint) -> bool {
        let Self {
            index,
            nogoods,
            values,
            ..
        } = self;
        let mut next = start.0;
        while next < values.trail.len() {
            let mut rules: Vec<RuleId> = Vec::new();
            let mut touched_nogoods: Vec<&Rc<[NodeId]>> = Vec::new();
            let mut shortened_lists: BTreeSet<ListId> = BTreeSet::new();
            for &node in &values.trail[next..] {
                if values.is(node, true) {
                    rules.extend(index.rules_naming(node));
                    touched_nogoods.extend(nogoods.get(&node).into_iter().flatten());
                } else {
                    shortened_lists.extend(index.lists_holding(node));
                }
            }
            next = values.trail.len();
            let is_consistent = rules.into_iter().all(|rule| values.apply_to_chosen(rule))
                && touched_nogoods
                    .into_iter()
                    .all(|nogood| values.forbid_together(nogood))
                && shortened_lists
                    .into_iter()
                    .all(|list| values.apply_to_list(list, index.rules_asking_for(list)));
            if !is_consistent {
                return false;
            }
        }
        true
    }
}

impl Values<'_> {
    /// Assigns what a rule forces now that a node which it names is chosen.
    fn apply_to_chosen(&mut self, rule: RuleId) -> bool {
        match *self.problem.rule(rule) {
            Rule::Requires(_, list) => self.apply_to_list(list, &[rule]),
            Rule::AtMostOne(ref nodes) => self.allow_one_of(nodes, rule),
            Rule::Subscription(_) | Rule::Unsubscribed(_) | Rule::Deprecated(_) => true,
        }
    }

    /// Assigns what is forced by rules that ask for a list, if it has one candidate left or none.
    fn apply_to_list(&mut self, list: ListId, rules: &[RuleId]) -> bool {
        let problem = self.problem;
        let candidates = problem.candidates(list).iter().copied();
        let mut remaining = candidates.filter(|&node| !self.is(node, false));
        // The rule of a Subscription has no dependent: it always asks.
        let dependent = |rule: RuleId| match *problem.rule(rule) {
            Rule::Requires(node, _) => Some(node),
            _ => None,
        };
        let mut rules = rules.iter().copied();
        match (remaining.next(), remaining.next()) {
            (None, _) => rules.all(|rule| match dependent(rule) {
                Some(node) => self.assign(node, false, Some(rule)),
                None => self.fail(Some(rule)),
            }),
            (Some(only), None) => {
                let asks = |&rule: &RuleId| dependent(rule).is_none_or(|node| self.is(node, true));
                let asking = rules.find(asks);
                asking.is_none() || self.assign(only, true, asking)
            }
            (Some(_), Some(_)) => true,
        }
    }

    fn allow_one_of(&mut self, nodes: &[NodeId], rule: RuleId) -> bool {
        let Some(position) = nodes.iter().position(|&node| self.is(node, true)) else {
            return true;
        };
        let mut others = nodes[..position].iter().chain(&nodes[position + 1..]);
        others.all(|&other| self.assign(other, false, Some(rule)))
    }

    /// Rules out the last node of a nogood once all the others are chosen.
    fn forbid_together(&mut self, nogood: &[NodeId]) -> bool {
        let mut unchosen = nogood.iter().filter(|&&node| !self.is(node, true));
        match (unchosen.next(), unchosen.next()) {
            (None, _) => self.fail(None),
            (Some(&last), None) => self.assign(last, false, None),
            (Some(_), Some(_)) => true,
        }
    }

    fn is(&self, node: NodeId, is_chosen: bool) -> bool {
        steps::count(1);
        let value = self.by_node.get(&node);
        value.is_some_and(|value| value.is_chosen == is_chosen)
    }

    fn assign(&mut self, node: NodeId, is_chosen: bool, reason: Option<RuleId>) -> bool {
        steps::count(1);
        if let Some(known) = self.by_node.get(&node) {
            return known.is_chosen == is_chosen || self.fail(reason);
        }
        self.by_node.insert(node, Value { is_chosen, reason });
        self.trail.push(node);
        true
    }

    fn fail(&mut self, broken_rule: Option<RuleId>) -> bool {
        self.broken_rule = broken_rule;
        false
    }
}
