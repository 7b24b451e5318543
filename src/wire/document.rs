//! Converts a document of any schema to a `google.protobuf.Struct`.

use prost_types::value::Kind;
use prost_types::{ListValue, NullValue, Struct};

use crate::format::Value;

/// Converts a map. Any other value gives an empty struct.
pub fn to_struct(value: &Value<'_>) -> Struct {
    let Value::Map(map) = value else {
        return Struct::default();
    };
    let fields = map
        .iter()
        .map(|(key, value)| (key.to_owned(), to_value(value)));
    Struct {
        fields: fields.collect(),
    }
}

fn to_value(value: &Value<'_>) -> prost_types::Value {
    let kind = match value {
        Value::Null => Kind::NullValue(NullValue::NullValue.into()),
        Value::Bool(value, _) => Kind::BoolValue(*value),
        Value::Number(value, _) => Kind::NumberValue(*value),
        Value::Text(text) => Kind::StringValue(text.to_string()),
        Value::List(items) => Kind::ListValue(ListValue {
            values: items.iter().map(to_value).collect(),
        }),
        Value::Map(_) => Kind::StructValue(to_struct(value)),
    };
    prost_types::Value { kind: Some(kind) }
}
