//! Says of each operator on a cluster whether it is current, and if it is not, why.

mod code;
mod diagnose;
mod kubectl;
mod object;
mod olm_v1;
mod reason;
mod report;
mod request;

pub use code::{Code, Effect};
pub use diagnose::status;
pub use kubectl::Kubectl;
pub use object::ObjectRef;
pub use reason::{Reason, Remedy};
pub use report::{Condition, Migration, NextBundle, Note, OperatorStatus, Report};
pub use request::StatusRequest;
