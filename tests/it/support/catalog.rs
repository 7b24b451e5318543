//! Builds the documents of a catalog from a few words.

use std::collections::BTreeSet;

use serde_json::{Value, json};

/// Each bundle of a bulky package is padded with this many bytes.
const PADDING_BYTES: usize = 20_000;

/// Builds a valid package with one channel, `stable`. See [`channel`] for `entries`.
pub fn package(name: &str, entries: &str) -> Vec<Value> {
    package_with(name, &[("stable", entries)])
}

/// Builds a package from pairs of a channel's name and its entries. The first channel is the
/// default. The package's document comes first, then the channels, then the bundles by name.
pub fn package_with(name: &str, channels: &[(&str, &str)]) -> Vec<Value> {
    let (default_channel, _) = channels[0];
    let mut documents =
        vec![json!({"schema": "olm.package", "name": name, "defaultChannel": default_channel})];
    for (channel_name, entries) in channels {
        documents.push(channel(name, channel_name, entries));
    }
    let versions: BTreeSet<&str> = channels
        .iter()
        .flat_map(|(_, entries)| entries.split(';'))
        .filter_map(|entry| entry.split_whitespace().next())
        .collect();
    for version in versions {
        documents.push(bundle(name, version));
    }
    documents
}

/// Builds a channel from entries that read like
/// `1.0.0; 1.2.0 replaces 1.0.0 skips 1.1.0 skipRange >=0.1.0 <1.2.0`.
pub fn channel(package: &str, name: &str, entries: &str) -> Value {
    let entries: Vec<Value> = entries
        .split(';')
        .filter_map(|text| channel_entry(package, text))
        .collect();
    json!({"schema": "olm.channel", "package": package, "name": name, "entries": entries})
}

/// Builds one entry of a channel, or none if the text is blank.
fn channel_entry(package: &str, text: &str) -> Option<Value> {
    let (edges, skip_range) = text.split_once(" skipRange ").unwrap_or((text, ""));
    let words: Vec<&str> = edges.split_whitespace().collect();
    let (version, edges) = words.split_first()?;

    let mut entry = json!({"name": bundle_name(package, version)});
    let mut skips = Vec::new();
    for edge in edges.chunks_exact(2) {
        match edge {
            ["replaces", older] => entry["replaces"] = bundle_name(package, older).into(),
            ["skips", older] => skips.push(bundle_name(package, older)),
            _ => panic!("no such edge: {edge:?}"),
        }
    }
    if !skips.is_empty() {
        entry["skips"] = skips.into();
    }
    if !skip_range.is_empty() {
        entry["skipRange"] = skip_range.into();
    }
    Some(entry)
}

/// Builds a bundle with an image and two properties: `olm.package`, then `olm.csv.metadata`.
pub fn bundle(package: &str, version: &str) -> Value {
    let tag = version.replace('+', "_");
    json!({
        "schema": "olm.bundle",
        "package": package,
        "name": bundle_name(package, version),
        "image": format!("registry.example.com/{package}:v{tag}"),
        "properties": [
            {"type": "olm.package", "value": {"packageName": package, "version": version}},
            {"type": "olm.csv.metadata", "value": {"displayName": package}},
        ],
    })
}

fn bundle_name(package: &str, version: &str) -> String {
    format!("{package}.v{version}")
}

/// Builds a package whose listing is far more than a connection buffers. The last property of
/// each bundle has the value `mark`, by which a test tells two such catalogs apart.
pub fn bulky_package(name: &str, bundles: usize, mark: &str) -> Vec<Value> {
    let entries: Vec<String> = (1..=bundles)
        .map(|minor| format!("1.{minor}.0 replaces 1.{}.0", minor - 1))
        .collect();
    let mut documents = package(name, &entries.join(";"));
    for document in &mut documents {
        if let Some(Value::Array(properties)) = document.get_mut("properties") {
            properties.push(json!({"type": "bulk", "value": "x".repeat(PADDING_BYTES)}));
            properties.push(json!({"type": "mark", "value": mark}));
        }
    }
    documents
}

/// Writes the documents as YAML, with each top-level key on a line of its own.
pub fn yaml(documents: &[Value]) -> String {
    let texts: Vec<String> = documents.iter().map(yaml_document).collect();
    texts.join("---\n")
}

fn yaml_document(document: &Value) -> String {
    let fields = document.as_object().unwrap();
    fields
        .iter()
        .map(|(key, value)| format!("{key}: {value}\n"))
        .collect()
}
