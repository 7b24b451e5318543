//! Decides which shapes and arrows stand for a channel. Any graph is drawn whole, valid or not.

use std::collections::{HashMap, HashSet};

use super::shapes::{Arrow, Diagram, Panel, Shape, ShapeId, ShapeKind};
use crate::curate::order::BundleIndex;
use crate::curate::package::DeprecationIndex;
use crate::model::{Channel, Entry, Graph, PackageContents, Point, Range};
use crate::plan::{ChannelGraph, UpgradePath, Via};

/// If one `skips` names more absent bundles than this, they share one shape.
const MAX_ABSENT_SKIPS: usize = 3;

const NOT_IN_CHANNEL: &str = "not in this channel";

impl Diagram {
    /// Draws a panel for each of `graphs`, which are of channels of `contents` and need no edges.
    pub fn new(
        contents: &PackageContents,
        graphs: &[ChannelGraph],
        path: Option<&UpgradePath>,
    ) -> Self {
        let bundles = BundleIndex::new(&contents.bundles);
        let deprecations = DeprecationIndex::new(contents);
        let mut panels = Vec::new();
        for graph in graphs {
            let mut channels = contents.channels.iter();
            let Some(channel) = channels.find(|channel| channel.name == graph.channel) else {
                continue;
            };
            let mut builder = PanelBuilder::new(channel, graph, &bundles, &deprecations);
            builder.add_entries();
            builder.mark_dead_ends(graph);
            builder.add_arrows();
            if let Some(path) = path
                && path.channel == graph.channel
            {
                builder.mark_path(path);
            }
            panels.push(builder.panel);
        }
        Self {
            package: contents.name.clone(),
            panels,
        }
    }
}

struct PanelBuilder<'a> {
    entries: &'a [Entry],
    graph: Graph<'a>,
    bundles: &'a BundleIndex<'a>,
    deprecations: &'a DeprecationIndex<'a>,
    shapes_by_name: HashMap<&'a str, ShapeId>,
    panel: Panel,
}

impl<'a> PanelBuilder<'a> {
    fn new(
        channel: &'a Channel,
        graph: &ChannelGraph,
        bundles: &'a BundleIndex<'a>,
        deprecations: &'a DeprecationIndex<'a>,
    ) -> Self {
        let is_deprecated = deprecations.channel_message(&channel.name).is_some();
        let suffix = match (graph.is_default, is_deprecated) {
            (true, true) => " (default, deprecated)",
            (true, false) => " (default)",
            (false, true) => " (deprecated)",
            (false, false) => "",
        };
        Self {
            entries: &channel.entries,
            graph: Graph::new(&channel.entries),
            bundles,
            deprecations,
            shapes_by_name: HashMap::new(),
            panel: Panel {
                title: format!("{}{suffix}", channel.name),
                problem: graph.problem.as_ref().map(ToString::to_string),
                shapes: Vec::new(),
                arrows: Vec::new(),
            },
        }
    }

    /// Walks down from each head, and then from whatever is left, newest first.
    fn add_entries(&mut self) {
        let entries = self.entries;
        let heads: HashSet<usize> = self.graph.heads().into_iter().collect();
        let mut starts: Vec<usize> = self.graph.members().collect();
        starts.sort_by(|&a, &b| self.bundles.compare(&entries[b].name, &entries[a].name));
        starts.sort_by_key(|index| !heads.contains(index));
        for start in starts {
            self.add_chain(&entries[start]);
        }
        for head in heads {
            let shape = &mut self.panel[self.shapes_by_name[entries[head].name.as_str()]];
            shape.is_head = true;
            shape.notes.insert(0, "head".to_owned());
        }
    }

    /// Follows `replaces` from an entry until it meets one that is drawn already.
    fn add_chain(&mut self, start: &'a Entry) {
        let mut next = Some(start);
        while let Some(entry) = next
            && !self.is_drawn(entry)
        {
            let id = self.add_entry(entry, None);
            let skips = entry.skips.iter();
            let mut skipped: Vec<&Entry> = skips.filter_map(|name| self.entry(name)).collect();
            skipped.sort_by(|a, b| self.bundles.compare(&b.name, &a.name));
            for older in skipped {
                let is_replaced = entry.replaces.as_ref() == Some(&older.name);
                if !is_replaced && !self.is_drawn(older) {
                    self.add_entry(older, Some(id));
                }
            }
            next = entry.replaces.as_deref().and_then(|name| self.entry(name));
        }
    }

    fn add_entry(&mut self, entry: &'a Entry, skipped_by: Option<ShapeId>) -> ShapeId {
        let label = self.label(&entry.name);
        let mut shape = match self.graph.skipper(&entry.name) {
            Some(_) => Shape::new(label, ShapeKind::Skipped).with_note("skipped"),
            None => Shape::new(label, ShapeKind::Entry),
        };
        if self.deprecations.bundle_message(&entry.name).is_some() {
            shape = shape.with_note("deprecated");
        }
        if self.bundles.bundle(&entry.name).is_none() {
            shape = shape.with_note("has no bundle");
        }
        shape.skipped_by = skipped_by;
        let id = self.panel.add(shape);
        self.shapes_by_name.insert(&entry.name, id);
        id
    }

    fn mark_dead_ends(&mut self, graph: &ChannelGraph) {
        // In a broken channel nothing reaches the head, and the panel says so once.
        if graph.problem.is_some() {
            return;
        }
        for node in graph.nodes.iter().filter(|node| !node.reaches_head) {
            if let Some(&id) = self.shapes_by_name.get(node.bundle.as_str()) {
                self.panel[id].notes.push("no path to the head".to_owned());
            }
        }
    }

