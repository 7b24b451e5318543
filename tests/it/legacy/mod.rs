//! The sources that are not file-based catalogs, `render`, and `--permissive`.

mod bundles;
mod config_map;
mod index;
mod kinds;
mod manifests;
mod permissive;
mod render;
mod templates;

use serde_json::{Value, json};

use crate::support::{Folder, channel, run, yaml};

/// The CSV of an entry such as "1.1.0 replaces 1.0.0 skips 1.0.1".
fn csv(package: &str, entry: &str) -> Value {
    let version = entry.split_whitespace().next().unwrap();
    let entry = &channel(package, "", entry)["entries"][0];
    let mut csv = json!({
        "apiVersion": "operators.coreos.com/v1alpha1",
        "kind": "ClusterServiceVersion",
        "metadata": {"name": entry["name"]},
        "spec": {"version": version, "replaces": entry["replaces"], "skips": entry["skips"]},
    });
    if let Some(range) = entry.get("skipRange") {
        csv["metadata"]["annotations"] = json!({"olm.skipRange": range});
    }
    csv
}

fn owning(mut csv: Value) -> Value {
    let owned = json!({"name": "widgets.example.com", "version": "v1", "kind": "Widget"});
    csv["spec"]["customresourcedefinitions"]["owned"] = json!([owned]);
    csv
}

fn crd() -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1beta1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.com"},
        "spec": {"group": "example.com", "version": "v1", "names": {"kind": "Widget", "plural": "widgets"}},
    })
}

fn package_manifest(package: &str, head: &str) -> Value {
    json!({"packageName": package, "channels": [{"name": "stable", "currentCSV": format!("{package}.v{head}")}]})
}

/// Adds package manifests with one channel, whose head is the last of `entries`.
fn write_manifests(folder: &Folder, package: &str, entries: &str) {
    let versions: Vec<_> = entries
        .split(';')
        .map(|entry| entry.split_whitespace().next().unwrap())
        .collect();
    for (version, entry) in versions.iter().zip(entries.split(';')) {
        folder.write(
            &format!("{package}/{version}/csv.yaml"),
            yaml(&[csv(package, entry)]),
        );
    }
    folder.write(
        &format!("{package}/package.yaml"),
        yaml(&[package_manifest(package, versions.last().unwrap())]),
    );
}

/// Adds a bundle folder of package `a`, and gives its path. A `*` after a channel makes it the default.
fn write_bundle(folder: &Folder, csv: &Value, channels: &str) -> String {
    let name = csv["spec"]["version"].as_str().unwrap();
    let key = |key| format!("operators.operatorframework.io.bundle.{key}.v1");
    let default = channels
        .split(',')
        .find_map(|channel| channel.strip_suffix('*'));
    let annotations = json!({key("package"): "a", key("channels"): channels.replace('*', ""), key("channel.default"): default});
    folder.write(
        &format!("{name}/manifests/csv.yaml"),
        yaml(std::slice::from_ref(csv)),
    );
    folder.write(
        &format!("{name}/metadata/annotations.yaml"),
        yaml(&[json!({"annotations": annotations})]),
    );
    folder.join(name).display().to_string()
}

#[track_caller]
fn render(args: &[&str]) -> Vec<Value> {
    let outcome = run(&[&["render"], args].concat()).succeeds();
    serde_json::Deserializer::from_str(&outcome.stdout)
        .into_iter()
        .map(Result::unwrap)
        .collect()
}

fn of_schema(documents: &[Value], schema: &str) -> Vec<Value> {
    documents
        .iter()
        .filter(|document| document["schema"] == schema)
        .cloned()
        .collect()
}

#[track_caller]
fn channels(args: &[&str]) -> Vec<Value> {
    of_schema(&render(args), "olm.channel")
}

/// The values of a bundle's properties of one type.
fn values(bundle: &Value, kind: &str) -> Vec<Value> {
    let properties = bundle["properties"].as_array().unwrap().iter();
    properties
        .filter(|property| property["type"] == kind)
        .map(|property| property["value"].clone())
        .collect()
}

/// The code of each finding.
fn codes(args: &[&str]) -> Vec<String> {
    let report = run(&[&["validate", "-o", "json"], args].concat()).json();
    report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["code"].as_str().unwrap().to_owned())
        .collect()
}
