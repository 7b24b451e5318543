//! Where Podman keeps its policy, its `registries.d` and its own signatures.

use std::path::PathBuf;

use crate::oci::settings::{SYSTEM_FOLDER, VENDOR_FOLDER, in_home, user_folder, user_id};

const SYSTEM_FOLDERS: [&str; 2] = [SYSTEM_FOLDER, VENDOR_FOLDER];
const ROOT: u32 = 0;

/// Returns the places of `policy.json`. The first file that exists is the policy.
pub fn policy_files() -> impl Iterator<Item = PathBuf> {
    let folders = user_folder()
        .into_iter()
        .chain(SYSTEM_FOLDERS.map(PathBuf::from));
    folders.map(|folder| folder.join("policy.json"))
}

/// Returns the folders of `registries.d`. A file hides those of its name in later folders.
pub fn registries_d_folders() -> Vec<PathBuf> {
    let names = match user_id() {
        None => Vec::new(),
        Some(ROOT) => vec!["registries.rootful.d".to_owned()],
        Some(user) => vec![
            format!("registries.rootless.d/{user}"),
            "registries.rootless.d".to_owned(),
        ],
    };
    let mut folders = Vec::from_iter(user_folder().map(|folder| folder.join("registries.d")));
    for system in SYSTEM_FOLDERS.map(PathBuf::from) {
        folders.extend(names.iter().map(|name| system.join(name)));
        folders.push(system.join("registries.d"));
    }
    folders
}

/// Returns the lookaside store of an image for which `registries.d` names none.
pub fn default_lookaside() -> PathBuf {
    let own = in_home(".local/share/containers/sigstore").filter(|_| user_id() != Some(ROOT));
    own.unwrap_or_else(|| "/var/lib/containers/sigstore".into())
}
