//! The catalogs of one release, and which of them a Subscription uses.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::error::{Error, Result};
use super::graph::PackageGraph;
use super::request::Release;
use crate::plan::cluster::{Cluster, KubeVersion, OpenShiftRelease, TargetNamespaces};
use crate::plan::resolve::{Source, Subscription};
use crate::plan::status::CachedCatalog;

/// A release whose catalogs load each package once, for all namespaces.
pub struct ReleaseCatalogs<'a> {
    pub version: OpenShiftRelease,
    kube_version: Option<KubeVersion>,
    catalogs: Vec<(Source<'a>, CachedCatalog<'a>)>,
    /// The key has the index of a catalog, and the name of a package.
    graphs: RefCell<HashMap<(usize, String), Rc<PackageGraph>>>,
}

impl<'a> ReleaseCatalogs<'a> {
    /// Without a version of Kubernetes, the release has the one that it implies.
    pub fn new(release: &Release<'a>, kube_version: Option<KubeVersion>) -> Self {
        let sources = release.sources.iter();
        Self {
            version: release.version,
            kube_version: kube_version.or(release.version.kube_version()),
            catalogs: sources
                .map(|&source| (source, CachedCatalog::new(source.catalog, false)))
                .collect(),
            graphs: RefCell::default(),
        }
    }

    /// Describes the cluster while it runs this release, as one namespace sees it.
    pub fn cluster(&self, target_namespaces: Option<TargetNamespaces>) -> Cluster {
        Cluster {
            kube_version: self.kube_version,
            openshift_release: Some(self.version),
            target_namespaces,
            crds: Vec::new(),
        }
    }

    pub fn sources(&self) -> Vec<Source<'_>> {
        let catalogs = self.catalogs.iter();
        catalogs
            .map(|(source, catalog)| Source { catalog, ..*source })
            .collect()
    }

    pub fn catalog_of(&self, subscription: &Subscription) -> Result<&CachedCatalog<'a>> {
        Ok(&self.catalogs[self.index_of(subscription)?].1)
    }

    /// Tells whether the Subscription gets a catalog that was given without a name.
    pub fn is_unnamed_for(&self, subscription: &Subscription) -> bool {
        self.index_of(subscription)
            .is_ok_and(|index| self.catalogs[index].0.name.is_none())
    }

    /// Returns the graph of a Subscription's package, which is empty if its catalog lacks that.
    pub fn graph_of(&self, subscription: &Subscription) -> Result<Rc<PackageGraph>> {
        let index = self.index_of(subscription)?;
        let key = (index, subscription.package.clone());
        if let Some(graph) = self.graphs.borrow().get(&key) {
            return Ok(Rc::clone(graph));
        }
        let package = self.catalogs[index].1.view(&subscription.package)?;
        let graph = Rc::new(PackageGraph::new(package.unwrap_or_default()));
        self.graphs.borrow_mut().insert(key, Rc::clone(&graph));
        Ok(graph)
    }

    /// Of the catalogs that could be the Subscription's, the one that is named most fully counts.
    pub fn index_of(&self, subscription: &Subscription) -> Result<usize> {
        let agrees = |given: Option<&str>, wanted: &Option<String>| {
            given.is_none() || wanted.is_none() || given == wanted.as_deref()
        };
        let sources = self.catalogs.iter().map(|(source, _)| source).enumerate();
        let found = sources
            .filter(|(_, source)| agrees(source.name, &subscription.source))
            .filter(|(_, source)| agrees(source.namespace, &subscription.source_namespace))
            .min_by_key(|(_, source)| (source.name.is_none(), source.namespace.is_none()));
        match found {
            Some((index, _)) => Ok(index),
            None => Err(Error::CatalogNotGiven {
                package: subscription.package.clone(),
                catalog: subscription.source.clone().unwrap_or_default(),
                release: self.version,
            }),
        }
    }
}
