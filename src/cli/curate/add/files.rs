//! Reads one document of a file, and replaces files whole. It streams, since one file may hold a whole catalog.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, bail, ensure};

use super::cannot;
use crate::check::Findings;
use crate::model::Origin;
use crate::source::{self, Listing};
use crate::staging::{self, Move, Stage};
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
        (&mut file)
            .take(length)
            .read_to_end(&mut bytes)
            .map(|_| bytes)
    };
    let (first, start) = match read(0, 3)?[..] {
        [0xef, 0xbb, 0xbf] => (3, origin.offset + 3),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => bail!("it is UTF-16: save it as UTF-8"),
        _ => (0, origin.offset),
    };
    let (from, end) = (
        start.saturating_sub(AROUND).max(first),
        start + u64::from(origin.length),
    );
    let text = String::from_utf8(read(start, end - start)?)
        .map_err(|_| anyhow!("it is not UTF-8: save it as that"))?;
    ensure!(
        text.split('\r').skip(1).all(|rest| rest.starts_with('\n')),
        "a line ends in CR alone: use LF or CRLF"
    );
    let around = [read(from, start - from)?, read(end, AROUND)?].join(&b'\n');
    Ok((
        Splice { start, end, text },
        String::from_utf8_lossy(&around).into_owned(),
    ))
}

/// Writes every file aside, then gives them all their names at once.
pub fn commit(changes: &[Change], catalog: &Path) -> anyhow::Result<()> {
    let root = resolved(catalog).with_context(|| cannot("write", catalog))?;
    let staged = changes
        .iter()
        .map(|change| stage(change, catalog).with_context(|| cannot("write", &change.path)));
    let (moves, _stages): (Vec<Move>, Vec<Stage>) = staged.collect::<anyhow::Result<_>>()?;
    staging::commit(&moves, &root).with_context(|| cannot("write", catalog))
}

fn stage(change: &Change, catalog: &Path) -> anyhow::Result<(Move, Stage)> {
    let name = change.path.strip_prefix(catalog)?.to_string_lossy();
    ensure!(
        !source::is_ignored(catalog, &name, store::is_own_file),
        "`.indexignore` would hide it"
    );
    let target = resolved(&change.path)?;
    let stage = Stage::near(&target)?;
    let draft = File::create_new(stage.draft())?;
    let mut out = BufWriter::new(draft);
    if change.is_new {
        change
            .splices
            .iter()
            .try_for_each(|splice| out.write_all(splice.text.as_bytes()))?;
    } else {
        let (mut old, mut at) = (File::open(&target)?, 0);
        out.get_ref()
            .set_permissions(old.metadata()?.permissions())?;
        for splice in &change.splices {
            io::copy(&mut (&mut old).take(splice.start - at), &mut out)?;
            out.write_all(splice.text.as_bytes())?;
            at = old.seek(SeekFrom::Start(splice.end))?;
        }
        io::copy(&mut old, &mut out)?;
    }
    out.into_inner()?.sync_all()?;
    let draft = stage.draft();
    Ok((
        if change.is_new {
            Move::create(draft, target)
        } else {
            Move::replace(draft, target, &stage)
        },
        stage,
    ))
}

/// Where a path leads, though it may not exist yet. So a link stays a link, and its file is replaced.
fn resolved(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let known = path.ancestors().find(|path| path.exists()).unwrap_or(&path);
    Ok(fs::canonicalize(known)?
        .components()
        .chain(path.components().skip(known.components().count()))
        .collect())
}

/// Waits for any other `add`, and removes what a killed one has left: beside a file, or beside a folder of files.
pub fn lock(catalog: &Path) -> io::Result<File> {
    let lock = staging::lock(catalog)?;
    let mut folders = BTreeSet::from([catalog.to_owned(), catalog.join("..")]);
    for (_, file) in listing(catalog).readable() {
        folders.extend(
            file.path
                .ancestors()
                .skip(1)
                .take_while(|it| it.starts_with(catalog))
                .map(Path::to_owned),
        );
        if file.path.is_symlink() {
            folders.extend(resolved(&file.path)?.parent().map(Path::to_owned));
        }
    }
    folders.iter().for_each(|folder| staging::sweep(folder));
    Ok(lock)
}

/// The files that a load of the folder reads.
pub fn listing(catalog: &Path) -> Listing {
    let mut listing = Listing::default();
    listing.add_source(catalog, store::is_own_file, &mut Findings::default());
    listing
}
