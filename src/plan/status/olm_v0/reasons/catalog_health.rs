//! Catalogs that OLM cannot read. One is enough to stop each namespace that sees it.

use std::collections::BTreeMap;

use crate::model::names::Quoted;
use crate::plan::reported::Kind;
use crate::plan::status::code::Code;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::object::ObjectRef;
use crate::plan::status::olm_v0::catalogs::CatalogKey;
use crate::plan::status::olm_v0::index::Absence;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::olm_v0::olm_message::{Missing, failed_catalogs};
use crate::plan::status::olm_v0::operator::Operator;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::Said;

/// Returns a reason for each catalog that is down. They hold for every operator of the namespace.
pub fn unreachable(namespace: &Namespace<'_>) -> Vec<Reason> {
    let index = namespace.context.index;
    let mut olm_messages: BTreeMap<CatalogKey<'_>, Option<&str>> = BTreeMap::new();
    for catalog in &namespace.catalogs {
        if catalog.source.is_some_and(|source| source.is_unreachable) {
            olm_messages.insert(catalog.key, None);
        }
    }
    for operator in &namespace.operators {
        let Some(failure) = operator.condition("ResolutionFailed") else {
            continue;
        };
        for key in failed_catalogs(&failure.message) {
            let is_deleted = index.catalog_source(key.namespace, key.name).is_none()
                && index.absence(Kind::CatalogSource, key.namespace) == Absence::Certain;
            if !is_deleted {
                olm_messages.insert(key, Some(&failure.message));
            }
        }
    }
    let catalogs = olm_messages.into_iter();
    catalogs
        .map(|(key, message)| explain(namespace, key, message))
        .collect()
}

fn explain(namespace: &Namespace<'_>, key: CatalogKey<'_>, olm_message: Option<&str>) -> Reason {
    let catalog = key.object();
    let source = namespace
        .context
        .index
        .catalog_source(key.namespace, key.name);
    let details = source.map(|source| &source.details);
    let mut message = format!("OLM cannot read {catalog}");
    if let Some(state) = details.and_then(|details| details.connection_state.as_ref()) {
        message += &format!(", whose connection is {}", Quoted(state));
    }
    message +=
        ". This blocks every namespace that can see the catalog, even one that does not use it";
    match olm_message {
        Some(text) => message += &format!(". OLM says {}", Said(text)),
        None => message += ", once OLM's cached copy expires (within 30 minutes)",
    }
    if let Some(text) = details.and_then(|details| details.message.as_ref()) {
        message += &format!(". The CatalogSource says {}", Said(text));
    }

    let address = details.and_then(|details| details.address.as_deref());
    let mut remedy = match address {
        Some(address) => Remedy::new(format!(
            "Check why the server at {} does not respond.",
            Quoted(address)
        ))
        .run(Kubectl::describe(&catalog)),
        None => Remedy::new("Get the catalog's pod running.").run(describe_pods(key)),
    };
    if !namespace.context.contents.is_subscribed(key.name) {
        remedy.advice +=
            " Or delete the CatalogSource: none of the Subscriptions that were read uses it.";
    }
    Reason::new(Code::CatalogUnreachable, message)
        .about([catalog])
        .with_remedy(remedy)
}

fn describe_pods(key: CatalogKey<'_>) -> Kubectl {
    let selector = format!("olm.catalogSource={}", key.name);
    Kubectl::new(Some(key.namespace), "describe", &["pods", "-l", &selector])
}

/// Explains a `CatalogSourcesUnhealthy` that no other reason does. OLM sets it by the state of the
/// catalogs' pods, and resolves regardless.
pub fn unhealthy(operator: &Operator<'_>) -> Option<Reason> {
    let condition = operator.condition("CatalogSourcesUnhealthy")?;
    if operator.missing == Some(Missing::Catalog) {
        return None;
    }
    let mut catalogs = operator.subscription.status.visible_catalogs.iter();
    let Some(catalog) = catalogs.find(|catalog| !catalog.is_healthy) else {
        let message = format!(
            "its Subscription has the condition `CatalogSourcesUnhealthy`: {}",
            Said(&condition.message)
        );
        return Some(Reason::new(Code::UnknownState, message).about([operator.object()]));
    };
    let object = ObjectRef::new(Kind::CatalogSource, &catalog.namespace, &catalog.name);
    let message = format!(
        "OLM reports the pod of {object} as unhealthy, though no resolution has failed because of \
         it yet"
    );
    let key = CatalogKey {
        namespace: &catalog.namespace,
        name: &catalog.name,
    };
    let remedy =
        Remedy::new("If this continues, check why the pod is not ready.").run(describe_pods(key));
    Some(
        Reason::new(Code::CatalogUnhealthy, message)
            .about([object])
            .with_remedy(remedy),
    )
}
