//! Finds an item of a channel's `entries` in the document's text, and writes an entry like it.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::value::RawValue;

use super::document::entry_fields;
use super::formatting::{Formatting, indentation};
use super::yaml_scalar::yaml_scalar;
use crate::check::at;
use crate::format::{Locator, Value, canonical};
use crate::model::Entry;

/// An item of `entries`, and a new entry that is written to match it.
pub(super) struct MatchedEntry {
    /// The bytes of the existing item.
    pub span: Range<usize>,
    /// The text that goes between that item and one that follows it.
    pub separator: String,
    pub new_text: String,
}

/// Writes an entry like the item at `index`. Returns `None` unless that item is in a JSON document
/// or in a YAML block list.
pub(super) fn write_like(
    text: &str,
    formatting: Formatting,
    index: usize,
    entry: &Entry,
) -> Option<MatchedEntry> {
    if let Some(span) = json_item_span(text, index) {
        return Some(write_like_json_item(text, formatting, span, entry));
    }
    let (span, dash) = yaml_item_span(text, index)?;
    Some(MatchedEntry {
        span,
        separator: formatting.line_end.to_owned(),
        new_text: yaml_lines(entry, dash).join(formatting.line_end),
    })
}

/// Returns the offset at which a line starts. Lines count from 0.
pub(super) fn line_start(text: &str, line: usize) -> usize {
    text.split_inclusive('\n').take(line).map(str::len).sum()
}

fn json_item_span(text: &str, index: usize) -> Option<Range<usize>> {
    let fields: HashMap<String, &RawValue> = serde_json::from_str(text).ok()?;
    let items: Vec<&RawValue> = serde_json::from_str(fields.get("entries")?.get()).ok()?;
    // A raw value is a slice of the text that it was parsed from.
    let item = items.get(index)?.get();
    let start = item.as_ptr().addr() - text.as_ptr().addr();
    Some(start..start + item.len())
}

fn write_like_json_item(
    text: &str,
    mut formatting: Formatting,
    span: Range<usize>,
    entry: &Entry,
) -> MatchedEntry {
    if !text[span.clone()].contains('\n') {
        formatting.indent = None;
    }
    let before = &text[..span.start];
    let space_before = &before[before.trim_end().len()..];
    let start_of_line = before.rsplit_once('\n').map_or(before, |(_, line)| line);
    MatchedEntry {
        span,
        separator: format!(",{space_before}"),
        new_text: formatting.reindent(&indented_json(entry), indentation(start_of_line)),
    }
}

/// Writes an entry as JSON with four spaces to a level.
fn indented_json(entry: &Entry) -> String {
    let mut fields = Vec::new();
    for (key, value) in entry_fields(entry) {
        if let Value::List(items) = &value {
            let items: Vec<String> = items
                .iter()
                .map(|item| format!("        {}", canonical::quoted(item.text())))
                .collect();
            fields.push(format!("    \"{key}\": [\n{}\n    ]", items.join(",\n")));
        } else {
            fields.push(format!(
                "    \"{key}\": {}",
                canonical::quoted(value.text())
            ));
        }
    }
    format!("{{\n{}\n}}", fields.join(",\n"))
}

/// Returns the lines of an item of a block list, less the last line's end, and the text that
/// stands before its first key: the indentation and the dash.
fn yaml_item_span(text: &str, index: usize) -> Option<(Range<usize>, &str)> {
    let position = Locator::new(text).locate(&at!["entries", index]);
    let start = line_start(text, position.line);
    let mut lines = text[start..].split_inclusive('\n');

    let first_line = lines.next()?;
    let first_content = without_line_end(first_line);
    let depth = indentation(first_content).len();
    let first_key = first_content[depth..].strip_prefix("- ")?.trim_start();
    let dash = &first_content[..first_content.len() - first_key.len()];

    let mut end = start + first_content.len();
    let mut offset = start + first_line.len();
    for line in lines {
        let content = line.trim_start();
        if !content.is_empty() {
            if indentation(line).len() > depth {
                end = offset + without_line_end(line).len();
            } else if !content.starts_with('#') {
                break;
            }
        }
        offset += line.len();
    }
    Some((start..end, dash))
}

fn without_line_end(line: &str) -> &str {
    line.trim_end_matches(['\r', '\n'])
}

/// Writes an entry as an item of a block list, whose first line starts with `dash`.
fn yaml_lines(entry: &Entry, dash: &str) -> Vec<String> {
    let margin = " ".repeat(dash.len());
    let mut lines = Vec::new();
    for (key, value) in entry_fields(entry) {
        let prefix = if lines.is_empty() { dash } else { &margin };
        if let Value::List(items) = &value {
            lines.push(format!("{prefix}{key}:"));
            for item in items {
                lines.push(format!("{margin}- {}", yaml_scalar(item.text())));
            }
        } else {
            lines.push(format!("{prefix}{key}: {}", yaml_scalar(value.text())));
        }
    }
    lines
}
