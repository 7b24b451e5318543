//! Runs blocking work for HTTP requests away from the async threads, a few jobs at a time. The
//! limits are for the whole process, as tokio's blocking threads are.

use tokio::sync::Semaphore;

/// So few scans run at once that gRPC still finds a free connection to the snapshot.
const MAX_SCANS: usize = 2;
const MAX_LOADS: usize = 1;

/// The runtime needs this many blocking threads. Tokio would start more, and each holds on to
/// memory of its own.
pub const BLOCKING_THREADS: usize = MAX_SCANS + MAX_LOADS;

static SCANS: Semaphore = Semaphore::const_new(MAX_SCANS);
static LOADS: Semaphore = Semaphore::const_new(MAX_LOADS);

/// Runs a job that reads much of a snapshot, or writes a large answer.
pub async fn scan<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    run(&SCANS, job).await
}

/// Runs a job that may take as long as loading a catalog, in a queue apart from the scans.
pub async fn load<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    run(&LOADS, job).await
}

async fn run<T: Send + 'static>(
    permits: &'static Semaphore,
    job: impl FnOnce() -> T + Send + 'static,
) -> T {
    let permit = permits.acquire().await;
    let task = tokio::task::spawn_blocking(move || {
        // The thread holds the permit, since it runs on even if the client has gone.
        let _permit = permit;
        job()
    });
    match task.await {
        Ok(output) => output,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and is about to drop this task too.
        Err(_cancelled) => std::future::pending().await,
    }
}
