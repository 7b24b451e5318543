//! What one operator needs of a catalog, as plain values.

use std::fmt;

use serde::Serialize;

use crate::model::names::{Plain, Quoted};
use crate::plan::reported::Kind;
use crate::plan::words::as_texts;

/// Names one entry of one channel.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EntryName {
    pub package: String,
    pub channel: String,
    pub bundle: String,
}

/// What a Subscription, a ClusterExtension or a CSV that has no Subscription needs.
#[derive(Clone, Debug, Serialize)]
pub struct OperatorNeeds {
    pub kind: Kind,
    pub namespace: Option<String>,
    pub name: String,
    pub package: String,
    pub installed: Option<String>,
    /// The bundle at which its way up ends, if it has one.
    pub target: Option<String>,
    /// The channels that the user must switch to on that way, in order.
    pub switches: Vec<String>,
    #[serde(serialize_with = "as_texts")]
    pub warnings: Vec<Warning>,
    /// The entries on its way up, and the head of the channel that it follows.
    #[serde(skip)]
    pub entries: Vec<EntryName>,
}

/// Something that an operator needs and the catalog does not have.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Warning {
    NoPackage { package: String },
    NoChannel { channel: String },
    NoInstalledBundle { bundle: String },
    NoWayUp { bundle: String },
    Unresolvable,
}

impl EntryName {
    pub fn new(package: &str, channel: &str, bundle: &str) -> Self {
        Self {
            package: package.to_owned(),
            channel: channel.to_owned(),
            bundle: bundle.to_owned(),
        }
    }
}

impl OperatorNeeds {
    /// Starts with an operator that has nothing installed and needs nothing.
    pub(super) fn new(kind: Kind, namespace: Option<&str>, name: &str, package: &str) -> Self {
        Self {
            kind,
            namespace: namespace.map(str::to_owned),
            name: name.to_owned(),
            package: package.to_owned(),
            installed: None,
            target: None,
            switches: Vec::new(),
            warnings: Vec::new(),
            entries: Vec::new(),
        }
    }

    /// Tells whether the catalog has the operator's package.
    pub fn is_in_catalog(&self) -> bool {
        let mut warnings = self.warnings.iter();
        !warnings.any(|warning| matches!(warning, Warning::NoPackage { .. }))
    }

    /// Names the object for a person, as in `Subscription shop/kiln`.
    pub fn label(&self) -> String {
        let name = Plain(&self.name);
        match &self.namespace {
            Some(namespace) if self.kind != Kind::ClusterExtension => {
                format!("{} {}/{name}", self.kind, Plain(namespace))
            }
            _ => format!("{} {name}", self.kind),
        }
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoPackage { package } => write!(
                f,
                "the source has no package {}, so nothing is kept for it",
                Quoted(package)
            ),
            Self::NoChannel { channel } => {
                write!(f, "the source has no channel {}", Quoted(channel))
            }
            Self::NoInstalledBundle { bundle } => write!(
                f,
                "the source does not have the installed {}, so the result does not list its images",
                Quoted(bundle)
            ),
            Self::NoWayUp { bundle } => write!(
                f,
                "no upgrades lead from {} to the head of a channel",
                Quoted(bundle)
            ),
            Self::Unresolvable => {
                f.write_str("OLM finds no bundle for it within its channels and version range")
            }
        }
    }
}
