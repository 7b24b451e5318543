//! Writes a diagram for the terminal. The chain of `replaces` runs down the left as a trunk, and
//! the other edges branch from it.

use std::collections::HashSet;

use super::shapes::{Arrow, Diagram, Panel, Shape, ShapeId, ShapeKind};
use crate::model::names::{Plain, shown};
use crate::plan::Via;

/// The most names on a line of skips.
const MAX_SKIPS: usize = 4;

impl Diagram {
    pub fn to_text(&self) -> String {
        let panels: Vec<String> = self
            .panels
            .iter()
            .map(|panel| TextWriter::new(panel).write(&self.package))
            .collect();
        panels.join("\n\n")
    }
}

struct TextWriter<'a> {
    panel: &'a Panel,
    /// The arrows into each shape, by its index.
    incoming: Vec<Vec<&'a Arrow>>,
    written: HashSet<ShapeId>,
    lines: Vec<String>,
}

impl<'a> TextWriter<'a> {
    fn new(panel: &'a Panel) -> Self {
        let mut incoming = vec![Vec::new(); panel.shapes.len()];
        for arrow in &panel.arrows {
            incoming[arrow.to.0].push(arrow);
        }
        Self {
            panel,
            incoming,
            written: HashSet::new(),
            lines: Vec::new(),
        }
    }

    fn write(mut self, package: &str) -> String {
        let panel = self.panel;
        let title = format!("{}, channel {}", Plain(package), Plain(&panel.title));
        self.lines.push(title);
        if let Some(problem) = &panel.problem {
            self.lines
                .push(format!("OLM cannot use it: {}", Plain(problem)));
        }

        let trunk: Vec<ShapeId> = panel.ids().filter(|&id| is_on_trunk(&panel[id])).collect();
        for (position, &id) in trunk.iter().enumerate() {
            self.trunk_entry(id, trunk.get(position + 1).copied());
        }

        // The path may start at a release that has had no line of its own.
        let mut on_path = panel.ids().filter(|&id| panel[id].is_on_path);
        if let Some(start) = on_path.find(|id| !self.written.contains(id)) {
            self.lines.push(String::new());
            self.shape_line("", start, &[]);
        }
        self.lines.join("\n")
    }

    /// Writes an entry and its branches. `next` is the entry that is written below it.
    fn trunk_entry(&mut self, id: ShapeId, next: Option<ShapeId>) {
        let replaced = self.sources(id, Via::Replaces).next();
        self.shape_line("", id, &[]);
        self.branches(id, replaced.is_some());
        if let Some(replaced) = replaced {
            if Some(replaced) == next {
                return;
            }
            let shape = &self.panel[replaced];
            if shape.kind == ShapeKind::Absent {
                self.shape_line("", replaced, &[]);
            } else {
                let label = shown(&shape.label);
                self.lines.push(format!("  ╰─ replaces {label}, above"));
            }
        }
        if next.is_some() {
            self.lines.push(String::new());
        }
    }

    /// Writes a line for each remark on an entry, and then for each entry that it alone skips.
    fn branches(&mut self, id: ShapeId, trunk_continues: bool) {
        let remarks = self.skip_remarks(id);
        let later = (id.0 + 1..self.panel.shapes.len()).map(ShapeId);
        let skipped: Vec<ShapeId> = later
            .take_while(|&other| self.panel[other].skipped_by == Some(id))
            .collect();

        let count = remarks.len() + skipped.len();
        if count == 0 && trunk_continues {
            self.lines.push("  │".to_owned());
        }
        let connector = |position: usize| {
            if position + 1 == count && !trunk_continues {
                "╰╌"
            } else {
                "├╌"
            }
        };
        for (position, remark) in remarks.iter().enumerate() {
            self.lines
                .push(format!("  {} {remark}", connector(position)));
        }
        for (position, older) in (remarks.len()..).zip(skipped) {
            let mut remarks: Vec<String> = self
                .sources(older, Via::Replaces)
                .map(|replaced| format!("replaces {}", self.mention(replaced)))
                .collect();
            remarks.extend(self.skip_remarks(older));
            self.shape_line(connector(position), older, &remarks);
        }
    }

    /// Describes the skipRange of an entry, and those of its skips that have no line under it.
    fn skip_remarks(&self, id: ShapeId) -> Vec<String> {
        let mut remarks = Vec::new();
        for source in self.sources(id, Via::SkipRange) {
            let shape = &self.panel[source];
            if shape.kind == ShapeKind::Range {
                let range = shown(&shape.label);
                remarks.push(format!("skipRange {range} ({})", shape.notes_text()));
            }
        }

        let mut skips: Vec<String> = self
            .sources(id, Via::Skips)
            .filter(|&source| self.panel[source].skipped_by != Some(id))
            .map(|source| self.mention(source))
            .collect();
        if skips.len() > MAX_SKIPS {
            let hidden = skips.split_off(MAX_SKIPS - 1);
            skips.push(format!("{} more", hidden.len()));
        }
        if !skips.is_empty() {
            remarks.push(format!("skips {}", skips.join(", ")));
        }
        remarks
    }

    /// Returns the shapes from which an arrow of this kind points to `id`.
    fn sources(&self, id: ShapeId, via: Via) -> impl Iterator<Item = ShapeId> {
        let arrows = self.incoming[id.0].iter();
        arrows
            .filter(move |arrow| arrow.via == via)
            .map(|arrow| arrow.from)
    }

    /// Names a shape inside a remark.
    fn mention(&self, id: ShapeId) -> String {
        let shape = &self.panel[id];
        let label = shown(&shape.label);
        if shape.kind == ShapeKind::Absent {
            format!("✕ {label}")
        } else {
            label
        }
    }

    fn shape_line(&mut self, connector: &str, id: ShapeId, remarks: &[String]) {
        let shape = &self.panel[id];
        let gutter = if shape.is_on_path { '▶' } else { ' ' };
        let symbol = match shape.kind {
            ShapeKind::Entry => '●',
            ShapeKind::Skipped => '○',
            ShapeKind::Absent | ShapeKind::Range => '✕',
        };
        let label = shown(&shape.label);
        let mut line = format!(
            "{gutter} {connector}{symbol} {label}  {}",
            shape.notes_text()
        );
        for remark in remarks {
            line += ", ";
            line += remark;
        }
        self.lines.push(line.trim_end().to_owned());
        self.written.insert(id);
    }
}

fn is_on_trunk(shape: &Shape) -> bool {
    matches!(shape.kind, ShapeKind::Entry | ShapeKind::Skipped) && shape.skipped_by.is_none()
}
