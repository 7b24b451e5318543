//! Encodes an `api.Bundle` in fragments. Protobuf messages merge when they are concatenated, so a
//! reply is stored fragments put end to end, and nothing is decoded to be sent.
//!
//! Every reply has the [`body`]. ListBundles adds the [`list_view`] of one channel, and the unary
//! RPCs add the [`single_view`] and the [`FullView`].

use bytes::BufMut;
use prost::{DecodeError, Message};

use super::generated::api;
use crate::format::csv::{self, SynthesizedCsv};
use crate::format::{EmbeddedManifests, canonical};
use crate::model::names::non_empty;
use crate::model::{Api, Bundle, Entry, Icon, Meaning, Property, Requirement, property_type};

/// The field numbers are those of `api.Bundle` in `proto/`.
const CSV_JSON_KEY: u8 = string_field_key(4);
const OBJECT_KEY: u8 = string_field_key(5);
/// The keys and punctuation around a CSV and its icon take fewer bytes than this.
const CSV_OVERHEAD_BYTES: usize = 64;

/// A whole `api.Bundle`, ready to be sent.
#[derive(Debug)]
pub struct EncodedBundle {
    pub fragments: Vec<u8>,
    pub full_view: FullView,
}

impl EncodedBundle {
    /// Returns the size of the message, to within the few bytes around a CSV and its icon.
    pub fn size(&self) -> usize {
        self.fragments.len() + self.full_view.size()
    }

    pub fn write(&self, out: &mut impl BufMut) {
        out.put_slice(&self.fragments);
        self.full_view.write(out);
    }
}

/// A bundle's `csvJson` and `object`. They may have megabytes, so they are put together only in the
/// reply's buffer.
#[derive(Debug, Default)]
pub struct FullView {
    /// These are the bundle's own manifests, as [`manifests`] encodes them.
    pub embedded: Vec<u8>,
    /// A CSV made from `olm.csv.metadata` is sent as `csvJson`, and also as the only `object` if no
    /// manifest is embedded.
    pub synthesized: Option<SynthesizedCsv>,
    /// The package's icon goes into the synthesized CSV.
    pub icon: Option<Icon>,
}

/// The one field of an `api.Bundle` that holds its CSV. Decoding it skips the other manifests.
#[derive(Message)]
struct CsvField {
    #[prost(string, tag = "4")]
    json: String,
}

impl FullView {
    /// Returns the `csvJson` that a client would receive.
    pub fn csv_json(&self) -> Result<Option<String>, DecodeError> {
        let mut encoded = Vec::new();
        self.write(&mut encoded);
        let field = CsvField::decode(encoded.as_slice())?;
        Ok(non_empty(field.json))
    }

    /// Returns the view with its `csvJson` and no `object`.
    pub fn without_objects(&self) -> Result<Self, DecodeError> {
        let json = self.csv_json()?.unwrap_or_default();
        Ok(Self {
            embedded: CsvField { json }.encode_to_vec(),
            ..Self::default()
        })
    }

    fn size(&self) -> usize {
        let Some(csv) = &self.synthesized else {
            return self.embedded.len();
        };
        let mut csv_bytes = csv.json.len() + CSV_OVERHEAD_BYTES;
        if let Some(icon) = &self.icon {
            csv_bytes += icon.base64.len() + icon.media_type.len();
        }
        self.embedded.len() + self.csv_keys().len() * csv_bytes
    }

    fn write(&self, out: &mut impl BufMut) {
        out.put_slice(&self.embedded);
        let Some(csv) = &self.synthesized else {
            return;
        };
        let (before_icon, after_icon) = csv.json.split_at(csv.icon_at.min(csv.json.len()));
        let icon_json = self.icon.as_ref().map(csv::icon_json);
        let (icon_start, icon_data, icon_end) = icon_json.unwrap_or_default();
        let parts = [before_icon, icon_start, icon_data, &icon_end, after_icon];
        for &key in self.csv_keys() {
            write_string_field(key, &parts, out);
        }
    }

    /// Returns the keys of the fields that hold the synthesized CSV.
    fn csv_keys(&self) -> &[u8] {
        if self.embedded.is_empty() {
            &[CSV_JSON_KEY, OBJECT_KEY]
        } else {
            &[CSV_JSON_KEY]
        }
    }
}

/// The fields that every view has, in any channel. A reply has `shared` and then `own`.
pub struct Body {
    /// The next release usually repeats these: the APIs, the dependencies, and the properties that
    /// come before `olm.package`.
    pub shared: Vec<u8>,
    pub own: Vec<u8>,
}

