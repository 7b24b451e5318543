//! Changes the text of one document by as little as it can.
//!
//! Each edit is made twice: to the parsed document, and to its text. The text is then parsed again
//! and compared, so an edit that went wrong is never written.

use super::block::BlockEditor;
use super::change::{Action, Edit};
use super::error::Error;
use super::flow::FlowEditor;
use super::formatting::Formatting;
use super::fragment::Fragment;
use super::layout::{Replacement, next_line_start};
use super::parse::{canonical_documents, reads_as};
use crate::check::PathStep;
use crate::format::write::Syntax;
use crate::format::yaml::SpanTree;
use crate::format::{canonical, parse_json};

/// Returns the text of a document with the edits made, in order. A document whose text does not
/// take a small change, such as YAML with anchors, is written anew.
pub fn apply(text: &str, formatting: Formatting, edits: &[Edit]) -> Result<String, Error> {
    let expected = edited_json(text, edits)?;
    match edited_text(text, formatting, edits, &expected) {
        Some(text) => Ok(text),
        None => write_anew(&expected, formatting),
    }
}

/// Does as [`apply`], but fails where that would write the document anew and lose its comments.
pub fn apply_in_place(text: &str, formatting: Formatting, edits: &[Edit]) -> Result<String, Error> {
    let expected = edited_json(text, edits)?;
    edited_text(text, formatting, edits, &expected).ok_or(Error::NotInPlace)
}

/// Returns the canonical JSON that the document must have after the edits.
fn edited_json(text: &str, edits: &[Edit]) -> Result<String, Error> {
    let json = canonical_documents(text)
        .and_then(|mut documents| documents.pop())
        .ok_or(Error::Unreadable)?;
    let mut document = parse_json(&json).map_err(Error::Json)?;
    for edit in edits {
        edit.apply_to(&mut document)?;
    }
    Ok(canonical::to_string(&document))
}

fn edited_text(
    text: &str,
    formatting: Formatting,
    edits: &[Edit],
    expected_json: &str,
) -> Option<String> {
    let mut text = text.to_owned();
    for edit in edits {
        let (span, new) = replacement(&text, formatting, edit)?;
        text = [text.get(..span.start)?, &new, text.get(span.end..)?].concat();
    }
    reads_as(&text, expected_json).then_some(text)
}

/// Returns `None` if the place of the edit cannot be found.
fn replacement(text: &str, formatting: Formatting, edit: &Edit) -> Option<Replacement> {
    let root = SpanTree::of(text);
    let mut node = &root;
    for step in &edit.path {
        node = match step {
            PathStep::Key(key) => &node.field(key)?.value,
            PathStep::Index(index) => node.items.get(*index)?,
        };
    }
    // A string in double quotes stays in them.
    if let Action::SetField(key, Fragment::Text(new)) = &edit.action
        && let Some(old) = node.field(key)
        && text.get(old.value.span.clone())?.starts_with('"')
    {
        return Some((old.value.span.clone(), canonical::quoted(new)));
    }
    match FlowEditor::new(text, node, formatting) {
        Some(editor) => editor.edit(&edit.action),
        None => BlockEditor::new(text, formatting.line_end).edit(node, &edit.action),
    }
}

/// Writes a whole document to stand where the old text stood. That text includes neither the `---`
/// before a YAML document nor the line end after a JSON one.
fn write_anew(json: &str, formatting: Formatting) -> Result<String, Error> {
    let document = parse_json(json).map_err(Error::Json)?;
    let text = formatting.write(&document, false)?;
    Ok(match formatting.syntax {
        Syntax::Json => text.trim_end().to_owned(),
        Syntax::Yaml => text[next_line_start(&text, 0)..].to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::edit::differences;
    use crate::model::Entry;

    #[track_caller]
    fn edited(text: &str, edits: &[Edit]) -> String {
        apply_in_place(text, Formatting::detect(text, ""), edits).unwrap()
    }

    fn entry(name: &str, replaces: Option<&str>, skips: &[&str]) -> Entry {
        Entry {
            name: name.to_owned(),
            replaces: replaces.map(str::to_owned),
            skips: skips.iter().map(|&skip| skip.to_owned()).collect(),
            skip_range: None,
        }
    }

    #[test]
    fn entries_change_in_the_style_of_their_list() {
        let old = [entry("a", None, &[]), entry("b", Some("a"), &[])];
        let new = [entry("b", None, &["a"]), entry("c", Some("b"), &[])];
        let cases = [
            (
                "entries:\n  - name: a\n  # Why.\n  - replaces: a\n    name: b # ours\n# End.\n",
                "entries:\n  # Why.\n  - name: b # ours\n    skips:\n      - a\n  - name: c\n    \
                 replaces: b\n# End.\n",
            ),
            (
                "entries:\r\n-\r\n  name: a\r\n- {name: b, replaces: a} # é",
                "entries:\r\n- {name: b, skips: [a]} # é\r\n- name: c\r\n  replaces: b",
            ),
            (
                "entries: [{name: a}, {name: b, replaces: a}] # ours\n",
                "entries: [{name: b, skips: [a]}, {name: c, replaces: b}] # ours\n",
            ),
            (
                r#"{"entries":[{"name":"a"},{"name":"b","replaces":"a"}]}"#,
                r#"{"entries":[{"name":"b","skips":["a"]},{"name":"c","replaces":"b"}]}"#,
            ),
        ];
        for (text, expected) in cases {
            assert_eq!(edited(text, &differences::entries(&old, &new)), expected);
        }
    }

    #[test]
    fn a_value_of_any_form_can_be_set() {
        let cases = [
            ("key: a # ours\nz: 1\n", "key: '4.10' # ours\nz: 1\n"),
            ("KEY: \"a\"\n", "KEY: \"4.10\"\n"),
            ("key: # ours\nz: 1\n", "key: '4.10' # ours\nz: 1\n"),
            ("key: |\n  a\n  b\n\nz: 1\n", "key: '4.10'\n\nz: 1\n"),
            ("z: |\n  a\n# End.\n", "z: |\n  a\nkey: '4.10'\n# End.\n"),
        ];
        for (text, expected) in cases {
            assert_eq!(edited(text, &[Edit::set("key", "4.10")]), expected);
        }
    }

    #[test]
    fn a_list_that_an_alias_shares_is_not_edited_in_place() {
        let text = "one: &shared\n- a\ntwo: *shared\n";
        let edits = [Edit::append("one", 1, "b".into())];
        let formatting = Formatting::detect(text, "");
        let in_place = apply_in_place(text, formatting, &edits);
        assert!(matches!(in_place, Err(Error::NotInPlace)), "{in_place:?}");
        let anew = apply(text, formatting, &edits).unwrap();
        assert_eq!(anew, "one:\n- a\n- b\ntwo:\n- a\n");
    }
}
