//! A piece of a file, and the documents in it. Usually there is exactly one.

use bytes::Bytes;

use super::limits::{DOCUMENT_BYTES, Exceeded};
use super::{Remark, Value, json, yaml};
use crate::check::{Code, Findings, Spot};
use crate::model::Origin;

pub(super) const IGNORE_HINT: &str =
    "if this file is not part of the catalog, move it out or list it in `.indexignore`";

#[derive(Clone, Debug)]
pub struct RawDocument {
    pub origin: Origin,
    pub bytes: Bytes,
    pub(super) syntax: Syntax,
    /// Whether opm would stop reading the file before this piece, without a word.
    pub(super) is_hidden_from_opm: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Syntax {
    /// Settled once two values have parsed: from there on, opm does not fall back to YAML.
    Json {
        is_settled: bool,
    },
    Yaml,
}

type Each<'e> = dyn FnMut(Origin, &Value<'_>, &mut Findings) + 'e;

impl RawDocument {
    /// A document that is JSON already, and has no text of its own to point at.
    pub fn json(origin: Origin, bytes: Bytes) -> Self {
        Self {
            origin,
            bytes,
            syntax: Syntax::Json { is_settled: true },
            is_hidden_from_opm: false,
        }
    }

    /// Whether its file is no text at all, and so not worth reading further.
    pub fn is_binary(&self) -> bool {
        self.origin.offset == 0 && self.bytes.iter().take(1024).any(|&byte| byte == 0)
    }

    /// Hands each document to `each`.
    pub fn parse(&self, findings: &mut Findings, each: &mut Each<'_>) {
        if self.is_hidden_from_opm {
            let message = "opm would silently drop this document and those after it, \
                           because the file starts with a byte-order mark or a comment";
            let hint = "save the file as UTF-8 with no byte-order mark, and with `{` first";
            self.report(
                Remark::new(Code::OpmMisreads, skip_trivia(&self.bytes), message, hint),
                findings,
            );
        }
        let outcome = match (std::str::from_utf8(&self.bytes), self.syntax) {
            _ if self.bytes.len() > DOCUMENT_BYTES => Err(Exceeded::Size.at(0)),
            _ if self.is_binary() => {
                let message = "this is binary data, not JSON or YAML";
                return findings.add(
                    Code::Syntax,
                    Origin::file(self.origin.file),
                    Spot::Offset(0),
                    message,
                    IGNORE_HINT,
                );
            }
            (Ok(text), Syntax::Json { is_settled }) => {
                self.json_values(text, 0, is_settled, findings, each)
            }
            (Ok(text), Syntax::Yaml) => self.yaml_documents(text, findings, each),
            (Err(error), Syntax::Json { is_settled }) => {
                let message = "bytes that are not UTF-8 are served as U+FFFD";
                self.report(
                    Remark::new(Code::InvalidUtf8, error.valid_up_to(), message, UTF8_HINT),
                    findings,
                );
                self.json_values(&lossy(&self.bytes), 0, is_settled, findings, each)
            }
            (Err(error), Syntax::Yaml) => Err(Remark::new(
                Code::Syntax,
                error.valid_up_to(),
                "not UTF-8 text",
                UTF8_HINT,
            )),
        };
        if let Err(error) = outcome {
            self.report(error, findings);
            findings.note_unread(&String::from_utf8_lossy(
                &self.bytes[..self.bytes.len().min(4 << 20)],
            ));
        }
    }

    fn json_values(
        &self,
        text: &str,
        mut end: usize,
        is_settled: bool,
        findings: &mut Findings,
        each: &mut Each<'_>,
    ) -> Result<(), Remark> {
        let mut origin = self.origin.after(&text.as_bytes()[..end]);
        loop {
            let trivia = &text.as_bytes()[end..][..skip_trivia(&text.as_bytes()[end..])];
            if is_settled
                && let Some(at) = trivia.iter().position(|byte| !byte.is_ascii_whitespace())
            {
                let message =
                    "opm would refuse a comment or a byte-order mark between JSON documents";
                self.report(
                    Remark::new(Code::OpmRefuses, end + at, message, "remove it"),
                    findings,
                );
            }
            let start = end + trivia.len();
            if start == text.len() {
                return Ok(());
            }
            let (value, length) = match json::parse_first(&text[start..]) {
                Ok(parsed) => parsed,
                Err(error) => {
                    return match json::is_about_an_escape(&error)
                        .then(|| json::mend_surrogates(text))
                        .flatten()
                    {
                        Some(mended) => {
                            self.json_values(&mended, start, is_settled, findings, each)
                        }
                        None => Err(Remark {
                            offset: start + error.offset,
                            ..error
                        }),
                    };
                }
            };
            origin = Origin {
                length: length as u32,
                ..origin.after(trivia)
            };
            each(origin, &value, findings);
            end = start + length;
            if text[end..].trim_ascii_start().is_empty() {
                return Ok(());
            }
            origin = origin.after(&text.as_bytes()[start..end]);
        }
    }

