//! Each cause that the catalogs show, and that its remedy's command ends it.

use serde_json::json;

use super::{Cluster, THREE_VERSIONS, priority};
use crate::curate::{api, give};
use crate::support::{package, package_with};

#[test]
fn a_tie_is_ended_by_selecting_the_catalog_that_has_the_installed_bundle() {
    let gold = || json!({"metadata": {"labels": {"tier": "gold"}}});
    let filter = json!({"selector": {"matchLabels": {"tier": "gold"}}});
    let cluster = Cluster::new(Some("1.0.0"), filter)
        .with_catalog("extra", gold(), package("kiln", "2.0.0 replaces 1.0.0"))
        .with_catalog("main", gold(), package("kiln", "1.0.0"));
    assert_eq!(cluster.summary(), "blocked olm-v1-ambiguous");
    assert_eq!(
        cluster.row()["reasons"][0]["objects"],
        json!([
            "ClusterCatalog/extra",
            "ClusterCatalog/main",
            "ClusterExtension/kiln"
        ])
    );
    let cluster = cluster.remedied();
    assert_eq!(cluster.summary(), "current");
    let by_name = json!({"olm.operatorframework.io/metadata.name": "main"});
    assert_eq!(
        cluster.filter()["selector"],
        json!({"matchLabels": by_name})
    );
}

#[test]
fn an_unavailable_catalog_is_made_available() {
    let unavailable = json!({"spec": {"availabilityMode": "Unavailable"}});
    let content = package("kiln", "1.0.0");
    let cluster = Cluster::new(None, json!({})).with_catalog("main", unavailable, content);
    assert_eq!(cluster.summary(), "blocked olm-v1-no-catalog");
    assert_eq!(
        cluster.remedied().summary(),
        "behind in-progress: 1.0.0@main"
    );
}

#[test]
fn a_catalog_that_is_not_served_stops_a_package_that_it_does_not_have() {
    let error = "source catalog content: error creating image source: manifest unknown";
    let conditions =
        json!([{"type": "Progressing", "status": "True", "reason": "Retrying", "message": error}]);
    let mut cluster = Cluster::new(Some("1.0.0"), json!({}))
        .with_catalog(
            "broken",
            json!({"status": {"conditions": conditions}}),
            vec![],
        )
        .with_main("1.0.0")
        .reporting(
            "Retrying",
            "error walking catalogs: catalog \"broken\" is not being served",
        );
    cluster.catalogs[0].1 = None;
    let reasons = &cluster.row()["reasons"];
    assert_eq!(reasons.as_array().unwrap().len(), 1, "{reasons}");
    assert_eq!(reasons[0]["code"], "olm-v1-catalog-not-served");
    assert!(reasons[0]["message"].as_str().unwrap().contains(error));
    assert_eq!(cluster.remedied().summary(), "current");
}

#[test]
fn a_package_in_a_catalog_that_is_not_selected_is_found() {
    let by_name = json!({"olm.operatorframework.io/metadata.name": "other"});
    let cluster = Cluster::new(None, json!({"selector": {"matchLabels": by_name}}))
        .with_catalog("other", priority(1), package("anvil", "1.0.0"))
        .with_main("1.0.0");
    assert_eq!(cluster.summary(), "blocked olm-v1-no-package");
    assert_eq!(
        cluster.remedied().summary(),
        "behind in-progress: 1.0.0@main"
    );
}

#[test]
fn a_misspelt_package_gets_a_suggestion_and_no_command() {
    let cluster =
        Cluster::new(None, json!({})).with_catalog("main", json!({}), package("kilns", "1.0.0"));
    let reason = &cluster.row()["reasons"][0];
    assert!(
        reason["remedy"]
            .as_str()
            .unwrap()
            .contains("did you mean `kilns`?")
    );
    assert_eq!(reason["commands"], json!([]));
}

