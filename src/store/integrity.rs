//! Notices that the file of an open snapshot has been written to, as by a `cp` over it. SQLite
//! would answer from whatever the file holds now.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::time::SystemTime;

use parking_lot::Mutex;

use super::error::Result;
use super::seal::{self, Checksum, PartialChecksum};

/// Compares a snapshot's file with the checksum that it had when it was opened.
pub struct IntegrityCheck {
    file: File,
    checksum: Checksum,
    /// The file had this size and time when it last had that checksum. Once the checksum has
    /// differed, this is `None` for good.
    last_intact: Mutex<Option<SizeAndTime>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct SizeAndTime {
    size: u64,
    modified: SystemTime,
}

impl IntegrityCheck {
    /// Verifies the header and the seal of a file that has just been opened.
    pub fn verify(file: File) -> Result<Self> {
        // The time is read first, so that a write during the verification is noticed later.
        let before = SizeAndTime::of(&file)?;
        seal::check_header(&file)?;
        Ok(Self {
            checksum: seal::verify(&file)?,
            file,
            last_intact: Mutex::new(Some(before)),
        })
    }

    /// Trusts a file that this process has just sealed with that checksum.
    pub fn trust(file: File, checksum: Checksum) -> Result<Self> {
        let now = SizeAndTime::of(&file)?;
        Ok(Self {
            file,
            checksum,
            last_intact: Mutex::new(Some(now)),
        })
    }

    /// Tells whether the file still has its checksum. That costs one `fstat`, unless the file's
    /// time has changed, which the kernel sets before it changes a byte.
    pub fn is_intact(&self) -> bool {
        let now = SizeAndTime::of(&self.file).ok();
        let mut last_intact = self.last_intact.lock();
        if last_intact.is_some() && *last_intact != now {
            *last_intact = if self.has_same_checksum() { now } else { None };
        }
        last_intact.is_some()
    }

    /// Reads at most this many more bytes of the file, to find damage that has left its size and
    /// time alone. Returns false when there is nothing more to read.
    pub fn verify_part(&self, progress: &mut PartialChecksum, max_bytes: u64) -> bool {
        match progress.advance(&self.file, max_bytes) {
            Ok(None) => return true,
            Ok(Some(checksum)) if checksum == self.checksum => {}
            // The parts may have been read while the same bytes were being copied over the file, so
            // one more reading decides.
            Ok(Some(_)) | Err(_) => {
                let mut last_intact = self.last_intact.lock();
                if last_intact.is_some() && !self.has_same_checksum() {
                    *last_intact = None;
                }
            }
        }
        false
    }

    /// Copies the file without its checksum. The kernel does that, and shares the blocks if the file
    /// system can. Only one thread may call it at a time.
    pub fn copy_database(&self, mut target: &File) -> io::Result<()> {
        let mut source = &self.file;
        source.rewind()?;
        io::copy(&mut source.take(seal::database_bytes(source)?), &mut target)?;
        Ok(())
    }

    fn has_same_checksum(&self) -> bool {
        seal::verify(&self.file).is_ok_and(|checksum| checksum == self.checksum)
    }
}

impl SizeAndTime {
    fn of(file: &File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        Ok(Self {
            size: metadata.len(),
            modified: metadata.modified()?,
        })
    }
}
