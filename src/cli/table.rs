//! Lays out tables that fit a terminal.

use terminal_size::{Width, terminal_size_of};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::names::shown;

const COLUMN_GAP: usize = 2;
/// Text that is cut narrower than this says nothing, so its column is left out instead.
const MIN_FLEXIBLE_WIDTH: usize = 12;

/// A column, with its title.
#[derive(Clone, Copy)]
pub enum Column {
    /// The cells are what people copy into the next command, so they are never cut.
    Fixed(&'static str),
    /// The cells may be cut to fit. If that is not enough the column is left out, the last first.
    Flexible(&'static str),
}

/// A column that is shown.
struct ColumnLayout {
    index: usize,
    width: usize,
    min_width: usize,
    is_flexible: bool,
}

/// Returns `COLUMNS`, or else the width of the terminal. A pipe has no limit.
pub fn terminal_width() -> usize {
    if let Ok(text) = std::env::var("COLUMNS")
        && let Ok(columns @ 1..) = text.parse::<usize>()
    {
        return columns;
    }
    match terminal_size_of(std::io::stdout()) {
        Some((Width(width), _)) => width.into(),
        None => usize::MAX,
    }
}

/// Writes the rows under their titles. A column that is empty in every row is left out.
pub fn table<const N: usize>(
    columns: [Column; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<[String; N]> = rows
        .into_iter()
        .map(|row| row.map(|cell| shown(&cell)))
        .collect();
    let mut layout = natural_layout(&columns, &rows);
    shrink_to_fit(&mut layout, terminal_width());

    let titles = columns.map(|column| column.title().to_owned());
    let mut lines = vec![format_row(&titles, &layout)];
    lines.extend(rows.iter().map(|row| format_row(row, &layout)));
    lines.join("\n")
}

/// Cuts a text that is wider than `width`, and ends it in an ellipsis.
pub fn truncate(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut truncated = String::new();
    let mut used = 0;
    for character in text.chars() {
        used += character.width().unwrap_or(0);
        if used >= width {
            break;
        }
        truncated.push(character);
    }
    truncated + "…"
}

impl Column {
    fn title(self) -> &'static str {
        match self {
            Self::Fixed(title) | Self::Flexible(title) => title,
        }
    }
}

/// Makes each column as wide as its widest cell.
fn natural_layout<const N: usize>(
    columns: &[Column; N],
    rows: &[[String; N]],
) -> Vec<ColumnLayout> {
    let mut layout = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let widest_cell = rows.iter().map(|row| row[index].width()).max().unwrap_or(0);
        if widest_cell == 0 {
            continue;
        }
        let width = widest_cell.max(column.title().len());
        let is_flexible = matches!(column, Column::Flexible(_));
        layout.push(ColumnLayout {
            index,
            width,
            min_width: if is_flexible {
                width.min(MIN_FLEXIBLE_WIDTH)
            } else {
                width
            },
            is_flexible,
        });
    }
    layout
}

fn shrink_to_fit(layout: &mut Vec<ColumnLayout>, limit: usize) {
    while total_width(layout.iter().map(|column| column.min_width)) > limit
        && let Some(last) = layout.iter().rposition(|column| column.is_flexible)
    {
        layout.remove(last);
    }
    while total_width(layout.iter().map(|column| column.width)) > limit {
        let shrinkable = layout
            .iter_mut()
            .filter(|column| column.width > column.min_width);
        let Some(widest) = shrinkable.max_by_key(|column| column.width) else {
            break;
        };
        widest.width -= 1;
    }
}

fn total_width(widths: impl Iterator<Item = usize>) -> usize {
    let with_gaps: usize = widths.map(|width| width + COLUMN_GAP).sum();
    with_gaps.saturating_sub(COLUMN_GAP)
}

fn format_row(cells: &[String], layout: &[ColumnLayout]) -> String {
    let mut line = String::new();
    for column in layout {
        let cell = truncate(&cells[column.index], column.width);
        let padding = (column.width + COLUMN_GAP).saturating_sub(cell.width());
        line += &cell;
        line += &" ".repeat(padding);
    }
    line.trim_end().to_owned()
}
