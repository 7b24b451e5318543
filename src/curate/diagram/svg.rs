//! Lays a diagram out and writes it as SVG.
//!
//! Each channel is a column with a row for each bundle. Ranges stand on its right, and the arrows
//! that pass other rows run in lanes on its left. All lengths are in pixels.

use std::collections::BTreeMap;

use unicode_width::UnicodeWidthStr;

use super::shapes::{Arrow, Diagram, Panel, Shape, ShapeId, ShapeKind};
use super::style::{PATH_COLOUR, PATH_STROKE_WIDTH, PROBLEM_COLOUR, ShapeStyle};
use crate::model::names::shown;
use crate::plan::Via;

/// The width of a character of the monospaced font, rounded up.
const CHAR_WIDTH: usize = 8;
const MARGIN: usize = 20;
const FIRST_ROW_TOP: usize = 104;
const ROW_HEIGHT: usize = 46;
const BOX_HEIGHT: usize = 26;
const CORNER_RADIUS: usize = 3;
/// The baseline of a label is this far below the middle of its box.
const BASELINE_OFFSET: usize = 4;
const LANE_WIDTH: usize = 12;
/// A bus leaves a box this far above its middle, and enters one this far below.
const PORT_OFFSET: usize = 5;
/// The distance between an entry and its range.
const RANGE_GAP: usize = 32;

const LINE_COLOUR: &str = "#495057";
const PLAIN_MARKER: &str = "arrow";
const PATH_MARKER: &str = "marked";
const LEGEND: &str = "arrows point to the upgrade: solid replaces, dashed skips, dotted skipRange";

impl Diagram {
    pub fn to_svg(&self) -> String {
        let mut body = String::new();
        let mut width = MARGIN;
        let mut height = FIRST_ROW_TOP;
        for panel in &self.panels {
            let layout = PanelLayout::new(panel);
            body += &format!(
                "<g transform=\"translate({width})\">\n{}</g>\n",
                layout.draw()
            );
            width += layout.width() + 2 * MARGIN;
            height = height.max(layout.height());
        }
        let heading_width = text_width(LEGEND).max(text_width(&self.package));
        let width = width.max(heading_width + 2 * MARGIN);

        let package = escape(&self.package);
        let markers = marker(PLAIN_MARKER, LINE_COLOUR) + &marker(PATH_MARKER, PATH_COLOUR);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
             viewBox=\"0 0 {width} {height}\" font-family=\"monospace\" font-size=\"13\">\n\
             <title>Upgrade graph of {package}</title>\n\
             <defs>{markers}</defs>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n\
             <text x=\"{MARGIN}\" y=\"26\" font-weight=\"bold\">{package}</text>\n\
             <text x=\"{MARGIN}\" y=\"44\" fill=\"{LINE_COLOUR}\">{LEGEND}</text>\n\
             {body}</svg>"
        )
    }
}

/// The place of every shape and arrow of one panel.
struct PanelLayout<'a> {
    panel: &'a Panel,
    rows: Rows,
    buses: Vec<Bus<'a>>,
    column_left: usize,
    column_width: usize,
}

/// The shapes of the column, which are all but the ranges.
struct Rows {
    top_to_bottom: Vec<ShapeId>,
    /// The row of each shape, by its index.
    row_by_shape: Vec<usize>,
}

/// The arrows of one kind into one entry, which share a vertical line.
struct Bus<'a> {
    arrows: Vec<&'a Arrow>,
    top_row: usize,
    bottom_row: usize,
    /// Lane 0 is the nearest to the column.
    lane: usize,
}

/// How an arrow gets from one shape to the other.
#[derive(PartialEq)]
enum Routing {
    /// The arrow comes from a range, on the right.
    Horizontal,
    /// The arrow comes from the row below.
    Vertical,
    /// The arrow takes a lane on the left.
    Bus,
}

impl<'a> PanelLayout<'a> {
    fn new(panel: &'a Panel) -> Self {
        let rows = Rows::new(panel);
        let mut buses = group_into_buses(panel, &rows);
        let lanes = assign_lanes(&mut buses);
        let box_widths = rows.top_to_bottom.iter().map(|&id| box_width(&panel[id]));
        Self {
            panel,
            column_left: if lanes == 0 {
                0
            } else {
                (lanes + 1) * LANE_WIDTH
            },
            column_width: box_widths.max().unwrap_or(0),
            rows,
            buses,
        }
    }

    fn width(&self) -> usize {
        let mut width = self.column_left + self.column_width;
        width = width.max(text_width(&self.panel.title));
        if let Some(problem) = &self.panel.problem {
            width = width.max(text_width(problem));
        }
        for shape in &self.panel.shapes {
            if shape.kind == ShapeKind::Range {
                width = width.max(self.range_left() + box_width(shape));
            }
        }
        width
    }

