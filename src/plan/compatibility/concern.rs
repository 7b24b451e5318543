//! The things that keep a bundle from running or that its user must know, as data and as text.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

use super::install_mode::InstallMode;
use super::olm_v1::Violation;
use super::openshift::UpgradeBlock;
use super::removed_apis::RemovedApi;
use crate::model::names::{Quoted, shown};
use crate::model::version::Version;

/// One thing that the judge has found.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(into = "ConcernView")]
#[schemars(with = "ConcernView")]
pub struct Concern {
    /// The bundle that it is about. One about a package or a channel has none.
    pub bundle: Option<String>,
    pub kind: ConcernKind,
}

/// What the judge has found. Its sentence calls the bundle "it".
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ConcernKind {
    /// The OperatorGroup needs an install mode that the bundle does not support.
    UnsupportedInstallMode(InstallMode),
    /// The CSV lists this install mode twice.
    RepeatedInstallMode(String),
    /// The OperatorGroup selects no namespace, which suits no bundle.
    NoTargetNamespace,
    MinKubeVersionTooHigh {
        minimum: String,
        cluster: Version,
    },
    MinKubeVersionInvalid {
        minimum: String,
    },
    /// A manifest is written for an API that the cluster no longer serves.
    ManifestOfRemovedApi(RemovedApi),
    /// The CSV's `nativeAPIs` has an API that the cluster no longer serves.
    NeedsRemovedApi(RemovedApi),
    /// The bundle's `olm.maxOpenShiftVersion` keeps the cluster from its next minor release.
    BlocksClusterUpgrade(UpgradeBlock),
    DeprecatedPackage {
        package: String,
        message: String,
    },
    DeprecatedChannel {
        package: String,
        channel: String,
        message: String,
    },
    DeprecatedBundle {
        message: String,
    },
    RefusedByOlmV1(Violation),
}

impl ConcernKind {
    /// Returns the name by which programs know it. A released code never changes.
    pub fn code(&self) -> &'static str {
        match self {
            Self::UnsupportedInstallMode(_)
            | Self::RepeatedInstallMode(_)
            | Self::NoTargetNamespace => "install-mode",
            Self::MinKubeVersionTooHigh { .. } | Self::MinKubeVersionInvalid { .. } => {
                "min-kube-version"
            }
            Self::ManifestOfRemovedApi(_) | Self::NeedsRemovedApi(_) => "removed-api",
            Self::BlocksClusterUpgrade(_) => "max-openshift-version",
            Self::DeprecatedPackage { .. } => "deprecated-package",
            Self::DeprecatedChannel { .. } => "deprecated-channel",
            Self::DeprecatedBundle { .. } => "deprecated-bundle",
            Self::RefusedByOlmV1(violation) => violation.code(),
        }
    }

    /// Tells whether it keeps the bundle from running.
    pub fn is_blocking(&self) -> bool {
        match self {
            Self::UnsupportedInstallMode(_)
            | Self::RepeatedInstallMode(_)
            | Self::NoTargetNamespace
            | Self::MinKubeVersionTooHigh { .. }
            | Self::MinKubeVersionInvalid { .. }
            | Self::ManifestOfRemovedApi(_)
            | Self::NeedsRemovedApi(_)
            | Self::RefusedByOlmV1(_) => true,
            Self::BlocksClusterUpgrade(_)
            | Self::DeprecatedPackage { .. }
            | Self::DeprecatedChannel { .. }
            | Self::DeprecatedBundle { .. } => false,
        }
    }
}

/// Something that keeps a bundle from running, or that its user must be told.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Concern")]
struct ConcernView {
    /// The kind of concern, such as `install-mode`. Codes are stable.
    code: &'static str,
    /// The bundle that it is about. One about a package or a channel has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    bundle: Option<String>,
    /// Whether it keeps the bundle from running.
    blocking: bool,
    message: String,
}

impl From<Concern> for ConcernView {
    fn from(concern: Concern) -> Self {
        Self {
            code: concern.kind.code(),
            bundle: concern.bundle,
            blocking: concern.kind.is_blocking(),
            message: concern.kind.to_string(),
        }
    }
}

impl fmt::Display for Concern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(bundle) = &self.bundle {
            write!(f, "{}: ", Quoted(bundle))?;
        }
        self.kind.fmt(f)
    }
}

impl fmt::Display for ConcernKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const STAYS_PENDING: &str = "so its CSV stays Pending (RequirementsNotMet)";
        const UNSUPPORTED_GROUP: &str = "so its CSV fails (UnsupportedOperatorGroup)";
        match self {
            Self::UnsupportedInstallMode(mode) => write!(
                f,
                "it does not support the install mode {mode}, which the OperatorGroup needs, \
                 {UNSUPPORTED_GROUP}"
            ),
            Self::RepeatedInstallMode(mode) => write!(
                f,
                "it lists the install mode {} twice, so its CSV fails (InvalidInstallModes)",
                Quoted(mode)
            ),
            Self::NoTargetNamespace => {
                f.write_str("the OperatorGroup selects no namespace, so its CSV does not run")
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
            Self::ManifestOfRemovedApi(api) => {
                write!(f, "it has a manifest of {api}, so it cannot be installed")
            }
            Self::NeedsRemovedApi(api) => write!(f, "it needs {api}, {STAYS_PENDING}"),
            Self::BlocksClusterUpgrade(block) => block.fmt(f),
            Self::DeprecatedPackage { package, message } => {
                let package = Quoted(package);
                write!(f, "package {package} is deprecated: {}", one_line(message))
            }
            Self::DeprecatedChannel {
                package,
                channel,
                message,
            } => write!(
                f,
                "channel {} of {} is deprecated: {}",
                Quoted(channel),
                Quoted(package),
                one_line(message)
            ),
            Self::DeprecatedBundle { message } => {
                write!(f, "it is deprecated: {}", one_line(message))
            }
            Self::RefusedByOlmV1(violation) => {
                write!(f, "OLM v1 cannot install it, because {violation}")
            }
        }
    }
}

/// Authors write a notice as a block of YAML, with line breaks in it and at its end.
fn one_line(notice: &str) -> String {
    let words: Vec<&str> = notice.split_whitespace().collect();
    shown(&words.join(" "))
}
