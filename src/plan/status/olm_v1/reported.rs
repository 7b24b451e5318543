//! Reads what operator-controller reports in a ClusterExtension's conditions.
//!
//! Nearly every failure has the reason `Retrying`, so only the message tells them apart.

use crate::plan::olm_v1::ClusterExtension;
use crate::plan::reported::StatusCondition;
use crate::plan::status::code::Code;
use crate::plan::status::said::one_line;

/// The words of an error, and its code. The first that a message has counts.
const ERRORS: &[(&str, Code)] = &[
    ("is not being served", Code::V1CatalogNotServed),
    ("no bundles found for package", Code::V1NoBundle),
    (
        "in multiple catalogs with the same priority",
        Code::V1Ambiguous,
    ),
    ("has a dependency declared via property", Code::V1Dependency),
    ("desired catalog selector is invalid", Code::V1InvalidSpec),
    ("desired version range", Code::V1InvalidSpec),
    (
        "invalid ClusterExtension configuration",
        Code::V1InvalidSpec,
    ),
    (
        "does not support AllNamespaces install mode",
        Code::V1InstallMode,
    ),
    ("bundle must support at least one of", Code::V1InstallMode),
    // The misspelling is OLM's.
    ("apiServiceDefintions are not supported", Code::V1ApiService),
    ("webhookDefinitions are not supported", Code::V1Webhook),
    ("conversion webhooks are only supported", Code::V1Webhook),
    ("admission webhook rules cannot reference", Code::V1Webhook),
    ("unsupported resource \"", Code::V1Manifest),
    ("validating upgrade for CRD", Code::V1CrdChange),
    ("cannot be managed by operator-controller", Code::V1Conflict),
    (
        "cannot be imported into the current release",
        Code::V1Conflict,
    ),
    ("revision object collisions", Code::V1Conflict),
    ("error creating image source", Code::V1PullFailed),
    ("error copying image", Code::V1PullFailed),
    ("pre-authorization failed", Code::V1Permissions),
    (
        "unable to authenticate with the Kubernetes cluster",
        Code::V1Permissions,
    ),
    ("is forbidden: User", Code::V1Permissions),
    ("attempting to grant RBAC permissions", Code::V1Permissions),
];

/// OLM starts every error that comes after the resolution with these words and the bundle's name.
const RESOLVED_BUNDLE_PREFIX: &str = "error for resolved bundle \"";

/// What OLM last reported on a ClusterExtension.
pub enum Reported {
    /// It has no conditions, as in a manifest.
    Nothing,
    /// Its conditions are about an earlier `spec`.
    Stale,
    Succeeded,
    /// A revision is rolling out. The text is OLM's message.
    RollingOut(String),
    Failed(ReportedError),
}

/// An error that OLM reports.
pub struct ReportedError {
    pub code: Code,
    /// OLM's message, made safe to print.
    pub message: String,
    /// The bundle that OLM had chosen, if the message names it.
    pub bundle: Option<String>,
}

impl Reported {
    pub fn of(extension: &ClusterExtension) -> Self {
        let conditions = &extension.conditions;
        let Some(first) = conditions.0.first() else {
            return Self::Nothing;
        };
        if extension.has_stale_conditions {
            return Self::Stale;
        }
        let failed = |condition| Self::Failed(ReportedError::new(extension, condition));
        let installed = conditions.get("Installed");
        if let Some(unknown) = installed.filter(|installed| installed.status == "Unknown") {
            return failed(unknown);
        }
        let Some(progressing) = conditions.get("Progressing") else {
            return failed(installed.unwrap_or(first));
        };
        match progressing.reason.as_str() {
            "RollingOut" => return Self::RollingOut(describe(progressing)),
            "Succeeded" => {}
            _ => return failed(progressing),
        }
        let unavailable = conditions.get("Available").filter(|it| it.status != "True");
        let not_installed = installed.filter(|installed| installed.status != "True");
        unavailable
            .or(not_installed)
            .map_or(Self::Succeeded, failed)
    }
}

impl ReportedError {
    fn new(extension: &ClusterExtension, condition: &StatusCondition) -> Self {
        let message = &condition.message;
        let namespace = extension.namespace.as_deref().unwrap_or_default();
        let known = ERRORS.iter().find(|(words, _)| message.contains(words));
        let code = match (condition.reason.as_str(), known) {
            ("InvalidConfiguration", _) => Code::V1InvalidSpec,
            ("ProgressDeadlineExceeded" | "ProbeFailure", _) => Code::V1NotReady,
            (_, Some(&(_, code))) => code,
            _ if message.contains(&format!("namespaces \"{namespace}\" not found")) => {
                Code::V1NoNamespace
            }
            _ => Code::UnknownState,
        };
        let rest = message.strip_prefix(RESOLVED_BUNDLE_PREFIX);
        let bundle = rest.and_then(|rest| rest.split_once('"'));
        Self {
            code,
            message: describe(condition),
            bundle: bundle.map(|(name, _)| name.to_owned()),
        }
    }

    /// Tells whether the resolution itself has failed.
    pub fn is_of_resolution(&self) -> bool {
        matches!(
            self.code,
            Code::V1CatalogNotServed | Code::V1NoBundle | Code::V1Ambiguous | Code::V1Dependency
        )
    }

    /// Tells whether OLM has found fault with the bundle itself, so that no repair installs it.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self.code,
            Code::V1InstallMode
                | Code::V1ApiService
                | Code::V1Webhook
                | Code::V1Manifest
                | Code::V1CrdChange
        )
    }

    /// Tells whether a cause that the catalogs show is this same failure.
    pub fn is_explained_by(&self, cause: Code) -> bool {
        let leaves_no_bundle = matches!(
            cause,
            Code::V1NoCatalog
                | Code::V1NoPackage
                | Code::V1NoChannel
                | Code::V1NoVersion
                | Code::V1NoEdge
        );
        self.code == cause || (self.code == Code::V1NoBundle && leaves_no_bundle)
    }

    /// Says what to look into. It has no command, since nothing here can be tried.
    pub fn advice(&self) -> Option<&'static str> {
        Some(match self.code {
            Code::V1CatalogNotServed => "Repair the catalog's image or its pull secret.",
            Code::V1NoBundle => {
                "Check its `packageName`, `channels`, `version` and `selector` against the catalogs."
            }
            Code::V1Ambiguous => "Select one catalog, or give one a higher `spec.priority`.",
            Code::V1InvalidSpec => "Correct the field that the message names.",
            Code::V1Dependency
            | Code::V1InstallMode
            | Code::V1ApiService
            | Code::V1Webhook
            | Code::V1Manifest => "Ask the operator's author for a version that OLM v1 supports.",
            Code::V1CrdChange => "Ask the operator's author how to migrate the CRD.",
            Code::V1Conflict => {
                "Only one installation can own an object. Deleting a CRD, or the ClusterExtension \
                 that owns it, deletes all its custom resources."
            }
            Code::V1PullFailed => {
                "Check that operator-controller can reach the registry, log in and trust the image."
            }
            Code::V1Permissions => {
                "Make sure that the ServiceAccount in the message exists and has those rights."
            }
            Code::V1NoNamespace => "Create the namespace, which OLM does not do.",
            Code::V1NotReady => "Look at the operator's pods and their events.",
            _ => return None,
        })
    }
}

fn describe(condition: &StatusCondition) -> String {
    let StatusCondition {
        kind,
        status,
        reason,
        message,
    } = condition;
    match reason.as_str() {
        "Retrying" | "RollingOut" if !message.is_empty() => one_line(message),
        _ => one_line(&format!("{kind}={status} ({reason}): {message}")),
    }
}
