//! A server's answers as the file-based documents that would give them.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

use crate::model::names::Quoted;
use crate::model::{property_type, schema};
use crate::source::remote::Cause;
use crate::wire::api;

/// Where each key of `olm.csv.metadata` stands in a ClusterServiceVersion.
const METADATA: [(&str, &str); 14] = [
    ("annotations", "/metadata/annotations"),
    ("labels", "/metadata/labels"),
    ("apiServiceDefinitions", "/spec/apiservicedefinitions"),
    ("crdDescriptions", "/spec/customresourcedefinitions"),
    ("description", "/spec/description"),
    ("displayName", "/spec/displayName"),
    ("installModes", "/spec/installModes"),
    ("keywords", "/spec/keywords"),
    ("links", "/spec/links"),
    ("maintainers", "/spec/maintainers"),
    ("maturity", "/spec/maturity"),
    ("minKubeVersion", "/spec/minKubeVersion"),
    ("nativeAPIs", "/spec/nativeAPIs"),
    ("provider", "/spec/provider"),
];

/// All of a package but its bundles, gathered while they stream by.
pub struct Outline<'a> {
    package: &'a api::Package,
    channels: BTreeMap<String, Vec<Value>>,
    deprecated_bundles: Vec<Value>,
    icon: Option<Value>,
}

impl<'a> Outline<'a> {
    pub fn new(package: &'a api::Package) -> Self {
        let channels = package
            .channels
            .iter()
            .map(|channel| (channel.name.clone(), Vec::new()))
            .collect();
        Self {
            package,
            channels,
            deprecated_bundles: Vec::new(),
            icon: None,
        }
    }

    pub fn add_entry(&mut self, bundle: &api::Bundle) {
        let api::Bundle {
            csv_name,
            replaces,
            skips,
            skip_range,
            ..
        } = bundle;
        let entry = json!({"name": csv_name, "replaces": replaces, "skips": skips, "skipRange": skip_range});
        self.channels
            .entry(bundle.channel_name.clone())
            .or_default()
            .push(without_blanks(entry));
    }

    pub fn channel_headed_by(&self, bundle: &str) -> Option<&'a str> {
        self.package
            .channels
            .iter()
            .find(|channel| channel.csv_name == bundle)
            .map(|channel| channel.name.as_str())
    }

    /// The `olm.bundle` of a listed entry. `full` is the view of it that has the most manifests.
    pub fn bundle(&mut self, listed: &api::Bundle, full: &api::Bundle) -> Result<Value, Cause> {
        let name = &listed.csv_name;
        let mut properties = properties(listed)?;
        let csv: Value = serde_json::from_str(&full.csv_json).unwrap_or_default();
        // A CSV that was made from `olm.csv.metadata` installs nothing, and must not pass for a manifest.
        let is_made_up = csv.pointer("/spec/install/spec/deployments") == Some(&Value::Null);
        let manifests: Vec<_> = full
            .object
            .iter()
            .filter(|&object| !(is_made_up && *object == full.csv_json))
            .collect();
        if csv.is_object() && (is_made_up || manifests.is_empty()) {
            let metadata = METADATA
                .iter()
                .filter_map(|(key, place)| Some(((*key).to_owned(), csv.pointer(place)?.clone())));
            properties.push(property(
                property_type::CSV_METADATA,
                Map::from_iter(metadata).into(),
            ));
        }
        for manifest in manifests {
            properties.push(property(
                property_type::OBJECT,
                json!({"data": BASE64_STANDARD.encode(manifest)}),
            ));
        }

        let package = self.package;
        if package.channels.iter().any(|channel| {
            channel.name == package.default_channel_name && channel.csv_name == *name
        }) {
            self.icon = icon(&csv);
        }
        self.deprecated_bundles.extend(deprecation(
            schema::BUNDLE,
            name,
            listed.deprecation.as_ref(),
        ));
        let images = csv
            .pointer("/spec/relatedImages")
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let images = images.filter_map(|image| {
            Some(json!({"name": image["name"].as_str().unwrap_or_default(), "image": image["image"].as_str()?}))
        });
        Ok(without_blanks(json!({
            "schema": schema::BUNDLE,
            "name": name,
            "package": listed.package_name,
            "image": listed.bundle_path,
            "properties": properties,
            "relatedImages": images.collect::<Vec<_>>(),
        })))
    }

    /// The package, its channels and its deprecations.
    pub fn finish(self) -> Vec<Value> {
        let api::Package {
            name: package,
            default_channel_name,
            channels,
            deprecation: own,
        } = self.package;
        let head = json!({"schema": schema::PACKAGE, "name": package, "defaultChannel": default_channel_name, "icon": self.icon});
        let mut documents = vec![without_blanks(head)];
        documents.extend(self.channels.into_iter().map(
            |(name, entries)| json!({"schema": schema::CHANNEL, "name": name, "package": package, "entries": entries}),
        ));
        let of_channels = channels.iter().filter_map(|channel| {
            deprecation(schema::CHANNEL, &channel.name, channel.deprecation.as_ref())
        });
        let entries: Vec<_> = deprecation(schema::PACKAGE, "", own.as_ref())
            .into_iter()
            .chain(of_channels)
            .chain(self.deprecated_bundles)
            .collect();
        if !entries.is_empty() {
            documents.push(
                json!({"schema": schema::DEPRECATIONS, "package": package, "entries": entries}),
            );
        }
        documents
    }
}

