//! What the resolver is asked: the objects of one namespace, and the content of its catalogs.

use std::str::FromStr;

use super::error::Error;
use crate::model::{Api, Catalog, PackageSelector};
use crate::plan::cluster::Cluster;
use crate::plan::reported::{CatalogSourceDetails, CsvDetails, SubscriptionStatus};

pub const DEFAULT_NAMESPACE: &str = "default";

/// The state of one namespace, and how much to predict about it.
#[derive(Clone, Debug, Default)]
pub struct ResolveRequest {
    /// The namespace to resolve, if it is not `default`.
    pub namespace: Option<String>,
    /// The namespace whose catalogs all others see. Without it, the catalogs suggest one.
    pub global_namespace: Option<String>,
    pub subscriptions: Vec<Subscription>,
    /// The namespace's CSVs, in any phase, less the copies.
    pub csvs: Vec<ClusterServiceVersion>,
    /// The copies, in this namespace, of CSVs that run in others.
    pub copied_csvs: Vec<ClusterServiceVersion>,
    /// The CatalogSources of all namespaces.
    pub catalog_sources: Vec<CatalogSource>,
    pub operator_groups: OperatorGroups,
    /// Whether the OperatorGroup has `upgradeStrategy: TechPreviewUnsafeFailForward`.
    pub fail_forward: bool,
    /// The OperatorGroup's `upgradeStrategy`, if it is none that OLM knows.
    pub unknown_upgrade_strategy: Option<String>,
    /// Whether the OperatorGroup hides the catalogs of the global namespace.
    pub excludes_global_catalogs: bool,
    /// Whether to go on until nothing moves, taking each plan to be approved and to succeed.
    pub all_rounds: bool,
    /// Whether to leave out the check that each bundle's CRDs can replace the cluster's.
    pub skip_crds: bool,
    pub explanation: Explanation,
    pub cluster: Cluster,
}

/// How much to say of a conflict. Explaining one can cost far more than finding that there is one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Explanation {
    #[default]
    CausesAndHints,
    Causes,
    Nothing,
}

/// What is known of a namespace's OperatorGroups. OLM needs exactly one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum OperatorGroups {
    /// The request does not describe a real namespace, so it is taken to have one.
    #[default]
    Assumed,
    /// The state has none in any namespace, perhaps because none was asked for.
    NotListed,
    Counted(usize),
}

impl ResolveRequest {
    /// Adds Subscriptions, as a user would to try a change. One to a package that the request has
    /// already changes that Subscription instead: its `startingCSV`, and its channel if one is set.
    pub fn subscribe(&mut self, subscriptions: impl IntoIterator<Item = Subscription>) {
        let mut added = Vec::new();
        for new in subscriptions {
            let mut existing = self.subscriptions.iter_mut();
            let Some(old) = existing.find(|old| old.package == new.package) else {
                added.push(new);
                continue;
            };
            old.starting_csv = new.starting_csv;
            if new.channel.is_some() {
                old.channel = new.channel;
            }
        }
        self.subscriptions.append(&mut added);
    }

    pub(super) fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE)
    }
}

/// A Subscription. The resolver reads all its fields but `status`.
#[derive(Clone, Debug, Default)]
pub struct Subscription {
    /// Without a name, it is named after its package.
    pub name: Option<String>,
    pub package: String,
    /// Without a channel, it follows all those of the package.
    pub channel: Option<String>,
    pub starting_csv: Option<String>,
    /// The CatalogSource. Without one, it uses the most preferred catalog that has the package.
    pub source: Option<String>,
    pub source_namespace: Option<String>,
    /// Whether its InstallPlans need approval.
    pub is_manual: bool,
    /// Whether it has a `spec.config`, which changes the operator's Deployments.
    pub has_config: bool,
    pub installed_csv: Option<String>,
    /// The CSV that OLM last planned for it. Without one, the installed CSV counts.
    pub current_csv: Option<String>,
    /// Whether it refers to an InstallPlan.
    pub has_install_plan: bool,
    /// Whether that InstallPlan has failed.
    pub has_failed_plan: bool,
    /// Whether OLM has failed to unpack a bundle for the namespace's next InstallPlan.
    pub has_failed_unpack: bool,
    /// Whether OLM has written its status, but has never begun to resolve it.
    pub was_never_resolved: bool,
    pub status: SubscriptionStatus,
}

