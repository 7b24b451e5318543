//! Words a conflict as OLM does in a Subscription's `ResolutionFailed` condition, so that a user
//! can match the two.

use std::collections::BTreeSet;

use crate::model::Requirement;
use crate::plan::resolve::catalogs::VisibleCatalogs;
use crate::plan::resolve::graph::{CandidateGraph, Missing};
use crate::plan::resolve::outcome::cause::Exclusion;
use crate::plan::resolve::request::Subscription;
use crate::plan::resolve::solver::conflict::Conflict;
use crate::plan::resolve::solver::problem::{ListId, NodeId, Rule};
use crate::plan::words::joined;

/// Kubernetes allows a condition's message this much.
const MAX_MESSAGE_BYTES: usize = 32 << 10;

/// Returns OLM's clauses for the rules of a conflict, sorted and joined.
pub fn olm_message(
    graph: &CandidateGraph<'_>,
    catalogs: &VisibleCatalogs<'_>,
    conflict: &Conflict,
) -> String {
    let mut clauses = BTreeSet::new();
    for &rule in &conflict.rules {
        let clause = match *graph.problem.rule(rule) {
            Rule::Subscription(list) => {
                clauses.insert(format!(
                    "subscription {} exists",
                    graph.subscription(list).name
                ));
                subscription_clause(graph, catalogs, list)
            }
            Rule::Unsubscribed(node) => format!(
                "clusterserviceversion {} exists and is not referenced by a subscription",
                graph.bundle_name(node)
            ),
            Rule::Requires(node, list) => format!(
                "bundle {} requires an operator {}",
                graph.bundle_name(node),
                requirement_phrase(graph.requirement(list))
            ),
            Rule::Deprecated(node) => {
                format!("bundle {} is deprecated", entry_id(graph, catalogs, node))
            }
            Rule::AtMostOne(ref nodes) => {
                exclusion_clause(&graph.exclusions[&rule], entry_ids(graph, catalogs, nodes))
            }
        };
        clauses.insert(clause);
    }
    let clauses = Vec::from_iter(clauses).join(", ");
    let mut message = format!("constraints not satisfiable: {clauses}");
    message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
    message
}

/// Returns OLM's id for a node: `CATALOG/NAMESPACE/CHANNEL/BUNDLE`.
pub fn entry_id(
    graph: &CandidateGraph<'_>,
    catalogs: &VisibleCatalogs<'_>,
    node: NodeId,
) -> String {
    let bundle = graph.bundle_name(node);
    let Some(channel) = &graph.node(node).channel else {
        return format!("@existing/{}//{bundle}", graph.namespace.name);
    };
    let catalog = &catalogs[channel.catalog];
    [&catalog.name, &catalog.namespace, channel.name(), bundle].join("/")
}

fn entry_ids(
    graph: &CandidateGraph<'_>,
    catalogs: &VisibleCatalogs<'_>,
    nodes: &[NodeId],
) -> Vec<String> {
    nodes
        .iter()
        .map(|&node| entry_id(graph, catalogs, node))
        .collect()
}

fn subscription_clause(
    graph: &CandidateGraph<'_>,
    catalogs: &VisibleCatalogs<'_>,
    list: ListId,
) -> String {
    let subscription = graph.subscription(list);
    let name = &subscription.name;
    if let Some(missing) = graph.subscription_list(list).missing {
        let place = missing_phrase(&subscription.spec, missing);
        return format!("no operators found {place} referenced by subscription {name}");
    }
    let ids = entry_ids(graph, catalogs, graph.problem.candidates(list));
    let quantifier = if ids.len() > 1 {
        "at least one of "
    } else {
        ""
    };
    format!(
        "subscription {name} requires {quantifier}{}",
        joined(&ids, "or")
    )
}

fn missing_phrase(subscription: &Subscription, missing: Missing) -> String {
    let package = &subscription.package;
    let channel = subscription.channel.as_deref().unwrap_or_default();
    match missing {
        Missing::Catalog => format!(
            "from catalog {} in namespace {}",
            subscription.source.as_deref().unwrap_or_default(),
            subscription.source_namespace.as_deref().unwrap_or_default()
        ),
        Missing::Package => format!("in package {package} in the catalog"),
        Missing::Channel => format!("in channel {channel} of package {package} in the catalog"),
        Missing::StartingCsv => format!(
            "with name {} in channel {channel} of package {package} in the catalog",
            subscription.starting_csv.as_deref().unwrap_or_default()
        ),
    }
}

fn exclusion_clause(exclusion: &Exclusion, mut ids: Vec<String>) -> String {
    let predicate = match exclusion {
        Exclusion::Package(package) => format!("originate from package {package}"),
        Exclusion::Api(api) => format!("provide {} ({}/{})", api.kind, api.group, api.version),
        Exclusion::Succession => return ids.join(" conflicts with "),
    };
    ids.sort();
    format!("{} {predicate}", joined(&ids, "and"))
}

/// OLM writes no brackets, and no `not` before the first part.
fn requirement_phrase(requirement: &Requirement) -> String {
    let join = |parts: &[Requirement], separator: &str| {
        let phrases: Vec<String> = parts.iter().map(requirement_phrase).collect();
        phrases.join(separator)
    };
    match requirement {
        Requirement::Api(api) => format!(
            "providing an API with group: {}, version: {}, kind: {}",
            api.group, api.version, api.kind
        ),
        Requirement::Package { name, range } => {
            let range = range.as_str();
            format!("with package: {name} and with version in range: {range}")
        }
        Requirement::Label(label) => format!("with label: {label}"),
        Requirement::All(parts) => join(parts, " and "),
        Requirement::Any(parts) => join(parts, " or "),
        Requirement::Not(parts) => join(parts, " and not "),
        Requirement::Cel {
            rule,
            failure_message,
        } => {
            let message = failure_message.as_deref().unwrap_or_default();
            format!("with constraint: {rule:?} and message: {message:?}")
        }
    }
}
