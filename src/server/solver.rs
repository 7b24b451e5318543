//! The solver pool. It runs planning off the async threads, a few jobs at a time, so that no number
//! of hard questions delays the registry. Its limits are for the whole process: gRPC and HTTP share
//! them.

use std::time::Duration;

use tokio::sync::{Semaphore, oneshot};
use tokio::time::timeout;

use crate::plan::{self, Budget, ErrorKind};
use crate::wire;

const MAX_RUNNING_JOBS: usize = 2;
/// This counts the jobs that run together with those that wait.
const MAX_ADMITTED_JOBS: usize = 64;
const QUEUE_TIMEOUT: Duration = Duration::from_secs(5);
const JOB_TIMEOUT: Duration = Duration::from_secs(5);
/// A command's main thread has as much. The deepest CEL rule can overflow the smaller stack of
/// tokio's blocking threads.
const STACK_BYTES: usize = 8 << 20;

static RUNNING: Semaphore = Semaphore::const_new(MAX_RUNNING_JOBS);
static ADMITTED: Semaphore = Semaphore::const_new(MAX_ADMITTED_JOBS);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the server is busy with other plans: try again shortly")]
    Busy,
    #[error("cannot read the snapshot: the solver ended without an answer")]
    Panicked,
    #[error(transparent)]
    Request(#[from] wire::RequestError),
    #[error(transparent)]
    Plan(#[from] plan::Error),
    #[error(transparent)]
    Resolve(#[from] plan::ResolveError),
}

impl Error {
    /// Returns the class of the error, or `None` if the pool was too busy to try.
    pub fn kind(&self) -> Option<ErrorKind> {
        match self {
            Self::Busy => None,
            Self::Panicked => Some(ErrorKind::Internal),
            Self::Request(error) => Some(error.kind()),
            Self::Plan(error) => Some(error.kind()),
            Self::Resolve(error) => Some(error.kind()),
        }
    }
}

/// Runs a job on a thread of its own, when its turn comes. Dropping the future cancels the job.
pub async fn solve<T: Send + 'static>(
    job: impl FnOnce(&Budget) -> Result<T, Error> + Send + 'static,
) -> Result<T, Error> {
    let _admitted = ADMITTED.try_acquire().map_err(|_| Error::Busy)?;
    let Ok(Ok(running)) = timeout(QUEUE_TIMEOUT, RUNNING.acquire()).await else {
        return Err(Error::Busy);
    };

    let budget = Budget::new(JOB_TIMEOUT);
    let _cancel = CancelOnDrop(budget.clone());
    let (sender, receiver) = oneshot::channel();
    std::thread::Builder::new()
        .name("solver".to_owned())
        .stack_size(STACK_BYTES)
        .spawn(move || {
            // The thread holds the permit, since a cancelled job runs on until it next looks at
            // its budget.
            let _running = running;
            let _ = sender.send(job(&budget));
        })
        .map_err(|_| Error::Busy)?;

    receiver.await.unwrap_or(Err(Error::Panicked))
}

struct CancelOnDrop(Budget);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}
