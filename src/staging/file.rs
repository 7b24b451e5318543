//! Creates, replaces or removes one of a user's files in a single step.
//!
//! No system call renames over a file only if it is unchanged, so a write that falls between the
//! check and the call just after it is not noticed.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;

/// A file could not be put in place or removed. It is as it was.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{} has changed since it was read, so try again", .0.display())]
    Changed(PathBuf),
    #[error("{} is in the way", .0.display())]
    InTheWay(PathBuf),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The metadata that tells whether a file has been written to or replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileVersion {
    device: u64,
    inode: u64,
    size: u64,
    /// The time of the last change, in seconds and nanoseconds. Unlike the time of modification, a
    /// program cannot set it back, and it also covers the owner and the mode.
    changed_at: (i64, i64),
}

impl FileVersion {
    /// Returns the version of the file that a path leads to. Take it before reading the file.
    pub fn of(path: &Path) -> io::Result<Self> {
        let metadata = fs::metadata(path)?;
        Ok(Self {
            device: metadata.dev(),
            inode: metadata.ino(),
            size: metadata.size(),
            changed_at: (metadata.ctime(), metadata.ctime_nsec()),
        })
    }

    /// Fails unless the path still leads to this version.
    pub fn check(self, path: &Path) -> Result<(), Error> {
        match Self::of(path) {
            Ok(current) if current == self => Ok(()),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error.into()),
            Ok(_) | Err(_) => Err(Error::Changed(path.to_owned())),
        }
    }
}

/// Renames a finished file or folder to a name that nothing has. Missing folders are made.
pub fn create(staged: &Path, target: &Path) -> Result<(), Error> {
    if let Some(folder) = target.parent() {
        fs::create_dir_all(folder)?;
    }
    match renameat_with(CWD, staged, CWD, target, RenameFlags::NOREPLACE) {
        Ok(()) => Ok(()),
        Err(Errno::EXIST) => Err(Error::InTheWay(target.to_owned())),
        // Some file systems, such as NFS, lack the flag.
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {
            if target.symlink_metadata().is_ok() {
                return Err(Error::InTheWay(target.to_owned()));
            }
            Ok(fs::rename(staged, target)?)
        }
        Err(errno) => Err(Error::Io(errno.into())),
    }
}

/// Renames a finished file over another, if that is still the version that was read.
pub fn replace(staged: &Path, target: &Path, read: FileVersion) -> Result<(), Error> {
    read.check(target)?;
    Ok(fs::rename(staged, target)?)
}

/// Removes a file, if it is still the version that was read.
pub fn remove(target: &Path, read: FileVersion) -> Result<(), Error> {
    read.check(target)?;
    Ok(fs::remove_file(target)?)
}

/// Gives a new file the owner, group and mode of the file that it will replace.
///
/// Only root may give a file away, and others may choose only among their own groups. What is not
/// allowed is left out, as an editor would, so that a team can still share a folder.
pub fn copy_owner_and_mode(original: &Path, replacement: &File) -> io::Result<()> {
    let metadata = fs::metadata(original)?;
    if fchown(replacement, Some(metadata.uid()), Some(metadata.gid())).is_err() {
        let _ = fchown(replacement, None, Some(metadata.gid()));
    }
    // The mode comes last, because a change of owner clears its set-ID bits.
    replacement.set_permissions(metadata.permissions())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_another_program_saved_is_neither_replaced_nor_removed() {
        let folder = tempfile::tempdir().unwrap();
        let staged = folder.path().join("staged");
        let target = folder.path().join("target");
        fs::write(&staged, "ours").unwrap();
        fs::write(&target, "old").unwrap();
        let read = FileVersion::of(&target).unwrap();
        fs::write(&target, "theirs").unwrap();

        assert!(matches!(create(&staged, &target), Err(Error::InTheWay(_))));
        assert!(matches!(
            replace(&staged, &target, read),
            Err(Error::Changed(_))
        ));
        assert!(matches!(remove(&target, read), Err(Error::Changed(_))));
        assert_eq!(fs::read_to_string(&target).unwrap(), "theirs");
    }
}
