//! Decodes what objects report of OLM's progress, which the resolver does not read.

use serde_json::Value;

use super::fields::{conditions, items, name_of, text};
use crate::plan::reported::{
    CatalogHealth, CatalogSourceDetails, CsvDetails, Deployment, InstallPlan, OperatorCondition,
    SubscriptionStatus, UnmetRequirement, UnpackJob,
};

const UPGRADEABLE: &str = "Upgradeable";

/// The statuses of a CSV's requirement that is met.
const MET: [&str; 2] = ["Present", "DeploymentFound"];

pub fn subscription_status(subscription: &Value) -> SubscriptionStatus {
    let status = &subscription["status"];
    let health = |item: &Value| {
        Some(CatalogHealth {
            namespace: text(&item["catalogSourceRef"]["namespace"])?,
            name: text(&item["catalogSourceRef"]["name"])?,
            is_healthy: item["healthy"] == true,
        })
    };
    let catalogs = items(&status["catalogHealth"]);
    SubscriptionStatus {
        state: text(&status["state"]),
        install_plan: text(&status["installPlanRef"]["name"]),
        conditions: conditions(&status["conditions"]),
        generated_by: text(&subscription["metadata"]["annotations"]["olm.generated-by"]),
        visible_catalogs: catalogs.iter().filter_map(health).collect(),
    }
}

pub fn csv_details(csv: &Value) -> CsvDetails {
    let spec = &csv["spec"];
    let status = &csv["status"];
    CsvDetails {
        reason: text(&status["reason"]),
        message: text(&status["message"]),
        unmet_requirements: items(&status["requirementStatus"])
            .iter()
            .filter(|requirement| !MET.iter().any(|met| requirement["status"] == *met))
            .map(unmet_requirement)
            .collect(),
        deployments: items(&spec["install"]["spec"]["deployments"])
            .iter()
            .filter_map(|deployment| text(&deployment["name"]))
            .collect(),
        images: images(spec),
        install_modes: items(&spec["installModes"])
            .iter()
            .filter(|mode| mode["supported"] == true)
            .filter_map(|mode| text(&mode["type"]))
            .collect(),
        operator_group: text(&csv["metadata"]["annotations"]["olm.operatorGroup"]),
        is_terminating: !csv["metadata"]["deletionTimestamp"].is_null(),
    }
}

fn images(csv_spec: &Value) -> Vec<String> {
    let mut lists = vec![&csv_spec["relatedImages"]];
    for deployment in items(&csv_spec["install"]["spec"]["deployments"]) {
        let pod = &deployment["spec"]["template"]["spec"];
        lists.extend([&pod["initContainers"], &pod["containers"]]);
    }
    let users = lists.into_iter().flat_map(items);
    users.filter_map(|user| text(&user["image"])).collect()
}

fn unmet_requirement(requirement: &Value) -> UnmetRequirement {
    UnmetRequirement {
        kind: text(&requirement["kind"]).unwrap_or_default(),
        name: text(&requirement["name"]).unwrap_or_default(),
        status: text(&requirement["status"]).unwrap_or_default(),
        message: text(&requirement["message"]).unwrap_or_default(),
    }
}

pub fn catalog_source_details(source: &Value) -> CatalogSourceDetails {
    CatalogSourceDetails {
        image: text(&source["spec"]["image"]),
        address: text(&source["spec"]["address"]),
        config_map: text(&source["spec"]["configMap"]),
        connection_state: text(&source["status"]["connectionState"]["lastObservedState"]),
        message: text(&source["status"]["message"]),
    }
}

pub fn install_plan(plan: &Value) -> InstallPlan {
    let csvs = items(&plan["spec"]["clusterServiceVersionNames"]);
    InstallPlan {
        name: name_of(plan),
        csvs: csvs.iter().filter_map(text).collect(),
        is_approved: plan["spec"]["approved"] == true,
        phase: text(&plan["status"]["phase"]),
        message: text(&plan["status"]["message"]),
        conditions: conditions(&plan["status"]["conditions"]),
    }
}

pub fn operator_condition(object: &Value) -> OperatorCondition {
    let overrides = conditions(&object["spec"]["overrides"]);
    let reported = conditions(&object["status"]["conditions"]);
    let overridden = overrides.get(UPGRADEABLE);
    OperatorCondition {
        name: name_of(object),
        upgradeable: overridden.or(reported.get(UPGRADEABLE)).cloned(),
        is_overridden: overridden.is_some(),
    }
}

/// Returns `None` for any other Job. OLM's have an init container `pull` that runs `cpb` in the
/// bundle's image.
pub fn unpack_job(job: &Value) -> Option<UnpackJob> {
    let containers = items(&job["spec"]["template"]["spec"]["initContainers"]);
    let pull = containers
        .iter()
        .find(|container| container["name"] == "pull" && container["command"][0] == "/util/cpb")?;
    Some(UnpackJob {
        name: name_of(job),
        bundle_image: text(&pull["image"])?,
        conditions: conditions(&job["status"]["conditions"]),
    })
}

/// Returns `None` for a Deployment that no CSV owns.
pub fn deployment(object: &Value) -> Option<Deployment> {
    let is_owned = object["metadata"]["labels"]["olm.owner.kind"] == "ClusterServiceVersion";
    is_owned.then(|| Deployment {
        name: name_of(object),
        conditions: conditions(&object["status"]["conditions"]),
    })
}
