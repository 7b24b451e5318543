//! A figure as SVG. Each channel is a column with a row for each bundle, ranges on its right, and the edges that pass
//! other rows in lanes on its left.

use std::collections::BTreeMap;

use super::markup::PATH_COLOUR;
use super::{Edge, Figure, Kind, Node, Panel};
use crate::model::names::shown;
use crate::plan::Via;

/// The width of a character of the monospaced font, rounded up.
const CHARACTER: usize = 8;
const MARGIN: usize = 20;
/// Where the first row starts.
const TOP: usize = 104;
const ROW: usize = 46;
const BOX: usize = 26;
const LANE: usize = 12;
/// Between an entry and its range.
const REACH: usize = 32;
const INK: &str = "#495057";
const LEGEND: &str = "arrows point to the upgrade: solid replaces, dashed skips, dotted skipRange";

impl Figure {
    pub fn to_svg(&self) -> String {
        let (mut body, mut width, mut height) = (String::new(), MARGIN, TOP);
        for panel in &self.panels {
            let (drawing, own_width, own_height) = draw(panel);
            body += &format!("<g transform=\"translate({width})\">\n{drawing}</g>\n");
            (width, height) = (width + own_width + 2 * MARGIN, height.max(own_height));
        }
        let width = width.max(span(LEGEND).max(span(&self.package)) + 2 * MARGIN);
        let marker = |id: &str, colour: &str| {
            format!(
                "<marker id=\"{id}\" viewBox=\"0 0 8 8\" refX=\"8\" refY=\"4\" markerWidth=\"9\" markerHeight=\"9\" \
                 markerUnits=\"userSpaceOnUse\" orient=\"auto\"><path d=\"M0 0L8 4L0 8z\" fill=\"{colour}\"/></marker>"
            )
        };
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"monospace\" font-size=\"13\">\n\
             <title>Upgrade graph of {package}</title>\n<defs>{}{}</defs>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n\
             <text x=\"{MARGIN}\" y=\"26\" font-weight=\"bold\">{package}</text>\n\
             <text x=\"{MARGIN}\" y=\"44\" fill=\"{INK}\">{LEGEND}</text>\n{body}</svg>",
            marker("arrow", INK),
            marker("marked", PATH_COLOUR),
            package = escape(&self.package),
        )
    }
}

