//! Reads one layer of an image as it arrives: lists its entries, and stashes the wanted files.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use tar::EntryType;

use super::blob::VerifyingReader;
use super::error::{ContentError, Error};
use super::limits::{self, MAX_HEADER_BYTES, MAX_UNPACKED_BYTES, MIB, NameCounter};
use super::path::normalize;
use super::stash::{LayerIndex, Stash, StashId};

const BUFFER_BYTES: usize = 64 << 10;
const MAGIC_NUMBER_BYTES: u64 = 4;

/// One entry of a layer's archive.
pub struct LayerEntry {
    pub path: PathBuf,
    pub kind: EntryKind,
}

pub enum EntryKind {
    Folder,
    File(StashId),
    Symlink(PathBuf),
    HardLink(PathBuf),
    /// A device or a pipe.
    Special,
}

/// Lists a layer, and stashes the files that are wanted. Nothing is returned from a layer whose
/// digest is wrong.
pub fn read(
    mut blob: VerifyingReader<'_, impl Read>,
    index: LayerIndex,
    is_wanted: &dyn Fn(StashId, &Path) -> bool,
    stash: &mut Stash,
) -> Result<Vec<LayerEntry>, Error> {
    let mut reader = LayerReader {
        index,
        digest: blob.expected_digest(),
        is_wanted,
        stash,
        buffer: vec![0; BUFFER_BYTES],
    };
    let outcome = reader.read_archive(&mut blob);
    // A cut download or a wrong digest explains a broken archive, so it is reported first.
    if let Ok(_) | Err(Error::Content(ContentError::Archive { .. })) = outcome {
        blob.verify()?;
    }
    outcome
}

struct LayerReader<'a> {
    index: LayerIndex,
    digest: &'a str,
    is_wanted: &'a dyn Fn(StashId, &Path) -> bool,
    stash: &'a mut Stash,
    buffer: Vec<u8>,
}

impl LayerReader<'_> {
    fn read_archive(&mut self, blob: impl Read) -> Result<Vec<LayerEntry>, Error> {
        let broken = broken_archive(self.digest);
        // The archive may read this much more: first an entry's header, and then its content.
        let allowance = Cell::new(MAX_HEADER_BYTES);
        let mut archive = tar::Archive::new(LimitedReader {
            reader: decompress(blob).map_err(broken)?,
            allowance: &allowance,
        });
        let mut entries = Vec::new();
        let mut unpacked_bytes = 0_u64;
        let mut names = NameCounter::default();
        for (number, entry) in archive.entries().map_err(broken)?.enumerate() {
            let mut entry = entry.map_err(broken)?;
            let header_bytes = MAX_HEADER_BYTES - allowance.get();
            unpacked_bytes = unpacked_bytes
                .saturating_add(header_bytes)
                .saturating_add(entry.size());
            if unpacked_bytes > MAX_UNPACKED_BYTES {
                let digest = self.digest.to_owned();
                return Err(limits::Error::UnpackedLayer { digest }.into());
            }

            let path = normalize(&entry.path().map_err(broken)?);
            let target = entry.link_name().map_err(broken)?.unwrap_or_default();
            names.add(path.as_os_str().len() + target.as_os_str().len())?;
            let id = StashId {
                layer: self.index,
                entry: number,
            };
            let kind = entry_kind(entry.header().entry_type(), id, &target);

            allowance.set(entry.size());
            if matches!(kind, Some(EntryKind::File(_))) && (self.is_wanted)(id, &path) {
                let file = self.stash.add(id, entry.size())?;
                self.copy(&mut entry, file)?;
            }
            io::copy(&mut entry, &mut io::sink()).map_err(broken)?;
            allowance.set(MAX_HEADER_BYTES);

            if let Some(kind) = kind {
                entries.push(LayerEntry { path, kind });
            }
        }
        Ok(entries)
    }

    /// Copies by hand, because `io::copy` does not tell a full disk from a broken layer.
    fn copy(&mut self, content: &mut impl Read, mut file: File) -> Result<(), Error> {
        let broken = broken_archive(self.digest);
        loop {
            let count = content.read(&mut self.buffer).map_err(broken)?;
            if count == 0 {
                return Ok(());
            }
            file.write_all(&self.buffer[..count])
                .map_err(Error::Write)?;
        }
    }
}

fn broken_archive(digest: &str) -> impl Fn(io::Error) -> ContentError + Copy {
    move |cause| ContentError::Archive {
        digest: digest.to_owned(),
        cause,
    }
}

/// Returns `None` for an entry that describes the archive and not a path.
fn entry_kind(entry_type: EntryType, id: StashId, link_target: &Path) -> Option<EntryKind> {
    let kind = match entry_type {
        EntryType::XGlobalHeader => return None,
        EntryType::Directory => EntryKind::Folder,
        EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => EntryKind::File(id),
        EntryType::Symlink => EntryKind::Symlink(link_target.to_owned()),
        EntryType::Link => EntryKind::HardLink(normalize(link_target)),
        _ => EntryKind::Special,
    };
    Some(kind)
}

/// Tells the compression by the first bytes, since tools disagree on media types.
fn decompress<'a>(mut blob: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    blob.by_ref()
        .take(MAGIC_NUMBER_BYTES)
        .read_to_end(&mut magic)?;
    let is_gzip = matches!(magic[..], [0x1f, 0x8b, ..]);
    // The second pattern starts a skippable frame.
    let is_zstd = matches!(
        magic[..],
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18]
    );
    let whole = BufReader::with_capacity(BUFFER_BYTES, io::Cursor::new(magic).chain(blob));
    if is_gzip {
        Ok(Box::new(flate2::bufread::MultiGzDecoder::new(whole)))
    } else if is_zstd {
        Ok(Box::new(zstd::Decoder::with_buffer(whole)?))
    } else {
        Ok(Box::new(whole))
    }
}

/// A reader whose limit can be changed while the archive owns it.
struct LimitedReader<'a, R> {
    reader: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for LimitedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let allowance = self.allowance.get();
        if allowance == 0 && !buffer.is_empty() {
            let limit = MAX_HEADER_BYTES / MIB;
            let message = format!("a header is over the limit of {limit} MiB");
            return Err(io::Error::other(message));
        }
        let count = self.reader.by_ref().take(allowance).read(buffer)?;
        self.allowance.set(allowance - count as u64);
        Ok(count)
    }
}
