//! Changes to a catalog document as a JSON tree, which keep whatever else it holds.

use serde_json::{Map, Value};

use crate::model::Entry;

/// A field, under a key in any letter case, as OLM reads it.
pub fn field<'a>(record: &'a mut Value, key: &str) -> Option<&'a mut Value> {
    record
        .as_object_mut()?
        .iter_mut()
        .rev()
        .find(|(known, _)| known.eq_ignore_ascii_case(key))
        .map(|(_, value)| value)
}

pub fn text(record: &mut Value, key: &str) -> String {
    field(record, key)
        .and_then(|value| value.as_str())
        .unwrap_or_default()
        .to_owned()
}

pub fn set(record: &mut Value, key: &str, value: Value) {
    match field(record, key) {
        Some(known) => *known = value,
        None => drop(
            record
                .as_object_mut()
                .map(|record| record.insert(key.to_owned(), value)),
        ),
    }
}

/// The `entries` of a channel, or of a list of deprecations.
pub fn entries(document: &mut Value) -> Option<&mut Vec<Value>> {
    field(document, "entries")?.as_array_mut()
}

/// The fields that are not empty, in the order that people write them.
pub fn entry_fields(entry: &Entry) -> Vec<(&'static str, Value)> {
    let fields: [(_, Value); 4] = [
        ("name", entry.name.clone().into()),
        ("replaces", entry.replaces.clone().into()),
        ("skips", entry.skips.clone().into()),
        ("skipRange", entry.skip_range.clone().into()),
    ];
    fields
        .into_iter()
        .filter(|(_, value)| value != "" && *value != Value::Array(Vec::new()))
        .collect()
}

pub fn entry(entry: &Entry) -> Value {
    Value::Object(Map::from_iter(
        entry_fields(entry)
            .into_iter()
            .map(|(key, value)| (key.to_owned(), value)),
    ))
}
