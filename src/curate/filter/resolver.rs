//! Asks the resolver about the kept part and the source, without reading a package for each
//! question.

use std::collections::HashMap;

use super::error::Error;
use super::subset::CatalogSubset;
use crate::plan::{
    self, Budget, Explanation, LoadedPackages, Resolution, ResolveRequest, Source, Subscription,
};

/// Of two catalogs with one priority, OLM prefers the first by name, which this one is.
pub const KEPT_CATALOG: &str = "kept";
const SOURCE_CATALOG: &str = "source";

/// The catalogs that one resolution may take bundles from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Kept,
    /// The kept part is preferred, so that nothing is added for a requirement that it meets.
    KeptThenSource,
    Source,
}

/// Remembers what it has read while the questions are about one package, and no longer, so that
/// memory does not grow with the catalog.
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
            self.package.clone_from(&first.package);
            self.loaded.clear();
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
