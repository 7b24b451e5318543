//! OperatorGroups: their number, their targets, and the APIs that they provide.

use serde_json::{Value, json};

use super::cluster::{
    Cluster, csv, group, install_modes, merged, phase, properties_of, subscription,
};
use crate::support::package;

const CSV: &str = "ClusterServiceVersion";

fn kiln() -> Cluster {
    Cluster::new(&[package("kiln", "1.0.0"), package("loom", "1.0.0")].concat())
        .running("kiln", "1.0.0")
}

#[test]
fn a_missing_group_is_created_with_a_mode_that_the_bundle_supports() {
    let mut catalog = package("kiln", "1.0.0");
    properties_of(&mut catalog, "kiln.v1.0.0")[1]["value"] = install_modes(&["AllNamespaces"]);
    Cluster::new(&catalog)
        .without("OperatorGroup")
        .with([group("lab", "other", &[]), subscription("kiln")])
        .row("kiln")
        .is("blocked", &["no-operator-group"])
        .advises(&[concat!(
            r#"printf %s '{"apiVersion":"operators.coreos.com/v1","kind":"OperatorGroup","#,
            r#""metadata":{"name":"shop"},"spec":{}}' | create -f -"#
        )]);
}

#[test]
fn a_state_without_groups_does_not_fail_an_operator_that_runs() {
    kiln()
        .without("OperatorGroup")
        .row("kiln")
        .is("current", &[]);
}

#[test]
fn of_several_groups_only_one_that_is_known_to_be_spare_is_deleted() {
    let cluster = kiln().with([group("shop", "extra", &[])]).patch(
        CSV,
        "kiln.v1.0.0",
        phase("Failed", "TooManyOperatorGroups", ""),
    );
    cluster
        .row("kiln")
        .is("blocked", &["too-many-operator-groups"])
        .says(&["`extra` and `own`"])
        .advises(&["get operatorgroups -o yaml"]);

    let member = json!({"metadata": {"annotations": {"olm.operatorGroup": "own"}}});
    cluster
        .patch(CSV, "kiln.v1.0.0", member)
        .row("kiln")
        .advises(&["delete operatorgroup extra"]);
}

#[test]
fn a_groups_targets_are_changed_only_for_an_operator_that_is_alone() {
    let cluster = kiln()
        .patch(
            CSV,
            "kiln.v1.0.0",
            phase("Failed", "UnsupportedOperatorGroup", "not supported"),
        )
        .patch(
            CSV,
            "kiln.v1.0.0",
            json!({"spec": install_modes(&["AllNamespaces"])}),
        );
    cluster.row("kiln").is("blocked", &["install-mode"]).advises(&[
        r#"patch operatorgroup own --type merge -p '{"spec":{"selector":null,"targetNamespaces":null}}'"#,
    ]);
    cluster
        .running("loom", "1.0.0")
        .row("kiln")
        .is("blocked", &["install-mode"])
        .advises(&[]);
}

#[test]
fn an_api_conflict_names_the_owner_whose_group_overlaps() {
    let owned = json!([{"name": "pots.example.com", "version": "v1", "kind": "Pot"}]);
    let owns = json!({"spec": {"customresourcedefinitions": {"owned": owned}}});
    let owner = |namespace: &str, target: &str| -> [Value; 2] {
        let provides =
            json!({"metadata": {"annotations": {"olm.providedAPIs": "Pot.v1.example.com"}}});
        let moved = json!({"metadata": {"namespace": namespace}});
        [
            merged(group(namespace, "theirs", &[target]), provides),
            merged(merged(csv("loom", "1.0.0"), owns.clone()), moved),
        ]
    };
    let row = kiln()
        .with(owner("lab", "shop"))
        .with(owner("far", "far"))
        .patch(CSV, "kiln.v1.0.0", owns.clone())
        .patch(
            CSV,
            "kiln.v1.0.0",
            phase("Failed", "InterOperatorGroupOwnerConflict", ""),
        )
        .row("kiln");
    row.is("blocked", &["api-conflict"])
        .says(&["`lab/loom.v1.0.0`", "`Pot` in `shop`"]);
    assert!(!row.0.to_string().contains("far/"), "{row:?}");
}
