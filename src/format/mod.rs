//! Bytes to documents and back. Knows nothing of where the bytes come from.
//!
//! A file is cut into [`RawDocument`]s by one thread and parsed by many. JSON and YAML both become a [`Value`], and
//! everything after that is shared.

pub mod canonical;
pub mod csv;
pub mod edit;
mod emit;
pub mod fbc;
pub mod imageset;
mod json;
pub mod legacy;
pub mod limits;
mod locate;
mod manifest;
mod piece;
mod project;
pub mod property;
mod records;
mod shape;
mod sniff;
mod split;
pub mod template;
mod value;
pub mod write;
pub mod yaml;

pub use json::parse_json;
pub use locate::Locator;
pub use manifest::Manifests;
pub use piece::RawDocument;
pub use sniff::Sniffed;
pub use split::{Splitter, utf8};
pub use value::Value;

use crate::check::Code;

/// Something to say about a place in a text.
#[derive(Clone, Debug)]
pub struct Remark {
    pub code: Code,
    /// In bytes.
    pub offset: usize,
    pub message: String,
    pub hint: &'static str,
}

impl Remark {
    fn new(code: Code, offset: usize, message: impl Into<String>, hint: &'static str) -> Self {
        Self {
            code,
            offset,
            message: message.into(),
            hint,
        }
    }
}
