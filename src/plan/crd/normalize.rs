//! Reduces a schema to what is left of it in Go's `JSONSchemaProps`, which is all that OLM and the
//! API server see. Schemas that are equal there are then equal as JSON.

use serde_json::Value;

/// Normalises a schema and all the schemas in it.
pub fn normalize(schema: &mut Value) {
    if let Value::Object(keywords) = schema {
        keywords.retain(|keyword, value| !value.is_null() && normalize_keyword(keyword, value));
    }
}

/// Normalises a keyword's value, and tells whether it differs from having none.
fn normalize_keyword(keyword: &str, value: &mut Value) -> bool {
    match keyword {
        // These are pointers in Go, so even a zero value counts.
        "$ref"
        | "default"
        | "example"
        | "externalDocs"
        | "maximum"
        | "minimum"
        | "multipleOf"
        | "maxLength"
        | "minLength"
        | "maxItems"
        | "minItems"
        | "maxProperties"
        | "minProperties"
        | "x-kubernetes-preserve-unknown-fields"
        | "x-kubernetes-list-type"
        | "x-kubernetes-map-type" => {
            normalize_numbers(value);
            true
        }
        "items" | "not" | "additionalProperties" | "additionalItems" => {
            if value.is_array() {
                normalize_each(value);
            } else {
                normalize(value);
            }
            true
        }
        "allOf" | "anyOf" | "oneOf" | "properties" | "patternProperties" | "definitions"
        | "dependencies" => {
            normalize_each(value);
            !is_zero(value)
        }
        "x-kubernetes-validations" => {
            children(value).for_each(normalize_rule);
            !is_zero(value)
        }
        "id"
        | "$schema"
        | "description"
        | "title"
        | "type"
        | "format"
        | "pattern"
        | "enum"
        | "required"
        | "nullable"
        | "exclusiveMaximum"
        | "exclusiveMinimum"
        | "uniqueItems"
        | "x-kubernetes-embedded-resource"
        | "x-kubernetes-int-or-string"
        | "x-kubernetes-list-map-keys" => {
            normalize_numbers(value);
            !is_zero(value)
        }
        _ => false,
    }
}

/// Normalises a list or a map of schemas, in which null stands for an empty schema.
fn normalize_each(schemas: &mut Value) {
    for schema in children(schemas) {
        if schema.is_null() {
            *schema = Value::Object(serde_json::Map::new());
        }
        normalize(schema);
    }
}

fn normalize_rule(rule: &mut Value) {
    if let Value::Object(fields) = rule {
        fields.retain(|field, value| match field.as_str() {
            "rule" | "message" | "messageExpression" | "fieldPath" => !is_zero(value),
            "reason" | "optionalOldSelf" => !value.is_null(),
            _ => false,
        });
    }
}

/// Writes 1.0 as 1, as Go does.
fn normalize_numbers(value: &mut Value) {
    if let Value::Number(number) = value
        && number.is_f64()
        && let Some(float) = number.as_f64()
        && let Ok(integer) = float.to_string().parse::<i64>()
    {
        *value = integer.into();
    }
    children(value).for_each(normalize_numbers);
}

/// Returns the items of a list or the values of a map.
fn children(value: &mut Value) -> impl Iterator<Item = &mut Value> {
    let (items, fields) = match value {
        Value::Array(items) => (Some(items), None),
        Value::Object(fields) => (None, Some(fields.values_mut())),
        _ => (None, None),
    };
    let items = items.into_iter().flatten();
    items.chain(fields.into_iter().flatten())
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(_) => false,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}