/// The listed properties, and those that a SQLite server sends only as dependencies, or not at all.
fn properties(bundle: &api::Bundle) -> Result<Vec<Value>, Cause> {
    let parse = |kind: &str, text: &str| {
        serde_json::from_str::<Value>(text).map_err(|error| {
            let (kind, bundle) = (Quoted(kind), Quoted(&bundle.csv_name));
            Cause::Content(format!(
                "the {kind} of {bundle} is not JSON ({error}); correct it in the server's catalog"
            ))
        })
    };
    let has = |kind: &str| {
        bundle
            .properties
            .iter()
            .any(|property| property.r#type == kind)
    };
    let mut properties = Vec::new();
    for api::Property { r#type, value } in &bundle.properties {
        properties.push(property(r#type, parse(r#type, value)?));
    }
    if !has(property_type::PACKAGE) {
        let value = json!({"packageName": bundle.package_name, "version": bundle.version});
        properties.push(property(property_type::PACKAGE, value));
    }
    for api::Dependency { r#type, value } in &bundle.dependencies {
        let value = parse(r#type, value)?;
        let (kind, value) = match r#type.as_str() {
            property_type::GVK => (property_type::GVK_REQUIRED, value),
            property_type::PACKAGE => (
                property_type::PACKAGE_REQUIRED,
                json!({"packageName": value["packageName"], "versionRange": value["version"]}),
            ),
            property_type::LABEL => (property_type::LABEL_REQUIRED, value),
            other => (other, value),
        };
        let implied = property(kind, value);
        if !(has(kind)
            && (kind == property_type::PACKAGE_REQUIRED || properties.contains(&implied)))
        {
            properties.push(implied);
        }
    }
    Ok(properties)
}

fn property(kind: &str, value: Value) -> Value {
    json!({"type": kind, "value": value})
}

/// A CSV's first icon, if it is one that a package could hold.
fn icon(csv: &Value) -> Option<Value> {
    let icon = csv.pointer("/spec/icon/0")?;
    let data: String = icon["base64data"].as_str()?.split_whitespace().collect();
    BASE64_STANDARD.decode(&data).ok()?;
    Some(json!({"base64data": data, "mediatype": icon["mediatype"].as_str()?}))
}

fn deprecation(schema: &str, name: &str, deprecation: Option<&api::Deprecation>) -> Option<Value> {
    Some(
        json!({"reference": without_blanks(json!({"schema": schema, "name": name})), "message": deprecation?.message}),
    )
}

fn without_blanks(mut record: Value) -> Value {
    if let Value::Object(map) = &mut record {
        map.retain(|_, value| {
            !(value.is_null() || *value == "" || value.as_array().is_some_and(Vec::is_empty))
        });
    }
    record
}
