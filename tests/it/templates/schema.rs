//! What the JSON Schema of `opshelf schema` passes and refuses, by an independent validator.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Outcome, bundle, channel, package, run};

/// Debian's Python is the one that has Debian's `python3-fastjsonschema`.
const PYTHON: &str = "/usr/bin/python3";
const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const PASSED: &str = "passed";

/// Returns the validator's verdict on each document.
fn verdicts(documents: &[Value]) -> Vec<String> {
    let folder = Folder::new();
    folder.write("schema.json", run(&["schema"]).succeeds().stdout);
    let mut command = Command::new(PYTHON);
    command
        .current_dir(folder.path())
        .arg(format!("{ROOT}/tests/it/templates/check_schema.py"))
        .arg("schema.json");
    for (number, document) in documents.iter().enumerate() {
        folder.write(&number.to_string(), document.to_string());
        command.arg(number.to_string());
    }
    let outcome = Outcome::of(&mut command);
    let lines = outcome.stdout.lines();
    let verdicts: Vec<String> = lines
        .map(|line| line.split_once(": ").unwrap().1.to_owned())
        .collect();
    assert_eq!(verdicts.len(), documents.len(), "{outcome:?}");
    verdicts
}

/// Returns a copy of a document with the value at a JSON pointer set.
fn with(mut document: Value, pointer: &str, value: Value) -> Value {
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    document.pointer_mut(parent).unwrap()[key] = value;
    document
}

fn without(mut document: Value, key: &str) -> Value {
    document.as_object_mut().unwrap().remove(key);
    document
}

fn basic(entry: Value) -> Value {
    json!({"schema": "olm.template.basic", "entries": [entry]})
}

#[test]
#[ignore = "needs python3-fastjsonschema"]
fn what_opm_reads_passes() {
    let mut documents = package("a", "1.0.0; 1.1.0+b replaces 1.0.0 skipRange <1.1.0");
    for source in ["catalogs/example", "docs/examples/catalog"] {
        for kind in ["basic", "substitutes"] {
            let source = format!("{ROOT}/{source}");
            documents.push(run(&["render", &source, "--as-template", kind]).json());
        }
    }
    let stable = channel("a", "stable", "1.0.0");
    documents.extend([
        with(stable.clone(), "/entries/0/skiprange", json!("<1.0.0")),
        with(stable.clone(), "/entries/0/skips", Value::Null),
        with(without(stable, "name"), "/Name", json!("stable")),
        json!({"schema": "example.com.notes", "anything": [1]}),
        json!({"Schema": "olm.semver", "Stable": {"Bundles": [{"Image": "r.example/a:v1"}]}}),
        json!({"schema": "olm.semver", "generateMajorChannels": true, "fast": null}),
        basic(json!({"schema": "olm.bundle", "image": "r.example/a:v1", "name": "a.v1"})),
    ]);
    for (document, verdict) in documents.iter().zip(verdicts(&documents)) {
        assert_eq!(verdict, PASSED, "{document}");
    }
}

#[test]
#[ignore = "needs python3-fastjsonschema"]
fn a_mistake_is_refused_at_its_place() {
    let package = || package("a", "1.0.0").remove(0);
    let channel = || channel("a", "stable", "1.0.0");
    let bundle = || bundle("a", "1.0.0");
    let notice = json!({"reference": {"schema": "olm.bundles", "name": "x"}, "message": "old"});
    let substitutions = json!([{"name": "r.example/a:v1", "base": 1}]);
    let cases = [
        (json!([]), "data must be object"),
        (without(package(), "schema"), "data cannot be"),
        (without(package(), "defaultChannel"), "data cannot be"),
        (with(package(), "/name", json!("My_App")), "data.name"),
        (
            with(package(), "/defaultChannel", json!(4.1)),
            "defaultChannel",
        ),
        (with(channel(), "/entries", json!([])), "data.entries"),
        (with(channel(), "/replaces", json!("a.v0")), "'replaces'"),
        (
            with(channel(), "/entries/0/replace", json!("a.v0")),
            "'replace'",
        ),
        (
            with(channel(), "/entries/0/skips", json!("a.v0")),
            "entries[0].skips",
        ),
        (without(bundle(), "package"), "data cannot be"),
        (
            with(bundle(), "/properties/0/value/version", json!("v1.0.0")),
            "version",
        ),
        (
            with(
                bundle(),
                "/properties/1/value/annotations",
                json!({"certified": true}),
            ),
            "certified",
        ),
        (
            with(bundle(), "/properties", json!([{"type": "olm.gvk"}])),
            "properties[0]",
        ),
        (
            json!({"schema": "olm.deprecations", "package": "a", "entries": [notice]}),
            "reference.schema",
        ),
        (basic(bundle()), "entries[0] must not contain"),
        (
            basic(with(channel(), "/name", json!(4.1))),
            "entries[0].name",
        ),
        (json!({"schema": "olm.semver", "stabel": {}}), "'stabel'"),
        (
            json!({"Schema": "olm.semver", "Fast": {"Bundles": ["r.example/a:v1"]}}),
            "Bundles[0]",
        ),
        (
            json!({"schema": "olm.semver", "defaultChannelTypePreference": "patch"}),
            "Preference",
        ),
        (
            json!({"schema": "olm.template.substitutes", "entries": [], "substitutions": substitutions}),
            "base",
        ),
    ];
    let (documents, places): (Vec<Value>, Vec<&str>) = cases.into_iter().unzip();
    for ((document, place), verdict) in documents.iter().zip(places).zip(verdicts(&documents)) {
        assert!(verdict.contains(place), "{document}: {verdict}");
    }
}
