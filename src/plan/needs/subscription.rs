//! Finds a Subscription's way up: to the head of its own channel, and on through others.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::operator::{EntryName, OperatorNeeds, Warning};
use super::scope::share_namespace;
use crate::model::{Bundle, Catalog};
use crate::plan::budget::Budget;
use crate::plan::chain::Chain;
use crate::plan::compatibility::ConcernKind;
use crate::plan::error::Result;
use crate::plan::package::{ChannelView, PackageView};
use crate::plan::path::{BundleRef, Step, UpgradePath, path_from};
use crate::plan::reported::Kind;
use crate::plan::resolve::{ClusterState, Namespaced, Subscription};
use crate::plan::versions::in_name;

/// Finds what a Subscription needs. Without `goals`, its way leads on to the default channel.
pub fn needs(
    catalog: &dyn Catalog,
    package: &PackageView,
    item: &Namespaced<Subscription>,
    state: &ClusterState,
    goals: Option<&BTreeSet<String>>,
) -> Result<OperatorNeeds> {
    let subscription = &item.object;
    let name = subscription.name.as_ref().unwrap_or(&subscription.package);
    let namespace = item.namespace.as_deref();
    let mut operator =
        OperatorNeeds::new(Kind::Subscription, namespace, name, &subscription.package);
    operator.installed.clone_from(&subscription.installed_csv);

    let search = Search::new(catalog, package, subscription, goals);
    match (search.own, subscription.channel.clone()) {
        // A Subscription to a channel that is not served fails its whole namespace.
        (Some(own), _) => operator.entries.extend(search.head_entry(own)),
        (None, Some(channel)) => operator.warnings.push(Warning::NoChannel { channel }),
        (None, None) => {}
    }
    for bundle in search.starts(subscription) {
        if subscription.installed_csv.as_deref() != Some(bundle) {
            operator.entries.extend(search.entry_of(bundle));
        }
        let way = search.way_up(&bundle_ref(bundle, package, item, state))?;
        operator.entries.extend(way.entries);
        if way.target.is_none() {
            let bundle = bundle.to_owned();
            operator.warnings.push(Warning::NoWayUp { bundle });
        } else if operator.target.is_none() {
            operator.target = way.target;
            // A Subscription that names no channel follows them all.
            if subscription.channel.is_some() {
                operator.switches = way.switches;
            }
        }
    }
    Ok(operator)
}

/// The upgrades from one bundle.
#[derive(Default)]
struct Way {
    entries: Vec<EntryName>,
    switches: Vec<String>,
    /// The head at which it ends. There is none if it reaches no head.
    target: Option<String>,
}

/// Looks for ways through the channels of one package.
struct Search<'a> {
    catalog: &'a dyn Catalog,
    package: &'a PackageView,
    /// The Subscription's channel, if the package has it.
    own: Option<&'a ChannelView>,
    /// The channels in which a way should end.
    goals: Vec<&'a ChannelView>,
    budget: Budget,
}

impl<'a> Search<'a> {
    fn new(
        catalog: &'a dyn Catalog,
        package: &'a PackageView,
        subscription: &Subscription,
        goals: Option<&BTreeSet<String>>,
    ) -> Self {
        let is_goal = |channel: &&ChannelView| match goals {
            Some(names) => names.contains(&channel.name),
            None => package.is_default(channel),
        };
        Self {
            catalog,
            package,
            own: package.channel(subscription.channel.as_deref()).ok(),
            goals: package.channels.iter().filter(is_goal).collect(),
            budget: Budget::default(),
        }
    }

    /// Returns the installed bundle and the one that OLM has planned, or else the one that it would
    /// install first.
    fn starts<'s>(&'s self, subscription: &'s Subscription) -> Vec<&'s str> {
        let known = [&subscription.installed_csv, &subscription.current_csv];
        let mut starts: Vec<&str> = known.into_iter().flatten().map(String::as_str).collect();
        starts.dedup();
        if starts.is_empty() {
            let channel = self.own.or(self.goals.first().copied());
            let head = channel.and_then(head_of).map(|head| head.name.as_str());
            starts.extend(subscription.starting_csv.as_deref().or(head));
        }
        starts
    }

    fn way_up(&self, start: &BundleRef) -> Result<Way> {
        let mut way = Way::default();
        let mut reached = start.clone();
        if let Some(own) = self.own {
            let path = self.path(start, own, false)?;
            way.entries = self.entries(&path.steps);
            if let Some(last) = path.steps.iter().rfind(|step| can_run(step)) {
                reached = last.target();
            }
            way.target = path.reaches_head.then(|| reached.bundle.clone());
        }
        // With manual approval, the user can also switch before any upgrade.
        let starts = [&reached, start];
        for goal in &self.goals {
            self.lead_on(&mut way, starts, goal)?;
        }
        for channel in self.fallback_channels() {
            if way.target.is_none() {
                self.lead_on(&mut way, starts, channel)?;
            }
        }
        Ok(way)
    }

