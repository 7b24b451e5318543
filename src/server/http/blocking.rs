//! Runs blocking work for HTTP requests away from the async threads, a few jobs at a time. The
//! limits are for the whole process, as tokio's blocking threads are.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use tokio::sync::{Semaphore, oneshot};

/// So few scans run at once that gRPC still finds a free connection to the snapshot.
const MAX_SCANS: usize = 2;
const MAX_LOADS: usize = 1;

/// The runtime needs this many blocking threads. Tokio spreads jobs over all that it may start, and
/// each holds on to the memory of the largest document that it has read.
pub const BLOCKING_THREADS: usize = MAX_SCANS;

static SCANS: Semaphore = Semaphore::const_new(MAX_SCANS);
static LOADS: Semaphore = Semaphore::const_new(MAX_LOADS);

/// Runs a job that reads much of a snapshot, or writes a large answer.
pub async fn scan<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    run(&SCANS, job, |work| drop(tokio::task::spawn_blocking(work))).await
}

/// Runs a job that may take as long as loading a catalog, on a thread apart from the scans.
pub async fn load<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    run(&LOADS, job, |work| drop(std::thread::spawn(work))).await
}

async fn run<T: Send + 'static>(
    permits: &'static Semaphore,
    job: impl FnOnce() -> T + Send + 'static,
    spawn: fn(Box<dyn FnOnce() + Send>),
) -> T {
    let permit = permits.acquire().await;
    let (sender, outcome) = oneshot::channel();
    spawn(Box::new(move || {
        // The thread holds the permit, since it runs on even if the client has gone.
        let _permit = permit;
        let _ = sender.send(catch_unwind(AssertUnwindSafe(job)));
    }));
    match outcome.await {
        Ok(Ok(output)) => output,
        Ok(Err(panic)) => resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(_never_run) => std::future::pending().await,
    }
}
