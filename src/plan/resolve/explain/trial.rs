//! Tries a change on a copy of a namespace that fails, before it is given as a hint.

use crate::model::Bundle;
use crate::plan::error::ErrorKind;
use crate::plan::resolve::build_graph::build_graph;
use crate::plan::resolve::cache::CatalogCache;
use crate::plan::resolve::channel::IndexedChannel;
use crate::plan::resolve::error::{Result, RoundError};
use crate::plan::resolve::graph::CandidateGraph;
use crate::plan::resolve::namespace::{ActiveSubscription, Namespace};
use crate::plan::resolve::solver::choice::Chooser;
use crate::plan::resolve::solver::problem::ListId;

/// Of the changes of one kind, no more than this many are tried.
pub const MAX_CHANGES_TRIED: usize = 8;

/// A round that fails, and what is needed to run it again.
pub struct Trial<'a, 'c> {
    pub graph: &'a CandidateGraph<'a>,
    pub cache: &'a mut CatalogCache<'c>,
    /// How many components of the graph have no solution. A change helps if it leaves fewer.
    pub failure_count: usize,
}

impl Trial<'_, '_> {
    /// Tells whether a change to the namespace mends a failure.
    pub fn helps(&mut self, change: impl FnOnce(&mut Namespace)) -> Result<bool> {
        let mut namespace = self.graph.namespace.clone();
        change(&mut namespace);
        self.has_fewer_failures(&namespace)
    }

    /// Tells whether a change to a Subscription mends a failure, and leaves its installed CSV a way
    /// to the head. Staying put satisfies any Subscription, but is no use to its owner.
    pub fn helps_subscription(
        &mut self,
        list: ListId,
        change: impl FnOnce(&mut ActiveSubscription),
    ) -> Result<bool> {
        let mut namespace = self.graph.namespace.clone();
        // The lists of the Subscriptions are in the namespace's order.
        let subscription = &mut namespace.subscriptions[list.0];
        change(subscription);
        if let Some(installed) = self.graph.subscription_list(list).installed
            && let Some(catalog) = subscription.catalog
        {
            let bundle = &self.graph.node(installed).bundle;
            let mut channels = self.cache.channels(catalog, &subscription.spec.package)?;
            channels.retain(|channel| subscription.follows(channel));
            if !channels.iter().any(|channel| reaches_head(channel, bundle)) {
                return Ok(false);
            }
        }
        self.has_fewer_failures(&namespace)
    }

    fn has_fewer_failures(&mut self, namespace: &Namespace) -> Result<bool> {
        let graph = match build_graph(namespace, self.cache) {
            Ok(graph) => graph,
            Err(RoundError::Aborted(_)) => return Ok(false),
            // A change that leads past a limit on size is no remedy, and spoils nothing else.
            Err(RoundError::Failed(error)) if error.kind() == ErrorKind::LimitExceeded => {
                self.cache.budget.check()?;
                return Ok(false);
            }
            Err(RoundError::Failed(error)) => return Err(error),
        };
        let mut failure_count = 0;
        for component in graph.problem.components() {
            if !Chooser::new(&graph.problem, &component, self.cache.budget).is_satisfiable()? {
                failure_count += 1;
            }
        }
        Ok(failure_count < self.failure_count)
    }
}

/// Tells whether the upgrades that OLM prefers lead from a bundle to the channel's head.
pub fn reaches_head<'a>(channel: &'a IndexedChannel, mut bundle: &'a Bundle) -> bool {
    let Some(head) = channel.head() else {
        return false;
    };
    for _ in 0..=channel.view().entries.len() {
        if bundle.name == head.name {
            return true;
        }
        let successors = channel.successors(bundle).unwrap_or_default();
        let Some(&next) = successors.first() else {
            return false;
        };
        bundle = channel.bundle(next);
    }
    false
}
