//! Rules as clauses. The only file that knows the SAT crate.

use std::collections::{HashMap, HashSet};

use batsat::{BasicCallbacks, BasicSolver, Lit, SolverInterface, SolverOpts, lbool};

use super::problem::{List, Node, Problem, Rule};
use crate::plan::{Budget, Result};

/// Something that a question can take for granted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Switch(Lit);

pub struct Sat<'a> {
    solver: BasicSolver,
    problem: &'a Problem,
    budget: &'a Budget,
    nodes: HashMap<Node, Lit>,
    /// Each implies that one of its list is chosen. Many bundles share a list, which is thus written once.
    lists: HashMap<List, Lit>,
}

impl<'a> Sat<'a> {
    pub fn new(problem: &'a Problem, budget: &'a Budget) -> Self {
        let (mut callbacks, shared) = (BasicCallbacks::new(), budget.clone());
        // It is asked before every decision, which is too often to read the clock.
        let calls = std::cell::Cell::new(0u8);
        callbacks.set_stop(move || {
            let is_spent = calls.get() == u8::MAX && shared.is_spent();
            calls.set(calls.get().wrapping_add(u8::from(!is_spent)));
            is_spent
        });
        let solver = BasicSolver::new(SolverOpts::default(), callbacks);
        Self {
            solver,
            problem,
            budget,
            nodes: HashMap::new(),
            lists: HashMap::new(),
        }
    }

    pub fn enforce(&mut self, rule: usize) {
        self.encode(rule, None);
    }

    /// Makes the rule hold only when its switch is on.
    pub fn offer(&mut self, rule: usize) -> Switch {
        let switch = self.fresh();
        self.encode(rule, Some(switch));
        Switch(switch)
    }

    pub fn chosen(&mut self, node: Node) -> Switch {
        Switch(self.node(node))
    }

    pub fn one_of(&mut self, nodes: &[Node]) -> Switch {
        let switch = self.fresh();
        let mut clause: Vec<Lit> = nodes
            .iter()
            .map(|&node| self.node(node))
            .chain([!switch])
            .collect();
        self.solver.add_clause_reuse(&mut clause);
        Switch(switch)
    }

    /// `None` if there is a solution with these on. Otherwise some of them that cannot be on together.
    pub fn clash(&mut self, switches: &[Switch]) -> Result<Option<HashSet<Switch>>> {
        self.budget.check()?;
        let outcome = self
            .solver
            .solve_limited(&switches.iter().map(|switch| switch.0).collect::<Vec<_>>());
        if outcome == lbool::TRUE {
            Ok(None)
        } else if outcome == lbool::FALSE {
            Ok(Some(
                self.solver
                    .unsat_core()
                    .iter()
                    .map(|&literal| Switch(!literal))
                    .collect(),
            ))
        } else {
            Err(self.budget.refusal())
        }
    }

    fn encode(&mut self, rule: usize, switch: Option<Lit>) {
        let mut clause = match self.problem.rules[rule] {
            Rule::Subscription(list) => vec![self.list(list)],
            Rule::Loose(node) => vec![self.node(node)],
            Rule::Requires(node, list) => vec![!self.node(node), self.list(list)],
            Rule::Deprecated(node) => vec![!self.node(node)],
            Rule::Exclusive(ref nodes) => return self.at_most_one(nodes, switch),
        };
        clause.extend(switch.map(|switch| !switch));
        self.solver.add_clause_reuse(&mut clause);
    }

    /// The sequential encoding, whose size follows the number of nodes and not its square.
    fn at_most_one(&mut self, nodes: &[Node], switch: Option<Lit>) {
        let mut earlier = self.node(nodes[0]);
        for &node in &nodes[1..] {
            let (this, so_far) = (self.node(node), self.fresh());
            self.solver.add_clause_reuse(
                &mut [earlier, this]
                    .into_iter()
                    .chain(switch)
                    .map(|it| !it)
                    .collect(),
            );
            self.solver.add_clause_reuse(&mut vec![!earlier, so_far]);
            self.solver.add_clause_reuse(&mut vec![!this, so_far]);
            earlier = so_far;
        }
    }

    fn node(&mut self, node: Node) -> Lit {
        *self
            .nodes
            .entry(node)
            .or_insert_with(|| Lit::new(self.solver.new_var_default(), true))
    }

    fn list(&mut self, list: List) -> Lit {
        if let Some(&known) = self.lists.get(&list) {
            return known;
        }
        let Switch(literal) = self.one_of(&self.problem.lists[list]);
        self.lists.insert(list, literal);
        literal
    }

    fn fresh(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }
}
