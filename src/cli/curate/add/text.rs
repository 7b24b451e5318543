//! Changes the text of one document by as little as it can.
//!
//! Every change is parsed again and compared with what it should mean. A document whose text does not take a small
//! change, such as YAML with anchors, is written anew.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, anyhow};
use serde_json::Value;
use serde_json::value::RawValue;

use super::layout::{Layout, indent_of};
use crate::check::{Findings, at};
use crate::cli::curate::document;
use crate::curate::add::Placement;
use crate::format::write::Syntax;
use crate::format::{Locator, Splitter, canonical};
use crate::model::Entry;

pub enum Edit<'a> {
    DefaultChannel(&'a str),
    Place(&'a Placement),
}

/// `None` if the text has an error.
pub fn documents(text: &str) -> Option<Vec<Value>> {
    let (mut documents, mut findings) = (Vec::new(), Findings::default());
    let mut splitter = Splitter::new(text.as_bytes(), 0, false);
    while let Some(piece) = splitter.next_piece().ok()? {
        piece.parse(&mut findings, &mut |_, value, _| {
            documents.push(canonical::to_string(value))
        });
    }
    documents
        .iter()
        .map(|json| {
            serde_json::from_str(json)
                .ok()
                .filter(|_| findings.errors() == 0)
        })
        .collect()
}

/// Whether documents after this one leave its meaning alone, and keep their own.
pub fn can_be_followed(text: &str, layout: Layout, followers: &str) -> bool {
    let apart = documents(text)
        .zip(documents(followers))
        .map(|(first, rest)| [first, rest].concat());
    apart.is_some() && documents(&layout.join(text, followers)) == apart
}

pub fn edited(text: &str, layout: Layout, edit: &Edit<'_>) -> anyhow::Result<String> {
    let mut meant = documents(text)
        .and_then(|mut documents| documents.pop())
        .context("it cannot be read")?;
    let in_place = match edit {
        Edit::DefaultChannel(channel) => {
            document::set(&mut meant, "defaultChannel", (*channel).into());
            with_default_channel(text, channel)
        }
        Edit::Place(Placement { entry, rewired, .. }) => {
            let mut entries = document::entries(&mut meant)
                .map(std::mem::take)
                .unwrap_or_default();
            let appended = entries
                .len()
                .checked_sub(1)
                .and_then(|last| with_entry(text, layout, last, entry, true));
            entries.push(document::entry(entry));
            rewired
                .iter()
                .for_each(|(index, entry)| entries[*index] = document::entry(entry));
            document::set(&mut meant, "entries", entries.into());
            match rewired {
                Some((index, entry)) => {
                    appended.and_then(|text| with_entry(&text, layout, *index, entry, false))
                }
                None => appended,
            }
        }
    };
    if let Some(text) = in_place
        .filter(|text| documents(text).is_some_and(|documents| documents == [meant.clone()]))
    {
        return Ok(text);
    }
    let anew = layout.write(&meant, false)?;
    Ok(match layout.syntax {
        Syntax::Json => anew.trim_end().to_owned(),
        Syntax::Yaml => anew
            .split_once('\n')
            .ok_or_else(|| anyhow!("it cannot be written"))?
            .1
            .to_owned(),
    })
}

fn spliced(text: &str, span: Range<usize>, new: &str) -> String {
    [&text[..span.start], new, &text[span.end..]].concat()
}

/// Where a line starts, from 0.
fn line_start(text: &str, line: usize) -> usize {
    text.split_inclusive('\n').take(line).map(str::len).sum()
}

fn with_default_channel(text: &str, channel: &str) -> Option<String> {
    let position = Locator::new(text).locate(&at!["defaultChannel"]);
    let line = line_start(text, position.line);
    let start = line + text[line..].char_indices().nth(position.column - 1)?.0;
    let span = start..start + position.marked.len();
    let is_quoted = text.get(span.clone())?.starts_with('"');
    Some(spliced(
        text,
        span,
        &if is_quoted {
            canonical::quoted(channel)
        } else {
            yaml_scalar(channel)
        },
    ))
}

/// The text with an entry after the one at `index`, or in its place.
fn with_entry(
    text: &str,
    layout: Layout,
    index: usize,
    entry: &Entry,
    is_added: bool,
) -> Option<String> {
    let (span, lead, new) = match json_entry_span(text, index) {
        Some(span) => {
            let space = &text[text[..span.start].trim_end().len()..span.start];
            let layout = Layout {
                indent: layout.indent.filter(|_| text[span.clone()].contains('\n')),
                ..layout
            };
            let before = &text[text[..span.start].rfind('\n').map_or(0, |at| at + 1)..span.start];
            (
                span,
                format!(",{space}"),
                layout.reindented(&json_entry(entry), &before[..indent_of(before)]),
            )
        }
        None => {
            let (span, dash) = yaml_entry_span(text, index)?;
            (
                span,
                layout.new_line.to_owned(),
                yaml_entry(entry, dash).join(layout.new_line),
            )
        }
    };
    Some(if is_added {
        spliced(text, span.end..span.end, &(lead + &new))
    } else {
        spliced(text, span, &new)
    })
}

fn json_entry_span(text: &str, index: usize) -> Option<Range<usize>> {
    let fields: HashMap<String, &RawValue> = serde_json::from_str(text).ok()?;
    let entries: Vec<&RawValue> = serde_json::from_str(fields.get("entries")?.get()).ok()?;
    let entry = entries.get(index)?.get();
    let start = entry.as_ptr().addr() - text.as_ptr().addr();
    Some(start..start + entry.len())
}

fn json_entry(entry: &Entry) -> String {
    let field = |(key, value): (&str, Value)| match value {
        Value::Array(items) => {
            let items: Vec<String> = items.iter().map(|item| format!("        {item}")).collect();
            format!("    \"{key}\": [\n{}\n    ]", items.join(",\n"))
        }
        text => format!("    \"{key}\": {text}"),
    };
    format!(
        "{{\n{}\n}}",
        document::entry_fields(entry)
            .into_iter()
            .map(field)
            .collect::<Vec<_>>()
            .join(",\n")
    )
}

/// The lines of an item of a block list, less the last line's end, and what stands before its first key.
fn yaml_entry_span(text: &str, index: usize) -> Option<(Range<usize>, &str)> {
    let start = line_start(text, Locator::new(text).locate(&at!["entries", index]).line);
    let first = text[start..].lines().next()?;
    let indent = indent_of(first);
    let dash = &first[..first.len() - first[indent..].strip_prefix("- ")?.trim_start().len()];
    let (mut end, mut at) = (start + first.len(), start);
    for (number, line) in text[start..].split_inclusive('\n').enumerate() {
        match line.trim_start().chars().next() {
            _ if number == 0 => {}
            Some(_) if indent_of(line) > indent => {
                end = at + line.trim_end_matches(['\r', '\n']).len()
            }
            None | Some('#') => {}
            Some(_) => break,
        }
        at += line.len();
    }
    Some((start..end, dash))
}

fn yaml_entry(entry: &Entry, dash: &str) -> Vec<String> {
    let scalar = |value: &Value| yaml_scalar(value.as_str().unwrap_or_default());
    let mut lines = Vec::new();
    for (key, value) in document::entry_fields(entry) {
        match value {
            Value::Array(items) => {
                lines.push(format!("{key}:"));
                lines.extend(items.iter().map(|item| format!("- {}", scalar(item))));
            }
            text => lines.push(format!("{key}: {}", scalar(&text))),
        }
    }
    let margins = std::iter::once(dash.to_owned()).chain(std::iter::repeat(" ".repeat(dash.len())));
    margins
        .zip(lines)
        .map(|(margin, line)| margin + &line)
        .collect()
}

/// The plainest spelling that reads back as this string.
fn yaml_scalar(text: &str) -> String {
    let reads_back = |spelling: &String| {
        !spelling.contains('\n')
            && documents(&format!("a: {spelling}\n"))
                .is_some_and(|read| read == [serde_json::json!({"a": text})])
    };
    [text.to_owned(), format!("'{text}'")]
        .into_iter()
        .find(reads_back)
        .unwrap_or_else(|| canonical::quoted(text))
}
