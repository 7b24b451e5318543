//! The Subscriptions and installed CSVs of a namespace, from round to round.

use std::collections::HashMap;
use std::sync::Arc;

use super::cache::CatalogCache;
use super::catalogs::CatalogId;
use super::channel::IndexedChannel;
use super::error::{Result, RoundError};
use super::installed::{InstalledCsv, installed_csvs};
use super::outcome::abort::Abort;
use super::outcome::note::Note;
use super::outcome::resolution::Install;
use super::request::{ResolveRequest, Subscription};
use crate::model::Bundle;

/// What a round starts from.
#[derive(Clone)]
pub struct Namespace {
    pub name: String,
    pub subscriptions: Vec<ActiveSubscription>,
    /// The installed CSVs, by name.
    pub installed: Vec<InstalledCsv>,
}

/// A Subscription of the namespace, with its name and its catalog worked out.
#[derive(Clone)]
pub struct ActiveSubscription {
    pub name: String,
    /// This is `None` if the namespace does not see the catalog that the Subscription names.
    pub catalog: Option<CatalogId>,
    pub spec: Subscription,
}

/// This is equal for two states of a namespace from which the same rounds follow.
#[derive(PartialEq, Eq, Hash)]
pub struct Fingerprint {
    subscription_count: usize,
    installed: Vec<String>,
}

impl ActiveSubscription {
    /// Tells whether OLM counts an entry of this channel as the Subscription's own.
    pub fn follows(&self, channel: &IndexedChannel) -> bool {
        self.spec.package == channel.package()
            && self.catalog == Some(channel.catalog)
            && self
                .spec
                .channel
                .as_deref()
                .is_none_or(|name| name == channel.name())
    }
}

impl Namespace {
    pub fn new(request: &ResolveRequest, cache: &mut CatalogCache<'_>) -> Result<Self, RoundError> {
        let mut subscriptions = Vec::new();
        for (spec, name) in request
            .subscriptions
            .iter()
            .zip(names(&request.subscriptions))
        {
            subscriptions.push(ActiveSubscription {
                name,
                catalog: catalog_of(spec, cache)?,
                spec: spec.clone(),
            });
        }
        if let Some(count @ 2..) = request.operator_group_count {
            return Err(Abort::SeveralOperatorGroups { count }.into());
        }
        Ok(Self {
            name: request.namespace().to_owned(),
            subscriptions,
            installed: installed_csvs(request)?,
        })
    }

    /// Returns notes on what is odd about the namespace as the request gives it.
    pub fn notes(&self, request: &ResolveRequest) -> Vec<Note> {
        let mut notes = Vec::new();
        if request.operator_group_count == Some(0) {
            notes.push(Note::NoOperatorGroup);
        }
        if self
            .subscriptions
            .iter()
            .all(|subscription| subscription.spec.is_pending)
        {
            notes.push(Note::AllSubscriptionsPending);
        }
        for subscription in &self.subscriptions {
            if let Some(csv) = &subscription.spec.installed_csv
                && !self.is_installed(csv)
            {
                notes.push(Note::InstalledCsvNotFound {
                    subscription: subscription.name.clone(),
                    csv: csv.clone(),
                });
            }
        }
        notes
    }

    /// Returns the index of a CSV in `installed`.
    pub fn find_installed(&self, name: &str) -> Option<usize> {
        self.installed
            .binary_search_by(|csv| csv.bundle.name.as_str().cmp(name))
            .ok()
    }

    pub fn is_installed(&self, name: &str) -> bool {
        self.find_installed(name).is_some()
    }

    /// Returns the Subscriptions that name a CSV as their installed one.
    pub fn subscriptions_of(&self, csv: &str) -> impl Iterator<Item = &ActiveSubscription> {
        self.subscriptions
            .iter()
            .filter(move |subscription| subscription.spec.has_installed(csv))
    }

    /// Updates the namespace as if the bundle had been installed from this channel.
    pub fn apply(&mut self, install: &Install, bundle: &Arc<Bundle>, channel: &IndexedChannel) {
        if let Some(name) = &install.new_subscription {
            self.subscriptions.push(ActiveSubscription {
                name: name.clone(),
                catalog: Some(channel.catalog),
                spec: Subscription::new(channel.package(), Some(channel.name()), None),
            });
        }
        for subscription in &mut self.subscriptions {
            if subscription.follows(channel) {
                subscription.spec.installed_csv = Some(bundle.name.clone());
                subscription.spec.current_csv = Some(bundle.name.clone());
            }
        }
        self.installed.retain(|csv| {
            let is_replaced = install.replaces.as_ref() == Some(&csv.bundle.name);
            csv.bundle.name != bundle.name && !is_replaced
        });
        let csv = InstalledCsv {
            bundle: Arc::clone(bundle),
            is_being_replaced: false,
        };
        let index = self
            .installed
            .partition_point(|other| other.bundle.name < bundle.name);
        self.installed.insert(index, csv);
    }

    pub fn fingerprint(&self) -> Fingerprint {
        Fingerprint {
            subscription_count: self.subscriptions.len(),
            installed: self
                .installed
                .iter()
                .map(|csv| csv.bundle.name.clone())
                .collect(),
        }
    }
}

/// Returns each Subscription's name. Those that have none become `PACKAGE`, `PACKAGE-2` and so on.
fn names(subscriptions: &[Subscription]) -> Vec<String> {
    let mut use_counts: HashMap<&str, usize> = subscriptions
        .iter()
        .filter_map(|subscription| subscription.name.as_deref())
        .map(|name| (name, 1))
        .collect();
    let mut names = Vec::new();
    for Subscription { name, package, .. } in subscriptions {
        if let Some(name) = name {
            names.push(name.clone());
            continue;
        }
        let count = use_counts.entry(package).or_default();
        *count += 1;
        names.push(match *count {
            1 => package.clone(),
            number => format!("{package}-{number}"),
        });
    }
    names
}

/// A Subscription that names no catalog gets the first that has its package, or else the first.
fn catalog_of(
    subscription: &Subscription,
    cache: &mut CatalogCache<'_>,
) -> Result<Option<CatalogId>> {
    if let Some(name) = &subscription.source {
        return cache.catalogs.find(name, subscription);
    }
    for catalog in cache.catalogs.ids() {
        if !cache
            .package(catalog, &subscription.package)?
            .channels
            .is_empty()
        {
            return Ok(Some(catalog));
        }
    }
    Ok(cache.catalogs.ids().next())
}
