//! Reads facts out of OLM's messages, where no field of an object has them.

use super::catalogs::CatalogKey;
use crate::plan::resolve::Subscription;

/// What a Subscription names that does not exist.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// The catalog does not exist, or the namespace does not see it.
    Catalog,
    Package,
    Channel,
    StartingCsv,
}

/// Returns what OLM says that a Subscription lacks. A message about an earlier `spec` is not taken.
/// OLM says the same of a catalog that is empty as of one that is missing.
pub fn missing(
    name: &str,
    subscription: &Subscription,
    catalog: CatalogKey<'_>,
) -> Option<Missing> {
    let conditions = &subscription.status.conditions;
    if let Some(unhealthy) = conditions.if_true("CatalogSourcesUnhealthy") {
        let CatalogKey { namespace, name } = catalog;
        if unhealthy.message == format!("targeted catalogsource {namespace}/{name} missing")
            || unhealthy.reason == "NoCatalogSourcesFound"
        {
            return Some(Missing::Catalog);
        }
    }
    let message = &conditions.if_true("ResolutionFailed")?.message;
    let says = |what: String| {
        let clause = format!("no operators found {what} referenced by subscription {name}");
        has_clause(message, &clause)
    };
    let package = &subscription.package;
    let channel = subscription.channel.as_deref().unwrap_or_default();
    let csv = subscription.starting_csv.as_deref().unwrap_or_default();
    let in_channel = format!("in channel {channel} of package {package} in the catalog");
    if says(format!(
        "from catalog {} in namespace {}",
        catalog.name, catalog.namespace
    )) {
        Some(Missing::Catalog)
    } else if says(format!("in package {package} in the catalog")) {
        Some(Missing::Package)
    } else if says(format!("with name {csv} {in_channel}")) {
        Some(Missing::StartingCsv)
    } else {
        says(in_channel).then_some(Missing::Channel)
    }
}

/// Tells whether a `ResolutionFailed` message has the Subscription in its conflict.
pub fn blames(message: &str, subscription: &str) -> bool {
    has_clause(message, &format!("subscription {subscription} exists"))
}

fn has_clause(message: &str, clause: &str) -> bool {
    let clauses = message.strip_prefix("constraints not satisfiable: ");
    clauses.is_some_and(|clauses| clauses.split(", ").any(|own| own == clause))
}

/// Returns the catalogs that a `ResolutionFailed` message says OLM could not read.
pub fn failed_catalogs(message: &str) -> impl Iterator<Item = CatalogKey<'_>> {
    let errors = message.split("error using catalogsource ").skip(1);
    errors.filter_map(|error| {
        let (namespace, name) = error.split_once(':')?.0.split_once('/')?;
        // OLM gives this name to the installed CSVs.
        (name != "@existing").then_some(CatalogKey { namespace, name })
    })
}

/// Returns the CRD and its stored version, if that is why an InstallPlan has failed.
pub fn removed_stored_version(message: &str) -> Option<(&str, &str)> {
    let crd = between(message, "risk of data loss updating \"", "\"")?;
    let version = between(message, "new CRD removes version ", " ")?;
    Some((crd, version))
}

/// Returns a CSV's `minKubeVersion` and the cluster's version, if a requirement compares them.
pub fn kube_versions(message: &str) -> Option<(&str, &str)> {
    let minimum = between(message, "minKubeVersion (", ")")?;
    let cluster = between(message, "> server version (", ")")?;
    Some((minimum, cluster))
}

fn between<'t>(text: &'t str, before: &str, after: &str) -> Option<&'t str> {
    Some(text.split_once(before)?.1.split_once(after)?.0)
}
