//! A catalog registry server for the Operator Lifecycle Manager.
//!
//! This library exists for the `opshelf` binary, its tests and its benchmarks, and has **no stable
//! API**. `docs/architecture.md` maps the modules.

mod check;
mod cli;
mod cluster;
mod curate;
mod format;
#[cfg(test)]
mod generated;
mod load;
mod model;
mod oci;
mod plan;
mod publish;
mod server;
mod source;
mod staging;
mod store;
#[cfg(test)]
mod testing;
mod wire;

#[doc(hidden)]
pub use cli::run;
