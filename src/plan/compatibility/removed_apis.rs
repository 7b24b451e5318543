//! The APIs that Kubernetes has stopped serving, after its Deprecated API Migration Guide.

use std::collections::BTreeSet;
use std::fmt;

use crate::model::Api;
use crate::model::names::Quoted;
use crate::plan::cluster::KubeVersion;

/// An API that the cluster no longer serves.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RemovedApi {
    api: Api,
    removed_in: KubeVersion,
}

/// Returns those of the APIs that the cluster has lost, each once.
pub fn among(apis: impl Iterator<Item = Api>, cluster: KubeVersion) -> Vec<RemovedApi> {
    let mut removed = Vec::new();
    for api in apis.collect::<BTreeSet<Api>>() {
        if let Some(removed_in) = removal(&api)
            && cluster.has_reached(removed_in)
        {
            removed.push(RemovedApi { api, removed_in });
        }
    }
    removed
}

/// Returns the first release without the API. A kind is named only where it went apart from the
/// rest of its group and version, or where that version has been used again for other kinds.
fn removal(api: &Api) -> Option<KubeVersion> {
    let minor = match (api.group.as_str(), api.version.as_str(), api.kind.as_str()) {
        ("extensions", "v1beta1", "Ingress") => 22,
        ("extensions", "v1beta1", _) | ("apps", "v1beta1" | "v1beta2", _) => 16,
        (
            "admissionregistration.k8s.io",
            "v1beta1",
            "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration",
        )
        | ("apiextensions.k8s.io", "v1beta1", _)
        | ("apiregistration.k8s.io", "v1beta1", _)
        | ("authentication.k8s.io", "v1beta1", "TokenReview")
        | ("authorization.k8s.io", "v1beta1", _)
        | ("certificates.k8s.io", "v1beta1", "CertificateSigningRequest")
        | ("coordination.k8s.io", "v1beta1", "Lease")
        | ("networking.k8s.io", "v1beta1", "Ingress" | "IngressClass")
        | ("rbac.authorization.k8s.io", "v1beta1", _)
        | ("scheduling.k8s.io", "v1beta1", "PriorityClass")
        | (
            "storage.k8s.io",
            "v1beta1",
            "CSIDriver" | "CSINode" | "StorageClass" | "VolumeAttachment",
        ) => 22,
        ("autoscaling", "v2beta1", _)
        | ("batch", "v1beta1", _)
        | ("discovery.k8s.io", "v1beta1", _)
        | ("events.k8s.io", "v1beta1", _)
        | ("node.k8s.io", "v1beta1", _)
        | ("policy", "v1beta1", "PodDisruptionBudget" | "PodSecurityPolicy") => 25,
        ("autoscaling", "v2beta2", _) | ("flowcontrol.apiserver.k8s.io", "v1beta1", _) => 26,
        ("storage.k8s.io", "v1beta1", "CSIStorageCapacity") => 27,
        ("flowcontrol.apiserver.k8s.io", "v1beta2", _) => 29,
        ("flowcontrol.apiserver.k8s.io", "v1beta3", _) => 32,
        _ => return None,
    };
    Some(KubeVersion::release(minor))
}

impl fmt::Display for RemovedApi {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let api = self.api.to_string();
        let release = self.removed_in;
        write!(f, "{}, which Kubernetes {release} removed", Quoted(&api))
    }
}
