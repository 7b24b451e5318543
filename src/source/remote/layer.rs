//! One layer of an image, read as it arrives. Wanted files are kept under numbers: a name from the archive reaches
//! the disk only after [`inside`], and a link never does.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};

use sha2::digest::DynDigest;
use tar::EntryType;

use super::image::Descriptor;
use super::{Cause, root_cause};
use crate::model::names::Quoted;

/// A layer as it is stored.
const LAYER_BYTES: u64 = 4 << 30;
/// A layer once it is decompressed.
const UNPACKED_BYTES: u64 = 16 << 30;
/// All that is written to the scratch folder.
const KEPT_BYTES: u64 = 8 << 30;
/// What may come before an entry's content: the tar crate holds long names and attributes in memory.
const HEADER_BYTES: u64 = 1 << 20;
pub const ENTRIES: usize = 500_000;
pub const NAME_BYTES: usize = 64 << 20;

/// A file's place in an image.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileId {
    pub layer: usize,
    entry: usize,
}

pub struct Entry {
    pub path: PathBuf,
    pub kind: Kind,
}

pub enum Kind {
    Folder,
    File {
        id: FileId,
        is_stashed: bool,
    },
    Symlink(PathBuf),
    HardLink(PathBuf),
    /// A device or a pipe.
    Special,
}

impl Entry {
    pub fn stashed(&self) -> Option<FileId> {
        if let Kind::File {
            id,
            is_stashed: true,
        } = self.kind
        {
            Some(id)
        } else {
            None
        }
    }
}

/// A path below the image's root, made of plain names. As in a container, `..` stops at the root.
pub fn inside(path: &Path) -> PathBuf {
    let mut clean = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => clean.push(name),
            Component::ParentDir => _ = clean.pop(),
            _ => {}
        }
    }
    clean
}

/// A path in an image, for a message.
pub fn quoted(path: &Path) -> String {
    Quoted(&Path::new("/").join(path).to_string_lossy()).to_string()
}

pub fn too_many_names() -> Cause {
    Cause::Limit {
        what: "the image".to_owned(),
        limit: format!("{ENTRIES} files or {} MiB of names", NAME_BYTES >> 20),
    }
}

pub fn check_size(layer: &Descriptor) -> Result<(), Cause> {
    if layer.size > LAYER_BYTES {
        Err(Cause::too_large(
            format!("the layer {}", layer.digest),
            LAYER_BYTES,
        ))
    } else {
        Ok(())
    }
}

/// Lists a layer, and stashes the files that are wanted. Nothing is returned from a layer whose digest is wrong.
pub fn read(
    mut blob: Blob<'_, impl Read>,
    number: usize,
    is_wanted: &dyn Fn(FileId, &Path) -> bool,
    stash: &mut Stash,
) -> Result<Vec<Entry>, Cause> {
    let (what, kept) = (format!("the layer {}", blob.descriptor.digest), stash.bytes);
    let outcome = match list(&mut blob, &what, number, is_wanted, stash) {
        Err(Fault::Other(cause)) => Err(cause),
        // A cut download or a wrong digest explains a broken archive, so it is reported first.
        Err(Fault::Archive(error)) => blob.verify().and_then(|()| {
            let problem = Quoted(&error.to_string()).to_string();
            Err(Cause::Content(format!(
                "{what} is no tar archive, plain, gzip or zstd ({problem}); build the image again"
            )))
        }),
        Ok(entries) => blob.verify().map(|()| entries),
    };
    // Another try overwrites the same files.
    outcome.inspect_err(|_| stash.bytes = kept)
}

enum Fault {
    Archive(io::Error),
    Other(Cause),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Archive(error)
    }
}

fn list(
    blob: impl Read,
    what: &str,
    layer: usize,
    is_wanted: &dyn Fn(FileId, &Path) -> bool,
    stash: &mut Stash,
) -> Result<Vec<Entry>, Fault> {
    let allowance = Cell::new(HEADER_BYTES);
    let mut archive = tar::Archive::new(Rationed {
        reader: decompressed(blob)?,
        allowance: &allowance,
    });
    let (mut entries, mut unpacked, mut names) = (Vec::new(), 0_u64, 0);
    for (number, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        unpacked = unpacked
            .saturating_add(entry.size())
            .saturating_add(HEADER_BYTES - allowance.get());
        if unpacked > UNPACKED_BYTES {
            return Err(Fault::Other(Cause::too_large(
                format!("{what}, unpacked,"),
                UNPACKED_BYTES,
            )));
        }
        let (path, target) = (
            inside(&entry.path()?),
            entry.link_name()?.unwrap_or_default().into_owned(),
        );
        names += path.as_os_str().len() + target.as_os_str().len();
        if number >= ENTRIES || names > NAME_BYTES {
            return Err(Fault::Other(too_many_names()));
        }
        allowance.set(entry.size());
        let kind = match entry.header().entry_type() {
            EntryType::Directory => Some(Kind::Folder),
            EntryType::Symlink => Some(Kind::Symlink(target)),
            EntryType::Link => Some(Kind::HardLink(inside(&target))),
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                let id = FileId {
                    layer,
                    entry: number,
                };
                let is_stashed = is_wanted(id, &path);
                if is_stashed {
                    stash.keep(id, entry.size(), &mut entry)?;
                }
                Some(Kind::File { id, is_stashed })
            }
            EntryType::XGlobalHeader => None,
            _ => Some(Kind::Special),
        };
        io::copy(&mut entry, &mut io::sink())?;
        allowance.set(HEADER_BYTES);
        entries.extend(kind.map(|kind| Entry { path, kind }));
    }
    Ok(entries)
}

