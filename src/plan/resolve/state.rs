//! What OLM reads from a cluster, across namespaces. The `cluster` module fills it in.

use std::collections::BTreeSet;

use super::catalogs::{only_namespace, usual_global_namespace};
use super::error::{Error, Result};
use super::request::{
    CatalogSource, ClusterServiceVersion, DEFAULT_NAMESPACE, OperatorGroups, ResolveRequest,
    Subscription,
};
use crate::model::names::non_empty;
use crate::plan::cluster::{Cluster, KubeVersion, OpenShiftRelease, TargetNamespaces};
use crate::plan::crd::Crd;
use crate::plan::olm_v1::{ClusterCatalog, ClusterExtension};
use crate::plan::reported::{Deployment, InstallPlan, Listing, OperatorCondition, UnpackJob};

/// The objects of a cluster that decide what OLM does, and those that show how far it has come.
#[derive(Clone, Debug, Default)]
pub struct ClusterState {
    pub subscriptions: Vec<Namespaced<Subscription>>,
    /// The CSVs, less the copies that OLM puts into the namespaces that an operator watches.
    pub csvs: Vec<Namespaced<ClusterServiceVersion>>,
    /// Those copies, with no more than their name, phase and `replaces`.
    pub copied_csvs: Vec<Namespaced<ClusterServiceVersion>>,
    pub operator_groups: Vec<Namespaced<OperatorGroup>>,
    pub catalog_sources: Vec<CatalogSource>,
    pub crds: Vec<Crd>,
    pub install_plans: Vec<Namespaced<InstallPlan>>,
    pub operator_conditions: Vec<Namespaced<OperatorCondition>>,
    pub unpack_jobs: Vec<Namespaced<UnpackJob>>,
    /// The Deployments that CSVs own.
    pub deployments: Vec<Namespaced<Deployment>>,
    pub cluster_extensions: Vec<ClusterExtension>,
    pub cluster_catalogs: Vec<ClusterCatalog>,
    /// What an API server was asked for. Files do not say what they leave out, so they add none.
    pub listings: Vec<Listing>,
    /// The version that the API server reports.
    pub kube_version: Option<KubeVersion>,
    /// The release that OpenShift's ClusterVersion runs, or is moving to.
    pub openshift_release: Option<OpenShiftRelease>,
}

/// An object with its namespace.
#[derive(Clone, Debug)]
pub struct Namespaced<T> {
    /// An object that names no namespace belongs to whichever is resolved.
    pub namespace: Option<String>,
    pub object: T,
}

/// An OperatorGroup.
#[derive(Clone, Debug)]
pub struct OperatorGroup {
    pub name: String,
    /// Its `creationTimestamp`, which sorts by time as text.
    pub created: Option<String>,
    /// The APIs that its operators own, each as `Kind.version.group`.
    pub provided_apis: Vec<String>,
    pub fail_forward: bool,
    /// Its `upgradeStrategy`, if that is none that OLM knows.
    pub unknown_upgrade_strategy: Option<String>,
    pub excludes_global_catalogs: bool,
    /// The namespaces that it selects, where the empty name stands for all. This is `None` if it
    /// has a selector that OLM has not evaluated.
    pub targets: Option<Vec<String>>,
}

impl OperatorGroup {
    pub fn target_namespaces(&self, own_namespace: &str) -> Option<TargetNamespaces> {
        let targets = self.targets.as_ref()?;
        Some(TargetNamespaces::new(own_namespace, targets))
    }
}

impl ClusterState {
    /// Makes the request for the namespace that is named, or else for the only one there is. Its
    /// `cluster` has only the target namespaces; the versions and the CRDs are left to the caller.
    pub fn to_request(&self, namespace: Option<&str>) -> Result<ResolveRequest> {
        let namespace = self.select_namespace(namespace)?;
        let subscriptions = objects_in(&self.subscriptions, namespace.as_deref());
        let csvs = objects_in(&self.csvs, namespace.as_deref());
        let groups = objects_in(&self.operator_groups, namespace.as_deref());
        let operator_groups = self.count_groups(&subscriptions, groups.len());
        let mut request = ResolveRequest {
            copied_csvs: objects_in(&self.copied_csvs, namespace.as_deref()),
            namespace,
            subscriptions,
            csvs,
            catalog_sources: self.catalog_sources.clone(),
            operator_groups,
            ..ResolveRequest::default()
        };
        if let [group] = groups.as_slice() {
            request.fail_forward = group.fail_forward;
            request
                .unknown_upgrade_strategy
                .clone_from(&group.unknown_upgrade_strategy);
            request.excludes_global_catalogs = group.excludes_global_catalogs;
            request.cluster.target_namespaces = group.target_namespaces(request.namespace());
        }
        Ok(request)
    }