/// The elements, their width and their height.
fn draw(panel: &Panel) -> (String, usize, usize) {
    let rows = panel.rows();
    let mut row_of = vec![0; panel.nodes.len()];
    rows.iter()
        .enumerate()
        .for_each(|(row, &node)| row_of[node] = row);
    let middle = |node: usize| TOP + row_of[node] * ROW + BOX / 2;
    let is_range = |edge: &&Edge| panel.nodes[edge.from].kind == Kind::Range;
    let is_straight =
        |edge: &Edge| edge.via == Via::Replaces && row_of[edge.from] == row_of[edge.to] + 1;

    // Edges of one kind into one entry share a lane, like a bus.
    let mut buses: BTreeMap<(bool, usize, Via), Vec<&Edge>> = BTreeMap::new();
    for edge in panel
        .edges
        .iter()
        .filter(|edge| !is_range(edge) && !is_straight(edge))
    {
        buses
            .entry((edge.is_on_path, edge.to, edge.via))
            .or_default()
            .push(edge);
    }
    let extent = |bus: &[&Edge]| {
        let rows = || {
            bus.iter()
                .flat_map(|edge| [row_of[edge.from], row_of[edge.to]])
        };
        (rows().min().unwrap_or(0), rows().max().unwrap_or(0))
    };
    let mut buses: Vec<Vec<&Edge>> = buses.into_values().collect();
    buses.sort_by_cached_key(|bus| extent(bus));
    let mut lane_ends: Vec<usize> = Vec::new();
    let mut take_lane = |bus: &Vec<&Edge>| {
        let (top, bottom) = extent(bus);
        let lane = lane_ends
            .iter()
            .position(|&end| end <= top)
            .unwrap_or(lane_ends.len());
        lane_ends.resize(lane_ends.len().max(lane + 1), 0);
        lane_ends[lane] = bottom;
        lane
    };
    let lanes: Vec<usize> = buses.iter().map(&mut take_lane).collect();

    let left = if lane_ends.is_empty() {
        0
    } else {
        (lane_ends.len() + 1) * LANE
    };
    let column = rows
        .iter()
        .map(|&node| box_width(&panel.nodes[node]))
        .max()
        .unwrap_or(0);
    let mut width = (left + column)
        .max(span(&panel.title))
        .max(panel.problem.as_deref().map_or(0, span));
    let mut out = format!(
        "<text y=\"74\" font-weight=\"bold\">{}</text>\n",
        escape(&panel.title)
    );
    if let Some(problem) = &panel.problem {
        out += &format!(
            "<text y=\"92\" fill=\"#c92a2a\">{}</text>\n",
            escape(problem)
        );
    }
    for (bus, lane) in buses.iter().zip(lanes) {
        let (x, end) = (left - (lane + 2) * LANE, middle(bus[0].to) + 5);
        let stubs: String = bus
            .iter()
            .map(|edge| format!("M{left} {}H{x}", middle(edge.from) - 5))
            .collect();
        let ends = || bus.iter().map(|edge| middle(edge.from) - 5).chain([end]);
        let (top, bottom) = (ends().min().unwrap_or(end), ends().max().unwrap_or(end));
        out += &line(bus[0], &format!("{stubs}M{x} {top}V{bottom}"), false);
        out += &line(bus[0], &format!("M{x} {end}H{left}"), true);
    }
    for edge in &panel.edges {
        let (range, x) = (&panel.nodes[edge.from], left + column + REACH);
        if is_range(&edge) {
            out += &line(edge, &format!("M{x} {}h-{REACH}", middle(edge.to)), true);
            out += &boxed(range, x, middle(edge.to), box_width(range));
            width = width.max(x + box_width(range));
        } else if is_straight(edge) {
            out += &line(
                edge,
                &format!(
                    "M{} {}v-{}",
                    left + MARGIN,
                    middle(edge.from) - BOX / 2,
                    ROW - BOX
                ),
                true,
            );
        }
    }
    out.extend(
        rows.iter()
            .map(|&node| boxed(&panel.nodes[node], left, middle(node), column)),
    );
    (out, width, TOP + rows.len() * ROW)
}

fn line(edge: &Edge, course: &str, has_arrow: bool) -> String {
    let (colour, width, marker) = if edge.is_on_path {
        (PATH_COLOUR, 3, "marked")
    } else {
        (INK, 1, "arrow")
    };
    let dashes = match edge.via {
        Via::Replaces => "none",
        Via::Skips => "6 3",
        Via::SkipRange => "2 3",
    };
    let arrow = if has_arrow {
        format!(" marker-end=\"url(#{marker})\"")
    } else {
        String::new()
    };
    format!(
        "<path d=\"{course}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\" \
         stroke-dasharray=\"{dashes}\"{arrow}/>\n"
    )
}

fn boxed(node: &Node, x: usize, middle: usize, width: usize) -> String {
    let (fill, outline, is_dashed) = node.look();
    format!(
        "<rect x=\"{x}\" y=\"{}\" width=\"{width}\" height=\"{BOX}\" rx=\"{}\" fill=\"{fill}\" stroke=\"{outline}\" \
         stroke-width=\"{}\" stroke-dasharray=\"{}\"/>\n\
         <text x=\"{}\" y=\"{}\">{} <tspan fill=\"{INK}\" font-style=\"italic\">{}</tspan></text>\n",
        middle - BOX / 2,
        if node.kind == Kind::Range { BOX / 2 } else { 3 },
        if node.is_on_path { 3 } else { 1 },
        if is_dashed { "4 3" } else { "none" },
        x + CHARACTER,
        middle + 4,
        escape(&node.label),
        node.notes.join(", "),
    )
}

fn box_width(node: &Node) -> usize {
    span(&node.label) + span(&node.notes.join(", ")) + 3 * CHARACTER
}

fn span(text: &str) -> usize {
    unicode_width::UnicodeWidthStr::width(&*shown(text)) * CHARACTER
}

/// XML has no way to write U+FFFE and U+FFFF.
fn escape(text: &str) -> String {
    let text = shown(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
