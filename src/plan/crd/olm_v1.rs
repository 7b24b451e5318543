//! OLM v1's preflight compares schemas and reads no objects, so two manifests decide it. Any finding blocks.

use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::schema::{MAXIMA, MINIMA, flatten, narrowed, only_in, text};
use super::{Crd, Finding, Verdict};
use crate::model::names::shortened;
use crate::plan::json::items;
use crate::plan::{Budget, Result};

/// The name of a check, and what it says.
type Change = (&'static str, String);

const HANDLED: [&str; 10] = [
    "properties",
    "items",
    "type",
    "required",
    "default",
    "enum",
    "pattern",
    "nullable",
    "oneOf",
    "description",
];

pub fn check(old: &Crd, new: &Crd, budget: &Budget) -> Result<Vec<Finding>> {
    if new.is_beta {
        let message =
            "OLM v1 checks only `apiextensions.k8s.io/v1` CRDs, and this is `v1beta1`".to_owned();
        return Ok(vec![new.finding("apiVersion", Verdict::Unknown, message)]);
    }
    let mut changes = Vec::new();
    if old.scope != new.scope {
        changes.push((
            "scope",
            format!("scope: scope changed : {:?} -> {:?}", old.scope, new.scope),
        ));
    }
    for (name, a, b) in old.shared(new).filter(|(_, a, b)| a.schema != b.schema) {
        let kept = flatten(&b.schema);
        changes.extend(
            flatten(&a.schema)
                .into_keys()
                .filter(|path| !kept.contains_key(path))
                .map(|path| {
                    (
                        "existingFieldRemoval",
                        format!("existingFieldRemoval: removed field : {name}.{path}"),
                    )
                }),
        );
        changes.extend(compare(name, &a.schema, &b.schema, budget)?);
    }
    if !new.has_webhook {
        let known: HashSet<Change> = served_pairs(old, budget)?.into_iter().collect();
        changes.extend(
            served_pairs(new, budget)?
                .into_iter()
                .filter(|change| !known.contains(change)),
        );
    }
    Ok(changes
        .into_iter()
        .map(|(check, message)| new.finding(check, Verdict::Blocked, message))
        .collect())
}

fn served_pairs(crd: &Crd, budget: &Budget) -> Result<Vec<Change>> {
    let mut served: Vec<_> = crd
        .versions
        .iter()
        .filter(|(_, version)| version.is_served)
        .collect();
    served.sort_by_key(|(name, _)| (maturity(name), std::cmp::Reverse(*name)));
    let mut changes = Vec::new();
    for (index, (low, a)) in served.iter().enumerate() {
        for (high, b) in &served[index + 1..] {
            changes.extend(compare(
                &format!("{low} -> {high}"),
                &a.schema,
                &b.schema,
                budget,
            )?);
            crate::plan::budget::at_most(
                100_000,
                changes.len(),
                "differences between the versions of a CRD",
            )?;
        }
    }
    Ok(changes)
}

/// Kubernetes' order of API versions: any other name, then alpha, beta and stable, each by its numbers.
fn maturity(name: &str) -> Option<(u8, u64, u64)> {
    let name = name.strip_prefix('v')?;
    let staged = |stage, word| {
        name.split_once(word)
            .map(|(major, minor)| (stage, major, minor))
    };
    let (stage, major, minor) = staged(0, "alpha")
        .or_else(|| staged(1, "beta"))
        .unwrap_or((2, name, "0"));
    Some((stage, major.parse().ok()?, minor.parse().ok()?))
}

fn compare(label: &str, a: &Value, b: &Value, budget: &Budget) -> Result<Vec<Change>> {
    let new_nodes = flatten(b);
    let mut changes = Vec::new();
    for (path, a) in flatten(a) {
        budget.check()?;
        let found =
            node_changes(a, new_nodes.get(&path).copied().unwrap_or(&Value::Null)).into_iter();
        changes.extend(found.map(|(check, text)| {
            (
                check,
                format!("{label}: {path}: {check}: {}", shortened(&text)),
            )
        }));
    }
    Ok(changes)
}

fn node_changes(a: &Value, b: &Value) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut add = |check, text: Option<String>| changes.extend(text.map(|text| (check, text)));
    let list = |intro: &str, texts: Vec<String>| {
        (!texts.is_empty()).then(|| format!("{intro} [{}]", texts.join(" ")))
    };

    let (old, new) = (text(a, "type"), text(b, "type"));
    add(
        "type",
        (old != new).then(|| format!("type changed : {old:?} -> {new:?}")),
    );
    let names = only_in(b, a, "required")
        .iter()
        .map(|name| name.trim_matches('"').to_owned())
        .collect();
    add("required", list("new required fields:", names));
    add("default", default_change(&a["default"], &b["default"]));
    if items(&a["enum"]).is_empty() {
        add(
            "enum",
            list(
                "enum constraint added when there was none previously :",
                only_in(b, a, "enum"),
            ),
        );
    }
    add(
        "enum",
        list("allowed enum values removed :", only_in(a, b, "enum")),
    );
    MINIMA
        .into_iter()
        .chain(MAXIMA)
        .for_each(|key| add(key, narrowed(a, b, key)));

    let (old, new) = (text(a, "pattern"), text(b, "pattern"));
    let verb = match (old, new) {
        ("", _) => "added",
        (_, "") => "removed",
        _ => "changed",
    };
    add(
        "pattern",
        (old != new).then(|| format!("pattern {verb} : {old:?} -> {new:?}")),
    );
    let (old, new) = (a["nullable"] == true, b["nullable"] == true);
    add(
        "nullable",
        (old != new).then(|| {
            format!(
                "nullable {} : {old} -> {new}",
                if new { "added" } else { "removed" }
            )
        }),
    );

    let (old, new) = (branches(a), branches(b));
    let added = if old.is_empty() {
        "oneOf constraint added when there was none previously:"
    } else {
        "allowed oneOf schemas added:"
    };
    add(
        "oneOf",
        list(
            "allowed oneOf schemas removed:",
            old.difference(&new).cloned().collect(),
        ),
    );
    add(
        "oneOf",
        list(added, new.difference(&old).cloned().collect()),
    );
    add("unhandled", unhandled(a, b));
    changes
}

