//! `status --olm-v1`, which says whether the operator of each Subscription could move to OLM v1.

use serde_json::{Value, json};

use super::set_install_mode;
use crate::curate::column;
use crate::support::{Folder, Outcome, package, run};

/// Makes a catalog in which versions 1.0.0 and 2.0.0 of `kiln` have these install modes.
fn catalog(old_mode: &str, new_mode: &str) -> Vec<Value> {
    let mut documents = package("kiln", "1.0.0; 2.0.0 replaces 1.0.0");
    set_install_mode(&mut documents, "kiln.v1.0.0", old_mode);
    set_install_mode(&mut documents, "kiln.v2.0.0", new_mode);
    documents
}

/// Makes the Subscription, the CSV and the OperatorGroup of a running `kiln` 1.0.0.
fn operator(namespace: &str) -> [Value; 3] {
    let subscription = json!({
        "kind": "Subscription",
        "metadata": {"name": "kiln", "namespace": namespace},
        "spec": {"name": "kiln", "channel": "stable", "source": "main", "sourceNamespace": "olm"},
        "status": {"installedCSV": "kiln.v1.0.0", "currentCSV": "kiln.v1.0.0"},
    });
    let owned = json!([{"name": "kilns.example.com", "version": "v1", "kind": "Kiln"}]);
    let csv = json!({
        "kind": "ClusterServiceVersion",
        "metadata": {"name": "kiln.v1.0.0", "namespace": namespace},
        "spec": {"version": "1.0.0", "customresourcedefinitions": {"owned": owned}},
        "status": {"phase": "Succeeded"},
    });
    let group =
        json!({"kind": "OperatorGroup", "metadata": {"name": "group", "namespace": namespace}});
    [subscription, csv, group]
}

fn status(objects: &[Value], content: Option<&[Value]>, flags: &[&str]) -> Outcome {
    let folder = Folder::new();
    folder.write_json("state.json", objects);
    let state = format!("--state={}/state.json", folder.arg());
    let catalog = format!("--catalog=olm/main={}/main", folder.arg());
    let mut arguments = vec!["status", "-A", "--global-namespace=olm", &state];
    if let Some(content) = content {
        folder.write_json("main/catalog.json", content);
        arguments.push(&catalog);
    }
    run(&[&arguments, flags].concat())
}

/// Returns the `olmV1` of the first Subscription.
fn migration(objects: &[Value], content: Option<&[Value]>) -> Value {
    let report = status(objects, content, &["--olm-v1", "-o", "json"]).json();
    let mut rows = report["operators"].as_array().unwrap().iter();
    rows.find(|row| row["kind"] == "Subscription").unwrap()["olmV1"].clone()
}

fn codes_with_effect<'a>(migration: &'a Value, effect: &str) -> Vec<&'a str> {
    let reasons = migration["reasons"].as_array().unwrap().iter();
    let reasons = reasons.filter(|reason| reason["effect"] == effect);
    reasons
        .map(|reason| reason["code"].as_str().unwrap())
        .collect()
}

#[test]
fn the_flag_adds_a_verdict_and_changes_nothing_else() {
    let objects = operator("shop");
    let content = catalog("OwnNamespace", "AllNamespaces");
    let plain = status(&objects, Some(&content), &["-o", "json"]);
    let judged = status(&objects, Some(&content), &["-o", "json", "--olm-v1"]);
    assert_eq!(judged.code, plain.code);
    let mut report = judged.json();
    let row = report["operators"][0].as_object_mut().unwrap();
    assert_eq!(row.remove("olmV1").unwrap()["verdict"], "refused");
    assert_eq!(report, plain.json());
}

#[test]
fn a_refused_bundle_is_to_be_upgraded_first_if_the_latest_is_supported() {
    let content = catalog("OwnNamespace", "AllNamespaces");
    let text = status(&operator("shop"), Some(&content), &["--olm-v1"]).stdout;
    assert!(text.contains("refused: lacks AllNamespaces\n"), "{text}");
    let expected = "\
shop/kiln cannot move to OLM v1: `kiln.v1.0.0`: OLM v1 cannot install it, because it does not support the install mode AllNamespaces. [olm-v1-install-mode]
  Upgrade it first: OLM v1 supports 2.0.0.
";
    assert!(text.contains(expected), "{text}");
}

#[test]
fn a_refused_latest_bundle_is_a_notice() {
    let content = catalog("AllNamespaces", "OwnNamespace");
    let migration = migration(&operator("shop"), Some(&content));
    assert_eq!(migration["verdict"], "supported");
    assert_eq!(
        codes_with_effect(&migration, "notice"),
        ["olm-v1-install-mode"]
    );
}

#[test]
fn without_the_catalog_the_csv_can_show_a_refusal_but_never_support() {
    let verdict = |mode: &str| {
        let mut objects = operator("shop");
        objects[1]["spec"]["installModes"] = json!([{"type": mode, "supported": true}]);
        migration(&objects, None)["verdict"].clone()
    };
    assert_eq!(verdict("OwnNamespace"), "refused");
    assert_eq!(verdict("AllNamespaces"), "unknown");
}

#[test]
fn a_second_installation_and_a_dependent_prevent_the_move() {
    let mut objects = [operator("shop"), operator("yard")].concat();
    let owned = objects[1]["spec"]["customresourcedefinitions"]["owned"].clone();
    objects.push(json!({
        "kind": "ClusterServiceVersion",
        "metadata": {"name": "potter.v1.0.0", "namespace": "shop"},
        "spec": {"version": "1.0.0", "customresourcedefinitions": {"required": owned}},
    }));
    let migration = migration(&objects, Some(&catalog("AllNamespaces", "AllNamespaces")));
    assert_eq!(migration["verdict"], "refused");
    assert_eq!(
        codes_with_effect(&migration, "blocked"),
        ["olm-v1-several-installs", "olm-v1-required-by-others"]
    );
    assert!(column(&migration["reasons"], "message")[1].contains("`potter.v1.0.0`"));
}

#[test]
fn settings_that_olm_v1_lacks_are_notices() {
    let mut objects = operator("shop");
    objects[0]["spec"]["installPlanApproval"] = "Manual".into();
    objects[0]["spec"]["config"] = json!({"nodeSelector": {"disk": "ssd"}});
    objects[2]["spec"] = json!({"targetNamespaces": ["shop"]});
    let migration = migration(&objects, Some(&catalog("AllNamespaces", "AllNamespaces")));
    assert_eq!(migration["verdict"], "supported");
    assert_eq!(
        codes_with_effect(&migration, "notice"),
        [
            "olm-v1-all-namespaces",
            "olm-v1-no-approval",
            "olm-v1-no-config"
        ]
    );
}
