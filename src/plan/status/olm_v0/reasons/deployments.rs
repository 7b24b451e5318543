//! The Deployments of a CSV, whose conditions say why its pods do not start.

use crate::model::names::{Quoted, listed};
use crate::plan::reported::{Deployment, Kind, StatusCondition};
use crate::plan::resolve::ClusterServiceVersion;
use crate::plan::status::code::Code;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::Said;

/// The reasons of a CSV whose Deployments OLM has made, and finds not ready.
const AWAITS_DEPLOYMENTS: [&str; 5] = [
    "InstallSucceeded",
    "InstallWaiting",
    "InstallCheckFailed",
    "ComponentUnhealthy",
    "NeedsReinstall",
];

/// Tells whether the reason of a CSV that has not succeeded is about its Deployments.
pub fn are_awaited(csv: &ClusterServiceVersion) -> bool {
    AWAITS_DEPLOYMENTS.contains(&csv.details.reason.as_deref().unwrap_or_default())
}

/// Returns a doubt if a CSV waits for Deployments that the state does not have.
pub fn unseen(namespace: &Namespace<'_>, csv: &ClusterServiceVersion) -> Option<Reason> {
    let mut names: Vec<&str> = csv.details.deployments.iter().map(String::as_str).collect();
    names.retain(|name| !namespace.objects.deployments.contains_key(name));
    if names.is_empty() || !are_awaited(csv) {
        return None;
    }
    let message = format!(
        "the state does not have Deployment {}, which would show whether its pods can start",
        listed(names.iter().copied())
    );
    let objects = names
        .iter()
        .map(|name| namespace.object(Kind::Deployment, name));
    Some(Reason::new(Code::NotChecked, message).about(objects))
}

/// Explains the first Deployment of a CSV that will not become available by itself.
pub fn failed(namespace: &Namespace<'_>, csv: &ClusterServiceVersion) -> Option<Reason> {
    let csv_name = Quoted(&csv.name);
    let olm_message = csv.details.message.as_deref().unwrap_or_default();
    for name in &csv.details.deployments {
        let deployment = namespace.objects.deployments.get(name.as_str());
        let object = namespace.object(Kind::Deployment, name);
        let (message, advice) = match deployment.and_then(|own| fault_of(own)) {
            Some(fault) if fault.kind == "ReplicaFailure" => (
                format!(
                    "{object} of {csv_name} cannot create its pods: {}",
                    Said(&fault.message)
                ),
                "Fix what rejects the pods, such as a quota or an admission policy.",
            ),
            Some(fault) => (
                format!(
                    "the pods of {object} of {csv_name} are not becoming ready: {}",
                    Said(&fault.message)
                ),
                "Check the pods' events and logs.",
            ),
            None if csv.has_failed() && olm_message.contains(&format!("deployment {name} ")) => (
                format!(
                    "{object} of {csv_name} is not ready. OLM says {}",
                    Said(olm_message)
                ),
                "Check the pods' events and logs.",
            ),
            None => continue,
        };
        let remedy = Remedy::new(format!(
            "{advice} OLM continues once the Deployment is available."
        ))
        .run(Kubectl::describe(&object));
        return Some(
            Reason::new(Code::DeploymentFailed, message)
                .about([object])
                .with_remedy(remedy),
        );
    }
    None
}

/// Returns the condition that shows a Deployment to be worse than slow to start.
fn fault_of(deployment: &Deployment) -> Option<&StatusCondition> {
    let conditions = &deployment.conditions;
    // A Deployment that has rolled out once never again exceeds its progress deadline.
    let has_rolled_out = conditions
        .if_true("Progressing")
        .is_some_and(|progress| progress.reason == "NewReplicaSetAvailable");
    conditions
        .if_true("ReplicaFailure")
        .or(conditions.if_false("Progressing"))
        .or(conditions.if_false("Available").filter(|_| has_rolled_out))
}
