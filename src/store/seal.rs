//! What makes a file a whole snapshot: our header fields, and a checksum after the last page.
//!
//! SQLite notices few kinds of damage, and takes the number of pages from the header, so it ignores the checksum.

use std::fs::File;
use std::io::{self, Read, Seek, Write};

use xxhash_rust::xxh3::Xxh3Default;

use super::{Error, FORMAT, Result};

const CHECKSUM_BYTES: u64 = 16;
const USER_VERSION: std::ops::Range<usize> = 60..64;
const APPLICATION_ID: std::ops::Range<usize> = 68..72;

pub type Checksum = [u8; CHECKSUM_BYTES as usize];

pub fn append(mut file: &File) -> io::Result<Checksum> {
    let checksum = checksum(file, file.metadata()?.len())?;
    file.write_all(&checksum).map(|()| checksum)
}

pub fn check_header(file: &File) -> Result<()> {
    let mut header = Vec::new();
    file.take(100).read_to_end(&mut header)?;
    if header.get(APPLICATION_ID) != Some(b"opsh") {
        return Err(Error::Foreign);
    }
    let format = u32::from_be_bytes(
        header[USER_VERSION]
            .try_into()
            .expect("the field is four bytes"),
    );
    if format > FORMAT {
        Err(Error::Newer(format))
    } else {
        Ok(())
    }
}

pub fn verify(mut file: &File) -> Result<Checksum> {
    file.rewind()?;
    check_header(file)?;
    let computed = checksum(file, file.metadata()?.len().saturating_sub(CHECKSUM_BYTES))?;
    let mut stored = Vec::new();
    file.read_to_end(&mut stored)?;
    if stored == computed {
        Ok(computed)
    } else {
        Err(Error::Damaged)
    }
}

/// Leaves the file's position at `length`.
fn checksum(mut file: &File, length: u64) -> io::Result<Checksum> {
    file.rewind()?;
    let mut hasher = Xxh3Default::new();
    io::copy(
        &mut io::BufReader::with_capacity(64 << 10, file.take(length)),
        &mut hasher,
    )?;
    Ok(hasher.digest128().to_be_bytes())
}
