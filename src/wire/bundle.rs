//! An `api.Bundle` in fragments. Protobuf messages merge when concatenated, so a reply is stored fragments put
//! end to end, and nothing is decoded to be sent.

use bytes::BufMut;
use prost::Message;

use super::api;
use crate::format::csv::{self, Csv};
use crate::format::{Manifests, canonical};
use crate::model::{Api, Bundle, Entry, Icon, Meaning, Requirement, property_type};

/// A whole `api.Bundle`.
#[derive(Debug)]
pub struct EncodedBundle {
    pub fragments: Vec<u8>,
    pub full_view: FullView,
}

/// A bundle's `csvJson` and `object`. They may have megabytes, so they are put together only in the reply's buffer.
#[derive(Debug, Default)]
pub struct FullView {
    /// As [`manifests`] encodes them.
    pub embedded: Vec<u8>,
    /// Sent as `csvJson`, and also as the only `object` if none is embedded.
    pub synthesized: Option<Csv>,
    pub icon: Option<Icon>,
}

impl EncodedBundle {
    /// To within the few bytes around a CSV and its icon.
    pub fn size(&self) -> usize {
        let FullView {
            embedded,
            synthesized,
            icon,
        } = &self.full_view;
        let icon = icon
            .as_ref()
            .map_or(0, |icon| icon.base64.len() + icon.media_type.len());
        let csv = synthesized
            .as_ref()
            .map_or(0, |csv| csv.json.len() + icon + 64);
        self.fragments.len() + embedded.len() + self.full_view.csv_keys().len() * csv
    }
}

impl FullView {
    pub fn write(&self, out: &mut impl BufMut) {
        out.put_slice(&self.embedded);
        let Some(csv) = &self.synthesized else { return };
        let (before, after) = csv.json.split_at(csv.icon_at.min(csv.json.len()));
        let (icon_start, icon_data, icon_end) =
            self.icon.as_ref().map(csv::icon_json).unwrap_or_default();
        let parts = [before, icon_start, icon_data, &icon_end, after];
        self.csv_keys()
            .iter()
            .for_each(|&key| append_string(key, &parts, out));
    }

    fn csv_keys(&self) -> &[u8] {
        if self.embedded.is_empty() {
            &[CSV_JSON_KEY, OBJECT_KEY]
        } else {
            &[CSV_JSON_KEY]
        }
    }
}

/// The keys of `csvJson` and `object`: a field number, and the wire type of a string.
const CSV_JSON_KEY: u8 = 4 << 3 | 2;
const OBJECT_KEY: u8 = 5 << 3 | 2;

/// The fields that every view has, in any channel.
pub fn body(bundle: &Bundle) -> Vec<u8> {
    let mut message = api::Bundle {
        csv_name: bundle.name.clone(),
        package_name: bundle.package.clone(),
        bundle_path: bundle.image.clone().unwrap_or_default(),
        version: bundle.version.to_string(),
        ..api::Bundle::default()
    };
    let dependency = |kind: &str, value| api::Dependency {
        r#type: kind.to_owned(),
        value,
    };
    for property in bundle
        .properties
        .iter()
        .filter(|property| property.is_listed())
    {
        match &property.meaning {
            Meaning::Provides(api) => message.provided_apis.push(gvk(api)),
            Meaning::Requires(Requirement::Api(api)) => {
                message.required_apis.push(gvk(api));
                message
                    .dependencies
                    .push(dependency(property_type::GVK, property.value.clone()));
            }
            Meaning::Requires(Requirement::Package { name, range }) => {
                let value = format!(
                    r#"{{"packageName":{},"version":{}}}"#,
                    canonical::quoted(name),
                    canonical::quoted(range.as_str())
                );
                message
                    .dependencies
                    .push(dependency(property_type::PACKAGE, value));
            }
            _ => {}
        }
        message.properties.push(api::Property {
            r#type: property.kind.clone(),
            value: property.value.clone(),
        });
    }
    message.encode_to_vec()
}

fn gvk(api: &Api) -> api::GroupVersionKind {
    let Api {
        group,
        version,
        kind,
    } = api.clone();
    api::GroupVersionKind {
        group,
        version,
        kind,
        plural: String::new(),
    }
}

/// What ListBundles adds for one channel.
pub fn list_view(channel: &str, entry: &Entry) -> Vec<u8> {
    let Entry {
        replaces,
        skips,
        skip_range,
        ..
    } = entry.clone();
    api::Bundle {
        channel_name: channel.to_owned(),
        replaces: replaces.unwrap_or_default(),
        skips,
        skip_range: skip_range.unwrap_or_default(),
        ..api::Bundle::default()
    }
    .encode_to_vec()
}

/// What the unary RPCs add for one channel. As from opm, `replaces` and `skips` stay blank.
pub fn single_view(channel: &str, skip_range: String) -> Vec<u8> {
    api::Bundle {
        channel_name: channel.to_owned(),
        skip_range,
        ..api::Bundle::default()
    }
    .encode_to_vec()
}

pub fn deprecation(message: String) -> Vec<u8> {
    api::Bundle {
        deprecation: Some(api::Deprecation { message }),
        ..api::Bundle::default()
    }
    .encode_to_vec()
}

/// `object` and `csvJson`. The second copy of the CSV comes right after the first, where compression finds it.
pub fn manifests(manifests: &Manifests) -> Vec<u8> {
    let mut out = Vec::new();
    for (index, object) in manifests.objects.iter().enumerate() {
        append_string(OBJECT_KEY, &[object.as_bytes()], &mut out);
        if manifests.csv == Some(index) {
            append_string(CSV_JSON_KEY, &[object.as_bytes()], &mut out);
        }
    }
    out
}

fn append_string(key: u8, parts: &[&[u8]], out: &mut impl BufMut) {
    out.put_u8(key);
    prost::encode_length_delimiter(parts.iter().map(|part| part.len()).sum(), out)
        .expect("the buffer grows");
    parts.iter().for_each(|part| out.put_slice(part));
}
