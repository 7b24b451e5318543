//! The documents of a file-based catalog, made from facts.

use std::collections::{BTreeSet, HashSet};

use base64::Engine;

use super::{Csv, Manifest, Metadata, Presentation, Property, csv, requirement};
use crate::format::Value;
use crate::format::manifest::BASE64;
use crate::model::{Channel, Entry, RelatedImage, property_type, schema};

/// An `olm.bundle` that does not yet know its package.
#[derive(Debug, Default)]
pub struct Draft {
    pub name: String,
    pub version: String,
    pub release: String,
    pub image: String,
    /// An `olm.package` among them stands in for the usual one.
    pub properties: Vec<Property>,
    pub related_images: Vec<RelatedImage>,
    pub manifests: Vec<Manifest>,
}

impl Draft {
    /// Only a bundle folder has `metadata`.
    pub fn new(
        csv: &Csv,
        manifests: Vec<Manifest>,
        metadata: Option<&Metadata>,
        image: String,
    ) -> Self {
        let crds = manifests
            .iter()
            .flat_map(|manifest| &manifest.provides)
            .map(|(api, _)| api);
        let mut set: BTreeSet<Property> = crds
            .chain(&csv.owned_services)
            .map(|api| Property::api(property_type::GVK, api))
            .collect();
        set.extend(
            csv.required
                .iter()
                .map(|api| Property::api(property_type::GVK_REQUIRED, api)),
        );

        let is_package = |property: &&Property| property.kind == property_type::PACKAGE;
        let annotated = csv.properties.iter().flatten();
        let declared = annotated
            .clone()
            .chain(metadata.iter().flat_map(|metadata| &metadata.properties));
        let required = metadata
            .iter()
            .flat_map(|metadata| &metadata.dependencies)
            .map(requirement);
        let mut repeatable = Vec::new();
        for property in declared
            .filter(|property| !is_package(property))
            .cloned()
            .chain(required)
        {
            match property.kind.as_str() {
                kind @ (property_type::GVK | property_type::GVK_REQUIRED) => {
                    set.insert(Property::api(kind, &csv::api(&property.value())));
                }
                property_type::PACKAGE_REQUIRED => repeatable.push(property),
                _ => drop(set.insert(property)),
            }
        }
        set.extend(
            annotated
                .rev()
                .find(is_package)
                .filter(|_| metadata.is_some())
                .cloned(),
        );

        let mut draft = Self {
            name: csv.entry.name.clone(),
            version: csv.version.clone(),
            release: if metadata.is_some() {
                csv.release.clone()
            } else {
                String::new()
            },
            image: image.clone(),
            properties: set.into_iter().chain(repeatable).collect(),
            related_images: csv.related_images.clone(),
            manifests,
        };
        draft.relate(std::iter::once(&image).chain(&csv.container_images));
        draft
    }

    /// Adds the images that are not there yet, with no name.
    pub fn relate<'a>(&mut self, images: impl IntoIterator<Item = &'a String>) {
        let mut known: HashSet<String> = self
            .related_images
            .iter()
            .map(|related| related.image.clone())
            .collect();
        let new = images
            .into_iter()
            .filter(|&image| !image.is_empty() && known.insert(image.clone()));
        self.related_images.extend(new.map(|image| RelatedImage {
            name: String::new(),
            image: image.clone(),
        }));
        self.related_images.sort_by(|a, b| a.image.cmp(&b.image));
    }

    /// Lends the document.
    pub fn document<T>(&self, package: &str, take: impl FnOnce(&Value<'_>) -> T) -> T {
        let identity = [("packageName", package), ("version", &self.version)]
            .map(|(key, text)| (key, text.into()));
        let identity = Value::map(
            identity
                .into_iter()
                .chain(optional("release", &self.release)),
        );
        let identity = Property::new(property_type::PACKAGE, &identity);
        let mut properties: Vec<&Property> = self.properties.iter().collect();
        if !properties
            .iter()
            .any(|property| property.kind == property_type::PACKAGE)
        {
            properties.push(&identity);
        }
        properties.sort();
        let mut objects: Vec<String> = self
            .manifests
            .iter()
            .map(|manifest| BASE64.encode(&manifest.json))
            .collect();
        objects.sort();

        let objects = objects.iter().map(|data| {
            (
                property_type::OBJECT,
                Value::map([("data", data.as_str().into())]),
            )
        });
        let properties = properties
            .iter()
            .map(|property| (property.kind.as_str(), property.value()))
            .chain(objects);
        let properties =
            properties.map(|(kind, value)| Value::map([("type", kind.into()), ("value", value)]));
        let related = self.related_images.iter().map(|related| {
            Value::map([
                ("name", related.name.as_str().into()),
                ("image", related.image.as_str().into()),
            ])
        });
        let fields = [
            ("schema", schema::BUNDLE.into()),
            ("name", self.name.as_str().into()),
            ("package", package.into()),
            ("image", self.image.as_str().into()),
            ("properties", Value::list(properties)),
        ];
        take(&Value::map(
            fields
                .into_iter()
                .chain(optional_list("relatedImages", related)),
        ))
    }
}

pub fn package_document<'a>(
    name: &'a str,
    default_channel: &'a str,
    shown: &'a Presentation,
) -> Value<'a> {
    let icon = shown.icon.as_ref().map(|icon| {
        (
            "icon",
            Value::map([
                ("base64data", icon.base64.as_str().into()),
                ("mediatype", icon.media_type.as_str().into()),
            ]),
        )
    });
    let fields = [
        ("schema", schema::PACKAGE.into()),
        ("name", name.into()),
        ("defaultChannel", default_channel.into()),
    ];
    Value::map(
        fields
            .into_iter()
            .chain(icon)
            .chain(optional("description", &shown.description)),
    )
}

pub fn channel_document(channel: &Channel) -> Value<'_> {
    fn entry(entry: &Entry) -> Value<'_> {
        let skips = optional_list("skips", entry.skips.iter().map(|skip| skip.as_str().into()));
        let edges = [
            optional("replaces", entry.replaces.as_deref().unwrap_or_default()),
            skips,
            optional("skipRange", entry.skip_range.as_deref().unwrap_or_default()),
        ];
        Value::map(
            edges
                .into_iter()
                .flatten()
                .chain([("name", entry.name.as_str().into())]),
        )
    }
    Value::map([
        ("schema", schema::CHANNEL.into()),
        ("name", channel.name.as_str().into()),
        ("package", channel.package.as_str().into()),
        ("entries", Value::list(channel.entries.iter().map(entry))),
    ])
}

fn optional<'a>(key: &'a str, text: &'a str) -> Option<(&'a str, Value<'a>)> {
    (!text.is_empty()).then(|| (key, text.into()))
}

fn optional_list<'a>(
    key: &'a str,
    items: impl ExactSizeIterator<Item = Value<'a>>,
) -> Option<(&'a str, Value<'a>)> {
    (items.len() > 0).then(|| (key, Value::list(items)))
}
