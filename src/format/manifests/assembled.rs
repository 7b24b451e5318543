//! Assembles a bundle from its CSV, its other manifests and its metadata, as opm does.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::csv::Csv;
use super::metadata::Metadata;
use super::object::Manifest;
use super::properties;
use crate::model::{Bundle, Origin, Property, RelatedImage, property_type};

/// A bundle with its manifests beside it. It has no package yet, since the channels of several
/// packages may reach one CSV.
#[derive(Debug)]
pub struct AssembledBundle {
    bundle: Bundle,
    pub manifests: Vec<Manifest>,
}

impl AssembledBundle {
    /// Takes a bundle whose properties are known already, and relates some more images to it.
    pub fn new<'a>(
        mut bundle: Bundle,
        manifests: Vec<Manifest>,
        images: impl IntoIterator<Item = &'a String>,
    ) -> Self {
        bundle.has_csv = manifests.iter().any(|manifest| manifest.is_csv);
        add_related_images(&mut bundle.related_images, images);
        Self { bundle, manifests }
    }

    /// Assembles a bundle of package manifests or of a ConfigMap, which has no metadata.
    pub fn from_csv(csv: &Csv, manifests: Vec<Manifest>) -> Self {
        let properties = collect_properties(csv, &manifests, &Metadata::default());
        Self::new(bundle_of(csv, properties), manifests, &csv.container_images)
    }

    /// Assembles the bundle of a bundle folder. Only here does opm read the CSV's release, and an
    /// `olm.package` in its annotation.
    pub fn from_folder(
        csv: &Csv,
        manifests: Vec<Manifest>,
        metadata: &Metadata,
        image: Option<&String>,
    ) -> Self {
        let mut properties = collect_properties(csv, &manifests, metadata);
        let mut annotated = csv.annotated_properties.iter().flatten();
        if let Some(last) = annotated.rfind(|property| is_package(property)) {
            properties.push(last.clone());
        }
        let bundle = Bundle {
            release: csv.release.clone(),
            image: image.cloned(),
            ..bundle_of(csv, properties)
        };
        Self::new(
            bundle,
            manifests,
            image.into_iter().chain(&csv.container_images),
        )
    }

    pub fn name(&self) -> &str {
        &self.bundle.name
    }

    /// Returns the bundle as a member of a package, with its properties in opm's order. It gets an
    /// `olm.package` unless it has declared its own.
    pub fn in_package(&self, package: &str) -> Bundle {
        let mut bundle = self.bundle.clone();
        package.clone_into(&mut bundle.package);
        if !bundle
            .properties
            .iter()
            .any(|property| is_package(property))
        {
            let identity = properties::for_package(&bundle);
            bundle.properties.push(Arc::new(identity));
        }
        bundle.properties.sort();
        bundle
    }
}

fn bundle_of(csv: &Csv, properties: Vec<Property>) -> Bundle {
    Bundle {
        origin: Origin::file(csv.location.file()),
        name: csv.name().to_owned(),
        version: csv.version.clone(),
        properties: properties.into_iter().map(Arc::new).collect(),
        related_images: csv.related_images.clone(),
        ..Bundle::default()
    }
}

/// Returns every property but `olm.package`. As in opm, only an `olm.package.required` may repeat.
fn collect_properties(csv: &Csv, manifests: &[Manifest], metadata: &Metadata) -> Vec<Property> {
    let mut distinct = BTreeSet::new();
    let crds = manifests.iter().flat_map(|manifest| &manifest.provides);
    for api in crds.map(|crd| &crd.api).chain(&csv.owned_api_services) {
        distinct.insert(properties::for_api(property_type::GVK, api));
    }
    for api in &csv.required_apis {
        distinct.insert(properties::for_api(property_type::GVK_REQUIRED, api));
    }

    let annotated = csv.annotated_properties.iter().flatten();
    let declared = annotated.chain(&metadata.properties).cloned();
    let dependencies = metadata
        .dependencies
        .iter()
        .map(properties::from_dependency);
    let mut required_packages = Vec::new();
    for property in declared.chain(dependencies) {
        match property.kind.as_str() {
            property_type::PACKAGE => {}
            property_type::PACKAGE_REQUIRED => required_packages.push(property),
            // Only the group, version and kind are kept, so that one API is one property.
            kind @ (property_type::GVK | property_type::GVK_REQUIRED) => {
                let api = properties::read_api(&properties::parsed_value(&property));
                distinct.insert(properties::for_api(kind, &api));
            }
            _ => {
                distinct.insert(property);
            }
        }
    }
    distinct.into_iter().chain(required_packages).collect()
}

fn is_package(property: &Property) -> bool {
    property.kind == property_type::PACKAGE
}

/// Adds the images that are not there yet, with no name, and sorts the list by image.
fn add_related_images<'a>(
    related: &mut Vec<RelatedImage>,
    images: impl IntoIterator<Item = &'a String>,
) {
    let mut known: HashSet<String> = related.iter().map(|item| item.image.clone()).collect();
    for image in images {
        if !image.is_empty() && known.insert(image.clone()) {
            related.push(RelatedImage {
                image: image.clone(),
                ..RelatedImage::default()
            });
        }
    }
    related.sort_by(|a, b| a.image.cmp(&b.image));
}
