//! Finds the cheapest way of a whole namespace through the releases.
//!
//! This is a best-first search, whose estimate is the sum of the operators' outlooks. From each
//! state it first makes the move that the outlooks advise. Only if that turns out dearer than they
//! said does it come back and try the other channels.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use super::cost::Cost;
use super::error::Result;
use super::outlook::Outlooks;
use super::round::{Approval, Namespace, Refusal};
use super::state::{Move, State};

/// The search of one namespace gives up on alternatives after this many rounds of the resolver.
const MAX_ROUNDS: usize = 2000;
/// Beyond this many combinations of channels, only one operator at a time leaves the advised one.
const MAX_COMBINATIONS: usize = 64;

/// A channel for each operator of a state.
type Channels = Vec<Option<String>>;

/// The search of one namespace, and what it has learnt on the way.
pub struct Search<'n, 'a> {
    namespace: &'n Namespace<'a>,
    pub outlooks: Outlooks<'a>,
    /// For each package, this has why an advised upgrade failed, and the index of the release.
    pub refusals: HashMap<String, Vec<(usize, Refusal)>>,
    /// Whether a limit has kept it from trying some alternative.
    pub has_hit_limit: bool,
    round_count: usize,
}

/// A state that the search has reached.
struct Node<'a> {
    state: State<'a>,
    cost: Cost,
    /// The index of the node before it, and the move from there.
    origin: Option<(usize, Move<'a>)>,
}

/// The moves that are yet to be made from a node. The advised one comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Pending {
    Advised,
    Alternatives,
}

impl<'n, 'a> Search<'n, 'a> {
    pub fn new(namespace: &'n Namespace<'a>) -> Self {
        let targets = namespace.request.cluster.target_namespaces;
        Self {
            namespace,
            outlooks: Outlooks::new(namespace.releases, targets, namespace.budget),
            refusals: HashMap::new(),
            has_hit_limit: false,
            round_count: 0,
        }
    }

