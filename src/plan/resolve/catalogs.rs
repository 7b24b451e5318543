//! Which catalogs a namespace sees, in what order, and which one a Subscription names.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::ops::Index;

use super::error::{Error, Result};
use super::outcome::abort::Abort;
use super::outcome::note::Note;
use super::request::{CatalogSource, ResolveRequest, Source, Subscription};
use crate::model::Catalog;

/// The global namespace of OpenShift, then that of upstream OLM.
pub const USUAL_GLOBAL_NAMESPACES: [&str; 2] = ["openshift-marketplace", "olm"];

/// The name of an unnamed source, unless it stands for exactly one CatalogSource.
const DEFAULT_CATALOG_NAME: &str = "catalog";

/// A catalog's rank among the [`VisibleCatalogs`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CatalogId(usize);

/// A [`Source`] with its name, namespace and priority filled in.
pub struct NamedCatalog<'a> {
    pub name: String,
    pub namespace: String,
    pub content: &'a dyn Catalog,
    priority: i64,
    /// Whether the source had no name, and so stands for those that were not given by name.
    is_fallback: bool,
}

/// The catalogs that a namespace sees, in OLM's order of preference.
pub struct VisibleCatalogs<'a> {
    catalogs: Vec<NamedCatalog<'a>>,
    /// The catalogs that Subscriptions name, and that no source does.
    unmatched_names: BTreeSet<&'a str>,
    /// The CatalogSources that the namespace sees, and whose content was not given.
    not_given: Vec<&'a CatalogSource>,
    /// The first CatalogSource that the namespace sees and OLM cannot connect to.
    unreachable: Option<&'a CatalogSource>,
    /// The names of the catalogs that were given, and that the namespace does not see.
    hidden: Vec<String>,
    namespace: &'a str,
}

impl<'a> VisibleCatalogs<'a> {
    pub fn new(sources: &[Source<'a>], request: &'a ResolveRequest) -> Result<Self> {
        let unmatched_names: BTreeSet<&str> = request
            .subscriptions
            .iter()
            .filter_map(|subscription| subscription.source.as_deref())
            .filter(|&name| sources.iter().all(|source| source.name != Some(name)))
            .collect();
        let all: Vec<NamedCatalog<'a>> = sources
            .iter()
            .map(|source| NamedCatalog::new(source, &unmatched_names, request))
            .collect();
        check_unique(&all)?;

        let own = request.namespace();
        let global = global_namespace(&all, request)?;
        let is_visible = |namespace: Option<&str>| {
            let is_global = namespace == global.as_deref();
            namespace == Some(own) || (is_global && !request.excludes_global_catalogs)
        };
        let (mut catalogs, hidden): (Vec<_>, Vec<_>) = all
            .into_iter()
            .partition(|catalog| is_visible(Some(&catalog.namespace)));
        catalogs.sort_by_key(|catalog| {
            let is_global = catalog.namespace != own;
            (Reverse(catalog.priority), is_global, catalog.name.clone())
        });

        let mut visible = Self {
            catalogs,
            unmatched_names,
            not_given: Vec::new(),
            unreachable: None,
            hidden: hidden.into_iter().map(|catalog| catalog.name).collect(),
            namespace: own,
        };
        for source in &request.catalog_sources {
            if source.is_unreachable && is_visible(source.namespace.as_deref().or(Some(own))) {
                visible.unreachable.get_or_insert(source);
                continue;
            }
            if is_visible(source.namespace.as_deref()) && !visible.has_content_of(source) {
                visible.not_given.push(source);
            }
        }
        Ok(visible)
    }

    /// Returns the ids of the catalogs, the most preferred first.
    pub fn ids(&self) -> impl Iterator<Item = CatalogId> + use<> {
        (0..self.catalogs.len()).map(CatalogId)
    }

    /// OLM reads every catalog that the namespace sees, whether or not anything needs it.
    pub fn check_reachable(&self) -> Result<(), Abort> {
        let Some(source) = self.unreachable else {
            return Ok(());
        };
        Err(Abort::CatalogUnreachable {
            namespace: source
                .namespace
                .as_deref()
                .unwrap_or(self.namespace)
                .to_owned(),
            name: source.name.clone(),
        })
    }

    pub fn are_several(&self) -> bool {
        self.catalogs.len() > 1
    }

    pub fn names(&self) -> Vec<String> {
        self.catalogs
            .iter()
            .map(|catalog| catalog.name.clone())
            .collect()
    }

    /// Finds the catalog called `name` for a Subscription, if the namespace sees it.
    pub fn find(&self, name: &str, subscription: &Subscription) -> Result<Option<CatalogId>> {
        let wanted_namespace = subscription.source_namespace.as_deref();
        let is_wanted = |own_name: &str, own_namespace: Option<&str>| {
            own_name == name && (wanted_namespace.is_none() || own_namespace == wanted_namespace)
        };
        let mut not_given = self.not_given.iter();
        if not_given.any(|source| is_wanted(&source.name, source.namespace.as_deref())) {
            return Err(Error::CatalogNotGiven {
                subscription: subscription.name.clone(),
                catalog: name.to_owned(),
            });
        }
        let named = self
            .ids()
            .find(|&id| is_wanted(&self[id].name, Some(&self[id].namespace)));
        Ok(named.or(self.fallback_for(name)))
    }

    /// Returns notes on what was assumed about the catalogs, and on those that play no part.
    pub fn notes(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        if !self.hidden.is_empty() {
            notes.push(Note::CatalogsNotVisible {
                namespace: self.namespace.to_owned(),
                catalogs: self.hidden.clone(),
            });
        }
        if self.fallback().is_some() && self.unmatched_names.len() > 1 {
            let catalogs = self
                .unmatched_names
                .iter()
                .map(|&name| name.to_owned())
                .collect();
            notes.push(Note::OneCatalogForSeveral { catalogs });
        }
        if !self.not_given.is_empty() {
            let catalogs = self
                .not_given
                .iter()
                .map(|source| source.name.clone())
                .collect();
            notes.push(Note::CatalogsNotGiven { catalogs });
        }
        notes
    }

    fn fallback(&self) -> Option<CatalogId> {
        self.ids().find(|&id| self[id].is_fallback)
    }

    fn fallback_for(&self, name: &str) -> Option<CatalogId> {
        self.fallback()
            .filter(|_| self.unmatched_names.contains(name))
    }

    fn has_content_of(&self, source: &CatalogSource) -> bool {
        let is_named = self.catalogs.iter().any(|catalog| {
            let is_in_namespace = source.namespace.as_ref() == Some(&catalog.namespace);
            catalog.name == source.name && (is_in_namespace || catalog.is_fallback)
        });
        is_named || self.fallback_for(&source.name).is_some()
    }
}

impl<'a> Index<CatalogId> for VisibleCatalogs<'a> {
    type Output = NamedCatalog<'a>;

