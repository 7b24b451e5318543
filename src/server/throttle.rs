//! Keeps trouble that repeats from flooding the log.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

const INTERVAL: Duration = Duration::from_secs(10);

/// Lets one line through in each interval.
#[derive(Default)]
pub struct LogThrottle {
    logged_at: Mutex<Option<Instant>>,
}

impl LogThrottle {
    /// Tells whether to log now, and if so starts the next interval.
    pub fn is_due(&self) -> bool {
        let mut logged_at = self.logged_at.lock();
        let is_due = logged_at.is_none_or(|moment| moment.elapsed() >= INTERVAL);
        if is_due {
            *logged_at = Some(Instant::now());
        }
        is_due
    }
}
