//! OLM v0 validates the cluster's objects against the new schema. A catalog holds no objects, so it
//! can show only the risk that some do not fit.

use serde_json::Value;

use super::definition::Crd;
use super::safety::{CrdFinding, Verdict};
use super::schema::{LOWER_BOUNDS, UPPER_BOUNDS, field_names, flatten, narrowed_bound, only_in};
use crate::model::names::{Quoted, shortened};
use crate::plan::budget::Budget;
use crate::plan::error::Result;
use crate::plan::json::{items, text};

pub fn check(old: &Crd, new: &Crd, budget: &Budget) -> Result<Vec<CrdFinding>> {
    let mut findings = immutable_field_changes(old, new);
    let effect = if new.has_conversion_webhook && !new.is_beta {
        "OLM only warns about existing custom resources that do not match, because a webhook \
         converts them"
    } else {
        "the upgrade fails if an existing custom resource does not match"
    };
    let mut add_risk = |check, message| findings.push(new.finding(check, Verdict::Risky, message));
    for (name, old_version, new_version) in old.changed_versions(new) {
        if !(old_version.is_served && new_version.is_served) {
            continue;
        }
        let old_nodes = flatten(&old_version.schema);
        let new_nodes = flatten(&new_version.schema);
        if old_nodes.is_empty() {
            add_risk("tightened", format!("{name} gains a schema; {effect}"));
        }
        for (path, old_node) in &old_nodes {
            budget.check()?;
            let Some(new_node) = new_nodes.get(path) else {
                continue;
            };
            let changes = tightenings(old_node, new_node).join(", ");
            if !changes.is_empty() {
                add_risk(
                    "tightened",
                    format!("{name} {path}: {}; {effect}", shortened(&changes)),
                );
            }
            if new.is_beta || keeps_unknown_fields(new_node) {
                continue;
            }
            for field in field_names(old_node) {
                if new_node["properties"][field].is_null() {
                    let message = format!(
                        "{name} {path}.{field} is removed; OLM allows this, and data in that \
                         field is dropped"
                    );
                    add_risk("existingFieldRemoval", message);
                }
            }
        }
    }
    Ok(findings)
}

fn immutable_field_changes(old: &Crd, new: &Crd) -> Vec<CrdFinding> {
    let mut findings = Vec::new();
    for (field, from, to) in [
        ("scope", &old.scope, &new.scope),
        ("kind", &old.kind, &new.kind),
    ] {
        if from != to {
            let message = format!(
                "the API server refuses to change its {field} from {} to {}",
                Quoted(from),
                Quoted(to)
            );
            findings.push(new.finding(field, Verdict::Blocked, message));
        }
    }
    findings
}

fn keeps_unknown_fields(node: &Value) -> bool {
    node["x-kubernetes-preserve-unknown-fields"] == true || node["additionalProperties"].is_object()
}

/// Describes the changes to one node that can make a valid object invalid.
fn tightenings(old: &Value, new: &Value) -> Vec<String> {
    let mut changes = Vec::new();
    let required = only_in(new, old, "required");
    if !required.is_empty() {
        changes.push(format!("now requires {}", required.join(" ")));
    }
    for key in ["type", "pattern", "format"] {
        let from = text(old, key);
        let to = text(new, key);
        let is_widened = (key, from, to) == ("type", "integer", "number");
        if from != to && !to.is_empty() && !is_widened {
            changes.push(format!("{key} becomes {}", Quoted(to)));
        }
    }
    if !items(&new["enum"]).is_empty() {
        let removed = only_in(old, new, "enum");
        if items(&old["enum"]).is_empty() {
            changes.push("gains an enum".to_owned());
        } else if !removed.is_empty() {
            changes.push(format!("no longer allows {}", removed.join(" ")));
        }
    }
    for key in LOWER_BOUNDS.into_iter().chain(UPPER_BOUNDS) {
        if narrowed_bound(old, new, key).is_some() {
            changes.push(format!("{key} becomes {}", new[key]));
        }
    }
    if old["nullable"] == true && new["nullable"] != true {
        changes.push("is no longer nullable".to_owned());
    }
    for key in ["exclusiveMinimum", "exclusiveMaximum", "uniqueItems"] {
        if new[key] == true && old[key] != true {
            changes.push(format!("gains {key}"));
        }
    }
    for key in ["multipleOf", "allOf", "anyOf", "oneOf", "not"] {
        if !new[key].is_null() && old[key] != new[key] {
            changes.push(format!("{key} changes"));
        }
    }
    let old_additional = &old["additionalProperties"];
    let new_additional = &new["additionalProperties"];
    let is_restricted = *new_additional == false || new_additional.is_object();
    if is_restricted && new_additional != old_additional && !old_additional.is_object() {
        changes.push("restricts additionalProperties".to_owned());
    }
    if keeps_unknown_fields(old) && field_names(new).any(|field| old["properties"][field].is_null())
    {
        changes.push("adds a schema for fields that had none".to_owned());
    }
    changes
}
