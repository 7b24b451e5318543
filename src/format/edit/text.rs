//! Changes the text of one document by as little as it can.
//!
//! Each edit is made twice: to the parsed document, and to its text. The text is then parsed again
//! and compared. A document whose text does not take a small change, such as YAML with anchors, is
//! written anew.

use std::ops::Range;

use super::document;
use super::entries::{line_start, write_like};
use super::error::Error;
use super::formatting::Formatting;
use super::parse::{canonical_documents, reads_as};
use super::yaml_scalar::yaml_scalar;
use crate::check::at;
use crate::format::write::Syntax;
use crate::format::{Locator, Value, canonical, parse_json};
use crate::model::Entry;

/// A change to one document.
#[derive(Clone, Copy, Debug)]
pub enum Edit<'a> {
    /// Sets the `defaultChannel` of a package.
    SetDefaultChannel(&'a str),
    /// Adds an entry after the others of a channel.
    AppendEntry(&'a Entry),
    /// Puts an entry in the place of the one that a channel has at this index.
    ReplaceEntry(usize, &'a Entry),
}

/// Returns the text of a document with the edits made, in order.
pub fn apply(text: &str, formatting: Formatting, edits: &[Edit<'_>]) -> Result<String, Error> {
    let json = canonical_documents(text)
        .and_then(|mut documents| documents.pop())
        .ok_or(Error::Unreadable)?;
    let mut expected = parse_json(&json).map_err(Error::Json)?;
    let mut edited = Some(text.to_owned());
    for &edit in edits {
        edited = edited.and_then(|text| edit_text(&text, formatting, edit, &expected));
        edit_value(&mut expected, edit)?;
    }
    match edited {
        Some(text) if reads_as(&text, &canonical::to_string(&expected)) => Ok(text),
        Some(_) | None => write_anew(&expected, formatting),
    }
}

fn edit_value<'a>(value: &mut Value<'a>, edit: Edit<'a>) -> Result<(), Error> {
    match edit {
        Edit::SetDefaultChannel(channel) => value.set_ignore_case("defaultChannel", channel.into()),
        Edit::AppendEntry(entry) => {
            let mut entries = entries_of(value).to_vec();
            entries.push(document::entry(entry));
            value.set_ignore_case("entries", Value::List(entries));
        }
        Edit::ReplaceEntry(index, entry) => {
            let mut entries = entries_of(value).to_vec();
            let replaced = entries.get_mut(index).ok_or(Error::NoSuchEntry(index))?;
            *replaced = document::entry(entry);
            value.set_ignore_case("entries", Value::List(entries));
        }
    }
    Ok(())
}

/// Edits a text whose parsed form is `value`. Returns `None` if the place cannot be found.
fn edit_text(
    text: &str,
    formatting: Formatting,
    edit: Edit<'_>,
    value: &Value<'_>,
) -> Option<String> {
    match edit {
        Edit::SetDefaultChannel(channel) => with_default_channel(text, channel),
        Edit::AppendEntry(entry) => {
            let last_index = entries_of(value).len().checked_sub(1)?;
            let last = write_like(text, formatting, last_index, entry)?;
            let end = last.span.end;
            Some(splice(text, end..end, &(last.separator + &last.new_text)))
        }
        Edit::ReplaceEntry(index, entry) => {
            let item = write_like(text, formatting, index, entry)?;
            Some(splice(text, item.span, &item.new_text))
        }
    }
}

fn with_default_channel(text: &str, channel: &str) -> Option<String> {
    let position = Locator::new(text).locate(&at!["defaultChannel"]);
    let line = line_start(text, position.line);
    let (bytes_into_line, _) = text[line..].char_indices().nth(position.column - 1)?;
    let start = line + bytes_into_line;
    let span = start..start + position.marked.len();
    let spelling = if text.get(span.clone())?.starts_with('"') {
        canonical::quoted(channel)
    } else {
        yaml_scalar(channel)
    };
    Some(splice(text, span, &spelling))
}

/// Writes a whole document to stand where the old text stood. That text includes neither the `---`
/// before a YAML document nor the line end after a JSON one.
fn write_anew(value: &Value<'_>, formatting: Formatting) -> Result<String, Error> {
    let text = formatting.write(value, false)?;
    Ok(match formatting.syntax {
        Syntax::Json => text.trim_end().to_owned(),
        Syntax::Yaml => text[line_start(&text, 1)..].to_owned(),
    })
}

fn entries_of<'v, 'a>(channel: &'v Value<'a>) -> &'v [Value<'a>] {
    channel.get_ignore_case("entries").items()
}

fn splice(text: &str, span: Range<usize>, replacement: &str) -> String {
    [&text[..span.start], replacement, &text[span.end..]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edited(text: &str, edits: &[Edit<'_>]) -> String {
        apply(text, Formatting::detect(text, ""), edits).unwrap()
    }

    fn entry(name: &str, replaces: Option<&str>) -> Entry {
        Entry {
            name: name.to_owned(),
            replaces: replaces.map(str::to_owned),
            ..Entry::default()
        }
    }

    #[test]
    fn an_entry_gains_only_the_fields_that_it_has() {
        let first = entry("a.v1", None);
        let second = entry("a.v2", Some("a.v1"));
        let edits = [Edit::AppendEntry(&first), Edit::ReplaceEntry(0, &second)];
        assert_eq!(
            edited("entries:\n  - name: a.v2\n# the end\n", &edits),
            "entries:\n  - name: a.v2\n    replaces: a.v1\n  - name: a.v1\n# the end\n"
        );
        assert_eq!(
            edited(r#"{"entries": [ {"name": "a.v2"} ]}"#, &edits),
            r#"{"entries": [ {"name":"a.v2","replaces":"a.v1"}, {"name":"a.v1"} ]}"#
        );
    }

    #[test]
    fn a_key_keeps_its_letter_case() {
        assert_eq!(
            edited(
                "defaultchannel: a # ours\n",
                &[Edit::SetDefaultChannel("4.10")]
            ),
            "defaultchannel: '4.10' # ours\n"
        );
    }
}
