//! Why a CSV has not succeeded, by the reason in its status.

use super::{api_conflict, deployments, install_mode};
use crate::model::names::{Quoted, shown};
use crate::plan::reported::{Kind, UnmetRequirement};
use crate::plan::resolve::ClusterServiceVersion;
use crate::plan::status::code::{Code, Effect};
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::object::ObjectRef;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::olm_message::kube_versions;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::Said;
use crate::plan::words::joined;

/// The reasons, Deployments aside, with which a CSV that has not failed moves on by itself.
const PASSING: [&str; 5] = [
    "RequirementsUnknown",
    "AllRequirementsMet",
    "NeedsCertRotation",
    "APIServiceResourcesNeedReinstall",
    "DetectedClusterChange",
];

/// Returns `None` if the CSV has succeeded.
pub fn reason(namespace: &Namespace<'_>, csv: &ClusterServiceVersion) -> Option<Reason> {
    let name = Quoted(&csv.name);
    let reason = match csv.phase.as_deref() {
        _ if csv.details.is_terminating => Reason::new(
            Code::InProgress,
            format!("{name} is being deleted, and is waiting for its finalizers"),
        ),
        Some("Succeeded") => return None,
        Some(phase) => by_reason(namespace, csv, phase),
        None => Reason::new(
            Code::InProgress,
            format!("OLM has not yet given {name} a phase"),
        ),
    };
    Some(reason.about([namespace.csv_object(&csv.name)]))
}

fn by_reason(namespace: &Namespace<'_>, csv: &ClusterServiceVersion, phase: &str) -> Reason {
    let reason = csv.details.reason.as_deref().unwrap_or_default();
    let awaits_deployments = deployments::are_awaited(csv);
    if awaits_deployments && let Some(found) = deployments::failed(namespace, csv) {
        return found;
    }
    let describe = Kubectl::describe(&namespace.csv_object(&csv.name));
    match (phase, reason) {
        (_, "UnsupportedOperatorGroup") => install_mode::reason(namespace, csv),
        (_, "InterOperatorGroupOwnerConflict") => api_conflict::reason(namespace, csv),
        (_, "OperatorConditionNotUpgradeable") => not_upgradeable(namespace, csv),
        (_, "RequirementsNotMet") => unmet_requirements(namespace, csv),
        ("Failed", _) => Reason::new(Code::CsvFailed, in_olms_words(csv, phase)).with_remedy(
            Remedy::new("Check its conditions and events for the cause.").run(describe),
        ),
        ("Pending" | "InstallReady" | "Installing", _)
            if awaits_deployments || PASSING.contains(&reason) =>
        {
            Reason::new(Code::InProgress, in_olms_words(csv, phase))
        }
        _ => Reason::new(Code::UnknownState, in_olms_words(csv, phase)),
    }
}

fn in_olms_words(csv: &ClusterServiceVersion, phase: &str) -> String {
    let mut message = format!("{} is in phase {}", Quoted(&csv.name), Quoted(phase));
    if let Some(reason) = &csv.details.reason {
        message += &format!(", with reason {}", Quoted(reason));
    }
    if let Some(text) = &csv.details.message {
        message += &format!(": {}", Said(text));
    }
    message
}

fn not_upgradeable(namespace: &Namespace<'_>, csv: &ClusterServiceVersion) -> Reason {
    let old = csv.replaces.as_deref().unwrap_or_default();
    let object = namespace.object(Kind::OperatorCondition, old);
    let condition = namespace.objects.operator_conditions.get(old);
    let upgradeable = condition.and_then(|own| own.upgradeable.as_ref());
    let said = match upgradeable.filter(|own| own.status != "True") {
        Some(upgradeable) => &upgradeable.message,
        None => csv.details.message.as_deref().unwrap_or_default(),
    };
    let message = format!(
        "{} cannot replace {} while {object} is not `Upgradeable`: {}",
        Quoted(&csv.name),
        Quoted(old),
        Said(said)
    );
    let advice = if condition.is_some_and(|own| own.is_overridden) {
        "This is set in its `spec.overrides`. Remove the override to let the upgrade continue."
    } else {
        "The operator sets this condition itself: do what its message asks, or wait. Override it \
         in `spec.overrides` only if you know that the upgrade is safe."
    };
    Reason::new(Code::NotUpgradeable, message)
        .with_remedy(Remedy::new(advice).run(Kubectl::describe(&object)))
        .about([object, namespace.csv_object(old)])
}

