//! How far OLM has come with the bundle that it chose last. This weighs the InstallPlan against the
//! CSVs, since a fault of one often shows in the other.

use super::{csv, deployments, install_plan};
use crate::model::names::{Quoted, listed};
use crate::model::version::parse_tolerant;
use crate::plan::cluster::Cluster;
use crate::plan::resolve::{ClusterServiceVersion, Error};
use crate::plan::status::code::Code;
use crate::plan::status::olm_v0::forecast::Forecast;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::operator::Operator;
use crate::plan::status::olm_v0::remedies::channel::other_channels;
use crate::plan::status::olm_v0::remedies::retry::reinstall;
use crate::plan::status::olm_v0::trial::Trial;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::Said;

/// The conditions of a Subscription that some reason accounts for.
const KNOWN_CONDITIONS: [&str; 11] = [
    "CatalogSourcesUnhealthy",
    "InstallPlanMissing",
    "InstallPlanPending",
    "InstallPlanFailed",
    "ResolutionFailed",
    "BundleUnpacking",
    "BundleUnpackFailed",
    "Deprecated",
    "PackageDeprecated",
    "ChannelDeprecated",
    "BundleDeprecated",
];

const KNOWN_STATES: [&str; 4] = [
    "AtLatestKnown",
    "UpgradePending",
    "UpgradeAvailable",
    "UpgradeFailed",
];

pub fn reasons<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
    forecast: &Forecast,
) -> Result<Vec<Reason>, Error> {
    let mut reasons = Vec::from_iter(install_plan::reason(namespace, operator, forecast)?);
    // A plan creates the CSV first, so until it completes the CSV lacks its CRDs and permissions.
    let is_plan_unfinished = !reasons.is_empty() && operator.awaited_csv().is_none();
    let older = operator.replaced_csvs.iter().copied();
    let unreplaced =
        older.filter(|csv| !matches!(csv.phase.as_deref(), Some("Replacing" | "Deleting")));
    for csv in operator.csv.into_iter().chain(unreplaced) {
        let Some(mut reason) = csv::reason(namespace, csv) else {
            continue;
        };
        match reason.code {
            Code::RequirementsNotMet if is_plan_unfinished => continue,
            Code::RequirementsNotMet if was_plan_cut_short(operator, csv) => {
                reason = install_plan::deleted(namespace, operator, reason)?;
            }
            Code::MinKubeVersion => {
                if let Some(other) = from_other_channel(namespace, operator, csv)? {
                    let wait = reason.remedy.map(|wait| wait.advice).unwrap_or_default();
                    reason.remedy = Some(other.after(&wait));
                }
            }
            Code::InProgress => reasons.extend(deployments::unseen(namespace, csv)),
            _ => {}
        }
        reasons.push(reason);
    }
    if reasons.is_empty() && !operator.replaced_csvs.is_empty() {
        let old = listed(operator.replaced_csvs.iter().map(|csv| csv.name.as_str()));
        reasons.push(Reason::new(
            Code::InProgress,
            format!("OLM has not yet removed the replaced {old}"),
        ));
    }
    reasons.extend(not_understood(operator));
    Ok(reasons)
}

/// OLM also deletes old plans that have completed. Then the CSV lacks nothing of its own bundle.
fn was_plan_cut_short(operator: &Operator<'_>, csv: &ClusterServiceVersion) -> bool {
    let mut unmet = csv.details.unmet_requirements.iter();
    let lacks_own_object = unmet.any(|requirement| {
        let group = requirement.name.split_once('.').map(|(_, group)| group);
        let is_own_crd = requirement.kind == "CustomResourceDefinition"
            && csv
                .owned_apis
                .iter()
                .any(|api| Some(api.group.as_str()) == group);
        is_own_crd || requirement.kind == "ServiceAccount"
    });
    operator.condition("InstallPlanMissing").is_some() && lacks_own_object
}

/// Tries the other channels for a head that runs on this Kubernetes, and is no older than what ran
/// before.
fn from_other_channel<'a>(
    namespace: &Namespace<'a>,
    operator: &Operator<'a>,
    csv: &ClusterServiceVersion,
) -> Result<Option<Remedy>, Error> {
    let (Some(package), Some((_, version))) = (&operator.package, csv::too_old_kubernetes(csv))
    else {
        return Ok(None);
    };
    let Ok(cluster) = Cluster::new(Some(version), None, Vec::new()) else {
        return Ok(None);
    };
    let older = operator.replaced_csvs.iter();
    let running = older
        .filter_map(|csv| parse_tolerant(csv.version.as_deref()?))
        .max();
    for (channel, head) in other_channels(operator, package) {
        if !head.has_csv || head.version.tolerant() < running.as_ref() {
            continue;
        }
        let mut trial = Trial::of(namespace, operator, package);
        trial.reinstall(None);
        trial.subscription.channel = Some(channel.name.clone());
        trial.cluster().kube_version = cluster.kube_version;
        if trial.steps_to_head()?.is_some() {
            let setting = format!("channel {} and no `startingCSV`", Quoted(&channel.name));
            let alternative = format!(
                "Or install {}, which runs on this cluster.",
                Quoted(&head.name)
            );
            return Ok(Some(
                reinstall(namespace, operator, &setting).after(&alternative),
            ));
        }
    }
    Ok(None)
}

/// Repeats what a Subscription reports that this program does not know.
fn not_understood(operator: &Operator<'_>) -> Vec<Reason> {
    let status = &operator.subscription.status;
    let mut messages = Vec::new();
    if let Some(state) = status
        .state
        .as_deref()
        .filter(|state| !KNOWN_STATES.contains(state))
    {
        messages.push(format!("its Subscription is in state {}", Quoted(state)));
    }
    for condition in &status.conditions.0 {
        if condition.status == "True" && !KNOWN_CONDITIONS.contains(&condition.kind.as_str()) {
            messages.push(format!(
                "its Subscription has the condition {}, with reason {}: {}",
                Quoted(&condition.kind),
                Quoted(&condition.reason),
                Said(&condition.message)
            ));
        }
    }
    let reason = |message| Reason::new(Code::UnknownState, message).about([operator.object()]);
    messages.into_iter().map(reason).collect()
}
