//! A catalog's digest: the hash of its files' names and raw bytes. It tells change, and proves nothing.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::sync::atomic::{AtomicUsize, Ordering};

use xxhash_rust::xxh3::Xxh3Default;

use super::{Kind, Listed};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Digest(pub u128);

impl Digest {
    fn of_reader(mut reader: impl Read) -> io::Result<Self> {
        let mut hashing = Hashing::new(&mut reader);
        let mut buffer = [0; 64 << 10];
        while hashing.read(&mut buffer)? > 0 {}
        Ok(hashing.digest())
    }

    /// The digest of a whole catalog, from the name and digest of each file in order.
    pub fn of_catalog<'a>(files: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let mut hasher = Xxh3Default::new();
        for (name, digest) in files {
            [name.as_bytes(), b"\0", &digest.0.to_be_bytes()]
                .iter()
                .for_each(|part| hasher.update(part));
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
pub struct Hashing<R> {
    reader: R,
    hasher: Xxh3Default,
}

impl<R> Hashing<R> {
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

impl<R: Read> Read for Hashing<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.hasher.update(&buffer[..count]);
        Ok(count)
    }
}

/// The digest of each file, read on several threads. It is blank for one that is not `wanted` or cannot be read.
pub fn digest_files(
    files: &[Listed],
    wanted: impl Fn(Kind) -> bool + Sync,
    threads: usize,
) -> Vec<Digest> {
    let next = AtomicUsize::new(0);
    let work = || {
        std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
            .take_while(|&index| index < files.len())
            .filter(|&index| wanted(files[index].kind))
            .filter_map(|index| {
                Some((
                    index,
                    File::open(&files[index].path)
                        .and_then(Digest::of_reader)
                        .ok()?,
                ))
            })
            .collect::<Vec<_>>()
    };
    let mut digests = vec![Digest::default(); files.len()];
    let threads = files
        .iter()
        .filter(|file| wanted(file.kind))
        .take(threads)
        .count();
    std::thread::scope(|scope| {
        for worker in (0..threads).map(|_| scope.spawn(work)).collect::<Vec<_>>() {
            for (index, digest) in worker
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            {
                digests[index] = digest;
            }
        }
    });
    digests
}
