//! What is wrong with OperatorGroups: their number, their install mode, or an API that two claim.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::model::Api;
use crate::model::names::{Quoted, counted, listed};
use crate::plan::cluster::TargetNamespaces;
use crate::plan::compatibility::supports_targets;
use crate::plan::reported::Kind;
use crate::plan::resolve::{ClusterServiceVersion, Error, OperatorGroup};
use crate::plan::status::code::Code;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::object::ObjectRef;
use crate::plan::status::olm_v0::forecast::{Forecast, repaired};
use crate::plan::status::olm_v0::index::Absence;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::Said;
use crate::plan::words::joined;

/// The name by which a list of target namespaces stands for all of them.
const ALL_NAMESPACES: &str = "";

/// Returns the reason, for every operator of the namespace, if it has no OperatorGroup or several.
pub fn wrong_count(namespace: &Namespace<'_>) -> Result<Option<Reason>, Error> {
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
            "They select different namespaces: keep the one that is meant, and delete the rest.";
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

/// Explains a CSV that has failed with `UnsupportedOperatorGroup`.
pub fn unsupported_install_mode(namespace: &Namespace<'_>, csv: &ClusterServiceVersion) -> Reason {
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
        ) && rival_claims(namespace, &targets, csv).is_empty()
    })?;
    let patch = json!({"spec": {"targetNamespaces": field, "selector": null}});
    let advice = format!("It supports an OperatorGroup under which it watches {watched}.");
    Some(Remedy::new(advice).run(Kubectl::patch(group, &patch)))
}

/// An API of a CSV, which an OperatorGroup of another namespace provides too.
struct Claim<'a> {
    api: &'a Api,
    namespace: &'a str,
    group: &'a OperatorGroup,
    /// The namespaces that both groups cover. This is empty if both cover all.
    shared: Vec<&'a str>,
}

/// Explains a CSV that has failed with `InterOperatorGroupOwnerConflict`, which names nobody.
pub fn api_conflict(namespace: &Namespace<'_>, csv: &ClusterServiceVersion) -> Reason {
    let targets = namespace.group.and_then(|group| group.targets.as_deref());
    let claims = rival_claims(namespace, targets.unwrap_or_default(), csv);
    let mut objects = vec![namespace.csv_object(&csv.name)];
    objects.extend(
        namespace
            .group
            .map(|group| namespace.object(Kind::OperatorGroup, &group.name)),
    );
    let name = Quoted(&csv.name);
    let remedy = Remedy::new(
        "Uninstall one of the two operators, or change their OperatorGroups so that they share no \
         namespace. A group's own namespace counts as one of its targets.",
    );
    if claims.is_empty() {
        let message = format!(
            "an operator of another namespace, which is not among those read, watches the same \
             namespaces as {name} and owns one of its APIs: {}",
            listed(csv.owned_apis.iter().map(|api| api.kind.as_str()))
        );
        return Reason::new(Code::ApiConflict, message)
            .about(objects)
            .with_remedy(remedy);
    }

    let mut sentences = Vec::new();
    for claims in claims.chunk_by(|a, b| a.namespace == b.namespace) {
        let claim = &claims[0];
        let group = ObjectRef::new(Kind::OperatorGroup, claim.namespace, &claim.group.name);
        let owners = owners_of(namespace, claims);
        let owner_names: Vec<String> = owners.iter().map(ToString::to_string).collect();
        let owner = match owner_names[..] {
            [] => group.to_string(),
            _ => format!("{}, under {group},", joined(&owner_names, "and")),
        };
        let shared = match claim.shared[..] {
            [] => "all namespaces".to_owned(),
            _ => listed(claim.shared.iter().copied()),
        };
        let kinds: BTreeSet<&str> = claims.iter().map(|claim| claim.api.kind.as_str()).collect();
        sentences.push(format!(
            "{owner} already owns {} in {shared}",
            listed(kinds)
        ));
        objects.extend(owners);
        objects.push(group);
    }
    let message = format!("{name} cannot own its APIs: {}", sentences.join("; "));
    Reason::new(Code::ApiConflict, message)
        .about(objects)
        .with_remedy(remedy)
}

fn owners_of(namespace: &Namespace<'_>, claims: &[Claim<'_>]) -> Vec<ObjectRef> {
    let home = claims[0].namespace;
    let objects = namespace.context.index.namespaces.get(home);
    let csvs = objects
        .into_iter()
        .flat_map(|objects| objects.csvs.values());
    csvs.filter(|csv| {
        claims
            .iter()
            .any(|claim| csv.owned_apis.contains(claim.api))
    })
    .map(|csv| ObjectRef::new(Kind::ClusterServiceVersion, home, &csv.name))
    .collect()
}

/// Returns, by namespace, the claims that would fail the CSV if its group had these targets.
fn rival_claims<'a>(
    namespace: &Namespace<'a>,
    targets: &'a [String],
    csv: &'a ClusterServiceVersion,
) -> Vec<Claim<'a>> {
    let own = covered(namespace.name, targets);
    let mut claims = Vec::new();
    for api in &csv.owned_apis {
        let key = format!("{}.{}.{}", api.kind, api.version, api.group);
        for &(home, group) in namespace.context.index.groups_providing(&key) {
            let other = covered(home, group.targets.as_deref().unwrap_or_default());
            let shared: Vec<&str> =
                match (own.contains(ALL_NAMESPACES), other.contains(ALL_NAMESPACES)) {
                    (true, _) => other.into_iter().collect(),
                    (_, true) => own.iter().copied().collect(),
                    _ => own.intersection(&other).copied().collect(),
                };
            if home != namespace.name && !shared.is_empty() {
                claims.push(Claim {
                    api,
                    namespace: home,
                    group,
                    shared: shared
                        .into_iter()
                        .filter(|&name| name != ALL_NAMESPACES)
                        .collect(),
                });
            }
        }
    }
    claims.sort_by_key(|claim| claim.namespace);
    claims
}

/// OLM adds a group's own namespace to its targets, unless those are all or none.
fn covered<'a>(home: &'a str, targets: &'a [String]) -> BTreeSet<&'a str> {
    let mut namespaces: BTreeSet<&str> = targets.iter().map(String::as_str).collect();
    if !namespaces.is_empty() && !namespaces.contains(ALL_NAMESPACES) {
        namespaces.insert(home);
    }
    namespaces
}
