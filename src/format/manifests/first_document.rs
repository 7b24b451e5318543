//! Parses the first document of a file, which is all that opm reads of a manifest.

use super::location::ValueLocation;
use crate::check::{Code, Finding, Findings, Spot};
use crate::format::text::leading_trivia;
use crate::format::{RawDocument, Splitter, Value};
use crate::model::{FileId, Origin};

/// The outcome of parsing the first document of a file.
pub struct FirstDocument<T> {
    /// This is `None` if the file has no document, or its first cannot be parsed.
    pub value: Option<T>,
    /// These say why it cannot be parsed.
    pub errors: Vec<Finding>,
    /// The second document starts here, if there is one.
    pub next: Option<Origin>,
}

/// Parses the first document of `text`, which is a whole file in UTF-8, and passes it to `read`.
pub fn first_document<T>(
    text: &[u8],
    file: FileId,
    read: impl FnOnce(ValueLocation, &Value<'_>) -> T,
) -> FirstDocument<T> {
    let mut first = FirstDocument {
        value: None,
        errors: Vec::new(),
        next: None,
    };
    let mut read = Some(read);
    let mut splitter = Splitter::new(text, file, false);
    while let Ok(Some(document)) = splitter.next_document() {
        if first.value.is_none() {
            let mut found = Findings::default();
            document.parse(&mut found, &mut |origin, value, _| match read.take() {
                Some(read) => first.value = Some(read(ValueLocation::root(origin), value)),
                None => first.next = first.next.or(Some(origin)),
            });
            if first.value.is_none() {
                first.errors.extend(found.kept_errors().cloned());
            }
        } else if !is_blank(&document) {
            first.next = Some(document.origin);
        }
        if first.next.is_some() || !first.errors.is_empty() {
            break;
        }
    }
    first
}

fn is_blank(document: &RawDocument) -> bool {
    let content = &document.bytes[leading_trivia(&document.bytes)..];
    matches!(content, b"" | b"---")
}

impl<T> FirstDocument<T> {
    /// Returns the value, or reports why there is none.
    pub fn or_report(self, findings: &mut Findings) -> Option<T> {
        for error in self.errors {
            findings.push(error);
        }
        self.value
    }

    /// Reports the errors as warnings, for a file that opm does without if it does not parse.
    pub fn warn_of_errors(self, findings: &mut Findings) {
        for error in self.errors {
            findings.push(Finding {
                code: Code::IgnoredContent,
                message: format!("this file is ignored: {}", error.message),
                ..error
            });
        }
    }

    /// Warns if the file has a second document.
    pub fn warn_of_more_documents(&self, findings: &mut Findings) {
        if let Some(origin) = self.next {
            findings.add(
                Code::IgnoredContent,
                origin,
                Spot::Offset(0),
                "this document and those after it are ignored: only the first of a file is read",
                "give each object a file of its own",
            );
        }
    }
}
