//! Compares two catalogs, one package at a time.

use std::collections::BTreeSet;

use super::changes::{
    BundleChange, CatalogDiff, Change, ChannelChange, DeclaredEdge, Delta, DeprecationView,
    PackageChange,
};
use super::index::PackageIndex;
use super::stranded::{stranded_releases, stranded_unlisted};
use crate::curate::error::Error;
use crate::curate::images::image_names;
use crate::curate::package::{DeprecationIndex, head_candidates};
use crate::model::{Catalog, Channel, Detail, Entry, NotFound, PackageContents};
use crate::plan::Via;

/// Compares the named packages of two catalogs, or every package if none is named.
pub fn diff(
    old: &dyn Catalog,
    new: &dyn Catalog,
    packages: &[String],
) -> Result<CatalogDiff, Error> {
    let old_names = BTreeSet::from_iter(old.package_names()?);
    let new_names = BTreeSet::from_iter(new.package_names()?);
    let mut names: BTreeSet<&str> = old_names.union(&new_names).map(String::as_str).collect();
    if let Some(missing) = packages.iter().find(|name| !names.contains(name.as_str())) {
        return Err(NotFound::package(missing, names).into());
    }
    if !packages.is_empty() {
        names = packages.iter().map(String::as_str).collect();
    }

    let mut diff = CatalogDiff::default();
    let mut old_images = BTreeSet::new();
    let mut new_images = BTreeSet::new();
    for name in names {
        let old_package = old.package(name, Detail::Full)?;
        let new_package = new.package(name, Detail::Full)?;
        old_images.extend(images(&old_package));
        new_images.extend(images(&new_package));
        if !old_names.contains(name) {
            diff.packages.added.push(name.to_owned());
        } else if !new_names.contains(name) {
            diff.packages.removed.push(name.to_owned());
        } else {
            add_package_change(&mut diff, &old_package, &new_package);
        }
    }
    diff.images = Delta {
        added: new_images.difference(&old_images).cloned().collect(),
        removed: old_images.difference(&new_images).cloned().collect(),
    };
    Ok(diff)
}

fn images(contents: &PackageContents) -> impl Iterator<Item = String> {
    let names = contents.bundles.iter().flat_map(image_names);
    names.map(str::to_owned)
}

fn add_package_change(diff: &mut CatalogDiff, old: &PackageContents, new: &PackageContents) {
    let old = PackageIndex::new(old);
    let new = PackageIndex::new(new);
    let change = compare_packages(&old, &new);
    if !change.is_empty() {
        diff.stranded.extend(stranded_releases(&old, &new));
        diff.stranded_unlisted.extend(stranded_unlisted(&old, &new));
        diff.changed_packages.push(change);
    }
}

fn compare_packages<'a>(old: &PackageIndex<'a>, new: &PackageIndex<'a>) -> PackageChange {
    let old_bundles = old.bundles.names_oldest_first();
    let new_bundles = new.bundles.names_oldest_first();
    let changed_channels = new
        .channels
        .iter()
        .map(|channel| compare_channels(old, new, channel))
        .filter(|change| !change.is_empty());
    let changed_bundles = new_bundles
        .iter()
        .filter_map(|name| compare_bundles(old, new, name))
        .filter(|change| !change.is_empty());
    PackageChange {
        package: old.contents.name.clone(),
        default_channel: compare_texts(
            old.contents.default_channel(),
            new.contents.default_channel(),
        ),
        channels: Delta::between(&old.channel_names(), &new.channel_names()).map(str::to_owned),
        changed_channels: changed_channels.collect(),
        bundles: Delta::between(&old_bundles, &new_bundles).map(str::to_owned),
        changed_bundles: changed_bundles.collect(),
        deprecations: Delta::between(&deprecations(old.contents), &deprecations(new.contents)),
    }
}

fn compare_channels<'a>(
    old: &PackageIndex<'a>,
    new: &PackageIndex<'a>,
    new_channel: &'a Channel,
) -> ChannelChange {
    let empty = Channel::default();
    let old_channel = old.channel(&new_channel.name).unwrap_or(&empty);
    let old_entries = old.entries_oldest_first(old_channel);
    let new_entries = new.entries_oldest_first(new_channel);
    let entries = Delta::between(&entry_names(&old_entries), &entry_names(&new_entries));
    ChannelChange {
        channel: new_channel.name.clone(),
        heads: Change::between(head_names(old_channel), head_names(new_channel)),
        entries: entries.map(str::to_owned),
        edges: Delta::between(&edges(&old_entries), &edges(&new_entries)),
    }
}

/// Returns `None` unless both sides have a bundle of that name.
fn compare_bundles<'a>(
    old: &PackageIndex<'a>,
    new: &PackageIndex<'a>,
    name: &str,
) -> Option<BundleChange> {
    let old_bundle = old.bundles.bundle(name)?;
    let new_bundle = new.bundles.bundle(name)?;
    let related_images = Delta::between(
        &old.related_images(old_bundle),
        &new.related_images(new_bundle),
    );
    let properties = Delta::between(&old.properties(old_bundle), &new.properties(new_bundle));
    Some(BundleChange {
        bundle: name.to_owned(),
        image: compare_texts(old_bundle.image.as_deref(), new_bundle.image.as_deref()),
        related_images: related_images.map(str::to_owned),
        properties: properties.map(|property| format!("{} {}", property.kind, property.value)),
    })
}

/// The JSON has an empty string for a text that is absent.
fn compare_texts(old: Option<&str>, new: Option<&str>) -> Option<Change<String>> {
    Change::between(
        old.unwrap_or_default().to_owned(),
        new.unwrap_or_default().to_owned(),
    )
}

fn entry_names<'a>(entries: &[&'a Entry]) -> Vec<&'a str> {
    entries.iter().map(|entry| entry.name.as_str()).collect()
}

fn head_names(channel: &Channel) -> Vec<String> {
    let heads = head_candidates(channel).into_iter();
    let mut names: Vec<String> = heads
        .map(|head| channel.entries[head].name.clone())
        .collect();
    names.sort();
    names
}

fn edges(entries: &[&Entry]) -> Vec<DeclaredEdge> {
    let mut edges = Vec::new();
    for entry in entries {
        let targets_by_key = [
            (Via::Replaces, entry.replaces.as_slice()),
            (Via::Skips, entry.skips.as_slice()),
            (Via::SkipRange, entry.skip_range.as_slice()),
        ];
        for (via, targets) in targets_by_key {
            for target in targets.iter().filter(|target| !target.is_empty()) {
                edges.push(DeclaredEdge {
                    bundle: entry.name.clone(),
                    via,
                    target: target.clone(),
                });
            }
        }
    }
    edges
}

fn deprecations(contents: &PackageContents) -> Vec<DeprecationView> {
    let mut views = Vec::new();
    for notice in DeprecationIndex::new(contents).notices() {
        views.push(DeprecationView {
            schema: notice.schema.clone(),
            name: notice.name.clone().unwrap_or_default(),
            message: notice.message.clone(),
        });
    }
    views.sort();
    views
}
