//! Tells which release of OpenShift a catalog is for, and which releases a bundle is for.

use crate::model::names::Quoted;
use crate::model::version::Version;
use crate::plan::OpenShiftRelease;

/// OLM's catalogs began with this major version of OpenShift.
const FIRST_MAJOR_VERSION: u64 = 4;

/// The value of a bundle's `com.redhat.openshift.versions`.
#[derive(Clone, Copy, Debug)]
pub struct OpenShiftVersions {
    lowest: OpenShiftRelease,
    highest: Option<OpenShiftRelease>,
}

/// The annotation has none of the forms that Red Hat's pipelines accept.
#[derive(Debug, thiserror::Error)]
#[error(
    "the bundle's `com.redhat.openshift.versions` is {}: write v4.16 for that release and later \
     ones, =v4.16 for it alone, or v4.16-v4.18",
    Quoted(.0)
)]
pub struct InvalidVersions(String);

impl OpenShiftVersions {
    pub fn parse(text: &str) -> Result<Self, InvalidVersions> {
        Self::parse_forms(text.trim()).ok_or_else(|| InvalidVersions(text.to_owned()))
    }

    fn parse_forms(text: &str) -> Option<Self> {
        let (lowest, highest) = if let Some(only) = text.strip_prefix('=') {
            (parse_release(only)?, parse_release(only))
        } else if let Some((from, to)) = text.split_once('-') {
            (parse_release(from)?, Some(parse_release(to)?))
        } else {
            // An old form lists several, and means the lowest of them and all later ones.
            let listed: Option<Vec<_>> = text.split(',').map(parse_release).collect();
            (listed?.into_iter().min()?, None)
        };
        let rises = highest.is_none_or(|highest| lowest <= highest);
        rises.then_some(Self { lowest, highest })
    }

    pub fn contains(self, release: OpenShiftRelease) -> bool {
        self.lowest <= release && self.highest.is_none_or(|highest| release <= highest)
    }
}

/// Parses `4.18` or `v4.18`.
pub fn parse_release(text: &str) -> Option<OpenShiftRelease> {
    let text = text.trim();
    let (major, minor) = text.strip_prefix('v').unwrap_or(text).split_once('.')?;
    let version = Version::new(major.parse().ok()?, minor.parse().ok()?, 0);
    (version.major >= FIRST_MAJOR_VERSION).then(|| OpenShiftRelease::of(&version))
}

/// Returns the one release in the name of a file or folder, such as `community-v4.18` or
/// `v4.18.yaml`.
pub fn release_in_name(name: &str) -> Option<OpenShiftRelease> {
    let is_extension = |text: &str| text.chars().all(char::is_alphabetic);
    let stem = match name.rsplit_once('.') {
        Some((stem, extension)) if is_extension(extension) => stem,
        Some(_) | None => name,
    };
    let mut releases = stem.split(['-', '_']).filter_map(parse_release);
    releases.next().filter(|_| releases.next().is_none())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_holds_its_releases() {
        let cases = [
            ("v4.10", "4.10 4.11 5.0"),
            ("=v4.10", "4.10"),
            ("v4.9-v4.10", "4.9 4.10"),
            ("v4.11,v4.10", "4.10 4.11 5.0"),
        ];
        for (text, expected) in cases {
            let versions = OpenShiftVersions::parse(text).unwrap();
            let mut held = vec!["4.8", "4.9", "4.10", "4.11", "5.0"];
            held.retain(|release| versions.contains(parse_release(release).unwrap()));
            assert_eq!(held.join(" "), expected, "{text}");
        }
        for text in ["", "v4", ">=v4.10", "v4.11-v4.10", "v4.9-", "=v4.9-v4.10"] {
            assert!(OpenShiftVersions::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_name_has_a_release_only_if_there_is_no_doubt() {
        for name in ["v4.18", "4.18", "community-v4.18", "v4.18.yaml"] {
            assert_eq!(release_in_name(name), parse_release("4.18"), "{name}");
        }
        for name in ["catalog", "v1.2", "4.18.1", "v4.16-v4.18.yaml"] {
            assert_eq!(release_in_name(name), None, "{name}");
        }
    }
}