#[test]
fn a_removed_channel_is_replaced_by_one_that_upgrades_the_installed_bundle() {
    let channels = [("stable-3", "3.0.0"), ("stable-2", "2.0.0 replaces 1.0.0")];
    let cluster = Cluster::new(Some("1.0.0"), json!({"channels": ["stable-1"]}))
        .with_catalog("main", json!({}), package_with("kiln", &channels))
        .reporting(
            "Retrying",
            "no bundles found for package \"kiln\" in channels [stable-1]",
        );
    let text = cluster.status(&["-A"]).stdout;
    let expected = "\
shop/kiln is blocked: the package has no bundle in channel `stable-1`; its channels are `stable-2` and `stable-3`. [olm-v1-no-channel]
  Follow channel `stable-2`. OLM then upgrades it to 2.0.0 in 1 step, from ClusterCatalog `main`.
  kubectl patch clusterextension kiln --type merge -p '{\"spec\":{\"source\":{\"catalog\":{\"channels\":[\"stable-2\"]}}}}'
";
    assert!(text.contains(expected), "{text}");
    assert_eq!(
        cluster.remedied().summary(),
        "behind in-progress: 2.0.0@main"
    );
}

#[test]
fn a_deprecated_channel_or_one_that_a_cluster_extension_cannot_name_is_not_advised() {
    let upgrade = "2.0.0 replaces 1.0.0";
    let channels = [
        ("old", upgrade),
        ("Fast_Lane", upgrade),
        ("stable", upgrade),
    ];
    let mut content = package_with("kiln", &channels);
    let notice = json!({"reference": {"schema": "olm.channel", "name": "old"}, "message": "gone"});
    content.push(json!({"schema": "olm.deprecations", "package": "kiln", "entries": [notice]}));
    let cluster = Cluster::new(Some("1.0.0"), json!({"channels": ["absent"]}));
    let cluster = cluster.with_catalog("main", json!({}), content).remedied();
    assert_eq!(cluster.filter()["channels"], json!(["stable"]));
}

#[test]
fn a_version_that_is_two_edges_away_needs_a_range_that_holds_the_one_between() {
    let entries = format!("{THREE_VERSIONS}; 4.0.0 replaces 3.0.0");
    let cluster = Cluster::new(Some("1.0.0"), json!({"version": "3.0.0"})).with_main(&entries);
    assert_eq!(cluster.summary(), "blocked olm-v1-no-edge");
    assert_eq!(
        cluster.remedied().summary(),
        "behind in-progress: 2.0.0@main 3.0.0@main"
    );
}

#[test]
fn a_downgrade_is_never_advised() {
    let cluster =
        Cluster::new(Some("3.0.0"), json!({"version": "1.0.0"})).with_main(THREE_VERSIONS);
    assert_eq!(cluster.summary(), "blocked olm-v1-no-edge");
    assert_eq!(cluster.remedied().summary(), "current");
}

#[test]
fn a_version_that_does_not_exist_gives_way_to_the_installed_one() {
    let cluster =
        Cluster::new(Some("2.0.0"), json!({"version": "9.0.0"})).with_main(THREE_VERSIONS);
    assert_eq!(cluster.summary(), "blocked olm-v1-no-version");
    let pinned = cluster.remedied();
    assert_eq!(pinned.summary(), "current olm-v1-newer-version");
    assert_eq!(
        pinned.remedied().summary(),
        "behind in-progress: 3.0.0@main"
    );
}

#[test]
fn a_refused_bundle_is_left_out_of_the_range() {
    let entries =
        "1.0.0; 2.0.0 replaces 1.0.0; 2.1.0 replaces 2.0.0; 3.0.0 replaces 2.1.0 skips 2.0.0";
    let mut content = package("kiln", entries);
    give(
        &mut content,
        "kiln.v3.0.0",
        "olm.gvk.required",
        api("Anvil"),
    );
    let cluster = Cluster::new(Some("1.0.0"), json!({})).with_catalog("main", json!({}), content);
    assert_eq!(cluster.summary(), "blocked olm-v1-dependency: 2.0.0@main");
    let cluster = cluster.remedied();
    assert_eq!(cluster.filter()["version"], "!=3.0.0");
    assert_eq!(
        cluster.summary(),
        "behind in-progress: 2.0.0@main 2.1.0@main"
    );
}

#[test]
fn a_newer_version_with_no_edge_to_it_is_not_current_though_olm_is_content() {
    let cluster = Cluster::new(Some("1.0.0"), json!({}))
        .with_main("1.0.0; 2.0.0")
        .reporting("Succeeded", "Desired state reached");
    assert_eq!(cluster.summary(), "behind olm-v1-stays-behind");
    let cluster = cluster.remedied();
    assert_eq!(cluster.filter()["upgradeConstraintPolicy"], "SelfCertified");
    assert_eq!(cluster.summary(), "behind in-progress: 2.0.0@main");
}
