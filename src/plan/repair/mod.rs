//! Finds the edits that mend a broken channel, for the hint of its error.
//!
//! `candidates` proposes mended entries, the likeliest first. `trial` accepts the first that is
//! valid and in which OLM takes every release to the head with no downgrade. `edit` words the
//! difference.

mod candidates;
mod edit;
mod releases;
mod repairer;
mod trial;

pub use edit::Repair;
pub use repairer::Repairer;
