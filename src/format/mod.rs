//! Bytes to documents and back. Knows nothing of where the bytes come from.
//!
//! A file is cut into [`RawDocument`]s by one thread and parsed by many. JSON and YAML both become
//! a [`Value`], and everything after that is shared.

pub mod canonical;
pub mod catalog_list;
pub mod csv;
pub mod cursor;
mod diagnostic;
pub mod edit;
mod embedded;
mod emit;
pub mod fbc;
pub mod imageset;
mod json;
mod json_index;
pub mod json_schema;
pub mod limits;
mod locate;
pub mod manifests;
mod project;
pub mod property;
mod quick_json;
mod raw_document;
pub mod records;
pub mod release_config;
mod shape;
mod sniff;
mod split;
pub mod template;
pub mod template_entries;
pub mod template_writer;
pub mod text;
mod value;
pub mod write;
pub mod yaml;

pub use diagnostic::Diagnostic;
pub use embedded::EmbeddedManifests;
pub use json::{parse_accepted_json, parse_json};
pub use locate::Locator;
pub use raw_document::RawDocument;
pub use sniff::DocumentKind;

pub use split::Splitter;
pub use split::lists::{ListSplitter, Part};
pub use text::{BASE64, ByteOrderMark, utf8};
pub use value::Value;
