//! The names and phrases that the reasons about OLM v1 share.

use crate::model::names::{Quoted, counted, listed, shown};
use crate::plan::compatibility::ConcernKind;
use crate::plan::crd::{Safety, Verdict};
use crate::plan::olm_v1::{CatalogFilter, ClusterExtension, ExtensionForecast};
use crate::plan::reported::Kind;
use crate::plan::resolve::{Namespaced, Subscription};
use crate::plan::status::code::Code;
use crate::plan::status::object::ObjectRef;
use crate::plan::status::said::one_line;

pub fn extension_ref(extension: &ClusterExtension) -> ObjectRef {
    ObjectRef::cluster_scoped(Kind::ClusterExtension, &extension.name)
}

pub fn catalog_ref(name: &str) -> ObjectRef {
    ObjectRef::cluster_scoped(Kind::ClusterCatalog, name)
}

pub fn catalog_refs(names: &[impl AsRef<str>]) -> impl Iterator<Item = ObjectRef> {
    names.iter().map(|name| catalog_ref(name.as_ref()))
}

pub fn subscription_ref(item: &Namespaced<Subscription>) -> ObjectRef {
    let subscription = &item.object;
    ObjectRef {
        kind: Kind::Subscription,
        namespace: item.namespace.clone(),
        name: subscription
            .name
            .as_ref()
            .unwrap_or(&subscription.package)
            .clone(),
    }
}

/// Writes "ClusterCatalog `a`" or "ClusterCatalogs `a` and `b`".
pub fn catalogs(names: &[impl AsRef<str>]) -> String {
    plural("ClusterCatalog", names)
}

/// Writes "channel `a`" or "channels `a` and `b`".
pub fn channels(names: &[String]) -> String {
    plural("channel", names)
}

fn plural(noun: &str, names: &[impl AsRef<str>]) -> String {
    let ending = if names.len() == 1 { "" } else { "s" };
    let names = listed(names.iter().map(AsRef::as_ref));
    format!("{noun}{ending} {names}")
}

/// Writes " in channel `a`", or nothing if the filter names no channel.
pub fn in_channels(filter: &CatalogFilter) -> String {
    match &filter.channels[..] {
        [] => String::new(),
        names => format!(" in {}", channels(names)),
    }
}

/// Opens the sentence about a fault, if that is still some steps ahead.
pub fn after_steps(forecast: &ExtensionForecast) -> String {
    match forecast.steps.last() {
        Some(step) => format!("once {} is installed, ", shown(&step.bundle.version)),
        None => String::new(),
    }
}

/// Tells of the first change to a CRD that has this verdict, and names every such CRD.
pub fn crd_changes(safety: &Safety, verdict: Verdict) -> (String, Vec<ObjectRef>) {
    let mut findings = safety.findings.iter().collect::<Vec<_>>();
    findings.retain(|finding| finding.verdict == verdict);
    let first = findings.first().map(|finding| {
        let message = one_line(&finding.message);
        format!("CRD {}: {message}", Quoted(&finding.crd))
    });
    let crd = |name: &str| ObjectRef::cluster_scoped(Kind::CustomResourceDefinition, name);
    let crds = findings.iter().map(|finding| crd(&finding.crd));
    (first.unwrap_or_default(), crds.collect())
}

/// Says where a forecast leads, to follow "OLM".
pub fn outcome(extension: &ClusterExtension, forecast: &ExtensionForecast) -> String {
    let Some(last) = &forecast.last else {
        return "installs nothing".to_owned();
    };
    let version = shown(&last.version);
    let Some(step) = forecast.steps.last() else {
        return format!("keeps it at {version}");
    };
    let steps = counted(forecast.steps.len(), "step");
    let catalog = catalogs(&[&step.catalog]);
    match &extension.installed {
        None => format!("installs {version} from {catalog}"),
        Some(installed) if installed.is_above(last) => {
            format!("downgrades it to {version} in {steps}, from {catalog}")
        }
        Some(_) => format!("upgrades it to {version} in {steps}, from {catalog}"),
    }
}

/// Returns the code that a concern has as a reason, which goes by the same name.
pub fn code_of(concern: &ConcernKind) -> Code {
    let mut codes = Code::ALL.iter().copied();
    let code = codes.find(|code| code.as_str() == concern.code());
    code.unwrap_or(Code::UnknownState)
}
