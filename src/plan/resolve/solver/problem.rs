//! What a solution must satisfy, with every name gone: entries, candidate lists and rules are ids.

use std::collections::HashMap;

/// Identifies something that can be chosen: a channel entry or an installed CSV.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub usize);

/// Identifies the candidates of one Subscription or one requirement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ListId(pub usize);

/// Identifies a rule of a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RuleId(usize);

/// A condition on the set of chosen nodes.
#[derive(Clone, Debug)]
pub enum Rule {
    /// One of a Subscription's candidates is chosen.
    Subscription(ListId),
    /// An installed CSV that has no Subscription is chosen, since nothing would replace it. An
    /// explanation also uses this rule to hold an earlier pick in place.
    Unsubscribed(NodeId),
    /// If the node is chosen, so is one of the list.
    Requires(NodeId, ListId),
    /// At most one of the nodes is chosen. One that is listed twice never is.
    AtMostOne(Vec<NodeId>),
    /// The node has `olm.deprecated`, and is not chosen.
    Deprecated(NodeId),
}

impl Rule {
    /// Tells whether the rule asks for something outright. Choosing nothing meets all the others.
    pub fn is_root(&self) -> bool {
        matches!(self, Self::Subscription(_) | Self::Unsubscribed(_))
    }
}

/// What OLM's search starts from.
#[derive(Default)]
pub struct Roots {
    pub unsubscribed: Vec<NodeId>,
    /// The lists that start the queue: one for each Subscription, and those of each unsubscribed
    /// CSV together. OLM takes them in a random order.
    pub lists: Vec<Vec<ListId>>,
}

impl Roots {
    /// Returns the positions in `lists`, in rising order.
    pub fn given_order(&self) -> Vec<usize> {
        (0..self.lists.len()).collect()
    }
}

/// The candidates and the rules of one round. Ids count from 0, in the order of adding.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    lists: Vec<Vec<NodeId>>,
    /// For each node, the lists of its requirements.
    requirements: Vec<Vec<ListId>>,
    rules: Vec<Rule>,
}

impl Problem {
    /// Adds a list of candidates, the most preferred first.
    pub fn add_list(&mut self, candidates: Vec<NodeId>) -> ListId {
        self.lists.push(candidates);
        ListId(self.lists.len() - 1)
    }

    /// Adds the next node, with a rule for each of its requirements.
    pub fn add_node(&mut self, requirements: Vec<ListId>) {
        let node = NodeId(self.node_count());
        for &list in &requirements {
            self.add_rule(Rule::Requires(node, list));
        }
        self.requirements.push(requirements);
    }

    pub fn add_rule(&mut self, rule: Rule) -> RuleId {
        self.rules.push(rule);
        RuleId(self.rules.len() - 1)
    }

    pub fn node_count(&self) -> usize {
        self.requirements.len()
    }

    /// Returns the nodes of a list, the most preferred first.
    pub fn candidates(&self, list: ListId) -> &[NodeId] {
        &self.lists[list.0]
    }

    /// Returns the lists of a node's requirements, in property order.
    pub fn requirements(&self, node: NodeId) -> &[ListId] {
        &self.requirements[node.0]
    }

    pub fn rule(&self, rule: RuleId) -> &Rule {
        &self.rules[rule.0]
    }

    pub fn rule_ids(&self) -> impl Iterator<Item = RuleId> {
        (0..self.rules.len()).map(RuleId)
    }

    pub fn roots(&self, rules: &[RuleId]) -> Roots {
        let mut roots = Roots::default();
        for &rule in rules {
            match *self.rule(rule) {
                Rule::Subscription(list) => roots.lists.push(vec![list]),
                Rule::Unsubscribed(node) => {
                    roots.unsubscribed.push(node);
                    let lists = self.requirements(node);
                    if !lists.is_empty() {
                        roots.lists.push(lists.to_vec());
                    }
                }
                Rule::Requires(..) | Rule::AtMostOne(_) | Rule::Deprecated(_) => {}
            }
        }
        roots
    }

    /// Returns the same problem, but with one candidate of a list preferred to the others.
    pub fn preferring(&self, list: ListId, candidate: NodeId) -> Self {
        let mut changed = self.clone();
        changed.lists[list.0].sort_by_key(|&node| node != candidate);
        changed
    }

    /// Returns the same problem, but its nodes have only the requirements that are among `rules`.
    pub fn with_requirements_in(&self, rules: &[RuleId]) -> Self {
        let mut changed = self.clone();
        changed.requirements.fill(Vec::new());
        for &rule in rules {
            if let Rule::Requires(node, list) = *self.rule(rule) {
                changed.requirements[node.0].push(list);
            }
        }
        changed
    }

    /// Splits the rules into components that share no node, and so can be solved apart.
    /// Components that ask for nothing are left out.
    pub fn components(&self) -> Vec<Vec<RuleId>> {
        // The members of the sets are the nodes, followed by the lists.
        let list_member = |list: ListId| self.node_count() + list.0;
        let mut sets = DisjointSets::new(self.node_count() + self.lists.len());
        for (index, nodes) in self.lists.iter().enumerate() {
            for node in nodes {
                sets.union(node.0, list_member(ListId(index)));
            }
        }
        for rule in &self.rules {
            match rule {
                Rule::Requires(node, list) => sets.union(node.0, list_member(*list)),
                Rule::AtMostOne(nodes) => {
                    for node in nodes {
                        sets.union(node.0, nodes[0].0);
                    }
                }
                Rule::Subscription(_) | Rule::Unsubscribed(_) | Rule::Deprecated(_) => {}
            }
        }

        let mut components: Vec<Vec<RuleId>> = Vec::new();
        let mut index_by_set = HashMap::new();
        for rule in self.rule_ids() {
            let member = match self.rule(rule) {
                Rule::Subscription(list) => list_member(*list),
                Rule::Unsubscribed(node) | Rule::Requires(node, _) | Rule::Deprecated(node) => {
                    node.0
                }
                Rule::AtMostOne(nodes) => nodes[0].0,
            };
            let index = *index_by_set.entry(sets.find(member)).or_insert_with(|| {
                components.push(Vec::new());
                components.len() - 1
            });
            components[index].push(rule);
        }
        components.retain(|rules| rules.iter().any(|&rule| self.rule(rule).is_root()));
        components
    }
}

/// A union-find structure, with path halving.
struct DisjointSets {
    parents: Vec<usize>,
}

impl DisjointSets {
    fn new(size: usize) -> Self {
        Self {
            parents: (0..size).collect(),
        }
    }

    fn find(&mut self, mut member: usize) -> usize {
        while self.parents[member] != member {
            self.parents[member] = self.parents[self.parents[member]];
            member = self.parents[member];
        }
        member
    }

    fn union(&mut self, a: usize, b: usize) {
        let root_a = self.find(a);
        let root_b = self.find(b);
        self.parents[root_a] = root_b;
    }
}
