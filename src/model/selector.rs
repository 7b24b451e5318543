//! The `PACKAGE[/CHANNEL][@X]` syntax of the command line.

/// A package, optionally narrowed to a channel and to some of its releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PackageSelector<'a> {
    pub package: &'a str,
    pub channel: Option<&'a str>,
    /// What follows the `@`. Each command says whether that is a bundle, a version or a range.
    pub release: Option<&'a str>,
}

/// The part of a selector that is missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it must start with a package")]
    EmptyPackage,
    #[error("a channel must follow the `/`")]
    NothingAfterSlash,
    #[error("nothing follows the `@`; a shell needs quotes around `<` and `>`")]
    NothingAfterAt,
}

impl<'a> PackageSelector<'a> {
    /// Splits at the first `/` and the last `@`: a channel's name may hold both, while a package,
    /// a bundle and a version hold neither.
    pub fn parse(text: &'a str) -> Result<Self, Error> {
        let (place, release) = match text.rsplit_once('@') {
            Some((place, release)) => (place, Some(release.trim())),
            None => (text, None),
        };
        let (package, channel) = match place.split_once('/') {
            Some((package, channel)) => (package, Some(channel)),
            None => (place, None),
        };
        if package.is_empty() {
            return Err(Error::EmptyPackage);
        }
        if channel == Some("") {
            return Err(Error::NothingAfterSlash);
        }
        if release == Some("") {
            return Err(Error::NothingAfterAt);
        }
        Ok(Self {
            package,
            channel,
            release,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_channel_may_hold_both_separators() {
        let selector = PackageSelector {
            package: "a",
            channel: Some("x@y/z"),
            release: Some("1.0.0"),
        };
        assert_eq!(PackageSelector::parse("a/x@y/z@1.0.0"), Ok(selector));
    }

    #[test]
    fn each_missing_part_is_named() {
        assert_eq!(PackageSelector::parse("/x"), Err(Error::EmptyPackage));
        assert_eq!(
            PackageSelector::parse("a/@1"),
            Err(Error::NothingAfterSlash)
        );
        assert_eq!(PackageSelector::parse("a@ "), Err(Error::NothingAfterAt));
    }
}
