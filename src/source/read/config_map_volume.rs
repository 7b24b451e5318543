//! Reads a mounted ConfigMap catalog, which has a file for each of its keys.

use std::path::Path;

pub use super::shared::config_map::{CRDS_KEY, CSVS_KEY};
use super::shared::config_map::{ConfigMap, KEYS, ListText};
use super::shared::whole_file;
use super::sink::{Sink, Stopped};
use crate::format::manifests::ValueLocation;
use crate::model::{FileId, Origin};
use crate::source::files::FileTable;
use crate::source::folder::WalkEntry;

/// The folder of a mounted ConfigMap, and the files in it.
#[derive(Debug)]
pub struct Volume {
    folder: FileId,
    /// There is an item for each of [`KEYS`], which is `None` if the file is absent.
    keys: [Option<FileId>; 3],
}

pub fn list(root: &Path, entries: &[WalkEntry], files: &mut FileTable) -> Volume {
    let folder = files.mention(root);
    let keys = KEYS.map(|key| {
        let entry = entries
            .iter()
            .find(|entry| entry.is_file() && entry.name == key)?;
        Some(files.add_entry(entry))
    });
    Volume { folder, keys }
}

pub fn read<'a>(
    volume: &Volume,
    files: &FileTable,
    sink: &mut impl Sink<'a>,
) -> Result<(), Stopped> {
    let lists = volume.keys.map(|file| {
        let file = file?;
        let text = whole_file::read(file, files, sink.findings()).unwrap_or_default();
        Some(ListText {
            text,
            file,
            embedded_at: None,
        })
    });
    let location = ValueLocation::root(Origin::file(volume.folder));
    ConfigMap { location, lists }.read(sink)
}
