//! Works out what changed between two catalogs, and which releases that strands.

mod changes;
mod compare;
mod findings;
mod index;
mod report;
mod stranded;

pub use changes::CatalogDiff;
pub use compare::diff;
pub use findings::findings;
pub use report::{Markup, report};
