//! Parses the text of one document, as the splitter cut it from a file.

use std::borrow::Cow;

use bytes::Bytes;

use super::diagnostic::Diagnostic;
use super::limits::{DOCUMENT_BYTES, Exceeded};
use super::quick_json::{self, QuickDocument};
use super::text::{decode_lossily, leading_trivia};
use super::value::Value;
use super::{json, yaml};
use crate::check::{Code, Findings, Spot};
use crate::model::Origin;

pub(super) const IGNORE_HINT: &str =
    "if this file is not part of the catalog, move it out or list it in `.indexignore`";
const UTF8_HINT: &str = "save the file as UTF-8";

/// A file with a NUL byte among this many first bytes is binary.
const BINARY_PROBE_BYTES: usize = 1024;
/// No more than this is searched for the names that an unreadable document holds.
const MAX_UNREADABLE_BYTES: usize = 4 << 20;

/// A part of a file that parses on its own. It usually holds exactly one document.
#[derive(Clone, Debug)]
pub struct RawDocument {
    pub origin: Origin,
    pub bytes: Bytes,
    pub(super) framing: Framing,
    /// Whether opm would silently stop reading the file before this document.
    pub(super) is_hidden_from_opm: bool,
}

/// The kind of stream that a document was cut from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Framing {
    /// It is one of the first two values of a JSON stream. Until both have parsed, opm may still
    /// fall back to YAML, so it lets comments pass.
    TentativeJson,
    Json,
    Yaml,
}

/// Receives each parsed document.
type OnDocument<'e> = dyn FnMut(Origin, &Value<'_>, &mut Findings) + 'e;

impl RawDocument {
    /// Wraps a document that is JSON already, and has no text of its own to point at.
    pub fn json(origin: Origin, bytes: Bytes) -> Self {
        Self {
            origin,
            bytes,
            framing: Framing::Json,
            is_hidden_from_opm: false,
        }
    }

    /// Tells whether its file is no text at all, and so is not worth reading further.
    pub fn is_binary(&self) -> bool {
        let mut start = self.bytes.iter().take(BINARY_PROBE_BYTES);
        self.origin.offset == 0 && start.any(|&byte| byte == 0)
    }

    /// Reads the text with the quick reader, if it is one JSON document that needs no remark.
    pub fn read_quickly(&self) -> Option<(Origin, QuickDocument<'_>)> {
        if self.framing == Framing::Yaml || self.is_hidden_from_opm {
            return None;
        }
        let text = std::str::from_utf8(&self.bytes).ok()?;
        let document = quick_json::read(text)?;
        let leading_space = text.len() - text.trim_ascii_start().len();
        let origin = Origin {
            length: text.trim_ascii().len() as u32,
            ..self.origin.after(&self.bytes[..leading_space])
        };
        Some((origin, document))
    }

    /// Hands each document to `on_document`. If the text does not parse, this reports why and
    /// returns the text, so that the caller can tell which names may be in it.
    pub fn parse(
        &self,
        findings: &mut Findings,
        on_document: &mut OnDocument<'_>,
    ) -> Option<Cow<'_, str>> {
        let mut parser = Parser {
            raw: self,
            findings,
            on_document,
        };
        let error = parser.parse().err()?;
        parser.report(error);
        let searched = &self.bytes[..self.bytes.len().min(MAX_UNREADABLE_BYTES)];
        Some(String::from_utf8_lossy(searched))
    }
}

struct Parser<'a, 'e> {
    raw: &'a RawDocument,
    findings: &'a mut Findings,
    on_document: &'a mut OnDocument<'e>,
}

impl Parser<'_, '_> {
    fn parse(&mut self) -> Result<(), Diagnostic> {
        let raw = self.raw;
        if raw.is_hidden_from_opm {
            let message = "opm would silently drop this document and those after it, \
                because the file starts with a byte-order mark or a comment";
            let hint = "save the file as UTF-8 with no byte-order mark, and with `{` first";
            let offset = leading_trivia(&raw.bytes);
            self.report(Diagnostic::new(Code::OpmMisreads, offset, message, hint));
        }
        if raw.bytes.len() > DOCUMENT_BYTES {
            return Err(Exceeded::Size.at(0));
        }
        if raw.is_binary() {
            let file = Origin::file(raw.origin.file);
            let message = "this is binary data, not JSON or YAML";
            self.findings
                .add(Code::Syntax, file, Spot::Offset(0), message, IGNORE_HINT);
            return Ok(());
        }
        match (std::str::from_utf8(&raw.bytes), raw.framing) {
            (Ok(text), Framing::Yaml) => self.parse_yaml(text),
            (Ok(text), Framing::Json | Framing::TentativeJson) => self.parse_json(text, 0),
            (Err(error), Framing::Yaml) => {
                let offset = error.valid_up_to();
                Err(Diagnostic::new(
                    Code::Syntax,
                    offset,
                    "not UTF-8 text",
                    UTF8_HINT,
                ))
            }
            (Err(error), Framing::Json | Framing::TentativeJson) => {
                let offset = error.valid_up_to();
                let message = "bytes that are not UTF-8 are served as U+FFFD";
                self.report(Diagnostic::new(
                    Code::InvalidUtf8,
                    offset,
                    message,
                    UTF8_HINT,
                ));
                self.parse_json(&decode_lossily(&raw.bytes), 0)
            }
        }
    }

