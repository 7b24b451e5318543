//! The orders in which people expect to see things: bundles by version, and names naturally.

use std::cmp::Ordering;
use std::collections::HashMap;

use semver::Prerelease;

use crate::model::Bundle;
use crate::model::names::non_empty;
use crate::model::version::Version;

/// Looks up a package's bundles by name, and orders their names by version.
///
/// Of several bundles with one name, the first stands for all.
pub struct BundleIndex<'a> {
    by_name: HashMap<&'a str, &'a Bundle>,
}

impl<'a> BundleIndex<'a> {
    pub fn new(bundles: &'a [Bundle]) -> Self {
        let mut by_name = HashMap::with_capacity(bundles.len());
        for bundle in bundles {
            by_name.entry(bundle.name.as_str()).or_insert(bundle);
        }
        Self { by_name }
    }

    pub fn bundle(&self, name: &str) -> Option<&'a Bundle> {
        self.by_name.get(name).copied()
    }

    pub fn version(&self, name: &str) -> Option<&'a Version> {
        self.bundle(name)?.version.tolerant()
    }

    /// Returns the version as its author wrote it, followed by the release if there is one.
    pub fn display_version(&self, name: &str) -> Option<String> {
        non_empty(self.bundle(name)?.full_version())
    }

    /// Orders two bundles oldest first, after those that have no version. Build metadata, the
    /// release and the name break ties.
    pub fn compare(&self, a: &str, b: &str) -> Ordering {
        self.version(a)
            .cmp(&self.version(b))
            .then_with(|| self.release(a).cmp(&self.release(b)))
            .then_with(|| a.cmp(b))
    }

    pub fn names_oldest_first(&self) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.by_name.keys().copied().collect();
        names.sort_by(|a, b| self.compare(a, b));
        names
    }

    fn release(&self, name: &str) -> Release {
        let bundle = self.bundle(name);
        match bundle.and_then(|bundle| bundle.release.as_deref()) {
            Some(text) => Prerelease::new(text).map_or(Release::Malformed, Release::Valid),
            None => Release::Absent,
        }
    }
}

/// A bundle's `release` as a sort key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Release {
    Absent,
    Malformed,
    Valid(Prerelease),
}

/// Orders names as people do, so that `stable-3.9` comes before `stable-3.10`.
pub fn natural_cmp(a: &str, b: &str) -> Ordering {
    natural_key(a).cmp(natural_key(b))
}

/// A run of digits or of other characters. A shorter number comes first, and any number comes
/// before text.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Token<'a> {
    Number { length: usize, digits: &'a [u8] },
    Text(&'a [u8]),
}

fn natural_key(text: &str) -> impl Iterator<Item = Token<'_>> {
    let runs = text
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        if run[0].is_ascii_digit() {
            Token::Number {
                length: run.len(),
                digits: run,
            }
        } else {
            Token::Text(run)
        }
    })
}
