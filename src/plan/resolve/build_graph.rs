//! Finds everything that a round can reach, and states OLM's rules over it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use super::cache::CatalogCache;
use super::catalogs::CatalogId;
use super::channel::{ChannelEntry, ChannelId, EntryIndex, IndexedChannel};
use super::error::{Result, RoundError};
use super::graph::{CandidateGraph, Missing, Node, RequirementList, SubscriptionList};
use super::namespace::{ActiveSubscription, Namespace};
use super::outcome::abort::Abort;
use super::outcome::cause::Exclusion;
use super::solver::problem::{ListId, NodeId, Problem, Rule};
use crate::model::{Api, Meaning, Property, Requirement};
use crate::plan::budget::at_most;

const MAX_NODES: usize = 100_000;
const MAX_CANDIDATES: usize = 2_000_000;

/// Builds the graph of a namespace's next round.
pub fn build_graph<'n>(
    namespace: &'n Namespace,
    cache: &mut CatalogCache<'_>,
) -> Result<CandidateGraph<'n>, RoundError> {
    let mut builder = Builder::new(namespace, cache);
    for subscription in &namespace.subscriptions {
        builder.add_subscription(subscription)?;
    }
    builder.add_unsubscribed_csvs();
    // Each requirement may add nodes, whose own requirements follow.
    while builder.graph.problem.node_count() < builder.graph.nodes.len() {
        builder.add_requirements(NodeId(builder.graph.problem.node_count()))?;
    }
    let mut graph = builder.graph;
    let mut seen = HashSet::new();
    for (exclusion, nodes) in exclusions(&graph) {
        if nodes.len() > 1 && seen.insert(nodes.clone()) {
            let rule = graph.problem.add_rule(Rule::AtMostOne(nodes));
            graph.exclusions.insert(rule, exclusion);
        }
    }
    Ok(graph)
}

struct Builder<'n, 'b, 'c> {
    graph: CandidateGraph<'n>,
    cache: &'b mut CatalogCache<'c>,
    node_ids: HashMap<(ChannelId, EntryIndex), NodeId>,
    /// Bundles share a list if they state the same requirement and are in the same catalog, which
    /// OLM prefers to the others.
    list_ids: HashMap<(Arc<Property>, Option<CatalogId>), ListId>,
    unsubscribed: HashSet<NodeId>,
    installed_by_package: HashMap<&'n str, BTreeSet<NodeId>>,
    installed_by_api: HashMap<&'n Api, BTreeSet<NodeId>>,
    candidate_count: usize,
}

impl<'n, 'b, 'c> Builder<'n, 'b, 'c> {
    fn new(namespace: &'n Namespace, cache: &'b mut CatalogCache<'c>) -> Self {
        let installed = namespace.installed.iter().map(|csv| Node {
            bundle: Arc::clone(&csv.bundle),
            channel: None,
        });
        let graph = CandidateGraph {
            namespace,
            problem: Problem::default(),
            nodes: installed.collect(),
            subscription_lists: Vec::new(),
            requirement_lists: Vec::new(),
            exclusions: HashMap::new(),
        };
        let mut installed_by_package: HashMap<&str, BTreeSet<NodeId>> = HashMap::new();
        let mut installed_by_api: HashMap<&Api, BTreeSet<NodeId>> = HashMap::new();
        for (node, csv) in graph.installed_nodes().zip(&namespace.installed) {
            let of_package = installed_by_package.entry(&csv.bundle.package);
            of_package.or_default().insert(node);
            for meaning in csv.bundle.meanings() {
                if let Meaning::Package { name, .. } = meaning {
                    installed_by_package.entry(name).or_default().insert(node);
                } else if let Meaning::Provides(api) = meaning {
                    installed_by_api.entry(api).or_default().insert(node);
                }
            }
        }
        Self {
            graph,
            installed_by_package,
            installed_by_api,
            cache,
            node_ids: HashMap::new(),
            list_ids: HashMap::new(),
            unsubscribed: HashSet::new(),
            candidate_count: 0,
        }
    }

    fn add_subscription(&mut self, subscription: &'n ActiveSubscription) -> Result<(), RoundError> {
        let spec = &subscription.spec;
        let mut channels = Vec::new();
        if let Some(catalog) = subscription.catalog {
            match &spec.channel {
                Some(name) => channels.extend(self.cache.channel(catalog, &spec.package, name)?),
                None => channels = self.cache.channels(catalog, &spec.package)?,
            }
        }
        let installed = spec.installed_csv.as_deref();
        let installed = installed.and_then(|name| self.graph.namespace.find_installed(name));
        let mut description = SubscriptionList {
            subscription,
            channels,
            installed: installed.map(NodeId),
            missing: None,
        };
        description.missing = self.find_missing(&description)?;

        // What is missing fails the Subscription even if its operator is installed.
        let mut candidates = Vec::new();
        if description.missing.is_none() {
            for entry in self.subscription_entries(&description)? {
                candidates.push(self.node_id(&entry));
            }
            if let Some(installed) = description.installed {
                candidates.push(installed);
            }
        }
        let list = self.add_list(candidates)?;
        self.graph.problem.add_rule(Rule::Subscription(list));
        self.graph.subscription_lists.push(description);
        Ok(())
    }

