//! What OLM reads from a cluster, across namespaces. The `cluster` module fills it in.

use std::collections::BTreeSet;

use super::error::{Error, Result};
use super::request::{CatalogSource, ClusterServiceVersion, ResolveRequest, Subscription};
use crate::model::names::non_empty;
use crate::plan::crd::Crd;

/// The objects of a cluster that decide what OLM does.
#[derive(Clone, Debug, Default)]
pub struct ClusterState {
    pub subscriptions: Vec<Namespaced<Subscription>>,
    /// The CSVs, less the copies that OLM puts into the namespaces that an operator watches.
    pub csvs: Vec<Namespaced<ClusterServiceVersion>>,
    pub operator_groups: Vec<Namespaced<OperatorGroup>>,
    pub catalog_sources: Vec<CatalogSource>,
    pub crds: Vec<Crd>,
}

/// An object with its namespace.
#[derive(Clone, Debug)]
pub struct Namespaced<T> {
    /// An object that names no namespace belongs to whichever is resolved.
    pub namespace: Option<String>,
    pub object: T,
}

/// The fields of an OperatorGroup that the resolver reads.
#[derive(Clone, Debug)]
pub struct OperatorGroup {
    pub fail_forward: bool,
    pub excludes_global_catalogs: bool,
}

impl ClusterState {
    /// Makes the request for the namespace that is named, or else for the only one there is. Its
    /// `cluster`, which takes the CRDs, is left to the caller.
    pub fn to_request(&self, namespace: Option<&str>) -> Result<ResolveRequest> {
        let namespace = self.select_namespace(namespace)?;
        let subscriptions = objects_in(&self.subscriptions, namespace.as_deref());
        let csvs = objects_in(&self.csvs, namespace.as_deref());
        let groups = objects_in(&self.operator_groups, namespace.as_deref());
        // A state that has neither does not describe the namespace, so it lacks no OperatorGroup.
        let knows_groups = !subscriptions.is_empty() || !groups.is_empty();
        Ok(ResolveRequest {
            namespace,
            subscriptions,
            csvs,
            catalog_sources: self.catalog_sources.clone(),
            operator_group_count: knows_groups.then_some(groups.len()),
            fail_forward: groups.iter().any(|group| group.fail_forward),
            excludes_global_catalogs: groups.iter().any(|group| group.excludes_global_catalogs),
            ..ResolveRequest::default()
        })
    }

    fn select_namespace(&self, wanted: Option<&str>) -> Result<Option<String>> {
        let by_kind = [
            namespaces_of(&self.subscriptions),
            namespaces_of(&self.csvs),
            namespaces_of(&self.operator_groups),
        ];
        // The first kind that is in any namespace says which ones are worth resolving.
        let Some(candidates) = by_kind.iter().find(|names| !names.is_empty()) else {
            return Ok(wanted.map(str::to_owned).and_then(non_empty));
        };
        let mut candidates: Vec<String> = candidates.iter().map(|&name| name.to_owned()).collect();
        match wanted {
            Some(name) if by_kind.iter().any(|names| names.contains(name)) => {
                Ok(Some(name.to_owned()))
            }
            Some(name) => Err(Error::NamespaceNotFound {
                name: name.to_owned(),
                known: candidates,
            }),
            None if candidates.len() == 1 => Ok(candidates.pop()),
            None => Err(Error::AmbiguousNamespace {
                namespaces: candidates,
            }),
        }
    }
}

fn namespaces_of<T>(objects: &[Namespaced<T>]) -> BTreeSet<&str> {
    objects
        .iter()
        .filter_map(|item| item.namespace.as_deref())
        .collect()
}

fn objects_in<T: Clone>(objects: &[Namespaced<T>], namespace: Option<&str>) -> Vec<T> {
    objects
        .iter()
        .filter(|item| item.namespace.is_none() || item.namespace.as_deref() == namespace)
        .map(|item| item.object.clone())
        .collect()
}
