//! What is known of the cluster on which a bundle is to run.

use std::collections::BTreeSet;
use std::fmt;

use super::crd::Crd;
use super::error::{Error, Result};
use crate::model::version::{Version, parse_tolerant};

/// The facts about a cluster that bear on whether a bundle can run. Each may be unknown.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub kube_version: Option<KubeVersion>,
    pub openshift_release: Option<OpenShiftRelease>,
    /// What the OperatorGroup of the operator's namespace selects.
    pub target_namespaces: Option<TargetNamespaces>,
    pub crds: Vec<Crd>,
}

impl Cluster {
    /// Parses the versions as the user wrote them. That of OpenShift implies one of Kubernetes.
    pub fn new(
        kube_version: Option<&str>,
        openshift_version: Option<&str>,
        crds: Vec<Crd>,
    ) -> Result<Self> {
        let given = kube_version.map(KubeVersion::parse).transpose()?;
        let openshift_release = openshift_version.map(OpenShiftRelease::parse).transpose()?;
        let implied = openshift_release.and_then(OpenShiftRelease::kube_version);
        Ok(Self {
            kube_version: given.or(implied),
            openshift_release,
            target_namespaces: None,
            crds,
        })
    }
}

/// A version of Kubernetes, of which the patch number may be unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KubeVersion {
    major: u64,
    minor: u64,
    patch: Option<u64>,
}

impl KubeVersion {
    /// Returns the release 1.`minor`, with no patch number.
    pub const fn release(minor: u64) -> Self {
        Self {
            major: 1,
            minor,
            patch: None,
        }
    }

    fn parse(text: &str) -> Result<Self> {
        let numbers = without_suffix(text);
        let version =
            parse_tolerant(numbers).ok_or_else(|| Error::InvalidKubeVersion(text.to_owned()))?;
        let has_patch = numbers.split('.').count() == 3;
        Ok(Self {
            major: version.major,
            minor: version.minor,
            patch: has_patch.then_some(version.patch),
        })
    }

    /// Returns the version, with 0 for a patch number that is not known.
    pub fn lowest(self) -> Version {
        Version::new(self.major, self.minor, self.patch.unwrap_or(0))
    }

    /// Tells whether this is of the same minor release as `other`, or of a later one.
    pub fn has_reached(self, other: Self) -> bool {
        (self.major, self.minor) >= (other.major, other.minor)
    }

    /// Tells whether this is `minimum` or later, unless the unknown patch number decides that.
    pub fn satisfies(self, minimum: &Version) -> Option<bool> {
        let highest = Version::new(self.major, self.minor, self.patch.unwrap_or(u64::MAX));
        let at_worst = self.lowest().cmp_precedence(minimum).is_ge();
        let at_best = highest.cmp_precedence(minimum).is_ge();
        (at_worst == at_best).then_some(at_worst)
    }
}

impl fmt::Display for KubeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        match self.patch {
            Some(patch) => write!(f, ".{patch}"),
            None => Ok(()),
        }
    }
}

/// A minor release of OpenShift, such as 4.18.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpenShiftRelease {
    major: u64,
    minor: u64,
}

impl OpenShiftRelease {
    pub fn of(version: &Version) -> Self {
        match (version.major, version.minor) {
            // These are two names of one release.
            (4, 23) => Self { major: 5, minor: 0 },
            (major, minor) => Self { major, minor },
        }
    }

    pub fn parse(text: &str) -> Result<Self> {
        match parse_tolerant(without_suffix(text)) {
            Some(version) => Ok(Self::of(&version)),
            None => Err(Error::InvalidOpenShiftVersion(text.to_owned())),
        }
    }

    pub fn next(self) -> Self {
        Self {
            major: self.major,
            minor: self.minor.saturating_add(1),
        }
    }

    /// Returns the release by the name that [`Self::of`] gives it.
    pub(super) fn canonical(self) -> Self {
        Self::of(&Version::new(self.major, self.minor, 0))
    }

    /// Returns the release of Kubernetes that this one contains. Since 4.3, which has 1.16, the
    /// two have risen in step.
    pub(super) fn kube_version(self) -> Option<KubeVersion> {
        let minor = match (self.major, self.minor) {
            (4, 1) => 13,
            (4, 2) => 14,
            (4, minor @ 3..) => minor.saturating_add(13),
            (5, minor) => minor.saturating_add(36),
            _ => return None,
        };
        Some(KubeVersion::release(minor))
    }
}

impl fmt::Display for OpenShiftRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// Drops a vendor's suffix, as OLM does. It would otherwise make the version a pre-release.
fn without_suffix(version: &str) -> &str {
    version.split(['-', '+']).next().unwrap_or_default()
}

/// The namespaces that an OperatorGroup has its operators watch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TargetNamespaces {
    /// Its selector matches no namespace.
    Empty,
    All,
    /// It selects only the namespace that it is in.
    Own,
    /// It selects one other namespace.
    Single,
    Several {
        includes_own: bool,
    },
}

impl TargetNamespaces {
    /// Classifies a list like `status.namespaces`, in which the empty name stands for all.
    pub fn new(own_namespace: &str, targets: &[String]) -> Self {
        let targets: BTreeSet<&str> = targets.iter().map(String::as_str).collect();
        if targets.contains("") {
            return Self::All;
        }
        let includes_own = targets.contains(own_namespace);
        match targets.len() {
            0 => Self::Empty,
            1 if includes_own => Self::Own,
            1 => Self::Single,
            _ => Self::Several { includes_own },
        }
    }
}
