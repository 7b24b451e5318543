//! opshelf's modules that do no I/O, compiled on their own: the whole crate is slow to build for fuzzing, and
//! keeps them private.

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

use check::Findings;
use format::{RawDocument, Splitter, Value};
use model::Origin;

/// Cuts and parses a file, and hands on each document.
pub fn read(
    file: &[u8],
    findings: &mut Findings,
    mut each: impl FnMut(Origin, &Value<'_>, &mut Findings),
) -> Vec<RawDocument> {
    let mut splitter = Splitter::new(file, 0, false);
    let pieces: Vec<RawDocument> =
        std::iter::from_fn(|| splitter.next_piece().expect("memory can be read")).collect();
    pieces
        .iter()
        .for_each(|piece| piece.parse(findings, &mut each));
    pieces
}