    fn find_missing(&mut self, list: &SubscriptionList<'_>) -> Result<Option<Missing>> {
        let spec = &list.subscription.spec;
        let Some(catalog) = list.subscription.catalog else {
            return Ok(Some(Missing::Catalog));
        };
        if list.channels.is_empty() {
            let has_package = !self
                .cache
                .package(catalog, &spec.package)?
                .channels
                .is_empty();
            if has_package && spec.channel.is_some() {
                return Ok(Some(Missing::Channel));
            }
            return Ok(Some(Missing::Package));
        }
        if let Some(name) = list.starting_csv()
            && entries_named(&list.channels, name).is_empty()
        {
            return Ok(Some(Missing::StartingCsv));
        }
        Ok(None)
    }

    /// Returns the entries that a Subscription may install or upgrade to, the most preferred first.
    fn subscription_entries(
        &self,
        list: &SubscriptionList<'_>,
    ) -> Result<Vec<ChannelEntry>, Abort> {
        // No channel is ordered for a `startingCSV`, so it may name a skipped entry.
        if let Some(name) = list.starting_csv() {
            return Ok(entries_named(&list.channels, name));
        }
        let mut entries = Vec::new();
        let mut seen = HashSet::new();
        for channel in &list.channels {
            let indexes = match list.installed {
                Some(node) => channel.successors(&self.graph.node(node).bundle)?,
                None => channel.ordered_entries()?.to_vec(),
            };
            for index in indexes {
                let name = &channel.bundle(index).name;
                if seen.insert(name) {
                    // A bundle stands for its entries in all the channels that are followed.
                    let mut same_bundle = entries_named(&list.channels, name);
                    same_bundle.sort_by_key(|entry| entry.channel.id != channel.id);
                    entries.append(&mut same_bundle);
                }
            }
        }
        Ok(entries)
    }

    fn add_unsubscribed_csvs(&mut self) {
        let subscriptions = self.graph.namespace.subscriptions_by_csv();
        for node in self.graph.installed_nodes() {
            if !subscriptions.contains_key(self.graph.bundle_name(node)) {
                self.unsubscribed.insert(node);
                self.graph.problem.add_rule(Rule::Unsubscribed(node));
            }
        }
    }

    /// Adds a node to the problem. It must be the first that is not there yet.
    fn add_requirements(&mut self, node: NodeId) -> Result<(), RoundError> {
        self.cache.budget.check()?;
        let bundle = Arc::clone(&self.graph.node(node).bundle);
        let catalog = self.graph.node(node).catalog();
        let mut lists = Vec::new();
        let mut seen = HashSet::new();
        for property in &bundle.properties {
            if property.requirement().is_none() {
                continue;
            }
            let key = (Arc::clone(property), catalog);
            let list = match self.list_ids.get(&key) {
                Some(&known) => known,
                None => {
                    let Some(requirement) = self.cache.matcher.prepare(&bundle, property)? else {
                        continue;
                    };
                    let list = self.add_requirement_list(property, requirement, catalog)?;
                    self.list_ids.insert(key, list);
                    list
                }
            };
            if seen.insert(list) {
                lists.push(list);
            }
        }
        self.graph.problem.add_node(lists);
        if bundle.has_deprecated_property() {
            self.graph.problem.add_rule(Rule::Deprecated(node));
        }
        Ok(())
    }

    /// OLM prefers installed CSVs, then the dependent's own catalog, then the others in order.
    fn add_requirement_list(
        &mut self,
        property: &Arc<Property>,
        requirement: &Requirement,
        own_catalog: Option<CatalogId>,
    ) -> Result<ListId, RoundError> {
        let mut candidates = self.installed_providers(requirement)?;
        let mut skipped = Vec::new();
        let mut catalogs: Vec<CatalogId> = self.cache.catalogs.ids().collect();
        catalogs.sort_by_key(|&catalog| Some(catalog) != own_catalog);
        for catalog in catalogs {
            let providers = self.cache.providers(catalog, property, requirement)?;
            for entry in &providers.entries {
                candidates.push(self.node_id(entry));
            }
            skipped.extend(providers.skipped.iter().cloned());
        }
        self.graph.requirement_lists.push(RequirementList {
            requirement: requirement.clone(),
            skipped,
        });
        Ok(self.add_list(candidates)?)
    }