    /// Extends a way to the head of `goal`, from the first of `starts` that has upgrades to it. A
    /// way that ends at a head is extended only to a newer one, and none is to an older version.
    fn lead_on(&self, way: &mut Way, starts: [&BundleRef; 2], goal: &ChannelView) -> Result<()> {
        let Some(head) = head_of(goal) else {
            return Ok(());
        };
        let reached_version = starts[0].parsed_version();
        let order = head.version.tolerant().cmp(&reached_version.as_ref());
        if order.is_lt() || (order.is_eq() && way.target.is_some()) {
            return Ok(());
        }
        for start in starts {
            let path = self.path(start, goal, true)?;
            if path.reaches_head {
                way.entries.extend(self.entries(&path.steps));
                way.entries.extend(self.head_entry(goal));
                way.switches = self.switches(&path);
                way.target = Some(head.name.clone());
                break;
            }
        }
        Ok(())
    }

    /// Returns the channels to try if no goal can be reached: its own, then the default one, then
    /// the others by the falling version of their heads. Deprecated ones come last.
    fn fallback_channels(&self) -> Vec<&'a ChannelView> {
        let mut channels: Vec<&ChannelView> = self.package.channels.iter().collect();
        channels.sort_by_cached_key(|&channel| {
            Reverse((
                self.is_own(&channel.name),
                self.package.channel_notice(&channel.name).is_none(),
                self.package.is_default(channel),
                head_of(channel).and_then(|head| head.version.tolerant()),
            ))
        });
        channels
    }

    fn switches(&self, path: &UpgradePath) -> Vec<String> {
        let mut channels: Vec<&String> = path.steps.iter().map(|step| &step.channel).collect();
        channels.push(&path.channel);
        channels.dedup();
        let others = channels.into_iter().skip_while(|name| self.is_own(name));
        others.cloned().collect()
    }

    fn is_own(&self, channel: &str) -> bool {
        self.own.is_some_and(|own| own.name == channel)
    }

    fn path(&self, from: &BundleRef, to: &ChannelView, may_switch: bool) -> Result<UpgradePath> {
        path_from(
            self.catalog,
            self.package,
            from.clone(),
            &to.name,
            may_switch,
            &self.budget,
        )
    }

    fn entries(&self, steps: &[Step]) -> Vec<EntryName> {
        let entry = |step: &Step| EntryName::new(&self.package.name, &step.channel, &step.bundle);
        steps.iter().map(entry).collect()
    }

    fn head_entry(&self, channel: &ChannelView) -> Option<EntryName> {
        // A channel that has no single head is still served, so one of its entries stands in.
        let bundle = match head_of(channel) {
            Some(head) => &head.name,
            None => &channel.entries.last()?.name,
        };
        Some(EntryName::new(&self.package.name, &channel.name, bundle))
    }

    /// Finds a bundle in the Subscription's channel, or else in the first that has it.
    fn entry_of(&self, bundle: &str) -> Option<EntryName> {
        let mut channels = self.own.into_iter().chain(&self.package.channels);
        let channel = channels.find(|it| it.entries.iter().any(|entry| entry.name == bundle))?;
        Some(EntryName::new(&self.package.name, &channel.name, bundle))
    }
}

fn head_of(channel: &ChannelView) -> Option<&Bundle> {
    let chain = Chain::new(&channel.entries).ok()?;
    Some(&channel.bundles[chain.head()])
}

fn can_run(step: &Step) -> bool {
    !step.notes.iter().any(ConcernKind::is_blocking)
}

/// Gives a bundle the version of its CSV, as OLM does, or else that of the catalog or its name.
fn bundle_ref(
    name: &str,
    package: &PackageView,
    subscription: &Namespaced<Subscription>,
    state: &ClusterState,
) -> BundleRef {
    let mut csvs = state.csvs.iter();
    let csv = csvs.find(|csv| csv.object.name == name && share_namespace(csv, subscription));
    let version = csv
        .and_then(|csv| csv.object.version.clone())
        .or_else(|| Some(package.bundle(name)?.version.to_string()))
        .or_else(|| in_name(name).map(|(_, version)| version.to_string()));
    BundleRef {
        bundle: name.to_owned(),
        version: version.unwrap_or_default(),
    }
}
