//! What makes a file a whole snapshot: our header fields, and a checksum after the last page.
//!
//! SQLite notices few kinds of damage by itself. It takes the number of pages from the header, so
//! it ignores the checksum.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

use xxhash_rust::xxh3::Xxh3Default;

use super::error::{Error, Result};
use super::schema::FORMAT;

const CHECKSUM_BYTES: u64 = 16;
const READ_BUFFER_BYTES: usize = 64 << 10;

// The layout of the header is SQLite's: https://sqlite.org/fileformat.html#the_database_header
const HEADER_BYTES: u64 = 100;
const USER_VERSION: Range<usize> = 60..64;
const APPLICATION_ID: Range<usize> = 68..72;

pub type Checksum = [u8; CHECKSUM_BYTES as usize];

/// Seals a finished database by appending its checksum.
pub fn append(mut file: &File) -> io::Result<Checksum> {
    let checksum = checksum(file, file.metadata()?.len())?;
    file.write_all(&checksum)?;
    Ok(checksum)
}

/// Checks that a file, positioned at its start, is a snapshot of a format that this build knows.
pub fn check_header(file: &File) -> Result<()> {
    let mut header = Vec::new();
    file.take(HEADER_BYTES).read_to_end(&mut header)?;
    if header.get(APPLICATION_ID) != Some(b"opsh") {
        return Err(Error::Foreign);
    }
    let version = header[USER_VERSION].try_into();
    let format = u32::from_be_bytes(version.expect("the field is four bytes"));
    if format > FORMAT {
        return Err(Error::Newer(format));
    }
    Ok(())
}

/// Checks the header and the checksum, and returns the checksum. It reads the whole file.
pub fn verify(mut file: &File) -> Result<Checksum> {
    file.rewind()?;
    check_header(file)?;
    let database_bytes = file.metadata()?.len().saturating_sub(CHECKSUM_BYTES);
    let computed = checksum(file, database_bytes)?;
    let mut stored = Vec::new();
    file.read_to_end(&mut stored)?;
    if stored != computed {
        return Err(Error::Damaged);
    }
    Ok(computed)
}

/// Computes a sealed file's checksum a part at a time. It does not move the file's position.
#[derive(Default)]
pub struct PartialChecksum {
    hasher: Xxh3Default,
    hashed_bytes: u64,
}

impl PartialChecksum {
    pub fn hashed_bytes(&self) -> u64 {
        self.hashed_bytes
    }

    /// Hashes at most this many more bytes, and returns the checksum if they were the last.
    pub(super) fn advance(&mut self, file: &File, max_bytes: u64) -> io::Result<Option<Checksum>> {
        let database_bytes = file.metadata()?.len().saturating_sub(CHECKSUM_BYTES);
        let end = database_bytes.min(self.hashed_bytes + max_bytes);
        let mut buffer = vec![0; READ_BUFFER_BYTES];
        while self.hashed_bytes < end {
            let length = (end - self.hashed_bytes).min(READ_BUFFER_BYTES as u64);
            let part = &mut buffer[..length as usize];
            file.read_exact_at(part, self.hashed_bytes)?;
            self.hasher.update(part);
            self.hashed_bytes += length;
        }
        Ok((end == database_bytes).then(|| self.hasher.digest128().to_be_bytes()))
    }
}

/// Hashes the first `length` bytes of the file, and leaves its position after them.
fn checksum(mut file: &File, length: u64) -> io::Result<Checksum> {
    file.rewind()?;
    let mut bytes = BufReader::with_capacity(READ_BUFFER_BYTES, file.take(length));
    let mut hasher = Xxh3Default::new();
    io::copy(&mut bytes, &mut hasher)?;
    Ok(hasher.digest128().to_be_bytes())
}
