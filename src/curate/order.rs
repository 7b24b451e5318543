//! A package's bundles by name, and in version order.

use std::cmp::Ordering;
use std::collections::HashMap;

use semver::Prerelease;

use crate::model::Bundle;
use crate::model::version::Version;

/// Of bundles with one name, the first stands for all.
pub struct Releases<'a>(HashMap<&'a str, (&'a Bundle, Option<Version>)>);

impl<'a> Releases<'a> {
    pub fn new(bundles: &'a [Bundle]) -> Self {
        let release = |bundle: &'a Bundle| {
            (
                bundle.name.as_str(),
                (bundle, bundle.version.tolerant().cloned()),
            )
        };
        Self(bundles.iter().rev().map(release).collect())
    }

    pub fn bundle(&self, name: &str) -> Option<&'a Bundle> {
        self.0.get(name).map(|&(bundle, _)| bundle)
    }

    pub fn version(&self, name: &str) -> Option<&Version> {
        self.0.get(name)?.1.as_ref()
    }

    /// The version as people know it, with its release, if the bundle has one.
    pub fn shown_version(&self, name: &str) -> Option<String> {
        self.bundle(name)
            .map(Bundle::full_version)
            .filter(|version| !version.is_empty())
    }

    /// Oldest first, after those with no version. Build metadata, the release and the name break ties.
    pub fn compare(&self, a: &str, b: &str) -> Ordering {
        let release = |name| Some(Prerelease::new(self.bundle(name)?.release.as_ref()?).ok());
        self.version(a)
            .cmp(&self.version(b))
            .then_with(|| release(a).cmp(&release(b)))
            .then_with(|| a.cmp(b))
    }

    /// Every name, oldest first.
    pub fn in_order(&self) -> Vec<&'a str> {
        let mut names: Vec<&str> = self.0.keys().copied().collect();
        names.sort_by(|a, b| self.compare(a, b));
        names
    }
}

/// Orders names as people do, so that `stable-3.9` comes before `stable-3.10`.
pub fn naturally(a: &str, b: &str) -> Ordering {
    fn runs(text: &str) -> impl Iterator<Item = (usize, &[u8])> {
        let runs = text
            .as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
        runs.map(|run| {
            (
                if run[0].is_ascii_digit() {
                    run.len()
                } else {
                    usize::MAX
                },
                run,
            )
        })
    }
    runs(a).cmp(runs(b))
}
