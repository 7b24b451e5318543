//! Remembers the digests of files, so that a reload reads only those that may have changed.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::digest::Digest;

/// Some file systems keep times in steps of two seconds, so a file that has changed more recently
/// than this could change again and keep its times.
const MIN_AGE: Duration = Duration::from_secs(3);

/// What changes whenever a file's bytes do. A program can set a file's modification time, but not
/// its change time.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FileState {
    path: PathBuf,
    device_and_inode: (u64, u64),
    size: u64,
    modified: SystemTime,
    changed: SystemTime,
}

impl FileState {
    /// Take this before reading the file. It is `None` if the file has changed too recently.
    pub fn of(path: &Path, now: SystemTime) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let seconds = metadata.ctime().try_into().ok()?;
        let nanoseconds = metadata.ctime_nsec().try_into().ok()?;
        let changed = SystemTime::UNIX_EPOCH.checked_add(Duration::new(seconds, nanoseconds))?;
        let state = Self {
            path: path.to_owned(),
            device_and_inode: (metadata.dev(), metadata.ino()),
            size: metadata.len(),
            modified: metadata.modified().ok()?,
            changed,
        };
        (now.duration_since(changed).ok()? >= MIN_AGE).then_some(state)
    }

    /// Tells whether the path still has this state. If it has not, what was read from it meanwhile may
    /// have been another file, as when a link is switched.
    fn is_current(&self) -> bool {
        Self::of(&self.path, SystemTime::now().max(self.changed + MIN_AGE)).as_ref() == Some(self)
    }
}

/// The digests of the files that were last read. Its clones share them.
#[derive(Clone, Debug, Default)]
pub struct KnownDigests(Arc<Mutex<HashMap<FileState, Digest>>>);

impl KnownDigests {
    pub fn get(&self, state: &FileState) -> Option<Digest> {
        self.0.lock().get(state).copied()
    }

    /// Forgets all files but these. The default digest is that of a file that could not be read.
    pub fn replace(&self, files: impl Iterator<Item = (FileState, Digest)>) {
        let were_read =
            files.filter(|(state, digest)| *digest != Digest::default() && state.is_current());
        *self.0.lock() = were_read.collect();
    }

    /// Makes the next load read every file, for a file system whose times cannot be trusted.
    pub fn clear(&self) {
        self.0.lock().clear();
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};

    use super::*;

    #[test]
    fn a_file_that_has_just_changed_has_no_state() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let written = file.path().metadata().unwrap().modified().unwrap();
        assert_eq!(FileState::of(file.path(), written + MIN_AGE / 2), None);
        assert!(FileState::of(file.path(), written + 2 * MIN_AGE).is_some());
    }

    #[test]
    fn a_write_that_keeps_the_size_and_the_time_gives_another_state() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let state = || FileState::of(file.path(), SystemTime::now() + 100 * MIN_AGE).unwrap();
        fs::write(file.path(), "a").unwrap();
        let before = state();
        let known = KnownDigests::default();
        known.replace([(before.clone(), Digest(1))].into_iter());
        assert_eq!(known.get(&state()), Some(Digest(1)));

        // The kernel's clock moves in steps of some milliseconds.
        while state().changed == before.changed {
            fs::write(file.path(), "b").unwrap();
            let rewritten = File::open(file.path()).unwrap();
            rewritten.set_modified(before.modified).unwrap();
        }
        assert_eq!(known.get(&state()), None);
    }
}
