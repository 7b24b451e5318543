//! `opshelf validate`: each rule, at its line, with no other finding beside it.

mod annotations;
mod clusters;
mod errors;
mod hints;
mod sources;
mod warnings;

use serde_json::{Value, json};

use crate::support::{Folder, findings, package, run};

/// A sound package with a document on each line: the package, the channel, and bundles 1.0.0 and 1.1.0.
fn sound() -> Vec<Value> {
    package("a", "1.0.0; 1.1.0 replaces 1.0.0")
}

/// Each finding as "code:line".
#[track_caller]
fn check(documents: &[Value], expected: &[&str]) {
    let found: Vec<String> = findings(&Folder::of(documents))
        .iter()
        .map(|f| f.replace(" catalog.json", ""))
        .collect();
    assert_eq!(found, expected, "{}", Value::from(documents));
}

/// Checks the sound package with one value set, by a JSON pointer that starts with the document's index.
#[track_caller]
fn check_with(pointer: &str, value: Value, expected: &[&str]) {
    let mut documents = Value::from(sound());
    let (parent, last) = pointer.rsplit_once('/').unwrap();
    match documents.pointer_mut(parent).unwrap() {
        Value::Array(items) if last == "-" => items.push(value),
        Value::Array(items) => items[last.parse::<usize>().unwrap()] = value,
        map => map[last] = value,
    }
    check(documents.as_array().unwrap(), expected);
}

const FAULTY: &str = "\
schema: olm.package
name: heron
defaultChannel: stabel
---
schema: olm.channel
package: heron
name: 2.10
entries:
- name: heron.v1.0.0
- name: heron.v1.1.0
  replace: heron.v1.0.0
  skipRange: <v1.1.0
---
schema: olm.bundle
package: heron
name: heron.v1.0.0
image: https://example.com/heron
properties:
- type: olm.package
  value:
    packageName: heron
    version: 1.0
";

#[test]
fn one_run_reports_every_fault_and_serve_prints_the_same() {
    let folder = Folder::new();
    folder.write("heron/catalog.yaml", FAULTY);
    let report = run(&["validate", folder.arg()]).fails_with(&[]);
    insta::assert_snapshot!(report.stderr.replace(folder.arg(), "."));
    assert_eq!(
        run(&["serve", folder.arg(), "--host", "127.0.0.1", "-p", "0"])
            .fails_with(&[])
            .stderr,
        report.stderr
    );
}

#[test]
fn the_json_report_has_the_place_the_excerpt_and_a_hint() {
    let folder = Folder::new();
    folder.write(
        "c.json",
        format!(
            "{}\n\n\t{{\n\t\"schema\": \"x\",\n\t\t\"name\": 7\n}}",
            json!({"schema": "x"})
        ),
    );
    let outcome = run(&["validate", folder.arg(), "-o", "json"]);
    let finding = json!({
        "severity": "error", "code": "wrong-type", "file": folder.join("c.json"), "line": 5, "column": 11,
        "excerpt": "\t\t\"name\": 7", "hint": "put it in quotes: \"7\"",
        "message": "`name` of this document must be a string, but the bare `7` is a number",
    });
    assert_eq!(
        outcome.json(),
        json!({"passed": false, "errors": 1, "warnings": 0, "findings": [finding]})
    );
    assert_eq!(outcome.code, Some(1));
}

#[test]
fn strict_fails_on_warnings() {
    let empty = Folder::new();
    run(&["validate", empty.arg()]).succeeds();
    run(&["validate", empty.arg(), "--strict"]).fails_with(&["empty-catalog", "--strict"]);
    run(&[
        "validate",
        concat!(env!("CARGO_MANIFEST_DIR"), "/catalogs/example"),
        "--strict",
    ])
    .succeeds();
    assert_eq!(run(&["validate"]).code, Some(2));
}

#[test]
fn catalog_text_cannot_steer_the_terminal() {
    let folder = Folder::new();
    folder.write(
        "\u{1b}[2J",
        "{\"schema\": \"olm.package\", \"name\": \"\\u001b[2J\\n\"} \u{1b}[2J",
    );
    let outcome = run(&["validate", folder.arg()]).fails_with(&["invalid-package-name"]);
    assert!(!outcome.stderr.contains('\u{1b}'), "{}", outcome.stderr);
}
