//! Edits the text of YAML and JSON documents in place, keeping their comments and formatting.

mod block;
mod change;
pub mod differences;
pub mod document;
mod error;
mod flow;
mod formatting;
mod fragment;
mod layout;
mod parse;
mod removal;
mod text;
mod yaml_scalar;

pub use change::Edit;
pub use error::Error;
pub use formatting::{Formatting, to_text};
pub use fragment::Fragment;
pub use parse::canonical_documents;
pub use removal::{Separator, spans_to_remove};
pub use text::{apply, apply_in_place};
