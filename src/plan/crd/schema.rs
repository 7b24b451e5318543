//! Reads an OpenAPI schema as a map from path to node, such as `^.spec.ports.items.name`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::plan::json::items;

pub const LOWER_BOUNDS: [&str; 4] = ["minimum", "minLength", "minItems", "minProperties"];
pub const UPPER_BOUNDS: [&str; 4] = ["maximum", "maxLength", "maxItems", "maxProperties"];

/// Lists every node of a schema under the path that OLM v1 gives it.
pub fn flatten(schema: &Value) -> BTreeMap<String, &Value> {
    let mut nodes = BTreeMap::new();
    let mut pending = vec![("^".to_owned(), schema)];
    while let Some((path, node)) = pending.pop() {
        let Some(keywords) = node.as_object() else {
            continue;
        };
        for (key, child) in keywords {
            let named = child.as_object().into_iter().flatten();
            match key.as_str() {
                "properties" => {
                    pending.extend(named.map(|(name, child)| (format!("{path}.{name}"), child)));
                }
                "patternProperties" | "definitions" | "dependencies" => {
                    for (name, child) in named {
                        pending.push((format!("{path}.{key}[{name}]"), child));
                    }
                }
                "allOf" | "anyOf" | "oneOf" | "items" if child.is_array() => {
                    for (index, child) in items(child).iter().enumerate() {
                        pending.push((format!("{path}.{key}[{index}]"), child));
                    }
                }
                "items" | "additionalProperties" | "additionalItems" | "not" => {
                    pending.push((format!("{path}.{key}"), child));
                }
                _ => {}
            }
        }
        nodes.insert(path, node);
    }
    nodes
}

/// Returns the items of `node`'s list that `other`'s list lacks, as sorted JSON texts.
pub fn only_in(node: &Value, other: &Value, key: &str) -> Vec<String> {
    let texts = |node: &Value| -> BTreeSet<String> {
        items(&node[key]).iter().map(Value::to_string).collect()
    };
    texts(node).difference(&texts(other)).cloned().collect()
}

/// Says in OLM v1's words how a bound narrows, if it does.
pub fn narrowed_bound(old: &Value, new: &Value, key: &str) -> Option<String> {
    let is_lower = LOWER_BOUNDS.contains(&key);
    let new = new[key].as_f64()?;
    match old[key].as_f64() {
        None => {
            let word = if is_lower { "minimum" } else { "maximum" };
            Some(format!(
                "{word} constraint added when there was none previously : {new}"
            ))
        }
        Some(old) if is_lower && new > old => Some(format!("minimum increased : {old} -> {new}")),
        Some(old) if !is_lower && new < old => Some(format!("maximum decreased : {old} -> {new}")),
        Some(_) => None,
    }
}

/// Returns the names under a node's `properties`.
pub fn field_names(node: &Value) -> impl Iterator<Item = &String> {
    node["properties"]
        .as_object()
        .into_iter()
        .flat_map(|fields| fields.keys())
}
