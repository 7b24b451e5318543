//! A figure for the terminal: the chain of `replaces` runs down the left, and the other edges hang from it.

use std::collections::HashSet;

use super::{Edge, Figure, Kind, Node, Panel};
use crate::model::names::{Plain, shown};
use crate::plan::Via;

/// The most names on a line of skips.
const MOST_SKIPS: usize = 4;

impl Figure {
    pub fn to_text(&self) -> String {
        let panel = |panel: &Panel| {
            let mut lines = vec![format!(
                "{}, channel {}",
                Plain(&self.package),
                Plain(&panel.title)
            )];
            lines.extend(
                panel
                    .problem
                    .iter()
                    .map(|problem| format!("OLM cannot use it: {}", Plain(problem))),
            );
            lines.extend(
                Drawing {
                    panel,
                    incoming: panel.incoming(),
                    shown: HashSet::new(),
                    lines: Vec::new(),
                }
                .draw(),
            );
            lines.join("\n")
        };
        self.panels
            .iter()
            .map(panel)
            .collect::<Vec<_>>()
            .join("\n\n")
    }
}

struct Drawing<'a> {
    panel: &'a Panel,
    incoming: Vec<Vec<&'a Edge>>,
    shown: HashSet<usize>,
    lines: Vec<String>,
}

impl Drawing<'_> {
    fn draw(mut self) -> Vec<String> {
        let nodes = &self.panel.nodes;
        let is_trunk = |&node: &usize| {
            matches!(nodes[node].kind, Kind::Entry | Kind::Skipped)
                && nodes[node].skipped_by.is_none()
        };
        let trunk: Vec<usize> = (0..nodes.len()).filter(is_trunk).collect();
        for (at, &node) in trunk.iter().enumerate() {
            self.entry(node, trunk.get(at + 1).copied());
        }
        if let Some(start) =
            (0..nodes.len()).find(|node| nodes[*node].is_on_path && !self.shown.contains(node))
        {
            self.lines.push(String::new());
            self.line("", start, "");
        }
        self.lines
    }

    /// `below` is the entry that is drawn next.
    fn entry(&mut self, node: usize, below: Option<usize>) {
        let nodes = &self.panel.nodes;
        self.line("", node, "");
        let hanging: Vec<usize> = (node + 1..nodes.len())
            .take_while(|&at| nodes[at].skipped_by == Some(node))
            .collect();
        let remarks = self.remarks(node, false);
        let replaced = self.incoming[node]
            .iter()
            .find(|edge| edge.via == Via::Replaces)
            .map(|edge| edge.from);
        let mut left = remarks.len() + hanging.len();
        if left == 0 && replaced.is_some() {
            self.lines.push("  │".to_owned());
        }
        let mut branch = || {
            left -= 1;
            if left == 0 && replaced.is_none() {
                "╰╌"
            } else {
                "├╌"
            }
        };
        self.lines.extend(
            remarks
                .iter()
                .map(|remark| format!("  {} {remark}", branch())),
        );
        for skipped in hanging {
            let remarks: String = self
                .remarks(skipped, true)
                .iter()
                .map(|remark| format!(", {remark}"))
                .collect();
            self.line(branch(), skipped, &remarks);
        }
        match replaced {
            Some(replaced) if Some(replaced) == below => return,
            Some(replaced) if nodes[replaced].kind == Kind::Absent => self.line("", replaced, ""),
            Some(replaced) => self
                .lines
                .push(format!("  ╰─ replaces {}, above", label(&nodes[replaced]))),
            None => {}
        }
        self.lines.extend(below.map(|_| String::new()));
    }

    /// The edges into a node that no line of their own shows.
    fn remarks(&self, node: usize, with_replaces: bool) -> Vec<String> {
        let nodes = &self.panel.nodes;
        let sources = |via| {
            self.incoming[node]
                .iter()
                .filter(move |edge| edge.via == via)
                .map(|edge| &nodes[edge.from])
        };
        let name = |source: &Node| match source.kind {
            Kind::Absent => format!("✕ {}", label(source)),
            _ => label(source),
        };
        let replaces = sources(Via::Replaces).filter(|_| with_replaces);
        let mut remarks: Vec<String> = replaces
            .map(|source| format!("replaces {}", name(source)))
            .collect();
        let ranges = sources(Via::SkipRange).filter(|source| source.kind == Kind::Range);
        remarks.extend(
            ranges.map(|range| format!("skipRange {} ({})", label(range), range.notes.join(", "))),
        );
        let mut skips: Vec<String> = sources(Via::Skips)
            .filter(|source| source.skipped_by != Some(node))
            .map(name)
            .collect();
        if skips.len() > MOST_SKIPS {
            let more = skips.drain(MOST_SKIPS - 1..).count();
            skips.push(format!("{more} more"));
        }
        remarks.extend((!skips.is_empty()).then(|| format!("skips {}", skips.join(", "))));
        remarks
    }

    fn line(&mut self, branch: &str, index: usize, remarks: &str) {
        let node = &self.panel.nodes[index];
        let gutter = if node.is_on_path { '▶' } else { ' ' };
        let symbol = match node.kind {
            Kind::Entry => '●',
            Kind::Skipped => '○',
            Kind::Absent | Kind::Range => '✕',
        };
        let line = format!(
            "{gutter} {branch}{symbol} {}  {}{remarks}",
            label(node),
            node.notes.join(", ")
        );
        self.lines.push(line.trim_end().to_owned());
        self.shown.insert(index);
    }
}

fn label(node: &Node) -> String {
    shown(&node.label)
}
