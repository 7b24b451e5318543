//! Searches for a change to one Subscription with which the whole namespace resolves.

use crate::plan::resolve::build_graph::build_graph;
use crate::plan::resolve::cache::CatalogCache;
use crate::plan::resolve::error::Result;
use crate::plan::resolve::graph::CandidateGraph;
use crate::plan::resolve::namespace::Namespace;
use crate::plan::resolve::outcome::hint::Hint;
use crate::plan::resolve::solver::choice::Chooser;
use crate::plan::resolve::solver::conflict::Conflict;
use crate::plan::resolve::solver::problem::{ListId, Rule};

const MAX_CHANGES_TRIED: usize = 8;

/// A change to one Subscription. Each also removes its `startingCSV`.
struct Change {
    list: ListId,
    new_channel: Option<String>,
    /// The lowest is tried first: keeping the channel, then the package's channels in order.
    rank: usize,
}

/// Tries changes to the Subscriptions of a conflict, and returns the first that works.
pub fn find_remedy(
    graph: &CandidateGraph<'_>,
    conflict: &Conflict,
    cache: &mut CatalogCache<'_>,
) -> Result<Option<Hint>> {
    let mut changes = Vec::new();
    for &rule in conflict.rules.iter().rev() {
        if let Rule::Subscription(list) = *graph.problem.rule(rule) {
            changes.extend(possible_changes(graph, list, cache)?);
        }
    }
    changes.sort_by_key(|change| change.rank);
    for change in changes.into_iter().take(MAX_CHANGES_TRIED) {
        if is_satisfiable(&change.applied_to(graph.namespace), cache)? {
            return Ok(Some(change.into_hint(graph)));
        }
    }
    Ok(None)
}

fn possible_changes(
    graph: &CandidateGraph<'_>,
    list: ListId,
    cache: &mut CatalogCache<'_>,
) -> Result<Vec<Change>> {
    let description = graph.subscription_list(list);
    let spec = &description.subscription.spec;
    let mut changes = Vec::new();
    // A Subscription that names something missing gets a hint about that name instead.
    let (Some(catalog), None) = (description.subscription.catalog, description.missing) else {
        return Ok(changes);
    };
    if description.starting_csv().is_some() {
        changes.push(Change {
            list,
            new_channel: None,
            rank: 0,
        });
    }
    if let Some(followed) = &spec.channel {
        let package = cache.package(catalog, &spec.package)?;
        for (rank, channel) in (1..).zip(package.channel_names()) {
            if channel != followed {
                let new_channel = Some(channel.to_owned());
                changes.push(Change {
                    list,
                    new_channel,
                    rank,
                });
            }
        }
    }
    Ok(changes)
}

impl Change {
    fn applied_to(&self, namespace: &Namespace) -> Namespace {
        let mut changed = namespace.clone();
        // The lists of the Subscriptions are in the namespace's order.
        let spec = &mut changed.subscriptions[self.list.0].spec;
        spec.starting_csv = None;
        if self.new_channel.is_some() {
            spec.channel.clone_from(&self.new_channel);
        }
        changed
    }

    fn into_hint(self, graph: &CandidateGraph<'_>) -> Hint {
        let description = graph.subscription_list(self.list);
        let subscription = description.subscription.name.clone();
        match self.new_channel {
            Some(channel) => Hint::SwitchChannel {
                subscription,
                channel,
                removes_starting_csv: description.starting_csv().is_some(),
            },
            None => Hint::RemoveStartingCsv { subscription },
        }
    }
}

fn is_satisfiable(namespace: &Namespace, cache: &mut CatalogCache<'_>) -> Result<bool> {
    // A change that leads to an abort or past a limit is no remedy, and spoils nothing else.
    let Ok(graph) = build_graph(namespace, cache) else {
        return Ok(false);
    };
    for component in graph.problem.components() {
        if !Chooser::new(&graph.problem, &component, cache.budget).is_satisfiable()? {
            return Ok(false);
        }
    }
    Ok(true)
}
