//! Decodes the four kinds of object that OLM's resolver reads.

use serde_json::Value;

use super::error::FieldError;
use super::fields::{items, name_of, string, string_equals, strings, text};
use super::reports;
use crate::model::Api;
use crate::model::version::parse_tolerant;
use crate::plan::{CatalogSource, ClusterServiceVersion, OperatorGroup, Subscription};

const CONNECTION_STATE: &str = "/status/connectionState/lastObservedState";
// In a JSON pointer, `~1` stands for a `/` in a key.
const PROPERTIES_ANNOTATION: &str = "/metadata/annotations/operatorframework.io~1properties";
const EXCLUDE_GLOBAL_ANNOTATION: &str =
    "/metadata/annotations/olm.operatorframework.io~1exclude-global-namespace-resolution";

/// The values of an OperatorGroup's `upgradeStrategy` that its CRD allows.
const DEFAULT_STRATEGY: &str = "Default";
const FAIL_FORWARD_STRATEGY: &str = "TechPreviewUnsafeFailForward";

pub fn subscription(name: Option<String>, object: &Value) -> Result<Subscription, FieldError> {
    let status = &object["status"];
    Ok(Subscription {
        name,
        package: string(object, "/spec/name")?.ok_or(FieldError::NoPackage)?,
        channel: string(object, "/spec/channel")?,
        starting_csv: string(object, "/spec/startingCSV")?,
        source: string(object, "/spec/source")?,
        source_namespace: string(object, "/spec/sourceNamespace")?,
        is_manual: string_equals(object, "/spec/installPlanApproval", "Manual")?,
        has_config: object["spec"]["config"]
            .as_object()
            .is_some_and(|config| !config.is_empty()),
        installed_csv: string(object, "/status/installedCSV")?,
        current_csv: string(object, "/status/currentCSV")?,
        has_install_plan: status["installPlanRef"].is_object(),
        has_failed_plan: status["state"] == "UpgradeFailed"
            || has_condition(status, "InstallPlanFailed"),
        has_failed_unpack: has_condition(status, "BundleUnpackFailed"),
        was_never_resolved: was_never_resolved(status),
        status: reports::subscription_status(object),
    })
}

fn has_condition(status: &Value, kind: &str) -> bool {
    let mut conditions = items(&status["conditions"]).iter();
    conditions.any(|condition| condition["type"] == kind && condition["status"] == "True")
}

/// OLM reports the health of the catalogs on any Subscription. All else comes of resolving it.
fn was_never_resolved(status: &Value) -> bool {
    let conditions = items(&status["conditions"]);
    let is_about_health = |condition: &Value| condition["type"] == "CatalogSourcesUnhealthy";
    let mut results = ["state", "currentCSV", "installedCSV"].into_iter();
    !conditions.is_empty()
        && conditions.iter().all(is_about_health)
        && results.all(|key| status[key].is_null())
}

pub fn operator_group(object: &Value) -> Result<OperatorGroup, FieldError> {
    let strategy = string(object, "/spec/upgradeStrategy")?;
    let is_unknown = |value: &String| value != DEFAULT_STRATEGY && value != FAIL_FORWARD_STRATEGY;
    let provided_apis = text(&object["metadata"]["annotations"]["olm.providedAPIs"]);
    Ok(OperatorGroup {
        name: name_of(object),
        provided_apis: provided_apis
            .iter()
            .flat_map(|list| list.split(','))
            .map(|api| api.trim().to_owned())
            .collect(),
        created: text(&object["metadata"]["creationTimestamp"]),
        fail_forward: strategy.as_deref() == Some(FAIL_FORWARD_STRATEGY),
        unknown_upgrade_strategy: strategy.filter(is_unknown),
        excludes_global_catalogs: string_equals(object, EXCLUDE_GLOBAL_ANNOTATION, "true")?,
        targets: targets(object)?,
    })
}

