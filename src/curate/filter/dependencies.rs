//! Keeps what the kept bundles require, by asking the resolver.
//!
//! Whatever it cannot install from the kept part, it is asked to install with the source at hand,
//! and what it takes from there is added.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::batch::Batch;
use super::dependent::{Dependent, dependents};
use super::error::Error;
use super::resolver::{KEPT_CATALOG, Resolver, Scope};
use super::result::{Addition, FilterResult, UninstallableBundle};
use super::selection::Selection;
use super::shared_plan::SharedPlan;
use super::subset::CatalogSubset;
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

/// What comes of subscribing to a kept bundle.
enum Outcome {
    /// It can be installed by this plan, which may take entries from the source.
    Installs(Box<Resolution>),
    /// It cannot be installed from the source either, for these causes.
    Fails(Vec<String>),
}

impl DependencyClosure<'_, '_> {
    fn make_bundles_installable(&mut self) -> Result<(), Error> {
        let dependents = dependents(self.subset);
        // Most releases of a package differ only in their versions. This holds the keys for which
        // one plan serves all, so that a long channel is not read once for each entry.
        let mut satisfied = HashSet::new();
        // Of releases that also differ in their ranges, the oldest is likely to have the widest.
        let mut oldest_releases: HashMap<_, &Dependent> = dependents
            .iter()
            .map(|dependent| (dependent.key_without_ranges(), dependent))
            .collect();
        let mut shared_plans: HashMap<_, SharedPlan<'_>> = HashMap::new();

        for dependent in &dependents {
            let shared_key = dependent.key_without_ranges();
            if self.uninstallable.contains_key(&dependent.key())
                || satisfied.contains(&dependent.requirements_key())
                || shared_plans
                    .get(&shared_key)
                    .is_some_and(|plan| plan.serves(dependent))
            {
                continue;
            }
            let plan = match self.make_bundle_installable(dependent)? {
                Outcome::Installs(plan) => plan,
                Outcome::Fails(causes) => {
                    self.uninstallable.insert(dependent.key(), causes);
                    continue;
                }
            };
            if self.may_depend_on_version(&plan, &dependent.package) {
                continue;
            }
            satisfied.insert(dependent.requirements_key());
            if plan.install.iter().all(is_from_kept_part)
                && let Some(oldest) = oldest_releases.remove(&shared_key)
                && !satisfied.contains(&oldest.requirements_key())
                && let Some(shared_plan) = self.shared_plan(oldest)?
            {
                shared_plans.insert(shared_key, shared_plan);
            }
        }
        self.keep_batch()
    }

    /// Adds to the batch what a bundle needs from the source, if anything.
    fn make_bundle_installable(&mut self, dependent: &Dependent) -> Result<Outcome, Error> {
        let outcome = self.try_bundle(dependent)?;
        let Outcome::Installs(plan) = &outcome else {
            return Ok(outcome);
        };
        let needed = taken_from_source(plan, Install::reason);
        if needed.is_empty() {
            return Ok(outcome);
        }
        for addition in &needed {
            self.subset.load(&addition.package)?;
        }
        if !self.batch.can_take(dependent, &needed, self.subset) {
            // An empty batch takes anything, so this is tried only once more.
            self.keep_batch()?;
            return self.make_bundle_installable(dependent);
        }
        self.batch.add(needed, self.subset);
        Ok(outcome)
    }

    fn try_bundle(&mut self, dependent: &Dependent) -> Result<Outcome, Error> {
        let subscriptions = [dependent.subscription()];
        for scope in [Scope::Kept, Scope::KeptThenSource] {
            let resolution = self.resolve(scope, &subscriptions)?;
            if resolution.satisfiable {
                return Ok(Outcome::Installs(Box::new(resolution)));
            }
        }
        // A failure is explained by the source alone, the catalog that the reader knows.
        let resolution = self.resolver.resolve(
            self.subset,
            Scope::Source,
            &subscriptions,
            Explanation::Causes,
        )?;
        Ok(match &resolution.failure {
            Some(failure) => {
                Outcome::Fails(failure.causes.iter().map(ToString::to_string).collect())
            }
            None => Outcome::Installs(Box::new(resolution)),
        })
    }

    /// Returns the kept part's plan for a release, if it has one that may serve other releases.
    fn shared_plan<'d>(&mut self, release: &'d Dependent) -> Result<Option<SharedPlan<'d>>, Error> {
        let plan = self.resolve(Scope::Kept, &[release.subscription()])?;
        let can_share = plan.satisfiable && !self.may_depend_on_version(&plan, &release.package);
        Ok(can_share.then(|| SharedPlan::new(release, &plan, self.subset)))
    }

    /// If OLM can install none of a channel's kept releases, keeps the one that it falls back to in
    /// the source.
    fn make_channel_installable(
        &mut self,
        package: &str,
        channel: Option<&str>,
    ) -> Result<(), Error> {
        let subscriptions = [Subscription::new(package, channel, None)];
        if self.installs_from_kept_part(&subscriptions)? {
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
            || self.installs_from_kept_part(&subscriptions)?
        {
            return Ok(());
        }
        let resolution = self.resolve(Scope::KeptThenSource, &subscriptions)?;
        self.keep_plan(resolution, Install::reason)
    }

    /// Tells whether the kept part satisfies these Subscriptions. It tries their heads first, since
    /// without a `startingCSV` the resolver lists the candidates of every release's requirements.
    fn installs_from_kept_part(&mut self, subscriptions: &[Subscription]) -> Result<bool, Error> {
        let to_head = |subscription: &Subscription| {
            let channel = subscription.channel.as_deref();
            let package = self.subset.packages.get(&subscription.package);
            let head = package.and_then(|package| package.kept_head(channel));
            Subscription::new(&subscription.package, channel, head)
        };
        let to_heads: Vec<Subscription> = subscriptions.iter().map(to_head).collect();
        Ok(self.resolve(Scope::Kept, &to_heads)?.satisfiable
            || self.resolve(Scope::Kept, subscriptions)?.satisfiable)
    }

    /// Tells whether a plan might not hold for another version of `package`.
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
        self.keep(taken_from_source(&resolution, reason))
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

fn is_from_kept_part(install: &Install) -> bool {
    install.catalog == KEPT_CATALOG
}

fn taken_from_source(
    resolution: &Resolution,
    reason: impl Fn(&Install) -> String,
) -> Vec<Addition> {
    let installs = resolution.install.iter();
    installs
        .filter(|install| !is_from_kept_part(install))
        .map(|install| Addition {
            reason: reason(install),
            package: install.package.clone(),
            channel: install.channel.clone(),
            bundle: install.bundle.clone(),
        })
        .collect()
}
