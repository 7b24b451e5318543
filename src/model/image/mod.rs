//! Image references, and templates for them.

mod reference;
mod template;

pub use reference::{Error, Reference};
pub use template::Template;
