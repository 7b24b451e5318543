//! The entries that one round can reach, and the rules among them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use super::channel::Channel;
use super::namespace::Namespace;
use super::problem::{List, Node, Problem, Rule};
use super::property::{Bundle, Meaning, Property};
use super::requirement::{Fault, Test};
use super::shelf::Shelf;
use super::{Failure, Stop, Subscription, olm_words};
use crate::model::names::Quoted;
use crate::plan::budget::at_most;
use crate::plan::chain::ChainError;
use crate::plan::{Error, Result};

const MOST_ENTRIES: usize = 100_000;
const MOST_CANDIDATES: usize = 2_000_000;

#[derive(Default)]
pub struct Universe {
    pub problem: Problem,
    /// For each node. The installed CSVs come first, in the namespace's order.
    pub entries: Vec<Entry>,
    /// For each list. Those of the subscriptions come first, in their order.
    pub purposes: Vec<Purpose>,
    /// For the number of each exclusive rule.
    pub exclusions: HashMap<usize, Exclusion>,
    nodes: HashMap<(usize, usize), Node>,
    /// By the requirement's property id, and the catalog of the bundle that has it.
    lists: HashMap<(usize, Option<usize>), List>,
    candidate_count: usize,
}

pub struct Entry {
    pub bundle: Rc<Bundle>,
    /// An installed CSV has none.
    pub channel: Option<Rc<Channel>>,
}

pub enum Purpose {
    Subscription {
        current: Option<Node>,
        missing: Option<Missing>,
    },
    Requirement {
        property: Rc<Property>,
        passed_over: Vec<String>,
    },
}

/// The first thing that a Subscription names and its catalog lacks.
#[derive(Clone, Copy)]
pub enum Missing {
    Catalog,
    Package,
    Channel,
    Bundle,
}

pub enum Exclusion {
    /// The `olm.package` or `olm.gvk` that they share.
    Property(Rc<Property>),
    /// A successor, and the CSV that it succeeds.
    Succession,
}

impl Universe {
    pub(super) fn new(shelf: &mut Shelf<'_>, namespace: &Namespace) -> Result<Self, Stop> {
        let mut universe = Self::default();
        let installed = namespace.installed.iter().map(|it| Entry {
            bundle: Rc::clone(&it.bundle),
            channel: None,
        });
        universe.entries.extend(installed);
        for (subscription, catalog) in &namespace.subscriptions {
            let current = namespace.find(&subscription.installed_csv);
            let (nodes, missing) =
                match universe.candidates(shelf, subscription, *catalog, current)? {
                    Ok(nodes) => (nodes, None),
                    Err(missing) => (Vec::new(), Some(missing)),
                };
            let list = universe.add_list(nodes, Purpose::Subscription { current, missing })?;
            universe.problem.rules.push(Rule::Subscription(list));
        }
        let loose = (0..namespace.installed.len())
            .filter(|&it| !namespace.is_subscribed(&universe.entries[it].bundle.name));
        let loose: Vec<Node> = loose.collect();
        universe
            .problem
            .rules
            .extend(loose.iter().copied().map(Rule::Loose));
        // Each requirement may add entries, whose own requirements follow.
        while universe.problem.needs.len() < universe.entries.len() {
            universe.add_requirements(shelf, &loose)?;
        }
        universe.add_exclusions();
        Ok(universe)
    }

    fn candidates(
        &mut self,
        shelf: &mut Shelf<'_>,
        subscription: &Subscription,
        catalog: Option<usize>,
        current: Option<Node>,
    ) -> Result<Result<Vec<Node>, Missing>, Stop> {
        let Subscription {
            package,
            channel,
            starting_csv,
            ..
        } = subscription;
        let Some(catalog) = catalog else {
            return Ok(Err(Missing::Catalog));
        };
        let channels = shelf.channels(catalog, package, channel)?;
        if channels.is_empty() {
            let has_package =
                !channel.is_empty() && !shelf.outline(catalog, package)?.channels.is_empty();
            return Ok(Err(if has_package {
                Missing::Channel
            } else {
                Missing::Package
            }));
        }
        // With no channel named, a bundle stands for its entries in all of them.
        let twins = |bundle: &str| -> Vec<(&Rc<Channel>, usize)> {
            channels
                .iter()
                .flat_map(|it| it.entries_of(bundle).iter().map(move |&index| (it, index)))
                .collect()
        };
        let mut kept = Vec::new();
        if current.is_none() && !starting_csv.is_empty() {
            kept = twins(starting_csv);
            if kept.is_empty() {
                return Ok(Err(Missing::Bundle));
            }
        } else {
            let mut seen = HashSet::new();
            for channel in &channels {
                let offered = match current {
                    Some(node) => channel.successors(&self.entries[node].bundle)?,
                    None => channel.order()?.to_vec(),
                };
                for name in offered
                    .into_iter()
                    .map(|index| &channel.bundles[index].name)
                    .filter(|&it| seen.insert(it))
                {
                    let mut entries = twins(name);
                    entries.sort_by_key(|(other, _)| other.id != channel.id);
                    kept.append(&mut entries);
                }
            }
        }
        Ok(Ok(kept
            .into_iter()
            .map(|(channel, index)| self.node(channel, index))
            .chain(current)
            .collect()))
    }

