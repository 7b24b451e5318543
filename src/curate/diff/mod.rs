//! What changed between two catalogs, and whom it strands. It works on one package at a time.

mod report;
mod stranded;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

use serde::Serialize;

pub use report::Markup;
use stranded::Stranded;

use super::listing::{Deprecated, default_channel, heads};
use super::order::{Releases, naturally};
use crate::model::{Channel, Entry, PackageContents};

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Diff {
    /// Of packages that both catalogs have.
    pub stranded: Vec<Stranded>,
    pub packages: Delta<String>,
    pub changed_packages: Vec<PackageChange>,
    pub images: Delta<String>,
}

/// One catalog's side of a package.
pub struct Side {
    pub contents: PackageContents,
    /// By bundle name.
    pub facts: HashMap<String, Facts>,
}

/// What a bundle holds beside its image.
#[derive(Debug, Default)]
pub struct Facts {
    /// Each as its type and its value.
    pub properties: Vec<String>,
    pub related_images: Vec<String>,
    /// Whether one of the properties is `olm.deprecated`.
    pub is_barred: bool,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Delta<T> {
    pub added: Vec<T>,
    pub removed: Vec<T>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Change<T> {
    old: T,
    new: T,
}

#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PackageChange {
    package: String,
    default_channel: Option<Change<String>>,
    channels: Delta<String>,
    changed_channels: Vec<ChannelChange>,
    bundles: Delta<String>,
    changed_bundles: Vec<BundleChange>,
    deprecations: Delta<Deprecation>,
}

/// A channel that was added counts as changed from an empty one.
#[derive(Debug, PartialEq, Serialize)]
struct ChannelChange {
    channel: String,
    /// A valid channel has one.
    heads: Option<Change<Vec<String>>>,
    entries: Delta<String>,
    edges: Delta<Edge>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct Edge {
    bundle: String,
    /// The key of the entry that draws it.
    via: &'static str,
    /// A bundle's name, or a range.
    target: String,
}

/// A bundle that differs under the same name.
#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct BundleChange {
    bundle: String,
    image: Option<Change<String>>,
    related_images: Delta<String>,
    properties: Delta<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
struct Deprecation {
    schema: String,
    name: String,
    message: String,
}

impl<T> Default for Delta<T> {
    fn default() -> Self {
        Self {
            added: Vec::new(),
            removed: Vec::new(),
        }
    }
}

impl<T: Clone + Eq + Hash> Delta<T> {
    /// Each list keeps the order of its side, without repeats.
    pub fn between(old: &[T], new: &[T]) -> Self {
        let only = |these: &[T], not: &[T]| {
            let mut seen: HashSet<&T> = not.iter().collect();
            these
                .iter()
                .filter(|&item| seen.insert(item))
                .cloned()
                .collect()
        };
        Self {
            added: only(new, old),
            removed: only(old, new),
        }
    }

    fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }
}

impl<T: PartialEq> Change<T> {
    fn between(old: T, new: T) -> Option<Self> {
        (old != new).then_some(Self { old, new })
    }
}

impl Diff {
    /// Takes in a package that both catalogs have.
    pub fn compare(&mut self, old: &Side, new: &Side) {
        let (before, after) = (View::new(old), View::new(new));
        let package = old.contents.name.clone();
        let defaults = [old, new].map(|side| default_channel(&side.contents).to_owned());
        let change = PackageChange {
            package: package.clone(),
            default_channel: Change::between(defaults[0].clone(), defaults[1].clone()),
            channels: Delta::between(&before.channel_names(), &after.channel_names()),
            changed_channels: after
                .channels
                .iter()
                .filter_map(|new| channel_change(&before, &after, new))
                .collect(),
            bundles: Delta::between(&before.bundle_names(), &after.bundle_names()),
            changed_bundles: bundle_changes((old, &before), (new, &after)),
            deprecations: Delta::between(
                &deprecations(&old.contents),
                &deprecations(&new.contents),
            ),
        };
        if change
            != (PackageChange {
                package,
                ..PackageChange::default()
            })
        {
            self.stranded.extend(stranded::between(&before, &after));
            self.changed_packages.push(change);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.packages.is_empty() && self.changed_packages.is_empty() && self.images.is_empty()
    }
}

/// A package, indexed.
struct View<'a> {
    name: &'a str,
    releases: Releases<'a>,
    /// In natural order. Of channels with one name, the first stands for all.
    channels: Vec<&'a Channel>,
    barred: HashSet<String>,
}

impl<'a> View<'a> {
    fn new(Side { contents, facts }: &'a Side) -> Self {
        let barred = facts
            .iter()
            .filter(|(_, facts)| facts.is_barred)
            .map(|(name, _)| name.clone())
            .collect();
        let mut channels: Vec<&Channel> = contents.channels.iter().collect();
        channels.sort_by(|a, b| naturally(&a.name, &b.name));
        channels.dedup_by_key(|channel| &channel.name);
        Self {
            name: &contents.name,
            releases: Releases::new(&contents.bundles),
            channels,
            barred,
        }
    }

