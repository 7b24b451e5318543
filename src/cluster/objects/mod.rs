//! Decodes Kubernetes objects, as `kubectl get` prints them, into a [`ClusterState`].

mod error;
mod fields;
mod olm_v1;
mod reports;
mod resolver_inputs;

use serde_json::Value;

pub use error::Error;
use error::FieldError;
use fields::string;
use resolver_inputs::{catalog_source, copied_csv, csv, is_copy, operator_group, subscription};

use crate::model::names::nearest_within;
use crate::plan::crd::Crd;
use crate::plan::{Cluster, ClusterState, Namespaced};

const OLM_API_PREFIX: &str = "operators.coreos.com/";
const OLM_V1_API_PREFIX: &str = "olm.operatorframework.io/";
const OLM_KINDS: [&str; 4] = [
    "Subscription",
    "ClusterServiceVersion",
    "CatalogSource",
    "OperatorGroup",
];
/// A kind that is within this many edits of one of OLM's is taken for a typo.
const MAX_TYPO_EDITS: usize = 2;

/// Adds an object, or a list of them. It keeps only the fields that are needed, and ignores the
/// kinds that are not among the [`RESOURCES`](super::resources::RESOURCES).
pub fn add(state: &mut ClusterState, mut object: Value) -> Result<(), Error> {
    let kind = string(&object, "/kind")?.ok_or(Error::NoKind)?;
    if let Some(item_kind) = kind.strip_suffix("List") {
        let Value::Array(items) = object["items"].take() else {
            return Ok(());
        };
        for mut item in items {
            // The API server leaves the kind out of the items of a typed list.
            if let Value::Object(fields) = &mut item {
                fields.entry("kind").or_insert(item_kind.into());
            }
            add(state, item)?;
        }
        return Ok(());
    }
    if object["items"].is_array() && object["metadata"]["name"].is_null() {
        return Err(Error::NotAList { kind });
    }
    let name = string(&object, "/metadata/name")?;
    add_one(state, &kind, name.clone(), object).map_err(|problem| Error::InvalidObject {
        kind,
        name: name.unwrap_or_default(),
        problem,
    })
}

fn add_one(
    state: &mut ClusterState,
    kind: &str,
    name: Option<String>,
    object: Value,
) -> Result<(), FieldError> {
    let namespace = string(&object, "/metadata/namespace")?;
    let api_version = string(&object, "/apiVersion")?;
    // Other projects have kinds of the same names.
    let is_in = |prefix| {
        api_version
            .as_ref()
            .is_none_or(|own| own.starts_with(prefix))
    };
    match kind {
        "CustomResourceDefinition" => state.crds.push(Crd::on_cluster(object)),
        "Job" if is_in("batch/") => {
            if let Some(object) = reports::unpack_job(&object) {
                state.unpack_jobs.push(Namespaced { namespace, object });
            }
        }
        "Deployment" if is_in("apps/") => {
            if let Some(object) = reports::deployment(&object) {
                state.deployments.push(Namespaced { namespace, object });
            }
        }
        "ClusterExtension" if is_in(OLM_V1_API_PREFIX) => {
            state
                .cluster_extensions
                .push(olm_v1::cluster_extension(&object)?);
        }
        "ClusterCatalog" if is_in(OLM_V1_API_PREFIX) => {
            state
                .cluster_catalogs
                .push(olm_v1::cluster_catalog(&object)?);
        }
        "ClusterVersion" if is_in("config.openshift.io/") => {
            let version = object["status"]["desired"]["version"].as_str();
            if let Ok(cluster) = Cluster::new(None, version, Vec::new()) {
                state.openshift_release = cluster.openshift_release;
            }
        }
        _ if is_in(OLM_API_PREFIX) => add_olm_object(state, kind, name, namespace, &object)?,
        _ => {}
    }
    Ok(())
}

fn add_olm_object(
    state: &mut ClusterState,
    kind: &str,
    name: Option<String>,
    namespace: Option<String>,
    object: &Value,
) -> Result<(), FieldError> {
    match kind {
        "Subscription" => {
            let object = subscription(name, object)?;
            state.subscriptions.push(Namespaced { namespace, object });
        }
        "ClusterServiceVersion" => {
            if is_copy(object, namespace.as_deref()) {
                let object = copied_csv(name, object)?;
                state.copied_csvs.push(Namespaced { namespace, object });
            } else {
                let object = csv(name, object)?;
                state.csvs.push(Namespaced { namespace, object });
            }
        }
        "OperatorGroup" => {
            let object = operator_group(object)?;
            state.operator_groups.push(Namespaced { namespace, object });
        }
        "CatalogSource" => state
            .catalog_sources
            .push(catalog_source(namespace, object)?),
        "InstallPlan" => {
            let object = reports::install_plan(object);
            state.install_plans.push(Namespaced { namespace, object });
        }
        "OperatorCondition" => {
            let object = reports::operator_condition(object);
            state
                .operator_conditions
                .push(Namespaced { namespace, object });
        }
        _ => {
            if let Some(nearest) = nearest_within(MAX_TYPO_EDITS, kind, OLM_KINDS) {
                return Err(FieldError::MisspeltKind { nearest });
            }
        }
    }
    Ok(())
}