    /// Of the first node whose requirements are not in yet.
    fn add_requirements(&mut self, shelf: &mut Shelf<'_>, loose: &[Node]) -> Result<(), Stop> {
        shelf.budget.check()?;
        let node = self.problem.needs.len();
        let (bundle, catalog) = (
            Rc::clone(&self.entries[node].bundle),
            self.entries[node].catalog(),
        );
        let (mut needs, mut seen) = (Vec::new(), HashSet::new());
        for property in bundle
            .properties
            .iter()
            .filter(|it| it.meaning == Meaning::Requirement && seen.insert(it.id))
        {
            if let Some(&list) = self.lists.get(&(property.id, catalog)) {
                needs.push(list);
                continue;
            }
            let test = property
                .test()
                .map_err(|fault| malformed(&bundle, property, fault))?;
            let (mut nodes, mut passed_over) =
                (self.installed_candidates(shelf, test, loose)?, Vec::new());
            for source in catalog
                .into_iter()
                .chain((0..shelf.catalogs.len()).filter(|&other| Some(other) != catalog))
            {
                let offers = shelf.offers(source, property, test)?;
                nodes.extend(
                    offers
                        .entries
                        .iter()
                        .map(|(channel, index)| self.node(channel, *index)),
                );
                passed_over.extend(
                    offers
                        .passed_over
                        .iter()
                        .filter(|_| nodes.is_empty())
                        .cloned(),
                );
            }
            let list = self.add_list(
                nodes,
                Purpose::Requirement {
                    property: Rc::clone(property),
                    passed_over,
                },
            )?;
            self.lists.insert((property.id, catalog), list);
            needs.push(list);
        }
        self.problem
            .rules
            .extend(needs.iter().map(|&list| Rule::Requires(node, list)));
        self.problem
            .rules
            .extend(bundle.is_deprecated().then_some(Rule::Deprecated(node)));
        self.problem.needs.push(needs);
        Ok(())
    }

    /// OLM orders the installed CSVs as one channel for each package, with no edges, and sees one loose CSV in each.
    fn installed_candidates(
        &self,
        shelf: &Shelf<'_>,
        test: &Test,
        loose: &[Node],
    ) -> Result<Vec<Node>, Stop> {
        let mut packages: BTreeMap<&str, Vec<Node>> = BTreeMap::new();
        for (node, entry) in self
            .entries
            .iter()
            .enumerate()
            .take_while(|(_, entry)| entry.channel.is_none())
        {
            if test.passes(&entry.bundle, &shelf.cel)? {
                let nodes = packages.entry(&entry.bundle.package).or_default();
                if !loose.contains(&node) || !nodes.iter().any(|other| loose.contains(other)) {
                    nodes.push(node);
                }
            }
        }
        if let Some((package, nodes)) = packages.iter().find(|(_, nodes)| nodes.len() > 1) {
            let names = nodes.iter().map(|&node| &self.entries[node].bundle.name);
            let error =
                ChainError::SeveralHeads(names.map(|name| (name.clone(), name.clone())).collect());
            return Err(Stop::Abort(olm_words::unordered(package, "", &error)));
        }
        Ok(packages.into_values().flatten().collect())
    }

