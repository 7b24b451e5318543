//! An upgrade graph made readable: a skipRange is one edge however many bundles it holds.

mod markup;
mod svg;
mod text;

use std::collections::{HashMap, HashSet};

use super::listing::Deprecated;
use super::order::Releases;
use crate::model::{Channel, Entry, Graph, PackageContents, Point, Range, schema};
use crate::plan::{ChannelGraph, UpgradePath, Via};

/// Some channels of one package.
pub struct Figure {
    package: String,
    panels: Vec<Panel>,
}

struct Panel {
    /// The channel's name, and what there is to say of it.
    title: String,
    /// Why OLM cannot put it in order.
    problem: Option<String>,
    /// Newest first: each entry of a chain of `replaces`, then what it skips.
    nodes: Vec<Node>,
    edges: Vec<Edge>,
}

struct Node {
    label: String,
    kind: Kind,
    is_head: bool,
    notes: Vec<String>,
    is_on_path: bool,
    /// The entry that it hangs from, if it is only skipped.
    skipped_by: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// An entry that OLM may choose.
    Entry,
    Skipped,
    /// What an edge or the path names, but the channel does not hold.
    Absent,
    /// All that a skipRange holds.
    Range,
}

/// From the older to the newer.
struct Edge {
    from: usize,
    to: usize,
    via: Via,
    is_on_path: bool,
}

/// More absent bundles than this in one `skips` become one node.
const MOST_ABSENT: usize = 3;

impl Figure {
    /// `graphs` are of channels of `contents`, and need no edges.
    pub fn new(
        contents: &PackageContents,
        graphs: &[ChannelGraph],
        path: Option<&UpgradePath>,
    ) -> Self {
        let (releases, deprecated) = (Releases::new(&contents.bundles), Deprecated::new(contents));
        let panel = |plan: &ChannelGraph| {
            let channel = contents
                .channels
                .iter()
                .find(|channel| channel.name == plan.channel)?;
            let mut builder = Builder::new(channel, plan, &releases, &deprecated);
            builder.place_entries();
            builder.connect();
            if let Some(path) = path.filter(|path| path.channel == plan.channel) {
                builder.mark(path);
            }
            Some(builder.panel)
        };
        Self {
            package: contents.name.clone(),
            panels: graphs.iter().filter_map(panel).collect(),
        }
    }
}

impl Node {
    fn new(label: String, kind: Kind, notes: Vec<String>) -> Self {
        Self {
            label,
            kind,
            is_head: false,
            notes,
            is_on_path: false,
            skipped_by: None,
        }
    }
}

struct Builder<'a> {
    entries: &'a [Entry],
    graph: Graph<'a>,
    plan: &'a ChannelGraph,
    releases: &'a Releases<'a>,
    deprecated: &'a Deprecated<'a>,
    /// The node of each name.
    placed: HashMap<&'a str, usize>,
    panel: Panel,
}

impl<'a> Builder<'a> {
    fn new(
        channel: &'a Channel,
        plan: &'a ChannelGraph,
        releases: &'a Releases<'a>,
        deprecated: &'a Deprecated<'a>,
    ) -> Self {
        let is_deprecated = deprecated.message(schema::CHANNEL, &channel.name).is_some();
        let title = match (plan.is_default, is_deprecated) {
            (true, true) => format!("{} (default, deprecated)", channel.name),
            (true, false) => format!("{} (default)", channel.name),
            (false, true) => format!("{} (deprecated)", channel.name),
            (false, false) => channel.name.clone(),
        };
        let panel = Panel {
            title,
            problem: plan.problem.clone(),
            nodes: Vec::new(),
            edges: Vec::new(),
        };
        let (entries, graph) = (&channel.entries[..], Graph::new(&channel.entries));
        Self {
            entries,
            graph,
            plan,
            releases,
            deprecated,
            placed: HashMap::new(),
            panel,
        }
    }

