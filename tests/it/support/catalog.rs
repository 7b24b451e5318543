use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

/// A temporary folder.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// A catalog of one JSON file, with a document on each line.
    pub fn of(documents: &[Value]) -> Self {
        let folder = Self::new();
        folder.write_json("catalog.json", documents);
        folder
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn write_json(&self, name: &str, documents: &[Value]) -> &Self {
        self.write(
            name,
            documents
                .iter()
                .map(|document| format!("{document}\n"))
                .collect::<String>(),
        )
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Its path, as a command-line argument.
    pub fn arg(&self) -> &str {
        self.path().to_str().unwrap()
    }

    pub fn names(&self) -> Vec<String> {
        let names = fs::read_dir(self.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

/// A valid package with one channel, `stable`. See [`channel`] for `entries`.
pub fn package(name: &str, entries: &str) -> Vec<Value> {
    package_with(name, &[("stable", entries)])
}

/// The package, then its channels, of which the first is the default, then its bundles by name.
pub fn package_with(name: &str, channels: &[(&str, &str)]) -> Vec<Value> {
    let mut documents =
        vec![json!({"schema": "olm.package", "name": name, "defaultChannel": channels[0].0})];
    documents.extend(
        channels
            .iter()
            .map(|(channel_name, entries)| channel(name, channel_name, entries)),
    );
    let entries = channels.iter().flat_map(|(_, entries)| entries.split(';'));
    let versions: BTreeSet<&str> = entries
        .filter_map(|entry| entry.split_whitespace().next())
        .collect();
    documents.extend(versions.iter().map(|version| bundle(name, version)));
    documents
}

/// `entries` reads like "1.0.0; 1.2.0 replaces 1.0.0 skips 1.1.0 skipRange >=0.1.0 <1.2.0".
pub fn channel(package: &str, name: &str, entries: &str) -> Value {
    let entry = |text: &str| {
        let (text, range) = text.split_once(" skipRange ").unwrap_or((text, ""));
        let mut words = text.split_whitespace();
        let mut entry = json!({"name": format!("{package}.v{}", words.next()?)});
        let mut skips = Vec::new();
        while let (Some(verb), Some(version)) = (words.next(), words.next()) {
            match verb {
                "replaces" => entry["replaces"] = format!("{package}.v{version}").into(),
                "skips" => skips.push(format!("{package}.v{version}")),
                _ => panic!("no such edge: {verb}"),
            }
        }
        if !skips.is_empty() {
            entry["skips"] = skips.into();
        }
        if !range.is_empty() {
            entry["skipRange"] = range.into();
        }
        Some(entry)
    };
    let entries: Vec<Value> = entries.split(';').filter_map(entry).collect();
    json!({"schema": "olm.channel", "package": package, "name": name, "entries": entries})
}

/// A bundle with an image, and the properties `olm.package` and `olm.csv.metadata`, in that order.
pub fn bundle(package: &str, version: &str) -> Value {
    json!({
        "schema": "olm.bundle",
        "package": package,
        "name": format!("{package}.v{version}"),
        "image": format!("registry.example.com/{package}:v{}", version.replace('+', "_")),
        "properties": [
            {"type": "olm.package", "value": {"packageName": package, "version": version}},
            {"type": "olm.csv.metadata", "value": {"displayName": package}},
        ],
    })
}

/// The documents as YAML, a top-level key to a line.
pub fn yaml(documents: &[Value]) -> String {
    let lines = |document: &Value| -> String {
        document
            .as_object()
            .unwrap()
            .iter()
            .map(|(key, value)| format!("{key}: {value}\n"))
            .collect()
    };
    documents
        .iter()
        .map(lines)
        .collect::<Vec<_>>()
        .join("---\n")
}

/// A package whose listing is about 20 kB a bundle, far more than a connection buffers. Each bundle's last
/// property is `mark`.
pub fn bulky_package(name: &str, bundles: usize, mark: &str) -> Vec<Value> {
    let entries: Vec<String> = (1..=bundles)
        .map(|minor| format!("1.{minor}.0 replaces 1.{}.0", minor - 1))
        .collect();
    let mut documents = package(name, &entries.join(";"));
    for properties in documents
        .iter_mut()
        .filter_map(|document| document.get_mut("properties")?.as_array_mut())
    {
        properties.extend([
            json!({"type": "bulk", "value": "x".repeat(20_000)}),
            json!({"type": "mark", "value": mark}),
        ]);
    }
    documents
}

/// Each finding of `opshelf validate`, as "code file:line", with the file's path below the folder.
pub fn findings(folder: &Folder) -> Vec<String> {
    let report = super::run(&["validate", folder.arg(), "-o", "json"]).json();
    let findings = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| {
            let file = finding["file"]
                .as_str()
                .unwrap()
                .strip_prefix(folder.arg())
                .unwrap()
                .trim_start_matches('/');
            let line = finding["line"]
                .as_u64()
                .map(|line| format!(":{line}"))
                .unwrap_or_default();
            format!("{} {file}{line}", finding["code"].as_str().unwrap())
        });
    findings.collect()
}
