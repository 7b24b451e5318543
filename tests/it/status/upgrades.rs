//! What lies ahead of an operator that runs: approvals, obstacles that only the catalog shows, and
//! notices.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::cluster::{
    Cluster, awaiting, condition, install_modes, plan, properties, properties_of, requires,
};
use crate::support::{package, package_with};

const CSV: &str = "ClusterServiceVersion";
const LINE: &str = "1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0";
const APPROVE: &str = r#"patch installplan install-1 --type merge -p '{"spec":{"approved":true}}'"#;
const TO_FAST: &str = r#"patch subscription kiln --type merge -p '{"spec":{"channel":"fast"}}'"#;

/// Makes a cluster on which the upgrade of `kiln` from 1.0.0 to 2.0.0 awaits approval.
fn awaiting_approval(catalog: &[Value]) -> Cluster {
    Cluster::new(catalog)
        .running("kiln", "1.0.0")
        .patch("Subscription", "kiln", awaiting("kiln.v2.0.0"))
        .with([plan(&["kiln.v2.0.0"], json!({"phase": "RequiresApproval"}))])
}

fn with_fast_channel() -> Vec<Value> {
    package_with(
        "kiln",
        &[
            ("stable", "1.0.0"),
            ("fast", "2.0.0 replaces 1.0.0"),
            ("apart", "3.0.0"),
        ],
    )
}

#[test]
fn a_plan_that_awaits_approval_names_the_neighbor_that_is_manual() {
    let row = awaiting_approval(&[package("kiln", LINE), package("loom", "1.0.0")].concat())
        .running("loom", "1.0.0")
        .patch(
            "Subscription",
            "loom",
            json!({"spec": {"installPlanApproval": "Manual"}}),
        )
        .row("kiln");
    row.is("behind", &["approval-pending"])
        .says(&["Subscription/shop/loom"])
        .advises(&[APPROVE]);
    assert_eq!(row.next(), ["2.0.0", "3.0.0"]);
    assert_eq!(row.0["latest"], "kiln.v3.0.0");
}

#[test]
fn a_pending_plan_comes_first_though_the_catalog_has_a_shorter_way() {
    let row = awaiting_approval(&package("kiln", &format!("{LINE} skipRange <3.0.0"))).row("kiln");
    assert_eq!(
        row.is("behind", &["approval-pending"]).next(),
        ["2.0.0", "3.0.0"]
    );
}

#[test]
fn a_pending_bundle_that_has_left_the_catalog_makes_the_rest_unsure() {
    awaiting_approval(&package("kiln", "3.0.0"))
        .row("kiln")
        .is("behind", &["approval-pending", "not-checked"]);
}

#[test]
fn approval_is_not_advised_for_a_bundle_that_cannot_run() {
    let mut catalog = package("kiln", LINE);
    properties_of(&mut catalog, "kiln.v2.0.0")[1]["value"]["minKubeVersion"] = json!("1.40.0");
    let rows = awaiting_approval(&catalog).rows(&["--kube-version", "1.33.0"]);
    assert_eq!(
        rows[0]
            .is("blocked", &["upgrade-cannot-run", "approval-pending"])
            .next(),
        ["2.0.0"]
    );
    assert_eq!(rows[0].0["reasons"][1]["commands"], json!([]));
}

#[test]
fn an_unsafe_crd_change_ahead_is_a_notice() {
    let mut catalog = package("kiln", LINE);
    for (version, served) in [("1.0.0", "v1"), ("2.0.0", "v1"), ("3.0.0", "v2")] {
        let name = format!("kiln.v{version}");
        let spec = install_modes(&["OwnNamespace"]);
        let csv = json!({"kind": CSV, "metadata": {"name": name}, "spec": spec});
        let crd = json!({
            "apiVersion": "apiextensions.k8s.io/v1",
            "kind": "CustomResourceDefinition",
            "metadata": {"name": "pots.example.com"},
            "spec": {"versions": [{"name": served, "served": true, "storage": true}]},
        });
        let properties = properties_of(&mut catalog, &name);
        properties.truncate(1);
        for manifest in [csv, crd] {
            let data = BASE64_STANDARD.encode(manifest.to_string());
            properties.push(json!({"type": "olm.bundle.object", "value": {"data": data}}));
        }
    }
    let row = awaiting_approval(&catalog).row("kiln");
    row.is("behind", &["approval-pending", "unsafe-crd-change"]);
    assert_eq!(
        row.0["reasons"][1]["objects"],
        json!(["CustomResourceDefinition/pots.example.com"])
    );
}

