//! What makes a file a whole snapshot: our header fields, and a checksum after the last page.
//!
//! SQLite notices few kinds of damage by itself. It takes the number of pages from the header, so
//! it ignores the checksum.

use std::fs::File;
use std::io::{self, Read};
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
pub fn append(file: &File) -> io::Result<Checksum> {
    let database_bytes = file.metadata()?.len();
    let checksum = checksum(file, database_bytes)?;
    file.write_all_at(&checksum, database_bytes)?;
    Ok(checksum)
}

/// Returns the length of a sealed file without its checksum.
pub fn database_bytes(file: &File) -> io::Result<u64> {
    Ok(file.metadata()?.len().saturating_sub(CHECKSUM_BYTES))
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

/// Checks the checksum, and returns it. It reads the whole file, but does not move its position.
pub fn verify(file: &File) -> Result<Checksum> {
    let database_bytes = database_bytes(file)?;
    let computed = checksum(file, database_bytes)?;
    let mut stored = Checksum::default();
    file.read_exact_at(&mut stored, database_bytes)?;
    if stored != computed {
        return Err(Error::Damaged);
    }
    Ok(computed)
}

/// Computes a sealed file's checksum a part at a time.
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
        let database_bytes = database_bytes(file)?;
        let end = database_bytes.min(self.hashed_bytes + max_bytes);
        self.hash_up_to(file, end)?;
        Ok((end == database_bytes).then(|| self.finish()))
    }

    fn hash_up_to(&mut self, file: &File, end: u64) -> io::Result<()> {
        let mut buffer = vec![0; READ_BUFFER_BYTES];
        while self.hashed_bytes < end {
            let length = (end - self.hashed_bytes).min(READ_BUFFER_BYTES as u64);
            let part = &mut buffer[..length as usize];
            file.read_exact_at(part, self.hashed_bytes)?;
            self.hasher.update(part);
            self.hashed_bytes += length;
        }
        Ok(())
    }

    fn finish(&self) -> Checksum {
        self.hasher.digest128().to_be_bytes()
    }
}

/// Hashes the first `length` bytes of the file.
fn checksum(file: &File, length: u64) -> io::Result<Checksum> {
    let mut partial = PartialChecksum::default();
    partial.hash_up_to(file, length)?;
    Ok(partial.finish())
}
