//! Writes a catalog document as opm does, in JSON or YAML.

use super::diagnostic::Diagnostic;
use super::embedded::EmbeddedManifests;
use super::json::parse_json;
use super::shape::{Field, Shape};
use super::text::decode_base64;
use super::value::{Map, Value};
use super::{canonical, emit, project, records};
use crate::model::names::Quoted;
use crate::model::{property_type, schema};

const JSON_INDENT: usize = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Json,
    Yaml,
}

impl Syntax {
    pub fn extension(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Yaml => "yaml",
        }
    }
}

/// How to write documents.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub syntax: Syntax,
    /// Whether a bundle with an image gives up its manifests for `olm.csv.metadata`.
    pub csv_metadata: bool,
}

/// The CSV that `olm.csv.metadata` was to be made from is not valid JSON.
#[derive(Debug, thiserror::Error)]
#[error("the CSV of bundle {} cannot be read: {cause}", Quoted(.bundle))]
pub struct Error {
    bundle: String,
    cause: Diagnostic,
}

/// Appends one document. Of OLM's four schemas, the keys that OLM does not know are left out.
///
/// It takes the value, because a copy of a large bundle's would be megabytes.
pub fn append_document(value: Value<'_>, style: Style, out: &mut Vec<u8>) -> Result<(), Error> {
    let schema = value.get_ignore_case("schema").text();
    let shape = match schema {
        schema::PACKAGE => &records::PACKAGE,
        schema::CHANNEL => &records::CHANNEL,
        schema::BUNDLE => &records::BUNDLE,
        schema::DEPRECATIONS => &records::DEPRECATIONS,
        _ => &Shape::Any,
    };
    let is_bundle = schema == schema::BUNDLE;
    let csv_json = if is_bundle && style.csv_metadata {
        replaceable_csv(&value)
    } else {
        None
    };
    let csv = csv_json.as_deref().map(parse_json).transpose();
    let csv = csv.map_err(|cause| Error {
        bundle: value.string("name"),
        cause,
    })?;

    let mut document = fit_to_shape(value, shape);
    if is_bundle {
        document = arrange_bundle(document, csv.as_ref());
    }
    match style.syntax {
        Syntax::Json => {
            write_json(&document, shape, 0, out);
            out.push(b'\n');
        }
        Syntax::Yaml => emit::document(&document, out),
    }
    Ok(())
}

/// Returns the value as Go would hold it in a struct of that shape.
fn fit_to_shape<'a>(value: Value<'a>, shape: &Shape) -> Value<'a> {
    match (shape, value) {
        (Shape::Record(fields), mut record @ (Value::Map(_) | Value::Null)) => {
            let mut written = Vec::new();
            for field in *fields {
                if field.is_always_written || !is_omitted(field, &record) {
                    let found = record.find_mut_ignore_case(field.name);
                    let value = found.map_or(Value::Null, |it| std::mem::replace(it, Value::Null));
                    written.push((field.name, fit_to_shape(value, &field.shape)));
                }
            }
            Value::map(written)
        }
        (Shape::List(item_shape), Value::List(items)) => {
            Value::list(items.into_iter().map(|item| fit_to_shape(item, item_shape)))
        }
        (Shape::TextMap, Value::Map(map)) => {
            let entries = map.into_entries().into_iter();
            let fitted = entries.map(|(key, text)| (key, fit_to_shape(text, &Shape::Text)));
            Value::Map(Map::new(fitted.collect()))
        }
        (Shape::Text, Value::Null) => "".into(),
        (Shape::Bool, Value::Null) => Value::Bool(false, ""),
        (Shape::Integer(_), Value::Null) => Value::Number(0.0, ""),
        (_, value) => value,
    }
}

/// Tells whether Go's `omitempty` leaves this field of a record out.
fn is_omitted(field: &Field, record: &Value<'_>) -> bool {
    let Some(value) = record.find_ignore_case(field.name) else {
        return true;
    };
    match (&field.shape, value) {
        (Shape::Any, _) => false,
        (Shape::TextMap, Value::Map(map)) => map.is_empty(),
        (_, Value::Map(_) | Value::Bool(..)) => false,
        (_, Value::List(items)) => items.is_empty(),
        (_, Value::Text(text)) => text.is_empty(),
        (_, Value::Number(number, _)) => *number == 0.0,
        (_, Value::Null) => true,
    }
}

fn type_of<'a>(property: &'a Value<'_>) -> &'a str {
    property.get_ignore_case("type").text()
}

