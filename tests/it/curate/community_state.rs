//! `filter --state` on published catalogs, with a namespace for each entry of each channel.

use serde_json::{Value, json};

use super::community::data;
use super::filter;
use super::filter_state::{extension, state_file};
use crate::status::cluster::{csv, group, installed, merged};
use crate::support::run;

/// One cluster runs every Nth entry, so that its cut leaves most of a channel out.
const CLUSTERS: usize = 7;

/// Returns, for each entry of the catalog, the objects of a namespace that runs it.
fn operators(catalog: &str) -> Vec<Vec<Value>> {
    let list = |args: &[&str]| run(&[&["list", catalog, "-o", "json"], args].concat()).json();
    let mut operators = Vec::new();
    for package in list(&[])["packages"].as_array().unwrap() {
        let package = package["name"].as_str().unwrap();
        for channel in list(&[package])["channels"].as_array().unwrap() {
            for entry in channel["entries"].as_array().unwrap() {
                let namespace = format!("ns-{}", operators.len());
                operators.push(objects(&namespace, package, &channel["name"], entry));
            }
        }
    }
    operators
}

fn objects(namespace: &str, package: &str, channel: &Value, entry: &Value) -> Vec<Value> {
    let bundle = &entry["bundle"];
    let version = entry["version"].as_str().unwrap();
    let subscription = json!({
        "metadata": {"namespace": namespace},
        "spec": {"channel": channel},
        "status": {"installedCSV": bundle, "currentCSV": bundle},
    });
    let own_csv = json!({"metadata": {"namespace": namespace, "name": bundle}});
    let own_extension = json!({
        "metadata": {"name": namespace},
        "status": {"install": {"bundle": {"name": bundle}}},
    });
    vec![
        group(namespace, "all", &[]),
        merged(installed(package, version), subscription),
        merged(csv(package, version), own_csv),
        merged(
            extension(package, version, json!({"channels": [channel]})),
            own_extension,
        ),
    ]
}

/// Returns each operator's upgrades, as `status` predicts them with the resolvers of both OLMs.
fn upgrades(catalog: &str, state: &str) -> Vec<Value> {
    let report = run(&["status", catalog, "--state", state, "-o", "json"]).json();
    let rows = report["operators"].as_array().unwrap().iter();
    let mut upgrades: Vec<Value> = rows
        .map(|row| json!([row["kind"], row["namespace"], row["name"], row["next"]]))
        .collect();
    upgrades.sort_by_key(Value::to_string);
    upgrades
}

/// Runs the entries of one catalog on clusters that are given another, whole and cut.
fn compare(installed_from: &str, catalog: &str) {
    let operators = operators(&data(installed_from));
    let whole = data(catalog);
    let mut moving = 0;
    for first in 0..CLUSTERS {
        let cluster = operators.iter().skip(first).step_by(CLUSTERS);
        let (_folder, state) = state_file(&Vec::from_iter(cluster.flatten().cloned()));
        let (outcome, cut) = filter(&whole, &["--state", &state, "-o", "json"]);
        assert_eq!(outcome.succeeds().json()["uncertain"], Value::Null);
        let expected = upgrades(&whole, &state);
        let actual = upgrades(cut.arg(), &state);
        assert_eq!(actual.len(), expected.len());
        for (actual, expected) in actual.iter().zip(&expected) {
            assert_eq!(actual, expected);
        }
        moving += expected.iter().filter(|row| row[3] != json!([])).count();
    }
    println!("{} entries, {moving} rows with upgrades", operators.len());
    assert!(moving > operators.len() / 2);
}

#[test]
#[ignore = "needs the community catalogs"]
fn olm_does_the_same_with_a_cut_as_with_the_whole() {
    compare("community-v4.21", "community-v4.21");
}

#[test]
#[ignore = "needs the community catalogs"]
fn that_holds_for_a_cluster_that_comes_from_an_older_catalog() {
    compare("community-v4.17", "community-v4.22");
}
