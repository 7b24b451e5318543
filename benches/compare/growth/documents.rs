//! Makes the documents of generated catalogs, and the objects of generated clusters.
//!
//! Release number N of a package has the version 1.N.0, and the first is number 1.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::status::object;

/// Writes a file, and the folders above it.
pub fn write_text(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().expect("it is in a folder")).expect("it is writable");
    fs::write(path, text).expect("there is room");
}

/// Writes documents or objects, one on each line.
pub fn write_json(path: &Path, values: impl IntoIterator<Item = Value>) {
    let text: String = values.into_iter().map(|it| format!("{it}\n")).collect();
    write_text(path, &text);
}

/// Makes a package whose channel `stable` has all its releases. `properties` gives those of each
/// release, by its number.
pub fn package(
    name: &str,
    releases: usize,
    properties: impl Fn(usize) -> Vec<Value>,
) -> Vec<Value> {
    let mut documents = vec![
        json!({"schema": "olm.package", "name": name, "defaultChannel": "stable"}),
        channel(name, "stable", 1..=releases),
    ];
    documents.extend((1..=releases).map(|release| {
        let identity = json!({"packageName": name, "version": format!("1.{release}.0")});
        let mut properties = properties(release);
        properties.push(json!({"type": "olm.package", "value": identity}));
        json!({
            "schema": "olm.bundle",
            "package": name,
            "name": bundle_name(name, release),
            "image": format!("registry.example.com/{name}:v1.{release}.0"),
            "properties": properties,
        })
    }));
    documents
}

/// Makes a channel in which each release replaces the one before it.
pub fn channel(package: &str, name: &str, releases: impl IntoIterator<Item = usize>) -> Value {
    let entry = |release| json!({"name": bundle_name(package, release), "replaces": bundle_name(package, release - 1)});
    let entries: Vec<Value> = releases.into_iter().map(entry).collect();
    json!({"schema": "olm.channel", "package": package, "name": name, "entries": entries})
}

pub fn bundle_name(package: &str, release: usize) -> String {
    format!("{package}.v1.{release}.0")
}

pub fn requires_package(package: &str, range: &str) -> Value {
    json!({"type": "olm.package.required", "value": {"packageName": package, "versionRange": range}})
}

pub fn provides_api(kind: &str) -> Value {
    json!({"type": "olm.gvk", "value": api(kind)})
}

pub fn requires_api(kind: &str) -> Value {
    json!({"type": "olm.gvk.required", "value": api(kind)})
}

fn api(kind: &str) -> Value {
    json!({"group": "example.com", "version": "v1", "kind": kind})
}

/// Makes the CatalogSource that every Subscription names.
pub fn catalog_source() -> Value {
    let status = json!({"connectionState": {"lastObservedState": "READY"}});
    object("CatalogSource", "olm", "main", json!({}), status)
}

pub fn operator_group(namespace: &str) -> Value {
    object("OperatorGroup", namespace, "group", json!({}), json!({}))
}

/// Makes the Subscription and the CSV of an operator that runs a release of the channel `stable`.
pub fn installed(namespace: &str, package: &str, release: usize) -> [Value; 2] {
    let bundle = bundle_name(package, release);
    let spec =
        json!({"name": package, "channel": "stable", "source": "main", "sourceNamespace": "olm"});
    let status = json!({"state": "AtLatestKnown", "currentCSV": bundle, "installedCSV": bundle});
    [
        object("Subscription", namespace, package, spec, status),
        object(
            "ClusterServiceVersion",
            namespace,
            &bundle,
            json!({"version": format!("1.{release}.0")}),
            json!({"phase": "Succeeded"}),
        ),
    ]
}
