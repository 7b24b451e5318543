//! Encodes rules as clauses. This is the only file that knows the SAT crate.

use std::cell::Cell;
use std::collections::{BTreeSet, HashMap, HashSet};

use batsat::{BasicCallbacks, BasicSolver, Lit, SolverInterface, SolverOpts, lbool};

use super::problem::{ListId, NodeId, Problem, Rule, RuleId};
use super::steps;
use crate::plan::budget::Budget;
use crate::plan::error::Result;

/// The solver asks whether to stop before every decision, which is too often to read the clock.
const DECISIONS_PER_BUDGET_CHECK: u32 = 256;

/// A literal that is assumed to be true for one solve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Assumption(Lit);

/// The first of some picks that no solution has together with those before it.
pub struct DeadEnd {
    pub position: usize,
    /// Some of the earlier picks, which are enough to rule it out.
    pub ruled_out_by: Vec<NodeId>,
}

/// An incremental SAT solver over some of a problem's rules.
pub struct Sat<'a> {
    solver: BasicSolver,
    problem: &'a Problem,
    budget: &'a Budget,
    node_literals: HashMap<NodeId, Lit>,
    /// Each implies that one of its list is chosen. Many bundles share a list, which is thus
    /// encoded once.
    list_literals: HashMap<ListId, Lit>,
    /// The nodes that a model should have, with no others, as far as the rules let it.
    start: Option<&'a HashSet<NodeId>>,
    /// Whether the solver decides on nodes alone. That is enough: once they have values, any other
    /// literal that is left can be false. Deciding on one can force nodes away from `start`, or rule
    /// out a whole package and so cost a conflict for each link of a chain.
    decides_only_nodes: bool,
}

impl<'a> Sat<'a> {
    pub fn new(problem: &'a Problem, budget: &'a Budget) -> Self {
        Self {
            solver: BasicSolver::new(SolverOpts::default(), stop_when_spent(budget.clone())),
            problem,
            budget,
            node_literals: HashMap::new(),
            list_literals: HashMap::new(),
            start: None,
            decides_only_nodes: false,
        }
    }

    /// Makes a solver in which the rules hold in every solve.
    pub fn with_rules(problem: &'a Problem, rules: &[RuleId], budget: &'a Budget) -> Self {
        let mut sat = Self {
            decides_only_nodes: true,
            ..Self::new(problem, budget)
        };
        for &rule in rules {
            sat.add_rule(rule);
        }
        sat.add_shared_requirements(rules);
        sat
    }

    /// Makes a solver whose models differ little from `start`.
    pub fn near(start: &'a HashSet<NodeId>, problem: &'a Problem, budget: &'a Budget) -> Self {
        Self {
            start: Some(start),
            decides_only_nodes: true,
            ..Self::new(problem, budget)
        }
    }

    /// Makes the rule hold in every solve.
    pub fn add_rule(&mut self, rule: RuleId) {
        self.encode(rule, None);
    }

    /// Makes the rule hold in the solves that are given the returned assumption.
    pub fn add_optional_rule(&mut self, rule: RuleId) -> Assumption {
        let guard = self.new_literal();
        self.encode(rule, Some(guard));
        Assumption(guard)
    }

    /// Returns the assumption that the node is chosen.
    pub fn chosen(&mut self, node: NodeId) -> Assumption {
        Assumption(self.node_literal(node))
    }

    /// Returns the assumption that at least one of the nodes is chosen.
    pub fn any_chosen(&mut self, nodes: &[NodeId]) -> Assumption {
        let guard = self.new_literal();
        let clause = nodes.iter().map(|&node| self.node_literal(node)).collect();
        self.add_clause(clause, Some(guard));
        Assumption(guard)
    }

    /// Returns some of the assumptions that cannot hold together, or `None` if there is a solution
    /// in which all do. The core need not be minimal.
    pub fn unsat_core(
        &mut self,
        assumptions: &[Assumption],
    ) -> Result<Option<HashSet<Assumption>>> {
        self.budget.check()?;
        let literals: Vec<Lit> = assumptions.iter().map(|assumption| assumption.0).collect();
        let earlier_propagations = self.solver.num_propagations();
        let outcome = self.solver.solve_limited(&literals);
        steps::count(self.solver.num_vars() as usize);
        steps::count((self.solver.num_propagations() - earlier_propagations) as usize);
        if outcome == lbool::TRUE {
            Ok(None)
        } else if outcome == lbool::FALSE {
            let negated = self.solver.unsat_core().iter();
            Ok(Some(negated.map(|&literal| Assumption(!literal)).collect()))
        } else {
            Err(self.budget.refusal())
        }
    }

    /// Returns each node that the solver knows, in no order, and whether the solution that was just
    /// found has it.
    pub fn model(&self) -> impl Iterator<Item = (NodeId, bool)> {
        let literals = self.node_literals.iter();
        literals.map(|(&node, &literal)| (node, self.solver.value_lit(literal) == lbool::TRUE))
    }

    /// Returns `None` if some solution has all the picks. The rules must be satisfiable.
    pub fn first_dead_end(&mut self, picks: &[NodeId]) -> Result<Option<DeadEnd>> {
        let assumptions: Vec<Assumption> = picks.iter().map(|&node| self.chosen(node)).collect();
        let Some((position, core)) = self.first_to_fail(&[], &assumptions)? else {
            return Ok(None);
        };
        let mut ruled_out_by = picks[..position].to_vec();
        ruled_out_by.retain(|&node| core.contains(&self.chosen(node)));
        Ok(Some(DeadEnd {
            position,
            ruled_out_by,
        }))
    }

