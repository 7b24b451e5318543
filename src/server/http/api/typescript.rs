//! Writes the API's JSON schemas as TypeScript declarations, against which the page is checked.

use serde_json::{Map, Value};

use super::schemas::referenced_name;
use crate::generated::UPDATE_COMMAND;

pub fn declarations(schemas: &Map<String, Value>) -> String {
    let mut text = format!(
        "// The answers of the JSON API, which `web/openapi.json` explains.\n\
         // Do not edit: `{UPDATE_COMMAND}` writes this file.\n"
    );
    for (name, schema) in schemas {
        text += &format!("\nexport type {name} = {};\n", type_of(schema, ""));
    }
    text
}

fn type_of(schema: &Value, indent: &str) -> String {
    if let Some(pointer) = schema.get("$ref") {
        return referenced_name(pointer).to_owned();
    }
    let alternatives: Vec<String> = if let Some(values) = schema["enum"].as_array() {
        values.iter().map(Value::to_string).collect()
    } else if let Some(names) = schema["type"].as_array() {
        let to_type = |name| named_type(name, schema, indent);
        names.iter().map(to_type).collect()
    } else {
        vec![named_type(&schema["type"], schema, indent)]
    };
    alternatives.join(" | ")
}

fn named_type(name: &Value, schema: &Value, indent: &str) -> String {
    match name.as_str() {
        Some(name @ ("string" | "boolean" | "null")) => name.to_owned(),
        Some("integer") => "number".to_owned(),
        Some("array") => format!("Array<{}>", type_of(&schema["items"], indent)),
        Some("object") => object_type(schema, indent),
        _ => panic!("this schema has no TypeScript form yet: {schema}"),
    }
}

fn object_type(schema: &Value, indent: &str) -> String {
    let required = schema["required"].as_array().cloned().unwrap_or_default();
    let inner_indent = format!("{indent}  ");
    let mut text = "{\n".to_owned();
    for (name, property) in schema["properties"].as_object().unwrap() {
        let is_required = required.contains(&name.as_str().into());
        let mark = if is_required { "" } else { "?" };
        let property_type = type_of(property, &inner_indent);
        text += &format!("{inner_indent}{name}{mark}: {property_type};\n");
    }
    text + indent + "}"
}
