//! Lists the images that a catalog names, which is what a mirror must hold.

use std::collections::{BTreeMap, BTreeSet};

use super::error::Error;
use super::package::load_existing;
use crate::model::image::{self, Reference};
use crate::model::{Bundle, Catalog, CatalogError, Detail};

/// The distinct bundle images and related images of some packages.
#[derive(Debug, Default)]
pub struct ImageInventory {
    by_name: BTreeMap<String, ImageUsage>,
}

/// How a catalog uses an image.
#[derive(Debug, Default)]
pub struct ImageUsage {
    /// Whether it is some bundle's own image, and not only a related one.
    pub is_bundle: bool,
    /// The packages that name it, sorted.
    pub packages: Vec<String>,
}

/// An image whose name is a valid reference.
pub struct ValidImage<'a> {
    pub name: &'a str,
    pub usage: &'a ImageUsage,
    pub reference: Reference<'a>,
}

/// An image whose name no tool could pull.
pub struct InvalidImage<'a> {
    pub name: &'a str,
    pub usage: &'a ImageUsage,
    pub error: image::Error,
}

impl ImageInventory {
    /// Collects the images of the named packages, or of every package if none is named.
    pub fn collect(catalog: &dyn Catalog, packages: &[String]) -> Result<Self, Error> {
        let mut inventory = Self::default();
        if packages.is_empty() {
            for name in catalog.package_names()? {
                inventory.add(&name, &catalog.package(&name, Detail::Images)?.bundles);
            }
        }
        for name in BTreeSet::from_iter(packages) {
            inventory.add(name, &load_existing(catalog, name, Detail::Images)?.bundles);
        }
        Ok(inventory)
    }

    /// Leaves out the images that any package of another catalog names.
    pub fn subtract(&mut self, other: &dyn Catalog) -> Result<(), CatalogError> {
        for package in other.package_names()? {
            let contents = other.package(&package, Detail::Images)?;
            for image in contents.bundles.iter().flat_map(image_names) {
                self.by_name.remove(image);
            }
        }
        Ok(())
    }

    /// Leaves out an image, if it is there.
    pub fn remove(&mut self, image: &str) {
        self.by_name.remove(image);
    }

    /// Parses the name of each image. Both lists are in byte order.
    pub fn parse(&self) -> (Vec<ValidImage<'_>>, Vec<InvalidImage<'_>>) {
        let mut valid = Vec::with_capacity(self.by_name.len());
        let mut invalid = Vec::new();
        for (name, usage) in &self.by_name {
            match Reference::parse(name) {
                Ok(reference) => valid.push(ValidImage {
                    name,
                    usage,
                    reference,
                }),
                Err(error) => invalid.push(InvalidImage { name, usage, error }),
            }
        }
        (valid, invalid)
    }

    /// Adds the images of a package that has not been added before.
    fn add(&mut self, package: &str, bundles: &[Bundle]) {
        for bundle in bundles {
            for image in image_names(bundle) {
                let usage = self.by_name.entry(image.to_owned()).or_default();
                usage.is_bundle |= bundle.image.as_deref() == Some(image);
                if usage.packages.last().is_none_or(|last| last != package) {
                    // Nearly every image has one package, and `push` would make room for four.
                    usage.packages.reserve_exact(1);
                    usage.packages.push(package.to_owned());
                }
            }
        }
    }
}

/// Returns a bundle's own image and its related ones, which may repeat it.
pub(super) fn image_names(bundle: &Bundle) -> impl Iterator<Item = &str> {
    let own = bundle.image.as_deref();
    own.into_iter().chain(related_image_names(bundle))
}

pub(super) fn related_image_names(bundle: &Bundle) -> impl Iterator<Item = &str> {
    let names = bundle
        .related_images
        .iter()
        .map(|related| related.image.as_str());
    names.filter(|name| !name.is_empty())
}