/// Goes by content, since tools disagree on media types.
fn decompressed<'a>(mut blob: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut start = Vec::new();
    blob.by_ref().take(4).read_to_end(&mut start)?;
    let whole = BufReader::with_capacity(64 << 10, io::Cursor::new(start.clone()).chain(blob));
    Ok(match start[..] {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(whole)),
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => {
            Box::new(zstd::Decoder::with_buffer(whole)?)
        }
        _ => Box::new(whole),
    })
}

struct Rationed<'a, R> {
    reader: R,
    allowance: &'a Cell<u64>,
}

impl<R: Read> Read for Rationed<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance.get() == 0 && !buffer.is_empty() {
            return Err(io::Error::other(format!(
                "a header is over the limit of {} MiB",
                HEADER_BYTES >> 20
            )));
        }
        let count = self
            .reader
            .by_ref()
            .take(self.allowance.get())
            .read(buffer)?;
        self.allowance.set(self.allowance.get() - count as u64);
        Ok(count)
    }
}

/// A blob that is hashed as it is read, and never read past its stated size.
pub struct Blob<'a, R> {
    reader: io::Take<R>,
    descriptor: &'a Descriptor,
    hasher: Box<dyn DynDigest>,
    failure: Option<String>,
}

impl<'a, R: Read> Blob<'a, R> {
    pub fn new(reader: R, descriptor: &'a Descriptor) -> Self {
        let hasher: Box<dyn DynDigest> = match descriptor.digest.split_once(':') {
            Some(("sha512", _)) => Box::new(sha2::Sha512::default()),
            Some(("sha384", _)) => Box::new(sha2::Sha384::default()),
            _ => Box::new(sha2::Sha256::default()),
        };
        Self {
            reader: reader.take(descriptor.size),
            descriptor,
            hasher,
            failure: None,
        }
    }

    /// Reads what is left, and compares the size and the digest.
    pub fn verify(mut self) -> Result<(), Cause> {
        let _ = io::copy(&mut self, &mut io::sink());
        let Descriptor { digest, size, .. } = self.descriptor;
        if self.reader.limit() > 0 {
            let reason = self
                .failure
                .map(|failure| format!(": {failure}"))
                .unwrap_or_default();
            let problem = format!("{} of {size} bytes{reason}", size - self.reader.limit());
            return Err(Cause::Cut {
                what: digest.clone(),
                problem,
            });
        }
        let hex: String = self
            .hasher
            .finalize()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let actual = format!("{}:{hex}", digest.split(':').next().unwrap_or_default());
        if actual == *digest {
            Ok(())
        } else {
            Err(Cause::Digest {
                expected: digest.clone(),
                actual,
            })
        }
    }
}

impl<R: Read> Read for Blob<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.failure.is_some() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let count = self
            .reader
            .read(buffer)
            .inspect_err(|error| self.failure = Some(root_cause(error)))?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}

/// Files that have been read, but whose names are not settled until the last layer is.
pub struct Stash {
    folder: PathBuf,
    bytes: u64,
    buffer: Vec<u8>,
}

impl Stash {
    pub fn new(folder: PathBuf) -> Result<Self, Cause> {
        fs::create_dir(&folder).map_err(Cause::Scratch)?;
        Ok(Self {
            folder,
            bytes: 0,
            buffer: vec![0; 64 << 10],
        })
    }

    fn path(&self, id: FileId) -> PathBuf {
        self.folder.join(format!("{}-{}", id.layer, id.entry))
    }

    fn count(&mut self, bytes: u64) -> Result<(), Cause> {
        self.bytes += bytes;
        if self.bytes > KEPT_BYTES {
            Err(Cause::too_large("the catalog in the image", KEPT_BYTES))
        } else {
            Ok(())
        }
    }

    fn keep(&mut self, id: FileId, size: u64, content: &mut impl Read) -> Result<(), Fault> {
        self.count(size).map_err(Fault::Other)?;
        let unwritable = |error| Fault::Other(Cause::Scratch(error));
        let mut file = File::create(self.path(id)).map_err(unwritable)?;
        // Not `io::copy`, whose error does not tell a full disk from a broken layer.
        loop {
            match content.read(&mut self.buffer)? {
                0 => return Ok(()),
                count => file.write_all(&self.buffer[..count]).map_err(unwritable)?,
            }
        }
    }

    /// Gives the files their names below `top`, and removes those that a later layer hid.
    pub fn place(mut self, files: &[(PathBuf, FileId)], top: &Path) -> Result<(), Cause> {
        let mut placed: HashMap<FileId, PathBuf> = HashMap::new();
        for (name, id) in files {
            let path = top.join(name);
            fs::create_dir_all(path.parent().unwrap_or(top)).map_err(Cause::Scratch)?;
            if let Some(first) = placed.get(id) {
                self.count(fs::copy(first, path).map_err(Cause::Scratch)?)?;
            } else {
                fs::rename(self.path(*id), &path).map_err(Cause::Scratch)?;
                placed.insert(*id, path);
            }
        }
        fs::remove_dir_all(&self.folder).map_err(Cause::Scratch)
    }
}
