//! The objects of a cluster by namespace and by name, so that no diagnosis scans the whole state.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::plan::crd::Crd;
use crate::plan::reported::{Deployment, InstallPlan, Kind, OperatorCondition, UnpackJob};
use crate::plan::resolve::{
    CatalogSource, ClusterServiceVersion, ClusterState, DEFAULT_NAMESPACE, Error, Namespaced,
    OperatorGroup, Subscription,
};
use crate::plan::status::request::StatusRequest;

/// A cluster's state, arranged for looking things up.
pub struct ClusterIndex<'a> {
    pub state: &'a ClusterState,
    pub namespaces: BTreeMap<&'a str, Objects<'a>>,
    /// The namespace whose catalogs all others see, if anything shows one.
    pub global_namespace: Option<&'a str>,
    /// The OperatorGroups, with their namespaces, by each API that they provide.
    groups_by_api: HashMap<&'a str, Vec<(&'a str, &'a OperatorGroup)>>,
    crds_by_group: HashMap<&'a str, Vec<&'a Crd>>,
    /// Whether each attempt to list a kind, in one namespace or in all, gave the whole list.
    listings: HashMap<(Kind, Option<&'a str>), bool>,
}

/// The objects of one namespace, by name. Of one that was given twice, the last counts.
#[derive(Default)]
pub struct Objects<'a> {
    pub subscriptions: BTreeMap<&'a str, &'a Subscription>,
    pub csvs: BTreeMap<&'a str, &'a ClusterServiceVersion>,
    pub copied_csvs: Vec<&'a ClusterServiceVersion>,
    pub groups: BTreeMap<&'a str, &'a OperatorGroup>,
    pub catalog_sources: BTreeMap<&'a str, &'a CatalogSource>,
    pub install_plans: BTreeMap<&'a str, &'a InstallPlan>,
    pub operator_conditions: BTreeMap<&'a str, &'a OperatorCondition>,
    pub unpack_jobs: BTreeMap<&'a str, &'a UnpackJob>,
    pub deployments: BTreeMap<&'a str, &'a Deployment>,
}

/// What it means that the state lacks an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    /// An API server listed the kind, so the object does not exist.
    Certain,
    /// The kind could not be listed, so it means nothing.
    Refused,
    /// Nothing says whether the kind was asked for, as with files.
    Unexplained,
}

impl<'a> ClusterIndex<'a> {
    pub fn new(state: &'a ClusterState, request: &'a StatusRequest) -> Result<Self, Error> {
        let fallback = request.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
        let mut index = Self {
            state,
            namespaces: by_namespace(state, fallback),
            global_namespace: match &request.global_namespace {
                Some(given) => Some(given),
                None => state.global_namespace()?,
            },
            groups_by_api: HashMap::new(),
            crds_by_group: HashMap::new(),
            listings: HashMap::new(),
        };
        for (&namespace, objects) in &index.namespaces {
            for &group in objects.groups.values() {
                for api in &group.provided_apis {
                    let groups = index.groups_by_api.entry(api).or_default();
                    groups.push((namespace, group));
                }
            }
        }
        for crd in &state.crds {
            let crds = index.crds_by_group.entry(crd.group()).or_default();
            crds.push(crd);
        }
        for listing in &state.listings {
            let key = (listing.kind, listing.namespace.as_deref());
            index.listings.insert(key, listing.is_complete);
        }
        Ok(index)
    }

    pub fn absence(&self, kind: Kind, namespace: &str) -> Absence {
        let attempts = [Some(namespace), None].map(|scope| self.listings.get(&(kind, scope)));
        if attempts.contains(&Some(&true)) {
            Absence::Certain
        } else if attempts.contains(&Some(&false)) {
            Absence::Refused
        } else {
            Absence::Unexplained
        }
    }

    pub fn catalog_source(&self, namespace: &str, name: &str) -> Option<&'a CatalogSource> {
        let objects = self.namespaces.get(namespace)?;
        objects.catalog_sources.get(name).copied()
    }

    /// Returns the OperatorGroups that provide an API, which is written `Kind.version.group`.
    pub fn groups_providing(&self, api: &str) -> &[(&'a str, &'a OperatorGroup)] {
        self.groups_by_api.get(api).map_or(&[], Vec::as_slice)
    }

    /// Returns the CRDs in the API groups of which these CSVs own something.
    pub fn crds_of(&self, csvs: &[ClusterServiceVersion]) -> Vec<Crd> {
        let apis = csvs.iter().flat_map(|csv| &csv.owned_apis);
        let groups: BTreeSet<&str> = apis.map(|api| api.group.as_str()).collect();
        let crds = groups
            .iter()
            .filter_map(|group| self.crds_by_group.get(group));
        crds.flatten().map(|&crd| crd.clone()).collect()
    }
}

/// An object that names no namespace is taken to be in `fallback`.
fn by_namespace<'a>(state: &'a ClusterState, fallback: &'a str) -> BTreeMap<&'a str, Objects<'a>> {
    let mut sorter = Sorter {
        namespaces: BTreeMap::new(),
        fallback,
    };
    for Namespaced { namespace, object } in &state.subscriptions {
        let name = object.name.as_ref().unwrap_or(&object.package);
        sorter.at(namespace).subscriptions.insert(name, object);
    }
    for Namespaced { namespace, object } in &state.csvs {
        sorter.at(namespace).csvs.insert(&object.name, object);
    }
    for Namespaced { namespace, object } in &state.copied_csvs {
        sorter.at(namespace).copied_csvs.push(object);
    }
    for Namespaced { namespace, object } in &state.operator_groups {
        sorter.at(namespace).groups.insert(&object.name, object);
    }
    for source in &state.catalog_sources {
        let objects = sorter.at(&source.namespace);
        objects.catalog_sources.insert(&source.name, source);
    }
    for Namespaced { namespace, object } in &state.install_plans {
        let objects = sorter.at(namespace);
        objects.install_plans.insert(&object.name, object);
    }
    for Namespaced { namespace, object } in &state.operator_conditions {
        let objects = sorter.at(namespace);
        objects.operator_conditions.insert(&object.name, object);
    }
    for Namespaced { namespace, object } in &state.unpack_jobs {
        sorter
            .at(namespace)
            .unpack_jobs
            .insert(&object.name, object);
    }
    for Namespaced { namespace, object } in &state.deployments {
        sorter
            .at(namespace)
            .deployments
            .insert(&object.name, object);
    }
    sorter.namespaces
}

struct Sorter<'a> {
    namespaces: BTreeMap<&'a str, Objects<'a>>,
    fallback: &'a str,
}

impl<'a> Sorter<'a> {
    fn at(&mut self, namespace: &'a Option<String>) -> &mut Objects<'a> {
        let namespace = namespace.as_deref().unwrap_or(self.fallback);
        self.namespaces.entry(namespace).or_default()
    }
}
