//! Writes new documents in the manner of their neighbours.

use anyhow::anyhow;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::format::parse_json;
use crate::format::write::{self, Style, Syntax};

/// How a file is written.
#[derive(Clone, Copy)]
pub struct Layout {
    pub syntax: Syntax,
    /// Of JSON: a character and how many of it make a level, or `None` for a document to a line.
    pub indent: Option<(char, usize)>,
    pub new_line: &'static str,
}

impl Default for Layout {
    fn default() -> Self {
        Self {
            syntax: Syntax::Yaml,
            indent: None,
            new_line: "\n",
        }
    }
}

impl Layout {
    /// `around` is the text on both sides of the document. JSON documents with `---` between them make a YAML file.
    pub fn of(text: &str, around: &str) -> Self {
        let is_json = serde_json::from_str::<&RawValue>(text).is_ok()
            && !around.lines().any(|line| line.starts_with("---"));
        let indent = text.lines().nth(1).map(|line| {
            (
                if line.starts_with('\t') { '\t' } else { ' ' },
                indent_of(line),
            )
        });
        let new_line = if text.contains("\r\n") || around.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        Self {
            syntax: if is_json { Syntax::Json } else { Syntax::Yaml },
            indent,
            new_line,
        }
    }

    /// A document that ends with a new line and, in YAML, starts with `---`.
    pub fn write(self, document: &Value, csv_metadata: bool) -> anyhow::Result<String> {
        let text = written(
            &document.to_string(),
            Style {
                syntax: self.syntax,
                csv_metadata,
            },
        )?;
        Ok(match self.syntax {
            Syntax::Yaml => text.replace('\n', self.new_line),
            Syntax::Json => self.reindented(&text, "") + self.new_line,
        })
    }

    /// JSON that has four spaces to a level, in this layout. Each line but the first starts with `margin`.
    pub fn reindented(self, json: &str, margin: &str) -> String {
        let Some((character, width)) = self.indent else {
            return json
                .lines()
                .map(|line| {
                    line.trim_start()
                        .replacen("\": ", "\":", usize::from(has_key(line)))
                })
                .collect();
        };
        let line = |line: &str| {
            character.to_string().repeat(indent_of(line) / 4 * width) + line.trim_start()
        };
        json.lines()
            .map(line)
            .collect::<Vec<_>>()
            .join(&format!("{}{margin}", self.new_line))
    }

    /// What ended the first document's line in the file ends the last one's.
    pub fn join(self, text: &str, followers: &str) -> String {
        match self.syntax {
            _ if followers.is_empty() || text.ends_with('\n') => format!("{text}{followers}"),
            Syntax::Json => format!("{text}{}{}", self.new_line, followers.trim_end()),
            Syntax::Yaml => format!("{text}{}{followers}", self.new_line),
        }
    }
}

/// Whether a line of indented JSON starts with a key that has no escapes, and not with a string in a list.
fn has_key(line: &str) -> bool {
    let key = line
        .trim_start()
        .strip_prefix('"')
        .and_then(|rest| rest.split_once('"'));
    key.is_some_and(|(key, rest)| !key.contains('\\') && rest.starts_with(": "))
}

pub fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

pub fn written(json: &str, style: Style) -> anyhow::Result<String> {
    let mut out = Vec::new();
    let value = parse_json(json).map_err(|remark| anyhow!(remark.message))?;
    write::document(&value, style, &mut out).map_err(|cause| anyhow!(cause))?;
    Ok(String::from_utf8(out)?)
}
