//! The warnings about what a valid catalog does to a cluster.

use base64::prelude::*;
use serde_json::{Value, json};

use super::{check, check_with, sound};
use crate::support::{Folder, findings, package, run, yaml};

fn report(documents: &[Value], args: &[&str]) -> Value {
    let folder = Folder::of(documents);
    run(&[&["validate", folder.arg(), "-o", "json"], args].concat()).json()
}

fn text<'a>(report: &'a Value, index: usize, key: &str) -> &'a str {
    report["findings"][index][key].as_str().unwrap()
}

fn with_head_property(kind: &str, value: Value) -> Vec<Value> {
    let mut documents = sound();
    let properties = documents[3]["properties"].as_array_mut().unwrap();
    properties.push(json!({"type": kind, "value": value}));
    documents
}

#[test]
fn an_entry_whose_only_successor_is_skipped_is_named() {
    let entries = "1.0.0; 1.1.0 skips 1.0.0; 2.0.0 replaces 1.1.0 skips 1.1.0";
    let documents = package("a", entries);
    check(&documents, &["head-unreachable:2"]);
    let report = report(&documents, &[]);
    assert!(text(&report, 0, "message").starts_with("a cluster that runs `a.v1.0.0` never"));
    assert!(text(&report, 0, "message").ends_with("`a.v2.0.0` skips it"));
    assert_eq!(
        text(&report, 0, "hint"),
        "add `a.v1.0.0` to `skips` of `a.v2.0.0`"
    );
    check(&package("a", &format!("{entries} skips 1.0.0")), &[]);
    check(&package("a", &format!("{entries} skipRange <2.0.0")), &[]);
}

#[test]
fn an_entry_that_is_newer_than_the_head_is_not_told_to_move_to_it() {
    let entries = "3.0.0; 3.1.0 skips 3.0.0; 2.0.0 skips 3.1.0";
    let report = report(&package("a", entries), &[]);
    assert_eq!(text(&report, 0, "code"), "head-unreachable");
    assert!(text(&report, 0, "hint").starts_with("after `a.v2.0.0`, publish"));
    assert_eq!(text(&report, 1, "code"), "downgrade");
}

#[test]
fn nothing_gets_to_a_head_that_olm_never_installs() {
    let documents = with_head_property("olm.deprecated", json!({}));
    check(&documents, &["head-unreachable:2"]);
}

#[test]
fn an_edge_from_a_higher_version_is_a_downgrade() {
    let graph = |entries, expected: &[&str]| check(&package("a", entries), expected);
    graph("2.0.0; 1.0.0 replaces 2.0.0", &["downgrade:2"]);
    graph("2.0.0; 1.0.0 skips 2.0.0", &["downgrade:2"]);
    graph("1.0.0; 1.0.0-1 replaces 1.0.0", &["downgrade:2"]);
    graph("1.0.0+2; 1.0.0+10 replaces 1.0.0+2", &[]);
}

#[test]
fn a_requirement_that_aborts_olm() {
    let constraint = |value, expected: &[&str]| {
        check(&with_head_property("olm.constraint", value), expected);
    };
    let malformed = &["malformed-constraint:4"];
    let required = |key: &str, range| json!({"package": {key: "a", "versionRange": range}});
    constraint(required("packageName", ">=1.0.0"), &[]);
    constraint(required("name", ">=1.0.0"), malformed);
    let nested = json!({"any": {"constraints": [required("packageName", "^1")]}});
    constraint(nested, malformed);
    constraint(json!({"cel": {"rule": "size(properties) > 0"}}), &[]);
    constraint(json!({"cel": {"rule": "size(properties)"}}), malformed);
    let label = with_head_property("olm.label.required", json!({"label": 7}));
    check(&label, malformed);
}

#[test]
fn an_openshift_limit_that_blocks_every_upgrade() {
    let limit = |value| with_head_property("olm.maxOpenShiftVersion", value);
    for valid in [json!("4.16"), json!(4.16), json!("v4.16.0")] {
        check(&limit(valid), &[]);
    }
    for invalid in ["4.9.*", "4.16.1", ""] {
        check(&limit(json!(invalid)), &["invalid-max-openshift-version:4"]);
    }
}

#[test]
fn a_near_miss_of_an_annotation() {
    let annotated = |annotations, expected: &[&str]| {
        check_with("/3/properties/1/value/annotations", annotations, expected);
    };
    for key in [
        "olm.skiprange",
        "olm.skipRelease",
        "olm.propertes",
        "olm.maxOpenShiftVersion",
    ] {
        annotated(json!({key: "x"}), &["misspelt-annotation:4"]);
    }
    annotated(json!({"olm.skipRange": "x", "olm.skiprange": "x"}), &[]);
    annotated(json!({"olm.operatorGroup": "x", "alm-examples": "x"}), &[]);
}

fn csv_with_env(value: Value) -> Value {
    let pod = json!({"containers": [{"env": [{"name": "PORT", "value": value}]}]});
    let deployment = json!({"spec": {"template": {"spec": pod}}});
    json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": "a.v1.1.0"},
        "spec": {"version": "1.1.0", "install": {"spec": {"deployments": [deployment]}}},
    })
}

#[test]
fn a_value_of_the_wrong_type_in_an_embedded_csv() {
    let embedding = |value| {
        let data = BASE64_STANDARD.encode(csv_with_env(value).to_string());
        with_head_property("olm.bundle.object", json!({"data": data}))
    };
    check(&embedding(json!("8080")), &[]);
    check(&embedding(json!(8080)), &["csv-wrong-type:4"]);
}

#[test]
fn a_fault_in_the_csv_of_a_bundle_folder_is_reported_once_at_its_line() {
    let folder = Folder::new();
    let annotations = "annotations:
  operators.operatorframework.io.bundle.package.v1: a
  operators.operatorframework.io.bundle.channels.v1: stable\n";
    folder
        .write("metadata/annotations.yaml", annotations)
        .write("manifests/csv.yaml", yaml(&[csv_with_env(json!(true))]));
    assert_eq!(findings(&folder), ["csv-wrong-type manifests/csv.yaml:4"]);
}

#[test]
fn a_head_is_held_against_the_version_of_the_cluster() {
    let mut documents = with_head_property("olm.maxOpenShiftVersion", json!("4.18"));
    documents[2]["properties"][1]["value"]["minKubeVersion"] = "1.99.0".into();
    documents[3]["properties"][1]["value"]["minKubeVersion"] = "1.30.0".into();
    let codes = |args: &[&str]| -> Vec<Value> {
        let report = report(&documents, args);
        let findings = report["findings"].as_array().unwrap();
        findings.iter().map(|found| found["code"].clone()).collect()
    };
    assert_eq!(codes(&[]), [""; 0]);
    assert_eq!(codes(&["--kube-version", "1.29"]), ["head-cannot-run"]);
    assert_eq!(codes(&["--openshift-version", "4.16"]), ["head-cannot-run"]);
    assert_eq!(codes(&["--openshift-version", "4.18"]), [""; 0]);
    assert_eq!(
        codes(&["--openshift-version", "4.19"]),
        ["head-unsupported"]
    );

    let unchecked = &report(&documents, &["--kube-version", "1.30"])["unchecked"];
    assert!(unchecked[0].as_str().unwrap().starts_with("removed APIs"));
}
