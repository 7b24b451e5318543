//! Prints findings as a SARIF 2.1.0 log.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::path::from_working_folder;
use crate::cli::output::print_json;
use crate::load::LocatedFinding;
use crate::model::names::Plain;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// Prints a log of one run, with a result for each finding and a notification for each note.
pub fn print(findings: &[LocatedFinding], notes: &[String]) -> anyhow::Result<()> {
    let codes: BTreeSet<&str> = findings.iter().map(|finding| finding.code).collect();
    let rules: Vec<Value> = codes.into_iter().map(rule).collect();
    let results: Vec<Value> = findings.iter().map(result).collect();
    let notifications: Vec<Value> = notes
        .iter()
        .map(|note| json!({"level": "note", "message": {"text": escape_text(note)}}))
        .collect();
    let driver = json!({"name": "opshelf", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let invocation =
        json!({"executionSuccessful": true, "toolExecutionNotifications": notifications});
    print_json(&json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [invocation],
            "columnKind": "unicodeCodePoints",
            "results": results,
        }],
    }))
}

fn rule(code: &str) -> Value {
    json!({"id": code, "shortDescription": {"text": code.replace('-', " ")}})
}

fn result(finding: &LocatedFinding) -> Value {
    let mut location = json!({"artifactLocation": {"uri": uri(&finding.file)}});
    if let Some(line) = finding.line {
        location["region"] = json!({"startLine": line});
        if let Some(column) = finding.column {
            location["region"]["startColumn"] = column.into();
        }
    }
    let message = escape_text(&finding.message);
    let hint = escape_text(&finding.hint);
    json!({
        "ruleId": finding.code,
        "level": finding.severity,
        "message": {"text": format!("{message}\nhint: {hint}")},
        "locations": [{"physicalLocation": location}],
    })
}

/// Keeps a viewer from taking `{0}` for a placeholder, or `[text](target)` for a link.
fn escape_text(text: &str) -> String {
    let plain = Plain(text).to_string();
    let text = plain.replace('{', "{{").replace('}', "}}");
    if !text.contains("](") {
        return text;
    }
    text.replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
}

fn uri(file: &str) -> String {
    let path = from_working_folder(file);
    let mut uri = String::from(if path.starts_with('/') { "file://" } else { "" });
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}
