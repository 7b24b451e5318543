//! The commands that browse, compare, cut and extend catalogs.

mod add;
mod browse;
mod community;
mod diff;
mod filter;
mod graph;
mod images;
mod imageset;
pub mod pages;
mod properties;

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

/// One text field of each item of a list.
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

/// Every file below a folder.
fn files(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let of = |path: PathBuf| {
        if path.is_dir() {
            files(&path)
        } else {
            [(path.clone(), std::fs::read(path).unwrap())].into()
        }
    };
    std::fs::read_dir(folder)
        .unwrap()
        .flat_map(|entry| of(entry.unwrap().path()))
        .collect()
}

/// Runs `filter` into a new folder.
fn filter(source: &str, args: &[&str]) -> (Outcome, Folder) {
    let result = Folder::new();
    (
        run(&[&["filter", source, "--to", result.arg()], args].concat()),
        result,
    )
}

/// A package's channels as the tests write them, the default one first.
#[track_caller]
fn channels(catalog: &str, package: &str) -> Vec<String> {
    let listing = run(&["list", catalog, package, "-o", "json"])
        .succeeds()
        .json();
    let short = |name: &Value| name.as_str().unwrap().replace(&format!("{package}.v"), "");
    let entry = |entry: &Value| {
        let mut text = short(&entry["bundle"]);
        text.extend(
            entry["replaces"]
                .as_str()
                .map(|_| format!(" replaces {}", short(&entry["replaces"]))),
        );
        text.extend(
            entry["skips"]
                .as_array()
                .unwrap()
                .iter()
                .map(|skip| format!(" skips {}", short(skip))),
        );
        text.extend(
            entry["skipRange"]
                .as_str()
                .map(|range| format!(" skipRange {range}")),
        );
        text
    };
    let mut channels = listing["channels"].as_array().unwrap().clone();
    channels.sort_by_key(|channel| channel["isDefault"] != true);
    let channel = |channel: &Value| {
        let entries: Vec<String> = channel["entries"]
            .as_array()
            .unwrap()
            .iter()
            .map(entry)
            .collect();
        format!(
            "{}: {}",
            channel["name"].as_str().unwrap(),
            entries.join("; ")
        )
    };
    channels.iter().map(channel).collect()
}
