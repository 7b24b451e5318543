//! `status` and `resolve --live` on a cluster: a scripted one, and in `real` a kube-apiserver.

mod api_server;
mod catalogs;
mod kubelet;
mod listing;
mod objects;
mod real;

use serde_json::Value;

use crate::support::Outcome;

/// Lists the rows of `status -o json` as `NAMESPACE/PACKAGE LATEST`.
#[track_caller]
fn rows(outcome: &Outcome) -> Vec<String> {
    let row = |row: &Value| {
        let [namespace, package, latest] =
            ["namespace", "package", "latest"].map(|key| row[key].as_str().unwrap_or("-"));
        format!("{namespace}/{package} {latest}")
    };
    let report = outcome.json();
    report["operators"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect()
}

/// Returns the notes of `status -o json` that hold these words.
#[track_caller]
fn notes(outcome: &Outcome, words: &str) -> Vec<String> {
    let mut notes: Vec<String> = serde_json::from_value(outcome.json()["notes"].take()).unwrap();
    notes.retain(|note| note.contains(words));
    notes
}
