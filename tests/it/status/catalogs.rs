//! Subscriptions that name what is not there, catalogs that are down, and those that were not read.

use serde_json::json;

use super::cluster::{
    Cluster, catalog_source, condition, merged, properties_of, requires, subscription,
    unsatisfiable,
};
use crate::support::{Folder, package, package_with};

const NO_CHANNEL: &str = "no operators found in channel stable of package kiln in the catalog \
                          referenced by subscription kiln, subscription kiln exists";

#[test]
fn a_removed_channel_is_replaced_by_one_that_passes_its_trial() {
    let mut catalog = package_with(
        "kiln",
        &[
            ("unmet", "4.0.0 replaces 1.0.0"),
            ("apart", "5.0.0"),
            ("sound", "2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0"),
        ],
    );
    properties_of(&mut catalog, "kiln.v4.0.0").push(requires("absent", ">=1.0.0"));
    Cluster::new(&catalog)
        .running("kiln", "1.0.0")
        .row("kiln")
        .is("blocked", &["channel-not-found"])
        .says(&["in 2 steps", "OLM does not report this yet"])
        .advises(&[r#"patch subscription kiln --type merge -p '{"spec":{"channel":"sound"}}'"#]);
}

#[test]
fn no_channel_is_advised_if_none_leads_on() {
    Cluster::new(&package_with("kiln", &[("apart", "5.0.0")]))
        .running("kiln", "1.0.0")
        .row("kiln")
        .is("blocked", &["channel-not-found"])
        .advises(&[]);
}

#[test]
fn olms_message_shows_the_cause_and_its_victims_without_the_catalog() {
    let cluster = Cluster::without_catalog()
        .running("kiln", "1.0.0")
        .running("kiln-2", "1.0.0")
        .patch("Subscription", "kiln", unsatisfiable(NO_CHANNEL))
        .patch("Subscription", "kiln-2", unsatisfiable(NO_CHANNEL));
    cluster.row("kiln").is("blocked", &["channel-not-found"]);
    cluster
        .row("kiln-2")
        .is("blocked", &["blocked-by-neighbor"])
        .says(&["Subscription/shop/kiln\""]);
}

#[test]
fn a_failure_that_the_catalog_does_not_show_is_given_in_olms_words() {
    Cluster::new(&package("kiln", "1.0.0"))
        .running("kiln", "1.0.0")
        .patch("Subscription", "kiln", unsatisfiable(NO_CHANNEL))
        .row("kiln")
        .is("blocked", &["resolution-failed"])
        .says(&[
            NO_CHANNEL,
            "It resolves with the catalogs that opshelf read",
        ]);
}

#[test]
fn a_misspelt_source_or_package_gets_the_name_that_resolves() {
    let missing = condition(
        "CatalogSourcesUnhealthy",
        "CatalogSourcesAdded",
        "targeted catalogsource olm/mian missing",
    );
    let cluster = || Cluster::new(&package("kiln", "1.0.0")).with([subscription("kiln")]);
    cluster()
        .patch("Subscription", "kiln", merged(missing, json!({"spec": {"source": "mian"}})))
        .row("kiln")
        .is("blocked", &["catalog-not-found"])
        .advises(&[r#"patch subscription kiln --type merge -p '{"spec":{"source":"main","sourceNamespace":"olm"}}'"#]);
    cluster()
        .patch("Subscription", "kiln", json!({"spec": {"name": "klin"}}))
        .row("kiln")
        .is("blocked", &["package-not-found"])
        .advises(&[r#"patch subscription kiln --type merge -p '{"spec":{"name":"kiln"}}'"#]);
}

#[test]
fn a_starting_csv_counts_only_until_something_is_installed() {
    let starting = json!({"spec": {"startingCSV": "kiln.v0.1.0"}});
    let cluster = || Cluster::new(&package("kiln", "1.0.0"));
    cluster()
        .with([merged(subscription("kiln"), starting.clone())])
        .row("kiln")
        .is("blocked", &["starting-csv-not-found"])
        .advises(&[r#"patch subscription kiln --type merge -p '{"spec":{"startingCSV":null}}'"#]);
    cluster()
        .running("kiln", "1.0.0")
        .patch("Subscription", "kiln", starting)
        .row("kiln")
        .is("current", &[]);
}

#[test]
fn a_catalog_of_a_third_namespace_is_not_visible() {
    Cluster::new(&package("other", "1.0.0"))
        .with([catalog_source("lab", "own", "READY"), subscription("kiln")])
        .patch(
            "Subscription",
            "kiln",
            json!({"spec": {"source": "own", "sourceNamespace": "lab"}}),
        )
        .row("kiln")
        .is("blocked", &["catalog-not-visible"])
        .says(&["CatalogSource/lab/own"])
        .advises(&[]);
}

#[test]
fn the_global_namespace_is_the_one_that_olm_reports_health_of() {
    let health =
        json!([{"catalogSourceRef": {"namespace": "market", "name": "own"}, "healthy": true}]);
    Cluster::new(&package("kiln", "1.0.0"))
        .running("kiln", "1.0.0")
        .patch(
            "Subscription",
            "kiln",
            json!({"status": {"catalogHealth": health}}),
        )
        .row("kiln")
        .is("blocked", &["catalog-not-visible"]);
}

#[test]
fn a_catalog_that_is_down_blocks_only_the_namespaces_that_see_it() {
    let cluster = |namespace| {
        Cluster::new(&package("kiln", "1.0.0"))
            .running("kiln", "1.0.0")
            .with([catalog_source(namespace, "unused", "TRANSIENT_FAILURE")])
    };
    cluster("olm")
        .row("kiln")
        .is("blocked", &["catalog-unreachable"])
        .says(&["CatalogSource/olm/unused", "delete the CatalogSource"]);
    cluster("lab").row("kiln").is("current", &[]);
}

#[test]
fn without_its_catalog_a_running_operator_is_unsure() {
    let cluster = Cluster::without_catalog().running("kiln", "1.0.0");
    let row = cluster.row("kiln");
    row.is("current", &["catalog-not-read"]);
    assert_eq!(row.0["uncertain"], true);
    let text = cluster.run(&[]).succeeds().stdout;
    assert!(
        text.contains("Unsure: catalog not read") && !text.contains("Current"),
        "{text}"
    );
}

#[test]
fn one_source_for_several_catalogs_does_not_prove_a_package_gone() {
    let given = Folder::of(&package("kiln", "1.0.0"));
    let rows = Cluster::without_catalog()
        .running("kiln", "1.0.0")
        .running("loom", "1.0.0")
        .patch(
            "Subscription",
            "loom",
            json!({"spec": {"source": "vendor"}}),
        )
        .rows(&[given.arg()]);
    rows[0].is("current", &[]);
    rows[1]
        .is("current", &["catalog-not-read"])
        .says(&["has no package `loom`"]);
}

#[test]
fn a_dependency_may_be_in_a_catalog_that_was_not_read() {
    let mut catalog = package("kiln", "1.0.0");
    properties_of(&mut catalog, "kiln.v1.0.0").push(requires("clay", ">=1.0.0"));
    let cluster = Cluster::new(&catalog).with([subscription("kiln")]);
    cluster
        .row("kiln")
        .is("blocked", &["missing-dependency"])
        .says(&["`clay`", "kiln.v1.0.0"]);

    let row = cluster
        .with([catalog_source("olm", "unread", "READY")])
        .row("kiln");
    row.is("behind", &["in-progress", "missing-dependency"]);
    assert_eq!(row.0["uncertain"], true);
}

#[test]
fn independent_conflicts_each_get_their_own_cause() {
    let mut catalog = [
        package("kiln", "1.0.0"),
        package("loom", "1.0.0"),
        package("mill", "1.0.0"),
    ]
    .concat();
    properties_of(&mut catalog, "kiln.v1.0.0").push(requires("clay", ">=1.0.0"));
    properties_of(&mut catalog, "loom.v1.0.0").push(requires("wool", ">=1.0.0"));
    let cluster = Cluster::new(&catalog).with([subscription("kiln"), subscription("loom")]);
    let rows = cluster.running("mill", "1.0.0").rows(&[]);
    rows[0]
        .is("blocked", &["missing-dependency"])
        .says(&["`clay`"]);
    rows[1]
        .is("blocked", &["missing-dependency"])
        .says(&["`wool`"]);
    rows[2].is("blocked", &["blocked-by-neighbor", "blocked-by-neighbor"]);
}