    /// Leaves out each rule that another implies, which is most: an API seldom has owners in two packages.
    fn add_exclusions(&mut self) {
        let (mut packages, mut apis) = (BTreeMap::new(), HashMap::new());
        for (node, entry) in self.entries.iter().enumerate() {
            for property in &entry.bundle.properties {
                match &property.meaning {
                    Meaning::Package(name, _) => packages
                        .entry(name)
                        .or_insert((property, Vec::new()))
                        .1
                        .push(node),
                    Meaning::Api(_) => apis
                        .entry(property.id)
                        .or_insert((property, Vec::new()))
                        .1
                        .push(node),
                    _ => {}
                }
            }
        }
        // Two spellings of one API are two properties.
        let mut owners = BTreeMap::new();
        for (property, nodes) in apis.into_values() {
            if let Meaning::Api(api) = &property.meaning {
                owners
                    .entry(api)
                    .or_insert((property, Vec::new()))
                    .1
                    .extend(nodes);
            }
        }
        let mut package_of = vec![None; self.entries.len()];
        for (number, (_, nodes)) in packages.values().enumerate() {
            nodes
                .iter()
                .for_each(|&node| package_of[node] = Some(number));
        }
        let is_implied = |nodes: &[Node]| {
            nodes.windows(2).all(|it| {
                it[0] != it[1]
                    && package_of[it[0]].is_some()
                    && package_of[it[0]] == package_of[it[1]]
            })
        };
        owners
            .values_mut()
            .for_each(|(_, nodes)| nodes.sort_unstable());
        let shared = packages
            .into_values()
            .chain(owners.into_values().filter(|(_, nodes)| !is_implied(nodes)));
        let mut all: Vec<_> = shared
            .map(|(property, nodes)| (Exclusion::Property(Rc::clone(property)), nodes))
            .collect();
        for (purpose, nodes) in self.purposes.iter().zip(&self.problem.lists) {
            if let Purpose::Subscription {
                current: Some(current),
                ..
            } = *purpose
            {
                let pairs = nodes
                    .iter()
                    .filter(|&&node| node != current)
                    .map(|&node| vec![node, current]);
                all.extend(
                    pairs
                        .filter(|pair| !is_implied(pair))
                        .map(|pair| (Exclusion::Succession, pair)),
                );
            }
        }
        let mut seen = HashSet::new();
        for (exclusion, nodes) in all
            .into_iter()
            .filter(|(_, nodes)| nodes.len() > 1 && seen.insert(nodes.clone()))
        {
            self.exclusions.insert(self.problem.rules.len(), exclusion);
            self.problem.rules.push(Rule::Exclusive(nodes));
        }
    }

    fn node(&mut self, channel: &Rc<Channel>, index: usize) -> Node {
        *self.nodes.entry((channel.id, index)).or_insert_with(|| {
            self.entries.push(Entry {
                bundle: Rc::clone(&channel.bundles[index]),
                channel: Some(Rc::clone(channel)),
            });
            self.entries.len() - 1
        })
    }

    fn add_list(&mut self, nodes: Vec<Node>, purpose: Purpose) -> Result<List> {
        self.candidate_count += nodes.len();
        at_most(
            MOST_ENTRIES,
            self.entries.len(),
            "reachable channel entries",
        )?;
        at_most(
            MOST_CANDIDATES,
            self.candidate_count,
            "candidates of all requirements together",
        )?;
        self.problem.lists.push(nodes);
        self.purposes.push(purpose);
        Ok(self.purposes.len() - 1)
    }

    /// Of a requirement's list.
    pub fn test(&self, list: List) -> Option<&Test> {
        match &self.purposes[list] {
            Purpose::Requirement { property, .. } => property.test().ok(),
            Purpose::Subscription { .. } => None,
        }
    }
}

impl Entry {
    pub fn catalog(&self) -> Option<usize> {
        self.channel.as_ref().map(|channel| channel.catalog)
    }
}

fn malformed(bundle: &Bundle, property: &Property, fault: &Fault) -> Stop {
    let subject = format!("the `{}` of {}", property.kind, Quoted(&bundle.name));
    match fault {
        Fault::Refused(cause) => {
            Error::OverBudget(format!("{subject} cannot be evaluated: {cause}")).into()
        }
        Fault::Malformed { prefix, cause } => Stop::Abort(Failure::abort(
            format!("{subject} is malformed: {cause}"),
            "mend that bundle or take it out: OLM gives up on any that it can reach, even one that it would not choose",
            format!("{prefix}{cause}"),
        )),
    }
}
