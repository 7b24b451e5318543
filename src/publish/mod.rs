//! The operations that write a catalog. Each takes a request, and returns a result or a typed
//! error. Knows nothing of the command line.
//!
//! A user's files come before atomicity. Each file is replaced whole, by rename, after checking
//! that it is still the file that was read. Nothing that opshelf did not write is ever deleted. A
//! change to several files is ordered so that a rerun completes it.

pub mod add;
pub mod build;
pub mod convert;
pub mod deprecate;
pub mod destination;
pub mod edit;
pub mod filter;
mod manifest_file;
pub mod mirror_sets;
pub mod push;
pub mod remove;
pub mod render;
mod target;
