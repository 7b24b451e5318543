//! Tables that fit a terminal.

use terminal_size::{Width, terminal_size_of};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::model::names::shown;

const GAP: usize = 2;
/// Prose that is narrower than this says nothing, so its column is left out.
const NARROWEST_PROSE: usize = 12;

#[derive(Clone, Copy)]
pub enum Column {
    /// What people copy into the next command. It is never cut.
    Whole(&'static str),
    /// What may be cut to fit, or left out, the last first.
    Prose(&'static str),
}

/// `COLUMNS`, or else the width of the terminal. A pipe has no limit.
pub fn width() -> usize {
    let asked = std::env::var("COLUMNS")
        .ok()
        .and_then(|columns| columns.parse().ok())
        .filter(|&columns| columns > 0);
    asked
        .or_else(|| terminal_size_of(std::io::stdout()).map(|(Width(width), _)| width.into()))
        .unwrap_or(usize::MAX)
}

/// A column that is empty in every row is left out.
pub fn table<const N: usize>(
    columns: [Column; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let rows: Vec<[String; N]> = rows
        .into_iter()
        .map(|row| row.map(|cell| shown(&cell)))
        .collect();
    let titles = columns.map(|(Column::Whole(title) | Column::Prose(title))| title.to_owned());
    let mut widths: [usize; N] =
        std::array::from_fn(|at| match rows.iter().map(|row| row[at].width()).max() {
            None | Some(0) => 0,
            Some(widest) => widest.max(titles[at].len()),
        });

    let limit = width();
    let fits = |widths: [usize; N]| {
        widths
            .iter()
            .filter(|&&width| width > 0)
            .map(|width| width + GAP)
            .sum::<usize>()
            .saturating_sub(GAP)
            <= limit
    };
    let is_prose = |at: &usize| matches!(columns[*at], Column::Prose(_));
    for last in (0..N).rev().filter(is_prose) {
        if !fits(std::array::from_fn(|at| {
            if is_prose(&at) {
                widths[at].min(NARROWEST_PROSE)
            } else {
                widths[at]
            }
        })) {
            widths[last] = 0;
        }
    }
    while !fits(widths) {
        let prose = (0..N)
            .filter(is_prose)
            .filter(|&at| widths[at] > NARROWEST_PROSE);
        let Some(widest) = prose.max_by_key(|&at| widths[at]) else {
            break;
        };
        widths[widest] -= 1;
    }

    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .filter(|&(_, width)| width > 0)
            .map(|(cell, width)| {
                let cell = cut(cell, width);
                format!(
                    "{cell}{}",
                    " ".repeat((width + GAP).saturating_sub(cell.width()))
                )
            });
        cells.collect::<String>().trim_end().to_owned()
    };
    std::iter::once(&titles)
        .chain(&rows)
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The text, ending in an ellipsis if it is wider than `width`.
pub fn cut(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 0;
    let fits = |character: &char| {
        used += character.width().unwrap_or(0);
        used < width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}