    /// OLM orders the installed CSVs as one channel for each package, with no edges, so two that
    /// meet one requirement abort the round. Of a package's unsubscribed CSVs it sees only one.
    fn installed_providers(
        &mut self,
        requirement: &Requirement,
    ) -> Result<Vec<NodeId>, RoundError> {
        let mut by_package: BTreeMap<&str, Vec<NodeId>> = BTreeMap::new();
        for node in self.installed_to_test(requirement) {
            let bundle = &self.graph.node(node).bundle;
            if !self.cache.matcher.matches(requirement, bundle)? {
                continue;
            }
            let nodes = by_package.entry(&bundle.package).or_default();
            let has_unsubscribed = nodes.iter().any(|other| self.unsubscribed.contains(other));
            if !(has_unsubscribed && self.unsubscribed.contains(&node)) {
                nodes.push(node);
            }
        }
        for (&package, nodes) in &by_package {
            if nodes.len() > 1 {
                let names = nodes
                    .iter()
                    .map(|&node| self.graph.bundle_name(node).to_owned());
                return Err(RoundError::Aborted(Abort::UnorderedCsvs {
                    package: package.to_owned(),
                    csvs: names.collect(),
                }));
            }
        }
        Ok(by_package.into_values().flatten().collect())
    }

    /// Returns the installed CSVs that are worth testing against a requirement. No other meets it.
    fn installed_to_test(&self, requirement: &Requirement) -> BTreeSet<NodeId> {
        let indexed = match requirement {
            Requirement::Package { name, .. } => self.installed_by_package.get(name.as_str()),
            Requirement::Api(api) => self.installed_by_api.get(api),
            _ => return self.graph.installed_nodes().collect(),
        };
        indexed.cloned().unwrap_or_default()
    }

    /// Returns the node of an entry, which is added if it is new.
    fn node_id(&mut self, entry: &ChannelEntry) -> NodeId {
        let key = (entry.channel.id, entry.index);
        *self.node_ids.entry(key).or_insert_with(|| {
            self.graph.nodes.push(Node {
                bundle: Arc::clone(entry.channel.bundle(entry.index)),
                channel: Some(Rc::clone(&entry.channel)),
            });
            NodeId(self.graph.nodes.len() - 1)
        })
    }

    fn add_list(&mut self, candidates: Vec<NodeId>) -> Result<ListId> {
        self.candidate_count += candidates.len();
        at_most(
            MAX_NODES,
            self.graph.nodes.len(),
            "reachable channel entries",
        )?;
        at_most(
            MAX_CANDIDATES,
            self.candidate_count,
            "candidates of all requirements together",
        )?;
        Ok(self.graph.problem.add_list(candidates))
    }
}

fn entries_named(channels: &[Rc<IndexedChannel>], bundle: &str) -> Vec<ChannelEntry> {
    let mut entries = Vec::new();
    for channel in channels {
        for &index in channel.entries_named(bundle) {
            entries.push(ChannelEntry::new(channel, index));
        }
    }
    entries
}

/// Returns the sets of nodes of which at most one may be chosen. A set that the rule of a package
/// implies is left out, which is most of them: an API seldom has owners in two packages.
fn exclusions(graph: &CandidateGraph<'_>) -> Vec<(Exclusion, Vec<NodeId>)> {
    let mut by_package: BTreeMap<&str, Vec<NodeId>> = BTreeMap::new();
    let mut by_api: HashMap<&Api, Vec<NodeId>> = HashMap::new();
    for (index, node) in graph.nodes.iter().enumerate() {
        for meaning in node.bundle.meanings() {
            if let Meaning::Package { name, .. } = meaning {
                by_package.entry(name).or_default().push(NodeId(index));
            } else if let Meaning::Provides(api) = meaning {
                by_api.entry(api).or_default().push(NodeId(index));
            }
        }
    }

    let mut exclusions = Vec::new();
    // For each node, the index in `exclusions` of its package.
    let mut package_of = vec![None; graph.nodes.len()];
    for (package, nodes) in by_package {
        for node in &nodes {
            package_of[node.0] = Some(exclusions.len());
        }
        exclusions.push((Exclusion::Package(package.to_owned()), nodes));
    }
    let share_package = |a: NodeId, b: NodeId| {
        a != b && package_of[a.0].is_some() && package_of[a.0] == package_of[b.0]
    };

    by_api.retain(|_, nodes| !nodes.windows(2).all(|pair| share_package(pair[0], pair[1])));
    for (api, nodes) in BTreeMap::from_iter(by_api) {
        exclusions.push((Exclusion::Api(api.clone()), nodes));
    }

    for list in graph.subscription_list_ids() {
        let Some(installed) = graph.subscription_list(list).installed else {
            continue;
        };
        for &successor in graph.problem.candidates(list) {
            if successor != installed && !share_package(successor, installed) {
                exclusions.push((Exclusion::Succession, vec![successor, installed]));
            }
        }
    }
    exclusions
}
