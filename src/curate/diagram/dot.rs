//! Writes a diagram in Graphviz's DOT language. Shapes are numbered, so that text from the catalog
//! stands only in labels.

use super::shapes::{Arrow, Diagram, Shape, ShapeKind};
use super::style::{PATH_COLOUR, PATH_STROKE_WIDTH, ShapeStyle};
use crate::model::names::shown;
use crate::plan::Via;

const LINE_BREAK: &str = "\\n";

impl Diagram {
    pub fn to_dot(&self) -> String {
        let mut lines = vec![
            format!("digraph \"{}\" {{", escape(&self.package)),
            "  graph [rankdir=BT, labelloc=b, fontname=\"sans-serif\"];".to_owned(),
            "  node [shape=box, fontname=\"sans-serif\"];".to_owned(),
            "  edge [fontname=\"sans-serif\", fontsize=10];".to_owned(),
        ];
        for (number, panel) in self.panels.iter().enumerate() {
            let prefix = format!("c{number}n");
            let caption = panel.caption(escape, LINE_BREAK);
            lines.push(format!("  subgraph cluster_{number} {{"));
            lines.push(format!("    label=\"{caption}\";"));
            for id in panel.ids() {
                let attributes = node_attributes(&panel[id]);
                lines.push(format!("    {prefix}{id} [{attributes}];"));
            }
            for arrow in &panel.arrows {
                let Arrow { from, to, .. } = arrow;
                let attributes = edge_attributes(arrow);
                lines.push(format!(
                    "    {prefix}{from} -> {prefix}{to} [{attributes}];"
                ));
            }
            lines.push("  }".to_owned());
        }
        lines.push("}".to_owned());
        lines.join("\n")
    }
}

fn node_attributes(shape: &Shape) -> String {
    let style = ShapeStyle::of(shape);
    let mut styles = vec!["filled"];
    if style.is_dashed {
        styles.push("dashed");
    }
    if shape.kind == ShapeKind::Range {
        styles.push("rounded");
    }
    let mut attributes = format!(
        "label=\"{}\", style=\"{}\", fillcolor=\"{}\", color=\"{}\"",
        shape.caption(escape, LINE_BREAK),
        styles.join(","),
        style.fill,
        style.outline,
    );
    if shape.is_on_path {
        attributes += &format!(", penwidth={PATH_STROKE_WIDTH}");
    }
    attributes
}

fn edge_attributes(arrow: &Arrow) -> String {
    let attributes = match arrow.via {
        Via::Replaces => "weight=10",
        Via::Skips => "label=skips, style=dashed",
        Via::SkipRange => "label=skipRange, style=dotted",
    };
    if arrow.is_on_path {
        format!("{attributes}, color=\"{PATH_COLOUR}\", penwidth={PATH_STROKE_WIDTH}")
    } else {
        attributes.to_owned()
    }
}

/// Escapes `&` too, since Graphviz reads entities as well as backslashes in a label.
fn escape(text: &str) -> String {
    shown(text)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}
