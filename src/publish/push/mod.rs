//! Makes a catalog image of any source, and pushes it to a registry or an OCI layout.
//!
//! `contents` validates the catalog and writes the image's files, `layers` packs them, and `base`
//! fetches the image to put them on. Only then is the `target` touched, and its tag moves last.

mod base;
mod contents;
mod error;
mod layers;
mod manifests;
mod run;
mod target;

pub use error::Error;
pub use manifests::ManifestOptions;
pub use run::{Pushed, Request, run};
pub use target::Target;