/// Returns a notice if a CSV that runs would keep OLM from replacing it.
pub fn refuses_upgrades(namespace: &Namespace<'_>, csv: &ClusterServiceVersion) -> Option<Reason> {
    let condition = namespace
        .objects
        .operator_conditions
        .get(csv.name.as_str())?;
    let upgradeable = condition
        .upgradeable
        .as_ref()
        .filter(|own| own.status == "False")?;
    let object = namespace.object(Kind::OperatorCondition, &csv.name);
    let message = format!(
        "an upgrade would wait, since {object} is not `Upgradeable`: {}",
        Said(&upgradeable.message)
    );
    Some(
        Reason::new(Code::NotUpgradeable, message)
            .with_effect(Effect::Notice)
            .about([object]),
    )
}

/// Returns the CSV's `minKubeVersion` and the cluster's version, if the first is too high.
pub fn too_old_kubernetes(csv: &ClusterServiceVersion) -> Option<(&str, &str)> {
    let mut requirements = csv.details.unmet_requirements.iter();
    requirements.find_map(|requirement| kube_versions(&requirement.message))
}

fn unmet_requirements(namespace: &Namespace<'_>, csv: &ClusterServiceVersion) -> Reason {
    let name = Quoted(&csv.name);
    if let Some((minimum, cluster)) = too_old_kubernetes(csv) {
        let (minimum, cluster) = (Quoted(minimum), Quoted(cluster));
        let message =
            format!("{name} needs Kubernetes {minimum} or later, and the cluster has {cluster}");
        let advice = format!("OLM continues once Kubernetes is upgraded to {minimum}.");
        return Reason::new(Code::MinKubeVersion, message).with_remedy(Remedy::new(advice));
    }
    let crds = csv
        .details
        .unmet_requirements
        .iter()
        .filter(|own| own.kind == "CustomResourceDefinition");
    let crds = crds.map(|crd| ObjectRef::cluster_scoped(Kind::CustomResourceDefinition, &crd.name));
    let remedy = Remedy::new(
        "Provide what is missing, and OLM continues. The CSV's status has the details.",
    )
    .run(Kubectl::describe(&namespace.csv_object(&csv.name)));
    Reason::new(Code::RequirementsNotMet, lacking(csv))
        .about(crds)
        .with_remedy(remedy)
}

/// Says which requirements of a CSV are not met.
fn lacking(csv: &ClusterServiceVersion) -> String {
    const MAX_SHOWN: usize = 10;
    let describe = |requirement: &UnmetRequirement| {
        let state = match requirement.message.as_str() {
            "" => &requirement.status,
            message => message,
        };
        format!(
            "{} {} ({})",
            shown(&requirement.kind),
            Quoted(&requirement.name),
            Said(state)
        )
    };
    let unmet = &csv.details.unmet_requirements;
    let mut parts: Vec<String> = unmet.iter().take(MAX_SHOWN).map(describe).collect();
    if unmet.len() > MAX_SHOWN {
        parts.push(format!("{} more", unmet.len() - MAX_SHOWN));
    }
    match parts[..] {
        [] => in_olms_words(csv, csv.phase.as_deref().unwrap_or_default()),
        _ => format!(
            "{} is waiting for {}",
            Quoted(&csv.name),
            joined(&parts, "and")
        ),
    }
}
