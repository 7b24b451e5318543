//! JSON text to a [`Value`].

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::diagnostic::Diagnostic;
use super::limits::{DocumentQuota, Exceeded};
use super::value::{Map, Value};
use crate::check::Code;

/// Parses one JSON value.
pub fn parse_json(text: &str) -> Result<Value<'_>, Diagnostic> {
    Ok(parse_first(text)?.0)
}

/// Parses a document of a snapshot, without the limits on input. One that was made from a CSV may be
/// a little over them.
pub fn parse_accepted_json(text: &str) -> Result<Value<'_>, Diagnostic> {
    Ok(parse_root::<false>(text)?.0)
}

/// Parses the value that `text` starts with, and says where it ends.
pub fn parse_first(text: &str) -> Result<(Value<'_>, usize), Diagnostic> {
    parse_root::<true>(text)
}

fn parse_root<const IS_LIMITED: bool>(text: &str) -> Result<(Value<'_>, usize), Diagnostic> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<Root<'_, IS_LIMITED>>();
    match values.next() {
        Some(Ok(Root(Ok(value)))) => Ok((value, values.byte_offset())),
        Some(Ok(Root(Err(exceeded)))) => Err(exceeded.at(0)),
        Some(Err(error)) => Err(syntax_error(text, &error)),
        None => Ok((Value::Null, text.len())),
    }
}

/// Finds the end of the value that `bytes` starts with, without building it.
pub fn end_of_first(bytes: &[u8]) -> Result<usize, serde_json::Error> {
    let mut values = serde_json::Deserializer::from_slice(bytes).into_iter::<IgnoredAny>();
    values.next().transpose()?;
    Ok(values.byte_offset())
}

/// Replaces each escape that is half a surrogate pair with U+FFFD, as Go reads it; serde refuses
/// it. The text keeps its length. Returns `None` if there is no such escape.
pub fn replace_lone_surrogates(text: &str) -> Option<String> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        // The first two are matched only so that their parts are not taken for the third.
        let escaped_backslash = r"\\\\";
        let whole_pair = r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}";
        let lone_half = r"\\ud[89a-f][0-9a-f]{2}";
        Regex::new(&format!(
            "(?i-u){escaped_backslash}|{whole_pair}|({lone_half})"
        ))
        .expect("the pattern is valid")
    });
    let replaced = ESCAPES.replace_all(text, |found: &Captures<'_>| match found.get(1) {
        Some(_) => r"\ufffd".to_owned(),
        None => found[0].to_owned(),
    });
    (replaced != text).then(|| replaced.into_owned())
}

fn syntax_error(text: &str, error: &serde_json::Error) -> Diagnostic {
    let line_start: usize = text
        .split_inclusive('\n')
        .take(error.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let last_byte = text.trim_end().len().saturating_sub(1);
    let offset = (line_start + error.column().saturating_sub(1)).min(last_byte);
    // The finding gives the place itself, relative to the file.
    let cause = error.to_string();
    let place = format!(" at line {} column {}", error.line(), error.column());
    let cause = cause.strip_suffix(&place).unwrap_or(&cause);
    let byte = text.as_bytes().get(offset);
    let hint = if error.is_eof() {
        "the document ends too soon: look for a missing `}`, `]` or `\"`, or a truncated file"
    } else if matches!(byte, Some(b'/' | b'#')) {
        "JSON has no comments: remove it"
    } else if byte == Some(&b'-') && text.starts_with("---") {
        "a file holds JSON or YAML, not both: split it in two"
    } else {
        "look here and just before for a missing or extra comma, quote or bracket"
    };
    Diagnostic::new(
        Code::Syntax,
        offset,
        format!("not valid JSON: {cause}"),
        hint,
    )
}

/// A whole document, or the limit that it is over. serde can carry no error type of ours, so that
/// counts as a success here.
struct Root<'a, const IS_LIMITED: bool>(Result<Value<'a>, Exceeded>);

impl<'de, const IS_LIMITED: bool> de::Deserialize<'de> for Root<'de, IS_LIMITED> {
    fn deserialize<D: de::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut state = State {
            quota: IS_LIMITED.then(|| DocumentQuota::new(0)),
            exceeded: None,
        };
        let value = ValueSeed {
            state: &mut state,
            depth: 0,
        }
        .deserialize(deserializer);
        match state.exceeded {
            Some(exceeded) => Ok(Self(Err(exceeded))),
            None => value.map(|value| Self(Ok(value))),
        }
    }
}

/// What all the values of one document share while it is parsed.
struct State {
    /// Without a quota, serde still stops at a depth of 128.
    quota: Option<DocumentQuota>,
    exceeded: Option<Exceeded>,
}

/// Deserialises one value, and counts it against the limits.
struct ValueSeed<'s> {
    state: &'s mut State,
    depth: usize,
}

impl ValueSeed<'_> {
    fn child(&mut self) -> ValueSeed<'_> {
        ValueSeed {
            state: self.state,
            depth: self.depth + 1,
        }
    }
}

impl<'de> DeserializeSeed<'de> for ValueSeed<'_> {
    type Value = Value<'de>;

    fn deserialize<D: de::Deserializer<'de>>(
        self,
        deserializer: D,
    ) -> Result<Value<'de>, D::Error> {
        if let Some(quota) = &mut self.state.quota
            && let Err(exceeded) = quota.count_value(self.depth)
        {
            self.state.exceeded = Some(exceeded);
            return Err(de::Error::custom("over a limit"));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for ValueSeed<'_> {
    type Value = Value<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value<'de>, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value<'de>, E> {
        Ok(Value::Bool(value, ""))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value<'de>, E> {
        Ok(Value::Number(value as f64, ""))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value<'de>, E> {
        Ok(Value::Number(value as f64, ""))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value<'de>, E> {
        Ok(Value::Number(value, ""))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Value<'de>, E> {
        Ok(Value::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value<'de>, E> {
        Ok(Value::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Value<'de>, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element_seed(self.child())? {
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Value<'de>, A::Error> {
        let mut entries = Vec::new();
        while let Some(Key(key)) = map.next_key()? {
            entries.push((key, map.next_value_seed(self.child())?));
        }
        Ok(Value::Map(Map::new(entries)))
    }
}

/// A key that is copied only if it holds an escape.
#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

#[test]
fn a_stored_document_may_be_deeper_than_input() {
    let depth = super::limits::DEPTH + 5;
    let text = format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert_eq!(parse_json(&text).unwrap_err().code, Code::Limit);
    assert!(parse_accepted_json(&text).is_ok());
}
