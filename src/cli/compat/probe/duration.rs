//! Parses the probe's timeouts, which are written as for Go's `time.ParseDuration`.

use std::time::Duration;

use anyhow::{Context, ensure};
use jiff::SignedDuration;
use regex::{Captures, Regex};

/// A term is a number and a unit. Go wants a digit on only one side of the point.
const TERM: &str = r"(?<whole>[0-9]*)\.?(?<fraction>[0-9]*)(?<unit>ns|us|µs|μs|ms|s|m|h)";
const MAX_FRACTION_DIGITS: usize = 9;
/// Go counts nanoseconds in 63 bits.
const MAX_DURATION: SignedDuration = SignedDuration::from_nanos(i64::MAX);

const BAD_SYNTAX: &str = "expected a number and a unit, such as 250ms, 5s or 1m30s";
const OUT_OF_RANGE: &str = "it must be above zero and under 292 years";

/// Parses a duration such as `250ms` or `1m30.5s`. jiff is given one term at a time, because it
/// takes neither units in any order nor a fraction before the last one, as Go does.
pub fn parse(text: &str) -> anyhow::Result<Duration> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let term = Regex::new(TERM).expect("the pattern is valid");
    ensure!(term.replace_all(text, "").is_empty(), BAD_SYNTAX);
    let mut total = SignedDuration::ZERO;
    for parts in term.captures_iter(text) {
        total = total.saturating_add(parse_term(&parts)?);
    }
    let is_above_zero = text.contains(|digit| matches!(digit, '1'..='9'));
    ensure!(is_above_zero && total <= MAX_DURATION, OUT_OF_RANGE);
    Ok(total.unsigned_abs())
}

/// Respells a term as jiff wants it: with a digit before the point, no more digits than count, and
/// one spelling of micro.
fn parse_term(parts: &Captures<'_>) -> anyhow::Result<SignedDuration> {
    let whole = &parts["whole"];
    let fraction = &parts["fraction"];
    let unit = parts["unit"].replace(['µ', 'μ'], "u");
    ensure!(!whole.is_empty() || !fraction.is_empty(), BAD_SYNTAX);
    let whole = match whole.trim_start_matches('0') {
        "" => "0",
        digits => digits,
    };
    let respelt = if fraction.is_empty() || unit == "ns" {
        format!("{whole}{unit}")
    } else {
        format!("{whole}.{fraction:.MAX_FRACTION_DIGITS$}{unit}")
    };
    respelt.parse().ok().context(OUT_OF_RANGE)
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
            ("2000μs", 2),
            ("5.s", 5000),
            ("1.5m30s", 120_000),
            ("30s1m1s", 91_000),
            ("1000000.5ns", 1),
            ("0.3333333333333s", 333),
            ("000000000000000000000001s", 1000),
        ] {
            assert_eq!(parse(text).expect(text).as_millis(), milliseconds, "{text}");
        }
        for text in [
            "",
            "5",
            "0s",
            "-1s",
            "s",
            "1d",
            "1..2s",
            "9999999999999h",
            ".s",
            "1 s",
            "1sec",
            "PT1S",
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
