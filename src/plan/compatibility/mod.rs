//! Whether a bundle can run, and what else its user must be told. OLM finds these things out only
//! after it has chosen the bundle, so they never change its choice.
//!
//! This is the one place that decides them. It knows nothing of upgrade paths or of the resolver,
//! which show what the [`Judge`] finds. Whether one CRD may replace another depends on the bundles
//! before, and is decided in `plan::crd`.

mod concern;
mod contents;
mod install_mode;
mod judge;
mod judgement;
mod limits;
mod olm_v1;
mod openshift;
mod removed_apis;

pub use concern::{Concern, ConcernKind};
pub use install_mode::supports_targets;
pub use judge::Judge;
pub use judgement::{Judgement, Unchecked};
pub use limits::DeclaredLimits;
pub use olm_v1::{Violation, violations_of_csv};
pub use openshift::OpenShiftLimit;

#[cfg(test)]
mod tests;
