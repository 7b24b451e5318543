//! Turns a server's answers into the file-based documents that would give them.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

use super::error::Error;
use crate::format::records;
use crate::model::{property_type, schema};
use crate::wire::api;

/// Collects all of a package but its bundles, while those stream by.
pub struct PackageBuilder<'a> {
    package: &'a api::Package,
    entries_by_channel: BTreeMap<String, Vec<Value>>,
    bundle_deprecations: Vec<Value>,
    icon: Option<Value>,
}

impl<'a> PackageBuilder<'a> {
    pub fn new(package: &'a api::Package) -> Self {
        let entries_by_channel = package
            .channels
            .iter()
            .map(|channel| (channel.name.clone(), Vec::new()))
            .collect();
        Self {
            package,
            entries_by_channel,
            bundle_deprecations: Vec::new(),
            icon: None,
        }
    }

    pub fn channel_headed_by(&self, bundle: &str) -> Option<&'a str> {
        let mut channels = self.package.channels.iter();
        let channel = channels.find(|channel| channel.csv_name == bundle)?;
        Some(&channel.name)
    }

    /// Records a listed bundle's place in one channel.
    pub fn add_entry(&mut self, listed: &api::Bundle) {
        let entry = without_empty_fields(json!({
            "name": listed.csv_name,
            "replaces": listed.replaces,
            "skips": listed.skips,
            "skipRange": listed.skip_range,
        }));
        let channel = listed.channel_name.clone();
        self.entries_by_channel
            .entry(channel)
            .or_default()
            .push(entry);
    }

    /// Records what a bundle says of its package, and returns its `olm.bundle`. `fullest` is the
    /// server's answer about it that has the most manifests.
    pub fn add_bundle(
        &mut self,
        listed: &api::Bundle,
        fullest: &api::Bundle,
    ) -> Result<Value, Error> {
        let name = &listed.csv_name;
        let csv: Value = serde_json::from_str(&fullest.csv_json).unwrap_or_default();
        if self.is_head_of_default_channel(name) {
            self.icon = icon(&csv);
        }
        if let Some(notice) = &listed.deprecation {
            let entry = deprecation_entry(schema::BUNDLE, Some(name), notice);
            self.bundle_deprecations.push(entry);
        }
        let mut properties = declared_properties(listed)?;
        properties.extend(manifest_properties(fullest, &csv));
        Ok(without_empty_fields(json!({
            "schema": schema::BUNDLE,
            "name": name,
            "package": listed.package_name,
            "image": listed.bundle_path,
            "properties": properties,
            "relatedImages": related_images(&csv),
        })))
    }

    /// Returns the documents of the package, its channels and its deprecations.
    pub fn finish(self) -> Vec<Value> {
        let package = self.package;
        let mut documents = vec![without_empty_fields(json!({
            "schema": schema::PACKAGE,
            "name": package.name,
            "defaultChannel": package.default_channel_name,
            "icon": self.icon,
        }))];
        for (name, entries) in self.entries_by_channel {
            documents.push(json!({
                "schema": schema::CHANNEL,
                "name": name,
                "package": package.name,
                "entries": entries,
            }));
        }
        let mut deprecations = package_and_channel_deprecations(package);
        deprecations.extend(self.bundle_deprecations);
        if !deprecations.is_empty() {
            documents.push(json!({
                "schema": schema::DEPRECATIONS,
                "package": package.name,
                "entries": deprecations,
            }));
        }
        documents
    }

    fn is_head_of_default_channel(&self, bundle: &str) -> bool {
        let default = &self.package.default_channel_name;
        let mut channels = self.package.channels.iter();
        channels.any(|channel| channel.name == *default && channel.csv_name == bundle)
    }
}

