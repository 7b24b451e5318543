//! Reads the fields of a Kubernetes object, in which what is absent or null is empty.

use serde_json::Value;

/// Returns the string under a key, or an empty one if there is none.
pub fn text<'v>(object: &'v Value, key: &str) -> &'v str {
    object[key].as_str().unwrap_or_default()
}

/// Returns the items of a list. Any other value has none.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