#[test]
fn an_upgrade_that_olm_has_not_planned_is_behind() {
    let row = Cluster::new(&package("kiln", LINE))
        .running("kiln", "1.0.0")
        .row("kiln");
    assert_eq!(
        row.is("behind", &["upgrade-available"]).next(),
        ["2.0.0", "3.0.0"]
    );
}

#[test]
fn a_missing_edge_blocks_though_olm_says_at_latest_known() {
    Cluster::new(&package("kiln", "3.0.0"))
        .running("kiln", "1.0.0")
        .row("kiln")
        .is("blocked", &["no-upgrade-edge"])
        .says(&["kiln.v1.0.0", "kiln.v3.0.0"]);
}

#[test]
fn a_neighbors_range_holds_back_an_upgrade_and_a_change_of_channel() {
    let holder = json!({"metadata": properties("loom", "1.0.0", &[requires("kiln", "<2.0.0")])});
    let rows = |kiln: Vec<Value>| {
        Cluster::new(&[kiln, package("loom", "1.0.0")].concat())
            .running("kiln", "1.0.0")
            .running("loom", "1.0.0")
            .patch(CSV, "loom.v1.0.0", holder.clone())
            .rows(&[])
    };
    let held = rows(package("kiln", LINE));
    held[0]
        .is("blocked", &["held-back"])
        .says(&["loom.v1.0.0", "kiln.v2.0.0"]);
    held[1].is("current", &[]);
    rows(with_fast_channel())[0].is("current", &[]);
}

#[test]
fn a_newer_channel_is_told_only_if_it_can_be_reached() {
    let row = Cluster::new(&with_fast_channel())
        .running("kiln", "1.0.0")
        .row("kiln");
    row.is("current", &["newer-channel"]).advises(&[TO_FAST]);
    assert!(!row.0.to_string().contains("apart"), "{row:?}");
}

#[test]
fn a_deprecation_comes_from_the_catalog_or_else_from_olm() {
    let notice =
        json!({"reference": {"schema": "olm.channel", "name": "stable"}, "message": "Use fast."});
    let mut catalog = with_fast_channel();
    catalog.push(json!({"schema": "olm.deprecations", "package": "kiln", "entries": [notice]}));
    Cluster::new(&catalog)
        .running("kiln", "1.0.0")
        .row("kiln")
        .is("current", &["deprecated-channel"])
        .advises(&[TO_FAST]);

    Cluster::without_catalog()
        .running("kiln", "1.0.0")
        .patch(
            "Subscription",
            "kiln",
            condition("BundleDeprecated", "", "Unsafe."),
        )
        .row("kiln")
        .is("current", &["catalog-not-read", "deprecated-bundle"]);
}

#[test]
fn an_openshift_limit_is_told_unless_it_allows_the_next_release() {
    let limit = json!({"type": "olm.maxOpenShiftVersion", "value": 4.19});
    let cluster = Cluster::new(&with_fast_channel())
        .running("kiln", "1.0.0")
        .patch(
            CSV,
            "kiln.v1.0.0",
            json!({"metadata": properties("kiln", "1.0.0", &[limit])}),
        );
    cluster
        .row("kiln")
        .is("current", &["max-openshift-version"])
        .says(&["beyond 4.19"])
        .advises(&[TO_FAST]);
    let at = |release| cluster.rows(&["--openshift-version", release]).remove(0);
    at("4.19")
        .is("current", &["max-openshift-version"])
        .says(&["upgrade to 4.20"]);
    at("4.18").is("current", &["newer-channel"]);
}
