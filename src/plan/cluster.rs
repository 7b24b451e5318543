//! What is known of the cluster, and the limits of a bundle that OLM heeds only after it has chosen.

use std::fmt;

use serde_json::Value;

use super::crd::Crd;
use super::error::{Error, Result};
use crate::model::names::Quoted;
use crate::model::property_type::MAX_OPENSHIFT_VERSION;
use crate::model::version::{self, Version, parse_tolerant};
use crate::model::{Bundle, Catalog};

/// The facts about a cluster that bear on whether a bundle can run. Each may be unknown.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub kube_version: Option<Version>,
    pub openshift_version: Option<Version>,
    pub crds: Vec<Crd>,
}

/// A way in which a bundle does not suit the cluster. It does not change what OLM chooses.
#[derive(Clone, Debug)]
pub enum ClusterNote {
    /// The catalog lacks the CSV that would hold `minKubeVersion`.
    MinKubeVersionUnknown,
    MinKubeVersionTooHigh {
        minimum: String,
        cluster: Version,
    },
    MinKubeVersionInvalid {
        minimum: String,
    },
    /// The bundle's `olm.maxOpenShiftVersion` keeps the cluster from its next minor release.
    BlocksClusterUpgrade {
        limit: OpenShiftLimit,
        next: OpenShiftRelease,
    },
}

/// A bundle's `olm.maxOpenShiftVersion`, in the forms that can block an upgrade.
#[derive(Clone, Debug)]
pub enum OpenShiftLimit {
    Reached(String),
    Invalid(String),
    Repeated,
}

/// A minor release of OpenShift, such as 4.18.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct OpenShiftRelease {
    major: u64,
    minor: u64,
}

impl Cluster {
    /// Parses the versions as the user wrote them. An empty one is not known.
    pub fn new(kube_version: &str, openshift_version: &str, crds: Vec<Crd>) -> Result<Self> {
        Ok(Self {
            kube_version: parse_cluster_version(kube_version, Error::InvalidKubeVersion)?,
            openshift_version: parse_cluster_version(
                openshift_version,
                Error::InvalidOpenShiftVersion,
            )?,
            crds,
        })
    }

    /// Holds a bundle's `minKubeVersion` and `olm.maxOpenShiftVersion` against this cluster. The
    /// bundle must have been loaded with its properties.
    pub(super) fn check(&self, catalog: &dyn Catalog, bundle: &Bundle) -> Result<Vec<ClusterNote>> {
        let mut notes = Vec::new();
        if let Some(kube_version) = &self.kube_version {
            let csv = catalog.csv(&bundle.package, &bundle.name)?;
            if let Some(note) = check_min_kube_version(csv.as_deref(), kube_version) {
                notes.push(note);
            }
        }
        if let Some(openshift_version) = &self.openshift_version
            && let Some(note) = check_max_openshift_version(bundle, openshift_version)
        {
            notes.push(note);
        }
        Ok(notes)
    }

    // TRANSITIONAL
    pub(super) fn notes(
        &self,
        catalog: &dyn Catalog,
        package: &str,
        bundle: &str,
    ) -> Result<Vec<String>> {
        let package = super::PackageView::load(catalog, package, crate::model::Detail::Properties)?;
        let notes = self.check(catalog, package.bundle(bundle).unwrap())?;
        Ok(notes.iter().map(ToString::to_string).collect())
    }
}

fn parse_cluster_version(text: &str, invalid: fn(String) -> Error) -> Result<Option<Version>> {
    if text.is_empty() {
        return Ok(None);
    }
    // OLM drops a vendor's suffix too, which would otherwise make the version a pre-release.
    let numbers = text.split(['-', '+']).next().unwrap_or_default();
    match parse_tolerant(numbers) {
        Some(version) => Ok(Some(version)),
        None => Err(invalid(text.to_owned())),
    }
}

fn check_min_kube_version(csv_json: Option<&str>, cluster: &Version) -> Option<ClusterNote> {
    let csv: Value = serde_json::from_str(csv_json.unwrap_or_default()).unwrap_or_default();
    if csv.is_null() {
        return Some(ClusterNote::MinKubeVersionUnknown);
    }
    let minimum = csv["spec"]["minKubeVersion"].as_str()?;
    if minimum.is_empty() {
        return None;
    }
    match version::parse(minimum.strip_prefix('v').unwrap_or(minimum)) {
        Ok(parsed) if parsed.cmp_precedence(cluster).is_le() => None,
        Ok(_) => Some(ClusterNote::MinKubeVersionTooHigh {
            minimum: minimum.to_owned(),
            cluster: cluster.clone(),
        }),
        Err(_) => Some(ClusterNote::MinKubeVersionInvalid {
            minimum: minimum.to_owned(),
        }),
    }
}

fn check_max_openshift_version(bundle: &Bundle, cluster: &Version) -> Option<ClusterNote> {
    let next = OpenShiftRelease::of(cluster).next();
    let limits: Vec<&str> = bundle
        .properties
        .iter()
        .filter(|property| property.kind == MAX_OPENSHIFT_VERSION)
        .map(|property| property.value.trim_matches('"'))
        .collect();
    let limit = match limits[..] {
        [] => return None,
        [text] => {
            let is_minor_release = |limit: &Version| limit.patch == 0 && limit.pre.is_empty();
            match parse_tolerant(text).filter(is_minor_release) {
                Some(limit) if OpenShiftRelease::of(&limit) >= next => return None,
                Some(_) => OpenShiftLimit::Reached(text.to_owned()),
                None => OpenShiftLimit::Invalid(text.to_owned()),
            }
        }
        _ => OpenShiftLimit::Repeated,
    };
    Some(ClusterNote::BlocksClusterUpgrade { limit, next })
}

impl OpenShiftRelease {
    fn of(version: &Version) -> Self {
        match (version.major, version.minor) {
            // These are two names of one release.
            (4, 23) => Self { major: 5, minor: 0 },
            (major, minor) => Self { major, minor },
        }
    }

    fn next(self) -> Self {
        Self {
            major: self.major,
            minor: self.minor.saturating_add(1),
        }
    }
}

impl fmt::Display for ClusterNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const STAYS_PENDING: &str = "so its CSV stays Pending (RequirementsNotMet)";
        match self {
            Self::MinKubeVersionUnknown => {
                f.write_str("the catalog does not have its CSV, so `minKubeVersion` is unknown")
            }
            Self::MinKubeVersionTooHigh { minimum, cluster } => write!(
                f,
                "its `minKubeVersion` {} is above the cluster's {cluster}, {STAYS_PENDING}",
                Quoted(minimum)
            ),
            Self::MinKubeVersionInvalid { minimum } => write!(
                f,
                "its `minKubeVersion` {} is not a full x.y.z version, {STAYS_PENDING}",
                Quoted(minimum)
            ),
            Self::BlocksClusterUpgrade { limit, next } => {
                write!(f, "its `{MAX_OPENSHIFT_VERSION}` ")?;
                match limit {
                    OpenShiftLimit::Reached(text) => write!(f, "is {}", Quoted(text))?,
                    OpenShiftLimit::Invalid(text) => {
                        write!(f, "{} is not a major.minor version", Quoted(text))?;
                    }
                    OpenShiftLimit::Repeated => f.write_str("is given more than once")?,
                }
                let OpenShiftRelease { major, minor } = next;
                write!(f, ", so it blocks the cluster's upgrade to {major}.{minor}")
            }
        }
    }
}
