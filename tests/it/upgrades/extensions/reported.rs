//! What OLM reports in the conditions, alone and joined with the catalogs.

use serde_json::json;

use super::{Cluster, THREE_VERSIONS, with_deprecated};
use crate::curate::column;

const SUCCESS: &str = "Desired state reached";

/// Makes a cluster that fails to upgrade from 2.0.0 to 3.0.0.
fn failing(error: &str) -> Cluster {
    let message =
        format!("error for resolved bundle \"kiln.v3.0.0\" with version \"3.0.0\": {error}");
    let cluster = Cluster::new(Some("2.0.0"), json!({})).with_main(THREE_VERSIONS);
    cluster.reporting("Retrying", &message)
}

#[test]
fn success_is_current_and_is_uncertain_without_the_catalog() {
    let cluster = Cluster::new(Some("1.0.0"), json!({}))
        .with_main("1.0.0")
        .reporting("Succeeded", SUCCESS);
    assert_eq!(cluster.summary(), "current");
    let unread = cluster.without_content();
    assert_eq!(unread.summary(), "current catalog-not-read");
    assert_eq!(unread.row()["uncertain"], true);
}

#[test]
fn each_known_error_has_its_code_with_no_catalog_at_hand() {
    for (error, code) in [
        ("no bundles found for package \"kiln\"", "no-bundle"),
        (
            "unsupported bundle: apiServiceDefintions are not supported",
            "api-service",
        ),
        (
            "validating upgrade for CRD \"kilns.example.com\": scope: changed",
            "crd-change",
        ),
        ("error copying image: unauthorized", "pull-failed"),
        (
            "create: failed to create: namespaces \"shop\" not found",
            "no-namespace",
        ),
        (
            "pre-authorization failed: service account requires more",
            "permissions",
        ),
    ] {
        let summary = failing(error).without_content().summary();
        assert_eq!(summary, format!("blocked olm-v1-{code}"));
    }
}

#[test]
fn an_unknown_error_is_blocked_and_shows_the_message_as_text() {
    let cluster = failing("the moon\n\u{1b}[2Jis full");
    assert_eq!(cluster.summary(), "blocked unknown-state: 3.0.0@main");
    assert!(
        cluster
            .status(&["-A"])
            .stdout
            .contains("the moon \\u{1b}[2Jis full")
    );
}

#[test]
fn an_unknown_reason_or_an_unavailable_operator_is_never_current() {
    let at_latest = || Cluster::new(Some("1.0.0"), json!({})).with_main("1.0.0");
    let pondering = at_latest().reporting("Pondering", "soon");
    assert_eq!(pondering.summary(), "blocked unknown-state");

    let mut down = at_latest().reporting("Succeeded", SUCCESS);
    let unavailable = json!({"type": "Available", "status": "False", "reason": "ProbeFailure"});
    let conditions = down.extension["status"]["conditions"].as_array_mut();
    conditions.unwrap().push(unavailable);
    assert_eq!(down.summary(), "blocked olm-v1-not-ready");

    let rolling = at_latest().reporting("RollingOut", "Revision 1.0.0 is rolling out.");
    assert_eq!(rolling.summary(), "behind in-progress");
}

#[test]
fn a_refusal_that_the_catalog_does_not_show_is_no_next_step_and_can_be_held_off() {
    let cluster = failing("validating upgrade for CRD \"kilns.example.com\": scope: changed");
    assert_eq!(cluster.summary(), "blocked olm-v1-crd-change");
    assert_eq!(cluster.remedied().filter()["version"], "<=2.0.0");
}

#[test]
fn a_conflict_names_the_other_installation() {
    let mut cluster = failing(
        "CustomResourceDefinition 'kilns.example.com' already exists in namespace '' \
         and cannot be managed by operator-controller",
    );
    let mut other = Cluster::new(Some("3.0.0"), json!({})).extension;
    other["metadata"]["name"] = "first".into();
    cluster.others.push(other);
    let reason = &cluster.row()["reasons"][0];
    assert_eq!(reason["code"], "olm-v1-conflict");
    assert_eq!(reason["objects"][1], "ClusterExtension/first");
}

#[test]
fn an_error_that_the_catalogs_do_not_bear_out_is_believed_and_nothing_is_predicted() {
    let cluster = Cluster::new(Some("1.0.0"), json!({}))
        .with_main(THREE_VERSIONS)
        .reporting("Retrying", "no bundles found for package \"kiln\"");
    assert_eq!(cluster.summary(), "blocked olm-v1-no-bundle");
    assert_eq!(
        cluster.row()["reasons"][1]["code"],
        "olm-v1-catalogs-differ"
    );
}

#[test]
fn success_in_spite_of_an_upgrade_is_pointed_out() {
    let cluster = Cluster::new(Some("1.0.0"), json!({}))
        .with_main(THREE_VERSIONS)
        .reporting("Succeeded", SUCCESS);
    let row = cluster.row();
    assert_eq!(row["condition"], "behind");
    assert!(column(&row["reasons"], "code").contains(&"olm-v1-catalogs-differ"));
}

#[test]
fn success_with_no_catalog_to_select_is_blocked() {
    let cluster = Cluster::new(
        Some("1.0.0"),
        json!({"selector": {"matchLabels": {"a": "b"}}}),
    )
    .with_main("1.0.0")
    .reporting("Succeeded", SUCCESS);
    assert_eq!(
        column(&cluster.row()["reasons"], "code"),
        ["olm-v1-no-catalog"]
    );
}

#[test]
fn a_deprecation_that_olm_reports_is_told_once_with_or_without_the_catalog() {
    let content = with_deprecated("1.0.0", &["1.0.0"]);
    let mut cluster = Cluster::new(Some("1.0.0"), json!({}))
        .with_catalog("main", json!({}), content)
        .reporting("Succeeded", SUCCESS);
    let deprecated = json!({"type": "BundleDeprecated", "status": "True", "message": "do not use"});
    let conditions = cluster.extension["status"]["conditions"].as_array_mut();
    conditions.unwrap().push(deprecated);
    assert_eq!(
        column(&cluster.row()["reasons"], "code"),
        ["deprecated-bundle"]
    );
    assert_eq!(
        column(&cluster.without_content().row()["reasons"], "code"),
        ["catalog-not-read", "deprecated-bundle"]
    );
}

#[test]
fn an_error_about_an_earlier_spec_no_longer_counts() {
    let mut cluster = Cluster::new(Some("1.0.0"), json!({}))
        .with_main("1.0.0")
        .reporting("Retrying", "no bundles found for package \"kiln\"");
    cluster.extension["metadata"]["generation"] = 3.into();
    assert_eq!(cluster.summary(), "behind in-progress");
}
