//! YAML in opm's dialect. Only the files here know which parser does the scanning.
//!
//! `blocks` is a quick reader for generated YAML. Whatever it gives up on goes to the general
//! [`Reader`], from which every error and warning comes.

mod anchors;
pub mod blocks;
mod events;
mod forgiving_input;
mod quirks;
pub mod scalar;
mod spans;

pub use anchors::{has_anchor, stands_alone};
pub use events::Reader;
pub use quirks::rewrite_go_yaml_quirks;
pub use spans::{FieldSpans, SpanTree};
