//! Follows requirements by asking the resolver: whatever it cannot install from the kept part, it is asked to install
//! with the source at hand, and what it takes from there is added.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::narrowed::Narrowed;
use super::trim::Role;
use super::{Addition, Error, Selection, Uninstallable};
use crate::model::names::Quoted;
use crate::plan::{self, Budget, Resolution, ResolveRequest, Source, Subscription};

/// Up to this many selected packages are also tried in one namespace.
const MOST_TOGETHER: usize = 32;

/// Of two catalogs with one priority, OLM prefers the first by name.
const KEPT: &str = "kept";
const SOURCE: &str = "source";

pub fn follow(
    selection: &Selection,
    narrowed: &mut Narrowed<'_>,
) -> Result<(Vec<Addition>, Vec<Uninstallable>), Error> {
    let selected: Vec<String> = narrowed.packages.keys().cloned().collect();
    let mut channels: BTreeSet<(String, String)> = BTreeSet::new();
    for (name, package) in &narrowed.packages {
        channels.extend(
            package
                .kept
                .keys()
                .map(|channel| (name.clone(), channel.clone())),
        );
    }
    let whole_packages = selection
        .keeps
        .iter()
        .filter(|keep| keep.channel.is_none())
        .flat_map(|keep| &keep.package);
    channels.extend(whole_packages.map(|name| (name.clone(), String::new())));

    let mut follower = Follower {
        narrowed,
        additions: Vec::new(),
        uninstallable: BTreeMap::new(),
        has_grown: true,
    };
    // An addition has requirements of its own, and can take an entry that met another's off the chain.
    while std::mem::take(&mut follower.has_grown) {
        let mut proven = HashSet::new();
        for subscription in follower.demanding_bundles() {
            follower.install(subscription, &mut proven)?;
        }
        for (package, channel) in &channels {
            follower.subscribe(package, channel)?;
        }
        follower.install_together(&selected)?;
    }
    let uninstallable = follower.uninstallable.into_iter();
    let uninstallable = uninstallable.map(|((package, bundle), causes)| Uninstallable {
        package,
        bundle,
        causes,
    });
    Ok((follower.additions, uninstallable.collect()))
}

struct Follower<'a, 'n> {
    narrowed: &'a mut Narrowed<'n>,
    additions: Vec<Addition>,
    /// By package and bundle.
    uninstallable: BTreeMap<(String, String), Vec<String>>,
    has_grown: bool,
}

#[derive(Clone, Copy)]
enum From {
    Kept,
    /// The kept part has the first say, so that nothing is added for a requirement that it meets.
    KeptThenSource,
    Source,
}

impl Follower<'_, '_> {
    /// A subscription for each kept bundle that has requirements. The newest come first, since what meets their needs
    /// often meets those of the older ones too.
    fn demanding_bundles(&self) -> Vec<Subscription> {
        let mut subscriptions = Vec::new();
        for (name, package) in &self.narrowed.packages {
            let mut places = BTreeMap::new();
            for (channel, trimmed) in &package.kept {
                let demanding = trimmed
                    .entries
                    .iter()
                    .filter(|entry| package.demanding.contains_key(&entry.name));
                places.extend(
                    demanding
                        .map(|entry| ((package.versions.get(&entry.name), &entry.name), channel)),
                );
            }
            subscriptions.extend(
                places
                    .into_iter()
                    .rev()
                    .map(|((_, bundle), channel)| subscription(name, channel, bundle)),
            );
        }
        subscriptions
    }

    /// Most releases of a package differ only in their versions. `proven` holds those for which one plan serves all,
    /// so that a long channel is not read once for each of its entries.
    fn install(
        &mut self,
        subscription: Subscription,
        proven: &mut HashSet<(String, u64)>,
    ) -> Result<(), Error> {
        let (key, packages) = (
            (
                subscription.package.clone(),
                subscription.starting_csv.clone(),
            ),
            &self.narrowed.packages,
        );
        let likeness = (key.0.clone(), packages[&key.0].demanding[&key.1]);
        if self.uninstallable.contains_key(&key) || proven.contains(&likeness) {
            return Ok(());
        }
        let subscriptions = [subscription];
        let plan = self.resolve(From::Kept, &subscriptions)?;
        if plan.satisfiable {
            let is_particular = plan
                .install
                .iter()
                .any(|step| packages[&step.package].may_test_version_of(&key.0));
            proven.extend((!is_particular).then_some(likeness));
            return Ok(());
        }
        let plan = self.resolve(From::KeptThenSource, &subscriptions)?;
        // A failure is told of the source alone, which is the catalog that the reader knows.
        match if plan.satisfiable {
            plan
        } else {
            self.resolve(From::Source, &subscriptions)?
        } {
            Resolution {
                failure: Some(failure),
                ..
            } => drop(self.uninstallable.insert(key, failure.causes)),
            resolution => self.add(resolution, None)?,
        }
        Ok(())
    }