    /// Walks down from each head, and then from whatever is left, so that any graph is drawn whole.
    fn place_entries(&mut self) {
        let heads: HashSet<usize> = self.graph.heads().into_iter().collect();
        let mut starts: Vec<usize> = self.graph.members().collect();
        let name = |index: usize| self.entries[index].name.as_str();
        starts.sort_by(|&a, &b| {
            heads
                .contains(&b)
                .cmp(&heads.contains(&a))
                .then_with(|| self.releases.compare(name(b), name(a)))
        });
        for start in starts {
            let mut next = Some(&self.entries[start]);
            while let Some(entry) = next.filter(|entry| !self.placed.contains_key(&*entry.name)) {
                let node = self.place(entry, None);
                let mut skipped: Vec<&Entry> = entry
                    .skips
                    .iter()
                    .filter_map(|skip| self.entry(skip))
                    .collect();
                skipped.sort_by(|a, b| self.releases.compare(&b.name, &a.name));
                for skipped in skipped {
                    if Some(&skipped.name) != entry.replaces.as_ref()
                        && !self.placed.contains_key(&*skipped.name)
                    {
                        self.place(skipped, Some(node));
                    }
                }
                next = entry.replaces.as_deref().and_then(|name| self.entry(name));
            }
        }
        for head in heads {
            let node = &mut self.panel.nodes[self.placed[&*self.entries[head].name]];
            node.is_head = true;
            node.notes.insert(0, "head".to_owned());
        }
        let stuck = self
            .plan
            .nodes
            .iter()
            .filter(|node| !node.reaches_head && self.plan.problem.is_none());
        for &node in stuck.filter_map(|node| self.placed.get(&*node.bundle)) {
            self.panel.nodes[node]
                .notes
                .push("no way to the head".to_owned());
        }
    }

