//! Lists and suggestions in the sentences that people read.

use crate::model::names::{Quoted, listed, nearest, shown};

/// Offers a package's channels to someone who named one that it does not have.
pub(super) fn channels_instead_of<'a>(
    missing: &str,
    channels: impl Iterator<Item = &'a str> + Clone,
) -> String {
    let all = listed(channels.clone());
    match nearest(missing, channels) {
        Some(nearest) => format!("did you mean {}? It has {all}", Quoted(nearest)),
        None => format!("it has {all}"),
    }
}

/// Folds versions into runs, as in "1.0.0 to 1.4.0 and 2.0.0". `all` has every version in rising
/// order, each with whether it is to be named.
pub(super) fn folded(all: &[(&str, bool)], conjunction: &str) -> String {
    const MAX_RUNS: usize = 5;
    let mut runs: Vec<Vec<&str>> = Vec::new();
    for run in all.chunk_by(|(_, is_named), (_, next_is_named)| is_named == next_is_named) {
        if let [(_, true), ..] = run {
            runs.push(run.iter().map(|&(version, _)| version).collect());
        }
    }
    let (older, newest) = runs.split_at(runs.len().saturating_sub(MAX_RUNS));
    let mut parts = Vec::new();
    if !older.is_empty() {
        let count: usize = older.iter().map(Vec::len).sum();
        parts.push(format!("{count} older"));
    }
    for run in newest {
        match run[..] {
            [first, _, .., last] => parts.push(format!("{} to {}", shown(first), shown(last))),
            _ => parts.extend(run.iter().map(|version| shown(version))),
        }
    }
    joined(&parts, conjunction)
}

/// Serialises a cause as its sentence, which is what the released JSON holds.
pub(super) fn as_text<S: serde::Serializer>(
    value: &Option<impl ToString>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serde::Serialize::serialize(&value.as_ref().map(ToString::to_string), serializer)
}

/// Serialises hints or notes as their sentences, which is what the released JSON holds.
pub(super) fn as_texts<S: serde::Serializer>(
    values: &[impl ToString],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(values.iter().map(ToString::to_string))
}

/// Writes "a, b and c", with any conjunction.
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
