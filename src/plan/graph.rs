//! The whole upgrade graph of a channel, with the step that OLM v0 takes from each entry.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::budget::{Budget, at_most};
use super::error::Result;
use super::package::{ChannelView, PackageView};
use super::reachability::HeadReachability;
use super::successors::{Successors, Via};
use crate::model::version::Version;
use crate::model::{Catalog, Detail, Graph};

/// A `skipRange` is an edge from each entry that it holds, so edges can grow as the square of the
/// entries.
const MAX_EDGES: usize = 250_000;

/// The upgrade graph of one channel.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ChannelGraph {
    pub package: String,
    pub channel: String,
    pub is_default: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<String>,
    /// Why OLM cannot order the channel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// The entries, nearest the head first.
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<GraphEdge>,
}

/// An entry of a channel.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct GraphNode {
    pub bundle: String,
    pub version: String,
    /// Whether it is in OLM's order of the channel. Only `startingCSV` installs one that is not.
    pub on_chain: bool,
    pub reaches_head: bool,
    /// Whether it has the `olm.deprecated` property, or a notice in `olm.deprecations`.
    pub deprecated: bool,
    /// The bundle that OLM upgrades it to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

/// A possible upgrade.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct GraphEdge {
    /// The older bundle, which need not be in the channel.
    pub from: String,
    pub to: String,
    pub via: Via,
    /// Whether it is the edge that OLM takes out of `from`.
    pub taken: bool,
}

/// Returns the graph of one channel. An empty name means the default channel.
pub fn channel_graph(
    catalog: &dyn Catalog,
    package: &str,
    channel: &str,
    budget: &Budget,
) -> Result<ChannelGraph> {
    Ok(channel_graphs(catalog, package, &[channel], true, budget)?.remove(0))
}

/// Returns a graph for each of the channels. Without edges, there is no limit to their size.
pub fn channel_graphs(
    catalog: &dyn Catalog,
    package: &str,
    channels: &[&str],
    with_edges: bool,
    budget: &Budget,
) -> Result<Vec<ChannelGraph>> {
    let package = PackageView::load_existing(catalog, package, Detail::Graph)?;
    let mut graphs = Vec::new();
    for &name in channels {
        budget.check()?;
        let channel = package.channel(Some(name).filter(|name| !name.is_empty()))?;
        graphs.push(build(&package, channel, with_edges, budget)?);
    }
    Ok(graphs)
}

fn build(
    package: &PackageView,
    channel: &ChannelView,
    with_edges: bool,
    budget: &Budget,
) -> Result<ChannelGraph> {
    let graph = Graph::new(&channel.entries);
    let bundle_of = |name: &str| Some(channel.bundles[graph.find(name)?].as_ref());
    let (reachability, problem) = match HeadReachability::of(&channel.entries, bundle_of) {
        Ok(reachability) => (Some(reachability), None),
        Err(error) => (None, Some(error.to_string())),
    };
    let builder = Builder {
        package,
        channel,
        graph,
        reachability,
    };

    let mut members = builder.graph.nearest_first(builder.head());
    members.retain(|&index| builder.graph.find(builder.name(index)) == Some(index));
    Ok(ChannelGraph {
        package: package.name.clone(),
        channel: channel.name.clone(),
        is_default: package.is_default(channel),
        head: builder.head().map(|head| builder.name(head).to_owned()),
        problem,
        nodes: builder.nodes(&members),
        edges: if with_edges {
            builder.edges(&members, budget)?
        } else {
            Vec::new()
        },
    })
}

struct Builder<'a> {
    package: &'a PackageView,
    channel: &'a ChannelView,
    graph: Graph<'a>,
    /// This is `None` if OLM cannot order the channel.
    reachability: Option<HeadReachability<'a>>,
}

impl<'a> Builder<'a> {
    fn name(&self, index: usize) -> &'a str {
        &self.channel.entries[index].name
    }

    fn version_of(&self, name: &str) -> Option<&'a Version> {
        self.channel.bundles[self.graph.find(name)?]
            .version
            .tolerant()
    }

    fn head(&self) -> Option<usize> {
        Some(self.reachability.as_ref()?.chain.head())
    }

    /// Returns the edge that OLM takes out of a bundle.
    fn step(&self, from: &str) -> Option<(&'a str, Via)> {
        let chain = &self.reachability.as_ref()?.chain;
        let (next, via) = chain.successors(from, self.version_of(from)).next()?;
        if self.name(next) == from || self.name(chain.head()) == from {
            return None;
        }
        Some((self.name(next), via))
    }

    fn nodes(&self, members: &[usize]) -> Vec<GraphNode> {
        let on_chain: HashSet<usize> = match &self.reachability {
            Some(reachability) => reachability.chain.order.iter().copied().collect(),
            None => HashSet::new(),
        };
        let mut nodes = Vec::with_capacity(members.len());
        for &index in members {
            let bundle = &self.channel.bundles[index];
            let name = self.name(index);
            let reaches_head = self
                .reachability
                .as_ref()
                .is_some_and(|reachability| reachability.reaches_head(name, self.version_of(name)));
            nodes.push(GraphNode {
                bundle: name.to_owned(),
                version: bundle.version.to_string(),
                on_chain: on_chain.contains(&index),
                reaches_head,
                deprecated: bundle.has_deprecated_property()
                    || self.package.has_deprecation_notice(name),
                next: self.step(name).map(|(next, _)| next.to_owned()),
            });
        }
        nodes
    }

    /// Lists the edges into each member in turn.
    fn edges(&self, members: &[usize], budget: &Budget) -> Result<Vec<GraphEdge>> {
        let mut edges = Vec::new();
        let mut steps = HashMap::new();
        for (&index, in_range) in members.iter().zip(self.skip_range_sources(members)?) {
            budget.check()?;
            let entry = &self.channel.entries[index];
            let replaced = entry
                .replaces
                .iter()
                .map(|name| (name.as_str(), Via::Replaces));
            let skipped = entry.skips.iter().map(|name| (name.as_str(), Via::Skips));
            let in_range = in_range.into_iter().map(|name| (name, Via::SkipRange));
            for (from, via) in replaced.chain(skipped).chain(in_range) {
                if from.is_empty() {
                    continue;
                }
                let step = *steps.entry(from).or_insert_with(|| self.step(from));
                edges.push(GraphEdge {
                    from: from.to_owned(),
                    to: entry.name.clone(),
                    via,
                    taken: step == Some((&entry.name, via)),
                });
            }
        }
        Ok(edges)
    }

    /// Finds, for each member, the others that its `skipRange` holds. It stops as soon as the
    /// graph would have too many edges.
    fn skip_range_sources(&self, members: &[usize]) -> Result<Vec<Vec<&'a str>>> {
        let entries = members.iter().map(|&index| &self.channel.entries[index]);
        let successors = Successors::new(entries.clone().enumerate());
        let mut sources = vec![Vec::new(); members.len()];
        let mut edge_count = 0;
        for (from, entry) in entries.enumerate() {
            edge_count += entry.predecessors().count();
            for (to, _) in successors.by_skip_range(self.version_of(&entry.name)) {
                if to != from {
                    sources[to].push(entry.name.as_str());
                    edge_count += 1;
                }
            }
            at_most(MAX_EDGES, edge_count, "edges in a channel's graph")?;
        }
        Ok(sources)
    }
}
