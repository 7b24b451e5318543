//! How long a question may take. Every loop that a catalog or a request can lengthen asks here.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::{Error, Result};

/// Clones share one deadline, and one cancellation.
#[derive(Clone, Debug)]
pub struct Budget {
    start: Instant,
    time: Duration,
    is_cancelled: Arc<AtomicBool>,
}

impl Default for Budget {
    /// What a command gets.
    fn default() -> Self {
        Self::new(Duration::from_secs(60))
    }
}

impl Budget {
    pub fn new(time: Duration) -> Self {
        Self {
            start: Instant::now(),
            time,
            is_cancelled: Arc::default(),
        }
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_spent(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed) || self.start.elapsed() >= self.time
    }

    pub fn check(&self) -> Result<()> {
        if self.is_spent() {
            Err(self.refusal())
        } else {
            Ok(())
        }
    }

    pub(super) fn refusal(&self) -> Error {
        Error::OverBudget(format!(
            "there is no answer within the time limit of {} s: ask about fewer packages or rounds at once",
            self.time.as_secs_f32()
        ))
    }
}

/// Refuses more than `most` of something.
pub(super) fn at_most(most: usize, count: usize, what: &str) -> Result<()> {
    if count > most {
        Err(Error::OverBudget(format!(
            "the request is over the limit of {most} {what}"
        )))
    } else {
        Ok(())
    }
}
