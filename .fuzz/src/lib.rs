//! opshelf's modules that do no I/O, compiled on their own: the whole crate is slow to build for
//! fuzzing, and keeps them private.

#![allow(
    dead_code,
    unused_imports,
    private_interfaces,
    reason = "their callers are not compiled here"
)]
#![allow(
    clippy::new_without_default,
    clippy::should_implement_trait,
    reason = "they are public only here"
)]

#[path = "../../src/check/mod.rs"]
pub mod check;
#[path = "../../src/format/mod.rs"]
pub mod format;
#[path = "../../src/model/mod.rs"]
pub mod model;
#[path = "../../src/oci/trust/parse/mod.rs"]
pub mod trust;

use check::Findings;
use format::{RawDocument, Splitter, Value};
use model::{FileId, Origin};

/// Cuts and parses a file, and hands on each document.
pub fn read(
    file: &[u8],
    findings: &mut Findings,
    mut each: impl FnMut(Origin, &Value<'_>, &mut Findings),
) -> Vec<RawDocument> {
    let mut splitter = Splitter::new(file, FileId(0), false);
    let mut documents = Vec::new();
    while let Some(document) = splitter.next_document().expect("memory can be read") {
        document.parse(findings, &mut each);
        documents.push(document);
    }
    documents
}
