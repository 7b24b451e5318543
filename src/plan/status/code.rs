//! The codes by which programs know a reason. Each has an entry in `docs/reference/status.md`.

use schemars::JsonSchema;
use serde::{Serialize, Serializer};

/// What a reason means for its operator. The gravest is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Effect {
    /// It is worth knowing, and stops nothing now.
    Notice,
    /// Something could not be checked, so the operator may be worse off than it seems.
    Uncertain,
    /// The operator is on its way, or waits only for approval.
    Behind,
    /// The operator gets no further without a repair.
    Blocked,
}

macro_rules! codes {
    ($($variant:ident = $name:literal, $effect:ident, $summary:literal;)*) => {
        /// The kind of a reason.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Code {
            $($variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// Returns the name by which programs know it. A released code never changes.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// Returns the effect that a reason with this code has, unless it says otherwise.
            pub fn effect(self) -> Effect {
                match self {
                    $(Self::$variant => Effect::$effect,)*
                }
            }

            /// Returns the few words that stand for it in a table.
            pub fn summary(self) -> &'static str {
                match self {
                    $(Self::$variant => $summary,)*
                }
            }
        }
    };
}

codes! {
    CatalogUnreachable = "catalog-unreachable", Blocked, "catalog unreachable";
    CatalogNotFound = "catalog-not-found", Blocked, "catalog not found";
    CatalogNotVisible = "catalog-not-visible", Blocked, "catalog not visible";
    PackageNotFound = "package-not-found", Blocked, "package not found";
    ChannelNotFound = "channel-not-found", Blocked, "channel not found";
    StartingCsvNotFound = "starting-csv-not-found", Blocked, "startingCSV not found";
    MissingDependency = "missing-dependency", Blocked, "dependency missing";
    LeftoverCsv = "leftover-csv", Blocked, "leftover CSV";
    BlockedByNeighbor = "blocked-by-neighbor", Blocked, "by another Subscription";
    ResolutionFailed = "resolution-failed", Blocked, "resolution failed";
    UnpackFailed = "unpack-failed", Blocked, "bundle unpack failed";
    CrdDataLoss = "crd-data-loss", Blocked, "CRD drops a stored version";
    InstallPlanFailed = "install-plan-failed", Blocked, "InstallPlan failed";
    InstallPlanMissing = "install-plan-missing", Blocked, "InstallPlan deleted";
    CsvMissing = "csv-missing", Blocked, "CSV missing";
    NoOperatorGroup = "no-operator-group", Blocked, "no OperatorGroup";
    TooManyOperatorGroups = "too-many-operator-groups", Blocked, "several OperatorGroups";
    UnsupportedInstallMode = "install-mode", Blocked, "unsupported install mode";
    ApiConflict = "api-conflict", Blocked, "API owned by another operator";
    MinKubeVersion = "min-kube-version", Blocked, "needs a newer Kubernetes";
    RequirementsNotMet = "requirements-not-met", Blocked, "requirements not met";
    NotUpgradeable = "not-upgradeable", Blocked, "operator not upgradeable";
    DeploymentFailed = "deployment-failed", Blocked, "Deployment not ready";
    CsvFailed = "csv-failed", Blocked, "CSV failed";
    NoSubscription = "no-subscription", Blocked, "no Subscription";
    NoUpgradeEdge = "no-upgrade-edge", Blocked, "no upgrade path";
    HeldBack = "held-back", Blocked, "upgrade held back";
    CannotRun = "upgrade-cannot-run", Blocked, "upgrade cannot run";
    UnknownState = "unknown-state", Blocked, "see OLM's message";
    ApprovalPending = "approval-pending", Behind, "waiting for approval";
    UpgradeAvailable = "upgrade-available", Behind, "upgrade available";
    InProgress = "in-progress", Behind, "in progress";
    CatalogUnhealthy = "catalog-unhealthy", Notice, "catalog pod unhealthy";
    NewerChannel = "newer-channel", Notice, "newer channel available";
    CatalogNotRead = "catalog-not-read", Uncertain, "catalog not read";
    NotChecked = "not-checked", Uncertain, "not fully checked";
    DeprecatedPackage = "deprecated-package", Notice, "package deprecated";
    DeprecatedChannel = "deprecated-channel", Notice, "channel deprecated";
    DeprecatedBundle = "deprecated-bundle", Notice, "version deprecated";
    MaxOpenShiftVersion = "max-openshift-version", Notice, "limits cluster upgrades";
    UnsafeCrdChange = "unsafe-crd-change", Notice, "unsafe CRD change ahead";
    RemovedApi = "removed-api", Blocked, "uses a removed API";

    V1NoCatalog = "olm-v1-no-catalog", Blocked, "no catalog selected";
    V1CatalogNotServed = "olm-v1-catalog-not-served", Blocked, "catalog not served";
    V1NoPackage = "olm-v1-no-package", Blocked, "package not found";
    V1NoChannel = "olm-v1-no-channel", Blocked, "channel not found";
    V1NoVersion = "olm-v1-no-version", Blocked, "no version matches";
    V1NoEdge = "olm-v1-no-edge", Blocked, "no upgrade path";
    V1NoBundle = "olm-v1-no-bundle", Blocked, "no bundles found";
    V1Ambiguous = "olm-v1-ambiguous", Blocked, "ambiguous catalogs";
    V1InvalidSpec = "olm-v1-invalid-spec", Blocked, "invalid spec";
    V1Dependency = "olm-v1-dependency", Blocked, "has a dependency";
    V1InstallMode = "olm-v1-install-mode", Blocked, "lacks AllNamespaces";
    V1ApiService = "olm-v1-api-service", Blocked, "owns an API service";
    V1Webhook = "olm-v1-webhook", Blocked, "unsupported webhook";
    V1Manifest = "olm-v1-manifest", Blocked, "unsupported manifest";
    V1CrdChange = "olm-v1-crd-change", Blocked, "CRD change rejected";
    V1PullFailed = "olm-v1-pull-failed", Blocked, "cannot pull the bundle";
    V1Conflict = "olm-v1-conflict", Blocked, "object has another owner";
    V1NoNamespace = "olm-v1-no-namespace", Blocked, "namespace missing";
    V1Permissions = "olm-v1-permissions", Blocked, "lacks permissions";
    V1NotReady = "olm-v1-not-ready", Blocked, "not ready";
    V1Terminating = "olm-v1-terminating", Blocked, "being deleted";
    V1StaysBehind = "olm-v1-stays-behind", Behind, "no upgrade path";
    V1CatalogsDiffer = "olm-v1-catalogs-differ", Uncertain, "catalogs differ from OLM's";
    V1NewerVersion = "olm-v1-newer-version", Notice, "newer version available";
    V1SeveralInstalls = "olm-v1-several-installs", Blocked, "installed more than once";
    V1RequiredByOthers = "olm-v1-required-by-others", Blocked, "required by other operators";
    V1AllNamespaces = "olm-v1-all-namespaces", Notice, "would watch all namespaces";
    V1NoApproval = "olm-v1-no-approval", Notice, "would need no approval";
    V1NoConfig = "olm-v1-no-config", Notice, "would lose its config";
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::Code;

    #[test]
    fn the_reference_page_has_a_row_for_each_code_and_no_other() {
        let page = include_str!("../../../docs/reference/status.md");
        let mut documented = BTreeSet::new();
        for table in page
            .split("\n\n")
            .filter(|block| block.starts_with("| Code |"))
        {
            let rows = table.lines();
            documented.extend(rows.filter_map(|row| row.strip_prefix("| `")?.split('`').next()));
        }
        let codes: BTreeSet<&str> = Code::ALL.iter().map(|code| code.as_str()).collect();
        assert_eq!(codes.len(), Code::ALL.len(), "a code is repeated");
        assert_eq!(documented, codes);
    }
}
