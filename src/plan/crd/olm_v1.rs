//! OLM v1's preflight check compares schemas and reads no objects, so two manifests decide it. Any
//! finding blocks the upgrade. The messages are OLM's own, so that the two can be matched.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::definition::Crd;
use super::safety::{CrdFinding, REQUIRED_CHECK, Verdict};
use super::schema::{LOWER_BOUNDS, UPPER_BOUNDS, flatten, narrowed_bound, only_in};
use crate::model::names::shortened;
use crate::plan::budget::{Budget, at_most};
use crate::plan::error::Result;
use crate::plan::json::{items, text};

/// Every pair of served versions is compared, so differences can grow as their square.
const MAX_DIFFERENCES: usize = 100_000;

/// The keywords, besides the bounds, that some check understands. A change to any other blocks.
const HANDLED_KEYWORDS: [&str; 10] = [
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

/// A change that one of the checks refuses.
#[derive(PartialEq, Eq, Hash)]
struct Violation {
    check: &'static str,
    /// The versions, the path and the check, as they start the message.
    prefix: String,
    message: String,
    /// Whether OLM lists several names in the message, in an order that varies between attempts.
    is_text_random: bool,
}

impl Violation {
    fn of_whole_crd(check: &'static str, message: String) -> Self {
        Self {
            check,
            prefix: check.to_owned(),
            message,
            is_text_random: false,
        }
    }

    fn text(&self) -> String {
        format!("{}: {}", self.prefix, shortened(&self.message))
    }
}

pub fn check(old: &Crd, new: &Crd, budget: &Budget) -> Result<Vec<CrdFinding>> {
    if new.is_beta {
        let message = "OLM v1 checks only `apiextensions.k8s.io/v1` CRDs, and this is `v1beta1`";
        return Ok(vec![new.finding(
            "apiVersion",
            Verdict::Unknown,
            message.to_owned(),
        )]);
    }
    let mut violations = Vec::new();
    if old.scope != new.scope {
        let message = format!("scope changed : {:?} -> {:?}", old.scope, new.scope);
        violations.push(Violation::of_whole_crd("scope", message));
    }
    for (name, old_version, new_version) in old.changed_versions(new) {
        let new_nodes = flatten(&new_version.schema);
        for path in flatten(&old_version.schema).into_keys() {
            if !new_nodes.contains_key(&path) {
                let message = format!("removed field : {name}.{path}");
                violations.push(Violation::of_whole_crd("existingFieldRemoval", message));
            }
        }
        violations.extend(compare(
            name,
            &old_version.schema,
            &new_version.schema,
            budget,
        )?);
    }
    let blocked =
        |violation: &Violation| new.finding(violation.check, Verdict::Blocked, violation.text());
    let mut findings: Vec<CrdFinding> = violations.iter().map(blocked).collect();
    if new.has_conversion_webhook || new.is_converted_by_csv {
        return Ok(findings);
    }

    // A difference between served versions is excused if the old CRD gives the very same text.
    let existing: HashSet<Violation> = between_served_versions(old, budget)?.into_iter().collect();
    for violation in between_served_versions(new, budget)? {
        if !existing.contains(&violation) {
            findings.push(blocked(&violation));
        } else if violation.is_text_random {
            let message = format!(
                "{}; this is not a new requirement, but OLM v1 rejects it on some attempts",
                violation.text()
            );
            findings.push(new.finding(violation.check, Verdict::Risky, message));
        }
    }
    Ok(findings)
}

/// Without a webhook to convert them, each served version must fit every later one.
fn between_served_versions(crd: &Crd, budget: &Budget) -> Result<Vec<Violation>> {
    let mut served: Vec<_> = crd
        .versions
        .iter()
        .filter(|(_, version)| version.is_served)
        .collect();
    served.sort_by_key(|(name, _)| (maturity(name), Reverse(*name)));
    let mut violations = Vec::new();
    for (index, (earlier_name, earlier)) in served.iter().enumerate() {
        for (later_name, later) in &served[index + 1..] {
            let label = format!("{earlier_name} -> {later_name}");
            violations.extend(compare(&label, &earlier.schema, &later.schema, budget)?);
            at_most(
                MAX_DIFFERENCES,
                violations.len(),
                "differences between the versions of a CRD",
            )?;
        }
    }
    Ok(violations)
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    Alpha,
    Beta,
    Stable,
}

/// Gives the key of Kubernetes' order of API versions: any other name, then alpha, beta and stable,
/// each by its numbers.
fn maturity(name: &str) -> Option<(Stage, u64, u64)> {
    let name = name.strip_prefix('v')?;
    let (stage, major, minor) = if let Some((major, minor)) = name.split_once("alpha") {
        (Stage::Alpha, major, minor)
    } else if let Some((major, minor)) = name.split_once("beta") {
        (Stage::Beta, major, minor)
    } else {
        (Stage::Stable, name, "0")
    };
    Some((stage, major.parse().ok()?, minor.parse().ok()?))
}

fn compare(label: &str, old: &Value, new: &Value, budget: &Budget) -> Result<Vec<Violation>> {
    let new_nodes = flatten(new);
    let mut violations = Vec::new();
    for (path, old_node) in flatten(old) {
        budget.check()?;
        let new_node = new_nodes.get(&path).copied().unwrap_or(&Value::Null);
        for (check, message) in compare_nodes(old_node, new_node) {
            violations.push(Violation {
                check,
                prefix: format!("{label}: {path}: {check}"),
                message,
                is_text_random: check == REQUIRED_CHECK
                    && only_in(new_node, old_node, "required").len() > 1,
            });
        }
    }
    Ok(violations)
}

/// Returns the name and the message of each check that fails.
fn compare_nodes(old: &Value, new: &Value) -> Vec<(&'static str, String)> {
    let mut violations = Vec::new();
    let mut add = |check, message: Option<String>| {
        if let Some(message) = message {
            violations.push((check, message));
        }
    };
    add("type", type_change(old, new));
    add(REQUIRED_CHECK, new_required_fields(old, new));
    add("default", default_change(&old["default"], &new["default"]));
    if items(&old["enum"]).is_empty() {
        let intro = "enum constraint added when there was none previously :";
        add("enum", list(intro, only_in(new, old, "enum")));
    }
    add(
        "enum",
        list("allowed enum values removed :", only_in(old, new, "enum")),
    );
    for key in LOWER_BOUNDS.into_iter().chain(UPPER_BOUNDS) {
        add(key, narrowed_bound(old, new, key));
    }
    add(
        "pattern",
        pattern_change(text(old, "pattern"), text(new, "pattern")),
    );
    add(
        "nullable",
        nullable_change(old["nullable"] == true, new["nullable"] == true),
    );

    let old_branches = one_of_branches(old);
    let new_branches = one_of_branches(new);
    let removed = old_branches.difference(&new_branches).cloned().collect();
    add("oneOf", list("allowed oneOf schemas removed:", removed));
    let intro = if old_branches.is_empty() {
        "oneOf constraint added when there was none previously:"
    } else {
        "allowed oneOf schemas added:"
    };
    add(
        "oneOf",
        list(
            intro,
            new_branches.difference(&old_branches).cloned().collect(),
        ),
    );

    add("unhandled", unhandled_changes(old, new));
    violations
}

fn list(intro: &str, texts: Vec<String>) -> Option<String> {
    (!texts.is_empty()).then(|| format!("{intro} [{}]", texts.join(" ")))
}

fn type_change(old: &Value, new: &Value) -> Option<String> {
    let old = text(old, "type");
    let new = text(new, "type");
    (old != new).then(|| format!("type changed : {old:?} -> {new:?}"))
}

fn new_required_fields(old: &Value, new: &Value) -> Option<String> {
    let quoted = only_in(new, old, "required");
    let names = quoted.iter().map(|name| name.trim_matches('"').to_owned());
    list("new required fields:", names.collect())
}

fn default_change(old: &Value, new: &Value) -> Option<String> {
    if old == new {
        return None;
    }
    let from = old.to_string();
    let to = new.to_string();
    Some(match (old, new) {
        (Value::Null, _) => format!("default added when there was none previously : {to:?}"),
        (_, Value::Null) => format!("default value removed : {from:?}"),
        _ => format!("default value changed : {from:?} -> {to:?}"),
    })
}

fn pattern_change(old: &str, new: &str) -> Option<String> {
    let verb = match (old, new) {
        ("", _) => "added",
        (_, "") => "removed",
        _ => "changed",
    };
    (old != new).then(|| format!("pattern {verb} : {old:?} -> {new:?}"))
}

fn nullable_change(old: bool, new: bool) -> Option<String> {
    let verb = if new { "added" } else { "removed" };
    (old != new).then(|| format!("nullable {verb} : {old} -> {new}"))
}

/// Returns the branches of a `oneOf` as JSON, less the keywords that only document them.
fn one_of_branches(node: &Value) -> BTreeSet<String> {
    const DOCUMENTATION: [&str; 4] = ["description", "title", "example", "externalDocs"];
    let mut branches = BTreeSet::new();
    for branch in items(&node["oneOf"]) {
        let mut keywords = branch.as_object().cloned().unwrap_or_default();
        keywords.retain(|key, _| !DOCUMENTATION.contains(&key.as_str()));
        branches.insert(Value::Object(keywords).to_string());
    }
    branches
}

fn unhandled_changes(old: &Value, new: &Value) -> Option<String> {
    let nodes = [old, new].into_iter().filter_map(Value::as_object);
    let keys: BTreeSet<&str> = nodes.flatten().map(|(key, _)| key.as_str()).collect();
    let mut details = Vec::new();
    for key in keys {
        let is_handled = HANDLED_KEYWORDS.contains(&key)
            || LOWER_BOUNDS.contains(&key)
            || UPPER_BOUNDS.contains(&key);
        if !is_handled && old[key] != new[key] {
            details.push(format!("{key} {} -> {}", old[key], new[key]));
        }
    }
    (!details.is_empty()).then(|| format!("unhandled changes found ({})", details.join("; ")))
}
