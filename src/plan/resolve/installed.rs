//! Turns the installed CSVs into the bundles that OLM's resolver takes them for.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde_json::json;

use super::outcome::abort::{Abort, AnnotationError};
use super::request::{ClusterServiceVersion, ResolveRequest, Subscription};
use crate::format::{self, canonical};
use crate::model::version::parse_tolerant;
use crate::model::{Api, Bundle, Meaning, Property, property_type};

/// What OLM takes for the version of a CSV that has none.
const ZERO_VERSION: &str = "0.0.0";

/// A CSV that takes part in the resolution.
#[derive(Clone)]
pub struct InstalledCsv {
    /// Its `package` is empty if the CSV does not say.
    pub bundle: Arc<Bundle>,
    /// Whether a newer CSV is taking its place.
    pub is_being_replaced: bool,
}

/// Returns the CSVs that the resolver sees, by name.
pub fn installed_csvs(
    request: &ResolveRequest,
    subscriptions: &[Subscription],
) -> Result<Vec<InstalledCsv>, Abort> {
    // A copy is no candidate, but still counts as replacing the CSV that it names.
    let by_replaces: HashMap<Option<&str>, &ClusterServiceVersion> = request
        .copied_csvs
        .iter()
        .chain(&request.csvs)
        .map(|csv| (csv.replaces.as_deref(), csv))
        .collect();
    let mut installed = Vec::new();
    for csv in &request.csvs {
        if request.fail_forward
            && is_replaced_by_failed_csv(csv, &by_replaces, request.namespace())?
        {
            continue;
        }
        installed.push(InstalledCsv {
            bundle: Arc::new(to_bundle(csv, subscriptions)?),
            is_being_replaced: csv.is_being_replaced(),
        });
    }
    installed.sort_by(|a, b| a.bundle.name.cmp(&b.bundle.name));
    installed.dedup_by(|a, b| a.bundle.name == b.bundle.name);
    Ok(installed)
}

/// Tells whether the last of the CSVs that replace this one has failed. Fail-forward then leaves
/// this one out, so that the failed one can be upgraded.
fn is_replaced_by_failed_csv(
    csv: &ClusterServiceVersion,
    by_replaces: &HashMap<Option<&str>, &ClusterServiceVersion>,
    namespace: &str,
) -> Result<bool, Abort> {
    let mut last = csv;
    for _ in 0..=by_replaces.len() {
        let Some(&next) = by_replaces.get(&Some(last.name.as_str())) else {
            return Ok(csv.is_being_replaced() && last.has_failed());
        };
        if !last.is_being_replaced() {
            return Err(Abort::ReplacedCsvInWrongPhase {
                namespace: namespace.to_owned(),
                csv: last.name.clone(),
                phase: last.phase.clone(),
                replaced_by: next.name.clone(),
            });
        }
        last = next;
    }
    Err(Abort::CsvReplacementCycle {
        namespace: namespace.to_owned(),
        start: csv.name.clone(),
        repeated: last.name.clone(),
    })
}

/// A CSV has the properties that it was installed with, whatever the catalog says now.
pub fn to_bundle(
    csv: &ClusterServiceVersion,
    subscriptions: &[Subscription],
) -> Result<Bundle, Abort> {
    let properties = match &csv.properties {
        Some(annotation) => {
            parse_annotation(annotation).map_err(|error| Abort::UnreadableProperties {
                csv: csv.name.clone(),
                error,
            })?
        }
        None => infer_properties(csv, subscriptions),
    };
    let mut package = String::new();
    for property in &properties {
        if let Meaning::Package { name, .. } = &property.meaning {
            package.clone_from(name);
        }
    }
    let version = csv
        .version
        .as_deref()
        .filter(|text| parse_tolerant(text).is_some());
    Ok(Bundle {
        name: csv.name.clone(),
        package,
        version: version.unwrap_or(ZERO_VERSION).to_owned().into(),
        properties,
        ..Bundle::default()
    })
}

/// Returns the CSV that installing a bundle makes, as far as the resolver reads it.
pub fn to_csv(bundle: &Bundle) -> ClusterServiceVersion {
    let listed = bundle
        .properties
        .iter()
        .filter(|property| property.is_listed());
    let items: Vec<String> = listed
        .map(|property| {
            format!(
                r#"{{"type":{},"value":{}}}"#,
                json!(property.kind),
                property.value
            )
        })
        .collect();
    ClusterServiceVersion {
        name: bundle.name.clone(),
        version: Some(bundle.version.to_string()),
        properties: Some(format!(r#"{{"properties":[{}]}}"#, items.join(","))),
        ..ClusterServiceVersion::default()
    }
}

/// Reads the `operatorframework.io/properties` annotation.
fn parse_annotation(annotation: &str) -> Result<Vec<Arc<Property>>, AnnotationError> {
    // `parse_json` takes any value, and ignores what follows it. OLM takes only one object.
    serde_json::from_str::<serde_json::Map<_, _>>(annotation).map_err(|error| AnnotationError {
        message: error.to_string(),
    })?;
    let root = format::parse_json(annotation).map_err(|error| AnnotationError {
        message: error.message,
    })?;
    let mut properties = Vec::new();
    for item in root.get_ignore_case("properties").items() {
        let kind = item.get_ignore_case("type").text();
        let value = item.get_ignore_case("value");
        let property = format::property::from_value(kind, value, canonical::to_string(value));
        properties.push(Arc::new(property));
    }
    Ok(properties)
}

/// Without the annotation, OLM takes the CSV's APIs, and the package of its Subscriptions if they
/// agree on one.
fn infer_properties(
    csv: &ClusterServiceVersion,
    subscriptions: &[Subscription],
) -> Vec<Arc<Property>> {
    let mut properties = api_properties(property_type::GVK, &csv.owned_apis);
    properties.extend(api_properties(
        property_type::GVK_REQUIRED,
        &csv.required_apis,
    ));
    let packages: BTreeSet<&str> = subscriptions
        .iter()
        .filter(|subscription| subscription.has_installed(&csv.name))
        .map(|subscription| subscription.package.as_str())
        .collect();
    if let [package] = Vec::from_iter(packages)[..] {
        let version = csv.version.as_deref().unwrap_or_default();
        properties.push(package_property(package, version));
    }
    properties
}

/// Makes one property for each distinct API, sorted by group, kind and version.
fn api_properties(property_type: &str, apis: &[Api]) -> Vec<Arc<Property>> {
    let sorted: BTreeSet<_> = apis
        .iter()
        .map(|api| (&api.group, &api.kind, &api.version))
        .collect();
    let mut properties = Vec::new();
    for (group, kind, version) in sorted {
        let value = json!({"group": group, "kind": kind, "version": version});
        properties.push(Arc::new(format::property::parse(
            property_type,
            &value.to_string(),
        )));
    }
    properties
}

/// Makes the `olm.package` property that OLM gives to a bundle or a CSV that has none.
pub fn package_property(package: &str, version: &str) -> Arc<Property> {
    let value = json!({"packageName": package, "version": version});
    Arc::new(format::property::parse(
        property_type::PACKAGE,
        &value.to_string(),
    ))
}
