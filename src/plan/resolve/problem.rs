//! What a set of entries must satisfy, with every name gone: entries, lists of candidates and rules are numbers.

use std::collections::HashMap;

pub type Node = usize;
pub type List = usize;

#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// Each holds candidates, the most preferred first.
    pub lists: Vec<Vec<Node>>,
    /// For each node, the lists of its requirements, in property order.
    pub needs: Vec<Vec<List>>,
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
pub enum Rule {
    /// One of the list is chosen.
    Subscription(List),
    Loose(Node),
    /// If the node is chosen, so is one of the list.
    Requires(Node, List),
    /// At most one is chosen. One that is listed twice never is.
    Exclusive(Vec<Node>),
    Deprecated(Node),
}

impl Problem {
    /// The numbers of the rules, in groups that share no node, and so can be solved apart. Groups that ask for
    /// nothing are left out.
    pub fn components(&self) -> Vec<Vec<usize>> {
        // The sets are of nodes, and then of lists.
        let of_list = |list: List| self.needs.len() + list;
        let mut sets = Sets((0..of_list(self.lists.len())).collect());
        for (list, nodes) in self.lists.iter().enumerate() {
            nodes
                .iter()
                .for_each(|&node| sets.join(node, of_list(list)));
        }
        let member = |rule: &Rule| match rule {
            Rule::Subscription(list) => of_list(*list),
            Rule::Loose(node) | Rule::Requires(node, _) | Rule::Deprecated(node) => *node,
            Rule::Exclusive(nodes) => nodes[0],
        };
        for rule in &self.rules {
            match rule {
                Rule::Requires(node, list) => sets.join(*node, of_list(*list)),
                Rule::Exclusive(nodes) => nodes.iter().for_each(|&node| sets.join(node, nodes[0])),
                _ => {}
            }
        }
        let (mut components, mut by_root) = (Vec::<Vec<usize>>::new(), HashMap::new());
        for (number, rule) in self.rules.iter().enumerate() {
            let at = *by_root
                .entry(sets.root(member(rule)))
                .or_insert(components.len());
            components.resize(components.len().max(at + 1), Vec::new());
            components[at].push(number);
        }
        components.retain(|rules| rules.iter().any(|&rule| self.rules[rule].is_anchor()));
        components
    }
}

impl Rule {
    /// Whether it asks for something outright.
    pub fn is_anchor(&self) -> bool {
        matches!(self, Self::Subscription(_) | Self::Loose(_))
    }
}

/// Union-find.
struct Sets(Vec<usize>);

impl Sets {
    fn root(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a] = b;
    }
}
