//! Versions as OLM reads them: strict SemVer, ordered by precedence, so that build metadata never
//! counts.

use semver::{BuildMetadata, Prerelease};

pub use semver::Version;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Syntax(#[from] semver::Error),
    #[error("a number in the pre-release does not fit 64 bits")]
    Overflow,
}

/// A version as its author wrote it. It may be empty, or no version at all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeclaredVersion {
    text: String,
    parsed: Option<Version>,
}

impl DeclaredVersion {
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Returns the version as OLM's resolver reads that of a bundle: see [`parse_tolerant`].
    pub fn tolerant(&self) -> Option<&Version> {
        self.parsed.as_ref()
    }

    /// Returns the version if it is strict SemVer, as a valid catalog requires.
    pub fn strict(&self) -> Result<Version, Error> {
        parse(&self.text)
    }
}

impl From<String> for DeclaredVersion {
    fn from(text: String) -> Self {
        let parsed = parse_tolerant(&text);
        Self { text, parsed }
    }
}

impl std::fmt::Display for DeclaredVersion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.text)
    }
}

pub fn parse(text: &str) -> Result<Version, Error> {
    let version = Version::parse(text)?;
    check_numbers(&version.pre)?;
    Ok(version)
}

/// Parses a version as Go's blang/semver does when tolerant: it drops outer spaces, a `v` and
/// leading zeros, and takes a missing minor or patch for 0.
pub fn parse_tolerant(text: &str) -> Option<Version> {
    if let Ok(version) = parse(text) {
        return Some(version);
    }
    let text = text.trim();
    let text = text.strip_prefix('v').unwrap_or(text);
    let mut parts: Vec<String> = text.splitn(3, '.').map(without_leading_zeros).collect();
    if parts.len() < 3 && parts.last()?.contains(['+', '-']) {
        return None;
    }
    parts.resize(3, "0".to_owned());
    parse(&parts.join(".")).ok()
}

fn without_leading_zeros(part: &str) -> String {
    if part.len() <= 1 {
        return part.to_owned();
    }
    let rest = part.trim_start_matches('0');
    if rest.starts_with(|first: char| first.is_ascii_digit()) {
        rest.to_owned()
    } else {
        format!("0{rest}")
    }
}

/// Checks a bundle's `release`, which has the syntax of a pre-release.
pub fn check_release(text: &str) -> Result<(), Error> {
    check_numbers(&Prerelease::new(text)?)
}

fn check_numbers(pre: &Prerelease) -> Result<(), Error> {
    let overflows =
        |part: &str| part.bytes().all(|byte| byte.is_ascii_digit()) && part.parse::<u64>().is_err();
    if !pre.is_empty() && pre.split('.').any(overflows) {
        Err(Error::Overflow)
    } else {
        Ok(())
    }
}

/// Returns the lowest version above this one.
pub fn successor(version: &Version) -> Version {
    let (patch, pre) = if version.pre.is_empty() {
        (version.patch.saturating_add(1), "0".to_owned())
    } else {
        (version.patch, format!("{}.0", version.pre))
    };
    let pre = Prerelease::new(&pre).expect("a pre-release stays valid with one more number");
    Version {
        patch,
        pre,
        build: BuildMetadata::EMPTY,
        ..*version
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_read_tolerantly() {
        for (text, read) in [
            (" v1.2 ", "1.2.0"),
            ("3", "3.0.0"),
            ("01.002.00-rc.1", "1.2.0-rc.1"),
            ("0.0", "0.0.0"),
        ] {
            assert_eq!(parse_tolerant(text).unwrap().to_string(), read);
        }
        for text in ["", "v", "1.2-rc", "1+b", "1.2.3.4", "1..2", "one"] {
            assert_eq!(parse_tolerant(text), None, "{text}");
        }
    }

    #[test]
    fn versions_are_strict_semver() {
        for valid in ["1.0.0+01", "1.0.0-0a.-", "1.0.0-18446744073709551615"] {
            assert!(parse(valid).is_ok(), "{valid}");
        }
        let too_big = "1.0.0-18446744073709551616";
        for invalid in [
            "v1.0.0",
            "1.0",
            "1.0.0.0",
            "01.0.0",
            "1.0.0-01",
            "1.0.0-",
            "1.0.0-a_b",
            " 1.0.0",
            too_big,
        ] {
            assert!(parse(invalid).is_err(), "{invalid}");
        }
    }
}
