//! Spreads the fetches of many sources over time, since each takes memory, disk and a share of a
//! registry's rate limit.
//!
//! A slot expires, so that sources that hang delay the others but never stop them.

use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

const SLOTS: usize = 6;
const LIFETIME: Duration = Duration::from_secs(2);

/// The slots that are taken expire at these times, earliest first.
static EXPIRIES: Mutex<Vec<Instant>> = Mutex::new(Vec::new());
static FREED: Condvar = Condvar::new();

/// Dropping a slot frees it.
pub struct Slot {
    expiry: Instant,
}

/// Blocks until a slot is free or has expired.
pub fn take() -> Slot {
    let mut expiries = EXPIRIES.lock();
    loop {
        let now = Instant::now();
        expiries.retain(|expiry| *expiry > now);
        if expiries.len() < SLOTS {
            let expiry = now + LIFETIME;
            expiries.push(expiry);
            return Slot { expiry };
        }
        let earliest = expiries[0];
        FREED.wait_until(&mut expiries, earliest);
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        EXPIRIES.lock().retain(|expiry| *expiry != self.expiry);
        FREED.notify_one();
    }
}
