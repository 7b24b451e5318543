//! Gives several drafts their names at one instant.
//!
//! No system call renames two files, but one exchanges two folders. So a stand-in is made of hard links, as the folder
//! will be, and takes its place. The real folder is changed out of sight, and comes back: shells, watchers and locks
//! hold on to that one. Whenever the process is killed, the name stands for the old contents or for the new.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};

use tracing::debug;

use super::{LockedTempDir, is_stage_entry, lock};

/// Its paths are absolute, and lead through no link.
pub struct Move {
    draft: Option<PathBuf>,
    target: PathBuf,
    /// Where what is there now waits until all is done.
    backup: Option<PathBuf>,
}

impl Move {
    /// Nothing may have the name yet. Missing folders above it are made.
    pub fn create(draft: PathBuf, target: PathBuf) -> Self {
        Self {
            draft: Some(draft),
            target,
            backup: None,
        }
    }

    /// One file for another.
    pub fn replace(draft: PathBuf, target: PathBuf, stage: &LockedTempDir) -> Self {
        Self {
            draft: Some(draft),
            target,
            backup: Some(stage.spare()),
        }
    }

    pub fn remove(target: PathBuf, stage: &LockedTempDir) -> Self {
        Self {
            draft: None,
            target,
            backup: Some(stage.spare()),
        }
    }

    /// The same move, after the folder that it is in has been renamed.
    fn rebased(&self, from: &Path, to: &Path) -> Self {
        let rebased = |path: &PathBuf| {
            path.strip_prefix(from)
                .map_or_else(|_| path.clone(), |rest| to.join(rest))
        };
        let Self {
            draft,
            target,
            backup,
        } = self;
        Self {
            draft: draft.as_ref().map(rebased),
            target: rebased(target),
            backup: backup.as_ref().map(rebased),
        }
    }

    /// The last needs no way back.
    fn make(&self, is_last: bool) -> io::Result<()> {
        let Self {
            draft,
            target,
            backup,
        } = self;
        match (draft, backup) {
            (Some(_), None) if target.symlink_metadata().is_ok() => {
                return Err(io::Error::new(
                    ErrorKind::AlreadyExists,
                    format!("{} is in the way", target.display()),
                ));
            }
            (Some(_), None) => fs::create_dir_all(target.parent().unwrap_or(target))?,
            (Some(_), Some(backup)) if !is_last => _ = fs::copy(target, backup)?,
            (None, Some(backup)) => fs::rename(target, backup)?,
            _ => {}
        }
        draft
            .as_ref()
            .map_or(Ok(()), |draft| fs::rename(draft, target))
    }

    fn undo(&self) -> io::Result<()> {
        match (&self.draft, &self.backup) {
            (_, Some(backup)) => fs::rename(backup, &self.target),
            (draft, None) => draft
                .as_ref()
                .map_or(Ok(()), |draft| fs::rename(&self.target, draft)),
        }
    }
}

/// Makes all the moves or none. No folder above `root` is ever exchanged. Where there can be no exchange, as of a
/// mount point or on NFS, they are made one by one, and only a kill between two of them leaves the work half done.
pub fn commit(moves: &[Move], root: &Path) -> io::Result<()> {
    let [first, _, ..] = moves else {
        return one_by_one(moves);
    };
    let holds_all =
        |folder: &&Path| folder.is_dir() && moves.iter().all(|it| it.target.starts_with(folder));
    let folder = first
        .target
        .ancestors()
        .skip(1)
        .find(holds_all)
        .filter(|folder| folder.starts_with(root));
    let Some(folder) = folder else {
        return one_by_one(moves);
    };
    match StandIn::take_place_of(folder, moves) {
        Ok(stand_in) => {
            let real = stand_in.stage.draft();
            let outcome = one_by_one(
                &moves
                    .iter()
                    .map(|it| it.rebased(folder, &real))
                    .collect::<Vec<_>>(),
            );
            // If this fails, the stand-in stays, and has the new contents.
            exchange(&real, folder).map_or(Ok(()), |()| outcome)
        }
        Err(error) => {
            debug!(
                "cannot exchange {}, so it is changed in steps: {error}",
                folder.display()
            );
            one_by_one(moves)
        }
    }
}

