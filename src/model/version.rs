//! Versions as OLM reads them: strict SemVer, ordered by precedence, so that build metadata never counts.

use semver::{BuildMetadata, Prerelease};

pub use semver::Version;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Syntax(#[from] semver::Error),
    #[error("a number in the pre-release does not fit 64 bits")]
    Overflow,
}

pub fn parse(text: &str) -> Result<Version, Error> {
    let version = Version::parse(text)?;
    check_numbers(&version.pre)?;
    Ok(version)
}

/// A bundle's `release` has the syntax of a pre-release.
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

/// The lowest version above this one.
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
