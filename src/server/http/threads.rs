//! Runs scans away from the async threads, which answer OLM, and so few at once that gRPC still finds a free
//! connection to the snapshot.

use tokio::sync::Semaphore;

static SCANS: Semaphore = Semaphore::const_new(2);

pub async fn scan<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> T {
    in_turn(&SCANS, job).await
}

pub async fn in_turn<T: Send + 'static>(
    turns: &'static Semaphore,
    job: impl FnOnce() -> T + Send + 'static,
) -> T {
    let turn = turns.acquire().await;
    let outcome = tokio::task::spawn_blocking(move || {
        // Held by the thread, which runs on even if the client has gone.
        let _turn = turn;
        job()
    });
    match outcome.await.map_err(|error| error.try_into_panic()) {
        Ok(outcome) => outcome,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop this task too.
        Err(Err(_)) => std::future::pending().await,
    }
}
