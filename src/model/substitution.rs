//! Puts a rebuild of a release in the place of that release, as opm's substitutes template does.

use semver::{BuildMetadata, Prerelease};

use super::channel::Entry;
use super::version::{DeclaredVersion, Version};

/// Orders bundles by version, and the builds of one version by release.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct BuildOrder {
    /// This has no build metadata, which never counts.
    version: Version,
    /// A bundle with no release comes first.
    release: Option<Prerelease>,
}

impl BuildOrder {
    /// Returns `None` if the version or the release is not valid.
    ///
    /// Before bundles had a release, a rebuild had the annotation `olm.substitutesFor`, and its
    /// build metadata stood for the release.
    pub fn new(
        version: &DeclaredVersion,
        release: Option<&str>,
        has_substitutes_for: bool,
    ) -> Option<Self> {
        let mut version = version.strict().ok()?;
        let build = std::mem::replace(&mut version.build, BuildMetadata::EMPTY);
        let legacy_release = (has_substitutes_for && !build.is_empty()).then(|| build.as_str());
        let release = release.or(legacy_release).map(Prerelease::new);
        Some(Self {
            version,
            release: release.transpose().ok()?,
        })
    }
}

/// Gives `substitute` the place of `base` in a channel. It takes over the base's edges and skips
/// it, and the edges that led from the base now lead from the substitute.
pub fn substitute(entries: &mut Vec<Entry>, base: &str, substitute: &str) {
    let mut added = Vec::new();
    for entry in entries.iter_mut() {
        if entry.name == base {
            let mut skips = std::mem::take(&mut entry.skips);
            skips.push(base.to_owned());
            added.push(Entry {
                name: substitute.to_owned(),
                replaces: entry.replaces.take(),
                skips,
                skip_range: entry.skip_range.take(),
            });
        } else if entry.replaces.as_deref() == Some(base) {
            entry.replaces = Some(substitute.to_owned());
            entry.skips.push(base.to_owned());
        } else if entry.skips.iter().any(|skip| skip == base) {
            entry.skips.retain(|skip| skip != base);
            entry.skips.push(substitute.to_owned());
        }
    }
    entries.append(&mut added);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn order(version: &str, release: Option<&str>, is_legacy: bool) -> Option<BuildOrder> {
        BuildOrder::new(&version.to_owned().into(), release, is_legacy)
    }

    #[test]
    fn builds_are_ordered_by_version_and_then_by_release() {
        let rising = [
            order("1.0.0-rc.1", Some("9"), false),
            order("1.0.0+7", None, false),
            order("1.0.0", Some("2"), false),
            order("1.0.0+3", None, true),
            order("1.0.0", Some("10"), false),
            order("1.0.1", None, true),
        ];
        assert!(rising.map(Option::unwrap).is_sorted_by(|a, b| a < b));
        assert_eq!(order("1.0.0+7", None, false), order("1.0.0", None, false));
        assert_eq!(order("1.0", None, false), None);
        assert_eq!(order("1.0.0", Some("01"), false), None);
    }
}
