//! OLM v0 validates the cluster's objects against the new schema, so a catalog can show only the risk of that.

use serde_json::Value;

use super::schema::{MAXIMA, MINIMA, flatten, narrowed, only_in, text};
use super::{Crd, Finding, Verdict};
use crate::model::names::{Quoted, shortened};
use crate::plan::json::items;
use crate::plan::{Budget, Result};

pub fn check(old: &Crd, new: &Crd, budget: &Budget) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (check, old_value, new_value) in [
        ("scope", &old.scope, &new.scope),
        ("kind", &old.kind, &new.kind),
    ] {
        if old_value != new_value {
            let (from, to) = (Quoted(old_value), Quoted(new_value));
            let message =
                format!("the API server refuses to change its {check} from {from} to {to}");
            findings.push(new.finding(check, Verdict::Blocked, message));
        }
    }
    let effect = if new.has_webhook && !new.is_beta {
        "OLM only warns of an object that does not fit, since a webhook converts them"
    } else {
        "an object that does not fit blocks the upgrade"
    };
    for (name, a, b) in old
        .shared(new)
        .filter(|(_, a, b)| a.is_served && b.is_served && a.schema != b.schema)
    {
        let (old_nodes, new_nodes) = (flatten(&a.schema), flatten(&b.schema));
        if old_nodes.is_empty() {
            findings.push(new.finding(
                "tightened",
                Verdict::Risky,
                format!("{name} gains a schema; {effect}"),
            ));
        }
        for (path, a) in &old_nodes {
            budget.check()?;
            let Some(b) = new_nodes.get(path) else {
                continue;
            };
            let changes = tightenings(a, b);
            if !changes.is_empty() {
                let message = format!(
                    "{name} {path}: {}; {effect}",
                    shortened(&changes.join(", "))
                );
                findings.push(new.finding("tightened", Verdict::Risky, message));
            }
            let fields = a["properties"]
                .as_object()
                .into_iter()
                .flat_map(|fields| fields.keys());
            for field in fields.filter(|&field| b["properties"][field].is_null() && prunes(b, new))
            {
                let message = format!(
                    "{name} {path}.{field} is removed; OLM allows it, and its data is pruned"
                );
                findings.push(new.finding("existingFieldRemoval", Verdict::Risky, message));
            }
        }
    }
    Ok(findings)
}

fn prunes(node: &Value, crd: &Crd) -> bool {
    !crd.is_beta && !keeps_unknown_fields(node)
}

fn keeps_unknown_fields(node: &Value) -> bool {
    node["x-kubernetes-preserve-unknown-fields"] == true || node["additionalProperties"].is_object()
}

/// The changes to one node that can make a valid object invalid.
fn tightenings(a: &Value, b: &Value) -> Vec<String> {
    let mut changes = Vec::new();
    let required = only_in(b, a, "required");
    if !required.is_empty() {
        changes.push(format!("newly requires {}", required.join(" ")));
    }
    for key in ["type", "pattern", "format"] {
        let (old, new) = (text(a, key), text(b, key));
        if old != new && !new.is_empty() && (key, old, new) != ("type", "integer", "number") {
            changes.push(format!("{key} becomes {}", Quoted(new)));
        }
    }
    match only_in(a, b, "enum") {
        _ if items(&b["enum"]).is_empty() => {}
        _ if items(&a["enum"]).is_empty() => changes.push("gains an enum".to_owned()),
        removed if !removed.is_empty() => {
            changes.push(format!("no longer allows {}", removed.join(" ")))
        }
        _ => {}
    }
    let bounds = MINIMA
        .into_iter()
        .chain(MAXIMA)
        .filter(|key| narrowed(a, b, key).is_some());
    changes.extend(bounds.map(|key| format!("{key} becomes {}", b[key])));
    if a["nullable"] == true && b["nullable"] != true {
        changes.push("is no longer nullable".to_owned());
    }
    let flags = ["exclusiveMinimum", "exclusiveMaximum", "uniqueItems"].into_iter();
    changes.extend(
        flags
            .filter(|&key| b[key] == true && a[key] != true)
            .map(|key| format!("gains {key}")),
    );
    let rules = ["multipleOf", "allOf", "anyOf", "oneOf", "not"].into_iter();
    changes.extend(
        rules
            .filter(|&key| !b[key].is_null() && a[key] != b[key])
            .map(|key| format!("{key} changes")),
    );
    if b["additionalProperties"] != a["additionalProperties"]
        && !a["additionalProperties"].is_object()
    {
        let is_restricted =
            b["additionalProperties"] == false || b["additionalProperties"].is_object();
        changes.extend(is_restricted.then(|| "restricts additionalProperties".to_owned()));
    }
    let mut fields = b["properties"]
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys());
    if keeps_unknown_fields(a) && fields.any(|field| a["properties"][field].is_null()) {
        changes.push("gives a schema to fields that had none of their own".to_owned());
    }
    changes
}
