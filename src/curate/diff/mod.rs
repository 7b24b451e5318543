//! Works out what changed between two catalogs, and which releases that strands.

mod changes;
mod compare;
mod index;
mod report;
mod stranded;

pub use compare::diff;
pub use report::{Markup, report};