    fn entry(&self, name: &str) -> Option<&'a Entry> {
        self.graph.find(name).map(|index| &self.entries[index])
    }

    fn place(&mut self, entry: &'a Entry, skipped_by: Option<usize>) -> usize {
        let is_skipped = self.graph.skipper(&entry.name).is_some();
        let notes = [
            (is_skipped, "skipped"),
            (
                self.deprecated
                    .message(schema::BUNDLE, &entry.name)
                    .is_some(),
                "deprecated",
            ),
            (self.releases.bundle(&entry.name).is_none(), "has no bundle"),
        ];
        let notes = notes
            .iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, note)| (*note).to_owned())
            .collect();
        let kind = if is_skipped {
            Kind::Skipped
        } else {
            Kind::Entry
        };
        let node = self.push(Node {
            skipped_by,
            ..Node::new(self.label(&entry.name), kind, notes)
        });
        self.placed.insert(&entry.name, node);
        node
    }

    fn label(&self, name: &str) -> String {
        self.releases
            .shown_version(name)
            .unwrap_or_else(|| name.to_owned())
    }

    fn push(&mut self, node: Node) -> usize {
        self.panel.nodes.push(node);
        self.panel.nodes.len() - 1
    }

    /// The node of a name, which is made if the channel lacks it.
    fn node(&mut self, name: &'a str) -> usize {
        self.placed.get(name).copied().unwrap_or_else(|| {
            let place = if self.releases.bundle(name).is_some() {
                "not in this channel"
            } else {
                "not in the catalog"
            };
            let node = self.push(Node::new(
                self.label(name),
                Kind::Absent,
                vec![place.to_owned()],
            ));
            self.placed.insert(name, node);
            node
        })
    }

    fn link(&mut self, from: usize, to: usize, via: Via) {
        self.panel.edges.push(Edge {
            from,
            to,
            via,
            is_on_path: false,
        });
    }

    fn connect(&mut self) {
        let mut entries: Vec<&Entry> = self
            .graph
            .members()
            .map(|index| &self.entries[index])
            .collect();
        entries.sort_by_key(|entry| self.placed[&*entry.name]);
        let mut versions: Vec<Point> = entries
            .iter()
            .filter_map(|entry| self.releases.version(&entry.name))
            .map(Point::at)
            .collect();
        versions.sort();
        let below = |point: &Point| versions.partition_point(|version| version < point);
        for entry in entries {
            let to = self.placed[&*entry.name];
            if let Some(replaces) = &entry.replaces {
                let from = self.node(replaces);
                self.link(from, to, Via::Replaces);
            }
            let mut seen = HashSet::new();
            let skips = entry
                .skips
                .iter()
                .filter(|skip| !skip.is_empty() && seen.insert(*skip));
            let (mut drawn, absent): (Vec<_>, Vec<_>) =
                skips.partition(|skip| self.graph.find(skip).is_some());
            if absent.len() > MOST_ABSENT {
                let label = format!("{} and {} more", self.label(absent[0]), absent.len() - 1);
                let from = self.push(Node::new(
                    label,
                    Kind::Absent,
                    vec!["not in this channel".to_owned()],
                ));
                self.link(from, to, Via::Skips);
            } else {
                drawn.extend(absent);
            }
            for skip in drawn {
                let from = self.node(skip);
                self.link(from, to, Via::Skips);
            }
            if let Some(skip_range) = &entry.skip_range {
                let note = match Range::parse(skip_range) {
                    Ok(range) => {
                        let held: usize = range
                            .spans()
                            .iter()
                            .map(|(low, high)| below(high) - below(low))
                            .sum();
                        let holds_itself = self
                            .releases
                            .version(&entry.name)
                            .is_some_and(|own| range.contains(own));
                        format!("holds {}", held - usize::from(holds_itself))
                    }
                    Err(_) => "not a range".to_owned(),
                };
                let from = self.push(Node::new(skip_range.clone(), Kind::Range, vec![note]));
                self.link(from, to, Via::SkipRange);
            }
        }
    }

    /// A step by skipRange gets an edge of its own, so that the path can be followed from end to end.
    fn mark(&mut self, path: &'a UpgradePath) {
        let start = if path.from.bundle.is_empty() {
            &path.from.version
        } else {
            &path.from.bundle
        };
        let mut from = self.node(start);
        self.panel.nodes[from].is_on_path = true;
        self.panel.nodes[from].notes.push("installed".to_owned());
        let drawn: HashMap<_, usize> = self
            .panel
            .edges
            .iter()
            .map(|edge| (edge.from, edge.to, edge.via))
            .zip(0..)
            .collect();
        for (number, step) in (1..).zip(&path.steps) {
            let to = self.node(&step.bundle);
            self.panel.nodes[to].is_on_path = true;
            self.panel.nodes[to]
                .notes
                .push(format!("step {number}, by {}", step.via));
            match drawn.get(&(from, to, step.via)) {
                Some(&edge) => self.panel.edges[edge].is_on_path = true,
                None => self.panel.edges.push(Edge {
                    from,
                    to,
                    via: step.via,
                    is_on_path: true,
                }),
            }
            from = to;
        }
    }
}

impl Panel {
    /// The edges into each node.
    fn incoming(&self) -> Vec<Vec<&Edge>> {
        let mut incoming = vec![Vec::new(); self.nodes.len()];
        self.edges
            .iter()
            .for_each(|edge| incoming[edge.to].push(edge));
        incoming
    }

    /// Every node but the ranges, from top to bottom: an absent one stands below the last entry that names it.
    fn rows(&self) -> Vec<usize> {
        let mut places: Vec<usize> = (0..self.nodes.len()).collect();
        // For each node, the last of the skipped ones that come straight after it.
        let mut last_skipped = places.clone();
        for at in (1..self.nodes.len())
            .rev()
            .filter(|&at| self.nodes[at].skipped_by.is_some())
        {
            last_skipped[at - 1] = last_skipped[at];
        }
        for edge in self
            .edges
            .iter()
            .filter(|edge| self.nodes[edge.from].kind == Kind::Absent)
        {
            let place = last_skipped[edge.to];
            places[edge.from] = if places[edge.from] == edge.from {
                place
            } else {
                places[edge.from].max(place)
            };
        }
        let mut rows: Vec<usize> = (0..self.nodes.len())
            .filter(|&node| self.nodes[node].kind != Kind::Range)
            .collect();
        rows.sort_by_key(|&node| places[node]);
        rows
    }
}
