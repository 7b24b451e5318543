//! Passes canonical JSON through a [`Shape`], as Go passes it through a struct: unknown keys
//! vanish, the others take the shape's order and spelling, and some appear with zero values.
//!
//! It builds no tree and never decodes a string, since `GetBundle` does this on every call.

use std::fmt;
use std::ops::Range;

use serde::Deserialize;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::canonical::close;
use super::json::Key;
use super::shape::{Field, Shape};

/// No record has more fields than this.
const MAX_FIELDS: usize = 16;

/// Appends the projection of whatever it deserializes to `out`.
pub struct Project<'a> {
    pub shape: &'a Shape,
    pub out: &'a mut Vec<u8>,
}

impl<'de> DeserializeSeed<'de> for Project<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if matches!(
            self.shape,
            Shape::List(_) | Shape::TextMap | Shape::Record(_)
        ) {
            return deserializer.deserialize_any(self);
        }
        match <&RawValue>::deserialize(deserializer)?.get() {
            "null" => write_zero(self.shape, self.out),
            text => self.out.extend_from_slice(text.as_bytes()),
        }
        Ok(())
    }
}

impl<'de> Visitor<'de> for Project<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list or a map")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        write_zero(self.shape, self.out);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Shape::List(shape) = self.shape else {
            return Err(serde::de::Error::custom("a list is out of place"));
        };
        self.out.push(b'[');
        while list
            .next_element_seed(Project {
                shape,
                out: self.out,
            })?
            .is_some()
        {
            self.out.push(b',');
        }
        close(b']', self.out);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let out = self.out;
        let Shape::Record(fields) = self.shape else {
            out.push(b'{');
            while let Some(key) = map.next_key::<&RawValue>()? {
                out.extend_from_slice(key.get().as_bytes());
                out.push(b':');
                map.next_value_seed(Project {
                    shape: &Shape::Text,
                    out,
                })?;
                out.push(b',');
            }
            close(b'}', out);
            return Ok(());
        };
        // The values are first appended as they come, then copied in the order of the shape.
        let start = out.len();
        let places = read_fields(fields, map, out)?;
        let unordered = start..out.len();
        write_record(fields, &places, out);
        out.drain(unordered);
        Ok(())
    }
}

/// The place of each field's value in a buffer. It is empty for a field that is absent.
pub type FieldRanges = [Range<usize>; MAX_FIELDS];

/// Appends the projected value of each field to `out`, in the order met.
pub fn read_fields<'de, A: MapAccess<'de>>(
    fields: &[Field],
    mut map: A,
    out: &mut Vec<u8>,
) -> Result<FieldRanges, A::Error> {
    let mut places = FieldRanges::default();
    while let Some(Key(key)) = map.next_key()? {
        let Some(index) = fields
            .iter()
            .position(|field| field.name.eq_ignore_ascii_case(&key))
        else {
            map.next_value::<IgnoredAny>()?;
            continue;
        };
        let start = out.len();
        map.next_value_seed(Project {
            shape: &fields[index].shape,
            out,
        })?;
        places[index] = start..out.len();
    }
    Ok(places)
}

fn write_record(fields: &[Field], places: &FieldRanges, out: &mut Vec<u8>) {
    out.push(b'{');
    for (field, place) in fields.iter().zip(places) {
        let is_omissible = place.is_empty()
            || (!matches!(field.shape, Shape::Any) && is_zero(&out[place.clone()]));
        if is_omissible && !field.is_always_written {
            continue;
        }
        write_key(field.name, out);
        if place.is_empty() {
            write_zero(&field.shape, out);
        }
        out.extend_from_within(place.clone());
        out.push(b',');
    }
    close(b'}', out);
}

pub fn write_key(name: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(name.as_bytes());
    out.extend_from_slice(b"\":");
}

/// Tells whether Go's `omitempty` leaves this value out.
pub fn is_zero(json: &[u8]) -> bool {
    matches!(json, b"" | b"\"\"" | b"[]" | b"{}" | b"0" | b"-0" | b"null")
}

fn write_zero(shape: &Shape, out: &mut Vec<u8>) {
    match shape {
        Shape::Text => out.extend_from_slice(b"\"\""),
        Shape::Bool => out.extend_from_slice(b"false"),
        Shape::Integer(_) => out.push(b'0'),
        Shape::Any | Shape::List(_) | Shape::TextMap => out.extend_from_slice(b"null"),
        Shape::Record(fields) => write_record(fields, &FieldRanges::default(), out),
    }
}
