//! Writes the version ranges that advice gives a ClusterExtension.

use semver::BuildMetadata;

use crate::model::version::Version;

/// Narrows a range, or the lack of one, so that it leaves out a version.
pub fn excluding(range: Option<&str>, version: &Version) -> String {
    narrowed(range, &format!("!={}", without_build(version)))
}

/// Narrows a range, or the lack of one, so that it ends at a version.
pub fn up_to(range: Option<&str>, version: &Version) -> String {
    narrowed(range, &format!("<={}", without_build(version)))
}

/// Adds a term to each alternative of a range.
fn narrowed(range: Option<&str>, term: &str) -> String {
    let Some(range) = range else {
        return term.to_owned();
    };
    let alternatives: Vec<String> = range
        .split("||")
        .map(|terms| format!("{}, {term}", terms.trim()))
        .collect();
    alternatives.join(" || ")
}

/// Drops the build metadata, which a range does not look at.
pub fn without_build(version: &Version) -> Version {
    Version {
        build: BuildMetadata::EMPTY,
        ..version.clone()
    }
}
