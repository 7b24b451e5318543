//! Writes files aside until they are whole, and then renames them into place. Knows nothing of
//! catalogs, except the name of `.indexignore`.
//!
//! Other programs may be saving files in the same folder. So nothing here takes a name that is in
//! use, and nothing replaces or removes a file that has changed since it was read.

mod file;
mod temp_dir;

pub use file::{Error, FileVersion, copy_owner_and_mode, create, remove, replace};
pub use temp_dir::{IGNORE_FILE, LockedTempDir, is_temp_dir_name, lock, remove_abandoned};
