//! An OpenAPI schema as a map from path to node, such as `^.spec.ports.items.name`.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::plan::json::items;

pub const MINIMA: [&str; 4] = ["minimum", "minLength", "minItems", "minProperties"];
pub const MAXIMA: [&str; 4] = ["maximum", "maxLength", "maxItems", "maxProperties"];

pub fn flatten(schema: &Value) -> BTreeMap<String, &Value> {
    let mut nodes = BTreeMap::new();
    let mut pending = vec![("^".to_owned(), schema)];
    while let Some((path, node)) = pending.pop() {
        let Some(keys) = node.as_object() else {
            continue;
        };
        for (key, child) in keys {
            let named = child.as_object().into_iter().flatten();
            match key.as_str() {
                "properties" => {
                    pending.extend(named.map(|(name, child)| (format!("{path}.{name}"), child)))
                }
                "patternProperties" | "definitions" | "dependencies" => {
                    pending.extend(
                        named.map(|(name, child)| (format!("{path}.{key}[{name}]"), child)),
                    );
                }
                "allOf" | "anyOf" | "oneOf" | "items" if child.is_array() => {
                    let children = items(child).iter().enumerate();
                    pending.extend(
                        children.map(|(index, child)| (format!("{path}.{key}[{index}]"), child)),
                    );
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

/// The items of `a`'s list that are not in `b`'s, as sorted JSON texts.
pub fn only_in(a: &Value, b: &Value, key: &str) -> Vec<String> {
    let texts = |node: &Value| {
        items(&node[key])
            .iter()
            .map(Value::to_string)
            .collect::<BTreeSet<_>>()
    };
    texts(a).difference(&texts(b)).cloned().collect()
}

/// How a bound narrows from `a` to `b`, if it does, in OLM v1's words.
pub fn narrowed(a: &Value, b: &Value, key: &str) -> Option<String> {
    let (is_minimum, old, new) = (MINIMA.contains(&key), a[key].as_f64(), b[key].as_f64()?);
    let word = if is_minimum { "minimum" } else { "maximum" };
    match old {
        None => Some(format!(
            "{word} constraint added when there was none previously : {new}"
        )),
        Some(old) if is_minimum && new > old => Some(format!("minimum increased : {old} -> {new}")),
        Some(old) if !is_minimum && new < old => {
            Some(format!("maximum decreased : {old} -> {new}"))
        }
        Some(_) => None,
    }
}

pub fn text<'v>(node: &'v Value, key: &str) -> &'v str {
    node[key].as_str().unwrap_or_default()
}
