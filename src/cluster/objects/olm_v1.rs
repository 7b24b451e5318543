//! Decodes the objects of OLM v1.

use std::collections::BTreeMap;

use serde_json::Value;

use super::error::FieldError;
use super::fields::{conditions, items, string, string_equals, strings, text};
use super::resolver_inputs::priority;
use crate::model::names::shown;
use crate::plan::olm_v1::{
    BundleMetadata, CatalogFilter, ClusterCatalog, ClusterExtension, LabelExpression, LabelSelector,
};

const FILTER: &str = "/spec/source/catalog";
const CRD_ENFORCEMENT: &str = "/spec/install/preflight/crdUpgradeSafety/enforcement";

pub fn cluster_extension(object: &Value) -> Result<ClusterExtension, FieldError> {
    let status = &object["status"];
    Ok(ClusterExtension {
        name: string(object, "/metadata/name")?.ok_or(FieldError::NoName)?,
        namespace: string(object, "/spec/namespace")?,
        filter: catalog_filter(object)?,
        skips_crd_preflight: string_equals(object, CRD_ENFORCEMENT, "None")?,
        has_watch_namespace: text(&object["spec"]["config"]["inline"]["watchNamespace"]).is_some(),
        installed: installed_bundle(object)?,
        has_release_field: text(&status["install"]["bundle"]["release"]).is_some(),
        conditions: conditions(&status["conditions"]),
        has_stale_conditions: has_stale_conditions(object),
        is_terminating: !object["metadata"]["deletionTimestamp"].is_null(),
    })
}

pub fn cluster_catalog(object: &Value) -> Result<ClusterCatalog, FieldError> {
    let name = string(object, "/metadata/name")?.ok_or(FieldError::NoName)?;
    let defaults = ClusterCatalog::new(&name);
    let mut labels = string_map(object, "/metadata/labels")?;
    labels.extend(defaults.labels);
    let served_image = text(&object["status"]["resolvedSource"]["image"]["ref"]);
    Ok(ClusterCatalog {
        name,
        labels,
        priority: priority(object)?,
        is_available: !string_equals(object, "/spec/availabilityMode", "Unavailable")?,
        image: served_image.or_else(|| text(&object["spec"]["source"]["image"]["ref"])),
        conditions: conditions(&object["status"]["conditions"]),
    })
}

fn catalog_filter(extension: &Value) -> Result<CatalogFilter, FieldError> {
    let field = |name: &str| format!("{FILTER}/{name}");
    let policy = field("upgradeConstraintPolicy");
    Ok(CatalogFilter {
        package: string(extension, &field("packageName"))?,
        channels: string_list(extension, &field("channels"))?,
        version_range: string(extension, &field("version"))?,
        selector: label_selector(extension, &field("selector"))?,
        is_self_certified: string_equals(extension, &policy, "SelfCertified")?,
    })
}

fn label_selector(object: &Value, pointer: &str) -> Result<LabelSelector, FieldError> {
    let list = format!("{pointer}/matchExpressions");
    let mut match_expressions = Vec::new();
    for index in 0..object.pointer(&list).map_or(0, |list| items(list).len()) {
        let field = |name: &str| format!("{list}/{index}/{name}");
        match_expressions.push(LabelExpression {
            key: string(object, &field("key"))?.unwrap_or_default(),
            operator: string(object, &field("operator"))?.unwrap_or_default(),
            values: string_list(object, &field("values"))?,
        });
    }
    Ok(LabelSelector {
        match_labels: string_map(object, &format!("{pointer}/matchLabels"))?,
        match_expressions,
    })
}

fn installed_bundle(extension: &Value) -> Result<Option<BundleMetadata>, FieldError> {
    let Some(name) = string(extension, "/status/install/bundle/name")? else {
        return Ok(None);
    };
    let version = string(extension, "/status/install/bundle/version")?.unwrap_or_default();
    Ok(Some(BundleMetadata { name, version }))
}

/// operator-controller writes `Progressing` whenever it has acted on a ClusterExtension.
fn has_stale_conditions(extension: &Value) -> bool {
    let mut conditions = items(&extension["status"]["conditions"]).iter();
    let observed = conditions
        .find(|condition| condition["type"] == "Progressing")
        .and_then(|condition| condition["observedGeneration"].as_u64());
    let generation = extension["metadata"]["generation"].as_u64();
    matches!((observed, generation), (Some(observed), Some(generation)) if observed < generation)
}

/// Refuses a single value in place of a list, which would otherwise mean no restriction at all.
fn string_list(object: &Value, pointer: &str) -> Result<Vec<String>, FieldError> {
    match object.pointer(pointer) {
        None | Some(Value::Null | Value::Array(_)) => strings(object, pointer),
        Some(_) => Err(FieldError::NotAList {
            path: pointer[1..].replace('/', "."),
        }),
    }
}

fn string_map(object: &Value, pointer: &str) -> Result<BTreeMap<String, String>, FieldError> {
    let fields = object.pointer(pointer).and_then(Value::as_object);
    let mut map = BTreeMap::new();
    for (key, value) in fields.into_iter().flatten() {
        let value = value.as_str().ok_or_else(|| FieldError::NotAString {
            path: format!("{}.{}", pointer[1..].replace('/', "."), shown(key)),
        })?;
        map.insert(key.clone(), value.to_owned());
    }
    Ok(map)
}
