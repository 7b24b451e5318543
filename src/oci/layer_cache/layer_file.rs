//! The file that holds what is kept of one layer.
//!
//! It starts with the XXH3-128 checksum of the rest, which is a zstd stream: the layer's digest,
//! the number of entries, and then each entry as a tag, a path and what the tag calls for. A number
//! takes eight bytes, and a path or a file's content follows its length.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::Xxh3;

use crate::oci;
use crate::oci::layer::{EntryKind, LayerEntry};
use crate::oci::limits::{MAX_HEADER_BYTES, MAX_WRITTEN_BYTES, NameCounter};
use crate::oci::path::normalize;
use crate::oci::stash::{LayerIndex, Stash, StashId};

const CHECKSUM_BYTES: usize = 16;
const COMPRESSION_LEVEL: i32 = 1;

const FOLDER: u64 = 0;
/// The file's number in the archive follows.
const LISTED_FILE: u64 = 1;
/// The file's number in the archive follows, and then its content.
const KEPT_FILE: u64 = 2;
const SYMLINK: u64 = 3;
const HARD_LINK: u64 = 4;
const SPECIAL: u64 = 5;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it is damaged")]
    Damaged,
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Stash(#[from] oci::Error),
}

/// Writes a layer's entries, with the content of those files that are in the stash.
pub fn write(path: &Path, digest: &str, entries: &[LayerEntry], stash: &Stash) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    file.write_all(&[0; CHECKSUM_BYTES])?;
    let mut output = BufWriter::new(zstd::Encoder::new(&file, COMPRESSION_LEVEL)?);
    write_bytes(&mut output, digest.as_bytes())?;
    write_number(&mut output, entries.len() as u64)?;
    for entry in entries {
        write_entry(&mut output, entry, stash)?;
    }
    output
        .into_inner()
        .map_err(io::IntoInnerError::into_error)?
        .finish()?;
    file.write_all_at(&checksum(&file)?, 0)
}

/// Lists the layer and stashes its kept files, once the whole file has been checked.
pub fn read(
    mut file: File,
    digest: &str,
    index: LayerIndex,
    stash: &mut Stash,
) -> Result<Vec<LayerEntry>, Error> {
    let mut expected = [0; CHECKSUM_BYTES];
    if file.read_exact(&mut expected).is_err() || checksum(&file)? != expected {
        return Err(Error::Damaged);
    }
    file.seek(SeekFrom::Start(CHECKSUM_BYTES as u64))?;
    let mut input = BufReader::new(zstd::Decoder::new(file)?);
    if read_bytes(&mut input)? != digest.as_bytes() {
        return Err(Error::Damaged);
    }
    let mut entries = Vec::new();
    let mut names = NameCounter::default();
    for _ in 0..read_number(&mut input)? {
        let entry = read_entry(&mut input, index, stash)?;
        let name_bytes = entry.path.as_os_str().len();
        names.add(name_bytes).map_err(|_| Error::Damaged)?;
        entries.push(entry);
    }
    Ok(entries)
}

fn checksum(mut file: &File) -> io::Result<[u8; CHECKSUM_BYTES]> {
    file.seek(SeekFrom::Start(CHECKSUM_BYTES as u64))?;
    let mut hasher = Xxh3::new();
    io::copy(&mut file, &mut hasher)?;
    Ok(hasher.digest128().to_le_bytes())
}

fn write_entry(output: &mut impl Write, entry: &LayerEntry, stash: &Stash) -> io::Result<()> {
    let tag = match entry.kind {
        EntryKind::Folder => FOLDER,
        EntryKind::File(id) if stash.contains(id) => KEPT_FILE,
        EntryKind::File(_) => LISTED_FILE,
        EntryKind::Symlink(_) => SYMLINK,
        EntryKind::HardLink(_) => HARD_LINK,
        EntryKind::Special => SPECIAL,
    };
    write_number(output, tag)?;
    write_bytes(output, entry.path.as_os_str().as_bytes())?;
    match &entry.kind {
        EntryKind::File(id) => {
            write_number(output, id.entry as u64)?;
            if tag == KEPT_FILE {
                let content = stash.open(*id)?;
                let size = content.metadata()?.len();
                write_number(output, size)?;
                copy_exactly(content, output, size)?;
            }
            Ok(())
        }
        EntryKind::Symlink(target) | EntryKind::HardLink(target) => {
            write_bytes(output, target.as_os_str().as_bytes())
        }
        EntryKind::Folder | EntryKind::Special => Ok(()),
    }
}

fn read_entry(
    input: &mut impl Read,
    layer: LayerIndex,
    stash: &mut Stash,
) -> Result<LayerEntry, Error> {
    let tag = read_number(input)?;
    let path = normalize(&read_path(input)?);
    let kind = match tag {
        FOLDER => EntryKind::Folder,
        LISTED_FILE | KEPT_FILE => {
            let entry = usize::try_from(read_number(input)?).map_err(|_| Error::Damaged)?;
            let id = StashId { layer, entry };
            if tag == KEPT_FILE {
                let size = read_length(input, MAX_WRITTEN_BYTES)?;
                copy_exactly(input, &mut stash.add(id, size)?, size)?;
            }
            EntryKind::File(id)
        }
        SYMLINK => EntryKind::Symlink(read_path(input)?),
        HARD_LINK => EntryKind::HardLink(read_path(input)?),
        SPECIAL => EntryKind::Special,
        _ => return Err(Error::Damaged),
    };
    Ok(LayerEntry { path, kind })
}

fn write_number(output: &mut impl Write, number: u64) -> io::Result<()> {
    output.write_all(&number.to_le_bytes())
}

fn write_bytes(output: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    write_number(output, bytes.len() as u64)?;
    output.write_all(bytes)
}

fn read_number(input: &mut impl Read) -> io::Result<u64> {
    let mut bytes = [0; 8];
    input.read_exact(&mut bytes)?;
    Ok(u64::from_le_bytes(bytes))
}

fn read_length(input: &mut impl Read, limit: u64) -> Result<u64, Error> {
    let length = read_number(input)?;
    if length > limit {
        return Err(Error::Damaged);
    }
    Ok(length)
}

fn read_bytes(input: &mut impl Read) -> Result<Vec<u8>, Error> {
    let mut bytes = vec![0; read_length(input, MAX_HEADER_BYTES)? as usize];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn read_path(input: &mut impl Read) -> Result<PathBuf, Error> {
    Ok(OsString::from_vec(read_bytes(input)?).into())
}

fn copy_exactly(input: impl Read, output: &mut impl Write, size: u64) -> io::Result<()> {
    if io::copy(&mut input.take(size), output)? < size {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    Ok(())
}
