//! What a person asks `filter` to keep.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::model::Range;
use crate::model::names::Quoted;
use crate::model::version::Version;
use crate::plan::tolerant;

#[derive(Debug, Default)]
pub struct Selection {
    pub keeps: Vec<Keep>,
    /// Of a package that is named here, only the shortest paths are kept.
    pub installed: Vec<Installed>,
    /// By package.
    pub default_channels: BTreeMap<String, String>,
}

/// `PACKAGE[/CHANNEL][@RANGE]`.
#[derive(Clone, Debug)]
pub struct Keep {
    /// `None` is every package.
    pub package: Option<String>,
    /// `None` is every channel.
    pub channel: Option<String>,
    pub versions: Versions,
}

#[derive(Clone, Debug)]
pub enum Versions {
    All,
    Head,
    /// With its text.
    Range(Range, String),
    /// Both ends are inside.
    Between(Option<Bound>, Option<Bound>),
}

/// A version that may lack its last numbers, as oc-mirror allows. As an upper bound, `1.2` takes in all of 1.2.
#[derive(Clone, Debug)]
pub struct Bound {
    version: Version,
    numbers: usize,
    text: String,
}

/// `PACKAGE[/CHANNEL]@VERSION_OR_BUNDLE`.
#[derive(Clone, Debug)]
pub struct Installed {
    pub package: String,
    pub channel: Option<String>,
    pub release: String,
}

impl Versions {
    pub(super) fn hold(&self, version: Option<&Version>, is_head: bool) -> bool {
        match (self, version) {
            (Self::All, _) => true,
            (Self::Head, _) => is_head,
            (_, None) => false,
            (Self::Range(range, _), Some(version)) => range.contains(version),
            (Self::Between(least, most), Some(version)) => {
                least
                    .as_ref()
                    .is_none_or(|least| version.cmp_precedence(&least.version).is_ge())
                    && most.as_ref().is_none_or(
                        |Bound {
                             version: most,
                             numbers,
                             ..
                         }| match numbers {
                            1 => version.major <= most.major,
                            2 => (version.major, version.minor) <= (most.major, most.minor),
                            _ => version.cmp_precedence(most).is_le(),
                        },
                    )
            }
        }
    }
}

/// What follows "no" in a message.
impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("bundle"),
            Self::Head => f.write_str("single head"),
            Self::Range(_, text) => write!(f, "version in {}", Quoted(text)),
            Self::Between(least, most) => {
                f.write_str("version")?;
                least
                    .iter()
                    .try_for_each(|least| write!(f, " from {}", Quoted(&least.text)))?;
                most.iter()
                    .try_for_each(|most| write!(f, " up to {}", Quoted(&most.text)))
            }
        }
    }
}

impl Bound {
    pub fn parse(text: &str) -> Option<Self> {
        Some(Self {
            version: tolerant(text)?,
            numbers: text.split('.').count(),
            text: text.to_owned(),
        })
    }
}

impl FromStr for Keep {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const SYNTAX: &str = "write whole versions with spaces between terms, as in `>=1.0.0 <2.0.0`, `1.2.x` or `head`";
        let (package, channel, range) = parts(text)?;
        let versions = match range {
            None => Versions::All,
            Some("head") => Versions::Head,
            Some(text) => {
                let range = Range::parse(text)
                    .map_err(|cause| format!("it has no range, as {cause}: {SYNTAX}"))?;
                if let Some(quirk) = range.quirks().first() {
                    return Err(format!(
                        "the range does not mean what it seems to, as {quirk}: {SYNTAX}"
                    ));
                }
                Versions::Range(range, text.to_owned())
            }
        };
        Ok(Self {
            package: Some(package),
            channel,
            versions,
        })
    }
}

impl FromStr for Installed {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match parts(text)? {
            (package, channel, Some(release)) => Ok(Self {
                package,
                channel,
                release: release.to_owned(),
            }),
            _ => Err("it needs the installed version, as in `etcd@0.9.2`".to_owned()),
        }
    }
}

/// A channel's name may hold `/` and `@`; a package's and a version may not.
fn parts(text: &str) -> Result<(String, Option<String>, Option<&str>), String> {
    let (place, versions) = text
        .rsplit_once('@')
        .map_or((text, None), |(place, rest)| (place, Some(rest.trim())));
    let (package, channel) = place
        .split_once('/')
        .map_or((place, None), |(package, channel)| (package, Some(channel)));
    match (package, channel, versions) {
        ("", ..) => Err("it must start with a package".to_owned()),
        (_, Some(""), _) => Err("a channel must follow the `/`".to_owned()),
        (.., Some("")) => {
            Err("nothing follows the `@`; a shell needs quotes around `<` and `>`".to_owned())
        }
        _ => Ok((package.to_owned(), channel.map(str::to_owned), versions)),
    }
}
