//! Pairs the ClusterCatalogs of a cluster with the catalogs that were read.

use std::rc::Rc;

use crate::model::Detail;
use crate::plan::error::Result;
use crate::plan::olm_v1::{CatalogContent, CatalogFilter, ClusterCatalog, NAME_LABEL, Offer};
use crate::plan::package::PackageView;
use crate::plan::reported::Kind;
use crate::plan::resolve::{ClusterState, Source};

/// The name of a catalog that neither the state nor the request names.
const UNNAMED_CATALOG: &str = "catalog";

/// What the ClusterCatalogs have of one package.
pub struct Offers<'a> {
    pub all: Vec<Offer<'a>>,
    /// Whether the state lacks the ClusterCatalogs, so that one stands in for each source.
    pub are_assumed: bool,
}

impl<'a> Offers<'a> {
    /// Returns `None` if it is not known which catalogs the filter selects.
    pub fn load(
        state: &ClusterState,
        sources: &[Source<'a>],
        filter: &CatalogFilter,
        package: &str,
    ) -> Result<Option<Self>> {
        // One with a namespace is the content of a CatalogSource.
        let mut sources = sources.to_vec();
        sources.retain(|source| source.namespace.is_none());

        let are_assumed = state.cluster_catalogs.is_empty() && !lists_all_catalogs(state);
        let objects = if are_assumed {
            assumed_catalogs(&sources, filter)
        } else {
            state.cluster_catalogs.clone()
        };
        let mut all: Vec<Offer<'a>> = objects
            .into_iter()
            .map(|object| Offer {
                object,
                content: None,
            })
            .collect();
        all.sort_by(|a, b| a.object.name.cmp(&b.object.name));
        if are_assumed {
            let needs_labels = filter.selector.keys().any(|key| key != NAME_LABEL);
            if needs_labels || !all.iter().any(|offer| offer.is_selected_by(filter)) {
                return Ok(None);
            }
        }

        let named = |name: Option<&str>| sources.iter().find(|source| source.name == name);
        for offer in &mut all {
            let source = named(Some(&offer.object.name));
            offer.content = source.map(|it| content(it, package)).transpose()?;
        }
        // The same content in two catalogs would make every resolution ambiguous.
        let mut unread = all
            .iter_mut()
            .filter(|offer| offer.content.is_none() && offer.is_selected_by(filter));
        if let (Some(only), None, Some(unnamed)) = (unread.next(), unread.next(), named(None)) {
            only.content = Some(content(unnamed, package)?);
        }
        Ok(Some(Self { all, are_assumed }))
    }
}

fn lists_all_catalogs(state: &ClusterState) -> bool {
    let mut listings = state.listings.iter();
    listings.any(|listing| listing.kind == Kind::ClusterCatalog && listing.is_complete)
}

/// A source with no name is taken for the catalog that the selector names, if it names one.
fn assumed_catalogs(sources: &[Source<'_>], filter: &CatalogFilter) -> Vec<ClusterCatalog> {
    let selected = filter.selector.match_labels.get(NAME_LABEL);
    let unnamed = selected.map_or(UNNAMED_CATALOG, String::as_str);
    let mut names: Vec<&str> = sources
        .iter()
        .map(|source| source.name.unwrap_or(unnamed))
        .collect();
    names.sort_unstable();
    names.dedup();
    names.into_iter().map(ClusterCatalog::new).collect()
}

fn content<'a>(source: &Source<'a>, package: &str) -> Result<CatalogContent<'a>> {
    let package = PackageView::load(source.catalog, package, Detail::Properties)?;
    Ok(CatalogContent {
        catalog: source.catalog,
        package: Rc::new(package),
    })
}
