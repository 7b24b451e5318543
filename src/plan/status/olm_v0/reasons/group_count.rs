//! A namespace that has no OperatorGroup, or several. OLM shows neither on the Subscriptions.

use serde_json::json;

use crate::model::names::{Quoted, counted, listed};
use crate::plan::cluster::TargetNamespaces;
use crate::plan::compatibility::supports_targets;
use crate::plan::reported::Kind;
use crate::plan::resolve::{Error, OperatorGroup};
use crate::plan::status::code::Code;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::olm_v0::forecast::{Forecast, repaired};
use crate::plan::status::olm_v0::index::Absence;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::reason::{Reason, Remedy};

/// Returns the reason, for every operator of the namespace, if it has no OperatorGroup or several.
pub fn reason(namespace: &Namespace<'_>) -> Result<Option<Reason>, Error> {
    let csv_says = |reason: &str| {
        let mut csvs = namespace.objects.csvs.values();
        csvs.any(|csv| csv.details.reason.as_deref() == Some(reason))
    };
    match namespace.objects.groups.len() {
        1 => Ok(None),
        0 if csv_says("TooManyOperatorGroups") => Ok(Some(too_many(namespace))),
        0 if csv_says("NoOperatorGroup") || is_known_to_have_none(namespace) => {
            none(namespace).map(Some)
        }
        0 => Ok(None),
        _ => Ok(Some(too_many(namespace))),
    }
}

/// Files may leave OperatorGroups out. OLM fails each CSV that has none, and resolves nothing.
fn is_known_to_have_none(namespace: &Namespace<'_>) -> bool {
    match namespace.absence(Kind::OperatorGroup) {
        Absence::Certain => true,
        Absence::Refused => false,
        Absence::Unexplained => {
            let subscriptions = || namespace.operators.iter().map(|own| own.subscription);
            let has_others = !namespace.context.index.state.operator_groups.is_empty();
            let has_progress = namespace
                .objects
                .csvs
                .values()
                .any(|csv| csv.phase.is_some())
                || subscriptions().any(|own| own.current_csv.is_some());
            !has_progress && (has_others || subscriptions().any(|own| own.was_never_resolved))
        }
    }
}

fn none(namespace: &Namespace<'_>) -> Result<Reason, Error> {
    let name = Quoted(namespace.name);
    let mut message =
        format!("namespace {name} has no OperatorGroup, so OLM installs nothing there");
    let state = namespace.context.index.state;
    if state.operator_groups.is_empty()
        && namespace.absence(Kind::OperatorGroup) != Absence::Certain
    {
        message += " (the state lists no OperatorGroups at all, so check that first)";
    }
    let mut remedy =
        Remedy::new("Create an OperatorGroup whose install mode the operators support.");
    for (targets, spec, watched) in [
        (
            TargetNamespaces::Own,
            json!({"targetNamespaces": [namespace.name]}),
            "only its own namespace",
        ),
        (TargetNamespaces::All, json!({}), "all namespaces"),
    ] {
        if suits(namespace, targets)? {
            let manifest = json!({
                "apiVersion": "operators.coreos.com/v1",
                "kind": "OperatorGroup",
                "metadata": {"name": namespace.name},
                "spec": spec,
            });
            let advice =
                format!("Create one. With this one, each operator here watches {watched}.");
            remedy = Remedy::new(advice).run(Kubectl::create(namespace.name, &manifest));
            break;
        }
    }
    Ok(Reason::new(Code::NoOperatorGroup, message).with_remedy(remedy))
}

/// Tells whether the installed CSVs, and the bundles that OLM would install first, are known to
/// run under an OperatorGroup with these targets.
fn suits(namespace: &Namespace<'_>, targets: TargetNamespaces) -> Result<bool, Error> {
    let mut request = repaired(namespace, &namespace.operators, &namespace.orphans);
    request.cluster.target_namespaces = Some(targets);
    request.all_rounds = false;
    request.skip_crds = true;
    let forecast = Forecast::run(namespace, &namespace.catalogs, request)?;
    let is_each_known = namespace.operators.iter().all(|operator| {
        operator.csv.is_some() || !forecast.steps(&operator.subscription.package).is_empty()
    });
    Ok(is_each_known
        && namespace
            .objects
            .csvs
            .values()
            .all(|csv| supports_targets(&csv.details.install_modes, targets))
        && !forecast
            .unchecked
            .iter()
            .any(|own| own.is_about_install_modes())
        && forecast.all_steps().all(|step| step.blocker.is_none()))
}

fn too_many(namespace: &Namespace<'_>) -> Reason {
    let mut groups: Vec<&OperatorGroup> = namespace.objects.groups.values().copied().collect();
    let name = Quoted(namespace.name);
    if groups.is_empty() {
        let message =
            format!("namespace {name} has several OperatorGroups, and OLM needs exactly one");
        let list = Kubectl::new(Some(namespace.name), "get", &["operatorgroups"]);
        let remedy = Remedy::new("Delete all but one of them.").run(list);
        return Reason::new(Code::TooManyOperatorGroups, message).with_remedy(remedy);
    }
    let message = format!(
        "namespace {name} has {}, {}, and OLM needs exactly one",
        counted(groups.len(), "OperatorGroup"),
        listed(groups.iter().map(|group| group.name.as_str()))
    );
    let object = |group: &OperatorGroup| namespace.object(Kind::OperatorGroup, &group.name);
    let reason = Reason::new(Code::TooManyOperatorGroups, message)
        .about(groups.iter().map(|group| object(group)));

    let csvs = || namespace.objects.csvs.values();
    let is_in_use = |group: &OperatorGroup| {
        csvs().any(|csv| csv.details.operator_group.as_ref() == Some(&group.name))
    };
    groups.sort_by_key(|&group| (!is_in_use(group), &group.created));
    let (kept, others) = (groups[0], &groups[1..]);
    let why = if is_in_use(kept) {
        "the operators ran under it"
    } else if others.iter().all(|other| other.targets == kept.targets) {
        "they all select the same namespaces"
    } else {
        let advice =
            "They select different namespaces: keep the one you want, and delete the rest.";
        return reason.with_remedy(Remedy::new(advice).run(Kubectl::new(
            Some(namespace.name),
            "get",
            &["operatorgroups", "-o", "yaml"],
        )));
    };
    let mut remedy = Remedy::new(format!(
        "Keep {}, since {why}, and delete {}.",
        Quoted(&kept.name),
        listed(others.iter().map(|group| group.name.as_str()))
    ));
    for other in others {
        remedy = remedy.run(Kubectl::delete(&object(other)));
    }
    reason.with_remedy(remedy)
}