    fn height(&self) -> usize {
        FIRST_ROW_TOP + self.rows.top_to_bottom.len() * ROW_HEIGHT
    }

    fn range_left(&self) -> usize {
        self.column_left + self.column_width + RANGE_GAP
    }

    fn middle_y(&self, id: ShapeId) -> usize {
        FIRST_ROW_TOP + self.rows.row_of(id) * ROW_HEIGHT + BOX_HEIGHT / 2
    }

    fn draw(&self) -> String {
        let panel = self.panel;
        let title = escape(&panel.title);
        let mut svg = format!("<text y=\"74\" font-weight=\"bold\">{title}</text>\n");
        if let Some(problem) = &panel.problem {
            let problem = escape(problem);
            svg += &format!("<text y=\"92\" fill=\"{PROBLEM_COLOUR}\">{problem}</text>\n");
        }
        for bus in &self.buses {
            svg += &self.draw_bus(bus);
        }
        for arrow in &panel.arrows {
            match routing(panel, &self.rows, arrow) {
                Routing::Horizontal => svg += &self.draw_range(arrow),
                Routing::Vertical => svg += &self.draw_vertical(arrow),
                Routing::Bus => {}
            }
        }
        for &id in &self.rows.top_to_bottom {
            svg += &draw_box(
                &panel[id],
                self.column_left,
                self.middle_y(id),
                self.column_width,
            );
        }
        svg
    }

    fn draw_bus(&self, bus: &Bus<'_>) -> String {
        let first = bus.arrows[0];
        let left = self.column_left;
        let x = left - (bus.lane + 2) * LANE_WIDTH;
        let end_y = self.middle_y(first.to) + PORT_OFFSET;

        let mut commands = String::new();
        let mut top = end_y;
        let mut bottom = end_y;
        for arrow in &bus.arrows {
            let y = self.middle_y(arrow.from) - PORT_OFFSET;
            commands += &format!("M{left} {y}H{x}");
            top = top.min(y);
            bottom = bottom.max(y);
        }
        commands += &format!("M{x} {top}V{bottom}");
        draw_line(first, &commands) + &draw_arrow(first, &format!("M{x} {end_y}H{left}"))
    }

    fn draw_range(&self, arrow: &Arrow) -> String {
        let range = &self.panel[arrow.from];
        let x = self.range_left();
        let y = self.middle_y(arrow.to);
        let line = draw_arrow(arrow, &format!("M{x} {y}h-{RANGE_GAP}"));
        line + &draw_box(range, x, y, box_width(range))
    }

    fn draw_vertical(&self, arrow: &Arrow) -> String {
        let x = self.column_left + MARGIN;
        let y = self.middle_y(arrow.from) - BOX_HEIGHT / 2;
        draw_arrow(arrow, &format!("M{x} {y}v-{}", ROW_HEIGHT - BOX_HEIGHT))
    }
}

impl Rows {
    /// Keeps the entries in their order, and puts an absent bundle below the last entry that names
    /// it, after the entries that hang under that one.
    fn new(panel: &Panel) -> Self {
        let count = panel.shapes.len();
        // For each shape, this finds the last of the skipped ones that come straight after it.
        let mut group_ends: Vec<usize> = (0..count).collect();
        for index in (1..count).rev() {
            if panel.shapes[index].skipped_by.is_some() {
                group_ends[index - 1] = group_ends[index];
            }
        }
        let mut anchors: Vec<Option<usize>> = vec![None; count];
        for arrow in &panel.arrows {
            if panel[arrow.from].kind == ShapeKind::Absent {
                let anchor = &mut anchors[arrow.from.0];
                *anchor = (*anchor).max(Some(group_ends[arrow.to.0]));
            }
        }

        let mut top_to_bottom: Vec<ShapeId> = panel.ids().collect();
        top_to_bottom.retain(|&id| panel[id].kind != ShapeKind::Range);
        top_to_bottom.sort_by_key(|id| anchors[id.0].unwrap_or(id.0));
        let mut row_by_shape = vec![0; count];
        for (row, id) in top_to_bottom.iter().enumerate() {
            row_by_shape[id.0] = row;
        }
        Self {
            top_to_bottom,
            row_by_shape,
        }
    }

    fn row_of(&self, id: ShapeId) -> usize {
        self.row_by_shape[id.0]
    }
}

fn routing(panel: &Panel, rows: &Rows, arrow: &Arrow) -> Routing {
    if panel[arrow.from].kind == ShapeKind::Range {
        Routing::Horizontal
    } else if arrow.via == Via::Replaces && rows.row_of(arrow.from) == rows.row_of(arrow.to) + 1 {
        Routing::Vertical
    } else {
        Routing::Bus
    }
}

