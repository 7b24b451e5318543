//! Fetches many sources at once, such as the bundle images of a template.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;

use super::cache::CopyCache;
use super::copy::LocalCopy;
use super::error::Error;
use super::options::Options;
use crate::source::spec::SourceSpec;

/// A pull mostly waits for the network, so this does not follow the number of CPUs. It is kept low
/// because registries limit the rate of requests.
const MAX_CONCURRENT_FETCHES: usize = 6;

/// Returns a copy of each source in the order given, or else the error of the first that fails.
/// After a failure, no more fetches are started.
pub fn fetch_all(
    sources: &[&SourceSpec],
    copies: &CopyCache,
    options: &Options,
) -> Result<Vec<Arc<LocalCopy>>, Error> {
    let waiting = Mutex::new(sources.iter().enumerate());
    let outcomes = Mutex::new(Vec::new());
    let has_failed = AtomicBool::new(false);
    let fetch_waiting = || {
        while !has_failed.load(Ordering::Relaxed) {
            let Some((position, source)) = waiting.lock().next() else {
                break;
            };
            let outcome = copies.fetch(source, options);
            has_failed.fetch_or(outcome.is_err(), Ordering::Relaxed);
            outcomes.lock().push((position, outcome));
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..sources.len().min(MAX_CONCURRENT_FETCHES) {
            scope.spawn(fetch_waiting);
        }
    });

    let mut outcomes = outcomes.into_inner();
    outcomes.sort_by_key(|&(position, _)| position);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}
