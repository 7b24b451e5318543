//! Searches for a change to one Subscription with which the whole namespace resolves.

use super::trial::{MAX_CHANGES_TRIED, Trial};
use crate::plan::resolve::error::Result;
use crate::plan::resolve::graph::CandidateGraph;
use crate::plan::resolve::namespace::ActiveSubscription;
use crate::plan::resolve::outcome::hint::Hint;
use crate::plan::resolve::solver::conflict::Conflict;
use crate::plan::resolve::solver::problem::{ListId, Rule};

/// A change to one Subscription. Each also removes its `startingCSV`.
struct Change {
    list: ListId,
    new_channel: Option<String>,
    /// The lowest is tried first: keeping the channel, then the package's channels in order.
    rank: usize,
}

/// Tries changes to the Subscriptions of a conflict, and returns the first that works.
pub fn find_remedy(trial: &mut Trial<'_, '_>, conflict: &Conflict) -> Result<Option<Hint>> {
    let mut changes = Vec::new();
    for &rule in conflict.rules.iter().rev() {
        if let Rule::Subscription(list) = *trial.graph.problem.rule(rule) {
            changes.extend(possible_changes(trial, list)?);
        }
    }
    changes.sort_by_key(|change| change.rank);
    for change in changes.into_iter().take(MAX_CHANGES_TRIED) {
        if trial.helps_subscription(change.list, |subscription| change.apply(subscription))? {
            return Ok(Some(change.into_hint(trial.graph)));
        }
    }
    Ok(None)
}

fn possible_changes(trial: &mut Trial<'_, '_>, list: ListId) -> Result<Vec<Change>> {
    let description = trial.graph.subscription_list(list);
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
        let package = trial.cache.package(catalog, &spec.package)?;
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
    fn apply(&self, subscription: &mut ActiveSubscription) {
        subscription.spec.starting_csv = None;
        if self.new_channel.is_some() {
            subscription.spec.channel.clone_from(&self.new_channel);
        }
    }

    fn into_hint(self, graph: &CandidateGraph<'_>) -> Hint {
        let description = graph.subscription_list(self.list);
        let subscription = description.subscription.name.clone();
        match self.new_channel {
            Some(channel) => Hint::SwitchChannel {
                subscription,
                channel,
                removes_starting_csv: description.starting_csv().is_some(),
                is_only_failure: true,
            },
            None => Hint::RemoveStartingCsv { subscription },
        }
    }
}
