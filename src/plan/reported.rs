//! What a cluster's objects report, beyond the fields that the resolver reads.

use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// A kind of Kubernetes object that a diagnosis reads or names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
pub enum Kind {
    Subscription,
    ClusterServiceVersion,
    CatalogSource,
    OperatorGroup,
    InstallPlan,
    OperatorCondition,
    Job,
    Deployment,
    CustomResourceDefinition,
    ClusterExtension,
    ClusterCatalog,
    ClusterVersion,
}

impl Kind {
    /// Returns the name that `kubectl` knows the kind by.
    pub fn kubectl_name(self) -> &'static str {
        match self {
            // Other projects have Subscriptions too, and kubectl may prefer theirs.
            Self::Subscription => "subscription.operators.coreos.com",
            Self::ClusterServiceVersion => "clusterserviceversion",
            Self::CatalogSource => "catalogsource",
            Self::OperatorGroup => "operatorgroup",
            Self::InstallPlan => "installplan",
            Self::OperatorCondition => "operatorcondition",
            Self::Job => "job",
            Self::Deployment => "deployment",
            Self::CustomResourceDefinition => "crd",
            Self::ClusterExtension => "clusterextension",
            Self::ClusterCatalog => "clustercatalog",
            Self::ClusterVersion => "clusterversion",
        }
    }
}

/// Writes the kind as an object's `kind` field has it.
impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// One attempt to list a kind on an API server.
#[derive(Clone, Debug)]
pub struct Listing {
    pub kind: Kind,
    /// Without a namespace, the attempt covered all of them.
    pub namespace: Option<String>,
    /// Whether the server gave the whole list, so that an object that is not in it does not exist.
    pub is_complete: bool,
}

/// An entry of `status.conditions`. A field that is absent is empty.
#[derive(Clone, Debug, Default)]
pub struct StatusCondition {
    /// Its `type`.
    pub kind: String,
    /// This is `True`, `False` or `Unknown`.
    pub status: String,
    pub reason: String,
    pub message: String,
}

/// The `status.conditions` of an object.
#[derive(Clone, Debug, Default)]
pub struct Conditions(pub Vec<StatusCondition>);

impl Conditions {
    /// Returns the condition of this type, if its status is `True`.
    pub fn if_true(&self, kind: &str) -> Option<&StatusCondition> {
        self.get(kind).filter(|found| found.status == "True")
    }

    /// Returns the condition of this type, if its status is `False`.
    pub fn if_false(&self, kind: &str) -> Option<&StatusCondition> {
        self.get(kind).filter(|found| found.status == "False")
    }

    pub fn get(&self, kind: &str) -> Option<&StatusCondition> {
        self.0.iter().find(|condition| condition.kind == kind)
    }
}

/// What OLM reports on a Subscription.
#[derive(Clone, Debug, Default)]
pub struct SubscriptionStatus {
    /// Its `status.state`, such as `AtLatestKnown`.
    pub state: Option<String>,
    /// The name of the InstallPlan that it refers to.
    pub install_plan: Option<String>,
    pub conditions: Conditions,
    /// The InstallPlan that created it for a dependency, from its annotation `olm.generated-by`.
    pub generated_by: Option<String>,
    /// The CatalogSources that OLM lets it see, from `status.catalogHealth`.
    pub visible_catalogs: Vec<CatalogHealth>,
}

/// What OLM reports of one CatalogSource on a Subscription.
#[derive(Clone, Debug)]
pub struct CatalogHealth {
    pub namespace: String,
    pub name: String,
    pub is_healthy: bool,
}

/// What a CSV asks of the cluster, and what OLM reports on it.
#[derive(Clone, Debug, Default)]
pub struct CsvDetails {
    /// Its `status.reason`, such as `RequirementsNotMet`.
    pub reason: Option<String>,
    pub message: Option<String>,
    pub unmet_requirements: Vec<UnmetRequirement>,
    /// The names of the Deployments that it installs.
    pub deployments: Vec<String>,
    /// Its related images, and those of its Deployments' containers.
    pub images: Vec<String>,
    /// The install modes that it supports.
    pub install_modes: Vec<String>,
    /// The OperatorGroup that it was last a member of.
    pub operator_group: Option<String>,
    /// Whether it has been deleted, and waits for a finalizer.
    pub is_terminating: bool,
}

/// An entry of a CSV's `status.requirementStatus` that is not met.
#[derive(Clone, Debug)]
pub struct UnmetRequirement {
    pub kind: String,
    pub name: String,
    /// This is `NotPresent`, `PresentNotSatisfied` or the like.
    pub status: String,
    pub message: String,
}

/// Where a CatalogSource has its content from, and what OLM reports on it.
#[derive(Clone, Debug, Default)]
pub struct CatalogSourceDetails {
    pub image: Option<String>,
    /// Its `spec.address`, which OLM dials in place of a pod of its own.
    pub address: Option<String>,
    pub config_map: Option<String>,
    /// The state of OLM's connection to it, such as `READY`.
    pub connection_state: Option<String>,
    /// Its `status.message`, which OLM sets when it cannot run the catalog.
    pub message: Option<String>,
}

/// An InstallPlan, less its steps.
#[derive(Clone, Debug, Default)]
pub struct InstallPlan {
    pub name: String,
    /// The CSVs that it installs.
    pub csvs: Vec<String>,
    pub is_approved: bool,
    /// Its `status.phase`, such as `RequiresApproval`.
    pub phase: Option<String>,
    /// Its `status.message`, which tells of an error that OLM retries or has given up on.
    pub message: Option<String>,
    pub conditions: Conditions,
}

/// The OperatorCondition of the CSV that has the same name.
#[derive(Clone, Debug, Default)]
pub struct OperatorCondition {
    pub name: String,
    /// The `Upgradeable` condition that OLM goes by: an override, or else the operator's own.
    pub upgradeable: Option<StatusCondition>,
    /// Whether that condition is an administrator's override.
    pub is_overridden: bool,
}

/// A Job by which OLM unpacks a bundle's image.
#[derive(Clone, Debug, Default)]
pub struct UnpackJob {
    pub name: String,
    pub bundle_image: String,
    pub conditions: Conditions,
}

/// A Deployment that a CSV owns.
#[derive(Clone, Debug, Default)]
pub struct Deployment {
    pub name: String,
    pub conditions: Conditions,
}
