//! The JSON Schema of one document of a catalog, or of a template.
//!
//! Its keys and types come from the shapes in `records`, which a load checks documents against.
//! `keys` adds what a shape does not say, and `templates` has the shapes of the templates.

mod generator;
mod keys;
mod templates;

pub use generator::generate;
