//! A figure as Mermaid and as DOT. Nodes are numbered, so that catalog text stands only in labels.

use super::{Edge, Figure, Kind, Node, Panel};
use crate::model::names::shown;
use crate::plan::Via;

pub(super) const PATH_COLOUR: &str = "#d9480f";

impl Node {
    /// Fill, outline, and whether that is dashed.
    pub(super) fn look(&self) -> (&'static str, &'static str, bool) {
        let (fill, outline, is_dashed) = match self.kind {
            _ if self.is_head => ("#d3f9d8", "#2b8a3e", false),
            Kind::Entry => ("#e7f5ff", "#1864ab", false),
            Kind::Skipped => ("#f1f3f5", "#868e96", false),
            Kind::Absent => ("#ffffff", "#c92a2a", true),
            Kind::Range => ("#f3f0ff", "#7048e8", false),
        };
        (
            fill,
            if self.is_on_path {
                PATH_COLOUR
            } else {
                outline
            },
            is_dashed,
        )
    }

    fn caption(&self, escape: fn(&str) -> String, new_line: &str) -> String {
        let notes = if self.notes.is_empty() {
            String::new()
        } else {
            new_line.to_owned() + &self.notes.join(", ")
        };
        escape(&self.label) + &notes
    }
}

impl Panel {
    fn caption(&self, escape: fn(&str) -> String, new_line: &str) -> String {
        escape(&self.title)
            + &self
                .problem
                .as_ref()
                .map(|problem| new_line.to_owned() + &escape(problem))
                .unwrap_or_default()
    }
}

impl Figure {
    pub fn to_mermaid(&self) -> String {
        let mut lines = vec!["flowchart BT".to_owned()];
        let (mut links, mut marked) = (0, Vec::new());
        for (number, panel) in self.panels.iter().enumerate() {
            lines.push(format!(
                "  subgraph c{number}[\"{}\"]",
                panel.caption(mermaid, "<br>")
            ));
            lines.push("    direction BT".to_owned());
            for (index, node) in panel.nodes.iter().enumerate() {
                let (open, close) = if node.kind == Kind::Range {
                    ("([", "])")
                } else {
                    ("[", "]")
                };
                let (fill, outline, is_dashed) = node.look();
                let dashes = if is_dashed {
                    ",stroke-dasharray:4 3"
                } else {
                    ""
                };
                let width = if node.is_on_path {
                    ",stroke-width:3px"
                } else {
                    ""
                };
                lines.push(format!(
                    "    c{number}n{index}{open}\"{}\"{close}",
                    node.caption(mermaid, "<br>")
                ));
                lines.push(format!(
                    "    style c{number}n{index} color:#000,fill:{fill},stroke:{outline}{dashes}{width}"
                ));
            }
            for &Edge {
                from,
                to,
                via,
                is_on_path,
            } in &panel.edges
            {
                let arrow = if via == Via::Replaces {
                    "-->".to_owned()
                } else {
                    format!("-.->|{via}|")
                };
                lines.push(format!("    c{number}n{from} {arrow} c{number}n{to}"));
                marked.extend(is_on_path.then(|| links.to_string()));
                links += 1;
            }
            lines.push("  end".to_owned());
        }
        if !marked.is_empty() {
            lines.push(format!(
                "  linkStyle {} stroke:{PATH_COLOUR},stroke-width:3px",
                marked.join(",")
            ));
        }
        lines.join("\n")
    }

    pub fn to_dot(&self) -> String {
        let mut lines = vec![
            format!("digraph \"{}\" {{", dot(&self.package)),
            "  graph [rankdir=BT, labelloc=b, fontname=\"sans-serif\"];".to_owned(),
            "  node [shape=box, fontname=\"sans-serif\"];".to_owned(),
            "  edge [fontname=\"sans-serif\", fontsize=10];".to_owned(),
        ];
        for (number, panel) in self.panels.iter().enumerate() {
            lines.push(format!(
                "  subgraph cluster_{number} {{\n    label=\"{}\";",
                panel.caption(dot, "\\n")
            ));
            for (index, node) in panel.nodes.iter().enumerate() {
                let (fill, outline, is_dashed) = node.look();
                lines.push(format!(
                    "    c{number}n{index} [label=\"{}\", style=\"filled{}{}\", fillcolor=\"{fill}\", color=\"{outline}\"{}];",
                    node.caption(dot, "\\n"),
                    if is_dashed { ",dashed" } else { "" },
                    if node.kind == Kind::Range { ",rounded" } else { "" },
                    if node.is_on_path { ", penwidth=3" } else { "" },
                ));
            }
            for &Edge {
                from,
                to,
                via,
                is_on_path,
            } in &panel.edges
            {
                let look = match via {
                    Via::Replaces => "weight=10",
                    Via::Skips => "label=skips, style=dashed",
                    Via::SkipRange => "label=skipRange, style=dotted",
                };
                let mark = if is_on_path {
                    format!(", color=\"{PATH_COLOUR}\", penwidth=3")
                } else {
                    String::new()
                };
                lines.push(format!(
                    "    c{number}n{from} -> c{number}n{to} [{look}{mark}];"
                ));
            }
            lines.push("  }".to_owned());
        }
        lines.join("\n") + "\n}"
    }
}

/// Mermaid reads HTML, Markdown and directives even inside quotes, so all but plain characters become entities.
fn mermaid(text: &str) -> String {
    let escape = |character: char| match character {
        _ if character.is_alphanumeric() || " .,-=()+".contains(character) => character.to_string(),
        _ => format!("#{};", u32::from(character)),
    };
    let escaped: String = shown(text).chars().map(escape).collect();
    if escaped.is_empty() {
        "#32;".to_owned()
    } else {
        escaped
    }
}

/// Graphviz reads entities and backslash escapes in a label.
fn dot(text: &str) -> String {
    shown(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}
