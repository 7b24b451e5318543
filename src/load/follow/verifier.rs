//! Reads the snapshots in service again and again, to find damage that has left a file's size and
//! time alone. A damaged snapshot refuses every read, and its follower builds it again.
//!
//! One thread reads one snapshot at a time, at a fixed pace, so the cost is the same for any number
//! of catalogs. More of them only make a round take longer.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::Duration;

use tokio::sync::watch;
use tracing::warn;

use super::status::{CatalogSet, LoadState};
use crate::store::{PartialChecksum, Snapshot};

const BYTES_PER_SECOND: u64 = 2 << 20;
const STEP_BYTES: u64 = 1 << 20;

/// Starts the thread, which rests for `pause` before each round, and lasts as long as the process.
pub fn spawn_verifier(set: watch::Receiver<CatalogSet>, pause: Duration) {
    thread::spawn(move || {
        loop {
            thread::sleep(pause);
            let snapshots = distinct_snapshots(&set.borrow());
            for (name, snapshot) in snapshots {
                verify(&name, &snapshot);
            }
        }
    });
}

/// The references are weak, so that a replaced snapshot closes at once.
fn distinct_snapshots(set: &CatalogSet) -> Vec<(String, Weak<Snapshot>)> {
    let mut snapshots: Vec<(String, Weak<Snapshot>)> = Vec::new();
    for (name, member) in &set.catalogs {
        if let LoadState::Loaded(status) = &member.state {
            let snapshot = Arc::downgrade(&status.borrow().snapshot);
            if !snapshots.iter().any(|(_, other)| other.ptr_eq(&snapshot)) {
                snapshots.push((name.clone(), snapshot));
            }
        }
    }
    snapshots
}

fn verify(name: &str, snapshot: &Weak<Snapshot>) {
    let mut progress = PartialChecksum::default();
    while let Some(snapshot) = snapshot.upgrade().filter(|found| !found.is_damaged()) {
        let before = progress.hashed_bytes();
        let has_more = snapshot.verify_part(&mut progress, STEP_BYTES);
        if snapshot.is_damaged() {
            warn!(
                "the snapshot of catalog `{name}` is damaged, so calls fail until it is replaced"
            );
        }
        drop(snapshot);

        let bytes = progress.hashed_bytes() - before;
        thread::sleep(Duration::from_secs_f64(
            bytes as f64 / BYTES_PER_SECOND as f64,
        ));
        if !has_more {
            return;
        }
    }
}
