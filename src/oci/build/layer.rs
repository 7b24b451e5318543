//! Packs files into a layer whose bytes depend only on their paths and contents.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};
use tar::{EntryType, Header};
use tempfile::NamedTempFile;

use super::blob_folder::BlobFolder;
use super::media_type;
use crate::oci::blob::hex;
use crate::oci::error::Error;
use crate::oci::manifest::Descriptor;

/// Everyone may read, because a pod may run as any user.
const FILE_MODE: u32 = 0o644;
const FOLDER_MODE: u32 = 0o755;

/// A file to pack.
pub struct LayerFile {
    /// This path is relative to the image's root.
    pub in_image: PathBuf,
    pub on_disk: PathBuf,
}

/// A layer in a [`BlobFolder`].
pub struct Layer {
    pub(super) descriptor: Descriptor,
    /// This is the digest of the archive before it is compressed.
    pub(super) diff_id: String,
}

impl Layer {
    /// Packs files in the order given, each after the folders that lead to it.
    pub fn pack(files: &[LayerFile], blobs: &BlobFolder) -> Result<Self, Error> {
        Self::write(files, blobs).map_err(Error::Write)
    }

    fn write(files: &[LayerFile], blobs: &BlobFolder) -> io::Result<Self> {
        let blob = HashingWriter::new(NamedTempFile::new_in(blobs.root())?);
        let gzip = GzEncoder::new(blob, Compression::default());
        let (gzip, diff_id) = write_archive(files, HashingWriter::new(gzip))?.finish();
        let (file, digest) = gzip.finish()?.finish();
        let descriptor = blobs.add_file(file, media_type::GZIP_LAYER, &digest)?;
        Ok(Self {
            descriptor,
            diff_id,
        })
    }
}

fn write_archive<W: Write>(files: &[LayerFile], out: W) -> io::Result<W> {
    let mut archive = tar::Builder::new(out);
    let mut written_folders = BTreeSet::new();
    for file in files {
        let folders: Vec<&Path> = file.in_image.ancestors().skip(1).collect();
        for folder in folders.into_iter().rev() {
            if !folder.as_os_str().is_empty() && written_folders.insert(folder) {
                let mut header = header(EntryType::Directory, FOLDER_MODE, 0);
                archive.append_data(&mut header, folder.join(""), io::empty())?;
            }
        }
        let content = File::open(&file.on_disk)?;
        let mut header = header(EntryType::Regular, FILE_MODE, content.metadata()?.len());
        archive.append_data(&mut header, &file.in_image, content)?;
    }
    archive.into_inner()
}

/// Makes the header of something that root owns, and that dates from 1970.
fn header(entry_type: EntryType, mode: u32, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(entry_type);
    header.set_mode(mode);
    header.set_size(size);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(0);
    header
}

/// Works out the digest of what is written through it.
struct HashingWriter<W> {
    writer: W,
    hasher: Sha256,
}

impl<W> HashingWriter<W> {
    fn new(writer: W) -> Self {
        let hasher = Sha256::new();
        Self { writer, hasher }
    }

    fn finish(self) -> (W, String) {
        (
            self.writer,
            format!("sha256:{}", hex(&self.hasher.finalize())),
        )
    }
}

impl<W: Write> Write for HashingWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.writer.write(bytes)?;
        self.hasher.update(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}
