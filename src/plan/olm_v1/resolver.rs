//! One resolution of a ClusterExtension, across the ClusterCatalogs that it selects.
//!
//! Each catalog puts forward its own winner. One that is not deprecated beats one that is, and then
//! the catalog of the highest priority wins. Versions are never compared between catalogs.

use std::rc::Rc;

use super::candidates::{Candidate, Candidates};
use super::objects::{BundleMetadata, CatalogFilter, ClusterCatalog};
use super::selector::SelectorError;
use crate::model::{Bundle, Catalog};
use crate::plan::budget::Budget;
use crate::plan::error::Result;
use crate::plan::package::PackageView;
use crate::plan::version_constraint::{ConstraintError, VersionConstraint};

/// A ClusterCatalog, with what it has of one package.
#[derive(Clone)]
pub struct Offer<'a> {
    pub object: ClusterCatalog,
    /// There is no content if the catalog was not read.
    pub content: Option<CatalogContent<'a>>,
}

/// The content of a catalog that was read.
#[derive(Clone)]
pub struct CatalogContent<'a> {
    pub catalog: &'a dyn Catalog,
    /// The package, with its properties. It has no bundles if the catalog lacks it.
    pub package: Rc<PackageView>,
}

/// Why a resolution gives no bundle.
#[derive(Clone, Debug)]
pub enum Unresolved {
    InvalidSelector(SelectorError),
    InvalidRange(ConstraintError),
    /// OLM waits for these catalogs, whether they have the package or not.
    NotServed(Vec<String>),
    /// These catalogs were not read, so what OLM does is not known.
    NotRead(Vec<String>),
    /// No catalog has a candidate.
    NoBundle,
    /// These catalogs each have a candidate, and share the highest priority.
    Ambiguous(Vec<String>),
}

/// Chooses bundles for one [`CatalogFilter`].
pub struct Resolver<'a> {
    catalogs: Vec<SelectedCatalog<'a>>,
    is_self_certified: bool,
}

/// A catalog that takes part in the resolution.
pub struct SelectedCatalog<'a> {
    pub object: &'a ClusterCatalog,
    pub content: &'a CatalogContent<'a>,
    pub candidates: Candidates<'a>,
}

/// The bundle that a resolution gives.
#[derive(Clone, Copy)]
pub struct Choice<'a> {
    pub from: &'a SelectedCatalog<'a>,
    pub bundle: &'a Bundle,
}

impl Offer<'_> {
    /// Tells whether OLM looks into this catalog for a ClusterExtension.
    pub fn is_selected_by(&self, filter: &CatalogFilter) -> bool {
        self.object.is_available && filter.selector.matches(&self.object.labels)
    }

    /// Returns the package, if the catalog was read and has it.
    pub fn package(&self) -> Option<&PackageView> {
        let package = self.content.as_ref()?.package.as_ref();
        (!package.bundles.is_empty()).then_some(package)
    }
}

impl<'a> Resolver<'a> {
    /// Selects the catalogs. The inner error holds whatever is installed.
    pub fn new(
        filter: &CatalogFilter,
        offers: &'a [Offer<'a>],
        budget: &Budget,
    ) -> Result<Result<Self, Unresolved>> {
        if let Err(error) = filter.selector.validate() {
            return Ok(Err(Unresolved::InvalidSelector(error)));
        }
        let range = filter.version_range.as_deref();
        let constraint = match range.map(VersionConstraint::parse).transpose() {
            Ok(constraint) => constraint,
            Err(error) => return Ok(Err(Unresolved::InvalidRange(error))),
        };

        let mut catalogs = Vec::new();
        let mut not_served = Vec::new();
        let mut not_read = Vec::new();
        for offer in offers.iter().filter(|offer| offer.is_selected_by(filter)) {
            let object = &offer.object;
            match &offer.content {
                _ if !object.is_served() => not_served.push(object.name.clone()),
                None => not_read.push(object.name.clone()),
                Some(content) => {
                    let (package, channels) = (&content.package, &filter.channels);
                    let candidates =
                        Candidates::new(package, channels, constraint.as_ref(), budget)?;
                    catalogs.push(SelectedCatalog {
                        object,
                        content,
                        candidates,
                    });
                }
            }
        }
        Ok(if !not_served.is_empty() {
            Err(Unresolved::NotServed(not_served))
        } else if !not_read.is_empty() {
            Err(Unresolved::NotRead(not_read))
        } else {
            Ok(Self {
                catalogs,
                is_self_certified: filter.is_self_certified,
            })
        })
    }

    pub fn catalogs(&self) -> &[SelectedCatalog<'a>] {
        &self.catalogs
    }

    /// Chooses the bundle that follows the installed one, which may be that one again.
    pub fn resolve(&self, installed: Option<&BundleMetadata>) -> Result<Choice<'_>, Unresolved> {
        let mut winners = Vec::new();
        for catalog in &self.catalogs {
            if let Some(winner) = self.winner_in(catalog, installed) {
                let preference = (winner.rank.is_not_deprecated, catalog.object.priority);
                let choice = Choice {
                    from: catalog,
                    bundle: winner.bundle,
                };
                winners.push((preference, choice));
            }
        }
        let highest = winners.iter().map(|&(preference, _)| preference).max();
        winners.retain(|&(preference, _)| Some(preference) == highest);
        match winners[..] {
            [] => Err(Unresolved::NoBundle),
            [(_, choice)] => Ok(choice),
            _ => {
                let names = winners
                    .iter()
                    .map(|(_, tied)| tied.from.object.name.clone());
                Err(Unresolved::Ambiguous(names.collect()))
            }
        }
    }

    fn winner_in<'c>(
        &self,
        catalog: &'c SelectedCatalog<'a>,
        installed: Option<&BundleMetadata>,
    ) -> Option<&'c Candidate<'a>> {
        let Some(installed) = installed.filter(|_| !self.is_self_certified) else {
            return catalog.candidates.best();
        };
        let version = installed.parsed_version();
        let (winner, _) = catalog
            .candidates
            .winner(&installed.name, version.as_ref())?;
        Some(winner)
    }
}