/// `targetNamespaces` wins over a selector, and a group with neither selects all namespaces.
fn targets(group: &Value) -> Result<Option<Vec<String>>, FieldError> {
    let named = strings(group, "/spec/targetNamespaces")?;
    if !named.is_empty() {
        return Ok(Some(named));
    }
    let selector = &group["spec"]["selector"];
    let has_labels = selector["matchLabels"]
        .as_object()
        .is_some_and(|labels| !labels.is_empty());
    if !has_labels && items(&selector["matchExpressions"]).is_empty() {
        return Ok(Some(vec![String::new()]));
    }
    let selected = strings(group, "/status/namespaces")?;
    let is_evaluated = !selected.is_empty() || !group["status"]["lastUpdated"].is_null();
    Ok(is_evaluated.then_some(selected))
}

pub fn catalog_source(
    namespace: Option<String>,
    object: &Value,
) -> Result<CatalogSource, FieldError> {
    Ok(CatalogSource {
        name: name_of(object),
        namespace,
        priority: priority(object)?,
        is_unreachable: string_equals(object, CONNECTION_STATE, "TRANSIENT_FAILURE")?,
        details: reports::catalog_source_details(object),
    })
}

pub fn priority(catalog: &Value) -> Result<i64, FieldError> {
    match &catalog["spec"]["priority"] {
        Value::Null => Ok(0),
        priority => priority.as_i64().ok_or(FieldError::InvalidPriority),
    }
}

/// Tells whether OLM copied the CSV here from the namespace in which the operator runs.
pub fn is_copy(csv: &Value, namespace: Option<&str>) -> bool {
    let metadata = &csv["metadata"];
    let home = metadata["annotations"]["olm.operatorNamespace"].as_str();
    let is_away_from_home = home.is_some() && namespace.is_some() && home != namespace;
    is_away_from_home
        || csv["status"]["reason"] == "Copied"
        || !metadata["labels"]["olm.copiedFrom"].is_null()
}

pub fn csv(name: Option<String>, object: &Value) -> Result<ClusterServiceVersion, FieldError> {
    let version = string(object, "/spec/version")?;
    let name = name.ok_or(FieldError::NoName)?;
    if let Some(version) = &version
        && parse_tolerant(version).is_none()
    {
        let version = version.clone();
        return Err(FieldError::InvalidVersion { version });
    }
    Ok(ClusterServiceVersion {
        name,
        version,
        phase: string(object, "/status/phase")?,
        replaces: string(object, "/spec/replaces")?,
        properties: properties_annotation(object)?,
        owned_apis: apis(object, "owned")?,
        required_apis: apis(object, "required")?,
        details: reports::csv_details(object),
    })
}

pub fn copied_csv(
    name: Option<String>,
    object: &Value,
) -> Result<ClusterServiceVersion, FieldError> {
    Ok(ClusterServiceVersion {
        name: name.ok_or(FieldError::NoName)?,
        phase: string(object, "/status/phase")?,
        replaces: string(object, "/spec/replaces")?,
        ..ClusterServiceVersion::default()
    })
}

/// An empty annotation is not the same as none: OLM fails to read it.
fn properties_annotation(csv: &Value) -> Result<Option<String>, FieldError> {
    if csv.pointer(PROPERTIES_ANNOTATION).is_none() {
        return Ok(None);
    }
    Ok(Some(
        string(csv, PROPERTIES_ANNOTATION)?.unwrap_or_default(),
    ))
}

/// Returns the CRDs and then the API services of a CSV. `role` is `owned` or `required`.
fn apis(csv: &Value, role: &str) -> Result<Vec<Api>, FieldError> {
    let mut apis = Vec::new();
    for crd in items(&csv["spec"]["customresourcedefinitions"][role]) {
        let name = string(crd, "/name")?.unwrap_or_default();
        let Some((_, group)) = name.split_once('.') else {
            return Err(FieldError::CrdWithoutGroup { name });
        };
        apis.push(api(group.to_owned(), crd)?);
    }
    for service in items(&csv["spec"]["apiservicedefinitions"][role]) {
        let group = string(service, "/group")?.unwrap_or_default();
        apis.push(api(group, service)?);
    }
    Ok(apis)
}

fn api(group: String, description: &Value) -> Result<Api, FieldError> {
    Ok(Api {
        group,
        version: string(description, "/version")?.unwrap_or_default(),
        kind: string(description, "/kind")?.unwrap_or_default(),
    })
}
