//! Reads JSON that must mean the same to every reader.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer};

use crate::format::text::decode_base64;
use crate::format::{Value, parse_json};
use crate::model::names::Quoted;

/// Bytes that JSON holds as base64.
#[derive(Debug)]
pub struct Base64(pub Vec<u8>);

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        decode_base64(&text).map(Self).map_err(D::Error::custom)
    }
}

/// Parses JSON, and refuses a key that an object has twice: readers differ on which one counts.
pub fn strict<T: DeserializeOwned>(json: &[u8]) -> serde_json::Result<T> {
    let parsed = serde_json::from_slice(json)?;
    let text = str::from_utf8(json).map_err(serde_json::Error::custom)?;
    let value = parse_json(text).map_err(|_| serde_json::Error::custom("it is not valid JSON"))?;
    match repeated_key(&value) {
        None => Ok(parsed),
        Some(key) => {
            let message = format!("the key {} is repeated", Quoted(key));
            Err(serde_json::Error::custom(message))
        }
    }
}

fn repeated_key<'a>(value: &'a Value<'_>) -> Option<&'a str> {
    match value {
        Value::List(items) => items.iter().find_map(repeated_key),
        Value::Map(map) => {
            let here = map.duplicate_keys().next();
            here.or_else(|| map.iter().find_map(|(_, value)| repeated_key(value)))
        }
        _ => None,
    }
}
