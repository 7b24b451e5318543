//! The rules of a catalog. Knows nothing of files, SQL or gRPC.
//!
//! Checks add to a list of [`Findings`] and never stop at the first; each command decides which are
//! fatal. The checks of one document run as it is parsed, and those of a package once every
//! document is stored.

mod assessment;
mod bundle;
mod channel;
mod code;
mod custom;
mod deprecations;
mod edges;
mod finding;
mod findings;
mod lost_document;
mod package;
mod requirement;
mod unread;
mod wording;

pub use assessment::Assessment;
pub use bundle::{MAX_OLM_MESSAGE_BYTES, bundle, large_message, omitted_objects};
pub use channel::channel;
pub use code::{Code, Severity};
pub use custom::custom;
pub use edges::{EdgeChecker, version_in_name};
pub(crate) use finding::at;
pub use finding::{Finding, PathStep, Spot};
pub use findings::Findings;
pub use lost_document::UnownedDocuments;
pub use package::{PackageChecker, package};
pub use requirement::{Dependents, package_requirement, unmet_api};
pub use wording::channel_title;
