//! Decodes Kubernetes objects, as `kubectl get` prints them, into a [`ClusterState`].

use serde_json::Value;

use crate::model::Api;
use crate::model::names::{Quoted, nearest_within, non_empty};
use crate::model::version::parse_tolerant;
use crate::plan::crd::Crd;
use crate::plan::{
    CatalogSource, ClusterServiceVersion, ClusterState, Namespaced, OperatorGroup, Subscription,
};

const OLM_API_PREFIX: &str = "operators.coreos.com/";
const OLM_KINDS: [&str; 4] = [
    "Subscription",
    "ClusterServiceVersion",
    "CatalogSource",
    "OperatorGroup",
];
/// A kind that is within this many edits of one of OLM's is taken for a typo.
const MAX_TYPO_EDITS: usize = 2;

const CONNECTION_STATE: &str = "/status/connectionState/lastObservedState";
// In a JSON pointer, `~1` stands for a `/` in a key.
const PROPERTIES_ANNOTATION: &str = "/metadata/annotations/operatorframework.io~1properties";
const EXCLUDE_GLOBAL_ANNOTATION: &str =
    "/metadata/annotations/olm.operatorframework.io~1exclude-global-namespace-resolution";

/// The values of an OperatorGroup's `upgradeStrategy` that its CRD allows.
const DEFAULT_STRATEGY: &str = "Default";
const FAIL_FORWARD_STRATEGY: &str = "TechPreviewUnsafeFailForward";

/// Why a value cannot be added to the state.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("this is not a Kubernetes object, since it has no `kind`")]
    NoKind,
    #[error("this has `items`, but its `kind` is {} and not `List`", Quoted(.kind))]
    NotAList { kind: String },
    /// The object's kind or name cannot be read, so the message cannot give them.
    #[error(transparent)]
    Unidentified(#[from] FieldError),
    #[error("{kind} {}: {problem}", Quoted(.name))]
    InvalidObject {
        kind: String,
        name: String,
        problem: FieldError,
    },
}

/// What is wrong with one field of an object.
#[derive(Debug, thiserror::Error)]
pub enum FieldError {
    #[error("`{path}` is not a string: put it in quotes")]
    NotAString { path: String },
    #[error("there is no such kind; did you mean `{nearest}`?")]
    MisspeltKind { nearest: &'static str },
    #[error("it has no `metadata.name`")]
    NoName,
    #[error("it has no `spec.name`, which names the package")]
    NoPackage,
    #[error("`spec.priority` is not a whole number")]
    InvalidPriority,
    #[error("its `spec.version` {} is not a version", Quoted(.version))]
    InvalidVersion { version: String },
    #[error("the CRD name {} has no group", Quoted(.name))]
    CrdWithoutGroup { name: String },
}

/// Adds an object, or a list of them, and ignores the kinds that OLM's resolver does not read.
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
    if kind == "CustomResourceDefinition" {
        state.crds.push(Crd::on_cluster(object));
        return Ok(());
    }
    // Other projects have Subscriptions too.
    if api_version.is_some_and(|api_version| !api_version.starts_with(OLM_API_PREFIX)) {
        return Ok(());
    }
    match kind {
        "Subscription" => {
            let object = subscription(name, &object)?;
            state.subscriptions.push(Namespaced { namespace, object });
        }
        "ClusterServiceVersion" => {
            if is_copy(&object, namespace.as_deref()) {
                let object = copied_csv(name, &object)?;
                state.copied_csvs.push(Namespaced { namespace, object });
            } else {
                let object = csv(name, &object)?;
                state.csvs.push(Namespaced { namespace, object });
            }
        }
        "OperatorGroup" => {
            let object = operator_group(&object)?;
            state.operator_groups.push(Namespaced { namespace, object });
        }
        "CatalogSource" => state.catalog_sources.push(CatalogSource {
            name: name.unwrap_or_default(),
            namespace,
            priority: priority(&object)?,
            is_unreachable: string_equals(&object, CONNECTION_STATE, "TRANSIENT_FAILURE")?,
        }),
        _ => {
            if let Some(nearest) = nearest_within(MAX_TYPO_EDITS, kind, OLM_KINDS) {
                return Err(FieldError::MisspeltKind { nearest });
            }
        }
    }
    Ok(())
}

fn subscription(name: Option<String>, object: &Value) -> Result<Subscription, FieldError> {
    let status = &object["status"];
    Ok(Subscription {
        name,
        package: string(object, "/spec/name")?.ok_or(FieldError::NoPackage)?,
        channel: string(object, "/spec/channel")?,
        starting_csv: string(object, "/spec/startingCSV")?,
        source: string(object, "/spec/source")?,
        source_namespace: string(object, "/spec/sourceNamespace")?,
        is_manual: string_equals(object, "/spec/installPlanApproval", "Manual")?,
        installed_csv: string(object, "/status/installedCSV")?,
        current_csv: string(object, "/status/currentCSV")?,
        has_install_plan: status["installPlanRef"].is_object(),
        has_failed_plan: status["state"] == "UpgradeFailed"
            || has_condition(status, "InstallPlanFailed"),
        has_failed_unpack: has_condition(status, "BundleUnpackFailed"),
        was_never_resolved: was_never_resolved(status),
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

fn operator_group(object: &Value) -> Result<OperatorGroup, FieldError> {
    let strategy = string(object, "/spec/upgradeStrategy")?;
    let is_unknown = |value: &String| value != DEFAULT_STRATEGY && value != FAIL_FORWARD_STRATEGY;
    Ok(OperatorGroup {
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

fn priority(catalog_source: &Value) -> Result<i64, FieldError> {
    match &catalog_source["spec"]["priority"] {
        Value::Null => Ok(0),
        priority => priority.as_i64().ok_or(FieldError::InvalidPriority),
    }
}

/// Tells whether OLM copied the CSV here from the namespace in which the operator runs.
fn is_copy(csv: &Value, namespace: Option<&str>) -> bool {
    let metadata = &csv["metadata"];
    let home = metadata["annotations"]["olm.operatorNamespace"].as_str();
    let is_away_from_home = home.is_some() && namespace.is_some() && home != namespace;
    is_away_from_home
        || csv["status"]["reason"] == "Copied"
        || !metadata["labels"]["olm.copiedFrom"].is_null()
}

fn csv(name: Option<String>, object: &Value) -> Result<ClusterServiceVersion, FieldError> {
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
    })
}

fn copied_csv(name: Option<String>, object: &Value) -> Result<ClusterServiceVersion, FieldError> {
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

/// What is no list has no items.
fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Returns the string at a JSON pointer, or `None` if it is absent, null or empty.
fn string(object: &Value, pointer: &str) -> Result<Option<String>, FieldError> {
    match object.pointer(pointer) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(non_empty(text.clone())),
        Some(_) => {
            let path = pointer[1..].replace('/', ".").replace("~1", "/");
            Err(FieldError::NotAString { path })
        }
    }
}

/// Returns the list of strings at a JSON pointer, which is empty if there is none.
fn strings(object: &Value, pointer: &str) -> Result<Vec<String>, FieldError> {
    let count = object.pointer(pointer).map_or(0, |list| items(list).len());
    let mut strings = Vec::new();
    for index in 0..count {
        strings.push(string(object, &format!("{pointer}/{index}"))?.unwrap_or_default());
    }
    Ok(strings)
}

fn string_equals(object: &Value, pointer: &str, expected: &str) -> Result<bool, FieldError> {
    Ok(string(object, pointer)?.as_deref() == Some(expected))
}
