//! Keeps what the kept bundles require, by asking the resolver.
//!
//! Whatever it cannot install from the kept part, it is asked to install with the source at hand,
//! and what it takes from there is added.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::batch::Batch;
use super::error::Error;
use super::resolver::{KEPT_CATALOG, Resolver, Scope};
use super::result::{Addition, FilterResult, UninstallableBundle};
use super::selection::Selection;
use super::subset::{CatalogSubset, Fingerprint};
use crate::model::names::Quoted;
use crate::plan::needs::EntryName;
use crate::plan::{Explanation, Install, Resolution, Subscription};

/// Up to this many selected packages are also tried together, in one namespace.
const MAX_PACKAGES_TOGETHER: usize = 32;

/// Adds to `subset` until it meets every requirement that the source meets, and records in `result`
/// what was added and what cannot be installed.
pub fn keep_required(
    selection: &Selection,
    subset: &mut CatalogSubset<'_>,
    result: &mut FilterResult,
) -> Result<(), Error> {
    let selected_packages: Vec<String> = subset.packages.keys().cloned().collect();
    let selected_channels = selected_channels(selection, subset);
    let mut closure = DependencyClosure {
        subset,
        resolver: Resolver::default(),
        batch: Batch::default(),
        additions: &mut result.additions,
        uninstallable: BTreeMap::new(),
        has_grown: true,
    };
    // An addition has requirements of its own, and can push an entry that met another's off the
    // chain. So this repeats until a round adds nothing.
    while closure.has_grown {
        closure.has_grown = false;
        closure.make_bundles_installable()?;
        for (package, channel) in &selected_channels {
            closure.make_channel_installable(package, channel.as_deref())?;
        }
        closure.make_installable_together(&selected_packages)?;
    }
    result.uninstallable.clear();
    for ((package, bundle), causes) in closure.uninstallable {
        result.uninstallable.push(UninstallableBundle {
            package,
            bundle,
            causes,
        });
    }
    Ok(())
}

/// Returns each package and channel that a user of the result may subscribe to. A package that was
/// selected whole may be subscribed to without a channel.
fn selected_channels(
    selection: &Selection,
    subset: &CatalogSubset<'_>,
) -> BTreeSet<(String, Option<String>)> {
    let mut channels = BTreeSet::new();
    for (name, package) in &subset.packages {
        for channel in package.kept.keys() {
            channels.insert((name.clone(), Some(channel.clone())));
        }
    }
    for rule in &selection.keeps {
        if let Some(package) = &rule.package
            && rule.channel.is_none()
        {
            channels.insert((package.clone(), None));
        }
    }
    channels
}

struct DependencyClosure<'a, 's> {
    subset: &'a mut CatalogSubset<'s>,
    resolver: Resolver,
    /// What plans have taken from the source, and `subset` does not have yet.
    batch: Batch,
    additions: &'a mut Vec<Addition>,
    /// The causes of each failure, by package and bundle.
    uninstallable: BTreeMap<(String, String), Vec<String>>,
    has_grown: bool,
}

/// A kept bundle that has requirements.
struct Dependent {
    package: String,
    channel: String,
    bundle: String,
    fingerprint: Fingerprint,
}

/// What comes of subscribing to a kept bundle.
enum Outcome {
    /// The kept part has all that it needs.
    Installs(Box<Resolution>),
    /// It can be installed with these entries of the source.
    Needs(Vec<Addition>),
    /// It cannot be installed from the source either, for these causes.
    Fails(Vec<String>),
}

impl DependencyClosure<'_, '_> {
    fn make_bundles_installable(&mut self) -> Result<(), Error> {
        // Most releases of a package differ only in their versions. This holds the fingerprints for
        // which one plan serves all, so that a long channel is not read once for each entry.
        let mut satisfied = HashSet::new();
        for dependent in self.dependents() {
            let fingerprint_key = (dependent.package.clone(), dependent.fingerprint);
            if self.uninstallable.contains_key(&dependent.key())
                || satisfied.contains(&fingerprint_key)
            {
                continue;
            }
            let mut outcome = self.try_bundle(&dependent)?;
            if let Outcome::Needs(needed) = &outcome
                && !self.batch.can_take(needed, self.subset)
            {
                self.keep_batch()?;
                outcome = self.try_bundle(&dependent)?;
            }
            match outcome {
                Outcome::Installs(resolution) => {
                    if !self.may_depend_on_version(&resolution, &dependent.package) {
                        satisfied.insert(fingerprint_key);
                    }
                }
                Outcome::Needs(needed) => self.batch.add(needed, self.subset)?,
                Outcome::Fails(causes) => {
                    self.uninstallable.insert(dependent.key(), causes);
                }
            }
        }
        self.keep_batch()
    }

