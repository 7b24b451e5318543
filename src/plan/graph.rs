//! The whole upgrade graph of a channel, with the step that OLM v0 takes from each entry.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::budget::at_most;
use super::{Budget, Catalog, Chain, Listed, Result, Via, tolerant};
use crate::model::{Graph, Range, property_type};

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

pub fn channel_graph(catalog: &dyn Catalog, package: &str, channel: &str, budget: &Budget) -> Result<ChannelGraph> {
    let outline = catalog.known_outline(package)?;
    let channel = &outline.channels[outline.find(package, channel)?];
    let Listed { entries, versions } = catalog.listed(package, channel)?;
    let mut barred = HashSet::new();
    catalog.properties(package, None, &mut |bundle, kind, _| {
        barred.extend((kind == property_type::DEPRECATED).then(|| bundle.to_owned()));
    })?;
    let discouraged: HashSet<String> = catalog.discouraged(package)?.into_iter().collect();

    let (graph, ordered) = (Graph::new(&entries), Chain::new(&entries));
    let chain = ordered.as_ref().ok();
    let head = chain.map(Chain::head);
    let parsed: Vec<_> = versions.iter().map(|version| tolerant(version)).collect();
    let on_chain: HashSet<usize> = chain.map_or(&[][..], Chain::order).iter().copied().collect();
    let mut order = graph.nearest_first(head);
    order.retain(|&index| graph.find(&entries[index].name) == Some(index));

    let mut steps: HashMap<&str, Option<(usize, Via)>> = HashMap::new();
    for name in entries.iter().flat_map(|entry| entry.predecessors().chain([entry.name.as_str()])) {
        budget.check()?;
        steps.entry(name).or_insert_with(|| {
            let from = graph.find(name);
            let mut successors = chain?.successors(name, from.and_then(|index| parsed[index].as_ref()));
            let step = successors.find(|&(index, _)| !barred.contains(&entries[index].name));
            step.filter(|&(index, _)| from != head && from != Some(index))
        });
    }
    let next = |index: usize| steps[entries[index].name.as_str()].map(|(next, _)| next);

    let mut edges = Vec::new();
    for &to in &order {
        budget.check()?;
        let entry = &entries[to];
        let mut sources: Vec<(&str, Via)> = vec![(&entry.replaces, Via::Replaces)];
        sources.extend(entry.skips.iter().map(|skip| (skip.as_str(), Via::Skips)));
        if let Ok(range) = Range::parse(&entry.skip_range) {
            let is_held = |&&from: &&usize| from != to && parsed[from].as_ref().is_some_and(|v| range.contains(v));
            sources.extend(order.iter().filter(is_held).map(|&from| (entries[from].name.as_str(), Via::SkipRange)));
        }
        edges.extend(sources.into_iter().filter(|(from, _)| !from.is_empty()).map(|(from, via)| Edge {
            from: from.to_owned(),
            to: entry.name.clone(),
            via,
            taken: steps[from] == Some((to, via)),
        }));
        at_most(MOST_EDGES, edges.len(), "edges in a channel's graph")?;
    }

    let arrives = arrivals(entries.len(), head, next);
    let node = |index: usize| {
        let name = &entries[index].name;
        Node {
            bundle: name.clone(),
            version: versions[index].clone(),
            on_chain: on_chain.contains(&index),
            reaches_head: arrives[index],
            deprecated: barred.contains(name) || discouraged.contains(name),
            next: next(index).map(|next| entries[next].name.clone()),
        }
    };
    Ok(ChannelGraph {
        package: package.to_owned(),
        channel: channel.clone(),
        is_default: *channel == outline.default_channel,
        head: head.map(|head| entries[head].name.clone()),
        problem: ordered.as_ref().err().map(ToString::to_string),
        nodes: order.into_iter().map(node).collect(),
        edges,
    })
}

/// For each entry, whether following `next` from it meets the head.
fn arrivals(count: usize, head: Option<usize>, next: impl Fn(usize) -> Option<usize>) -> Vec<bool> {
    let mut sources = vec![Vec::new(); count];
    (0..count).filter_map(|from| Some((from, next(from)?))).for_each(|(from, to)| sources[to].push(from));
    let (mut arrives, mut pending) = (vec![false; count], Vec::from_iter(head));
    while let Some(index) = pending.pop() {
        arrives[index] = true;
        pending.append(&mut sources[index]);
    }
    arrives
}
