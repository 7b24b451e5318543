//! Writes files aside until they are whole, and then renames them into place. Knows nothing of
//! catalogs, except the name of `.indexignore`.

mod folder;
mod moves;
mod temp_dir;

pub use folder::{NewFolder, contents};
pub use moves::{Move, commit};
pub use temp_dir::{LockedTempDir, is_temp_dir_name, lock, remove_abandoned};
// TRANSITIONAL
pub use temp_dir::{
    LockedTempDir as Stage, is_temp_dir_name as is_stage, remove_abandoned as sweep,
};

fn is_stage_entry(entry: &std::fs::DirEntry) -> bool {
    entry.file_name().to_str().is_some_and(is_temp_dir_name)
}
