//! Runs planning off the async threads, a few jobs at a time, so that no number of hard questions delays the registry.
//! gRPC and HTTP share the bounds.

use std::time::Duration;

use tokio::sync::{Semaphore, oneshot};

use crate::plan::{self, Budget};

/// How long a job may run, and how long it may wait for its turn.
const TIME: Duration = Duration::from_secs(5);
/// That of a command's main thread. The deepest CEL rule can overflow the smaller one of tokio's blocking threads.
const STACK: usize = 8 << 20;
static RUNNING: Semaphore = Semaphore::const_new(2);
/// The jobs that run or wait.
static ADMITTED: Semaphore = Semaphore::const_new(64);

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("the server is busy with other plans: try again shortly")]
    Busy,
    #[error(transparent)]
    Plan(#[from] plan::Error),
}

/// Dropping the future cancels the job.
pub async fn solve<T: Send + 'static>(
    job: impl FnOnce(&Budget) -> Result<T, plan::Error> + Send + 'static,
) -> Result<T, Refusal> {
    let _admitted = ADMITTED.try_acquire().map_err(|_| Refusal::Busy)?;
    let Ok(Ok(turn)) = tokio::time::timeout(TIME, RUNNING.acquire()).await else {
        return Err(Refusal::Busy);
    };
    let guard = CancelOnDrop(Budget::new(TIME));
    let budget = guard.0.clone();
    let (answer, answered) = oneshot::channel();
    let thread = std::thread::Builder::new()
        .name("solver".to_owned())
        .stack_size(STACK)
        .spawn(move || {
            // Held by the thread, since a cancelled job runs on until it next looks at its budget.
            let _turn = turn;
            let _ = answer.send(job(&budget));
        });
    thread.map_err(|_| Refusal::Busy)?;
    Ok(answered
        .await
        .map_err(|_| plan::Error::Store("the solver ended without an answer".to_owned()))??)
}

struct CancelOnDrop(Budget);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
