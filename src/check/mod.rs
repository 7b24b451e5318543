//! The rules of a catalog. Knows nothing of files, SQL or gRPC.
//!
//! Checks return findings and never stop at the first; each command decides which are fatal.
//! Those of one document run as it is parsed, and those of a package once every document is stored.

mod bundle;
mod channel;
mod code;
mod custom;
mod deprecations;
mod edges;
mod finding;
mod package;
mod requirement;

pub use bundle::{OLM_MESSAGE_LIMIT, bundle, large_message};
pub use channel::channel;
pub use code::{Code, Severity};
pub use custom::custom;
pub(crate) use finding::at;
pub use finding::{Finding, Findings, Spot, Step};
pub use package::package;
pub use requirement::{Demand, api_requirement, package_requirement};