    /// Parses the JSON values from `position` to the end of the text.
    fn parse_json(&mut self, text: &str, mut position: usize) -> Result<(), Diagnostic> {
        let bytes = text.as_bytes();
        let mut origin = self.raw.origin.after(&bytes[..position]);
        loop {
            let start = position + leading_trivia(&bytes[position..]);
            let trivia = &bytes[position..start];
            if self.raw.framing == Framing::Json
                && let Some(index) = trivia.iter().position(|byte| !byte.is_ascii_whitespace())
            {
                let message =
                    "opm would refuse a comment or a byte-order mark between JSON documents";
                self.report(Diagnostic::new(
                    Code::OpmRefuses,
                    position + index,
                    message,
                    "remove it",
                ));
            }
            if start == text.len() {
                return Ok(());
            }
            let (value, length) = match json::parse_first(&text[start..]) {
                Ok(parsed) => parsed,
                Err(error) => {
                    if error.code == Code::Syntax
                        && let Some(rewritten) = json::replace_lone_surrogates(text)
                    {
                        return self.parse_json(&rewritten, start);
                    }
                    return Err(error.shifted_by(start));
                }
            };
            origin = origin.after(trivia);
            origin.length = length as u32;
            (self.on_document)(origin, &value, self.findings);
            position = start + length;
            // Returning here spares the last value, which is usually the only one, a count of
            // lines.
            if text[position..].trim_ascii_start().is_empty() {
                return Ok(());
            }
            origin = origin.after(&bytes[start..position]);
        }
    }

    fn parse_yaml(&mut self, text: &str) -> Result<(), Diagnostic> {
        let content_start = leading_trivia(text.as_bytes());
        let content = &text[content_start..];
        if content.starts_with("//") || content.starts_with("/*") {
            let message = "neither JSON nor YAML has `//` or `/*` comments";
            return Err(Diagnostic::new(
                Code::Syntax,
                content_start,
                message,
                "remove the comment",
            ));
        }
        if let Some((start, value)) = yaml::blocks::read(text) {
            let mut origin = self.raw.origin.after(&text.as_bytes()[..start]);
            origin.length = (text.len() - start) as u32;
            (self.on_document)(origin, &value, self.findings);
            return Ok(());
        }
        if let Some(offset) = memchr::memchr(0, text.as_bytes()) {
            let message = "not valid YAML: a NUL byte";
            return Err(Diagnostic::new(
                Code::Syntax,
                offset,
                message,
                "the file is damaged: restore it",
            ));
        }
        self.parse_yaml_in_general(text)
    }

    fn parse_yaml_in_general(&mut self, text: &str) -> Result<(), Diagnostic> {
        let mut reader = yaml::Reader::new(if has_no_content(text) { "" } else { text });
        let mut document_count = 0;
        let mut origin = self.raw.origin;
        let mut previous_start = 0;
        loop {
            let (start, value) = match reader.document() {
                Ok(Some(document)) => document,
                Ok(None) => break,
                Err(error) => {
                    // Parsing again would hand on the earlier documents twice.
                    if document_count == 0
                        && let Some(rewritten) = yaml::rewrite_go_yaml_quirks(text, &error)
                    {
                        return self.parse_yaml(&rewritten);
                    }
                    return Err(likeliest_error(text, error));
                }
            };
            if matches!(value, Value::Null) {
                continue;
            }
            document_count += 1;
            if document_count == 2 {
                let message =
                    "opm would silently drop this document, because no `---` line comes before it";
                let hint = "put `---` on a line of its own";
                self.report(Diagnostic::new(Code::OpmMisreads, start, message, hint));
            }
            origin = origin.after(&text.as_bytes()[previous_start..start]);
            origin.length = reader.reached.min(text.len()).saturating_sub(start) as u32;
            previous_start = start;
            (self.on_document)(origin, &value, self.findings);
        }
        for diagnostic in reader.diagnostics {
            self.report(diagnostic);
        }

        if document_count == 0 {
            let message = "opm would refuse this empty document";
            let hint = "remove it, or its `---`; \
                a header comment must have no `---` between it and the first document";
            self.report(Diagnostic::new(Code::OpmRefuses, 0, message, hint));
        } else if let Some(offset) = line_starting_with_dashes(text) {
            let message = "opm would refuse a line that has more text after `---`";
            let hint = "move the rest to the next line";
            self.report(Diagnostic::new(Code::OpmRefuses, offset, message, hint));
        }
        Ok(())
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        let spot = Spot::Offset(diagnostic.offset);
        self.findings.add(
            diagnostic.code,
            self.raw.origin,
            spot,
            diagnostic.message,
            diagnostic.hint,
        );
    }
}

/// Tells whether every line is blank, a comment or a directive.
fn has_no_content(text: &str) -> bool {
    text.split(['\n', '\r']).all(|line| {
        let trimmed = line.trim_start();
        trimmed.is_empty() || trimmed.starts_with('#') || line.starts_with('%')
    })
}

/// The splitter has removed every `---` that stands alone, so one that is left has text after it.
fn line_starting_with_dashes(text: &str) -> Option<usize> {
    if text.starts_with("---") {
        return Some(0);
    }
    memchr::memmem::find(text.as_bytes(), b"\n---").map(|newline| newline + 1)
}

/// What fails as YAML was often never meant as YAML, but as JSON or as no part of the catalog.
fn likeliest_error(text: &str, yaml_error: Diagnostic) -> Diagnostic {
    if yaml_error.code != Code::Syntax {
        return yaml_error;
    }
    let start = leading_trivia(text.as_bytes());
    let content = &text[start..];
    let looks_like_json = content
        .strip_prefix('{')
        .is_some_and(|inside| inside.trim_start().starts_with(['"', '/']));
    if looks_like_json && let Err(json_error) = json::parse_first(content) {
        return json_error.shifted_by(start);
    }
    if text.to_ascii_lowercase().contains("schema") {
        return yaml_error;
    }
    Diagnostic {
        hint: IGNORE_HINT,
        ..yaml_error
    }
}
