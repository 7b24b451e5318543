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
pub mod limits;
mod locate;
mod manifest;
pub mod manifests;
mod project;
pub mod property;
mod raw_document;
pub mod records;
mod remark;
mod shape;
mod sniff;
mod split;
pub mod template;
pub mod text;
mod value;
pub mod write;
pub mod yaml;

pub use json::parse_json;
pub use locate::Locator;
pub use manifest::Manifests;
pub use raw_document::RawDocument;
pub use remark::Remark;
pub use sniff::DocumentKind;
// TRANSITIONAL
pub use sniff::DocumentKind as Sniffed;
pub use split::Splitter;
pub use text::{ByteOrderMark, utf8};
pub use value::Value;

// TRANSITIONAL
mod piece {
    pub(super) use super::text::leading_trivia as skip_trivia;
}
