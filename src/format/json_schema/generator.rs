//! Turns shapes into JSON Schema.

use serde_json::{Map, Value, json};

use super::keys::{self, Key, Rule};
use super::templates;
use crate::format::shape::{Field, Shape};
use crate::format::{records, template};
use crate::model::{property_type, schema};

/// Editors support this draft best.
const DIALECT: &str = "http://json-schema.org/draft-07/schema#";

/// Each `schema` has a shape, and a definition of that name.
const DOCUMENTS: [(&str, &Shape); 4] = [
    (schema::PACKAGE, &records::PACKAGE),
    (schema::CHANNEL, &records::CHANNEL),
    (schema::BUNDLE, &records::BUNDLE),
    (schema::DEPRECATIONS, &records::DEPRECATIONS),
];

/// Which keys a record takes besides those of its shape. opm reads keys in any letter case, so no
/// choice refuses another spelling.
#[derive(Clone, Copy, PartialEq)]
enum OtherKeys {
    /// opm would ignore one, so it is likely to be a typo.
    Refused,
    /// The same holds, and capitalised keys are checked too, since opm's own examples have them.
    RefusedButCapitalised,
    /// The record is written by a tool, which may know of more keys.
    Allowed,
}

/// Returns the schema.
pub fn generate() -> Value {
    let mut cases = Vec::new();
    for name in [template::BASIC, template::SUBSTITUTES, template::SEMVER] {
        cases.push(when("schema", name, reference(name)));
    }
    cases.push(when(
        "Schema",
        template::SEMVER,
        reference(template::SEMVER),
    ));
    cases.push(reference("document"));
    json!({
        "$schema": DIALECT,
        "title": "A document of an OLM file-based catalog, or a catalog template",
        "allOf": cases,
        "definitions": definitions(),
    })
}

fn definitions() -> Map<String, Value> {
    let mut definitions = Map::new();
    let mut define = |name: &str, shape: &Shape, other_keys: OtherKeys| {
        definitions.insert(name.to_owned(), of_shape(shape, name, other_keys));
    };
    for (name, shape) in DOCUMENTS {
        define(name, shape, OtherKeys::Refused);
    }
    for (name, shape) in [
        (template::BASIC, &templates::BASIC),
        (template::SUBSTITUTES, &templates::SUBSTITUTES),
        ("bundle-reference", &templates::BUNDLE_REFERENCE),
    ] {
        define(name, shape, OtherKeys::Refused);
    }
    let capitalised = OtherKeys::RefusedButCapitalised;
    define(template::SEMVER, &templates::SEMVER, capitalised);
    for kind in typed_properties() {
        define(&value_of(kind), records::property(kind), OtherKeys::Allowed);
    }

    definitions.insert("document".to_owned(), document(schema::BUNDLE));
    let basic_entry = document("bundle-reference");
    definitions.insert("basic-template-entry".to_owned(), basic_entry);
    definitions.insert("bundle-property".to_owned(), bundle_property());
    definitions
}

/// Describes a document of any schema, with `olm.bundle` as the named definition has it. One whose
/// schema OLM does not define may hold anything.
fn document(bundle_definition: &str) -> Value {
    let mut cases = vec![require("schema")];
    for (name, _) in DOCUMENTS {
        let definition = match name {
            schema::BUNDLE => bundle_definition,
            _ => name,
        };
        cases.push(when("schema", name, reference(definition)));
    }
    json!({
        "type": "object",
        "properties": {
            "schema": {
                "type": "string",
                "minLength": 1,
                "description": "The kind of document.",
                "examples": schema::ALL,
            },
            "package": {"type": "string"},
            "name": {"type": "string"},
        },
        "allOf": cases,
    })
}

fn bundle_property() -> Value {
    let mut cases = vec![require("value")];
    for kind in typed_properties() {
        let typed = json!({"properties": {"value": reference(&value_of(kind))}});
        cases.push(when("type", kind, typed));
    }
    json!({"properties": {"type": {"examples": property_type::ALL}}, "allOf": cases})
}

/// Returns the types of property whose values have a shape.
fn typed_properties() -> impl Iterator<Item = &'static str> {
    let all = property_type::ALL.into_iter();
    all.filter(|kind| !matches!(records::property(kind), Shape::Any))
}

