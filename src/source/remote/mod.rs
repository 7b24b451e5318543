//! Catalogs that are not plain files yet: images and live ConfigMaps. Each is copied to a scratch folder, and from
//! there on is read as any local source is.
//!
//! Every call blocks, so none may be made from an async task.

pub mod cluster;
mod credentials;
mod error;
mod image;
mod layer;
mod layout;
mod mirrors;
mod registry;
mod scratch;
mod tree;

use std::io;
use std::path::{Path, PathBuf};

pub use error::{Cause, root_cause};
pub use image::{Store, architecture, unpack};
pub use registry::read_certificates;
pub use scratch::Scratch;

pub use self::layout::Layout;
pub use self::registry::Name;
use super::fetch::{Content, LocalCopy as Fetched};

/// How to reach registries and clusters.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub use_http: bool,
    pub skip_tls_verify: bool,
    pub registry_cas: Vec<PathBuf>,
    pub authfile: Option<PathBuf>,
    pub cluster: cluster::Access,
    /// Where to unpack if the temporary folder is read-only.
    pub scratch: Option<PathBuf>,
}

pub fn pull(name: &Name, shown: &str, options: &Options) -> Result<Fetched, Cause> {
    let image = shown.trim_start_matches("docker://");
    registry::try_each(name, options, |registry| {
        image::unpack(registry, shown, image, options)
    })
}

pub fn digest(name: &Name, options: &Options) -> Result<String, Cause> {
    match name.digest() {
        Some(digest) => Ok(digest.to_owned()),
        None => registry::try_each(name, options, registry::Registry::digest),
    }
}

/// A runtime that runs on the caller's thread.
pub fn runtime() -> Result<tokio::runtime::Runtime, Cause> {
    // This fails only if it has been done before.
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, and is the one provider that is built in"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| Cause::Setup(error.to_string()))
}

/// The text of a settings file, or `None` if there is no such file.
fn read_settings(path: &Path) -> io::Result<Option<String>> {
    match std::fs::File::open(path) {
        Ok(file) => io::read_to_string(crate::format::utf8(file)).map(Some),
        Err(error)
            if matches!(
                error.kind(),
                io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
            ) =>
        {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// The files of a folder that have an extension, in name order. A folder that cannot be read has none.
fn files_ending_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut files: Vec<_> = entries
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect();
    files.sort();
    files
}

/// The path in an environment variable, unless that is unset or empty.
fn path_from(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}
