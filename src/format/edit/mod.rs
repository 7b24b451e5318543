//! Edits the text of YAML and JSON documents in place, keeping their comments and formatting.

pub mod document;
mod entries;
mod error;
mod formatting;
mod parse;
mod text;
mod yaml_scalar;

pub use error::Error;
pub use formatting::{Formatting, to_text};
pub use parse::canonical_documents;
pub use text::{Edit, apply};
