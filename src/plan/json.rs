//! Property values as Go decodes them: keys in any letter case, and the zero value for what is absent or null.

use serde_json::Value;

use crate::model::Api;

pub fn field<'v>(value: &'v Value, name: &str) -> &'v Value {
    let found = value.as_object().and_then(|map| {
        map.iter()
            .rev()
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
    });
    found.map_or(&Value::Null, |(_, value)| value)
}

/// The error says what has the wrong type.
pub fn text<'v>(value: &'v Value, name: &str) -> Result<&'v str, String> {
    match field(value, name) {
        _ if !value.is_object() && !value.is_null() => {
            Err(format!("an object with `{name}` is expected"))
        }
        Value::Null => Ok(""),
        Value::String(text) => Ok(text),
        _ => Err(format!("`{name}` is not a string")),
    }
}

pub fn api(value: &Value) -> Result<Api, String> {
    let text = |name| text(value, name).map(str::to_owned);
    Ok(Api {
        group: text("group")?,
        version: text("version")?,
        kind: text("kind")?,
    })
}

/// What is no list has no items.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// What is no string is empty.
pub fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
