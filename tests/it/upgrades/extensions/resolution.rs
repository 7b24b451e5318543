//! Which bundles OLM v1 installs, and from which catalog.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use super::{Cluster, THREE_VERSIONS, priority, with_deprecated};
use crate::curate::{column, give};
use crate::support::{Folder, bundle, package, run};
use crate::upgrades::set_install_mode;

#[test]
fn an_upgrade_takes_one_edge_at_a_time() {
    let cluster = Cluster::new(Some("1.0.0"), json!({})).with_main(THREE_VERSIONS);
    assert_eq!(
        cluster.summary(),
        "behind in-progress: 2.0.0@main 3.0.0@main"
    );
    let row = cluster.row();
    assert_eq!(row["namespace"], "shop");
    assert_eq!(row["installed"], "kiln.v1.0.0");
    assert_eq!(row["latest"], "kiln.v3.0.0");
}

#[test]
fn a_first_install_and_a_self_certified_upgrade_need_no_edge() {
    let first = Cluster::new(None, json!({"version": "<3"})).with_main(THREE_VERSIONS);
    assert_eq!(first.summary(), "behind in-progress: 2.0.0@main");

    let filter = json!({"upgradeConstraintPolicy": "SelfCertified", "version": "1.0.0"});
    let down = Cluster::new(Some("3.0.0"), filter).with_main(THREE_VERSIONS);
    assert_eq!(down.summary(), "behind in-progress: 1.0.0@main");
    assert!(
        down.status(&["-A"])
            .stdout
            .contains("downgrades it to 1.0.0")
    );
}

#[test]
fn a_bundle_in_no_channel_counts_only_if_no_channel_is_named() {
    let content = [package("kiln", "1.0.0"), vec![bundle("kiln", "2.0.0")]].concat();
    let summary = |filter| {
        let cluster = Cluster::new(None, filter);
        cluster
            .with_catalog("main", json!({}), content.clone())
            .summary()
    };
    assert_eq!(summary(json!({})), "behind in-progress: 2.0.0@main");
    let stable = json!({"channels": ["stable"]});
    assert_eq!(summary(stable), "behind in-progress: 1.0.0@main");
}

#[test]
fn priority_beats_version_and_deprecation_beats_priority() {
    let summary = |high| {
        Cluster::new(None, json!({}))
            .with_catalog("high", priority(1), high)
            .with_catalog("low", priority(0), package("kiln", "2.0.0"))
            .summary()
    };
    assert_eq!(
        summary(package("kiln", "1.0.0")),
        "behind in-progress: 1.0.0@high"
    );
    let deprecated = with_deprecated("1.0.0", &["1.0.0"]);
    assert_eq!(summary(deprecated), "behind in-progress: 2.0.0@low");
}

#[test]
fn each_operator_of_a_selector_works_as_in_kubernetes() {
    let chosen = |expression: Value| {
        let labelled = json!({"metadata": {"labels": {"tier": "gold"}}});
        let row = Cluster::new(
            None,
            json!({"selector": {"matchExpressions": [expression]}}),
        )
        .with_catalog("gold", labelled, package("kiln", "1.0.0"))
        .with_catalog("plain", json!({}), package("kiln", "1.0.0"))
        .row();
        let catalog = row["next"][0]["catalog"].as_str();
        catalog
            .or(row["reasons"][0]["code"].as_str())
            .unwrap()
            .to_owned()
    };
    for (operator, values, expected) in [
        ("In", json!(["gold"]), "gold"),
        ("NotIn", json!(["gold"]), "plain"),
        ("Exists", json!([]), "gold"),
        ("DoesNotExist", json!([]), "plain"),
        ("In", json!([]), "olm-v1-invalid-spec"),
        ("Equals", json!(["gold"]), "olm-v1-invalid-spec"),
    ] {
        let expression = json!({"key": "tier", "operator": operator, "values": values});
        assert_eq!(chosen(expression), expected, "{operator} {values}");
    }
}

#[test]
fn an_edge_down_in_a_preferred_catalog_is_followed_and_ends_there() {
    let cluster = Cluster::new(Some("1.0.0"), json!({}))
        .with_catalog("high", priority(1), package("kiln", "1.5.0 replaces 2.0.0"))
        .with_catalog("low", priority(0), package("kiln", "2.0.0 replaces 1.0.0"));
    assert_eq!(
        cluster.summary(),
        "behind in-progress: 2.0.0@low 1.5.0@high"
    );
}

#[test]
fn a_feature_gate_that_the_installed_bundle_needs_is_taken_to_be_on() {
    let summary = |installed_mode| {
        let mut content = package("kiln", "1.0.0; 2.0.0 replaces 1.0.0");
        set_install_mode(&mut content, "kiln.v1.0.0", installed_mode);
        set_install_mode(&mut content, "kiln.v2.0.0", "OwnNamespace");
        let cluster = Cluster::new(Some("1.0.0"), json!({}));
        cluster.with_catalog("main", json!({}), content).summary()
    };
    assert_eq!(summary("AllNamespaces"), "blocked olm-v1-install-mode");
    assert_eq!(summary("OwnNamespace"), "behind in-progress: 2.0.0@main");
}

