//! Collects samples by name, and prints their medians as a Markdown table.

#[derive(Default)]
pub struct Table {
    rows: Vec<Row>,
}

struct Row {
    name: String,
    ours: Vec<f64>,
    other: Vec<f64>,
}

impl Table {
    /// Adds a sample of opshelf's.
    pub fn ours(&mut self, name: &str, sample: f64) {
        self.row(name).ours.push(sample);
    }

    /// Adds a sample of whatever the row's figure is compared with.
    pub fn other(&mut self, name: &str, sample: f64) {
        self.row(name).other.push(sample);
    }

    /// Returns the name and the ratio of each row that has both kinds of sample.
    pub fn ratios(&self) -> Vec<(String, f64)> {
        self.rows
            .iter()
            .filter_map(|row| Some((row.name.clone(), row.ratio()?)))
            .collect()
    }

    /// Prints opshelf's figures alone.
    pub fn print(&self, title: &str) {
        println!("\n| {title} | opshelf |\n|---|--:|");
        for row in &self.rows {
            println!("| {} | {} |", row.name, cell(median(&row.ours)));
        }
    }

    /// Prints opshelf's figures beside those of `other`, if there are any.
    pub fn print_beside(&self, title: &str, other: &str) {
        if self.rows.iter().all(|row| row.other.is_empty()) {
            return self.print(title);
        }
        println!("\n| {title} | opshelf | {other} | {other} / opshelf |\n|---|--:|--:|--:|");
        for row in &self.rows {
            let figures = [median(&row.ours), median(&row.other), row.ratio()];
            println!("| {} | {} |", row.name, figures.map(cell).join(" | "));
        }
    }

    fn row(&mut self, name: &str) -> &mut Row {
        if let Some(index) = self.rows.iter().position(|row| row.name == name) {
            return &mut self.rows[index];
        }
        self.rows.push(Row {
            name: name.to_owned(),
            ours: Vec::new(),
            other: Vec::new(),
        });
        self.rows.last_mut().expect("it was just added")
    }
}

impl Row {
    /// Divides the other's median by ours.
    fn ratio(&self) -> Option<f64> {
        Some(median(&self.other)? / median(&self.ours)?)
    }
}

/// Writes a figure with three significant digits, or more if it has more before the point.
fn cell(figure: Option<f64>) -> String {
    let Some(figure) = figure else {
        return String::new();
    };
    let decimals = (2.0 - figure.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{figure:.decimals$}")
}

fn median(samples: &[f64]) -> Option<f64> {
    if samples.is_empty() {
        return None;
    }
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let lower = sorted[(sorted.len() - 1) / 2];
    let upper = sorted[sorted.len() / 2];
    Some(f64::midpoint(lower, upper))
}
