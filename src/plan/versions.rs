//! Versions as OLM's resolver reads them, and runs of them as people read them.

use crate::model::names::{Plain, shortened};
use crate::model::version::{self, Version};

/// Drops outer spaces, a `v` and leading zeros, and takes a missing minor or patch for 0, as Go's blang/semver does.
pub fn tolerant(text: &str) -> Option<Version> {
    if let Ok(version) = version::parse(text) {
        return Some(version);
    }
    let text = text.trim();
    let trimmed = |part: &str| match part.trim_start_matches('0') {
        _ if part.len() <= 1 => part.to_owned(),
        rest if rest.starts_with(|first: char| first.is_ascii_digit()) => rest.to_owned(),
        rest => format!("0{rest}"),
    };
    let mut parts: Vec<String> = text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(trimmed).collect();
    if parts.len() < 3 && parts.last()?.contains(['+', '-']) {
        return None;
    }
    parts.resize(3, "0".to_owned());
    version::parse(&parts.join(".")).ok()
}

/// The version that ends a bundle's name, as in `etcd.v0.9.4`, and where it starts.
pub(super) fn in_name(name: &str) -> Option<(usize, Version)> {
    let starts = name.match_indices(['.', '-', 'v']).map(|(at, _)| at + 1).take(64);
    starts.into_iter().find_map(|start| Some((start, version::parse(&name[start..]).ok()?)))
}

/// "1.0.0 to 1.4.0 and 2.0.0", of all the versions in rising order, each with whether it is meant.
pub(super) fn folded(all: &[(&str, bool)], conjunction: &str) -> String {
    const MOST_RUNS: usize = 5;
    let show = |text: &str| Plain(&shortened(text)).to_string();
    let runs: Vec<_> = all.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1).collect();
    let (older, newest) = runs.split_at(runs.len().saturating_sub(MOST_RUNS));
    let mut parts = Vec::new();
    if !older.is_empty() {
        parts.push(format!("{} older", older.iter().map(|run| run.len()).sum::<usize>()));
    }
    for run in newest {
        match run {
            [first, _, .., last] => parts.push(format!("{} to {}", show(first.0), show(last.0))),
            _ => parts.extend(run.iter().map(|(version, _)| show(version))),
        }
    }
    joined(&parts, conjunction)
}

/// "a, b and c".
pub(super) fn joined(parts: &[String], conjunction: &str) -> String {
    match parts {
        [rest @ .., last] if !rest.is_empty() => format!("{} {conjunction} {last}", rest.join(", ")),
        _ => parts.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_tolerantly() {
        for (text, read) in [(" v1.2 ", "1.2.0"), ("3", "3.0.0"), ("01.002.00-rc.1", "1.2.0-rc.1"), ("0.0", "0.0.0")] {
            assert_eq!(tolerant(text).unwrap().to_string(), read);
        }
        for text in ["", "v", "1.2-rc", "1+b", "1.2.3.4", "1..2", "one"] {
            assert_eq!(tolerant(text), None, "{text}");
        }
    }

    #[test]
    fn a_name_gives_its_version() {
        for (name, version) in [("etcd.v0.9.4", "0.9.4"), ("registry-3.v3.2.6-1", "3.2.6-1"), ("s3.1.0.1", "1.0.1")] {
            assert_eq!(in_name(name).unwrap().1.to_string(), version);
        }
        assert_eq!(in_name("etcd.latest"), None);
    }

    #[test]
    fn runs_fold_into_ranges() {
        let all = [("1", true), ("2", true), ("3", true), ("4", false), ("5", true), ("6", true), ("7", false)];
        assert_eq!(folded(&all, "and"), "1 to 3, 5 and 6");
    }
}
