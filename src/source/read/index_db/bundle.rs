//! Makes a bundle from its rows. The rows are fetched on the reading thread, and parsed in a job.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::check::Findings;
use crate::format::manifests::{AssembledBundle, Csv, Manifest, ValueLocation, properties};
use crate::format::parse_json;
use crate::model::names::Quoted;
use crate::model::{Bundle, Property, property_type};

/// A bundle's row of `operatorbundle`, and the rows of other tables that name it.
#[derive(Default)]
pub struct BundleRows {
    /// So far this has only what needs no parsing: its name, version and image.
    pub bundle: Bundle,
    /// These are JSON texts, end to end. There are none where opm has dropped them.
    pub manifests: String,
    pub properties: Vec<TypedJson>,
    pub dependencies: Vec<TypedJson>,
    pub images: Vec<String>,
    /// An old database has no table for the APIs that a bundle requires.
    pub takes_requirements_from_csv: bool,
    /// An old database has no table for the images of a bundle's containers.
    pub takes_images_from_csv: bool,
}

/// A row of `properties` or of `dependencies`.
pub struct TypedJson {
    pub kind: String,
    pub json: String,
}

/// What is wrong with a bundle's rows. Each text follows the bundle's name in a sentence.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("has manifests that are not JSON: {0}")]
    SplitManifests(#[from] serde_json::Error),
    #[error("has manifests, but no CSV among them")]
    NoCsv,
    #[error("has a CSV that cannot be read: {reason}")]
    ParseCsv { reason: String },
    #[error("has a value for {} that is {reason}", Quoted(.kind))]
    ParseProperty { kind: String, reason: String },
}

impl BundleRows {
    pub fn assemble(self) -> Result<AssembledBundle, Error> {
        let manifests = Manifest::split_concatenated(&self.manifests)?;
        let csv = read_csv(&manifests)?;
        let properties = self.parse_properties(&csv)?;
        let bundle = Bundle {
            properties: properties.into_iter().map(Arc::new).collect(),
            related_images: csv.related_images,
            ..self.bundle
        };
        let images = if self.takes_images_from_csv {
            &csv.container_images
        } else {
            &self.images
        };
        Ok(AssembledBundle::new(bundle, manifests, images))
    }

    /// Returns every property but `olm.package`, which is made anew from the bundle's version.
    fn parse_properties(&self, csv: &Csv) -> Result<BTreeSet<Property>, Error> {
        let mut all = BTreeSet::new();
        for row in &self.properties {
            if row.kind != property_type::PACKAGE {
                all.insert(row.parse()?);
            }
        }
        for row in &self.dependencies {
            all.insert(properties::from_dependency(&row.parse()?));
        }
        if self.takes_requirements_from_csv {
            for api in &csv.required_apis {
                all.insert(properties::for_api(property_type::GVK_REQUIRED, api));
            }
        }
        Ok(all)
    }
}

impl TypedJson {
    fn parse(&self) -> Result<Property, Error> {
        match parse_json(&self.json) {
            Ok(value) => Ok(properties::new(&self.kind, &value)),
            Err(error) => Err(Error::ParseProperty {
                kind: self.kind.clone(),
                reason: error.message,
            }),
        }
    }
}

fn read_csv(manifests: &[Manifest]) -> Result<Csv, Error> {
    if manifests.is_empty() {
        return Ok(Csv::default());
    }
    let manifest = manifests
        .iter()
        .find(|manifest| manifest.is_csv)
        .ok_or(Error::NoCsv)?;
    let value = parse_json(&manifest.json).map_err(|error| Error::ParseCsv {
        reason: error.message,
    })?;
    // The tables are what is served, so a fault in the CSV does no harm.
    let mut ignored = Findings::default();
    Ok(Csv::read(ValueLocation::default(), &value, &mut ignored))
}
