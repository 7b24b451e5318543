//! Lists and suggestions in the sentences that people read.

use crate::model::names::{Quoted, nearest, shown};

/// "did you mean `a` or `b`?": the likeliest slip, then names that hold this one, as `project-quay` holds `quay`.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let known: Vec<&str> = known.into_iter().collect();
    let slip = nearest(name, known.iter().copied());
    let name = name.to_lowercase();
    let overlaps = |other: &&str| {
        name.len().min(other.len()) >= 3
            && (other.to_lowercase().contains(&name) || name.contains(other))
    };
    let others = known
        .into_iter()
        .filter(overlaps)
        .filter(|&other| Some(other) != slip);
    did_you_mean(slip.into_iter().chain(others).take(3))
}

/// `None` if there are no names.
pub fn did_you_mean<'a>(names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let quoted: Vec<String> = names
        .into_iter()
        .map(|name| Quoted(name).to_string())
        .collect();
    (!quoted.is_empty()).then(|| format!("did you mean {}?", quoted.join(" or ")))
}

/// "1.0.0 to 1.4.0 and 2.0.0", of all the versions in rising order, each with whether it is meant.
pub(super) fn folded(all: &[(&str, bool)], conjunction: &str) -> String {
    const MOST_RUNS: usize = 5;
    let runs: Vec<_> = all
        .chunk_by(|a, b| a.1 == b.1)
        .filter(|run| run[0].1)
        .collect();
    let (older, newest) = runs.split_at(runs.len().saturating_sub(MOST_RUNS));
    let mut parts = Vec::new();
    if !older.is_empty() {
        parts.push(format!(
            "{} older",
            older.iter().map(|run| run.len()).sum::<usize>()
        ));
    }
    for run in newest {
        match run {
            [first, _, .., last] => parts.push(format!("{} to {}", shown(first.0), shown(last.0))),
            _ => parts.extend(run.iter().map(|(version, _)| shown(version))),
        }
    }
    joined(&parts, conjunction)
}

/// "a, b and c".
pub(super) fn joined(parts: &[String], conjunction: &str) -> String {
    match parts {
        [rest @ .., last] if !rest.is_empty() => {
            format!("{} {conjunction} {last}", rest.join(", "))
        }
        _ => parts.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_fold_into_ranges() {
        let all = [
            ("1", true),
            ("2", true),
            ("3", true),
            ("4", false),
            ("5", true),
            ("6", true),
            ("7", false),
        ];
        assert_eq!(folded(&all, "and"), "1 to 3, 5 and 6");
    }
}