fn default_change(a: &Value, b: &Value) -> Option<String> {
    match (a, b) {
        _ if a == b => None,
        (Value::Null, _) => Some(format!(
            "default added when there was none previously : {:?}",
            b.to_string()
        )),
        (_, Value::Null) => Some(format!("default value removed : {:?}", a.to_string())),
        _ => Some(format!(
            "default value changed : {:?} -> {:?}",
            a.to_string(),
            b.to_string()
        )),
    }
}

fn branches(node: &Value) -> BTreeSet<String> {
    let essence = |branch: &Value| {
        let mut keys = branch.as_object().cloned().unwrap_or_default();
        keys.retain(|key, _| {
            !["description", "title", "example", "externalDocs"].contains(&key.as_str())
        });
        Value::Object(keys).to_string()
    };
    items(&node["oneOf"]).iter().map(essence).collect()
}

fn unhandled(a: &Value, b: &Value) -> Option<String> {
    // Go cannot tell a zero value from an absent one, except in the fields that are pointers.
    let is_unset = |key: &str, value: &Value| {
        let is_pointer = [
            "additionalProperties",
            "additionalItems",
            "x-kubernetes-preserve-unknown-fields",
        ];
        value.is_null() || (!is_pointer.contains(&key) && (value == false || value == ""))
    };
    let keys: BTreeSet<&str> = [a, b]
        .into_iter()
        .filter_map(Value::as_object)
        .flatten()
        .map(|(key, _)| &**key)
        .collect();
    let differing = keys
        .into_iter()
        .filter(|key| !HANDLED.contains(key) && !MINIMA.contains(key) && !MAXIMA.contains(key));
    let details: Vec<String> = differing
        .filter(|&key| a[key] != b[key] && !(is_unset(key, &a[key]) && is_unset(key, &b[key])))
        .map(|key| format!("{key} {} -> {}", a[key], b[key]))
        .collect();
    (!details.is_empty()).then(|| format!("unhandled changes found ({})", details.join("; ")))
}