/// Returns the buses from top to bottom, all in lane 0.
fn group_into_buses<'a>(panel: &'a Panel, rows: &Rows) -> Vec<Bus<'a>> {
    let mut buses = BTreeMap::new();
    for arrow in &panel.arrows {
        if routing(panel, rows, arrow) != Routing::Bus {
            continue;
        }
        let key = (arrow.is_on_path, arrow.to, arrow.via);
        let bus = buses.entry(key).or_insert_with(|| Bus {
            arrows: Vec::new(),
            top_row: rows.row_of(arrow.to),
            bottom_row: rows.row_of(arrow.to),
            lane: 0,
        });
        bus.arrows.push(arrow);
        bus.top_row = bus.top_row.min(rows.row_of(arrow.from));
        bus.bottom_row = bus.bottom_row.max(rows.row_of(arrow.from));
    }
    let mut buses: Vec<Bus<'a>> = buses.into_values().collect();
    buses.sort_by_key(|bus| (bus.top_row, bus.bottom_row));
    buses
}

/// Gives each bus the nearest lane that is free, and returns the number of lanes.
fn assign_lanes(buses: &mut [Bus<'_>]) -> usize {
    let mut last_rows: Vec<usize> = Vec::new();
    for bus in buses {
        if let Some(lane) = last_rows.iter().position(|&last| last <= bus.top_row) {
            bus.lane = lane;
            last_rows[lane] = bus.bottom_row;
        } else {
            bus.lane = last_rows.len();
            last_rows.push(bus.bottom_row);
        }
    }
    last_rows.len()
}

fn marker(id: &str, colour: &str) -> String {
    format!(
        "<marker id=\"{id}\" viewBox=\"0 0 8 8\" refX=\"8\" refY=\"4\" markerWidth=\"9\" \
         markerHeight=\"9\" markerUnits=\"userSpaceOnUse\" orient=\"auto\">\
         <path d=\"M0 0L8 4L0 8z\" fill=\"{colour}\"/></marker>"
    )
}

/// Draws a part of an arrow that has no tip.
fn draw_line(arrow: &Arrow, commands: &str) -> String {
    format!("<path d=\"{commands}\" {}/>\n", stroke_attributes(arrow))
}

fn draw_arrow(arrow: &Arrow, commands: &str) -> String {
    let stroke = stroke_attributes(arrow);
    let marker = if arrow.is_on_path {
        PATH_MARKER
    } else {
        PLAIN_MARKER
    };
    format!("<path d=\"{commands}\" {stroke} marker-end=\"url(#{marker})\"/>\n")
}

fn stroke_attributes(arrow: &Arrow) -> String {
    let colour = if arrow.is_on_path {
        PATH_COLOUR
    } else {
        LINE_COLOUR
    };
    let width = stroke_width(arrow.is_on_path);
    let dashes = match arrow.via {
        Via::Replaces => "none",
        Via::Skips => "6 3",
        Via::SkipRange => "2 3",
    };
    format!(
        "fill=\"none\" stroke=\"{colour}\" stroke-width=\"{width}\" stroke-dasharray=\"{dashes}\""
    )
}

fn stroke_width(is_on_path: bool) -> usize {
    if is_on_path { PATH_STROKE_WIDTH } else { 1 }
}

fn draw_box(shape: &Shape, left: usize, middle_y: usize, width: usize) -> String {
    let ShapeStyle {
        fill,
        outline,
        is_dashed,
    } = ShapeStyle::of(shape);
    let top = middle_y - BOX_HEIGHT / 2;
    let radius = if shape.kind == ShapeKind::Range {
        BOX_HEIGHT / 2
    } else {
        CORNER_RADIUS
    };
    let stroke_width = stroke_width(shape.is_on_path);
    let dashes = if is_dashed { "4 3" } else { "none" };
    let text_x = left + CHAR_WIDTH;
    let text_y = middle_y + BASELINE_OFFSET;
    let label = escape(&shape.label);
    let notes = shape.notes_text();
    format!(
        "<rect x=\"{left}\" y=\"{top}\" width=\"{width}\" height=\"{BOX_HEIGHT}\" rx=\"{radius}\" \
         fill=\"{fill}\" stroke=\"{outline}\" stroke-width=\"{stroke_width}\" \
         stroke-dasharray=\"{dashes}\"/>\n\
         <text x=\"{text_x}\" y=\"{text_y}\">{label} \
         <tspan fill=\"{LINE_COLOUR}\" font-style=\"italic\">{notes}</tspan></text>\n"
    )
}

/// Leaves a space before, between and after the label and the notes.
fn box_width(shape: &Shape) -> usize {
    text_width(&shape.label) + text_width(&shape.notes_text()) + 3 * CHAR_WIDTH
}

fn text_width(text: &str) -> usize {
    shown(text).width() * CHAR_WIDTH
}

/// Replaces U+FFFE and U+FFFF too, since XML has no way to write them.
fn escape(text: &str) -> String {
    shown(text)
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
