//! The pipeline from sources to a snapshot. Knows nothing of sockets.
//!
//! A [`Request`] is listed (`input`), written and checked (`loaded`), and then accepted or refused
//! (`verdict`). Commands enter through `oneshot`, and a server through `cache` and `follow`.

mod audit;
mod cache;
mod csvs;
pub mod discovery;
mod error;
mod fallback;
pub mod follow;
mod hints;
mod input;
pub mod input_file;
mod loaded;
mod memory;
mod oneshot;
mod overlap;
mod pipeline;
pub mod queue;
mod rebuild;
mod recheck;
mod report;
mod request;
mod served;
mod storage;
mod threads;
mod traceable;
mod verdict;
mod verify;

pub use audit::{Audit, audit, audit_each};
pub use cache::{open, reopen};
pub use error::Error;
pub use input::read_declared_bundle;
pub use memory::{before_load, limit_heaps, release_free_memory};
pub use oneshot::{build, inspect, valid, validate};
pub use report::{LocatedFinding, Report, ValidationResult};
pub use request::Request;
pub use served::{Provenance, ServedCatalog};
pub use threads::{on_new_thread, threads};
pub use traceable::TraceableCatalog;

pub use crate::source::DeclaredBundle;
pub use crate::source::fetch::PulledImage;
