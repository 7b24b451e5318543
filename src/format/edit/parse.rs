//! Reads a text back as a load would, which is how every edit is verified.

use crate::check::Findings;
use crate::format::{Splitter, canonical};
use crate::model::FileId;

/// Returns each document of a text as canonical JSON, or `None` if the text has an error.
pub fn canonical_documents(text: &str) -> Option<Vec<String>> {
    let mut documents = Vec::new();
    let mut findings = Findings::default();
    let mut splitter = Splitter::new(text.as_bytes(), FileId::default(), false);
    while let Some(raw) = splitter.next_document().ok()? {
        raw.parse(&mut findings, &mut |_, value, _| {
            documents.push(canonical::to_string(value));
        });
    }
    (findings.errors() == 0).then_some(documents)
}

/// Tells whether a text holds exactly one document, and that is the given canonical JSON.
pub(super) fn reads_as(text: &str, json: &str) -> bool {
    canonical_documents(text).is_some_and(|documents| documents == [json])
}