    fn yaml_documents(
        &self,
        text: &str,
        findings: &mut Findings,
        each: &mut Each<'_>,
    ) -> Result<(), Remark> {
        let content = &text[skip_trivia(text.as_bytes())..];
        if content.starts_with("//") || content.starts_with("/*") {
            let message = "neither JSON nor YAML has `//` or `/*` comments";
            return Err(Remark::new(
                Code::Syntax,
                text.len() - content.len(),
                message,
                "remove the comment",
            ));
        }
        if let Some((start, value)) = yaml::blocks::read(text) {
            let origin = self.origin.after(&text.as_bytes()[..start]);
            each(
                Origin {
                    length: (text.len() - start) as u32,
                    ..origin
                },
                &value,
                findings,
            );
            return Ok(());
        }
        let is_blank = |line: &str| {
            matches!(line.trim_start().bytes().next(), None | Some(b'#')) || line.starts_with('%')
        };
        if let Some(offset) = memchr::memchr(0, text.as_bytes()) {
            return Err(Remark::new(
                Code::Syntax,
                offset,
                "not valid YAML: a NUL byte",
                "the file is damaged: restore it",
            ));
        }
        let mut count = 0;
        let mut reader = yaml::Reader::new(if text.split(['\n', '\r']).all(is_blank) {
            ""
        } else {
            text
        });
        let (mut origin, mut previous) = (self.origin, 0);
        loop {
            let (start, value) = match reader.document() {
                Ok(Some(document)) => document,
                Ok(None) => break,
                Err(error) => match (count == 0).then(|| yaml::mend(text, &error)).flatten() {
                    Some(mended) => return self.yaml_documents(&mended, findings, each),
                    None => return Err(better_error(text, error)),
                },
            };
            if matches!(value, Value::Null) {
                continue;
            }
            count += 1;
            if count == 2 {
                let message =
                    "opm would silently drop this document, because no `---` line comes before it";
                self.report(
                    Remark::new(
                        Code::OpmMisreads,
                        start,
                        message,
                        "put `---` on a line of its own",
                    ),
                    findings,
                );
            }
            origin = Origin {
                length: (reader.reached.min(text.len()).saturating_sub(start)) as u32,
                ..origin.after(&text.as_bytes()[previous..start])
            };
            previous = start;
            each(origin, &value, findings);
        }
        reader
            .remarks
            .into_iter()
            .for_each(|remark| self.report(remark, findings));

        let crowded = if text.starts_with("---") {
            Some(0)
        } else {
            memchr::memmem::find(text.as_bytes(), b"\n---").map(|at| at + 1)
        };
        if count == 0 {
            let message = "opm would refuse this empty document";
            let hint = "remove it, or its `---`; a header comment must have no `---` between it and the first document";
            self.report(Remark::new(Code::OpmRefuses, 0, message, hint), findings);
        } else if let Some(offset) = crowded {
            let message = "opm would refuse a line that starts with `---` and goes on";
            self.report(
                Remark::new(
                    Code::OpmRefuses,
                    offset,
                    message,
                    "move the rest to the next line",
                ),
                findings,
            );
        }
        Ok(())
    }

    fn report(&self, remark: Remark, findings: &mut Findings) {
        findings.add(
            remark.code,
            self.origin,
            Spot::Offset(remark.offset),
            remark.message,
            remark.hint,
        );
    }
}

const UTF8_HINT: &str = "save the file as UTF-8";

/// What fails as YAML was often never meant as YAML.
fn better_error(text: &str, error: Remark) -> Remark {
    let start = skip_trivia(text.as_bytes());
    let rest = &text[start..];
    if error.code != Code::Syntax {
        error
    } else if rest
        .strip_prefix('{')
        .is_some_and(|inside| inside.trim_start().starts_with(['"', '/']))
        && let Err(json_error) = json::parse_first(rest)
    {
        Remark {
            offset: start + json_error.offset,
            ..json_error
        }
    } else if !text.to_ascii_lowercase().contains("schema") {
        Remark {
            hint: IGNORE_HINT,
            ..error
        }
    } else {
        error
    }
}

/// How many bytes of space, `#` comments and byte-order marks come first.
pub(super) fn skip_trivia(bytes: &[u8]) -> usize {
    let mut rest = bytes;
    loop {
        rest = match rest.trim_ascii_start() {
            [0xef, 0xbb, 0xbf, after @ ..] => after,
            comment @ [b'#', ..] => {
                &comment[memchr::memchr2(b'\n', b'\r', comment).unwrap_or(comment.len())..]
            }
            content => return bytes.len() - content.len(),
        };
    }
}

/// As Go decodes it: one U+FFFD for each invalid byte.
pub(super) fn lossy(bytes: &[u8]) -> String {
    bytes
        .utf8_chunks()
        .flat_map(|chunk| {
            chunk
                .valid()
                .chars()
                .chain(chunk.invalid().iter().map(|_| '\u{fffd}'))
        })
        .collect()
}
