//! The threads that a load, or a server, works on.

/// The cap keeps a large node from multiplying the memory that is used.
const MAX_THREADS: usize = 4;

/// Returns the number of worker threads, which follows the container's CPU limit.
pub fn threads() -> usize {
    let cpus = std::thread::available_parallelism().map_or(1, usize::from);
    cpus.min(MAX_THREADS)
}

/// Runs `work` on a thread that ends with it, and waits for that. A panic is passed on.
pub fn on_new_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let outcome = std::thread::scope(|scope| scope.spawn(work).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
