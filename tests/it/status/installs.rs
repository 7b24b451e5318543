//! InstallPlans, CSVs and Deployments that have not come to an end, and CSVs that are left over.

use serde_json::{Value, json};

use super::cluster::{
    Cluster, awaiting, condition, csv, merged, object, phase, plan, subscription, unsatisfiable,
};
use crate::support::package;

const CSV: &str = "ClusterServiceVersion";
const LINE: &str = "1.0.0; 2.0.0 replaces 1.0.0";

const REINSTALL: [&str; 4] = [
    "get subscription kiln -o yaml",
    "delete subscription kiln",
    "delete clusterserviceversion kiln.v2.0.0",
    "delete clusterserviceversion kiln.v1.0.0",
];

/// Makes a namespace in which `kiln` is being upgraded, beside `loom`. OLM then calls the old CSV
/// an orphan.
fn upgrading(entries: &str, new_status: Value) -> Cluster {
    let orphan = unsatisfiable(
        "clusterserviceversion kiln.v1.0.0 exists and is not referenced by a subscription, \
         subscription kiln exists",
    );
    Cluster::new(&[package("kiln", entries), package("loom", "1.0.0")].concat())
        .running("kiln", "2.0.0")
        .running("loom", "1.0.0")
        .with([merged(
            csv("kiln", "1.0.0"),
            phase("Replacing", "BeingReplaced", ""),
        )])
        .patch(
            CSV,
            "kiln.v2.0.0",
            merged(new_status, json!({"spec": {"replaces": "kiln.v1.0.0"}})),
        )
        .patch("Subscription", "kiln", orphan.clone())
        .patch("Subscription", "loom", orphan)
}

fn deployment(conditions: Value) -> Value {
    let owned = json!({"metadata": {"labels": {"olm.owner.kind": CSV}}});
    object("Deployment", "shop", "manager", merged(owned, conditions))
}

fn lacking(kind: &str, name: &str, message: &str) -> Value {
    let unmet =
        json!([{"kind": kind, "name": name, "status": "PresentNotSatisfied", "message": message}]);
    let owned = json!([{"name": "pots.example.com", "version": "v1", "kind": "Pot"}]);
    let fields = json!({
        "spec": {"customresourcedefinitions": {"owned": owned}},
        "status": {"requirementStatus": unmet},
    });
    merged(phase("Pending", "RequirementsNotMet", ""), fields)
}

fn lacking_own_crd() -> Value {
    lacking(
        "CustomResourceDefinition",
        "pots.example.com",
        "CRD version not served",
    )
}

fn failed_plan(message: &str) -> Value {
    plan(
        &["kiln.v2.0.0"],
        json!({"phase": "Failed", "message": message}),
    )
}

#[test]
fn an_upgrade_under_way_is_no_orphan_and_blocks_nobody() {
    let rolling = condition("Progressing", "NewReplicaSetCreated", "");
    let cluster = upgrading(LINE, phase("Installing", "InstallWaiting", ""));
    cluster
        .row("kiln")
        .is("behind", &["in-progress", "not-checked"]);

    let rows = cluster.with([deployment(rolling)]).rows(&[]);
    assert_eq!(rows.len(), 2);
    rows[0].is("behind", &["in-progress"]);
    rows[1].is("current", &[]);
}

#[test]
fn a_hung_upgrade_is_explained_by_its_deployment_and_blocks_its_neighbors() {
    let refused = condition("ReplicaFailure", "FailedCreate", "exceeded quota");
    let cluster = upgrading(LINE, phase("Installing", "InstallWaiting", ""));
    let rows = cluster.with([deployment(refused)]).rows(&[]);
    rows[0]
        .is("blocked", &["deployment-failed"])
        .says(&["Deployment/shop/manager", "exceeded quota"]);
    rows[1]
        .is("blocked", &["blocked-by-neighbor"])
        .says(&["exceeded quota"]);
}

