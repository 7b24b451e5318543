//! Edits a list or a map in brackets, which is JSON or YAML's flow style.

use std::ops::Range;

use serde_json::value::RawValue;

use super::change::Action;
use super::formatting::{Formatting, indentation};
use super::fragment::Fragment;
use super::layout::{Replacement, field_span, line_start, next_line_start, value_end};
use super::yaml_scalar::flow_scalar;
use crate::format::canonical;
use crate::format::yaml::SpanTree;

/// A list or a map in brackets, with the style that new members follow.
pub(super) struct FlowEditor<'a> {
    text: &'a str,
    node: &'a SpanTree,
    formatting: Formatting,
    /// The bytes between the brackets.
    inside: Range<usize>,
    /// The bytes of each item, or of each key with its value.
    members: Vec<Range<usize>>,
    is_json: bool,
}

impl<'a> FlowEditor<'a> {
    /// Returns `None` unless the node is in brackets.
    pub fn new(text: &'a str, node: &'a SpanTree, formatting: Formatting) -> Option<Self> {
        let whole = node.span.start..node.flow_end?;
        let items = node.items.iter();
        let items = items.map(|item| item.span.start..value_end(text, item));
        let fields = node.fields.iter().map(|field| field_span(text, field));
        Some(Self {
            text,
            node,
            formatting,
            inside: whole.start + 1..whole.end - 1,
            members: items.chain(fields).collect(),
            is_json: serde_json::from_str::<&RawValue>(text.get(whole)?).is_ok(),
        })
    }

    /// Returns the change to the text, or `None` if the place for it cannot be found.
    pub fn edit(&self, action: &Action) -> Option<Replacement> {
        match action {
            Action::SetField(key, value) => Some(self.set_field(key, value)),
            Action::RemoveField(key) => self.remove(self.index_of(key)?),
            Action::InsertItem(index, item) => {
                let previous = self.members.get(*index)?;
                let is_multiline = self.text[previous.clone()].contains('\n');
                let margin = is_multiline.then(|| self.margin_at(previous.start));
                Some(self.insert_after(previous, &self.write(item, margin)))
            }
            Action::RemoveItem(index) => self.remove(*index),
        }
    }

    fn index_of(&self, key: &str) -> Option<usize> {
        let start = self.node.field(key)?.key_span.start;
        self.members.iter().position(|span| span.start == start)
    }

    fn set_field(&self, key: &str, value: &Fragment) -> Replacement {
        let Some(last) = self.members.last() else {
            return (self.inside.clone(), self.write_field(key, value, None));
        };
        let has_a_line_each = self.space_before(last.start).contains('\n');
        let margin = has_a_line_each.then(|| self.margin_at(last.start));
        match self.node.field(key) {
            Some(field) => {
                let text = self.write_field(&field.name, value, margin);
                (field_span(self.text, field), text)
            }
            None => self.insert_after(last, &self.write_field(key, value, margin)),
        }
    }

    fn insert_after(&self, previous: &Range<usize>, member: &str) -> Replacement {
        let space = match self.space_before(previous.start) {
            "" if !self.is_json => " ",
            space => space,
        };
        (previous.end..previous.end, format!(",{space}{member}"))
    }

    /// Removes a member, with the comma on one side of it.
    fn remove(&self, index: usize) -> Option<Replacement> {
        let member = self.members.get(index)?;
        if let Some(lines) = self.own_lines_among_comments(member) {
            return Some((lines, String::new()));
        }
        let span = match (self.members[..index].last(), self.members.get(index + 1)) {
            (_, Some(next)) => member.start..next.start,
            (Some(previous), None) => previous.end..member.end,
            (None, None) => self.inside.clone(),
        };
        Some((span, String::new()))
    }

    /// Returns the lines that hold only a member, if there are comments that must stay with the
    /// others. YAML allows the trailing comma that removing them may leave.
    fn own_lines_among_comments(&self, member: &Range<usize>) -> Option<Range<usize>> {
        if self.is_json || !self.text[self.inside.clone()].contains('#') {
            return None;
        }
        let lines = line_start(self.text, member.start)..next_line_start(self.text, member.end);
        let before = self.text[lines.start..member.start].trim();
        let after = self.text[member.end..lines.end].trim_start_matches([' ', ',']);
        let is_alone = before.is_empty() && (after.trim().is_empty() || after.starts_with('#'));
        is_alone.then_some(lines)
    }

    /// Returns the white space before an offset, from the last line end in it.
    fn space_before(&self, offset: usize) -> &str {
        let before = &self.text[..offset];
        let space = &before[before.trim_end().len()..];
        &space[space.rfind(self.formatting.line_end).unwrap_or(0)..]
    }

    fn margin_at(&self, offset: usize) -> &str {
        indentation(&self.text[line_start(self.text, offset)..])
    }

    /// Writes a value on one line or, given the margin of its first line, on several.
    fn write(&self, value: &Fragment, margin: Option<&str>) -> String {
        let inner = margin.map(|margin| margin.to_owned() + &self.formatting.one_level());
        let inner = inner.as_deref();
        let (open, members, close): (char, Vec<String>, char) = match value {
            Fragment::Text(text) => return self.scalar(text),
            Fragment::List(items) => {
                let items = items.iter().map(|item| self.write(item, inner));
                ('[', items.collect(), ']')
            }
            Fragment::Map(fields) => {
                let write = |(key, value): &(String, Fragment)| self.write_field(key, value, inner);
                ('{', fields.iter().map(write).collect(), '}')
            }
        };
        let line_end = self.formatting.line_end;
        match margin.zip(inner) {
            Some((margin, inner)) if !members.is_empty() => {
                let members = members.join(&format!(",{line_end}{inner}"));
                format!("{open}{line_end}{inner}{members}{line_end}{margin}{close}")
            }
            Some(_) | None => {
                let comma = if self.is_json { "," } else { ", " };
                format!("{open}{}{close}", members.join(comma))
            }
        }
    }

    fn write_field(&self, key: &str, value: &Fragment, margin: Option<&str>) -> String {
        let is_compact = self.is_json && margin.is_none();
        let colon = if is_compact { ":" } else { ": " };
        format!("{}{colon}{}", self.scalar(key), self.write(value, margin))
    }

    fn scalar(&self, text: &str) -> String {
        if self.is_json {
            canonical::quoted(text)
        } else {
            flow_scalar(text)
        }
    }
}
