//! A catalog's digest, which is the hash of its files' names and raw bytes. It shows that something
//! has changed, but is no proof against tampering.

use std::cmp::Reverse;
use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use xxhash_rust::xxh3::Xxh3Default;

const READ_BUFFER_BYTES: usize = 64 << 10;

/// The XXH3 hash of a file or a catalog. The default stands for a file that has not been hashed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digest(pub u128);

impl Digest {
    fn of_file(path: &Path) -> io::Result<Self> {
        let mut reader = HashingReader::new(File::open(path)?);
        let mut buffer = [0; READ_BUFFER_BYTES];
        while reader.read(&mut buffer)? > 0 {}
        Ok(reader.digest())
    }

    /// Hashes files on several threads. One that cannot be read gets the default digest.
    pub(super) fn of_files(paths: &[&Path], threads: usize) -> Vec<Self> {
        let digests = Mutex::new(vec![Self::default(); paths.len()]);
        // A large file that came last would leave the other threads with nothing to do.
        let mut largest_first: Vec<usize> = (0..paths.len()).collect();
        largest_first.sort_by_cached_key(|&index| {
            Reverse(paths[index].metadata().ok().map(|file| file.len()))
        });
        let next = AtomicUsize::new(0);
        let hash_until_done = || loop {
            let turn = next.fetch_add(1, Ordering::Relaxed);
            let Some(&index) = largest_first.get(turn) else {
                break;
            };
            let digest = Self::of_file(paths[index]).unwrap_or_default();
            digests.lock()[index] = digest;
        };
        std::thread::scope(|scope| {
            for _ in 0..threads.min(paths.len()) {
                scope.spawn(hash_until_done);
            }
        });
        digests.into_inner()
    }

    /// Returns the digest of a whole catalog, from the name and digest of each part in order.
    pub fn of_catalog<'a>(parts: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let mut hasher = Xxh3Default::new();
        for (name, digest) in parts {
            hasher.update(name.as_bytes());
            hasher.update(b"\0");
            hasher.update(&digest.0.to_be_bytes());
        }
        Self(hasher.digest128())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "xxh3:{:032x}", self.0)
    }
}

/// Hashes what is read through it, so that a digest is of the very bytes that were parsed.
pub(super) struct HashingReader<R> {
    reader: R,
    hasher: Xxh3Default,
}

impl<R> HashingReader<R> {
    pub fn new(reader: R) -> Self {
        Self {
            reader,
            hasher: Xxh3Default::new(),
        }
    }

    pub fn digest(&self) -> Digest {
        Digest(self.hasher.digest128())
    }
}

impl<R: Read> Read for HashingReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}
