//! Tries again after a failure that may pass.

use std::time::Duration;

use tracing::warn;

use super::error::Error as RegistryError;
use crate::oci::error::{Error, Recovery};

const DELAYS: [Duration; 3] = [
    Duration::from_millis(250),
    Duration::from_secs(1),
    Duration::from_secs(3),
];
/// As in opm, a registry that limits its rate gets five tries. It may name other delays.
const RATE_LIMIT_DELAYS: [Duration; 4] = [
    Duration::from_secs(2),
    Duration::from_secs(4),
    Duration::from_secs(8),
    Duration::from_secs(16),
];
const MAX_DELAY: Duration = Duration::from_secs(60);

pub fn with_retries<T>(mut attempt: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
    let mut retries = 0;
    loop {
        let error = match attempt() {
            Ok(value) => return Ok(value),
            Err(error) => error,
        };
        let Some(delay) = delay_after(&error, retries) else {
            return Err(error);
        };
        warn!("trying again in {delay:?}: {error}");
        std::thread::sleep(delay);
        retries += 1;
    }
}

/// Returns how long to wait before another try, or `None` to give up.
fn delay_after(error: &Error, retries: usize) -> Option<Duration> {
    if let Error::Registry(RegistryError::Busy {
        status,
        retry_after,
        ..
    }) = error
        && (*status == 429 || retry_after.is_some())
    {
        let usual = RATE_LIMIT_DELAYS.get(retries)?;
        return Some(retry_after.unwrap_or(*usual).min(MAX_DELAY));
    }
    let delay = DELAYS.get(retries)?;
    (error.recovery() == Recovery::Retry).then_some(*delay)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn delays_in_seconds(status: u16, retry_after: Option<u64>) -> Vec<f64> {
        let error = Error::Registry(RegistryError::Busy {
            host: String::new(),
            status,
            retry_after: retry_after.map(Duration::from_secs),
        });
        let delays = (0..).map_while(|retries| delay_after(&error, retries));
        delays.map(|delay| delay.as_secs_f64()).collect()
    }

    #[test]
    fn a_registry_sets_the_delay_up_to_a_minute_for_five_tries() {
        assert_eq!(delays_in_seconds(429, Some(8)), [8.0; 4]);
        assert_eq!(delays_in_seconds(503, Some(86_400)), [60.0; 4]);
        assert_eq!(delays_in_seconds(429, None), [2.0, 4.0, 8.0, 16.0]);
        assert_eq!(delays_in_seconds(503, None), [0.25, 1.0, 3.0]);
    }
}
