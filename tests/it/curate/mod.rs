//! The commands that browse, compare, cut and extend catalogs.

mod browse;
mod images;

use serde_json::{Value, json};

/// Gives the named bundle one more property.
fn give(documents: &mut [Value], bundle: &str, kind: &str, value: Value) {
    let document = documents.iter_mut().find(|document| document["name"] == bundle).unwrap();
    document["properties"].as_array_mut().unwrap().push(json!({"type": kind, "value": value}));
}

fn api(kind: &str) -> Value {
    json!({"group": "example.com", "version": "v1", "kind": kind})
}

/// One text field of each item of a list.
#[track_caller]
fn column<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap()).collect()
}