#[test]
fn under_fail_forward_a_failed_upgrade_has_a_next_one() {
    let resolved = json!({"status": {"conditions": []}});
    let rows = upgrading(
        &format!("{LINE}; 3.0.0 replaces 2.0.0"),
        phase("Failed", "InstallComponentFailed", "no"),
    )
    .patch(
        "OperatorGroup",
        "own",
        json!({"spec": {"upgradeStrategy": "TechPreviewUnsafeFailForward"}}),
    )
    .patch("Subscription", "kiln", resolved.clone())
    .patch("Subscription", "loom", resolved)
    .rows(&[]);
    assert_eq!(rows[0].is("blocked", &["csv-failed"]).next(), ["3.0.0"]);
    rows[1].is("current", &[]);
}

#[test]
fn a_failed_plan_is_the_cause_of_its_csvs_unmet_requirements() {
    let failure = failed_plan(
        "risk of data loss updating \"pots.example.com\": new CRD removes version v1beta1 that is \
         listed as a stored version on the existing CRD",
    );
    let row = |entries| {
        upgrading(entries, lacking_own_crd())
            .with([failure.clone()])
            .row("kiln")
    };
    row(LINE)
        .is("blocked", &["crd-data-loss"])
        .says(&[
            "CustomResourceDefinition/pots.example.com",
            "`v1beta1`",
            "`startingCSV` `kiln.v2.0.0`",
        ])
        .advises(&REINSTALL);
    row("3.0.0")
        .is("blocked", &["crd-data-loss"])
        .says(&["Do not delete"])
        .advises(&[]);
}

#[test]
fn a_failed_plan_whose_csv_does_not_exist_is_only_deleted() {
    let cluster = Cluster::new(&package("kiln", LINE))
        .running("kiln", "1.0.0")
        .patch("Subscription", "kiln", awaiting("kiln.v2.0.0"))
        .with([failed_plan("refused")]);
    cluster
        .row("kiln")
        .is("blocked", &["install-plan-failed"])
        .advises(&["delete installplan install-1"]);

    // Such a Subscription would then look for the deleted plan for ever.
    let generated = json!({"metadata": {"annotations": {"olm.generated-by": "install-1"}}});
    let row = cluster.patch("Subscription", "kiln", generated).row("kiln");
    row.advises(&[REINSTALL[0], REINSTALL[1], REINSTALL[3]]);
}

#[test]
fn a_deleted_plan_is_blamed_only_for_what_it_should_have_created() {
    let deleted = condition("InstallPlanMissing", "ReferencedInstallPlanNotFound", "");
    let row = |status| {
        upgrading(LINE, status)
            .patch("Subscription", "kiln", deleted.clone())
            .row("kiln")
    };
    row(lacking_own_crd())
        .is("blocked", &["install-plan-missing"])
        .advises(&REINSTALL);
    row(lacking(
        "CustomResourceDefinition",
        "mugs.other.org",
        "CRD is not present",
    ))
    .is("blocked", &["requirements-not-met"])
    .says(&["mugs.other.org"]);
}

#[test]
fn a_csv_that_waits_names_the_kubernetes_or_the_condition_that_it_waits_for() {
    let too_old =
        "CSV version requirement not met: minKubeVersion (1.40.0) > server version (1.33.1)";
    upgrading(LINE, lacking(CSV, "kiln.v2.0.0", too_old))
        .row("kiln")
        .is("blocked", &["min-kube-version"])
        .says(&["`1.40.0`", "`1.33.1`"]);

    let refusal = json!([{"type": "Upgradeable", "status": "False", "message": "migrating"}]);
    upgrading(
        LINE,
        phase("Pending", "OperatorConditionNotUpgradeable", ""),
    )
    .with([object(
        "OperatorCondition",
        "shop",
        "kiln.v1.0.0",
        json!({"status": {"conditions": refusal}}),
    )])
    .row("kiln")
    .is("blocked", &["not-upgradeable"])
    .says(&["OperatorCondition/shop/kiln.v1.0.0", "migrating"]);
}