    fn try_bundle(&mut self, dependent: &Dependent) -> Result<Outcome, Error> {
        let subscriptions = [dependent.subscription()];
        let resolution = self.resolve(Scope::Kept, &subscriptions)?;
        if resolution.satisfiable {
            return Ok(Outcome::Installs(Box::new(resolution)));
        }
        let mut resolution = self.resolve(Scope::KeptThenSource, &subscriptions)?;
        if !resolution.satisfiable {
            // A failure is explained by the source alone, the catalog that the reader knows.
            resolution = self.resolver.resolve(
                self.subset,
                Scope::Source,
                &subscriptions,
                Explanation::Causes,
            )?;
        }
        Ok(match &resolution.failure {
            Some(failure) => {
                Outcome::Fails(failure.causes.iter().map(ToString::to_string).collect())
            }
            None => Outcome::Needs(taken_from_source(resolution, Install::reason)),
        })
    }

    /// If OLM can install none of a channel's kept releases, keeps the one that it falls back to in
    /// the source.
    fn make_channel_installable(
        &mut self,
        package: &str,
        channel: Option<&str>,
    ) -> Result<(), Error> {
        let subscriptions = [Subscription::new(package, channel, None)];
        if self.resolve(Scope::Kept, &subscriptions)?.satisfiable {
            return Ok(());
        }
        let resolution = self.resolve(Scope::Source, &subscriptions)?;
        self.keep_plan(resolution, |install| {
            if install.package != package {
                return install.reason();
            }
            let package = Quoted(package);
            format!(
                "OLM falls back to it, because it cannot install any selected release of {package}"
            )
        })
    }

    /// Keeps what the packages need to share a namespace. Two of them may each be content with
    /// another release of a third, when only one release suits both.
    fn make_installable_together(&mut self, packages: &[String]) -> Result<(), Error> {
        let failed: HashSet<&String> = self
            .uninstallable
            .keys()
            .map(|(package, _)| package)
            .collect();
        let subscriptions: Vec<Subscription> = packages
            .iter()
            .filter(|package| !failed.contains(package))
            .map(|package| Subscription::new(package, None, None))
            .collect();
        if !(2..=MAX_PACKAGES_TOGETHER).contains(&subscriptions.len())
            || self.resolve(Scope::Kept, &subscriptions)?.satisfiable
        {
            return Ok(());
        }
        let resolution = self.resolve(Scope::KeptThenSource, &subscriptions)?;
        self.keep_plan(resolution, Install::reason)
    }

    /// Lists the kept bundles that have requirements, each once. The newest of a package come
    /// first, since what meets their needs often meets those of the older ones too.
    fn dependents(&self) -> Vec<Dependent> {
        let mut dependents = Vec::new();
        for package in self.subset.packages.values() {
            let mut by_version = BTreeMap::new();
            for (channel, trimmed) in &package.kept {
                for entry in &trimmed.entries {
                    let Some(fingerprint) = package.requirements.fingerprint(&entry.name) else {
                        continue;
                    };
                    let dependent = Dependent {
                        package: package.name.clone(),
                        channel: channel.clone(),
                        bundle: entry.name.clone(),
                        fingerprint,
                    };
                    by_version.insert((package.version(&entry.name), &entry.name), dependent);
                }
            }
            dependents.extend(by_version.into_values().rev());
        }
        dependents
    }

    /// Tells whether a plan from the kept part might not hold for another version of `package`.
    fn may_depend_on_version(&self, resolution: &Resolution, package: &str) -> bool {
        resolution.install.iter().any(|install| {
            let requirements = &self.subset.packages[&install.package].requirements;
            requirements.may_depend_on_version_of(package)
        })
    }

    fn resolve(
        &mut self,
        scope: Scope,
        subscriptions: &[Subscription],
    ) -> Result<Resolution, Error> {
        self.resolver
            .resolve(self.subset, scope, subscriptions, Explanation::Nothing)
    }

    /// Keeps the bundles that a plan takes from the source. `reason` says why each one is added.
    fn keep_plan(
        &mut self,
        resolution: Resolution,
        reason: impl Fn(&Install) -> String,
    ) -> Result<(), Error> {
        self.keep(taken_from_source(resolution, reason))
    }

    fn keep_batch(&mut self) -> Result<(), Error> {
        let needed = self.batch.take();
        self.keep(needed)
    }

    /// Keeps some entries, and records those that were not kept before.
    fn keep(&mut self, needed: Vec<Addition>) -> Result<(), Error> {
        let entries: Vec<EntryName> = needed.iter().map(Addition::entry).collect();
        for addition in needed {
            self.resolver.forget(&addition.package);
            let package = self.subset.load(&addition.package)?;
            if !package.is_kept(&addition.channel, &addition.bundle) {
                self.additions.push(addition);
            }
        }
        self.has_grown |= self.subset.keep_entries(&entries)?;
        Ok(())
    }
}

fn taken_from_source(resolution: Resolution, reason: impl Fn(&Install) -> String) -> Vec<Addition> {
    let installs = resolution.install.into_iter();
    installs
        .filter(|install| install.catalog != KEPT_CATALOG)
        .map(|install| Addition {
            reason: reason(&install),
            package: install.package,
            channel: install.channel,
            bundle: install.bundle,
        })
        .collect()
}

impl Dependent {
    fn key(&self) -> (String, String) {
        (self.package.clone(), self.bundle.clone())
    }

    fn subscription(&self) -> Subscription {
        Subscription::new(&self.package, Some(&self.channel), Some(&self.bundle))
    }
}
