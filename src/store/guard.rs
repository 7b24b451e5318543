//! Notices that the file of an open snapshot has been written to, as by a `cp` over it. SQLite would answer from
//! whatever it holds now.

use std::fs::File;
use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use super::Result;
use super::seal::{self, Checksum};

pub struct Guard {
    file: File,
    checksum: Checksum,
    /// The file as it was when it last had that checksum. `None` for good once it has not.
    sound: Mutex<Option<Stamp>>,
}

type Stamp = (u64, SystemTime);

impl Guard {
    /// `seal` gives the file's checksum, by verifying it or by having just written it.
    pub(super) fn new(file: File, seal: impl FnOnce(&File) -> Result<Checksum>) -> Result<Self> {
        let sound = Mutex::new(Some(stamp(&file)?));
        Ok(Self {
            checksum: seal(&file)?,
            file,
            sound,
        })
    }

    /// Costs one `fstat`, unless the file's time has changed. The kernel sets that before it changes a byte.
    pub(super) fn is_sound(&self) -> bool {
        let now = stamp(&self.file).ok();
        let mut sound = self.sound.lock().unwrap_or_else(PoisonError::into_inner);
        if sound.is_some() && *sound != now {
            *sound = now.filter(|_| {
                seal::verify(&self.file).is_ok_and(|checksum| checksum == self.checksum)
            });
        }
        sound.is_some()
    }
}

fn stamp(file: &File) -> io::Result<Stamp> {
    let metadata = file.metadata()?;
    Ok((metadata.len(), metadata.modified()?))
}
