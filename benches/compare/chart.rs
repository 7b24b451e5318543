//! Draws how many times less than opm opshelf takes, as bars on a logarithmic scale.

const COLOURS: [&str; 2] = ["#56b4e9", "#0b5394"];
const LEFT: f64 = 250.0;
const TOP: usize = 64;
const DECADE: f64 = 120.0;
const ROW: usize = 34;

/// A catalog's name, and a ratio for each measure.
pub type Series<'a> = (&'a str, Vec<(String, f64)>);

pub fn svg(series: &[Series<'_>]) -> String {
    let ratios = || {
        series
            .iter()
            .flat_map(|(_, ratios)| ratios)
            .map(|(_, ratio)| *ratio)
    };
    let lowest = ratios().fold(1.0, f64::min).log10().floor();
    let highest = ratios().fold(10.0, f64::max).log10().ceil();
    let x = |ratio: f64| (LEFT + DECADE * (ratio.log10() - lowest)).round();
    let bottom = TOP + ROW * series[0].1.len();
    let (width, height) = (x(10f64.powf(highest)) + 40.0, bottom + 30);

    let mut shapes = vec![
        format!(r#"<rect width="{width}" height="{height}" fill="white"/>"#),
        r#"<text x="12" y="22" font-size="15" font-weight="bold">opm's figure divided by opshelf's (longer is better)</text>"#
            .to_owned(),
    ];
    for tick in (lowest as i32..=highest as i32).map(|power| 10f64.powi(power)) {
        let (x, label) = (x(tick), bottom + 16);
        shapes.push(format!(
            r##"<path d="M{x} {}V{bottom}" stroke="#ccc"/>"##,
            TOP - 6
        ));
        shapes.push(format!(
            r#"<text x="{x}" y="{label}" text-anchor="middle">{tick}×</text>"#
        ));
    }
    for (row, (measure, _)) in series[0].1.iter().enumerate() {
        let (y, name) = (
            TOP + ROW * row + 17,
            measure
                .rsplit_once(", ")
                .map_or(&**measure, |(name, _unit)| name),
        );
        shapes.push(format!(
            r#"<text x="{}" y="{y}" text-anchor="end">{name}</text>"#,
            LEFT - 8.0
        ));
    }
    for (index, ((catalog, ratios), colour)) in series.iter().zip(COLOURS).enumerate() {
        let left = LEFT + 150.0 * index as f64;
        shapes.push(format!(
            r#"<rect x="{left}" y="36" width="12" height="12" fill="{colour}"/>"#
        ));
        shapes.push(format!(
            r#"<text x="{}" y="46">{catalog}</text>"#,
            left + 17.0
        ));
        for (row, &(_, ratio)) in ratios.iter().enumerate() {
            let (y, digits) = (TOP + ROW * row + 13 * index + 6, usize::from(ratio < 10.0));
            shapes.push(format!(
                r#"<path d="M{} {y}H{}" stroke="{colour}" stroke-width="12"/>"#,
                x(1.0),
                x(ratio)
            ));
            let (x, y) = (x(ratio.max(1.0)) + 4.0, y + 4);
            shapes.push(format!(
                r#"<text x="{x}" y="{y}" font-size="11">{ratio:.digits$}</text>"#
            ));
        }
    }
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">
{}
</svg>
"#,
        shapes.join("\n")
    )
}
