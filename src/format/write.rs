//! A catalog document as opm writes it, in JSON or YAML.

use super::shape::Shape;
use super::value::Map;
use super::{Manifests, Value, canonical, emit, manifest, parse_json, records};
use crate::model::names::Quoted;
use crate::model::{property_type, schema};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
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

#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    pub syntax: Syntax,
    /// Whether a bundle with an image gives up its manifests for `olm.csv.metadata`.
    pub csv_metadata: bool,
}

/// Appends one document. Of OLM's four schemas, the keys that OLM does not know are left out.
pub fn document(value: &Value<'_>, style: Style, out: &mut Vec<u8>) -> Result<(), String> {
    let shape = match value.get_ignore_case("schema").text() {
        schema::PACKAGE => &records::PACKAGE,
        schema::CHANNEL => &records::CHANNEL,
        schema::BUNDLE => &records::BUNDLE,
        schema::DEPRECATIONS => &records::DEPRECATIONS,
        _ => &Shape::Any,
    };
    let is_bundle = value.get_ignore_case("schema").text() == schema::BUNDLE;
    let csv = if is_bundle && style.csv_metadata {
        csv_to_move(value)
    } else {
        None
    };
    let unreadable = |cause| {
        format!(
            "the CSV of bundle {} cannot be read: {cause}",
            Quoted(value.get_ignore_case("name").text())
        )
    };
    let csv = csv
        .as_deref()
        .map(parse_json)
        .transpose()
        .map_err(|remark| unreadable(remark.message))?;

    let mut value = fitted(value, shape);
    if is_bundle {
        arrange(&mut value, csv.as_ref());
    }
    match style.syntax {
        Syntax::Json => {
            json(&value, shape, 0, out);
            out.push(b'\n');
        }
        Syntax::Yaml => emit::document(&value, out),
    }
    Ok(())
}

/// The value as Go would hold it in a struct of that shape.
fn fitted<'a>(value: &'a Value<'a>, shape: &Shape) -> Value<'a> {
    match (shape, value) {
        (Shape::Record(fields), Value::Map(_) | Value::Null) => {
            Value::map(fields.iter().filter_map(|field| {
                let is_zero = match (&field.shape, value.find_ignore_case(field.name)) {
                    (_, None) => true,
                    (Shape::Any, _) => false,
                    (Shape::TextMap, Some(Value::Map(map))) => map.iter().next().is_none(),
                    (_, Some(Value::List(items))) => items.is_empty(),
                    (_, Some(Value::Text(text))) => text.is_empty(),
                    (_, Some(Value::Number(number, _))) => *number == 0.0,
                    (_, Some(other)) => matches!(other, Value::Null),
                };
                (field.is_always_written || !is_zero).then(|| {
                    (
                        field.name,
                        fitted(value.get_ignore_case(field.name), &field.shape),
                    )
                })
            }))
        }
        (Shape::List(item), Value::List(items)) => {
            Value::list(items.iter().map(|value| fitted(value, item)))
        }
        (Shape::TextMap, Value::Map(map)) => Value::map(
            map.iter()
                .map(|(key, text)| (key, fitted(text, &Shape::Text))),
        ),
        (Shape::Text, Value::Null) => "".into(),
        (Shape::Bool, Value::Null) => Value::Bool(false, ""),
        (Shape::Integer(_), Value::Null) => Value::Number(0.0, ""),
        _ => value.clone(),
    }
}

/// The embedded CSV of a bundle that can do without it: OLM installs from the image.
fn csv_to_move(bundle: &Value<'_>) -> Option<String> {
    let of_type = |kind| {
        bundle
            .get_ignore_case("properties")
            .items()
            .iter()
            .filter(move |item| item.get_ignore_case("type").text() == kind)
    };
    if bundle.get_ignore_case("image").text().is_empty()
        || of_type(property_type::CSV_METADATA).next().is_some()
    {
        return None;
    }
    of_type(property_type::OBJECT).find_map(|object| {
        let mut manifests = Manifests::default();
        manifests
            .push(
                manifest::decode_base64(
                    object
                        .get_ignore_case("value")
                        .get_ignore_case("data")
                        .text(),
                )
                .ok()?,
            )
            .ok()?;
        manifests.csv.and(manifests.objects.pop())
    })
}

