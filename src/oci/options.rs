//! What the user has said about reaching registries.

use std::path::PathBuf;

/// These settings apply on top of what the files of Podman and Docker say.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub use_http: bool,
    pub skip_tls_verify: bool,
    /// Every registry is tried over TLS with any certificate, and then over plain HTTP.
    pub is_insecure: bool,
    /// The authorities in these PEM files are trusted as well as the system's.
    pub ca_files: Vec<PathBuf>,
    /// If this is set, no other file is searched for a login.
    pub authfile: Option<PathBuf>,
    /// If this is set, it is read in place of Podman's `policy.json`.
    pub signature_policy: Option<PathBuf>,
    /// If there are any, a key in one of these files must have signed each image.
    pub verify_keys: Vec<PathBuf>,
}