/// Returns the embedded CSV of a bundle that can do without its manifests, because OLM installs it
/// from its image.
fn replaceable_csv(bundle: &Value<'_>) -> Option<String> {
    let properties = bundle.get_ignore_case("properties").items();
    let has_metadata = properties
        .iter()
        .any(|property| type_of(property) == property_type::CSV_METADATA);
    if has_metadata || bundle.get_ignore_case("image").text().is_empty() {
        return None;
    }
    properties
        .iter()
        .filter(|property| type_of(property) == property_type::OBJECT)
        .find_map(embedded_csv)
}

fn embedded_csv(property: &Value<'_>) -> Option<String> {
    let data = property.get_ignore_case("value").get_ignore_case("data");
    let mut manifests = EmbeddedManifests::default();
    manifests.push(decode_base64(data.text()).ok()?).ok()?;
    Some(manifests.objects.remove(manifests.csv?))
}

/// Puts the bulky properties last and the related images in order. Metadata from `csv`, if there
/// is one, takes the place of the manifests.
fn arrange_bundle<'a>(bundle: Value<'a>, csv: Option<&'a Value<'a>>) -> Value<'a> {
    let Value::Map(map) = bundle else {
        return bundle;
    };
    let mut entries = map.into_entries();
    for (key, value) in &mut entries {
        match (&**key, value) {
            ("relatedImages", Value::List(images)) => {
                images.sort_by_cached_key(|related| related.string("image"));
            }
            ("properties", Value::List(properties)) => {
                if let Some(csv) = csv {
                    properties.retain(|property| type_of(property) != property_type::OBJECT);
                    properties.push(Value::map([
                        ("type", property_type::CSV_METADATA.into()),
                        ("value", csv_metadata(csv)),
                    ]));
                }
                let bulky_types = [property_type::OBJECT, property_type::CSV_METADATA];
                properties.sort_by_key(|property| bulky_types.contains(&type_of(property)));
            }
            _ => {}
        }
    }
    Value::Map(Map::new(entries))
}

/// Makes the value of an `olm.csv.metadata` property from a ClusterServiceVersion.
fn csv_metadata<'a>(csv: &'a Value<'a>) -> Value<'a> {
    let mut entries = Vec::new();
    for field in records::CSV_METADATA {
        let [section, key] = records::place_in_csv(field.name);
        let value = fit_to_shape(
            csv.get_ignore_case(section).get_ignore_case(key).clone(),
            &field.shape,
        );
        if field.is_always_written || !project::is_zero(&canonical::to_bytes(&value, 0)) {
            entries.push((field.name, value));
        }
    }
    Value::map(entries)
}

/// An item of a list, or a field of a map.
struct Member<'a> {
    key: Option<&'a str>,
    value: &'a Value<'a>,
    shape: &'a Shape,
}

/// Writes indented JSON. Keys come in the order of the shape, or else sorted.
pub(super) fn write_json(value: &Value<'_>, shape: &Shape, depth: usize, out: &mut Vec<u8>) {
    let [open, close] = match value {
        Value::Map(_) => *b"{}",
        Value::List(_) => *b"[]",
        scalar => {
            out.extend(canonical::to_bytes(scalar, scalar.text().len() + 8));
            return;
        }
    };
    let members = members(value, shape);
    out.push(open);
    for (index, member) in members.iter().enumerate() {
        if index > 0 {
            out.push(b',');
        }
        start_line(depth + 1, out);
        if let Some(key) = member.key {
            out.extend_from_slice(canonical::quoted(key).as_bytes());
            out.extend_from_slice(b": ");
        }
        write_json(member.value, member.shape, depth + 1, out);
    }
    if !members.is_empty() {
        start_line(depth, out);
    }
    out.push(close);
}

fn members<'a>(container: &'a Value<'a>, shape: &'a Shape) -> Vec<Member<'a>> {
    match (container, shape) {
        (Value::Map(_), Shape::Record(fields)) => {
            let present = fields.iter().filter_map(|field| {
                Some(Member {
                    key: Some(field.name),
                    value: container.find_ignore_case(field.name)?,
                    shape: &field.shape,
                })
            });
            present.collect()
        }
        (Value::Map(map), _) => {
            let shape = &Shape::Any;
            map.iter()
                .map(|(key, value)| Member {
                    key: Some(key),
                    value,
                    shape,
                })
                .collect()
        }
        (list, _) => {
            let shape = match shape {
                Shape::List(item_shape) => *item_shape,
                _ => &Shape::Any,
            };
            list.items()
                .iter()
                .map(|value| Member {
                    key: None,
                    value,
                    shape,
                })
                .collect()
        }
    }
}

pub(super) fn start_line(depth: usize, out: &mut Vec<u8>) {
    out.push(b'\n');
    out.resize(out.len() + JSON_INDENT * depth, b' ');
}