    fn index(&self, id: CatalogId) -> &Self::Output {
        &self.catalogs[id.0]
    }
}

impl<'a> NamedCatalog<'a> {
    /// Fills in what the source does not say from the Subscriptions and the CatalogSources.
    fn new(
        source: &Source<'a>,
        unmatched_names: &BTreeSet<&str>,
        request: &ResolveRequest,
    ) -> Self {
        let only_unmatched = unmatched_names
            .first()
            .filter(|_| unmatched_names.len() == 1);
        let name = source
            .name
            .or(only_unmatched.copied())
            .unwrap_or(DEFAULT_CATALOG_NAME);
        let mut declarations = request
            .catalog_sources
            .iter()
            .filter(|declared| declared.name == name);

        let subscribed_namespace = request
            .subscriptions
            .iter()
            .filter(|subscription| subscription.source.as_deref() == Some(name))
            .find_map(|subscription| subscription.source_namespace.as_deref());
        let declared_namespace = declarations
            .clone()
            .find_map(|declared| declared.namespace.as_deref());
        let namespace = source
            .namespace
            .or(subscribed_namespace)
            .or(declared_namespace)
            .unwrap_or(request.namespace());

        let declaration = declarations.find(|declared| {
            declared
                .namespace
                .as_deref()
                .is_none_or(|own| own == namespace)
        });
        Self {
            name: name.to_owned(),
            namespace: namespace.to_owned(),
            content: source.catalog,
            priority: declaration.map_or(0, |declared| declared.priority),
            is_fallback: source.name.is_none(),
        }
    }
}

fn check_unique(catalogs: &[NamedCatalog<'_>]) -> Result<()> {
    let mut seen = BTreeSet::new();
    for catalog in catalogs {
        if !seen.insert((&catalog.namespace, &catalog.name)) {
            let name = catalog.name.clone();
            return Err(Error::DuplicateCatalog { name });
        }
    }
    Ok(())
}

/// Returns the one that the request names, or a usual one, or the only other one with a catalog.
fn global_namespace(
    catalogs: &[NamedCatalog<'_>],
    request: &ResolveRequest,
) -> Result<Option<String>> {
    if let Some(given) = &request.global_namespace {
        return Ok(Some(given.clone()));
    }
    let mut namespaces: BTreeSet<&str> = catalogs
        .iter()
        .map(|catalog| catalog.namespace.as_str())
        .collect();
    let declared = request.catalog_sources.iter();
    namespaces.extend(declared.filter_map(|source| source.namespace.as_deref()));
    if let Some(usual) = usual_global_namespace(&namespaces) {
        return Ok(Some(usual.to_owned()));
    }
    namespaces.remove(request.namespace());
    Ok(only_namespace(namespaces)?.map(str::to_owned))
}

/// Returns the namespace, among these, that OpenShift or upstream OLM has for its global one.
pub fn usual_global_namespace(namespaces: &BTreeSet<&str>) -> Option<&'static str> {
    let mut usual = USUAL_GLOBAL_NAMESPACES.into_iter();
    usual.find(|name| namespaces.contains(name))
}

/// Returns the one candidate for the global namespace, and fails if there are several.
pub fn only_namespace(mut candidates: BTreeSet<&str>) -> Result<Option<&str>> {
    if candidates.len() > 1 {
        let namespaces = candidates.into_iter().map(str::to_owned).collect();
        return Err(Error::AmbiguousGlobalNamespace { namespaces });
    }
    Ok(candidates.pop_first())
}
