//! The content of the catalogs that were read: whose it is, and a cache that all namespaces share.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::rc::Rc;

use crate::model::{Api, Catalog, CatalogError, Detail, PackageContents, PackageLabel};
use crate::plan::package::PackageView;
use crate::plan::reported::Kind;
use crate::plan::resolve::{CatalogSource, ClusterState, Error, Source};
use crate::plan::status::object::ObjectRef;

/// The namespace and the name of a CatalogSource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CatalogKey<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
}

impl CatalogKey<'_> {
    pub fn object(self) -> ObjectRef {
        ObjectRef::new(Kind::CatalogSource, self.namespace, self.name)
    }
}

/// A catalog that a namespace sees.
#[derive(Clone, Copy)]
pub struct VisibleCatalog<'a> {
    pub key: CatalogKey<'a>,
    /// This is `None` if the state does not have the CatalogSource.
    pub source: Option<&'a CatalogSource>,
    /// This is `None` if the catalog was not read.
    pub content: Option<&'a CachedCatalog<'a>>,
}

/// The catalogs that were read.
pub struct Contents<'a> {
    /// The key has a source's namespace and name, as far as they were given.
    by_name: HashMap<(Option<&'a str>, Option<&'a str>), CachedCatalog<'a>>,
    /// The names of the CatalogSources that Subscriptions use.
    subscribed: BTreeSet<&'a str>,
}

impl<'a> Contents<'a> {
    pub fn new(sources: &[Source<'a>], state: &'a ClusterState) -> Result<Self, Error> {
        let subscriptions = state.subscriptions.iter();
        let subscribed: BTreeSet<&str> = subscriptions
            .filter_map(|item| item.object.source.as_deref())
            .collect();
        let mut by_name = HashMap::new();
        for source in sources {
            let is_stand_in = source.name.is_none() && subscribed.len() > 1;
            let content = CachedCatalog::new(source.catalog, is_stand_in);
            if by_name
                .insert((source.namespace, source.name), content)
                .is_some()
            {
                let name = source.name.unwrap_or_default().to_owned();
                return Err(Error::DuplicateCatalog { name });
            }
        }
        Ok(Self {
            by_name,
            subscribed,
        })
    }

    /// Tells whether some Subscription of the state uses a catalog of this name.
    pub fn is_subscribed(&self, name: &str) -> bool {
        self.subscribed.contains(name)
    }

    /// Finds a catalog's content. That which has no name stands for any catalog that a Subscription
    /// uses, or that is the only one in sight.
    pub fn of(&'a self, key: CatalogKey<'a>, is_only_one: bool) -> Option<&'a CachedCatalog<'a>> {
        let may_stand_in = is_only_one || self.is_subscribed(key.name);
        let unnamed = self.by_name.get(&(None, None)).filter(|_| may_stand_in);
        let named = self.by_name.get(&(None, Some(key.name)));
        let exact = self.by_name.get(&(Some(key.namespace), Some(key.name)));
        exact.or(named).or(unnamed)
    }
}

/// A catalog that loads each package once, however many namespaces and trials ask for it.
pub struct CachedCatalog<'a> {
    inner: &'a dyn Catalog,
    /// Whether it was given without a name where Subscriptions use several catalogs, and so may not
    /// be the one that it is taken for.
    pub is_stand_in: bool,
    packages: Memo<String, PackageContents>,
    views: Memo<String, Rc<PackageView>>,
    providers: Memo<Api, Vec<String>>,
    package_names: Memo<(), Vec<String>>,
    labels: Memo<(), Vec<PackageLabel>>,
}

impl<'a> CachedCatalog<'a> {
    pub fn new(inner: &'a dyn Catalog, is_stand_in: bool) -> Self {
        Self {
            inner,
            is_stand_in,
            packages: Memo::new(),
            views: Memo::new(),
            providers: Memo::new(),
            package_names: Memo::new(),
            labels: Memo::new(),
        }
    }

    /// Returns a package as OLM sees it, or `None` if OLM sees no such package.
    pub fn view(&self, name: &str) -> Result<Option<Rc<PackageView>>, CatalogError> {
        let view = self.views.get(name.to_owned(), || {
            let contents = self.package(name, Detail::Properties)?;
            Ok(Rc::new(PackageView::new(contents)))
        })?;
        let has_entries = view.channels.iter().any(|own| !own.entries.is_empty());
        Ok(has_entries.then_some(view))
    }
}

impl Catalog for CachedCatalog<'_> {
    fn package_names(&self) -> Result<Vec<String>, CatalogError> {
        self.package_names.get((), || self.inner.package_names())
    }

    fn package(&self, name: &str, detail: Detail) -> Result<PackageContents, CatalogError> {
        let load = || self.inner.package(name, detail);
        // The resolver asks for no other detail.
        if detail != Detail::Properties {
            return load();
        }
        self.packages.get(name.to_owned(), load)
    }

    fn providers(&self, api: &Api) -> Result<Vec<String>, CatalogError> {
        self.providers
            .get(api.clone(), || self.inner.providers(api))
    }

    fn labels(&self) -> Result<Vec<PackageLabel>, CatalogError> {
        self.labels.get((), || self.inner.labels())
    }

    // Manifests and CSVs can have megabytes, so they are not kept.
    fn manifests(&self, package: &str, bundle: &str) -> Result<Vec<String>, CatalogError> {
        self.inner.manifests(package, bundle)
    }

    fn csv(&self, package: &str, bundle: &str) -> Result<Option<String>, CatalogError> {
        self.inner.csv(package, bundle)
    }
}

/// The answers that a catalog has given to one kind of question.
struct Memo<K, V>(RefCell<HashMap<K, V>>);

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    fn new() -> Self {
        Self(RefCell::default())
    }

    fn get(
        &self,
        key: K,
        load: impl FnOnce() -> Result<V, CatalogError>,
    ) -> Result<V, CatalogError> {
        if let Some(known) = self.0.borrow().get(&key) {
            return Ok(known.clone());
        }
        let value = load()?;
        self.0.borrow_mut().insert(key, value.clone());
        Ok(value)
    }
}
