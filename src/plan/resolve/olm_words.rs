//! A failure as OLM words it in a Subscription's `ResolutionFailed` condition, so that the two can be matched.

use std::collections::BTreeSet;

use super::conflict::Conflict;
use super::explain::Teller;
use super::problem::{List, Node, Rule};
use super::property::Meaning;
use super::requirement::Test;
use super::universe::{Exclusion, Missing, Purpose};
use super::{Failure, Subscription};
use crate::model::names::{Quoted, listed};
use crate::plan::chain::ChainError;
use crate::plan::words::joined;

/// Kubernetes allows a condition's message this much.
const LONGEST: usize = 32 << 10;

/// An empty `channel` is that of the installed CSVs.
pub fn unordered(package: &str, channel: &str, error: &ChainError) -> Failure {
    let place = format!("in channel {channel:?} of package {package:?}");
    let message = match error {
        ChainError::NoHead => {
            format!("no channel heads (entries not replaced by another entry) found {place}")
        }
        ChainError::Cycle(head) => {
            format!("a cycle exists in the chain of replacement beginning with {head:?} {place}")
        }
        ChainError::SeveralHeads(chains) => {
            let span = |(head, last): &(String, String)| {
                if head == last {
                    head.clone()
                } else {
                    format!("{head}...{last}")
                }
            };
            format!(
                "a unique replacement chain within a channel is required to determine the relative order between \
                 channel entries, but {} replacement chains were found {place}: {}",
                chains.len(),
                chains.iter().map(span).collect::<Vec<_>>().join(", ")
            )
        }
    };
    let (cause, hint) = match error {
        ChainError::SeveralHeads(csvs) if channel.is_empty() => (
            format!(
                "the installed {} meet one requirement, and OLM cannot order them",
                listed(csvs.iter().map(|it| &*it.0))
            ),
            "if one is replacing the other, wait for that to end; otherwise delete the one that is not wanted",
        ),
        _ => (
            format!(
                "OLM cannot order channel {} of {}: {error}",
                Quoted(channel),
                Quoted(package)
            ),
            "`opshelf validate` shows how to mend the channel",
        ),
    };
    Failure::abort(cause, hint, message)
}

impl Teller<'_> {
    pub fn olm_message(&self, conflict: &Conflict) -> String {
        let clauses: BTreeSet<String> = conflict
            .rules
            .iter()
            .flat_map(|&rule| self.clauses(rule))
            .collect();
        let mut message = format!(
            "constraints not satisfiable: {}",
            Vec::from_iter(clauses).join(", ")
        );
        message.truncate(message.floor_char_boundary(LONGEST));
        message
    }

    fn clauses(&self, rule: usize) -> Vec<String> {
        let name = |node: Node| &self.universe.entries[node].bundle.name;
        vec![match self.universe.problem.rules[rule] {
            Rule::Subscription(list) => {
                return vec![
                    format!("subscription {} exists", self.subscription(list).name),
                    self.candidates_clause(list),
                ];
            }
            Rule::Loose(node) => {
                format!(
                    "clusterserviceversion {} exists and is not referenced by a subscription",
                    name(node)
                )
            }
            Rule::Requires(node, list) => {
                let test = self.universe.test(list).map(test_words).unwrap_or_default();
                format!("bundle {} requires an operator {test}", name(node))
            }
            Rule::Deprecated(node) => format!("bundle {} is deprecated", self.id(node)),
            Rule::Exclusive(ref nodes) => {
                let mut ids: Vec<String> = nodes.iter().map(|&node| self.id(node)).collect();
                let Exclusion::Property(property) = &self.universe.exclusions[&rule] else {
                    return vec![ids.join(" conflicts with ")];
                };
                ids.sort();
                match (&property.meaning, joined(&ids, "and")) {
                    (Meaning::Api(api), ids) => {
                        format!("{ids} provide {} ({}/{})", api.kind, api.group, api.version)
                    }
                    (Meaning::Package(package, _), ids) => {
                        format!("{ids} originate from package {package}")
                    }
                    (_, ids) => ids,
                }
            }
        }]
    }

    fn candidates_clause(&self, list: List) -> String {
        let Subscription {
            name,
            package,
            channel,
            starting_csv,
            source,
            source_namespace,
            ..
        } = self.subscription(list);
        let Purpose::Subscription {
            missing: Some(missing),
            ..
        } = self.universe.purposes[list]
        else {
            let ids: Vec<String> = self.universe.problem.lists[list]
                .iter()
                .map(|&node| self.id(node))
                .collect();
            let some = if ids.len() > 1 {
                "at least one of "
            } else {
                ""
            };
            return format!("subscription {name} requires {some}{}", joined(&ids, "or"));
        };
        let place = match missing {
            Missing::Catalog => format!("from catalog {source} in namespace {source_namespace}"),
            Missing::Package => format!("in package {package} in the catalog"),
            Missing::Channel => format!("in channel {channel} of package {package} in the catalog"),
            Missing::Bundle => {
                format!(
                    "with name {starting_csv} in channel {channel} of package {package} in the catalog"
                )
            }
        };
        format!("no operators found {place} referenced by subscription {name}")
    }

    pub fn id(&self, node: Node) -> String {
        let entry = &self.universe.entries[node];
        let Some(channel) = &entry.channel else {
            return format!("@existing/{}//{}", self.namespace.name, entry.bundle.name);
        };
        let catalog = &self.catalogs[channel.catalog];
        format!(
            "{}/{}/{}/{}",
            catalog.name, catalog.namespace, channel.name, entry.bundle.name
        )
    }
}

fn test_words(test: &Test) -> String {
    let joined = |parts: &[Test], word| parts.iter().map(test_words).collect::<Vec<_>>().join(word);
    match test {
        Test::Api(api) => {
            format!(
                "providing an API with group: {}, version: {}, kind: {}",
                api.group, api.version, api.kind
            )
        }
        Test::Package { name, written, .. } => {
            format!("with package: {name} and with version in range: {written}")
        }
        Test::Label(label) => format!("with label: {label}"),
        Test::All(parts) => joined(parts, " and "),
        Test::Any(parts) => joined(parts, " or "),
        Test::Not(parts) => joined(parts, " and not "),
        Test::Cel { rule, message } => {
            format!("with constraint: {:?} and message: {message:?}", rule.text)
        }
    }
}
