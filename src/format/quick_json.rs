//! A quick reader for a JSON document of a catalog. It builds no tree for a bundle's
//! `olm.csv.metadata`, which is most of its bytes, and which a load only checks and copies.
//!
//! It gives up at anything unusual, so every error and warning comes from the general reader.

use std::borrow::Cow;

use super::canonical::{self, close};
use super::json_index::{Escapes, JsonIndex, Kind, Node};
use super::limits;
use super::records::CSV_METADATA;
use super::shape::{Field, Shape};
use super::value::{Map, Value};
use crate::model::{property_type, schema};

/// Each value takes at least two bytes, so a text of this size is within the limit on values.
const MAX_TEXT_BYTES: usize = 2 * limits::VALUES - 2;

pub struct QuickDocument<'a> {
    /// An `olm.csv.metadata` with nothing to report is an empty map here.
    pub value: Value<'a>,
    /// This is the whole document, as canonical JSON.
    pub json: Vec<u8>,
}

/// Reads a text that is one JSON value.
pub fn read(text: &str) -> Option<QuickDocument<'_>> {
    if text.len() > MAX_TEXT_BYTES {
        return None;
    }
    let index = JsonIndex::new(text, limits::DEPTH)?;
    let root = index.root();
    let mut writer = CanonicalWriter {
        out: Vec::with_capacity(text.len()),
        entries: Vec::new(),
    };
    writer.write(root)?;
    let is_bundle = text_at(root, "schema") == Some(schema::BUNDLE);
    let value = map_with(root, |key, value| match (key, value.kind()) {
        ("properties", Kind::List) if is_bundle => list_with(value, property),
        _ => tree(value),
    })?;
    let json = canonical::escape_line_separators(writer.out);
    Some(QuickDocument { value, json })
}

/// Writes canonical JSON. It visits every word and escape, so it also checks those.
struct CanonicalWriter<'i, 'a> {
    out: Vec<u8>,
    /// The sorted entries of all the maps that are being written, from the outermost one.
    entries: Vec<(&'a str, Node<'i, 'a>)>,
}

impl<'i, 'a> CanonicalWriter<'i, 'a> {
    fn write(&mut self, node: Node<'i, 'a>) -> Option<()> {
        match node.kind() {
            Kind::Text(Escapes::None | Escapes::Canonical) => {
                self.out.extend_from_slice(node.json().as_bytes());
            }
            Kind::Text(Escapes::Other) | Kind::Word => {
                canonical::append(&tree(node)?, &mut self.out)
            }
            Kind::List => {
                self.out.push(b'[');
                for item in node.items() {
                    self.write(item)?;
                    self.out.push(b',');
                }
                close(b']', &mut self.out);
            }
            Kind::Map => self.write_map(node)?,
        }
        Some(())
    }

    /// Gives up at a key that is given twice.
    fn write_map(&mut self, map: Node<'i, 'a>) -> Option<()> {
        let first = self.entries.len();
        for (key, value) in map.entries() {
            self.entries.push((key.plain_text()?, value));
        }
        self.entries[first..].sort_unstable_by_key(|(key, _)| *key);
        self.out.push(b'{');
        for position in first..self.entries.len() {
            let (key, value) = self.entries[position];
            if position > first && self.entries[position - 1].0 == key {
                return None;
            }
            canonical::append_plain_key(key, &mut self.out);
            self.write(value)?;
            self.out.push(b',');
        }
        close(b'}', &mut self.out);
        self.entries.truncate(first);
        Some(())
    }
}

fn property<'a>(item: Node<'_, 'a>) -> Option<Value<'a>> {
    // A third key could be `type` in another letter case.
    let is_metadata =
        item.entries().count() == 2 && text_at(item, "type") == Some(property_type::CSV_METADATA);
    if !is_metadata {
        return tree(item);
    }
    map_with(item, |key, value| match key {
        "value" if fits_record(CSV_METADATA, value) => Some(Value::Map(Map::default())),
        _ => tree(value),
    })
}

/// Tells whether the `ShapeChecker` is sure to have nothing to report.
fn fits(shape: &Shape, node: Node<'_, '_>) -> bool {
    match (shape, node.kind()) {
        (Shape::Any, _) | (Shape::Text, Kind::Text(_)) => true,
        (_, Kind::Word) if node.is_null() => true,
        (Shape::Bool, Kind::Word) => matches!(node.json(), "true" | "false"),
        (Shape::Integer(32..), Kind::Word) => node.json().parse::<i32>().is_ok(),
        (Shape::List(item_shape), Kind::List) => node.items().all(|item| fits(item_shape, item)),
        (Shape::TextMap, Kind::Map) => node.entries().all(|(_, value)| fits(&Shape::Text, value)),
        (Shape::Record(fields), _) => fits_record(fields, node),
        _ => false,
    }
}

fn fits_record(fields: &[Field], node: Node<'_, '_>) -> bool {
    node.kind() == Kind::Map
        && node.entries().all(|(key, value)| {
            let key = key.plain_text();
            let field = fields.iter().find(|field| Some(field.name) == key);
            field.is_some_and(|field| fits(&field.shape, value))
        })
}

/// Returns the text under a key in this very letter case, if that is a string with no escapes.
fn text_at<'a>(map: Node<'_, 'a>, name: &str) -> Option<&'a str> {
    let (_, value) = map
        .entries()
        .find(|(key, _)| key.plain_text() == Some(name))?;
    value.plain_text()
}

fn tree<'a>(node: Node<'_, 'a>) -> Option<Value<'a>> {
    Some(match node.kind() {
        Kind::Map => map_with(node, |_, value| tree(value))?,
        Kind::List => list_with(node, tree)?,
        Kind::Text(_) => Value::Text(match node.plain_text() {
            Some(text) => Cow::Borrowed(text),
            None => Cow::Owned(serde_json::from_str(node.json()).ok()?),
        }),
        Kind::Word => match node.json() {
            "null" => Value::Null,
            "true" => Value::Bool(true, ""),
            "false" => Value::Bool(false, ""),
            number => Value::Number(serde_json::from_str(number).ok()?, ""),
        },
    })
}

fn list_with<'i, 'a>(
    list: Node<'i, 'a>,
    read_item: impl Fn(Node<'i, 'a>) -> Option<Value<'a>>,
) -> Option<Value<'a>> {
    Some(Value::List(
        list.items().map(read_item).collect::<Option<_>>()?,
    ))
}

fn map_with<'i, 'a>(
    map: Node<'i, 'a>,
    read_value: impl Fn(&str, Node<'i, 'a>) -> Option<Value<'a>>,
) -> Option<Value<'a>> {
    if map.kind() != Kind::Map {
        return None;
    }
    let mut entries = Vec::new();
    for (key, value) in map.entries() {
        let key = key.plain_text()?;
        entries.push((Cow::Borrowed(key), read_value(key, value)?));
    }
    Some(Value::Map(Map::new(entries)))
}

#[cfg(test)]
mod tests;
