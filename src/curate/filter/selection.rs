//! What a person asks `filter` to keep.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::model::names::Quoted;
use crate::model::version::Version;
use crate::model::{DeclaredRange, PackageSelector, SelectorError};
use crate::plan::needs::{ClusterScope, EntryName};

#[derive(Debug, Default)]
pub struct Selection {
    pub keeps: Vec<Keep>,
    /// Of a package that is named here, only the shortest upgrade paths are kept.
    pub installed: Vec<InstalledRelease>,
    /// What this cluster runs is kept, with its dependencies and its way up.
    pub cluster: Option<ClusterScope>,
    /// These entries are kept too, each of which the source must have.
    pub entries: Vec<EntryName>,
    /// The default channel to give each package, by the package's name.
    pub default_channels: BTreeMap<String, String>,
}

/// A rule that keeps entries, written `PACKAGE[/CHANNEL][@RANGE]`.
#[derive(Clone, Debug)]
pub struct Keep {
    /// Without a package, the rule applies to every package.
    pub package: Option<String>,
    /// Without a channel, the rule applies to every channel.
    pub channel: Option<String>,
    pub versions: VersionFilter,
}

/// The entries of a channel that a [`Keep`] matches.
#[derive(Clone, Debug)]
pub enum VersionFilter {
    All,
    Head,
    Range(DeclaredRange),
    /// The versions from a minimum to a maximum match, both included.
    Between(Option<VersionBound>, Option<VersionBound>),
}

/// A version that may lack its last numbers, as oc-mirror allows. At either end, `1.2` takes in
/// every 1.2.x, with pre-releases such as 1.2.0-202401010000.
#[derive(Clone, Debug)]
pub struct VersionBound {
    version: Version,
    text: String,
}

/// A release that clusters run, written `PACKAGE[/CHANNEL]@VERSION_OR_BUNDLE`.
#[derive(Clone, Debug)]
pub struct InstalledRelease {
    pub package: String,
    pub channel: Option<String>,
    /// A version, or the name of a bundle.
    pub release: String,
}

/// Why a text is no [`Keep`] or no [`InstalledRelease`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Selector(#[from] SelectorError),
    #[error(
        "{}: write full versions with spaces between terms, as in `>=1.0.0 <2.0.0`, `1.2.x` or \
         `head`",
        range_problem(.0).unwrap_or_default()
    )]
    UnusableRange(Box<DeclaredRange>),
    #[error("it needs the installed version, as in `etcd@0.9.2`")]
    MissingRelease,
}

impl VersionFilter {
    pub(super) fn matches(&self, version: Option<&Version>, is_head: bool) -> bool {
        match self {
            Self::All => true,
            Self::Head => is_head,
            Self::Range(range) => version
                .is_some_and(|version| range.parsed().is_ok_and(|range| range.contains(version))),
            Self::Between(min, max) => version.is_some_and(|version| {
                min.as_ref().is_none_or(|min| min.locate(version).is_ge())
                    && max.as_ref().is_none_or(|max| max.locate(version).is_le())
            }),
        }
    }
}

/// Writes the filter as the object of "has no".
impl fmt::Display for VersionFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("bundle"),
            Self::Head => f.write_str("single head"),
            Self::Range(range) => write!(f, "version in {}", Quoted(range.as_str())),
            Self::Between(min, max) => {
                f.write_str("version")?;
                if let Some(min) = min {
                    write!(f, " from {}", Quoted(&min.text))?;
                }
                if let Some(max) = max {
                    write!(f, " up to {}", Quoted(&max.text))?;
                }
                Ok(())
            }
        }
    }
}

impl VersionBound {
    /// Makes a bound from a version and the text that it was parsed from.
    pub fn new(version: Version, text: &str) -> Self {
        Self {
            version,
            text: text.to_owned(),
        }
    }

    /// Tells whether the bound is a release, and the version one of its pre-releases below it.
    pub(super) fn is_just_above(&self, version: &Version) -> bool {
        let numbers = |version: &Version| [version.major, version.minor, version.patch];
        self.version.pre.is_empty()
            && numbers(version) == numbers(&self.version)
            && self.locate(version).is_lt()
    }

    /// Tells how a version compares with the bound, in as many numbers as that was written with.
    fn locate(&self, version: &Version) -> Ordering {
        let bound = &self.version;
        let numbers_written = self.text.split('.').count();
        match numbers_written {
            1 => version.major.cmp(&bound.major),
            2 => (version.major, version.minor).cmp(&(bound.major, bound.minor)),
            _ => version.cmp_precedence(bound),
        }
    }
}

impl FromStr for Keep {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let selector = PackageSelector::parse(text)?;
        let versions = match selector.release {
            None => VersionFilter::All,
            Some("head") => VersionFilter::Head,
            Some(range) => VersionFilter::Range(parse_range(range)?),
        };
        Ok(Self {
            package: Some(selector.package.to_owned()),
            channel: selector.channel.map(str::to_owned),
            versions,
        })
    }
}

impl FromStr for InstalledRelease {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let selector = PackageSelector::parse(text)?;
        let release = selector.release.ok_or(Error::MissingRelease)?;
        Ok(Self {
            package: selector.package.to_owned(),
            channel: selector.channel.map(str::to_owned),
            release: release.to_owned(),
        })
    }
}

fn parse_range(text: &str) -> Result<DeclaredRange, Error> {
    let range = DeclaredRange::from(text.to_owned());
    match range_problem(&range) {
        Some(_) => Err(Error::UnusableRange(Box::new(range))),
        None => Ok(range),
    }
}

/// Says what is wrong with a range that does not parse, or that OLM's grammar reads in a way that
/// would surprise its author.
fn range_problem(range: &DeclaredRange) -> Option<String> {
    match range.parsed() {
        Ok(range) => {
            let quirk = range.quirks().first()?;
            Some(format!("the range does not mean what it seems to: {quirk}"))
        }
        Err(cause) => Some(format!("the version range is not valid: {cause}")),
    }
}
