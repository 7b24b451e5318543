//! Passes canonical JSON through a [`Shape`], as Go passes it through a struct: unknown keys
//! vanish, the others take the shape's order and spelling, and some appear with zero values. Like
//! Go, it escapes `<`, `>` and `&`.
//!
//! It builds no tree and never decodes a string, since `GetBundle` does this on every call.

use super::canonical::{append_html_escaped, append_plain_key, close};
use super::json_index::{Kind, Node};
use super::shape::{Field, Shape};

/// No record has more fields than this.
const MAX_FIELDS: usize = 16;

/// A list or a map was expected, and another kind of value is there.
#[derive(Debug, thiserror::Error)]
#[error("a value has the wrong type")]
pub struct WrongType;

/// Appends the projection of a value. One that is absent gives the shape's zero value.
pub fn project(
    shape: &Shape,
    node: Option<Node<'_, '_>>,
    out: &mut Vec<u8>,
) -> Result<(), WrongType> {
    let Some(node) = node.filter(|node| !node.is_null()) else {
        return write_zero(shape, out);
    };
    match (shape, node.kind()) {
        (Shape::Text | Shape::Bool | Shape::Integer(_) | Shape::Any, _) => {
            append_html_escaped(node.json().as_bytes(), out);
        }
        (Shape::List(item_shape), Kind::List) => {
            out.push(b'[');
            for item in node.items() {
                project(item_shape, Some(item), out)?;
                out.push(b',');
            }
            close(b']', out);
        }
        (Shape::TextMap, Kind::Map) => {
            out.push(b'{');
            for (key, value) in node.entries() {
                append_html_escaped(key.json().as_bytes(), out);
                out.push(b':');
                project(&Shape::Text, Some(value), out)?;
                out.push(b',');
            }
            close(b'}', out);
        }
        (Shape::Record(fields), Kind::Map) => write_record(fields, node.entries(), out)?,
        _ => return Err(WrongType),
    }
    Ok(())
}

/// Appends a key, the projection of its value and a comma, unless Go's `omitempty` leaves them out.
/// Tells whether it has written them.
pub fn write_field(
    key: &str,
    field: &Field,
    node: Option<Node<'_, '_>>,
    out: &mut Vec<u8>,
) -> Result<bool, WrongType> {
    if node.is_none() && !field.is_always_written {
        return Ok(false);
    }
    let start = out.len();
    append_plain_key(key, out);
    let value_start = out.len();
    project(&field.shape, node, out)?;
    let is_kept = field.is_always_written
        || matches!(field.shape, Shape::Any)
        || !is_zero(&out[value_start..]);
    if is_kept {
        out.push(b',');
    } else {
        out.truncate(start);
    }
    Ok(is_kept)
}

fn write_record<'i, 'a: 'i>(
    fields: &[Field],
    entries: impl Iterator<Item = (Node<'i, 'a>, Node<'i, 'a>)>,
    out: &mut Vec<u8>,
) -> Result<(), WrongType> {
    let mut values = [None; MAX_FIELDS];
    for (key, value) in entries {
        let key = key.plain_text().unwrap_or_default();
        if let Some(index) = fields
            .iter()
            .position(|field| field.name.eq_ignore_ascii_case(key))
        {
            values[index] = Some(value);
        }
    }
    out.push(b'{');
    for (field, &value) in fields.iter().zip(&values) {
        write_field(field.name, field, value, out)?;
    }
    close(b'}', out);
    Ok(())
}

/// Tells whether Go's `omitempty` leaves this value out.
pub fn is_zero(json: &[u8]) -> bool {
    matches!(json, b"" | b"\"\"" | b"[]" | b"{}" | b"0" | b"-0" | b"null")
}

fn write_zero(shape: &Shape, out: &mut Vec<u8>) -> Result<(), WrongType> {
    match shape {
        Shape::Text => out.extend_from_slice(b"\"\""),
        Shape::Bool => out.extend_from_slice(b"false"),
        Shape::Integer(_) => out.push(b'0'),
        Shape::Any | Shape::List(_) | Shape::TextMap => out.extend_from_slice(b"null"),
        Shape::Record(fields) => write_record(fields, std::iter::empty(), out)?,
    }
    Ok(())
}