impl Subscription {
    /// Makes a Subscription with nothing installed. What is `None` is left to OLM.
    pub fn new(package: &str, channel: Option<&str>, starting_csv: Option<&str>) -> Self {
        Self {
            package: package.to_owned(),
            channel: channel.map(str::to_owned),
            starting_csv: starting_csv.map(str::to_owned),
            ..Self::default()
        }
    }

    /// Names the catalog that the Subscription installs from.
    pub fn with_source(mut self, catalog: &str) -> Self {
        self.source = Some(catalog.to_owned());
        self
    }

    pub(super) fn has_installed(&self, csv: &str) -> bool {
        self.installed_csv.as_deref() == Some(csv)
    }

    /// Tells whether OLM last planned this CSV for the Subscription.
    pub(super) fn has_planned(&self, csv: &str) -> bool {
        match &self.current_csv {
            Some(current) => current == csv,
            None => self.has_installed(csv),
        }
    }
}

impl FromStr for Subscription {
    type Err = Error;

    /// Reads `PACKAGE[/CHANNEL][@BUNDLE]`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let selector = PackageSelector::parse(text).map_err(|_| Error::InvalidSelector {
            text: text.to_owned(),
        })?;
        Ok(Self::new(
            selector.package,
            selector.channel,
            selector.release,
        ))
    }
}

/// An installed ClusterServiceVersion.
#[derive(Clone, Debug, Default)]
pub struct ClusterServiceVersion {
    pub name: String,
    pub version: Option<String>,
    /// Its `status.phase`, such as `Succeeded`.
    pub phase: Option<String>,
    pub replaces: Option<String>,
    /// Its `operatorframework.io/properties` annotation. The APIs count only without that.
    pub properties: Option<String>,
    pub owned_apis: Vec<Api>,
    pub required_apis: Vec<Api>,
    pub details: CsvDetails,
}

impl ClusterServiceVersion {
    /// Tells whether a newer CSV is taking its place.
    pub fn is_being_replaced(&self) -> bool {
        self.phase.as_deref() == Some("Replacing")
    }

    pub fn has_failed(&self) -> bool {
        self.phase.as_deref() == Some("Failed")
    }
}

/// A CatalogSource. Its content is a [`Source`].
#[derive(Clone, Debug, Default)]
pub struct CatalogSource {
    pub name: String,
    pub namespace: Option<String>,
    pub priority: i64,
    /// Whether OLM last saw its connection in `TRANSIENT_FAILURE`.
    pub is_unreachable: bool,
    pub details: CatalogSourceDetails,
}

/// The content of a catalog, and the CatalogSource that it belongs to.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// Without a name, it stands for any CatalogSource that a Subscription names and that no other
    /// source is.
    pub name: Option<&'a str>,
    /// Without a namespace, it has that which the Subscriptions or CatalogSources give its name.
    pub namespace: Option<&'a str>,
    pub catalog: &'a dyn Catalog,
}

impl<'a> Source<'a> {
    /// Gives the content of the CatalogSource that has this name.
    pub fn named(name: &'a str, catalog: &'a dyn Catalog) -> Self {
        Self {
            name: Some(name),
            ..Self::only(catalog)
        }
    }

    /// Gives one catalog for every Subscription, whichever CatalogSource that names.
    pub fn only(catalog: &'a dyn Catalog) -> Self {
        Self {
            name: None,
            namespace: None,
            catalog,
        }
    }
}
