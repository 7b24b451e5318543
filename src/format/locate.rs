//! From a [`Spot`] back to a line, a column and an excerpt. Runs only when there is something to report.

use std::cell::OnceCell;
use std::ops::Range;

use super::yaml::Outline;
use crate::check::{Spot, Step};

/// How many bytes of a long line an excerpt shows before the spot, and from it on.
const BEFORE: usize = 60;
const AFTER: usize = 120;

#[derive(Clone, Debug)]
pub struct Position {
    /// How many lines below the start of the text.
    pub line: usize,
    /// In characters, from 1; on the first line, from the start of the text.
    pub column: usize,
    /// The line, or the part of it that is near.
    pub excerpt: String,
    /// The spot, in bytes of `excerpt`.
    pub marked: Range<usize>,
}

/// Finds spots in the text of one document.
pub struct Locator<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    outline: OnceCell<Outline>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        let line_starts =
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1));
        Self {
            text,
            line_starts: line_starts.collect(),
            outline: OnceCell::new(),
        }
    }

    pub fn locate(&self, spot: &Spot) -> Position {
        let span = match spot {
            Spot::Offset(offset) => {
                let start = self.text.floor_char_boundary(*offset);
                let word = self.text[start..]
                    .chars()
                    .take(AFTER)
                    .take_while(|c| !c.is_whitespace() && !",]}".contains(*c));
                start..start + word.map(char::len_utf8).sum::<usize>()
            }
            Spot::Value(path) => self.follow(path, false),
            Spot::Key(path) => self.follow(path, true),
        };
        let line = self
            .line_starts
            .partition_point(|&start| start <= span.start)
            - 1;
        let line_start = self.line_starts[line];
        let line_end = self
            .line_starts
            .get(line + 1)
            .copied()
            .unwrap_or(self.text.len());
        let from = self
            .text
            .ceil_char_boundary(span.start.saturating_sub(BEFORE).max(line_start));
        let to = self
            .text
            .floor_char_boundary((span.start + AFTER).min(line_end));
        let shown = self.text[from..to].trim_end_matches(['\r', '\n']);
        let lead = if from > line_start { "…" } else { "" };
        let trail = if line_end > to + 2 { "…" } else { "" };
        let within = |at: usize| lead.len() + (at - from).min(shown.len());
        Position {
            line,
            column: self.text[line_start..span.start].chars().count() + 1,
            excerpt: format!("{lead}{shown}{trail}"),
            marked: within(span.start)..within(span.end.max(span.start)),
        }
    }

    fn follow(&self, path: &[Step], wants_key: bool) -> Range<usize> {
        let mut node = self.outline.get_or_init(|| Outline::of(self.text));
        let mut key = None;
        for step in path {
            let next = match step {
                Step::Index(index) => node.items.get(*index).map(|item| (None, item)),
                Step::Key(name) => {
                    let fields = || node.fields.iter().rev();
                    let field = fields().find(|field| field.0 == *name);
                    let field =
                        field.or_else(|| fields().find(|field| field.0.eq_ignore_ascii_case(name)));
                    field.map(|(_, key, value)| (Some(key), value))
                }
            };
            let Some(next) = next else { break };
            (key, node) = next;
        }
        // A list, a map or an absent value may begin on a later line than the key that the reader looks for.
        let is_scalar = node.items.is_empty() && node.fields.is_empty() && !node.span.is_empty();
        match (key, node.fields.first()) {
            (Some(key), _) if wants_key || !is_scalar => key.clone(),
            (None, Some((_, first_key, _))) => first_key.clone(),
            _ => node.span.clone(),
        }
    }
}