/// Names the definition of a property's value.
fn value_of(kind: &str) -> String {
    format!("{kind}-value")
}

/// Describes a value. Null fits every shape, as it does in a load.
fn of_shape(shape: &Shape, path: &str, other_keys: OtherKeys) -> Value {
    match shape {
        Shape::Any => json!({}),
        Shape::Text => json!({"type": ["string", "null"]}),
        Shape::Bool => json!({"type": ["boolean", "null"]}),
        Shape::Integer(_) => json!({"type": ["integer", "null"]}),
        Shape::List(item) => {
            json!({"type": ["array", "null"], "items": of_shape(item, path, other_keys)})
        }
        Shape::TextMap => {
            let text = of_shape(&Shape::Text, path, other_keys);
            json!({"type": ["object", "null"], "additionalProperties": text})
        }
        Shape::Record(fields) => of_record(fields, path, other_keys),
    }
}

fn of_record(fields: &[Field], path: &str, other_keys: OtherKeys) -> Value {
    let mut properties = Map::new();
    let mut requirements = Vec::new();
    for field in fields {
        let path = format!("{path}/{}", field.name);
        let mut value = of_shape(&field.shape, &path, other_keys);
        if let Some(key) = keys::find(&path) {
            annotate(&mut value, key);
            requirements.extend(key.is_required.then(|| require(field.name)));
        }
        if other_keys == OtherKeys::RefusedButCapitalised {
            let (initial, rest) = field.name.split_at(1);
            properties.insert(initial.to_uppercase() + rest, value.clone());
        }
        properties.insert(field.name.to_owned(), value);
    }

    let mut record = json!({"type": ["object", "null"], "properties": properties});
    if !requirements.is_empty() {
        record["type"] = "object".into();
        record["allOf"] = requirements.into();
    }
    if other_keys != OtherKeys::Allowed {
        let spellings = in_any_case(fields.iter().map(|field| field.name));
        record["patternProperties"] = json!({spellings: {}});
        record["additionalProperties"] = false.into();
    }
    record
}

fn annotate(value: &mut Value, key: &Key) {
    value["description"] = key.description.into();
    match key.rule {
        Rule::Any => {}
        Rule::Name => {
            value["type"] = "string".into();
            value["minLength"] = 1.into();
        }
        Rule::Pattern(pattern) => {
            value["type"] = "string".into();
            value["pattern"] = pattern.into();
        }
        Rule::OneOf(choices) => {
            let null = (!key.is_required).then_some(Value::Null);
            let choices = choices.iter().map(|&choice| Value::from(choice));
            value["enum"] = choices.chain(null).collect();
        }
        Rule::NonEmptyList => {
            value["type"] = "array".into();
            value["minItems"] = 1.into();
        }
        Rule::ItemsOf(definition) => {
            value["items"]["allOf"] = json!([reference(definition)]);
        }
    }
}

/// Demands a key in any letter case. The plain demand comes first, so that an editor's message
/// names the key.
fn require(key: &str) -> Value {
    let some_spelling = json!({"not": {"propertyNames": {"not": {"pattern": in_any_case([key])}}}});
    json!({"anyOf": [{"required": [key]}, some_spelling]})
}

/// Applies `then` to an object that has this text under this key.
fn when(key: &str, text: &str, then: Value) -> Value {
    json!({"if": {"required": [key], "properties": {key: {"const": text}}}, "then": then})
}

fn reference(definition: &str) -> Value {
    json!({"$ref": format!("#/definitions/{definition}")})
}

/// Returns a pattern that matches these keys in any letter case, since a pattern has no flags.
fn in_any_case<'a>(keys: impl IntoIterator<Item = &'a str>) -> String {
    let letter = |c: char| format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase());
    let patterns: Vec<String> = keys
        .into_iter()
        .map(|key| key.chars().map(letter).collect())
        .collect();
    format!("^({})$", patterns.join("|"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_described_key_is_in_a_shape() {
        let definitions = definitions();
        for key in keys::KEYS {
            let mut steps = key.path.split('/');
            let mut value = &definitions[steps.next().unwrap()];
            for step in steps {
                value = &value.get("items").unwrap_or(value)["properties"][step];
            }
            assert_eq!(value["description"], key.description, "{}", key.path);
        }
    }
}
