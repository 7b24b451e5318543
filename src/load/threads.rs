//! How many threads a load, or a server, works on.

/// The cap keeps a large node from multiplying the memory that is used.
const MAX_THREADS: usize = 4;

/// Returns the number of worker threads, which follows the container's CPU limit.
pub fn threads() -> usize {
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    cpus.min(MAX_THREADS)
}
