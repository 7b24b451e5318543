//! The Subscriptions and installed CSVs of a namespace, from round to round.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::cache::CatalogCache;
use super::catalogs::CatalogId;
use super::channel::IndexedChannel;
use super::error::{Result, RoundError};
use super::installed::{InstalledCsv, installed_csvs};
use super::outcome::abort::Abort;
use super::outcome::note::Note;
use super::outcome::resolution::Install;
use super::request::{Explanation, OperatorGroups, ResolveRequest, Subscription};
use crate::model::Bundle;

/// What a round starts from.
#[derive(Clone)]
pub struct Namespace {
    pub name: String,
    pub subscriptions: Vec<ActiveSubscription>,
    /// The installed CSVs, by name.
    pub installed: Vec<InstalledCsv>,
    /// The names of all its CSVs but the copies, with those that fail-forward leaves out.
    pub csv_names: HashSet<String>,
    pub fails_forward: bool,
    pub explanation: Explanation,
    /// What ends any round before the resolver looks at a Subscription.
    pub abort: Option<Abort>,
}

/// A Subscription of the namespace, with its name and its catalog worked out.
#[derive(Clone)]
pub struct ActiveSubscription {
    pub name: String,
    /// This is `None` if the namespace does not see the catalog that the Subscription names.
    pub catalog: Option<CatalogId>,
    pub spec: Subscription,
    pub progress: Progress,
}

/// How far OLM has come with a Subscription's `currentCSV`.
#[derive(Clone, Copy, PartialEq)]
pub enum Progress {
    /// The CSV exists, or OLM has planned none.
    Settled,
    /// An InstallPlan is yet to make the CSV.
    PlanPending,
    PlanFailed,
    /// The CSV was deleted, or no InstallPlan has it.
    CsvMissing,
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
        if let OperatorGroups::Counted(count @ (0 | 2..)) = request.operator_groups {
            return Err(Abort::OperatorGroupCount { count }.into());
        }
        let mut specs = request.subscriptions.clone();
        let mut subscriptions = Vec::new();
        for (spec, name) in specs.iter_mut().zip(names(&request.subscriptions)) {
            let progress = progress_of(spec, request);
            // Before it resolves, OLM takes a `currentCSV` that exists for the installed one.
            if progress == Progress::Settled && spec.current_csv.is_some() {
                spec.installed_csv.clone_from(&spec.current_csv);
            }
            subscriptions.push(ActiveSubscription {
                name,
                catalog: catalog_of(spec, cache)?,
                spec: spec.clone(),
                progress,
            });
        }
        let mut namespace = Self {
            name: request.namespace().to_owned(),
            subscriptions,
            installed: Vec::new(),
            csv_names: request.csvs.iter().map(|csv| csv.name.clone()).collect(),
            fails_forward: request.fail_forward,
            explanation: request.explanation,
            abort: cache.catalogs.check_reachable().err(),
        };
        match installed_csvs(request, &specs) {
            Ok(installed) => namespace.installed = installed,
            Err(abort) => namespace.abort = Some(abort),
        }
        Ok(namespace)
    }

    /// Tells whether every Subscription awaits an InstallPlan, in which case no round runs. Only
    /// fail-forward stops waiting for one that has failed.
    pub fn is_waiting(&self) -> bool {
        self.subscriptions.iter().all(|subscription| {
            let has_plan = subscription.spec.has_install_plan;
            match subscription.progress {
                Progress::Settled => false,
                Progress::PlanPending | Progress::CsvMissing => has_plan,
                Progress::PlanFailed => has_plan && !self.fails_forward,
            }
        })
    }

    /// Returns notes on what is odd about the namespace as the request gives it.
    pub fn notes(&self, request: &ResolveRequest) -> Vec<Note> {
        let mut notes = Vec::new();
        if let Some(value) = request.unknown_upgrade_strategy.clone() {
            notes.push(Note::UnknownUpgradeStrategy { value });
        }
        if request.operator_groups == OperatorGroups::Counted(1)
            && request.cluster.target_namespaces.is_none()
        {
            notes.push(Note::TargetNamespacesUnknown);
        }
        for subscription in &self.subscriptions {
            if let Some(csv) = &subscription.spec.installed_csv
                && !self.is_installed(csv)
                && self.abort.is_none()
            {
                notes.push(Note::InstalledCsvNotFound {
                    subscription: subscription.name.clone(),
                    csv: csv.clone(),
                });
            }
        }
        for csv in &request.csvs {
            if let Some(phase @ ("Failed" | "Pending")) = csv.phase.as_deref()
                && self.is_installed(&csv.name)
            {
                notes.push(Note::CsvNotRunning {
                    csv: csv.name.clone(),
                    phase: phase.to_owned(),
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

    /// Returns the first Subscription that names each CSV as its installed one.
    pub fn subscriptions_by_csv(&self) -> HashMap<&str, &ActiveSubscription> {
        let last_first = self.subscriptions.iter().rev();
        last_first
            .filter_map(|own| Some((own.spec.installed_csv.as_deref()?, own)))
            .collect()
    }

    /// Returns the names of a package's CSVs that no Subscription names.
    pub fn unsubscribed_csvs_of(&self, package: &str) -> Vec<String> {
        let mut names = Vec::new();
        for InstalledCsv { bundle, .. } in &self.installed {
            if bundle.package == package && self.subscriptions_of(&bundle.name).next().is_none() {
                names.push(bundle.name.clone());
            }
        }
        names
    }

    pub fn remove_csvs(&mut self, names: &[String]) {
        for name in names {
            if let Some(index) = self.find_installed(name) {
                self.installed.remove(index);
            }
            self.csv_names.remove(name);
        }
    }

    /// Updates the namespace as if the bundle had been installed from this channel.
    pub fn apply(&mut self, install: &Install, bundle: &Arc<Bundle>, channel: &IndexedChannel) {
        let mut first_follower = 0;
        if let Some(name) = &install.new_subscription {
            // OLM makes a Subscription only for a channel that none follows.
            first_follower = self.subscriptions.len();
            self.subscriptions.push(ActiveSubscription {
                name: name.clone(),
                catalog: Some(channel.catalog),
                spec: Subscription::new(channel.package(), Some(channel.name()), None),
                progress: Progress::Settled,
            });
        }
        for subscription in &mut self.subscriptions[first_follower..] {
            if subscription.follows(channel) {
                subscription.spec.installed_csv = Some(bundle.name.clone());
                subscription.spec.current_csv = Some(bundle.name.clone());
                subscription.progress = Progress::Settled;
            }
        }
        self.remove_csvs(install.replaces.as_slice());
        self.remove_csvs(std::slice::from_ref(&bundle.name));
        self.csv_names.insert(bundle.name.clone());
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

/// OLM looks the `currentCSV` up by name, so a copy will do.
fn progress_of(subscription: &Subscription, request: &ResolveRequest) -> Progress {
    let Some(current) = &subscription.current_csv else {
        return Progress::Settled;
    };
    let mut csvs = request.csvs.iter().chain(&request.copied_csvs);
    if csvs.any(|csv| csv.name == *current) {
        Progress::Settled
    } else if subscription.has_failed_plan {
        Progress::PlanFailed
    } else if subscription.has_install_plan && !subscription.has_installed(current) {
        Progress::PlanPending
    } else {
        Progress::CsvMissing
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