    fn add_arrows(&mut self) {
        let members = self.graph.members();
        let mut entries: Vec<&Entry> = members.map(|index| &self.entries[index]).collect();
        entries.sort_by_key(|entry| self.shapes_by_name[entry.name.as_str()]);
        let mut versions: Vec<Point> = entries
            .iter()
            .filter_map(|entry| self.bundles.version(&entry.name))
            .map(Point::at)
            .collect();
        versions.sort();

        for entry in entries {
            let to = self.shapes_by_name[entry.name.as_str()];
            if let Some(replaces) = &entry.replaces {
                let from = self.shape_for(replaces);
                self.add_arrow(from, to, Via::Replaces);
            }
            self.add_skips(entry, to);
            if let Some(range) = &entry.skip_range {
                let note = self.range_note(entry, &versions);
                let shape = Shape::new(range.clone(), ShapeKind::Range).with_note(&note);
                let from = self.panel.add(shape);
                self.add_arrow(from, to, Via::SkipRange);
            }
        }
    }

    fn add_skips(&mut self, entry: &'a Entry, to: ShapeId) {
        let mut seen = HashSet::new();
        let skips = entry.skips.iter().map(String::as_str);
        let (mut drawn, absent): (Vec<&str>, Vec<&str>) = skips
            .filter(|&name| !name.is_empty() && seen.insert(name))
            .partition(|name| self.graph.find(name).is_some());
        if absent.len() > MAX_ABSENT_SKIPS {
            let label = format!("{} and {} more", self.label(absent[0]), absent.len() - 1);
            let shape = Shape::new(label, ShapeKind::Absent).with_note(NOT_IN_CHANNEL);
            let from = self.panel.add(shape);
            self.add_arrow(from, to, Via::Skips);
        } else {
            drawn.extend(absent);
        }
        for name in drawn {
            let from = self.shape_for(name);
            self.add_arrow(from, to, Via::Skips);
        }
    }

    /// Says how many other entries a skipRange holds. `versions` are those of the channel, sorted.
    fn range_note(&self, entry: &Entry, versions: &[Point]) -> String {
        let Some(range) = entry.valid_skip_range() else {
            return "not a range".to_owned();
        };
        let own_version = self.bundles.version(&entry.name);
        let holds_itself = own_version.is_some_and(|version| range.contains(version));
        let others = count_in_range(versions, &range) - usize::from(holds_itself);
        format!("holds {others}")
    }

    /// Highlights the path. A step by skipRange gets an arrow of its own, so that the path can be
    /// followed from end to end.
    fn mark_path(&mut self, path: &'a UpgradePath) {
        let mut arrows_by_ends = HashMap::new();
        for (index, arrow) in self.panel.arrows.iter().enumerate() {
            arrows_by_ends.insert((arrow.from, arrow.to, arrow.via), index);
        }

        let start = if path.from.bundle.is_empty() {
            &path.from.version
        } else {
            &path.from.bundle
        };
        let mut from = self.mark_shape(start, "installed".to_owned());
        for (number, step) in (1..).zip(&path.steps) {
            let to = self.mark_shape(&step.bundle, format!("step {number}, by {}", step.via));
            if let Some(via) = step.via.edge() {
                match arrows_by_ends.get(&(from, to, via)) {
                    Some(&index) => self.panel.arrows[index].is_on_path = true,
                    None => self.panel.arrows.push(Arrow {
                        from,
                        to,
                        via,
                        is_on_path: true,
                    }),
                }
            }
            from = to;
        }
    }

    fn mark_shape(&mut self, name: &'a str, note: String) -> ShapeId {
        let id = self.shape_for(name);
        self.panel[id].is_on_path = true;
        self.panel[id].notes.push(note);
        id
    }

    /// Returns the shape of a bundle, and adds one if the channel lacks that bundle.
    fn shape_for(&mut self, name: &'a str) -> ShapeId {
        if let Some(&id) = self.shapes_by_name.get(name) {
            return id;
        }
        let note = match self.bundles.bundle(name) {
            Some(_) => NOT_IN_CHANNEL,
            None => "not in the catalog",
        };
        let shape = Shape::new(self.label(name), ShapeKind::Absent).with_note(note);
        let id = self.panel.add(shape);
        self.shapes_by_name.insert(name, id);
        id
    }

    fn add_arrow(&mut self, from: ShapeId, to: ShapeId, via: Via) {
        self.panel.arrows.push(Arrow {
            from,
            to,
            via,
            is_on_path: false,
        });
    }

    fn entry(&self, name: &str) -> Option<&'a Entry> {
        self.graph.find(name).map(|index| &self.entries[index])
    }

    fn is_drawn(&self, entry: &Entry) -> bool {
        self.shapes_by_name.contains_key(entry.name.as_str())
    }

    fn label(&self, name: &str) -> String {
        let version = self.bundles.display_version(name);
        version.unwrap_or_else(|| name.to_owned())
    }
}

fn count_in_range(sorted_versions: &[Point], range: &Range) -> usize {
    let count_below = |bound: &Point| sorted_versions.partition_point(|version| version < bound);
    let spans = range.spans();
    spans
        .iter()
        .map(|(low, high)| count_below(high) - count_below(low))
        .sum()
}
