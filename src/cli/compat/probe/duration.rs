//! The probe's timeouts.

use std::time::Duration;

use anyhow::{bail, ensure};

/// A duration as Go writes it, such as `250ms` or `1m30.5s`.
pub fn parse(text: &str) -> anyhow::Result<Duration> {
    let is_numeric = |letter: char| letter.is_ascii_digit() || letter == '.';
    let (mut rest, mut seconds) = (text.strip_prefix('+').unwrap_or(text), 0.0);
    while !rest.is_empty() {
        let (number, after) = rest.split_at(
            rest.find(|letter| !is_numeric(letter))
                .unwrap_or(rest.len()),
        );
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let scale = match unit {
            "ns" => 1e-9,
            "us" | "µs" | "μs" => 1e-6,
            "ms" => 1e-3,
            "s" => 1.0,
            "m" => 60.0,
            "h" => 3600.0,
            _ => bail!("expected a number and a unit, such as 250ms, 5s or 1m30s"),
        };
        (rest, seconds) = (after, seconds + number.parse::<f64>()? * scale);
    }
    // Go counts nanoseconds in 63 bits.
    ensure!(
        seconds > 0.0 && seconds < i64::MAX as f64 / 1e9,
        "it must be above zero and under 292 years"
    );
    Ok(Duration::from_secs_f64(seconds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_those_of_go() {
        for (text, milliseconds) in [
            ("250ms", 250),
            ("5s", 5000),
            ("1m30s", 90_000),
            ("+.5h", 1_800_000),
            ("2000µs", 2),
        ] {
            assert_eq!(parse(text).unwrap().as_millis(), milliseconds, "{text}");
        }
        for text in ["", "5", "0s", "-1s", "s", "1d", "1..2s", "9999999999999h"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
