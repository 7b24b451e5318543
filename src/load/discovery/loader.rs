//! Loads each catalog that is needed and was not given, by the first route that works.

use super::needs::Needs;
use super::note::Note;
use super::route::Route;
use crate::cluster::api::ApiServer;
use crate::cluster::progress::spinner;
use crate::load::Request;
use crate::model::Catalog;
use crate::plan::status::ObjectRef;
use crate::plan::{CatalogSource, Kind, Source};
use crate::store::Snapshot;

/// How to find the catalogs of a cluster.
pub struct Discovery<'a> {
    pub needs: Needs<'a>,
    /// The catalogs that the user has given. One with no name stands for all.
    pub given: &'a [Source<'a>],
    /// Without a server, as for a saved state, only addresses and images are tried.
    pub server: Option<&'a ApiServer>,
    /// This says how to reach registries. Its sources are ignored.
    pub settings: &'a Request,
}

/// The catalogs that were loaded, and what is to be said of those and of the others.
#[derive(Default)]
pub struct Discovered {
    catalogs: Vec<(ObjectRef, Snapshot)>,
    pub notes: Vec<Note>,
}

impl Discovery<'_> {
    /// Loads the catalogs that the present operators upgrade from, or take dependencies from.
    pub fn load_for_operators(&self) -> Discovered {
        let mut found = Discovered::default();
        for source in self.needs.subscribed_catalogs() {
            self.load_catalog_source(source, &mut found);
        }
        let content_of = |source: &CatalogSource| {
            let object = object_of(source);
            self.given_content(&object).or(found.content_of(&object))
        };
        for source in self.needs.further_catalogs(content_of) {
            self.load_catalog_source(source, &mut found);
        }
        for catalog in self.needs.selected_cluster_catalogs() {
            let object = ObjectRef::cluster_scoped(Kind::ClusterCatalog, &catalog.name);
            let routes = Vec::from_iter(catalog.image.clone().map(Route::Image));
            self.load(object, routes, &mut found);
        }
        found
    }

    /// Loads every CatalogSource that the namespace sees, since a new Subscription may use any.
    pub fn load_all_visible(&self) -> Discovered {
        let mut found = Discovered::default();
        for source in self.needs.visible_in(self.needs.namespace) {
            self.load_catalog_source(source, &mut found);
        }
        found
    }

    fn load_catalog_source(&self, source: &CatalogSource, found: &mut Discovered) {
        self.load(object_of(source), Route::all_to(source), found);
    }

    fn load(&self, catalog: ObjectRef, mut routes: Vec<Route>, found: &mut Discovered) {
        if self.given_content(&catalog).is_some() || found.has_tried(&catalog) {
            return;
        }
        routes.retain(|route| self.server.is_some() || !route.goes_through_api_server());
        let mut note = Note {
            catalog,
            read_from: None,
            failures: Vec::new(),
        };
        for route in routes {
            // Pulling an image draws a bar of its own.
            let is_pull = matches!(route, Route::Image(_));
            let message = format!("reading {} from {route}", note.catalog);
            let _progress = (!is_pull).then(|| spinner(message));
            match route.load(self.server, self.settings) {
                Ok(snapshot) => {
                    found.catalogs.push((note.catalog.clone(), snapshot));
                    note.read_from = Some(route);
                    break;
                }
                Err(error) => note.failures.push((route, error)),
            }
        }
        if !note.read_from.as_ref().is_some_and(Route::is_exact) {
            found.notes.push(note);
        }
    }

    fn given_content(&self, catalog: &ObjectRef) -> Option<&dyn Catalog> {
        let stands_for_it = |source: &&Source<'_>| {
            let own_namespace = catalog.namespace.as_deref();
            source.name.is_none_or(|name| name == catalog.name)
                && (source.namespace.is_none() || source.namespace == own_namespace)
        };
        Some(self.given.iter().find(stands_for_it)?.catalog)
    }
}

impl Discovered {
    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        self.catalogs.iter().map(|(object, snapshot)| Source {
            name: Some(&object.name),
            namespace: object.namespace.as_deref(),
            catalog: snapshot,
        })
    }

    /// Returns the CatalogSources that were loaded, each with its content.
    pub fn into_catalog_sources(self) -> impl Iterator<Item = (ObjectRef, Snapshot)> {
        let catalogs = self.catalogs.into_iter();
        catalogs.filter(|(object, _)| object.kind == Kind::CatalogSource)
    }

    /// Returns the names of the ClusterCatalogs among the sources.
    pub fn cluster_catalog_names(&self) -> Vec<String> {
        let objects = self.catalogs.iter().map(|(object, _)| object);
        let of_olm_v1 = objects.filter(|object| object.kind == Kind::ClusterCatalog);
        of_olm_v1.map(|object| object.name.clone()).collect()
    }

    fn content_of(&self, catalog: &ObjectRef) -> Option<&dyn Catalog> {
        let (_, snapshot) = self.catalogs.iter().find(|(own, _)| own == catalog)?;
        Some(snapshot)
    }

    fn has_tried(&self, catalog: &ObjectRef) -> bool {
        self.content_of(catalog).is_some() || self.notes.iter().any(|it| it.catalog == *catalog)
    }
}

fn object_of(source: &CatalogSource) -> ObjectRef {
    ObjectRef {
        kind: Kind::CatalogSource,
        namespace: source.namespace.clone(),
        name: source.name.clone(),
    }
}
