//! A CSV that does not support the namespaces that its OperatorGroup selects.

use serde_json::{Value, json};

use super::api_conflict::{self, ALL_NAMESPACES};
use crate::model::names::{Quoted, listed};
use crate::plan::cluster::TargetNamespaces;
use crate::plan::compatibility::supports_targets;
use crate::plan::reported::Kind;
use crate::plan::resolve::ClusterServiceVersion;
use crate::plan::status::code::Code;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::object::ObjectRef;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::Said;

/// Explains a CSV that has failed with `UnsupportedOperatorGroup`.
pub fn reason(namespace: &Namespace<'_>, csv: &ClusterServiceVersion) -> Reason {
    let group = namespace
        .group
        .map(|group| namespace.object(Kind::OperatorGroup, &group.name));
    let message = format!(
        "{} does not support the namespaces that {} selects. Its install modes are {}. OLM says {}",
        Quoted(&csv.name),
        group
            .as_ref()
            .map_or("its OperatorGroup".to_owned(), ToString::to_string),
        listed(csv.details.install_modes.iter().map(String::as_str)),
        Said(csv.details.message.as_deref().unwrap_or_default())
    );
    let remedy = group
        .as_ref()
        .and_then(|group| retarget(namespace, group, csv));
    let remedy = remedy.unwrap_or_else(|| {
        Remedy::new("Install the operator in a namespace of its own, with an OperatorGroup that it supports.")
    });
    Reason::new(Code::UnsupportedInstallMode, message)
        .about([namespace.csv_object(&csv.name)])
        .about(group)
        .with_remedy(remedy)
}

/// A group's targets hold for every operator of its namespace, so they are changed only for one
/// that is alone there.
fn retarget(
    namespace: &Namespace<'_>,
    group: &ObjectRef,
    csv: &ClusterServiceVersion,
) -> Option<Remedy> {
    if namespace.operators.len() + namespace.orphans.len() > 1 {
        return None;
    }
    let choices = [
        (
            namespace.name,
            json!([namespace.name]),
            "only its own namespace",
        ),
        (
            ALL_NAMESPACES,
            Value::Null,
            "all namespaces, with permissions in each",
        ),
    ];
    let (_, field, watched) = choices.into_iter().find(|(target, ..)| {
        let targets = [(*target).to_owned()];
        supports_targets(
            &csv.details.install_modes,
            TargetNamespaces::new(namespace.name, &targets),
        ) && !api_conflict::would_arise(namespace, &targets, csv)
    })?;
    let patch = json!({"spec": {"targetNamespaces": field, "selector": null}});
    let advice = format!("It supports an OperatorGroup under which it watches {watched}.");
    Some(Remedy::new(advice).run(Kubectl::patch(group, &patch)))
}
