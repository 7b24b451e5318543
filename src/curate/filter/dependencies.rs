//! Keeps what the kept bundles require, by asking the resolver.
//!
//! Whatever it cannot install from the kept part, it is asked to install with the source at hand,
//! and what it takes from there is added.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::error::Error;
use super::result::{Addition, FilterResult, UninstallableBundle};
use super::selection::Selection;
use super::subset::{CatalogSubset, Fingerprint};
use super::trim::Role;
use crate::model::names::Quoted;
use crate::plan::{self, Budget, Install, Resolution, ResolveRequest, Source, Subscription};

/// Up to this many selected packages are also tried together, in one namespace.
const MAX_PACKAGES_TOGETHER: usize = 32;

/// Of two catalogs with one priority, OLM prefers the first by name, which this one is.
const KEPT_CATALOG: &str = "kept";
const SOURCE_CATALOG: &str = "source";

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
    additions: &'a mut Vec<Addition>,
    /// The causes of each failure, by package and bundle.
    uninstallable: BTreeMap<(String, String), Vec<String>>,
    has_grown: bool,
}

/// The catalogs that one resolution may take bundles from.
#[derive(Clone, Copy)]
enum Scope {
    Kept,
    /// The kept part is preferred, so that nothing is added for a requirement that it meets.
    KeptThenSource,
    Source,
}

/// A kept bundle that has requirements.
struct Dependent {
    package: String,
    channel: String,
    bundle: String,
    fingerprint: Fingerprint,
}

impl DependencyClosure<'_, '_> {
    fn make_bundles_installable(&mut self) -> Result<(), Error> {
        // Most releases of a package differ only in their versions. This holds the fingerprints for
        // which one plan serves all, so that a long channel is not read once for each entry.
        let mut satisfied = HashSet::new();
        for dependent in self.dependents() {
            let bundle_key = (dependent.package.clone(), dependent.bundle.clone());
            let fingerprint_key = (dependent.package.clone(), dependent.fingerprint);
            if self.uninstallable.contains_key(&bundle_key) || satisfied.contains(&fingerprint_key)
            {
                continue;
            }
            let subscriptions = [dependent.subscription()];
            let resolution = self.resolve(Scope::Kept, &subscriptions)?;
            if resolution.satisfiable {
                if !self.may_depend_on_version(&resolution, &dependent.package) {
                    satisfied.insert(fingerprint_key);
                }
                continue;
            }

            let mut resolution = self.resolve(Scope::KeptThenSource, &subscriptions)?;
            if !resolution.satisfiable {
                // A failure is explained by the source alone, the catalog that the reader knows.
                resolution = self.resolve(Scope::Source, &subscriptions)?;
            }
            if let Some(failure) = &resolution.failure {
                let causes = failure.causes.iter().map(ToString::to_string).collect();
                self.uninstallable.insert(bundle_key, causes);
            } else {
                self.keep_plan(resolution, Install::reason)?;
            }
        }
        Ok(())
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

    fn resolve(&self, scope: Scope, subscriptions: &[Subscription]) -> Result<Resolution, Error> {
        let kept = Source::named(KEPT_CATALOG, &*self.subset);
        let source = Source::named(SOURCE_CATALOG, self.subset.source);
        let (subscribed_catalog, sources) = match scope {
            Scope::Kept => (KEPT_CATALOG, vec![kept]),
            Scope::KeptThenSource => (KEPT_CATALOG, vec![kept, source]),
            Scope::Source => (SOURCE_CATALOG, vec![source]),
        };
        let request = ResolveRequest {
            subscriptions: subscriptions
                .iter()
                .map(|subscription| subscription.clone().with_source(subscribed_catalog))
                .collect(),
            skip_crds: true,
            ..ResolveRequest::default()
        };
        Ok(plan::resolve(&sources, &request, &Budget::default())?)
    }

    /// Keeps the bundles that a plan takes from the source. `reason` says why each one is added.
    fn keep_plan(
        &mut self,
        resolution: Resolution,
        reason: impl Fn(&Install) -> String,
    ) -> Result<(), Error> {
        for install in resolution.install {
            if install.catalog == KEPT_CATALOG {
                continue;
            }
            let package = self.subset.load(&install.package)?;
            let was_kept = package.is_kept(&install.channel, &install.bundle);
            if let Some(entry) = package.find_entry(&install.channel, &install.bundle) {
                self.has_grown |= package.keep(&install.channel, [(entry, Role::Target)]);
            }
            if !was_kept {
                self.additions.push(Addition {
                    reason: reason(&install),
                    package: install.package,
                    channel: install.channel,
                    bundle: install.bundle,
                });
            }
        }
        Ok(())
    }
}

impl Dependent {
    fn subscription(&self) -> Subscription {
        Subscription::new(&self.package, Some(&self.channel), Some(&self.bundle))
    }
}