    /// If OLM can install none of the kept releases, it is given the one that it falls back to in the source.
    fn subscribe(&mut self, package: &str, channel: &str) -> Result<(), Error> {
        let subscriptions = [subscription(package, channel, "")];
        if !self.resolve(From::Kept, &subscriptions)?.satisfiable {
            let resolution = self.resolve(From::Source, &subscriptions)?;
            self.add(resolution, Some(package))?;
        }
        Ok(())
    }

    /// Two packages may each be content with another release of a third, when only one release suits both.
    fn install_together(&mut self, packages: &[String]) -> Result<(), Error> {
        let is_installable = |name: &&String| {
            self.uninstallable
                .keys()
                .all(|(package, _)| package != *name)
        };
        let subscriptions: Vec<_> = packages
            .iter()
            .filter(is_installable)
            .map(|name| subscription(name, "", ""))
            .collect();
        if (2..=MOST_TOGETHER).contains(&subscriptions.len())
            && !self.resolve(From::Kept, &subscriptions)?.satisfiable
        {
            let resolution = self.resolve(From::KeptThenSource, &subscriptions)?;
            self.add(resolution, None)?;
        }
        Ok(())
    }

    fn resolve(&self, from: From, subscriptions: &[Subscription]) -> Result<Resolution, Error> {
        let kept = Source {
            name: KEPT,
            ..Source::only(&*self.narrowed)
        };
        let source = Source {
            name: SOURCE,
            ..Source::only(self.narrowed.source)
        };
        let sources = match from {
            From::Kept => vec![kept],
            From::KeptThenSource => vec![kept, source],
            From::Source => vec![source],
        };
        let in_first = |subscription: &Subscription| Subscription {
            source: sources[0].name.to_owned(),
            ..subscription.clone()
        };
        let subscriptions = subscriptions.iter().map(in_first).collect();
        let request = ResolveRequest {
            subscriptions,
            skip_crds: true,
            ..ResolveRequest::default()
        };
        Ok(plan::resolve(&sources, &request, &Budget::default())?)
    }

    /// `fallen_back` is a package that is in the plan for want of an installable release.
    fn add(&mut self, resolution: Resolution, fallen_back: Option<&str>) -> Result<(), Error> {
        for step in resolution
            .install
            .into_iter()
            .filter(|step| step.catalog != KEPT)
        {
            let package = self.narrowed.open(&step.package)?;
            let is_there = |channel: &super::trim::Trimmed| {
                channel
                    .entries
                    .iter()
                    .any(|entry| entry.name == step.bundle)
            };
            let was_there = package.kept.get(&step.channel).is_some_and(is_there);
            let index = package.index_of(&step.channel, &step.bundle);
            self.has_grown |= package.keep(&step.channel, index.map(|index| (index, Role::Kept)));
            if !was_there {
                let reason = match fallen_back.filter(|&package| package == step.package) {
                    Some(package) => {
                        format!(
                            "OLM falls back to it, as it can install no selected release of {}",
                            Quoted(package)
                        )
                    }
                    None => step.reason,
                };
                self.additions.push(Addition {
                    package: step.package,
                    channel: step.channel,
                    bundle: step.bundle,
                    reason,
                });
            }
        }
        Ok(())
    }
}

/// An empty channel or bundle leaves the choice to OLM.
fn subscription(package: &str, channel: &str, bundle: &str) -> Subscription {
    let (package, channel, starting_csv) =
        (package.to_owned(), channel.to_owned(), bundle.to_owned());
    Subscription {
        package,
        channel,
        starting_csv,
        ..Subscription::default()
    }
}
