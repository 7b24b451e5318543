//! Writes a diagram as a Mermaid flowchart. Shapes are numbered, so that text from the catalog
//! stands only in labels.

use super::shapes::{Arrow, Diagram, Panel, Shape, ShapeKind};
use super::style::{PATH_COLOUR, PATH_STROKE_WIDTH, ShapeStyle};
use crate::model::names::shown;
use crate::plan::Via;

const LINE_BREAK: &str = "<br>";

impl Diagram {
    pub fn to_mermaid(&self) -> String {
        let mut lines = vec!["flowchart BT".to_owned()];
        for (number, panel) in self.panels.iter().enumerate() {
            lines.extend(subgraph(&format!("c{number}"), panel));
        }

        // Mermaid styles a link by its number in the whole chart.
        let arrows = self.panels.iter().flat_map(|panel| &panel.arrows);
        let path_links: Vec<String> = arrows
            .enumerate()
            .filter(|(_, arrow)| arrow.is_on_path)
            .map(|(number, _)| number.to_string())
            .collect();
        if !path_links.is_empty() {
            lines.push(format!(
                "  linkStyle {} stroke:{PATH_COLOUR},stroke-width:{PATH_STROKE_WIDTH}px",
                path_links.join(",")
            ));
        }
        lines.join("\n")
    }
}

fn subgraph(name: &str, panel: &Panel) -> Vec<String> {
    let caption = panel.caption(escape, LINE_BREAK);
    let mut lines = vec![
        format!("  subgraph {name}[\"{caption}\"]"),
        "    direction BT".to_owned(),
    ];
    for id in panel.ids() {
        lines.push(format!("    {name}n{id}{}", node(&panel[id])));
        lines.push(format!("    style {name}n{id} {}", node_style(&panel[id])));
    }
    for Arrow { from, to, via, .. } in &panel.arrows {
        let link = match via {
            Via::Replaces => "-->".to_owned(),
            Via::Skips | Via::SkipRange => format!("-.->|{via}|"),
        };
        lines.push(format!("    {name}n{from} {link} {name}n{to}"));
    }
    lines.push("  end".to_owned());
    lines
}

fn node(shape: &Shape) -> String {
    let caption = shape.caption(escape, LINE_BREAK);
    if shape.kind == ShapeKind::Range {
        format!("([\"{caption}\"])")
    } else {
        format!("[\"{caption}\"]")
    }
}

fn node_style(shape: &Shape) -> String {
    let style = ShapeStyle::of(shape);
    let mut text = format!("color:#000,fill:{},stroke:{}", style.fill, style.outline);
    if style.is_dashed {
        text += ",stroke-dasharray:4 3";
    }
    if shape.is_on_path {
        text += &format!(",stroke-width:{PATH_STROKE_WIDTH}px");
    }
    text
}

/// Turns all but plain characters into entities, since Mermaid reads HTML, Markdown and directives
/// even inside quotes. An empty label becomes a space.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for character in shown(text).chars() {
        if character.is_alphanumeric() || " .,-=()+".contains(character) {
            escaped.push(character);
        } else {
            escaped += &entity(character);
        }
    }
    if escaped.is_empty() {
        entity(' ')
    } else {
        escaped
    }
}

fn entity(character: char) -> String {
    format!("#{};", u32::from(character))
}
