//! Reads one document of a file, and replaces files whole. It streams, since one file may hold a whole catalog.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};
use tempfile::{NamedTempFile, TempPath};

use super::cannot;
use crate::check::Findings;
use crate::model::Origin;
use crate::source::Listing;
use crate::store;

pub struct Change {
    pub path: PathBuf,
    pub is_new: bool,
    /// In file order.
    pub splices: Vec<Splice>,
}

/// The text that takes the place of some bytes.
pub struct Splice {
    pub start: u64,
    pub end: u64,
    pub text: String,
}

/// A splice that changes nothing yet, and some text from both sides of it.
pub fn document(path: &Path, origin: Origin) -> anyhow::Result<(Splice, String)> {
    const AROUND: u64 = 4096;
    let mut file = File::open(path)?;
    let mut read = |start: u64, length: u64| {
        let mut bytes = Vec::new();
        file.seek(SeekFrom::Start(start))?;
        (&mut file).take(length).read_to_end(&mut bytes).map(|_| bytes)
    };
    let (first, start) = match read(0, 3)?[..] {
        [0xef, 0xbb, 0xbf] => (3, origin.offset + 3),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => bail!("it is UTF-16: save it as UTF-8"),
        _ => (0, origin.offset),
    };
    let (from, end) = (start.saturating_sub(AROUND).max(first), start + u64::from(origin.length));
    let text = String::from_utf8(read(start, end - start)?).map_err(|_| anyhow!("it is not UTF-8: save it as that"))?;
    ensure!(text.split('\r').skip(1).all(|rest| rest.starts_with('\n')), "a line ends in CR alone: use LF or CRLF");
    let around = [read(from, start - from)?, read(end, AROUND)?].join(&b'\n');
    Ok((Splice { start, end, text }, String::from_utf8_lossy(&around).into_owned()))
}

/// Writes every file aside, then gives each its name. A failure undoes what has been done.
pub fn commit(changes: &[Change], catalog: &Path) -> anyhow::Result<()> {
    let mut undo = Undo::default();
    let mut staged = Vec::new();
    for change in changes {
        staged.push(stage(change, &mut undo).with_context(|| cannot("write", &change.path))?);
    }
    let mut staged = changes.iter().zip(staged).peekable();
    while let Some((change, (draft, target))) = staged.next() {
        let write = || {
            if change.is_new {
                draft.persist_noclobber(&target)?;
                undo.files.push((target, None));
                return ensure_listed(&change.path, catalog);
            }
            // The last file needs no way back, so a lone one is never without its name.
            let backup = staged.peek().map(|_| beside(&target)).transpose()?.map(NamedTempFile::into_temp_path);
            backup.as_ref().map(|backup| fs::copy(&target, backup)).transpose()?;
            draft.persist(&target)?;
            undo.files.extend(backup.map(|backup| (target, Some(backup))));
            Ok(())
        };
        write().with_context(|| cannot("write", &change.path))?;
    }
    undo.files.clear();
    undo.folders.clear();
    Ok(())
}

/// The new contents, and the file that they are for: a link stays a link.
fn stage(change: &Change, undo: &mut Undo) -> io::Result<(NamedTempFile, PathBuf)> {
    let target = if change.is_new { std::path::absolute(&change.path)? } else { fs::canonicalize(&change.path)? };
    let missing: Vec<&Path> = target.ancestors().skip(1).take_while(|folder| !folder.exists()).collect();
    for folder in missing.into_iter().rev() {
        fs::create_dir(folder)?;
        undo.folders.push(folder.to_owned());
    }
    let draft = beside(&target)?;
    let mut out = BufWriter::new(draft.as_file());
    if change.is_new {
        change.splices.iter().try_for_each(|splice| out.write_all(splice.text.as_bytes()))?;
    } else {
        let (mut old, mut at) = (File::open(&target)?, 0);
        draft.as_file().set_permissions(old.metadata()?.permissions())?;
        for splice in &change.splices {
            io::copy(&mut (&mut old).take(splice.start - at), &mut out)?;
            out.write_all(splice.text.as_bytes())?;
            at = old.seek(SeekFrom::Start(splice.end))?;
        }
        io::copy(&mut old, &mut out)?;
    }
    out.into_inner()?.sync_all()?;
    Ok((draft, target))
}

/// A temporary file under a name that no load reads, so that a server on this folder never sees half of it.
fn beside(target: &Path) -> io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".opshelf-").suffix(".tmp").permissions(Permissions::from_mode(0o666));
    builder.tempfile_in(target.parent().unwrap_or(target))
}

/// The files that a load of the folder reads.
pub fn listing(catalog: &Path) -> Listing {
    let mut listing = Listing::default();
    listing.add_source(catalog, store::is_own_file, &mut Findings::default());
    listing
}

fn ensure_listed(path: &Path, catalog: &Path) -> anyhow::Result<()> {
    ensure!(listing(catalog).readable().any(|(_, file)| file.path == path), "`.indexignore` would hide it");
    Ok(())
}

/// Dropping it puts back what it lists.
#[derive(Default)]
struct Undo {
    folders: Vec<PathBuf>,
    /// Each with its earlier contents, if it had any.
    files: Vec<(PathBuf, Option<TempPath>)>,
}

impl Drop for Undo {
    fn drop(&mut self) {
        for (path, backup) in self.files.drain(..) {
            let _ = backup.map_or_else(|| fs::remove_file(&path), |backup| fs::rename(&backup, &path));
        }
        self.folders.iter().rev().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
