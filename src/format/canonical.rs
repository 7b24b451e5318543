//! JSON as Go's encoder writes it, which is how clients get it from opm: compact, with sorted keys.

use memchr::{memchr_iter, memchr3_iter};

use super::value::Value;
use super::yaml::scalar::{self, PlainScalar};

pub fn to_string(value: &Value<'_>) -> String {
    String::from_utf8(to_bytes(value, 128)).expect("JSON made of strings is UTF-8")
}

/// `capacity` is the expected length, which saves growing the buffer.
pub fn to_bytes(value: &Value<'_>, capacity: usize) -> Vec<u8> {
    let mut out = Vec::with_capacity(capacity);
    write::<false>(value, &mut out);
    escape_line_separators(out)
}

/// Appends a value. The whole text must then go through [`escape_line_separators`].
pub(super) fn append(value: &Value<'_>, out: &mut Vec<u8>) {
    write::<false>(value, out);
}

/// Appends a key that needs no escapes, and its colon.
pub(super) fn append_plain_key(key: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    out.extend_from_slice(key.as_bytes());
    out.extend_from_slice(b"\":");
}

/// Writes a Kubernetes object as Go does: with HTML escapes, and with YAML's integers exact to 64
/// bits.
pub fn manifest(value: &Value<'_>) -> String {
    let mut plain = Vec::with_capacity(128);
    write::<true>(value, &mut plain);
    let mut escaped = Vec::with_capacity(plain.len() + plain.len() / 64);
    append_html_escaped(&escape_line_separators(plain), &mut escaped);
    String::from_utf8(escaped).expect("JSON made of strings is UTF-8")
}

/// Writes a text as a JSON string.
pub fn quoted(text: &str) -> String {
    to_string(&Value::Text(text.into()))
}

pub fn number(value: f64) -> String {
    // Go writes numbers as JavaScript does, but for the sign of zero.
    if value == 0.0 && value.is_sign_negative() {
        "-0".to_owned()
    } else {
        ryu_js::Buffer::new().format(value).to_owned()
    }
}

/// Appends JSON text with `<`, `>` and `&` escaped, as Go's encoder does by default.
pub fn append_html_escaped(json: &[u8], out: &mut Vec<u8>) {
    let mut done = 0;
    for at in memchr3_iter(b'<', b'>', b'&', json) {
        out.extend_from_slice(&json[done..at]);
        out.extend_from_slice(match json[at] {
            b'<' => b"\\u003c",
            b'>' => b"\\u003e",
            _ => b"\\u0026",
        });
        done = at + 1;
    }
    out.extend_from_slice(&json[done..]);
}

/// With `EXACT_INTEGERS`, an integer from YAML keeps the digits that a float would round.
fn write<const EXACT_INTEGERS: bool>(value: &Value<'_>, out: &mut Vec<u8>) {
    match value {
        Value::Null => out.extend_from_slice(b"null"),
        Value::Bool(value, _) => out.extend_from_slice(if *value { b"true" } else { b"false" }),
        Value::Number(_, spelling)
            if EXACT_INTEGERS
                && let PlainScalar::Integer(exact) = scalar::resolve(spelling)
                && i64::try_from(exact).is_ok() =>
        {
            out.extend_from_slice(exact.to_string().as_bytes());
        }
        Value::Number(value, _) => out.extend_from_slice(number(*value).as_bytes()),
        Value::Text(text) => write_string(text, out),
        Value::List(items) => {
            out.push(b'[');
            for item in items {
                write::<EXACT_INTEGERS>(item, out);
                out.push(b',');
            }
            close(b']', out);
        }
        Value::Map(map) => {
            out.push(b'{');
            for (key, value) in map.iter() {
                write_string(key, out);
                out.push(b':');
                write::<EXACT_INTEGERS>(value, out);
                out.push(b',');
            }
            close(b'}', out);
        }
    }
}

/// Ends a list or map whose items each end in a comma.
pub(super) fn close(bracket: u8, out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

/// Most of a catalog's bytes pass through here, and serde_json would look at them one by one.
fn write_string(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    let mut rest = text.as_bytes();
    while let Some(at) = first_to_escape(rest) {
        out.extend_from_slice(&rest[..at]);
        match rest[at] {
            b'\n' => out.extend_from_slice(b"\\n"),
            same @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', same]),
            b'\r' => out.extend_from_slice(b"\\r"),
            b'\t' => out.extend_from_slice(b"\\t"),
            0x08 => out.extend_from_slice(b"\\b"),
            0x0c => out.extend_from_slice(b"\\f"),
            other => out.extend_from_slice(format!("\\u{other:04x}").as_bytes()),
        }
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
    out.push(b'"');
}

/// Finds the first quote, backslash or control character, testing eight bytes at a time. A
/// subtraction sets the top bit of each byte that is below the bound, and its borrow can mislead
/// only about later bytes.
pub(super) fn first_to_escape(bytes: &[u8]) -> Option<usize> {
    let each = |byte: u8| u64::from_le_bytes([byte; 8]);
    let below = |word: u64, bound: u8| word.wrapping_sub(each(bound)) & !word & each(0x80);
    let (words, rest) = bytes.as_chunks();
    for (index, word) in words
        .iter()
        .map(|&word| u64::from_le_bytes(word))
        .enumerate()
    {
        let found = below(word, 0x20) | below(word ^ each(b'"'), 1) | below(word ^ each(b'\\'), 1);
        if found != 0 {
            return Some(8 * index + found.trailing_zeros() as usize / 8);
        }
    }
    let in_rest = rest
        .iter()
        .position(|byte| matches!(byte, ..0x20 | b'"' | b'\\'))?;
    Some(8 * words.len() + in_rest)
}

/// Go escapes U+2028 and U+2029, which end a line in JavaScript.
pub(super) fn escape_line_separators(json: Vec<u8>) -> Vec<u8> {
    let mut separators =
        memchr_iter(0xe2, &json).filter(|&at| matches!(json[at + 1..], [0x80, 0xa8 | 0xa9, ..]));
    if separators.next().is_none() {
        return json;
    }
    String::from_utf8_lossy(&json)
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029")
        .into_bytes()
}

#[cfg(test)]
mod tests {
    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn strings_are_escaped_as_serde_does(text in "([a-zé]{0,40}[\\x00-\\x7f]){0,8}") {
            assert_eq!(super::quoted(&text), serde_json::to_string(&text).unwrap());
        }
    }
}
