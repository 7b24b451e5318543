//! How long a question may take. Every loop that a catalog or a request can lengthen checks here.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::error::{Error, Result};

/// The time limit of a command. The server sets a shorter one.
const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(60);

/// A deadline that can also be cancelled. Clones share both.
#[derive(Clone, Debug)]
pub struct Budget {
    start: Instant,
    time_limit: Duration,
    is_cancelled: Arc<AtomicBool>,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(DEFAULT_TIME_LIMIT)
    }
}

impl Budget {
    pub fn new(time_limit: Duration) -> Self {
        Self {
            start: Instant::now(),
            time_limit,
            is_cancelled: Arc::default(),
        }
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_spent(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed) || self.start.elapsed() >= self.time_limit
    }

    /// Fails once the time is up or the question has been cancelled.
    pub fn check(&self) -> Result<()> {
        if self.is_spent() {
            return Err(self.refusal());
        }
        Ok(())
    }

    /// Returns the error that a spent budget gives.
    pub(super) fn refusal(&self) -> Error {
        Error::TimedOut(self.time_limit)
    }
}

/// Fails if `count` is over the limit. `what` is a plural noun for the message.
pub(super) fn at_most(limit: usize, count: usize, what: &'static str) -> Result<()> {
    if count > limit {
        return Err(Error::TooMany { limit, what });
    }
    Ok(())
}
