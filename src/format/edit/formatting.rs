//! Detects how a file is formatted, and writes new documents to match.

use serde_json::value::RawValue;

use super::error::Error;
use super::parse::canonical_documents;
use crate::format::Value;
use crate::format::write::{self, Style, Syntax};

/// The number of spaces to a level in the JSON that opm writes.
const OPM_JSON_INDENT: usize = 4;

/// The syntax, indentation and line ends of a file.
#[derive(Clone, Copy, Debug)]
pub struct Formatting {
    pub syntax: Syntax,
    /// One level of JSON indentation. Without it, each document is on one line.
    indent: Option<Indent>,
    pub(super) line_end: &'static str,
}

/// One level of indentation: a character, and how many of it.
#[derive(Clone, Copy, Debug)]
struct Indent {
    character: char,
    width: usize,
}

impl Default for Formatting {
    fn default() -> Self {
        Self {
            syntax: Syntax::Yaml,
            indent: None,
            line_end: "\n",
        }
    }
}

impl Formatting {
    /// Detects the formatting from a document's text, and from some text on both sides of it.
    pub fn detect(text: &str, surroundings: &str) -> Self {
        // JSON documents with `---` between them make a YAML file.
        let has_separators = surroundings.lines().any(|line| line.starts_with("---"));
        let is_json = !has_separators && serde_json::from_str::<&RawValue>(text).is_ok();
        let indent = text.lines().nth(1).map(|second_line| Indent {
            character: if second_line.starts_with('\t') {
                '\t'
            } else {
                ' '
            },
            width: indentation(second_line).len(),
        });
        let is_crlf = text.contains("\r\n") || surroundings.contains("\r\n");
        Self {
            syntax: if is_json { Syntax::Json } else { Syntax::Yaml },
            indent,
            line_end: if is_crlf { "\r\n" } else { "\n" },
        }
    }

    /// Writes a document that ends with a line end and, in YAML, starts with `---`. For
    /// `csv_metadata`, see [`Style`].
    pub fn write(self, document: &Value<'_>, csv_metadata: bool) -> Result<String, Error> {
        let syntax = self.syntax;
        let text = to_text(
            document.clone(),
            Style {
                syntax,
                csv_metadata,
            },
        )?;
        Ok(match syntax {
            Syntax::Yaml => text.replace('\n', self.line_end),
            Syntax::Json => self.reindent(&text) + self.line_end,
        })
    }

    /// Puts new documents after the text of another. Whatever ended that text's line in the file
    /// will end the last new document's.
    pub fn join(self, text: &str, appended: &str) -> String {
        if appended.is_empty() || text.ends_with('\n') {
            return format!("{text}{appended}");
        }
        let appended = match self.syntax {
            Syntax::Json => appended.trim_end(),
            Syntax::Yaml => appended,
        };
        format!("{text}{}{appended}", self.line_end)
    }

    /// Tells whether [`Self::join`] leaves the meaning of every document as it is.
    pub fn can_join(self, text: &str, appended: &str) -> bool {
        let (Some(first), Some(rest)) = (canonical_documents(text), canonical_documents(appended))
        else {
            return false;
        };
        canonical_documents(&self.join(text, appended)) == Some([first, rest].concat())
    }

    /// Returns one level of JSON indentation.
    pub(super) fn one_level(self) -> String {
        match self.indent {
            Some(indent) => indent.character.to_string().repeat(indent.width),
            None => String::new(),
        }
    }

    /// Converts JSON that is indented as opm does it.
    fn reindent(self, json: &str) -> String {
        if self.indent.is_none() {
            return json.lines().map(without_spacing).collect();
        }
        let mut lines = Vec::new();
        for line in json.lines() {
            let level = indentation(line).len() / OPM_JSON_INDENT;
            lines.push(self.one_level().repeat(level) + line.trim_start());
        }
        lines.join(self.line_end)
    }
}

/// Writes a document as opm does.
pub fn to_text(document: Value<'_>, style: Style) -> Result<String, Error> {
    let mut bytes = Vec::new();
    write::append_document(document, style, &mut bytes)?;
    Ok(String::from_utf8(bytes).expect("a document is written as UTF-8"))
}

/// Returns the spaces and tabs that a line starts with.
pub(super) fn indentation(line: &str) -> &str {
    let content = line.trim_start_matches([' ', '\t']);
    &line[..line.len() - content.len()]
}

/// Strips a line of indented JSON of its indentation, and of the space after its key.
fn without_spacing(line: &str) -> String {
    let line = line.trim_start();
    if starts_with_plain_key(line) {
        line.replacen("\": ", "\":", 1)
    } else {
        line.to_owned()
    }
}

/// Tells whether a line starts with a key that has no escapes, and not with a string in a list.
fn starts_with_plain_key(line: &str) -> bool {
    let Some(after_quote) = line.strip_prefix('"') else {
        return false;
    };
    after_quote
        .split_once('"')
        .is_some_and(|(key, rest)| !key.contains('\\') && rest.starts_with(": "))
}
