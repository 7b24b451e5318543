//! The resources of the API server that `status` reads.

use crate::plan::Kind;

/// The API groups of OLM v0 and of OLM v1.
pub const OLM_GROUPS: [&str; 2] = ["operators.coreos.com", "olm.operatorframework.io"];

/// How to list one kind of object.
#[derive(Clone, Copy, Debug)]
pub struct Resource {
    pub kind: Kind,
    /// The API group and version, as an object's `apiVersion` has them.
    pub api_version: &'static str,
    pub plural: &'static str,
    pub scope: Scope,
    /// The label selector that leaves out, on the server's side, what is of no use.
    pub label_selector: Option<&'static str>,
}

/// Where the objects are that bear on an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// They are in the operator's namespace.
    Operator,
    /// They are in the operator's namespace or in the global one.
    Catalog,
    /// They have no namespace.
    Cluster,
}

/// Every kind that [`objects::add`](super::objects::add) keeps.
pub const RESOURCES: &[Resource] = &[
    Resource {
        kind: Kind::Subscription,
        api_version: "operators.coreos.com/v1alpha1",
        plural: "subscriptions",
        scope: Scope::Operator,
        label_selector: None,
    },
    Resource {
        kind: Kind::ClusterServiceVersion,
        api_version: "operators.coreos.com/v1alpha1",
        plural: "clusterserviceversions",
        scope: Scope::Operator,
        label_selector: Some("!olm.copiedFrom"),
    },
    Resource {
        kind: Kind::CatalogSource,
        api_version: "operators.coreos.com/v1alpha1",
        plural: "catalogsources",
        scope: Scope::Catalog,
        label_selector: None,
    },
    Resource {
        kind: Kind::OperatorGroup,
        api_version: "operators.coreos.com/v1",
        plural: "operatorgroups",
        scope: Scope::Operator,
        label_selector: None,
    },
    Resource {
        kind: Kind::InstallPlan,
        api_version: "operators.coreos.com/v1alpha1",
        plural: "installplans",
        scope: Scope::Operator,
        label_selector: None,
    },
    Resource {
        kind: Kind::OperatorCondition,
        api_version: "operators.coreos.com/v2",
        plural: "operatorconditions",
        scope: Scope::Operator,
        label_selector: None,
    },
    Resource {
        kind: Kind::Job,
        api_version: "batch/v1",
        plural: "jobs",
        scope: Scope::Catalog,
        label_selector: Some("operatorframework.io/bundle-unpack-ref"),
    },
    Resource {
        kind: Kind::Deployment,
        api_version: "apps/v1",
        plural: "deployments",
        scope: Scope::Operator,
        label_selector: Some("olm.owner.kind=ClusterServiceVersion"),
    },
    Resource {
        kind: Kind::CustomResourceDefinition,
        api_version: "apiextensions.k8s.io/v1",
        plural: "customresourcedefinitions",
        scope: Scope::Cluster,
        label_selector: Some("olm.managed=true"),
    },
    Resource {
        kind: Kind::ClusterExtension,
        api_version: "olm.operatorframework.io/v1",
        plural: "clusterextensions",
        scope: Scope::Cluster,
        label_selector: None,
    },
    Resource {
        kind: Kind::ClusterCatalog,
        api_version: "olm.operatorframework.io/v1",
        plural: "clustercatalogs",
        scope: Scope::Cluster,
        label_selector: None,
    },
    Resource {
        kind: Kind::ClusterVersion,
        api_version: "config.openshift.io/v1",
        plural: "clusterversions",
        scope: Scope::Cluster,
        label_selector: None,
    },
];