/// Gives a bundle a CSV and a CRD, whose one version has this name and these fields.
fn embed_crd(documents: &mut [Value], bundle: &str, version: &str, fields: Value) {
    let name = "kilns.example.com";
    let schema = json!({"openAPIV3Schema": {"type": "object", "properties": fields}});
    let versions = json!([{"name": version, "served": true, "storage": true, "schema": schema}]);
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": name},
        "spec": {"scope": "Namespaced", "names": {"kind": "Kiln"}, "versions": versions},
    });
    let csv = json!({
        "kind": "ClusterServiceVersion",
        "metadata": {"name": bundle},
        "spec": {"installModes": [{"type": "AllNamespaces", "supported": true}]},
    });
    for manifest in [csv, crd] {
        let data = STANDARD.encode(manifest.to_string());
        give(
            documents,
            bundle,
            "olm.bundle.object",
            json!({"data": data}),
        );
    }
}

#[test]
fn without_the_preflight_only_the_api_server_refuses_a_crd() {
    let summary = |new_version, enforcement| {
        let mut content = package("kiln", "1.0.0; 2.0.0 replaces 1.0.0");
        embed_crd(
            &mut content,
            "kiln.v1.0.0",
            "v1",
            json!({"heat": {"type": "string"}}),
        );
        embed_crd(&mut content, "kiln.v2.0.0", new_version, json!({}));
        let mut cluster = Cluster::new(Some("1.0.0"), json!({}));
        let preflight = json!({"crdUpgradeSafety": {"enforcement": enforcement}});
        cluster.extension["spec"]["install"] = json!({"preflight": preflight});
        cluster.with_catalog("main", json!({}), content).summary()
    };
    assert_eq!(summary("v1", "Strict"), "blocked olm-v1-crd-change");
    assert_eq!(summary("v1", "None"), "behind in-progress: 2.0.0@main");
    assert_eq!(summary("v2", "None"), "blocked olm-v1-crd-change");
}

#[test]
fn a_deprecation_in_the_catalog_is_a_notice() {
    let content = with_deprecated("1.0.0", &["1.0.0"]);
    let cluster = Cluster::new(Some("1.0.0"), json!({})).with_catalog("main", json!({}), content);
    assert_eq!(cluster.summary(), "current deprecated-bundle");
}

#[test]
fn what_was_not_checked_is_said_once_for_all_extensions() {
    let mut cluster = Cluster::new(Some("1.0.0"), json!({})).with_main(THREE_VERSIONS);
    let mut second = Cluster::new(Some("2.0.0"), json!({})).extension;
    second["metadata"]["name"] = "second".into();
    cluster.others.push(second);
    let text = cluster.status(&["-A"]).stdout;
    let modes = "install modes not checked for `kiln.v2.0.0` and `kiln.v3.0.0`";
    assert!(text.contains(modes), "{text}");
    assert_eq!(text.matches("install modes not checked").count(), 1);
    assert_eq!(text.matches("CRDs not checked for some").count(), 1);
}

#[test]
fn a_namespace_has_the_extensions_that_run_in_it() {
    let cluster = Cluster::new(Some("1.0.0"), json!({})).with_main("1.0.0");
    let rows = |namespace| cluster.status(&["-n", namespace, "-o", "json"]).json();
    assert_eq!(column(&rows("shop")["operators"], "name"), ["kiln"]);
    assert_eq!(rows("office")["operators"], json!([]));
}

#[test]
fn one_source_stands_for_a_catalog_that_the_state_lacks_and_the_row_says_so() {
    let catalog = Folder::of(&package("kiln", THREE_VERSIONS));
    let state = Folder::of(&[Cluster::new(Some("2.0.0"), json!({})).extension]);
    let file = format!("--state={}/catalog.json", state.arg());
    let report = run(&["status", "-A", "-o", "json", &file, catalog.arg()]).json();
    let row = &report["operators"][0];
    assert_eq!(column(&row["next"], "version"), ["3.0.0"]);
    assert!(
        row["reasons"]
            .to_string()
            .contains("the state has no ClusterCatalogs")
    );
}

#[test]
fn a_channel_that_is_not_in_a_list_is_refused() {
    let cluster = Cluster::new(None, json!({"channels": "stable"})).with_main("1.0.0");
    let outcome = cluster.status(&["-A"]);
    outcome.fails_with(&[
        "ClusterExtension `kiln`",
        "`spec.source.catalog.channels` is not a list",
    ]);
}
