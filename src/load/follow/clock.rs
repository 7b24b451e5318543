//! Time as the follower sees it. Tests put a simulated clock in its place.

use std::time::{Duration, Instant};

/// Tells the time, and lets it pass.
pub trait Clock {
    fn now(&self) -> Instant;

    /// Blocks until `duration` has passed.
    fn sleep(&self, duration: Duration);

    /// Returns the time that has passed since an earlier reading of this clock.
    fn since(&self, earlier: Instant) -> Duration {
        self.now().duration_since(earlier)
    }
}

/// The operating system's monotonic clock.
pub struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Instant {
        Instant::now()
    }

    fn sleep(&self, duration: Duration) {
        std::thread::sleep(duration);
    }
}
