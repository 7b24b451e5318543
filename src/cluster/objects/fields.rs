//! Reads the fields of an object.
//!
//! A field that decides what the resolver does is read with [`string`], which refuses a value of
//! the wrong type. One that only explains is read with [`text`], which takes it to be absent.

use serde_json::Value;

use super::error::FieldError;
use crate::model::names::non_empty;
use crate::plan::reported::{Conditions, StatusCondition};

/// What is no list has no items.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the string at a JSON pointer, or `None` if it is absent, null or empty.
pub fn string(object: &Value, pointer: &str) -> Result<Option<String>, FieldError> {
    match object.pointer(pointer) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(non_empty(text.clone())),
        Some(_) => {
            let path = pointer[1..].replace('/', ".").replace("~1", "/");
            Err(FieldError::NotAString { path })
        }
    }
}

/// Returns the list of strings at a JSON pointer, which is empty if there is none.
pub fn strings(object: &Value, pointer: &str) -> Result<Vec<String>, FieldError> {
    let count = object.pointer(pointer).map_or(0, |list| items(list).len());
    let mut strings = Vec::new();
    for index in 0..count {
        strings.push(string(object, &format!("{pointer}/{index}"))?.unwrap_or_default());
    }
    Ok(strings)
}

pub fn string_equals(object: &Value, pointer: &str, expected: &str) -> Result<bool, FieldError> {
    Ok(string(object, pointer)?.as_deref() == Some(expected))
}

/// Returns a value if it is a string that is not empty.
pub fn text(value: &Value) -> Option<String> {
    non_empty(value.as_str()?.to_owned())
}

/// Returns the `metadata.name` of an object, or an empty string.
pub fn name_of(object: &Value) -> String {
    text(&object["metadata"]["name"]).unwrap_or_default()
}

/// Reads a list such as `status.conditions`.
pub fn conditions(list: &Value) -> Conditions {
    let condition = |item: &Value| StatusCondition {
        kind: text(&item["type"]).unwrap_or_default(),
        status: text(&item["status"]).unwrap_or_default(),
        reason: text(&item["reason"]).unwrap_or_default(),
        message: text(&item["message"]).unwrap_or_default(),
    };
    Conditions(items(list).iter().map(condition).collect())
}
