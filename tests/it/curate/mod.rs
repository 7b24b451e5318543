//! The commands that browse, compare, cut and extend catalogs.

mod add;
mod add_routing;
mod browse;
mod community;
mod community_state;
mod deprecate;
mod diff;
mod edit_templates;
mod filter;
mod filter_state;
mod graph;
mod images;
mod imageset;
mod olm_v1;
mod properties;
mod remove;
mod workflow;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Folder, Outcome, run};

/// Gives the named bundle one more property.
pub fn give(documents: &mut [Value], bundle: &str, kind: &str, value: Value) {
    let document = documents
        .iter_mut()
        .find(|document| document["name"] == bundle)
        .unwrap();
    document["properties"]
        .as_array_mut()
        .unwrap()
        .push(json!({"type": kind, "value": value}));
}

pub fn api(kind: &str) -> Value {
    json!({"group": "example.com", "version": "v1", "kind": kind})
}

/// Returns one text field of each item of a list.
#[track_caller]
pub fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].as_str().unwrap())
        .collect()
}

fn needs(documents: &mut [Value], bundle: &str, package: &str, range: &str) {
    give(
        documents,
        bundle,
        "olm.package.required",
        json!({"packageName": package, "versionRange": range}),
    );
}

/// Reads every file below a folder.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            found.extend(files(&path));
        } else {
            let bytes = std::fs::read(&path).unwrap();
            found.insert(path, bytes);
        }
    }
    found
}

/// Runs `filter` into a new folder.
fn filter(source: &str, args: &[&str]) -> (Outcome, Folder) {
    let result = Folder::new();
    let outcome = run(&[&["filter", source, "--to", result.arg()], args].concat());
    (outcome, result)
}

/// Describes a package's channels as the tests write them, the default one first.
#[track_caller]
fn channels(catalog: &str, package: &str) -> Vec<String> {
    let listing = run(&["list", catalog, package, "-o", "json"])
        .succeeds()
        .json();
    let mut channels = listing["channels"].as_array().unwrap().clone();
    channels.sort_by_key(|channel| channel["isDefault"] != true);
    channels
        .iter()
        .map(|channel| describe_channel(channel, package))
        .collect()
}

fn describe_channel(channel: &Value, package: &str) -> String {
    let entries = channel["entries"].as_array().unwrap().iter();
    let entries: Vec<String> = entries
        .map(|entry| describe_entry(entry, package))
        .collect();
    let name = channel["name"].as_str().unwrap();
    format!("{name}: {}", entries.join("; "))
}

fn describe_entry(entry: &Value, package: &str) -> String {
    let version = |name: &Value| name.as_str().unwrap().replace(&format!("{package}.v"), "");
    let mut text = version(&entry["bundle"]);
    if entry["replaces"].is_string() {
        text += &format!(" replaces {}", version(&entry["replaces"]));
    }
    for skip in entry["skips"].as_array().unwrap() {
        text += &format!(" skips {}", version(skip));
    }
    if let Some(range) = entry["skipRange"].as_str() {
        text += &format!(" skipRange {range}");
    }
    text
}
