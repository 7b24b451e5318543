//! Declares opm's reply messages, and shows them as JSON.
//!
//! They are not generated from `proto/`, because a wrong field number there would then change the
//! server and this client alike, and go unnoticed.

use prost::Message;
use prost_types::value::Kind;
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Message, Serialize)]
pub struct PackageName {
    #[prost(string, tag = "1")]
    name: String,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Package {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(message, repeated, tag = "2")]
    channels: Vec<Channel>,
    #[prost(string, tag = "3")]
    default_channel_name: String,
    #[prost(message, optional, tag = "4")]
    deprecation: Option<Deprecation>,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
struct Channel {
    #[prost(string, tag = "1")]
    name: String,
    #[prost(string, tag = "2")]
    csv_name: String,
    #[prost(message, optional, tag = "3")]
    deprecation: Option<Deprecation>,
}

#[derive(Message, Serialize)]
struct Deprecation {
    #[prost(string, tag = "1")]
    message: String,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Bundle {
    #[prost(string, tag = "1")]
    csv_name: String,
    #[prost(string, tag = "2")]
    package_name: String,
    #[prost(string, tag = "3")]
    channel_name: String,
    #[prost(string, tag = "4")]
    csv_json: String,
    #[prost(string, repeated, tag = "5")]
    object: Vec<String>,
    #[prost(string, tag = "6")]
    bundle_path: String,
    #[prost(message, repeated, tag = "7")]
    provided_apis: Vec<GroupVersionKind>,
    #[prost(message, repeated, tag = "8")]
    required_apis: Vec<GroupVersionKind>,
    #[prost(string, tag = "9")]
    version: String,
    #[prost(string, tag = "10")]
    skip_range: String,
    #[prost(message, repeated, tag = "11")]
    dependencies: Vec<TypedValue>,
    #[prost(message, repeated, tag = "12")]
    properties: Vec<TypedValue>,
    #[prost(string, tag = "13")]
    replaces: String,
    #[prost(string, repeated, tag = "14")]
    skips: Vec<String>,
    #[prost(message, optional, tag = "15")]
    deprecation: Option<Deprecation>,
}

#[derive(Message, Serialize)]
struct GroupVersionKind {
    #[prost(string, tag = "1")]
    group: String,
    #[prost(string, tag = "2")]
    version: String,
    #[prost(string, tag = "3")]
    kind: String,
    #[prost(string, tag = "4")]
    plural: String,
}

/// The messages `Dependency` and `Property` both have this shape.
#[derive(Message, Serialize)]
struct TypedValue {
    #[prost(string, tag = "1")]
    r#type: String,
    #[prost(string, tag = "2")]
    value: String,
}

#[derive(Message, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ChannelEntry {
    #[prost(string, tag = "1")]
    package_name: String,
    #[prost(string, tag = "2")]
    channel_name: String,
    #[prost(string, tag = "3")]
    bundle_name: String,
    #[prost(string, tag = "4")]
    replaces: String,
}

/// Shows a message as grpcurl does, without the fields that protobuf does not send.
pub fn to_json<M: Serialize>(message: M) -> Value {
    let mut value = json!(message);
    remove_unset_fields(&mut value);
    value
}

fn remove_unset_fields(value: &mut Value) {
    if let Some(fields) = value.as_object_mut() {
        let unset = [Value::Null, json!(""), json!([])];
        fields.retain(|_, field| !unset.contains(field));
        fields.values_mut().for_each(remove_unset_fields);
    }
    if let Some(items) = value.as_array_mut() {
        items.iter_mut().for_each(remove_unset_fields);
    }
}

/// Shows a `google.protobuf.Struct` as the JSON object that it stands for.
pub fn struct_to_json(message: prost_types::Struct) -> Value {
    let fields = message.fields.into_iter();
    fields
        .map(|(key, value)| (key, value_to_json(value)))
        .collect()
}

fn value_to_json(value: prost_types::Value) -> Value {
    match value.kind.expect("every value has a kind") {
        Kind::NullValue(_) => Value::Null,
        Kind::NumberValue(number) => number.into(),
        Kind::StringValue(text) => text.into(),
        Kind::BoolValue(boolean) => boolean.into(),
        Kind::StructValue(message) => struct_to_json(message),
        Kind::ListValue(list) => list.values.into_iter().map(value_to_json).collect(),
    }
}