pub fn body(bundle: &Bundle) -> Body {
    let mut shared = api::Bundle::default();
    let mut own = api::Bundle {
        csv_name: bundle.name.clone(),
        package_name: bundle.package.clone(),
        bundle_path: bundle.image.clone().unwrap_or_default(),
        version: bundle.version.to_string(),
        ..api::Bundle::default()
    };
    for property in bundle.properties.iter().filter(|each| each.is_listed()) {
        let listed = api::Property {
            r#type: property.kind.clone(),
            value: property.value.clone(),
        };
        if own.properties.is_empty() && property.kind != property_type::PACKAGE {
            shared.properties.push(listed);
        } else {
            own.properties.push(listed);
        }
        add_older_fields(&mut shared, property);
    }
    Body {
        shared: shared.encode_to_vec(),
        own: own.encode_to_vec(),
    }
}

/// The one field of an `api.Bundle` that holds its properties. Decoding it skips the others.
#[derive(Message)]
struct PropertiesField {
    #[prost(message, repeated, tag = "12")]
    properties: Vec<api::Property>,
}

/// Reads the properties back from either part of a [`Body`].
pub fn decode_properties(encoded: &[u8]) -> Result<Vec<api::Property>, DecodeError> {
    Ok(PropertiesField::decode(encoded)?.properties)
}

/// Three kinds of property are repeated in older fields, which clients still read.
fn add_older_fields(message: &mut api::Bundle, property: &Property) {
    if let Meaning::Provides(api) = &property.meaning {
        message.provided_apis.push(group_version_kind(api));
    }
    if let Meaning::Requires(Requirement::Api(api)) = &property.meaning {
        message.required_apis.push(group_version_kind(api));
        message.dependencies.push(api::Dependency {
            r#type: property_type::GVK.to_owned(),
            value: property.value.clone(),
        });
    }
    if let Meaning::Requires(Requirement::Package { name, range }) = &property.meaning {
        let name = canonical::quoted(name);
        let range = canonical::quoted(range.as_str());
        message.dependencies.push(api::Dependency {
            r#type: property_type::PACKAGE.to_owned(),
            value: format!(r#"{{"packageName":{name},"version":{range}}}"#),
        });
    }
}

fn group_version_kind(api: &Api) -> api::GroupVersionKind {
    api::GroupVersionKind {
        group: api.group.clone(),
        version: api.version.clone(),
        kind: api.kind.clone(),
        plural: String::new(),
    }
}

/// Encodes what ListBundles adds for one channel.
pub fn list_view(channel: &str, entry: &Entry) -> Vec<u8> {
    let message = api::Bundle {
        channel_name: channel.to_owned(),
        replaces: entry.replaces.clone().unwrap_or_default(),
        skips: entry.skips.clone(),
        skip_range: entry.skip_range.clone().unwrap_or_default(),
        ..api::Bundle::default()
    };
    message.encode_to_vec()
}

/// Encodes what the unary RPCs add for one channel. As from opm, `replaces` and `skips` stay blank.
pub fn single_view(channel: &str, skip_range: String) -> Vec<u8> {
    let message = api::Bundle {
        channel_name: channel.to_owned(),
        skip_range,
        ..api::Bundle::default()
    };
    message.encode_to_vec()
}

/// Encodes a bundle's deprecation notice.
pub fn deprecation(message: String) -> Vec<u8> {
    let bundle = api::Bundle {
        deprecation: Some(api::Deprecation { message }),
        ..api::Bundle::default()
    };
    bundle.encode_to_vec()
}

/// Encodes `object` and `csvJson`. The second copy of the CSV comes right after the first, where
/// compression finds it.
pub fn manifests(manifests: &EmbeddedManifests) -> Vec<u8> {
    let mut out = Vec::new();
    for (index, object) in manifests.objects.iter().enumerate() {
        write_string_field(OBJECT_KEY, &[object.as_bytes()], &mut out);
        if manifests.csv == Some(index) {
            write_string_field(CSV_JSON_KEY, &[object.as_bytes()], &mut out);
        }
    }
    out
}

/// Reads the JSON of each manifest back from what [`manifests`] has encoded.
pub fn decode_manifests(encoded: &[u8]) -> Result<Vec<String>, DecodeError> {
    Ok(api::Bundle::decode(encoded)?.object)
}

/// Returns the byte that starts a string field whose number is below 16.
const fn string_field_key(field_number: u8) -> u8 {
    const LENGTH_DELIMITED: u8 = 2;
    field_number << 3 | LENGTH_DELIMITED
}

/// Writes one string field, whose value is the parts put end to end.
fn write_string_field(key: u8, parts: &[&[u8]], out: &mut impl BufMut) {
    let length = parts.iter().map(|part| part.len()).sum();
    out.put_u8(key);
    prost::encode_length_delimiter(length, out).expect("the buffer grows");
    for part in parts {
        out.put_slice(part);
    }
}