#[test]
fn a_deleted_csv_is_not_reinstalled_at_another_version() {
    let cluster = Cluster::new(&package("kiln", LINE))
        .running("kiln", "1.0.0")
        .without(CSV);
    cluster.row("kiln").is("current", &["not-checked"]);
    cluster
        .patch("Subscription", "kiln", awaiting("kiln.v1.0.0"))
        .with([plan(&["kiln.v1.0.0"], json!({"phase": "Complete"}))])
        .row("kiln")
        .is("blocked", &["csv-missing"])
        .says(&["`startingCSV` `kiln.v1.0.0`"])
        .advises(&REINSTALL[..2]);
}

#[test]
fn only_the_unpack_job_of_the_wanted_image_is_deleted() {
    let job = |name: &str, image: &str| {
        let pull = json!([{"name": "pull", "command": ["/util/cpb", "/bundle"], "image": image}]);
        let spec = json!({"spec": {"template": {"spec": {"initContainers": pull}}}});
        object(
            "Job",
            "olm",
            name,
            merged(spec, condition("Failed", "DeadlineExceeded", "")),
        )
    };
    let failed = condition(
        "BundleUnpackFailed",
        "BundleUnpackFailed",
        "Bundle unpacking failed",
    );
    let cluster = Cluster::new(&package("kiln", LINE)).with([merged(subscription("kiln"), failed)]);
    let image = "registry.example.com/kiln:v2.0.0";
    cluster
        .row("kiln")
        .is("blocked", &["unpack-failed"])
        .says(&[image])
        .advises(&[]);
    cluster
        .with([
            job("ours", image),
            job("theirs", "registry.example.com/loom:v1.0.0"),
        ])
        .row("kiln")
        .advises(&["kubectl -n olm delete job ours"]);
}

#[test]
fn an_orphan_is_deleted_only_if_a_catalog_can_install_it_again() {
    let row = |version: &str| {
        Cluster::new(&[package("kiln", LINE), package("loom", "1.0.0")].concat())
            .running("loom", "1.0.0")
            .with([csv("kiln", version)])
            .row(&format!("kiln.v{version}"))
    };
    row("1.0.0")
        .is("blocked", &["no-subscription"])
        .advises(&[REINSTALL[3]]);
    row("0.5.0")
        .is("blocked", &["no-subscription"])
        .advises(&[]);
}

#[test]
fn a_leftover_csv_belongs_to_the_row_of_its_packages_subscription() {
    let rows = Cluster::new(&package("kiln", LINE))
        .with([subscription("kiln"), csv("kiln", "1.0.0")])
        .rows(&[]);
    assert_eq!(rows.len(), 1);
    rows[0]
        .is("blocked", &["leftover-csv"])
        .says(&["then installs `kiln.v2.0.0`"])
        .advises(&[REINSTALL[3]]);
}

#[test]
fn copies_have_no_row_and_olms_package_server_needs_no_subscription() {
    let owned = json!([{"group": "packages.operators.coreos.com", "version": "v1", "kind": "PackageManifest"}]);
    let fields = json!({"spec": {"apiservicedefinitions": {"owned": owned}}, "status": {"phase": "Succeeded"}});
    let copy = merged(csv("kiln", "1.0.0"), phase("Succeeded", "Copied", ""));
    let rows = Cluster::without_catalog()
        .with([object(CSV, "olm", "packageserver", fields), copy])
        .rows(&[]);
    assert_eq!(rows.len(), 1);
    rows[0].is("current", &[]);
}

#[test]
fn what_is_not_understood_is_never_current() {
    let cluster = || Cluster::new(&package("kiln", "1.0.0")).running("kiln", "1.0.0");
    for (kind, name, patch) in [
        (CSV, "kiln.v1.0.0", phase("Frozen", "Cold", "novel words")),
        (CSV, "kiln.v1.0.0", phase("Pending", "Cold", "novel words")),
        (
            "Subscription",
            "kiln",
            condition("Frozen", "Cold", "novel words"),
        ),
        (
            "Subscription",
            "kiln",
            json!({"status": {"state": "novel words"}}),
        ),
    ] {
        cluster()
            .patch(kind, name, patch)
            .row("kiln")
            .is("blocked", &["unknown-state"])
            .says(&["novel words"]);
    }
}
