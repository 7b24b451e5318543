//! Derives the JSON schemas of the API's answers from their Rust types, in a form that is plain
//! enough for people and for client generators.

use std::collections::BTreeMap;

use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde_json::{Map, Value, json};

type Object = Map<String, Value>;

/// Collects the types that are published under a name.
pub struct Schemas {
    generator: SchemaGenerator,
    /// This maps schemars' name for each published type to the API's.
    published: BTreeMap<String, &'static str>,
}

impl Default for Schemas {
    fn default() -> Self {
        let settings = SchemaSettings::draft2020_12().for_serialize();
        Self {
            generator: settings.into_generator(),
            published: BTreeMap::new(),
        }
    }
}

impl Schemas {
    /// Returns a schema that refers to the type that is published under this name.
    pub fn reference(name: &str) -> Value {
        json!({"$ref": format!("#/components/schemas/{name}")})
    }

    pub fn publish<T: JsonSchema>(&mut self, name: &'static str) {
        let reference = self.generator.subschema_for::<T>();
        let target = referenced_name(&reference.as_value()["$ref"]);
        self.published.insert(target.to_owned(), name);
    }

    /// Returns the schema of each published type, by name.
    pub fn finish(self) -> Object {
        let mut tidy = RecursiveTransform(|schema: &mut Schema| self.tidy(schema.ensure_object()));
        let mut schemas = Object::new();
        for (rust_name, name) in &self.published {
            let definition = self.generator.definitions()[rust_name].clone();
            let mut schema = Schema::try_from(definition).unwrap();
            tidy.transform(&mut schema);
            schemas.insert((*name).to_owned(), schema.into());
        }
        schemas
    }

    fn tidy(&self, schema: &mut Object) {
        self.resolve_reference(schema);
        merge_enum_variants(schema);
        forbid_null_in_omitted_properties(schema);
        // These tell only which of Rust's integer types is used.
        schema.remove("format");
        schema.remove("minimum");
        if let Some(Value::String(description)) = schema.get_mut("description") {
            *description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        }
    }

    /// Points a reference at the published name, or else replaces it with what it refers to.
    fn resolve_reference(&self, schema: &mut Object) {
        let Some(reference) = schema.remove("$ref") else {
            return;
        };
        let target = referenced_name(&reference);
        match self.published.get(target) {
            Some(name) => add_missing_keys(schema, &Self::reference(name)),
            None => add_missing_keys(schema, &self.generator.definitions()[target]),
        }
    }
}

/// Returns the name of the schema that the value of a `$ref` points to.
pub fn referenced_name(pointer: &Value) -> &str {
    let (_, name) = pointer.as_str().unwrap().rsplit_once('/').unwrap();
    name
}

/// schemars gives each documented variant a schema of its own. This makes them one list of values,
/// and moves their documentation to the enum's.
fn merge_enum_variants(schema: &mut Object) {
    let Some(Value::Array(variants)) = schema.remove("oneOf") else {
        return;
    };
    let description = schema.get("description").and_then(Value::as_str);
    let mut description = description.unwrap_or_default().to_owned();
    let mut values = Vec::new();
    for variant in &variants {
        assert_eq!(variant["type"], "string", "enums with data are not handled");
        if let Some(undocumented) = variant["enum"].as_array() {
            values.extend_from_slice(undocumented);
        }
        if let Some(value) = variant["const"].as_str() {
            let meaning = variant["description"].as_str().unwrap_or_default();
            description += &format!(" `{value}`: {meaning}");
            values.push(value.into());
        }
    }
    schema.insert("type".to_owned(), "string".into());
    schema.insert("enum".to_owned(), values.into());
    schema.insert("description".to_owned(), description.into());
}

/// schemars allows `null` for every `Option`, even one that is left out when it is `None`.
fn forbid_null_in_omitted_properties(schema: &mut Object) {
    let required = schema.get("required").and_then(Value::as_array);
    let required = required.cloned().unwrap_or_default();
    let Some(Value::Object(properties)) = schema.get_mut("properties") else {
        return;
    };
    for (name, property) in properties {
        if required.contains(&json!(name)) {
            continue;
        }
        // In both of the forms that schemars uses, `null` is the second of two alternatives.
        if let Some(types) = property["type"].as_array() {
            property["type"] = types[0].clone();
        }
        let property = property.as_object_mut().unwrap();
        if let Some(alternatives) = property.remove("anyOf") {
            add_missing_keys(property, &alternatives[0]);
        }
    }
}

fn add_missing_keys(schema: &mut Object, other: &Value) {
    for (key, value) in other.as_object().unwrap() {
        schema.entry(key).or_insert_with(|| value.clone());
    }
}
