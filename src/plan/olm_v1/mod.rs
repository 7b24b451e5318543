//! The rules by which OLM v1 chooses a bundle, as operator-controller has them.

mod candidates;
pub(super) mod range;
mod support;

pub(super) use candidates::{Candidate, Candidates};
pub use support::{Support, SupportVerdict};
