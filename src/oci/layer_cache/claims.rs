//! Records which source uses which layers, and removes the layers that none uses.
//!
//! | File | Holds |
//! |---|---|
//! | `DIGEST.layer` | What is kept of a layer |
//! | `SOURCE.pulled` | The names of the layer files of the source's last whole pull |
//! | `SOURCE.pulling` | The same for a pull that is under way or has failed |
//! | `SOURCE.idle` | Nothing. Its time says since when the source has seemed out of use. |
//!
//! Both stems are hashes in hex, and no file with another kind of name is ever removed. Claims
//! change only under the folder's lock. A damaged one costs a download at worst.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::oci::blob::hex;
use crate::oci::manifest::Descriptor;
use crate::staging;

const LAYER: &str = "layer";
const PULLED: &str = "pulled";
const PULLING: &str = "pulling";
const IDLE: &str = "idle";
const MIN_HASH_DIGITS: usize = 64;
/// A source that this process has not pulled may be another's, or may be next in line. So it keeps
/// its layers for this long after it is first found idle.
const MAX_IDLE_TIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// These are the stems of the sources that this process has pulled. They are never idle.
static OWN_SOURCES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

pub fn layer_file_name(digest: &str) -> String {
    let hex = digest.split_once(':').map_or(digest, |(_, hex)| hex);
    format!("{hex}.{LAYER}")
}

/// A pull's hold on its layers. It is taken before they are written, so that no other pull removes
/// them as unused.
pub struct Claim {
    folder: PathBuf,
    /// This is the path of the source's files, less their extension.
    stem: PathBuf,
}

impl Claim {
    pub fn new(folder: &Path, source: &str, layers: &[Descriptor]) -> io::Result<Self> {
        let stem = folder.join(hex(&Sha256::digest(source)));
        let names: String = layers
            .iter()
            .map(|layer| layer_file_name(&layer.digest) + "\n")
            .collect();

        let _lock = staging::lock(folder)?;
        let is_first_pull = {
            let mut own_sources = OWN_SOURCES.lock();
            own_sources.insert(stem.clone()) && own_sources.len() == 1
        };
        remove(&stem.with_extension(IDLE))?;
        let pulling = stem.with_extension(PULLING);
        let follows_a_failure = pulling.exists();
        let written = fs::write(pulling, names);
        // To sweep at every pull would take quadratic time for a template's many images. A full
        // disk is swept, so that the next pull may find room.
        if is_first_pull || follows_a_failure || written.is_err() {
            sweep(folder)?;
        }
        written?;
        let folder = folder.to_owned();
        Ok(Self { folder, stem })
    }

    /// Puts this claim in the place of the source's earlier one.
    pub fn commit(self) -> io::Result<()> {
        let _lock = staging::lock(&self.folder)?;
        let pulled = self.stem.with_extension(PULLED);
        let earlier = read(&pulled)?;
        // The file is gone if another pull of the same source has just committed it.
        unless_missing(fs::rename(self.stem.with_extension(PULLING), &pulled))?;
        if !earlier.is_empty() && earlier != read(&pulled)? {
            sweep(&self.folder)?;
        }
        Ok(())
    }
}

/// Removes the claims of sources that have long been idle, and then each layer without a claim.
fn sweep(folder: &Path) -> io::Result<()> {
    staging::remove_abandoned(folder);
    let mut layers = Vec::new();
    let mut sources = HashSet::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let Ok(name) = entry.file_name().into_string() else {
            continue;
        };
        let Some((stem, extension)) = name.split_once('.') else {
            continue;
        };
        if !is_hash(stem) || !entry.file_type()?.is_file() {
            continue;
        }
        if extension == LAYER {
            layers.push(name);
        } else if [PULLED, PULLING, IDLE].contains(&extension) {
            sources.insert(folder.join(stem));
        }
    }

    let mut claimed = HashSet::new();
    for stem in sources {
        expire_if_idle(&stem)?;
        for extension in [PULLED, PULLING] {
            let names = read(&stem.with_extension(extension))?;
            claimed.extend(names.lines().map(str::to_owned));
        }
    }
    for name in layers {
        if !claimed.contains(&name) {
            remove(&folder.join(name))?;
        }
    }
    Ok(())
}

/// Marks a source that is not this process's as idle, or removes its claims if it has long been so.
fn expire_if_idle(stem: &Path) -> io::Result<()> {
    let marker = stem.with_extension(IDLE);
    if OWN_SOURCES.lock().contains(stem) {
        return remove(&marker);
    }
    let Ok(since) = marker.metadata().and_then(|marker| marker.modified()) else {
        // A disk that is too full for the marker must still be swept.
        let _ = fs::write(marker, "");
        return Ok(());
    };
    if since.elapsed().is_ok_and(|time| time > MAX_IDLE_TIME) {
        for extension in [PULLED, PULLING, IDLE] {
            remove(&stem.with_extension(extension))?;
        }
    }
    Ok(())
}

fn is_hash(stem: &str) -> bool {
    stem.len() >= MIN_HASH_DIGITS && stem.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn read(claim: &Path) -> io::Result<String> {
    let bytes = unless_missing(fs::read(claim))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn remove(path: &Path) -> io::Result<()> {
    unless_missing(fs::remove_file(path))
}

fn unless_missing<T: Default>(outcome: io::Result<T>) -> io::Result<T> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(T::default()),
        outcome => outcome,
    }
}
