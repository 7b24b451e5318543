//! The generated gRPC messages, and the model's encoding as them. Knows nothing of SQL or sockets.

pub mod bundle;
mod codec;
mod planning;

pub use bundle::EncodedBundle;
pub use codec::Codec;

use prost_types::value::Kind;

use crate::format::Value;

#[allow(clippy::all, reason = "generated")]
pub mod api {
    include!(concat!(env!("OUT_DIR"), "/api.rs"));
    include!(concat!(env!("OUT_DIR"), "/server/api.rs"));
}

#[allow(clippy::all, reason = "generated")]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/opshelf.v1.rs"));
}

/// The `.proto` files, for reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// A document as a `google.protobuf.Struct`.
pub fn to_struct(value: &Value<'_>) -> prost_types::Struct {
    let Value::Map(map) = value else {
        return prost_types::Struct::default();
    };
    prost_types::Struct {
        fields: map
            .iter()
            .map(|(key, value)| (key.to_owned(), to_value(value)))
            .collect(),
    }
}

fn to_value(value: &Value<'_>) -> prost_types::Value {
    let kind = match value {
        Value::Null => Kind::NullValue(0),
        Value::Bool(value, _) => Kind::BoolValue(*value),
        Value::Number(value, _) => Kind::NumberValue(*value),
        Value::Text(text) => Kind::StringValue(text.to_string()),
        Value::List(items) => Kind::ListValue(prost_types::ListValue {
            values: items.iter().map(to_value).collect(),
        }),
        Value::Map(_) => Kind::StructValue(to_struct(value)),
    };
    prost_types::Value { kind: Some(kind) }
}