/// Puts the bulky properties last and the related images in order. A `csv` takes the place of the manifests.
fn arrange<'a>(bundle: &mut Value<'a>, csv: Option<&'a Value<'a>>) {
    let Value::Map(map) = std::mem::replace(bundle, Value::Null) else {
        return;
    };
    let mut entries = map.into_entries();
    for (key, value) in &mut entries {
        match (&**key, value) {
            ("relatedImages", Value::List(images)) => {
                images.sort_by(|a, b| {
                    a.get_ignore_case("image")
                        .text()
                        .cmp(b.get_ignore_case("image").text())
                });
            }
            ("properties", Value::List(properties)) => {
                if let Some(csv) = csv {
                    properties.retain(|item| {
                        item.get_ignore_case("type").text() != property_type::OBJECT
                    });
                    properties.push(Value::map([
                        ("type", property_type::CSV_METADATA.into()),
                        ("value", metadata(csv)),
                    ]));
                }
                properties.sort_by_key(|item| {
                    matches!(
                        item.get_ignore_case("type").text(),
                        property_type::OBJECT | property_type::CSV_METADATA
                    )
                });
            }
            _ => {}
        }
    }
    *bundle = Value::Map(Map::new(entries));
}

fn metadata<'a>(csv: &'a Value<'a>) -> Value<'a> {
    Value::map(records::CSV_METADATA.iter().filter_map(|field| {
        let value = match field.name {
            "annotations" | "labels" => csv.get_ignore_case("metadata").get_ignore_case(field.name),
            "crdDescriptions" => csv
                .get_ignore_case("spec")
                .get_ignore_case("customresourcedefinitions"),
            name => csv.get_ignore_case("spec").get_ignore_case(name),
        };
        let value = fitted(value, &field.shape);
        let is_zero = super::project::is_zero(&canonical::to_bytes(&value, 0));
        (field.is_always_written || !is_zero).then_some((field.name, value))
    }))
}

/// Keys come in the shape's order, or else sorted.
fn json(value: &Value<'_>, shape: &Shape, depth: usize, out: &mut Vec<u8>) {
    let (brackets, members): (_, Vec<(Option<&str>, &Value<'_>, &Shape)>) = match (value, shape) {
        (Value::Map(_), Shape::Record(fields)) => {
            let present = fields
                .iter()
                .filter_map(|f| Some((Some(f.name), value.find_ignore_case(f.name)?, &f.shape)));
            (b"{}", present.collect())
        }
        (Value::Map(map), _) => (
            b"{}",
            map.iter()
                .map(|(key, value)| (Some(key), value, &Shape::Any))
                .collect(),
        ),
        (Value::List(items), Shape::List(shape)) => (
            b"[]",
            items.iter().map(|item| (None, item, *shape)).collect(),
        ),
        (Value::List(items), _) => (
            b"[]",
            items.iter().map(|item| (None, item, &Shape::Any)).collect(),
        ),
        _ => return out.extend(canonical::to_bytes(value, value.text().len() + 8)),
    };
    let new_line = |depth: usize, out: &mut Vec<u8>| {
        out.push(b'\n');
        out.resize(out.len() + 4 * depth, b' ');
    };
    out.push(brackets[0]);
    for (key, value, shape) in &members {
        new_line(depth + 1, out);
        if let Some(key) = key {
            out.extend_from_slice(canonical::quoted(key).as_bytes());
            out.extend_from_slice(b": ");
        }
        json(value, shape, depth + 1, out);
        out.push(b',');
    }
    if !members.is_empty() {
        out.pop();
        new_line(depth, out);
    }
    out.push(brackets[1]);
}
