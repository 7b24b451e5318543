//! Two operators that own the same API in a namespace that both watch.

use std::collections::BTreeSet;

use crate::model::Api;
use crate::model::names::{Quoted, listed};
use crate::plan::reported::Kind;
use crate::plan::resolve::{ClusterServiceVersion, OperatorGroup};
use crate::plan::status::code::Code;
use crate::plan::status::object::ObjectRef;
use crate::plan::status::olm_v0::namespace::Namespace;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::words::joined;

/// The name by which a list of target namespaces stands for all of them.
pub const ALL_NAMESPACES: &str = "";

/// An API of a CSV, which an OperatorGroup of another namespace provides too.
struct Claim<'a> {
    api: &'a Api,
    namespace: &'a str,
    group: &'a OperatorGroup,
    /// The namespaces that both groups cover. This is empty if both cover all.
    shared: Vec<&'a str>,
}

/// Explains a CSV that has failed with `InterOperatorGroupOwnerConflict`, which names nobody.
pub fn reason(namespace: &Namespace<'_>, csv: &ClusterServiceVersion) -> Reason {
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
            "an operator in a namespace that was not read watches the same namespaces as {name} \
             and owns one of its APIs: {}",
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

/// Tells whether the CSV would be in such a conflict if its OperatorGroup had these targets.
pub fn would_arise(
    namespace: &Namespace<'_>,
    targets: &[String],
    csv: &ClusterServiceVersion,
) -> bool {
    !rival_claims(namespace, targets, csv).is_empty()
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