    /// Returns the moves from the start to the end of the last release.
    pub fn run(&mut self, start: &State<'a>) -> Result<Vec<Move<'a>>> {
        let mut nodes = vec![Node {
            state: start.clone(),
            cost: Cost::default(),
            origin: None,
        }];
        let mut queue = BinaryHeap::from([Reverse((self.estimate(start)?, Pending::Advised, 0))]);
        let mut visited = HashSet::new();
        while let Some(Reverse((estimate, pending, index))) = queue.pop()
            && self.round_count < MAX_ROUNDS
        {
            let state = nodes[index].state.clone();
            if self.is_complete(&state) {
                return Ok(moves_to(index, &nodes));
            }
            let moves = match pending {
                Pending::Advised if !visited.insert(state.key()) => continue,
                Pending::Advised => {
                    queue.push(Reverse((estimate, Pending::Alternatives, index)));
                    Vec::from_iter(self.advised_move(&state)?)
                }
                Pending::Alternatives => self.alternative_moves(&state)?,
            };
            for step in moves {
                let cost = nodes[index].cost + self.cost_of(&step);
                let estimate = cost + self.estimate(&step.after)?;
                queue.push(Reverse((estimate, Pending::Advised, nodes.len())));
                nodes.push(Node {
                    state: step.after.clone(),
                    cost,
                    origin: Some((index, step)),
                });
            }
        }
        self.has_hit_limit = true;
        self.follow_advice(start)
    }

    /// Makes the advised moves for as long as they get each release's work done, with no search.
    fn follow_advice(&mut self, start: &State<'a>) -> Result<Vec<Move<'a>>> {
        let mut moves = Vec::new();
        let mut visited = HashSet::new();
        let mut state = start.clone();
        while !self.is_complete(&state) {
            let before = self.estimate(&state)?;
            let step = match self.advised_move(&state)? {
                Some(step)
                    if self.estimate(&step.after)? < before && visited.insert(step.after.key()) =>
                {
                    step
                }
                _ => self.end_release(&state)?,
            };
            state = step.after.clone();
            moves.push(step);
        }
        Ok(moves)
    }

    fn is_complete(&self, state: &State<'a>) -> bool {
        state.release == self.namespace.releases.len()
    }

    fn estimate(&mut self, state: &State<'a>) -> Result<Cost> {
        let mut sum = Cost::default();
        for operator in state.active_operators() {
            sum = sum + self.outlooks.of(operator, state.release)?.cost;
        }
        Ok(sum)
    }

    fn cost_of(&self, step: &Move<'a>) -> Cost {
        let mut cost = Cost::default();
        if step.round.is_some() {
            cost = Cost::install_plan(self.namespace.releases.len() - step.before.release);
        }
        for (before, after) in step.before.operators.iter().zip(&step.after.operators) {
            cost = cost + Cost::switch(before.channel(), after.channel());
            if let (None, Some(release)) = (before.blocked_at, after.blocked_at) {
                cost = cost + Cost::blocked_at(release);
            }
        }
        cost
    }

    /// Approves an InstallPlan if some operator is due for an upgrade, or else ends the release.
    fn advised_move(&mut self, state: &State<'a>) -> Result<Option<Move<'a>>> {
        let mut due = Vec::new();
        for operator in state.active_operators() {
            if self.outlooks.of(operator, state.release)?.upgrades_now {
                due.push(operator);
            }
        }
        if due.is_empty() {
            return self.end_release(state).map(Some);
        }
        let channels = self.advised_channels(state)?;
        let approval = self.approve(state, &channels)?;
        for operator in due {
            let refusal = match &approval {
                Approval::Refused(refusal) => Some(refusal.clone()),
                Approval::Installed(_, round) | Approval::Unchanged(round) => {
                    Refusal::held_back(round, operator)
                }
            };
            let known = self.refusals.entry(operator.package().to_owned());
            known
                .or_default()
                .extend(refusal.map(|refusal| (state.release, refusal)));
        }
        Ok(into_move(state, approval))
    }

    fn alternative_moves(&mut self, state: &State<'a>) -> Result<Vec<Move<'a>>> {
        let mut moves = vec![self.end_release(state)?];
        for channels in self.channel_combinations(state)? {
            let approval = self.approve(state, &channels)?;
            moves.extend(into_move(state, approval));
        }
        Ok(moves)
    }

    fn approve(&mut self, state: &State<'a>, channels: &Channels) -> Result<Approval<'a>> {
        self.round_count += 1;
        self.namespace.approve(&state.with_channels(channels))
    }

    fn end_release(&mut self, state: &State<'a>) -> Result<Move<'a>> {
        let mut after = state.clone();
        for operator in after.operators.iter_mut().filter(|own| own.is_active()) {
            *operator = self.outlooks.leave(operator, state.release)?;
        }
        after.release += 1;
        Ok(Move {
            before: state.clone(),
            after,
            round: None,
        })
    }

    fn advised_channels(&mut self, state: &State<'a>) -> Result<Channels> {
        let mut channels = Vec::new();
        for operator in &state.operators {
            channels.push(if operator.is_active() {
                self.outlooks.of(operator, state.release)?.channel
            } else {
                operator.channel.clone()
            });
        }
        Ok(channels)
    }

    fn channel_combinations(&mut self, state: &State<'a>) -> Result<Vec<Channels>> {
        let advised = self.advised_channels(state)?;
        let release = &self.namespace.releases[state.release];
        let mut combinations = vec![advised.clone()];
        for (index, operator) in state.operators.iter().enumerate() {
            if !operator.is_active() {
                continue;
            }
            let graph = release.graph_of(&operator.subscription)?;
            let mut others = graph.choices(operator.channel());
            others.retain(|channel| *channel != advised[index]);
            let mut base_count = combinations.len();
            if base_count > 1
                && !others.is_empty()
                && base_count * (others.len() + 1) > MAX_COMBINATIONS
            {
                self.has_hit_limit = true;
                base_count = 1;
            }
            for channel in others {
                for base in 0..base_count {
                    let mut combination = combinations[base].clone();
                    combination[index].clone_from(&channel);
                    combinations.push(combination);
                }
            }
        }
        Ok(combinations)
    }
}

fn into_move<'a>(before: &State<'a>, approval: Approval<'a>) -> Option<Move<'a>> {
    let Approval::Installed(after, round) = approval else {
        return None;
    };
    Some(Move {
        before: before.clone(),
        after,
        round: Some(round),
    })
}

fn moves_to<'a>(last: usize, nodes: &[Node<'a>]) -> Vec<Move<'a>> {
    let origins = std::iter::successors(nodes[last].origin.as_ref(), |(index, _)| {
        nodes[*index].origin.as_ref()
    });
    let mut moves: Vec<Move<'a>> = origins.map(|(_, step)| step.clone()).collect();
    moves.reverse();
    moves
}
