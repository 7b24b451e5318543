//! Everything that one round can reach, and what each id of its [`Problem`] stands for.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::catalogs::CatalogId;
use super::channel::IndexedChannel;
use super::installed::InstalledCsv;
use super::namespace::{ActiveSubscription, Namespace};
use super::outcome::cause::Exclusion;
use super::solver::problem::{ListId, NodeId, Problem, RuleId};
use crate::model::{Bundle, Requirement};

/// The candidates of a round's Subscriptions and, transitively, of their requirements.
pub struct CandidateGraph<'a> {
    pub namespace: &'a Namespace,
    pub problem: Problem,
    /// The nodes by id. The installed CSVs come first, in the namespace's order.
    pub nodes: Vec<Node>,
    /// The first lists are those of the Subscriptions, in the namespace's order.
    pub subscription_lists: Vec<SubscriptionList<'a>>,
    /// The remaining lists are those of requirements.
    pub requirement_lists: Vec<RequirementList>,
    /// The reason for each rule that lets at most one node be chosen.
    pub exclusions: HashMap<RuleId, Exclusion>,
}

/// A channel entry or an installed CSV.
pub struct Node {
    pub bundle: Arc<Bundle>,
    /// An installed CSV has no channel.
    pub channel: Option<Rc<IndexedChannel>>,
}

/// Describes the list of a Subscription's candidates.
pub struct SubscriptionList<'a> {
    pub subscription: &'a ActiveSubscription,
    /// The channels that the Subscription follows.
    pub channels: Vec<Rc<IndexedChannel>>,
    /// Its installed CSV, which is also the last of its candidates.
    pub installed: Option<NodeId>,
    /// The reason why it has no candidates, if it has none.
    pub missing: Option<Missing>,
}

/// The first thing that a Subscription names and that does not exist.
#[derive(Clone, Copy)]
pub enum Missing {
    Catalog,
    Package,
    Channel,
    StartingCsv,
}

/// Describes the list of a requirement's candidates.
pub struct RequirementList {
    pub requirement: Requirement,
    /// The bundles that meet it, and that are no candidates because they are skipped.
    pub skipped: Vec<String>,
}

impl<'a> CandidateGraph<'a> {
    pub fn node(&self, node: NodeId) -> &Node {
        &self.nodes[node.0]
    }

    pub fn bundle_name(&self, node: NodeId) -> &str {
        &self.node(node).bundle.name
    }

    /// Returns the CSV that a node stands for, or `None` for a channel entry.
    pub fn installed_csv(&self, node: NodeId) -> Option<&'a InstalledCsv> {
        self.namespace.installed.get(node.0)
    }

    pub fn installed_nodes(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.namespace.installed.len()).map(NodeId)
    }

    pub fn subscription_list_ids(&self) -> impl Iterator<Item = ListId> + use<> {
        (0..self.subscription_lists.len()).map(ListId)
    }

    /// Describes a list that belongs to a Subscription.
    pub fn subscription_list(&self, list: ListId) -> &SubscriptionList<'a> {
        &self.subscription_lists[list.0]
    }

    /// Describes a list that belongs to a requirement.
    pub fn requirement_list(&self, list: ListId) -> &RequirementList {
        &self.requirement_lists[list.0 - self.subscription_lists.len()]
    }

    /// Returns the Subscription that a list belongs to.
    pub fn subscription(&self, list: ListId) -> &'a ActiveSubscription {
        self.subscription_list(list).subscription
    }

    /// Returns the requirement that a list belongs to.
    pub fn requirement(&self, list: ListId) -> &Requirement {
        &self.requirement_list(list).requirement
    }
}

impl Node {
    pub fn catalog(&self) -> Option<CatalogId> {
        self.channel.as_ref().map(|channel| channel.catalog)
    }
}

impl SubscriptionList<'_> {
    /// Returns the Subscription's `startingCSV`, which counts only while nothing is installed.
    pub fn starting_csv(&self) -> Option<&str> {
        match self.installed {
            Some(_) => None,
            None => self.subscription.spec.starting_csv.as_deref(),
        }
    }
}
