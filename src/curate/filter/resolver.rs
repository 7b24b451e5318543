//! Asks the resolver about the kept part and the source, without reading a package for each
//! question.

use std::collections::HashMap;

use super::error::Error;
use super::subset::{CatalogSubset, PackageSubset};
use crate::plan::{
    self, Budget, Explanation, LoadedPackages, PackageView, Resolution, ResolveRequest, Source,
    Subscription,
};

/// Of two catalogs with one priority, OLM prefers the first by name, which this one is.
pub const KEPT_CATALOG: &str = "kept";
const SOURCE_CATALOG: &str = "source";
/// A dependency with this many bundles is not read again for each package that requires it.
const LARGE_PACKAGE_BUNDLES: usize = 100;

/// The catalogs that one resolution may take bundles from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Kept,
    /// The kept part is preferred, so that nothing is added for a requirement that it meets.
    KeptThenSource,
    Source,
}

/// Remembers what it has read while the questions are about one package. After that it remembers
/// only the large dependencies, so that memory does not grow with the catalog.
#[derive(Default)]
pub struct Resolver {
    /// The package of the last question's first Subscription.
    package: String,
    loaded: HashMap<Scope, LoadedPackages>,
}

impl Resolver {
    pub fn resolve(
        &mut self,
        subset: &CatalogSubset<'_>,
        scope: Scope,
        subscriptions: &[Subscription],
        explanation: Explanation,
    ) -> Result<Resolution, Error> {
        if let Some(first) = subscriptions.first()
            && first.package != self.package
        {
            let previous = std::mem::replace(&mut self.package, first.package.clone());
            for loaded in self.loaded.values_mut() {
                loaded.retain(|package| package.name != previous && is_large(package, subset));
            }
        }
        let kept = Source::named(KEPT_CATALOG, subset);
        let source = Source::named(SOURCE_CATALOG, subset.source);
        let (subscribed_catalog, sources) = match scope {
            Scope::Kept => (KEPT_CATALOG, vec![kept]),
            Scope::KeptThenSource => (KEPT_CATALOG, vec![kept, source]),
            Scope::Source => (SOURCE_CATALOG, vec![source]),
        };
        let request = ResolveRequest {
            subscriptions: subscriptions
                .iter()
                .map(|subscription| subscription.clone().with_source(subscribed_catalog))
                .collect(),
            skip_crds: true,
            explanation,
            ..ResolveRequest::default()
        };
        let loaded = self.loaded.entry(scope).or_default();
        Ok(plan::resolve_with(
            &sources,
            &request,
            &Budget::default(),
            loaded,
        )?)
    }

    /// This must be called whenever what is kept of a package changes.
    pub fn forget(&mut self, package: &str) {
        for loaded in self.loaded.values_mut() {
            loaded.forget(package);
        }
    }
}

/// However little is kept of a package, reading that part means reading all of the source's.
fn is_large(package: &PackageView, subset: &CatalogSubset<'_>) -> bool {
    let in_source = subset.packages.get(&package.name);
    in_source.map_or(package.bundles.len(), PackageSubset::bundle_count) >= LARGE_PACKAGE_BUNDLES
}
