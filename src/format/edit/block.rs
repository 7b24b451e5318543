//! Edits a YAML list or map in block style, which has one item or key on each line.

use super::change::Action;
use super::formatting::indentation;
use super::fragment::Fragment;
use super::layout::{Replacement, field_span, line_end, line_start, next_line_start, value_end};
use super::yaml_scalar::yaml_scalar;
use crate::format::yaml::SpanTree;

/// A document in block style, with the habits that new lines follow.
pub(super) struct BlockEditor<'a> {
    text: &'a str,
    line_end: &'static str,
    /// A list's dashes stand this many columns to the right of its key.
    list_indent: usize,
}

impl<'a> BlockEditor<'a> {
    pub fn new(text: &'a str, line_end: &'static str) -> Self {
        Self {
            text,
            line_end,
            list_indent: first_list_indent(text).unwrap_or(0),
        }
    }

    /// Returns the change to the text, or `None` if the place for it cannot be found.
    pub fn edit(&self, node: &SpanTree, action: &Action) -> Option<Replacement> {
        match action {
            Action::SetField(key, value) => self.set_field(node, key, value),
            Action::RemoveField(key) => self.remove_field(node, key),
            Action::InsertItem(index, item) => {
                let previous = node.items.get(*index)?;
                let (_, dash) = self.dash_of(previous)?;
                let lines = self.item_lines(item, &dash);
                Some(self.lines_after(value_end(self.text, previous), &lines))
            }
            Action::RemoveItem(index) => {
                let item = node.items.get(*index)?;
                let (start, _) = self.dash_of(item)?;
                let end = next_line_start(self.text, value_end(self.text, item));
                Some((start..end, String::new()))
            }
        }
    }

    fn set_field(&self, map: &SpanTree, key: &str, value: &Fragment) -> Option<Replacement> {
        let last = map.fields.last()?;
        let key_start = last.key_span.start;
        let margin = " ".repeat(key_start - line_start(self.text, key_start));
        let Some(field) = map.field(key) else {
            let lines = self.field_lines(key, value, &margin, &margin);
            return Some(self.lines_after(field_span(self.text, last).end, &lines));
        };
        let lines = self.field_lines(&field.name, value, "", &margin);
        Some((field_span(self.text, field), lines.join(self.line_end)))
    }

    fn remove_field(&self, map: &SpanTree, key: &str) -> Option<Replacement> {
        let span = field_span(self.text, map.field(key)?);
        let start = line_start(self.text, span.start);
        let end = next_line_start(self.text, span.end);
        if self.text[start..span.start].trim().is_empty() {
            return Some((start..end, String::new()));
        }
        // The key follows a dash, so the next key moves up to take its place.
        let next_key = map.fields.get(1)?.key_span.start;
        Some((span.start..next_key, String::new()))
    }

    /// Returns the start of the line with an item's dash, and the text to start a like item with.
    fn dash_of(&self, item: &SpanTree) -> Option<(usize, String)> {
        let first_key = item.fields.first().filter(|_| item.flow_end.is_none());
        let item_start = first_key.map_or(item.span.start, |field| field.key_span.start);
        let mut start = line_start(self.text, item_start);
        let before_item = &self.text[start..item_start];
        if before_item.trim() == "-" {
            return Some((start, before_item.to_owned()));
        }
        while !self.text[start..].trim_start_matches(' ').starts_with('-') {
            start = line_start(self.text, start.checked_sub(1)?);
        }
        Some((start, format!("{}- ", indentation(&self.text[start..]))))
    }

    /// Adds lines below the one that an offset is on, so that a comment there keeps its place.
    fn lines_after(&self, offset: usize, lines: &[String]) -> Replacement {
        let end = line_end(self.text, offset);
        let text = self.line_end.to_owned() + &lines.join(self.line_end);
        (end..end, text)
    }

    /// Writes an item of a list, whose first line starts with `dash`.
    fn item_lines(&self, item: &Fragment, dash: &str) -> Vec<String> {
        let margin = " ".repeat(dash.len());
        let mut lines = Vec::new();
        match item {
            Fragment::Text(text) => lines.push(format!("{dash}{}", yaml_scalar(text))),
            Fragment::List(items) => {
                lines.push(dash.trim_end().to_owned());
                for item in items {
                    lines.extend(self.item_lines(item, &format!("{margin}- ")));
                }
            }
            Fragment::Map(fields) => {
                for (key, value) in fields {
                    let prefix = if lines.is_empty() { dash } else { &margin };
                    lines.extend(self.field_lines(key, value, prefix, &margin));
                }
            }
        }
        lines
    }

    /// Writes a key after `prefix`, and its value. The map's keys are indented by `margin`.
    fn field_lines(&self, key: &str, value: &Fragment, prefix: &str, margin: &str) -> Vec<String> {
        let mut lines = vec![format!("{prefix}{key}:")];
        match value {
            Fragment::Text(text) => lines[0] += &format!(" {}", yaml_scalar(text)),
            Fragment::List(items) if items.is_empty() => lines[0] += " []",
            Fragment::List(items) => {
                let dash = format!("{margin}{}- ", " ".repeat(self.list_indent));
                for item in items {
                    lines.extend(self.item_lines(item, &dash));
                }
            }
            Fragment::Map(fields) => {
                let margin = format!("{margin}  ");
                for (key, value) in fields {
                    lines.extend(self.field_lines(key, value, &margin, &margin));
                }
            }
        }
        lines
    }
}

/// Returns how far the dashes of a document's first list stand to the right of its key.
fn first_list_indent(text: &str) -> Option<usize> {
    let is_content = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let lines: Vec<&str> = text.lines().filter(is_content).collect();
    let dash_line = lines
        .iter()
        .position(|line| line.trim_start().starts_with("- "))?;
    let key_line = dash_line.checked_sub(1)?;
    let key_column = indentation(lines[key_line]).len();
    indentation(lines[dash_line]).len().checked_sub(key_column)
}
