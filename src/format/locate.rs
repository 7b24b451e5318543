//! Turns a [`Spot`] back into a line, a column and an excerpt. This runs only when there is
//! something to report.

use std::cell::OnceCell;
use std::ops::Range;

use super::yaml::SpanTree;
use crate::check::{PathStep, Spot};

/// An excerpt of a long line shows this many bytes before the spot.
const BYTES_BEFORE: usize = 60;
/// An excerpt of a long line shows this many bytes from the spot on.
const BYTES_AFTER: usize = 120;

/// A place in the text of one document.
#[derive(Clone, Debug)]
pub struct Position {
    /// The number of lines between the start of the text and the spot.
    pub line: usize,
    /// The column in characters, from 1. On the first line it counts from the start of the text.
    pub column: usize,
    /// The line, or the part of it that is near the spot.
    pub excerpt: String,
    /// The spot, in bytes of `excerpt`.
    pub marked: Range<usize>,
}

/// Finds spots in the text of one document.
pub struct Locator<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// The spans are those of the text with this many spaces before it.
    padding: usize,
    spans: OnceCell<SpanTree>,
}

impl<'a> Locator<'a> {
    pub fn new(text: &'a str) -> Self {
        let after_newlines = memchr::memchr_iter(b'\n', text.as_bytes()).map(|index| index + 1);
        Self {
            text,
            line_starts: std::iter::once(0).chain(after_newlines).collect(),
            padding: 0,
            spans: OnceCell::new(),
        }
    }

    /// Takes a document that has `indent` characters before it on its first line. An entry of a
    /// template is one, and as YAML it parses only at that depth.
    pub fn indented(text: &'a str, indent: usize) -> Self {
        Self {
            padding: if text.starts_with('{') { 0 } else { indent },
            ..Self::new(text)
        }
    }

    pub fn locate(&self, spot: &Spot) -> Position {
        let span = match spot {
            Spot::Offset(offset) => self.word_at(*offset),
            Spot::Value(path) => self.span_of(path, false),
            Spot::Key(path) => self.span_of(path, true),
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
            .ceil_char_boundary(span.start.saturating_sub(BYTES_BEFORE).max(line_start));
        let to = self
            .text
            .floor_char_boundary((span.start + BYTES_AFTER).min(line_end));
        let shown = self.text[from..to].trim_end_matches(['\r', '\n']);
        let prefix = if from > line_start { "…" } else { "" };
        let suffix = if line_end > to + "\r\n".len() {
            "…"
        } else {
            ""
        };
        let in_excerpt = |offset: usize| prefix.len() + (offset - from).min(shown.len());
        Position {
            line,
            column: self.text[line_start..span.start].chars().count() + 1,
            excerpt: format!("{prefix}{shown}{suffix}"),
            marked: in_excerpt(span.start)..in_excerpt(span.end.max(span.start)),
        }
    }

    fn word_at(&self, offset: usize) -> Range<usize> {
        let start = self.text.floor_char_boundary(offset);
        let length: usize = self.text[start..]
            .chars()
            .take(BYTES_AFTER)
            .take_while(|&character| !character.is_whitespace() && !",]}".contains(character))
            .map(char::len_utf8)
            .sum();
        start..start + length
    }

    /// Follows a path as far as the document has it.
    fn span_of(&self, path: &[PathStep], wants_key: bool) -> Range<usize> {
        let mut node = self
            .spans
            .get_or_init(|| SpanTree::of(&(" ".repeat(self.padding) + self.text)));
        let mut key_span = None;
        for step in path {
            match step {
                PathStep::Index(index) => {
                    let Some(item) = node.items.get(*index) else {
                        break;
                    };
                    key_span = None;
                    node = item;
                }
                PathStep::Key(name) => {
                    let Some(field) = node.field(name) else { break };
                    key_span = Some(&field.key_span);
                    node = &field.value;
                }
            }
        }
        // A list, a map or an absent value may begin on a later line than the key that a person
        // would look for.
        let is_scalar = node.items.is_empty() && node.fields.is_empty() && !node.span.is_empty();
        let span = match (key_span, node.fields.first()) {
            (Some(key_span), _) if wants_key || !is_scalar => key_span.clone(),
            (None, Some(first_field)) => first_field.key_span.clone(),
            _ => node.span.clone(),
        };
        span.start.saturating_sub(self.padding)..span.end.saturating_sub(self.padding)
    }
}