    /// Returns the first of the lists that no solution meets together with the picks, unless the
    /// lists before it conflict among themselves. Some solution must have the picks.
    pub fn unsatisfiable_list(
        &mut self,
        lists: &[ListId],
        picks: &[NodeId],
    ) -> Result<Option<ListId>> {
        let mut given: Vec<Assumption> = picks.iter().map(|&node| self.chosen(node)).collect();
        let are_met: Vec<Assumption> = lists
            .iter()
            .map(|&list| Assumption(self.list_literal(list)))
            .collect();
        let Some((position, _)) = self.first_to_fail(&given, &are_met)? else {
            return Ok(None);
        };
        given.push(are_met[position]);
        Ok(self.unsat_core(&given)?.map(|_| lists[position]))
    }

    /// Returns the position of the first assumption that cannot hold with `given` and with those
    /// before it, and a core of that conflict. Some solution must have `given`.
    fn first_to_fail(
        &mut self,
        given: &[Assumption],
        assumptions: &[Assumption],
    ) -> Result<Option<(usize, HashSet<Assumption>)>> {
        if assumptions.is_empty() {
            return Ok(None);
        }
        let Some(mut core) = self.unsat_core(&[given, assumptions].concat())? else {
            return Ok(None);
        };
        // Bisect between a number of assumptions that can hold and a number that cannot.
        let mut feasible = 0;
        let mut infeasible = assumptions.len();
        while feasible + 1 < infeasible {
            let middle = feasible.midpoint(infeasible);
            match self.unsat_core(&[given, &assumptions[..middle]].concat())? {
                Some(found) => {
                    core = found;
                    infeasible = middle;
                }
                None => feasible = middle,
            }
        }
        Ok(Some((feasible, core)))
    }

    /// States that what all of a list's candidates require is needed whenever the list is.
    ///
    /// That follows from the rules, but the solver would take a conflict and a fresh start to learn
    /// it for each link of a chain, which is quadratic.
    fn add_shared_requirements(&mut self, rules: &[RuleId]) {
        let problem = self.problem;
        let mut requirements = HashSet::new();
        for &rule in rules {
            if let Rule::Requires(node, list) = *problem.rule(rule) {
                requirements.insert((node, list));
            }
        }
        for list in BTreeSet::from_iter(self.list_literals.keys().copied()) {
            let candidates = problem.candidates(list);
            let Some(&first) = candidates.first() else {
                continue;
            };
            for &required in problem.requirements(first) {
                if candidates
                    .iter()
                    .all(|&node| requirements.contains(&(node, required)))
                {
                    let clause = vec![!self.list_literal(list), self.list_literal(required)];
                    self.add_clause(clause, None);
                }
            }
        }
    }

    fn encode(&mut self, rule: RuleId, guard: Option<Lit>) {
        let clause = match *self.problem.rule(rule) {
            Rule::Subscription(list) => vec![self.list_literal(list)],
            Rule::Unsubscribed(node) => vec![self.node_literal(node)],
            Rule::Requires(node, list) => vec![!self.node_literal(node), self.list_literal(list)],
            Rule::Deprecated(node) => vec![!self.node_literal(node)],
            Rule::AtMostOne(ref nodes) => return self.encode_at_most_one(nodes, guard),
        };
        self.add_clause(clause, guard);
    }

    /// Uses the sequential encoding, whose size follows the number of nodes and not its square.
    fn encode_at_most_one(&mut self, nodes: &[NodeId], guard: Option<Lit>) {
        let mut any_earlier = self.node_literal(nodes[0]);
        for &node in &nodes[1..] {
            let this = self.node_literal(node);
            let any_so_far = self.new_literal();
            self.add_clause(vec![!any_earlier, !this], guard);
            self.add_clause(vec![!any_earlier, any_so_far], None);
            self.add_clause(vec![!this, any_so_far], None);
            any_earlier = any_so_far;
        }
    }

    /// A clause that has a guard need hold only while the guard is true.
    fn add_clause(&mut self, mut clause: Vec<Lit>, guard: Option<Lit>) {
        if let Some(guard) = guard {
            clause.push(!guard);
        }
        self.solver.add_clause_reuse(&mut clause);
    }

    fn node_literal(&mut self, node: NodeId) -> Lit {
        if let Some(&known) = self.node_literals.get(&node) {
            return known;
        }
        let first_value = match self.start {
            Some(start) => lbool::new(start.contains(&node)),
            None => lbool::UNDEF,
        };
        let literal = Lit::new(self.solver.new_var(first_value, true), true);
        self.node_literals.insert(node, literal);
        literal
    }

    fn list_literal(&mut self, list: ListId) -> Lit {
        if let Some(&known) = self.list_literals.get(&list) {
            return known;
        }
        let Assumption(literal) = self.any_chosen(self.problem.candidates(list));
        self.list_literals.insert(list, literal);
        literal
    }

    /// Makes a literal that stands for no node.
    fn new_literal(&mut self) -> Lit {
        let is_decided_on = !self.decides_only_nodes;
        Lit::new(self.solver.new_var(lbool::UNDEF, is_decided_on), true)
    }
}

fn stop_when_spent(budget: Budget) -> BasicCallbacks {
    let decisions = Cell::new(0);
    let mut callbacks = BasicCallbacks::new();
    callbacks.set_stop(move || {
        if decisions.get() < DECISIONS_PER_BUDGET_CHECK {
            decisions.set(decisions.get() + 1);
            return false;
        }
        // The count stays at its limit once the budget is spent, so every later call stops too.
        let is_spent = budget.is_spent();
        if !is_spent {
            decisions.set(0);
        }
        is_spent
    });
    callbacks
}