/// Returns the listed properties, and those that a SQLite server sends only as dependencies, or not
/// at all.
fn declared_properties(bundle: &api::Bundle) -> Result<Vec<Value>, Error> {
    let parse = |kind: &str, json: &str| {
        serde_json::from_str::<Value>(json).map_err(|cause| Error::Property {
            property_type: kind.to_owned(),
            bundle: bundle.csv_name.clone(),
            cause,
        })
    };
    let mut properties = Vec::new();
    for listed in &bundle.properties {
        let value = parse(&listed.r#type, &listed.value)?;
        properties.push(property(&listed.r#type, value));
    }
    if !lists_property(bundle, property_type::PACKAGE) {
        let value = json!({"packageName": bundle.package_name, "version": bundle.version});
        properties.push(property(property_type::PACKAGE, value));
    }
    for dependency in &bundle.dependencies {
        let value = parse(&dependency.r#type, &dependency.value)?;
        let (kind, value) = as_requirement(&dependency.r#type, value);
        let implied = property(kind, value);
        // A server that lists one required package as a property lists them all.
        let is_listed = lists_property(bundle, kind)
            && (kind == property_type::PACKAGE_REQUIRED || properties.contains(&implied));
        if !is_listed {
            properties.push(implied);
        }
    }
    Ok(properties)
}

fn lists_property(bundle: &api::Bundle, kind: &str) -> bool {
    bundle.properties.iter().any(|listed| listed.r#type == kind)
}

/// Returns the type and the value of the property that says what a dependency says.
fn as_requirement(dependency_type: &str, value: Value) -> (&str, Value) {
    match dependency_type {
        property_type::GVK => (property_type::GVK_REQUIRED, value),
        property_type::LABEL => (property_type::LABEL_REQUIRED, value),
        property_type::PACKAGE => {
            let required = json!({
                "packageName": value["packageName"],
                "versionRange": value["version"],
            });
            (property_type::PACKAGE_REQUIRED, required)
        }
        other => (other, value),
    }
}

/// Returns an `olm.bundle.object` for each manifest, and `olm.csv.metadata` if the CSV is not one.
fn manifest_properties(bundle: &api::Bundle, csv: &Value) -> Vec<Value> {
    // A CSV that a server has made from `olm.csv.metadata` installs nothing, and must not pass for
    // a manifest.
    let is_synthetic = csv.pointer("/spec/install/spec/deployments") == Some(&Value::Null);
    let mut manifests: Vec<&String> = bundle.object.iter().collect();
    if is_synthetic {
        manifests.retain(|&manifest| *manifest != bundle.csv_json);
    }
    let mut properties = Vec::new();
    if csv.is_object() && (is_synthetic || manifests.is_empty()) {
        properties.push(property(property_type::CSV_METADATA, csv_metadata(csv)));
    }
    for manifest in manifests {
        let value = json!({"data": BASE64_STANDARD.encode(manifest)});
        properties.push(property(property_type::OBJECT, value));
    }
    properties
}

fn csv_metadata(csv: &Value) -> Value {
    let mut metadata = Map::new();
    for field in records::CSV_METADATA {
        let [section, key] = records::place_in_csv(field.name);
        if let Some(value) = csv[section].get(key) {
            metadata.insert(field.name.to_owned(), value.clone());
        }
    }
    Value::Object(metadata)
}

fn property(kind: &str, value: Value) -> Value {
    json!({"type": kind, "value": value})
}

fn related_images(csv: &Value) -> Vec<Value> {
    let Some(Value::Array(listed)) = csv.pointer("/spec/relatedImages") else {
        return Vec::new();
    };
    let mut images = Vec::new();
    for related in listed {
        if let Some(image) = related["image"].as_str() {
            let name = related["name"].as_str().unwrap_or_default();
            images.push(json!({"name": name, "image": image}));
        }
    }
    images
}

/// Returns a CSV's first icon, if it is one that a package could hold.
fn icon(csv: &Value) -> Option<Value> {
    let icon = csv.pointer("/spec/icon/0")?;
    let media_type = icon["mediatype"].as_str()?;
    let data: String = icon["base64data"].as_str()?.split_whitespace().collect();
    if BASE64_STANDARD.decode(&data).is_err() {
        return None;
    }
    Some(json!({"base64data": data, "mediatype": media_type}))
}

fn package_and_channel_deprecations(package: &api::Package) -> Vec<Value> {
    let mut entries = Vec::new();
    if let Some(notice) = &package.deprecation {
        entries.push(deprecation_entry(schema::PACKAGE, None, notice));
    }
    for channel in &package.channels {
        if let Some(notice) = &channel.deprecation {
            let name = Some(channel.name.as_str());
            entries.push(deprecation_entry(schema::CHANNEL, name, notice));
        }
    }
    entries
}

fn deprecation_entry(schema: &str, name: Option<&str>, notice: &api::Deprecation) -> Value {
    let reference = without_empty_fields(json!({"schema": schema, "name": name}));
    json!({"reference": reference, "message": notice.message})
}

/// Removes the fields that are null, `""` or `[]`, which is how protobuf says that they are unset.
fn without_empty_fields(mut record: Value) -> Value {
    if let Value::Object(fields) = &mut record {
        fields.retain(|_, value| match value {
            Value::Null => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Bool(_) | Value::Number(_) | Value::Object(_) => true,
        });
    }
    record
}