    fn channel(&self, name: &str) -> Option<&'a Channel> {
        self.channels
            .binary_search_by(|channel| naturally(&channel.name, name))
            .ok()
            .map(|at| self.channels[at])
    }

    fn channel_names(&self) -> Vec<String> {
        self.channels
            .iter()
            .map(|channel| channel.name.clone())
            .collect()
    }

    fn bundle_names(&self) -> Vec<String> {
        self.releases
            .in_order()
            .into_iter()
            .map(str::to_owned)
            .collect()
    }

    /// Oldest first.
    fn entries(&self, channel: &'a Channel) -> Vec<&'a Entry> {
        let mut entries: Vec<&Entry> = channel.entries.iter().collect();
        entries.sort_by(|a, b| self.releases.compare(&a.name, &b.name));
        entries
    }
}

fn channel_change<'a>(
    before: &View<'a>,
    after: &View<'a>,
    new: &'a Channel,
) -> Option<ChannelChange> {
    let old = before.channel(&new.name);
    let head_names = |channel: &Channel| {
        Vec::from_iter(
            heads(channel)
                .into_iter()
                .map(|head| channel.entries[head].name.clone())
                .collect::<BTreeSet<_>>(),
        )
    };
    let (old_entries, new_entries) = (
        old.map(|old| before.entries(old)).unwrap_or_default(),
        after.entries(new),
    );
    let names = |entries: &[&Entry]| {
        entries
            .iter()
            .map(|entry| entry.name.clone())
            .collect::<Vec<_>>()
    };
    let change = ChannelChange {
        channel: new.name.clone(),
        heads: Change::between(old.map(head_names).unwrap_or_default(), head_names(new)),
        entries: Delta::between(&names(&old_entries), &names(&new_entries)),
        edges: Delta::between(&edges(&old_entries), &edges(&new_entries)),
    };
    (change.heads.is_some() || !change.entries.is_empty() || !change.edges.is_empty())
        .then_some(change)
}

fn edges(entries: &[&Entry]) -> Vec<Edge> {
    let mut edges = Vec::new();
    for entry in entries {
        let skips = entry.skips.iter().map(|skip| ("skips", skip));
        let all = entry
            .replaces
            .iter()
            .map(|name| ("replaces", name))
            .chain(skips)
            .chain(entry.skip_range.iter().map(|range| ("skipRange", range)));
        let given = all.filter(|(_, target)| !target.is_empty());
        edges.extend(given.map(|(via, target)| Edge {
            bundle: entry.name.clone(),
            via,
            target: target.clone(),
        }));
    }
    edges
}

fn bundle_changes(
    (old, before): (&Side, &View<'_>),
    (new, after): (&Side, &View<'_>),
) -> Vec<BundleChange> {
    let none = Facts::default();
    let change = |name: &str| {
        let [was, is] = [old, new].map(|side| side.facts.get(name).unwrap_or(&none));
        let (old_image, new_image) = (
            &before
                .releases
                .bundle(name)?
                .image
                .clone()
                .unwrap_or_default(),
            &after
                .releases
                .bundle(name)?
                .image
                .clone()
                .unwrap_or_default(),
        );
        // A bundle's own image is often among its related ones, and one change should be told once.
        let related = |facts: &Facts, own: &String| -> Vec<String> {
            facts
                .related_images
                .iter()
                .filter(|image| *image != own)
                .cloned()
                .collect()
        };
        let change = BundleChange {
            bundle: name.to_owned(),
            image: Change::between(old_image.clone(), new_image.clone()),
            related_images: Delta::between(&related(was, old_image), &related(is, new_image)),
            properties: Delta::between(&was.properties, &is.properties),
        };
        (change.image.is_some()
            || !change.related_images.is_empty()
            || !change.properties.is_empty())
        .then_some(change)
    };
    after
        .releases
        .in_order()
        .into_iter()
        .filter_map(change)
        .collect()
}

fn deprecations(contents: &PackageContents) -> Vec<Deprecation> {
    let all = Deprecated::new(contents)
        .0
        .into_iter()
        .map(|((schema, name), message)| Deprecation {
            schema: schema.to_owned(),
            name: name.to_owned(),
            message: message.to_owned(),
        });
    Vec::from_iter(all.collect::<BTreeSet<_>>())
}