fn one_by_one(moves: &[Move]) -> io::Result<()> {
    for (done, next) in moves.iter().enumerate() {
        if let Err(error) = next.make(done + 1 == moves.len()) {
            return Err(match moves[..done].iter().rev().try_for_each(Move::undo) {
                Ok(()) => error,
                Err(_) => io::Error::new(
                    error.kind(),
                    format!("{error}; it is left half written, so try again"),
                ),
            });
        }
    }
    Ok(())
}

struct StandIn {
    stage: LockedTempDir,
    /// Whoever waits for the folder's lock must not get this one's instead.
    _lock: File,
}

impl StandIn {
    fn take_place_of(folder: &Path, moves: &[Move]) -> io::Result<Self> {
        let stage = LockedTempDir::new(folder.parent().ok_or(ErrorKind::Unsupported)?)?;
        let stand_in = stage.draft();
        let going = moves
            .iter()
            .filter(|it| it.backup.is_some())
            .map(|it| it.target.as_path())
            .collect();
        link(folder, &stand_in, &going)?;
        for Move { draft, target, .. } in moves {
            let Some(draft) = draft else { continue };
            let target = stand_in.join(target.strip_prefix(folder).map_err(io::Error::other)?);
            fs::create_dir_all(target.parent().unwrap_or(&target))?;
            link(draft, &target, &HashSet::new())?;
        }
        let _lock = lock(&stand_in)?;
        exchange(&stand_in, folder)?;
        Ok(Self { stage, _lock })
    }
}

/// A twin of a file or a tree, which shares its files.
fn link(from: &Path, to: &Path, left_out: &HashSet<&Path>) -> io::Result<()> {
    let metadata = from.symlink_metadata()?;
    if !metadata.is_dir() {
        return fs::hard_link(from, to);
    }
    fs::create_dir(to)?;
    // A mount point has no twin, and that of a folder that its owner cannot write could not be removed.
    if to.metadata()?.dev() != metadata.dev() || metadata.mode() & 0o700 != 0o700 {
        return Err(ErrorKind::Unsupported.into());
    }
    chown(to, Some(metadata.uid()), Some(metadata.gid()))?;
    fs::set_permissions(to, metadata.permissions())?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        if !is_stage_entry(&entry) && !left_out.contains(&*entry.path()) {
            link(&entry.path(), &to.join(entry.file_name()), left_out)?;
        }
    }
    Ok(())
}

fn exchange(one: &Path, other: &Path) -> io::Result<()> {
    use rustix::fs::{CWD, RenameFlags, renameat_with};
    Ok(renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stand_in_has_the_folders_that_new_files_need() {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().canonicalize().unwrap().join("folder");
        fs::create_dir(&folder).unwrap();
        let stage = LockedTempDir::new(&folder).unwrap();
        let names = ["one/catalog.yaml", "two/deep/catalog.yaml"];
        let moves = names.map(|name| {
            let draft = stage.spare();
            fs::write(&draft, name).unwrap();
            Move::create(draft, folder.join(name))
        });
        let _stand_in = StandIn::take_place_of(&folder, &moves).unwrap();
        assert_eq!(
            names.map(|name| fs::read_to_string(folder.join(name)).unwrap()),
            names
        );
    }

    #[test]
    fn a_failure_undoes_the_moves_before_it_with_or_without_an_exchange() {
        for root in ["", "elsewhere"] {
            let parent = tempfile::tempdir().unwrap();
            let folder = parent.path().canonicalize().unwrap().join("folder");
            fs::create_dir(&folder).unwrap();
            let stage = LockedTempDir::new(&folder).unwrap();
            let file = |path: PathBuf, text| fs::write(&path, text).map(|()| path).unwrap();
            let moves = [
                Move::replace(
                    file(stage.spare(), "new"),
                    file(folder.join("replaced"), "old"),
                    &stage,
                ),
                Move::remove(file(folder.join("removed"), "old"), &stage),
                Move::create(file(stage.spare(), "new"), folder.join("created")),
                Move::remove(folder.join("missing"), &stage),
            ];
            assert_eq!(
                commit(&moves, &folder.join(root)).unwrap_err().kind(),
                ErrorKind::NotFound
            );
            drop(stage);
            let texts = fs::read_dir(&folder)
                .unwrap()
                .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
            assert_eq!(texts.collect::<Vec<_>>(), ["old", "old"]);
            assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 1);
        }
    }
}
