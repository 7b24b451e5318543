//! Draws how many times less than opm opshelf takes, as bars on a logarithmic scale.

const COLOURS: [&str; 2] = ["#56b4e9", "#0b5394"];
/// These four are in pixels: the plot's left and top edges, a factor of ten, and one measure.
const LEFT: f64 = 250.0;
const TOP: usize = 64;
const DECADE_WIDTH: f64 = 120.0;
const ROW_HEIGHT: usize = 34;

const TITLE: &str = "opm's figure divided by opshelf's (longer is better)";

/// The results for one catalog.
pub struct Series {
    pub catalog: &'static str,
    /// Each measure's name comes with its ratio.
    pub ratios: Vec<(String, f64)>,
}

/// The horizontal axis runs from one power of ten to another.
struct Axis {
    lowest_power: i32,
    highest_power: i32,
}

impl Axis {
    fn covering(all_series: &[Series]) -> Self {
        let mut lowest: f64 = 1.0;
        let mut highest: f64 = 10.0;
        for &(_, ratio) in all_series.iter().flat_map(|series| &series.ratios) {
            lowest = lowest.min(ratio);
            highest = highest.max(ratio);
        }
        Self {
            lowest_power: lowest.log10().floor() as i32,
            highest_power: highest.log10().ceil() as i32,
        }
    }

    fn x(&self, ratio: f64) -> f64 {
        (LEFT + DECADE_WIDTH * (ratio.log10() - f64::from(self.lowest_power))).round()
    }
}

pub fn svg(all_series: &[Series]) -> String {
    let axis = Axis::covering(all_series);
    let measures = &all_series[0].ratios;
    let bottom = TOP + ROW_HEIGHT * measures.len();
    let width = axis.x(10f64.powi(axis.highest_power)) + 40.0;
    let height = bottom + 30;
    let size = format!(r#"width="{width}" height="{height}""#);
    let font = r#"font-family="sans-serif" font-size="12""#;

    let mut lines = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>"#),
        format!(r#"<rect {size} fill="white"/>"#),
        format!(r#"<text x="12" y="22" font-size="15" font-weight="bold">{TITLE}</text>"#),
    ];
    for power in axis.lowest_power..=axis.highest_power {
        lines.extend(grid_line(&axis, 10f64.powi(power), bottom));
    }
    for (row, (measure, _)) in measures.iter().enumerate() {
        lines.push(row_label(row, measure));
    }
    for (index, series) in all_series.iter().enumerate() {
        lines.extend(legend(index, series.catalog));
        for (row, &(_, ratio)) in series.ratios.iter().enumerate() {
            lines.extend(bar(&axis, index, row, ratio));
        }
    }
    lines.push("</svg>\n".to_owned());
    lines.join("\n")
}

fn grid_line(axis: &Axis, ratio: f64, bottom: usize) -> [String; 2] {
    let x = axis.x(ratio);
    let top = TOP - 6;
    let label_y = bottom + 16;
    [
        format!(r##"<path d="M{x} {top}V{bottom}" stroke="#ccc"/>"##),
        format!(r#"<text x="{x}" y="{label_y}" text-anchor="middle">{ratio}×</text>"#),
    ]
}

fn row_label(row: usize, measure: &str) -> String {
    let (name, _unit) = measure.rsplit_once(", ").unwrap_or((measure, ""));
    let x = LEFT - 8.0;
    let y = TOP + ROW_HEIGHT * row + 17;
    format!(r#"<text x="{x}" y="{y}" text-anchor="end">{name}</text>"#)
}

fn legend(series_index: usize, catalog: &str) -> [String; 2] {
    let colour = COLOURS[series_index];
    let x = LEFT + 150.0 * series_index as f64;
    let label_x = x + 17.0;
    [
        format!(r#"<rect x="{x}" y="36" width="12" height="12" fill="{colour}"/>"#),
        format!(r#"<text x="{label_x}" y="46">{catalog}</text>"#),
    ]
}

fn bar(axis: &Axis, series_index: usize, row: usize, ratio: f64) -> [String; 2] {
    let colour = COLOURS[series_index];
    let start = axis.x(1.0);
    let end = axis.x(ratio);
    let y = TOP + ROW_HEIGHT * row + 13 * series_index + 6;
    let label_x = start.max(end) + 4.0;
    let label_y = y + 4;
    let decimals = usize::from(ratio < 10.0);
    [
        format!(r#"<path d="M{start} {y}H{end}" stroke="{colour}" stroke-width="12"/>"#),
        format!(r#"<text x="{label_x}" y="{label_y}" font-size="11">{ratio:.decimals$}</text>"#),
    ]
}
