//! A Subscription, together with its CSVs and its package.

use std::rc::Rc;
use std::sync::Arc;

use super::catalogs::{CachedCatalog, CatalogKey};
use super::olm_message::Missing;
use crate::model::Bundle;
use crate::plan::chain::Chain;
use crate::plan::package::{ChannelView, PackageView};
use crate::plan::reported::{InstallPlan, Kind, StatusCondition};
use crate::plan::resolve::{ClusterServiceVersion, Subscription};
use crate::plan::status::object::ObjectRef;

/// An operator that a Subscription asks for.
pub struct Operator<'a> {
    pub namespace: &'a str,
    /// The name of the Subscription.
    pub name: &'a str,
    pub subscription: &'a Subscription,
    pub catalog: CatalogKey<'a>,
    /// This is `None` if the namespace does not see the catalog, or if it was not read.
    pub content: Option<&'a CachedCatalog<'a>>,
    /// This is `None` without that content, or if it lacks the package.
    pub package: Option<Rc<PackageView>>,
    pub missing: Option<Missing>,
    /// The newest of the CSVs that the Subscription names, if one exists.
    pub csv: Option<&'a ClusterServiceVersion>,
    /// The CSVs that an upgrade is yet to remove.
    pub replaced_csvs: Vec<&'a ClusterServiceVersion>,
    /// The other CSVs of its package that no Subscription names.
    pub rival_csvs: Vec<&'a ClusterServiceVersion>,
    /// The InstallPlan that the Subscription refers to, if the state has it.
    pub plan: Option<&'a InstallPlan>,
}

impl<'a> Operator<'a> {
    pub fn object(&self) -> ObjectRef {
        ObjectRef::new(Kind::Subscription, self.namespace, self.name)
    }

    /// Names the InstallPlan that the Subscription refers to, which need not exist.
    pub fn plan_object(&self) -> Option<ObjectRef> {
        let name = self.subscription.status.install_plan.as_ref()?;
        Some(ObjectRef::new(Kind::InstallPlan, self.namespace, name))
    }

    /// Returns a condition of the Subscription, if it is `True`.
    pub fn condition(&self, kind: &str) -> Option<&'a StatusCondition> {
        self.subscription.status.conditions.if_true(kind)
    }

    /// Returns its CSV and then those that it replaces.
    pub fn csvs(&self) -> impl Iterator<Item = &'a ClusterServiceVersion> + Clone {
        self.csv
            .into_iter()
            .chain(self.replaced_csvs.iter().copied())
    }

    /// Returns the name of the CSV that OLM has chosen last, if that CSV does not exist.
    pub fn awaited_csv(&self) -> Option<&'a str> {
        let current = self.subscription.current_csv.as_deref();
        let chosen = current.or(self.subscription.installed_csv.as_deref())?;
        self.csv
            .is_none_or(|csv| csv.name != chosen)
            .then_some(chosen)
    }

    pub fn has_failed_plan(&self) -> bool {
        match self.plan {
            Some(plan) => plan.phase.as_deref() == Some("Failed"),
            None => self.subscription.has_failed_plan,
        }
    }

    /// Tells whether it awaits a CSV that no InstallPlan is going to make.
    pub fn has_lost_csv(&self) -> bool {
        let Some(awaited) = self.awaited_csv() else {
            return false;
        };
        match self.plan {
            Some(plan) => plan.phase.as_deref() == Some("Complete"),
            None => {
                let was_installed = self.subscription.installed_csv.as_deref() == Some(awaited);
                was_installed || !self.subscription.has_install_plan
            }
        }
    }

    /// Tells whether the resolver can say what becomes of it as it stands.
    pub fn is_predictable(&self) -> bool {
        let awaits_failed_plan = self.awaited_csv().is_some() && self.has_failed_plan();
        self.package.is_some()
            && self.missing.is_none()
            && !self.has_lost_csv()
            && !awaits_failed_plan
    }

    /// Returns the channel that it follows. Without one it follows all, and this is the first that
    /// has `bundle`, or else the default one.
    pub fn channel(&self, bundle: Option<&str>) -> Option<&ChannelView> {
        let package = self.package.as_ref()?;
        if let Some(name) = &self.subscription.channel {
            return package.channel(Some(name)).ok();
        }
        let mut channels = package.channels.iter();
        let with_bundle = bundle.and_then(|name| channels.find(|own| has_entry(own, name)));
        with_bundle.or(package.channels.first())
    }
}

pub fn has_entry(channel: &ChannelView, bundle: &str) -> bool {
    channel.entries.iter().any(|entry| entry.name == bundle)
}

/// Returns the head of a channel, unless OLM cannot order it.
pub fn head_of(channel: &ChannelView) -> Option<&Arc<Bundle>> {
    let chain = Chain::new(&channel.entries).ok()?;
    channel.bundles.get(chain.head())
}