    /// Gives a cluster the versions that the state reports, where the user has given none.
    pub fn fill_in_versions(&self, cluster: &mut Cluster) {
        let implied = self
            .openshift_release
            .and_then(OpenShiftRelease::kube_version);
        cluster.kube_version = cluster.kube_version.or(self.kube_version).or(implied);
        cluster.openshift_release = cluster.openshift_release.or(self.openshift_release);
    }

    /// Returns what the OperatorGroup selects in the one namespace that subscribes to a package, or
    /// else what the state's only OperatorGroup does.
    pub fn target_namespaces_for(&self, package: &str) -> Option<TargetNamespaces> {
        let subscribers: BTreeSet<Option<&str>> = self
            .subscriptions
            .iter()
            .filter(|item| item.object.package == package)
            .map(|item| item.namespace.as_deref())
            .collect();
        let namespace = match (
            Vec::from_iter(subscribers).as_slice(),
            &self.operator_groups[..],
        ) {
            ([namespace], _) => *namespace,
            ([], [group]) => group.namespace.as_deref(),
            _ => return None,
        };
        match objects_in(&self.operator_groups, namespace).as_slice() {
            [group] => group.target_namespaces(namespace.unwrap_or(DEFAULT_NAMESPACE)),
            _ => None,
        }
    }

    /// Returns the namespace whose catalogs all others see. OLM shows it on each Subscription, among
    /// the catalogs whose health it reports. Otherwise it is a usual one, or the only one whose
    /// catalogs are used from outside.
    pub fn global_namespace(&self) -> Result<Option<&str>> {
        let mut used_from_outside = BTreeSet::new();
        for Namespaced { namespace, object } in &self.subscriptions {
            let own = namespace.as_deref();
            let mut visible = object.status.visible_catalogs.iter();
            if let Some(global) = visible.find(|catalog| Some(catalog.namespace.as_str()) != own) {
                return Ok(Some(&global.namespace));
            }
            // With a report of health that has no other namespace, OLM has said that it sees none.
            if object.status.visible_catalogs.is_empty() {
                let source = object.source_namespace.as_deref();
                used_from_outside.extend(source.filter(|&source| Some(source) != own));
            }
        }
        let sources = self.catalog_sources.iter();
        let declared = sources
            .filter_map(|source| source.namespace.as_deref())
            .collect();
        match usual_global_namespace(&declared).or(usual_global_namespace(&used_from_outside)) {
            Some(usual) => Ok(Some(usual)),
            None => only_namespace(used_from_outside),
        }
    }

    /// `kubectl` prints the same for a kind that has no objects as for one that was not asked for.
    /// So a namespace is known to have no OperatorGroup only if the state has one elsewhere, or if
    /// a Subscription shows that OLM does not resolve it.
    fn count_groups(&self, subscriptions: &[Subscription], count: usize) -> OperatorGroups {
        if count == 0 && subscriptions.is_empty() {
            return OperatorGroups::Assumed;
        }
        let is_ignored = subscriptions.iter().any(|own| own.was_never_resolved);
        if self.operator_groups.is_empty() && !is_ignored {
            return OperatorGroups::NotListed;
        }
        OperatorGroups::Counted(count)
    }

    fn select_namespace(&self, wanted: Option<&str>) -> Result<Option<String>> {
        // A plan asks once for each namespace, so the names are collected only if need be.
        if let Some(name) = wanted
            && (has_namespace(&self.subscriptions, name)
                || has_namespace(&self.csvs, name)
                || has_namespace(&self.operator_groups, name))
        {
            return Ok(Some(name.to_owned()));
        }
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

fn has_namespace<T>(objects: &[Namespaced<T>], name: &str) -> bool {
    objects
        .iter()
        .any(|item| item.namespace.as_deref() == Some(name))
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
