//! Says of each operator on a cluster whether it is current, and if it is not, why.
//!
//! [`status`] (in `diagnose`) takes the rows from `olm_v0` and `olm_v1`, and returns a [`Report`].
//! A row's condition follows from its reasons (`reason`), each of which has a `code`, names some
//! objects (`object`), and may have a remedy with commands (`kubectl`).

mod code;
mod diagnose;
mod kubectl;
mod object;
mod olm_v0;
mod olm_v1;
mod question;
mod reason;
mod report;
mod request;
mod said;

pub use code::{Code, Effect};
pub use diagnose::status;
pub(super) use kubectl::{Kubectl, ShellWord};
pub use object::ObjectRef;
pub(super) use olm_v0::CachedCatalog;
pub use question::StatusQuestion;
pub use reason::Reason;
pub use report::{Condition, Migration, Note, OperatorStatus, Report};
pub use request::StatusRequest;
