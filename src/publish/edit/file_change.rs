//! The change to one file, as its new contents or as a patch.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;

use similar::TextDiff;

use crate::model::names::Plain;

/// A file that is created or changed.
pub(super) struct FileChange {
    pub path: PathBuf,
    pub contents: NewContents,
    /// The schemas of the documents that are edited, added or removed in it.
    pub schemas: BTreeSet<String>,
}

/// What a file will hold.
pub(super) enum NewContents {
    /// The file is new, and will hold this text.
    Whole(String),
    /// The file exists, and these parts of it change. They are in file order.
    Spliced(Vec<Splice>),
    /// The file exists, and loses its last document. opm refuses one that has only comments.
    Empty,
}

/// The text that takes the place of some bytes of a file.
pub(super) struct Splice {
    pub span: Range<u64>,
    pub text: String,
}

impl FileChange {
    pub fn empties_file(&self) -> bool {
        matches!(self.contents, NewContents::Empty)
    }

    /// Writes the new contents. It streams, since one file may hold a whole catalog.
    pub fn write_to(&self, out: &mut File) -> io::Result<()> {
        match &self.contents {
            NewContents::Whole(text) => out.write_all(text.as_bytes()),
            NewContents::Spliced(splices) => copy_spliced(File::open(&self.path)?, splices, out),
            NewContents::Empty => Ok(()),
        }
    }

    /// Returns the change as a unified diff, which `patch -p0` applies.
    pub fn to_patch(&self) -> io::Result<String> {
        let name = Plain(&self.path.to_string_lossy()).to_string();
        match &self.contents {
            NewContents::Whole(text) => Ok(unified_diff("/dev/null", "", &name, text)),
            NewContents::Empty => {
                let old = fs::read(&self.path)?;
                Ok(unified_diff(
                    &name,
                    &String::from_utf8_lossy(&old),
                    &name,
                    "",
                ))
            }
            NewContents::Spliced(splices) => {
                let old = fs::read(&self.path)?;
                let mut new = Vec::new();
                copy_spliced(Cursor::new(&old), splices, &mut new)?;
                let old = String::from_utf8_lossy(&old);
                let new = String::from_utf8_lossy(&new);
                Ok(unified_diff(&name, &old, &name, &new))
            }
        }
    }
}

fn copy_spliced(
    mut old: impl Read + Seek,
    splices: &[Splice],
    out: &mut impl Write,
) -> io::Result<()> {
    let mut position = 0;
    for splice in splices {
        let mut unchanged = old
            .by_ref()
            .take(splice.span.start.saturating_sub(position));
        io::copy(&mut unchanged, out)?;
        out.write_all(splice.text.as_bytes())?;
        position = old.seek(SeekFrom::Start(splice.span.end))?;
    }
    io::copy(&mut old, out)?;
    Ok(())
}

fn unified_diff(old_name: &str, old: &str, new_name: &str, new: &str) -> String {
    // `TextDiff::from_lines` would also end a line at a bare CR, which `patch` does not.
    let old_lines: Vec<&str> = old.split_inclusive('\n').collect();
    let new_lines: Vec<&str> = new.split_inclusive('\n').collect();
    TextDiff::configure()
        .newline_terminated(true)
        .diff_slices(&old_lines, &new_lines)
        .unified_diff()
        .header(old_name, new_name)
        .to_string()
}
