//! The whole upgrade graph of a channel, with the step that OLM v0 takes from each entry.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::budget::at_most;
use super::{Budget, Catalog, Listed, Result, Successors, Via, Ways, tolerant};
use crate::model::version::Version;
use crate::model::{Entry, Graph, property_type};

/// A `skipRange` is an edge from each entry that it holds, so edges can grow as the square of the entries.
const MOST_EDGES: usize = 250_000;

#[derive(Clone, Debug, Serialize)]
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
    /// Nearest the head first.
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub bundle: String,
    pub version: String,
    /// Whether it is in OLM's order of the channel. Only `startingCSV` installs one that is not.
    pub on_chain: bool,
    pub reaches_head: bool,
    /// By the `olm.deprecated` property, or by `olm.deprecations`.
    pub deprecated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Edge {
    /// The older bundle, which need not be in the channel.
    pub from: String,
    pub to: String,
    pub via: Via,
    /// Whether it is the edge that OLM takes out of `from`.
    pub taken: bool,
}

/// No name means the default channel.
pub fn channel_graph(
    catalog: &dyn Catalog,
    package: &str,
    channel: &str,
    budget: &Budget,
) -> Result<ChannelGraph> {
    Ok(channel_graphs(catalog, package, &[channel], true, budget)?.remove(0))
}

/// A graph for each of the channels. Without edges, there is no limit to its size.
pub fn channel_graphs(
    catalog: &dyn Catalog,
    package: &str,
    channels: &[&str],
    with_edges: bool,
    budget: &Budget,
) -> Result<Vec<ChannelGraph>> {
    let outline = catalog.known_outline(package)?;
    let mut barred = HashSet::new();
    catalog.properties(package, None, &mut |bundle, kind, _| {
        barred.extend((kind == property_type::DEPRECATED).then(|| bundle.to_owned()));
    })?;
    let discouraged: HashSet<String> = catalog.discouraged(package)?.into_iter().collect();

    let graph = |channel: &&str| {
        budget.check()?;
        let channel = &outline.channels[outline.find(package, channel)?];
        let Listed { entries, versions } = catalog.listed(package, channel)?;
        let graph = Graph::new(&entries);
        let parsed: Vec<_> = versions.iter().map(|version| tolerant(version)).collect();
        let version_of = |name: &str| parsed[graph.find(name)?].as_ref();
        let ordered = Ways::new(&entries, version_of, &barred);
        let ways = ordered.as_ref().ok();
        let head = ways.map(|ways| &entries[ways.chain.head()].name);
        let on_chain: HashSet<&usize> = ways.iter().flat_map(|ways| &ways.chain.order).collect();
        let mut order = graph.nearest_first(ways.map(|ways| ways.chain.head()));
        order.retain(|&index| graph.find(&entries[index].name) == Some(index));

        let step = |from: &str| {
            let (next, via) = ways?.chain.successors(from, version_of(from)).next()?;
            Some((entries[next].name.as_str(), via))
                .filter(|&(next, _)| next != from && head.is_some_and(|it| it != from))
        };
        let node = |index: &usize| {
            let name = &entries[*index].name;
            Node {
                bundle: name.clone(),
                version: versions[*index].clone(),
                on_chain: on_chain.contains(index),
                reaches_head: ways.is_some_and(|ways| ways.reaches_head(name, version_of(name))),
                deprecated: barred.contains(name) || discouraged.contains(name),
                next: step(name).map(|(next, _)| next.to_owned()),
            }
        };
        let members: Vec<_> = order
            .iter()
            .map(|&index| (&entries[index], parsed[index].as_ref()))
            .collect();
        Ok(ChannelGraph {
            package: package.to_owned(),
            channel: channel.clone(),
            is_default: *channel == outline.default_channel,
            head: head.cloned(),
            problem: ordered.as_ref().err().map(ToString::to_string),
            nodes: order.iter().map(node).collect(),
            edges: if with_edges {
                edges(&members, step, budget)?
            } else {
                Vec::new()
            },
        })
    };
    channels.iter().map(graph).collect()
}

/// The edges into each entry in turn. `step` gives the one that OLM takes out of a bundle.
fn edges<'a>(
    members: &[(&'a Entry, Option<&Version>)],
    step: impl Fn(&str) -> Option<(&'a str, Via)>,
    budget: &Budget,
) -> Result<Vec<Edge>> {
    let ranges = Successors::new(members.iter().map(|&(entry, _)| entry).enumerate());
    let (mut held, mut count) = (vec![Vec::new(); members.len()], 0);
    for (from, &(entry, version)) in members.iter().enumerate() {
        count += entry.predecessors().count();
        for (to, _) in ranges.of("", version).filter(|&(to, _)| to != from) {
            held[to].push((entry.name.as_str(), Via::SkipRange));
            count += 1;
        }
        at_most(MOST_EDGES, count, "edges in a channel's graph")?;
    }

    let (mut edges, mut steps) = (Vec::with_capacity(count), HashMap::new());
    for (&(entry, _), held) in members.iter().zip(held) {
        budget.check()?;
        let skips = entry.skips.iter().map(|skip| (skip.as_str(), Via::Skips));
        let sources = entry
            .replaces
            .iter()
            .map(|name| (name.as_str(), Via::Replaces))
            .chain(skips)
            .chain(held);
        edges.extend(
            sources
                .filter(|(from, _)| !from.is_empty())
                .map(|(from, via)| Edge {
                    from: from.to_owned(),
                    to: entry.name.clone(),
                    via,
                    taken: *steps.entry(from).or_insert_with(|| step(from))
                        == Some((&entry.name, via)),
                }),
        );
    }
    Ok(edges)
}
