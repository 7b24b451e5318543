//! The rules for withdrawing a release: what goes with it, and whom that would strand.

mod dependents;
mod relink;

pub use dependents::{Dependent, dependents};

use std::collections::BTreeSet;

use super::order::BundleIndex;
use super::revision::{Invalid, Revision};
use crate::check::Findings;
use crate::model::names::Quoted;
use crate::model::{Channel, NotFound, PackageContents, schema};
use crate::plan::HeadReachability;

/// A release cannot be withdrawn.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    NotFound(#[from] NotFound),
    #[error(
        "the default channel {} would have no release left: first choose another, with \
         `opshelf add BUNDLE --default-channel CHANNEL`",
        Quoted(.0)
    )]
    EmptiesDefaultChannel(String),
    #[error(transparent)]
    Invalid(#[from] Invalid),
}

/// The releases that a change leaves with no upgrade to the head of one channel.
#[derive(Debug)]
pub struct Stranded {
    pub channel: String,
    pub bundles: Vec<String>,
}

/// Takes a bundle out of some channels or, if none is named, out of all.
///
/// Whatever cannot be valid without it goes too: the bundle once it is in no channel, a channel
/// with no entries, a package with no bundles, and the deprecation notices of all these.
pub fn plan(
    before: &PackageContents,
    bundle: &str,
    channels: &[String],
) -> Result<Revision, Error> {
    for channel in channels {
        before.require_channel(channel)?;
    }
    let bundles = BundleIndex::new(&before.bundles);
    let mut after = before.clone();
    for channel in &mut after.channels {
        if channels.is_empty() || channels.contains(&channel.name) {
            channel.entries = relink::without(&channel.entries, bundle, &bundles);
        }
    }

    after.channels.retain(|channel| !channel.entries.is_empty());
    let has_entry = |channel: &Channel| channel.entry(bundle).is_some();
    if !after.channels.iter().any(has_entry) {
        after.bundles.retain(|other| other.name != bundle);
    }
    if after.bundles.is_empty() && after.channels.is_empty() {
        after.declarations.clear();
    }
    if let Some(default) = after.default_channel()
        && before.channel(default).is_some()
        && after.channel(default).is_none()
    {
        return Err(Error::EmptiesDefaultChannel(default.to_owned()));
    }
    remove_notices_of_what_is_gone(before, &mut after);
    Ok(Revision::new(before, after, Findings::default())?)
}

/// Returns the entries that got to the head of their channel before a change, and no longer do.
///
/// A head that leaves its channel is always among them: whatever OLM would move it to is older.
pub fn stranded(revision: &Revision) -> Vec<Stranded> {
    let bundles = BundleIndex::new(&revision.before.bundles);
    let mut stranded = Vec::new();
    let new_channels = revision.after.channels_by_name();
    for old in &revision.before.channels {
        let new = new_channels.get(old.name.as_str()).copied();
        let bundle_of = |name: &str| bundles.bundle(name);
        let Ok(old_paths) = HeadReachability::of(&old.entries, bundle_of) else {
            continue;
        };
        let new_paths = new.and_then(|new| HeadReachability::of(&new.entries, bundle_of).ok());
        let old_head = &old.entries[old_paths.chain.head()].name;

        let mut names = Vec::new();
        for entry in &old.entries {
            let name = &entry.name;
            let reaches_head =
                |paths: &HeadReachability<'_>| paths.reaches_head(name, bundles.version(name));
            let is_lost_head = name == old_head && new.is_none_or(|new| new.entry(name).is_none());
            if is_lost_head
                || (reaches_head(&old_paths) && !new_paths.as_ref().is_some_and(reaches_head))
            {
                names.push(name.clone());
            }
        }
        if !names.is_empty() {
            stranded.push(Stranded {
                channel: old.name.clone(),
                bundles: names,
            });
        }
    }
    stranded
}

fn remove_notices_of_what_is_gone(before: &PackageContents, after: &mut PackageContents) {
    let mut documents = std::mem::take(&mut after.deprecations);
    let gone = &subjects(before) - &subjects(after);
    documents.retain_mut(|document| {
        let had_notices = !document.entries.is_empty();
        document
            .entries
            .retain(|notice| !gone.contains(&notice.subject()));
        after.exists() && !(had_notices && document.entries.is_empty())
    });
    after.deprecations = documents;
}

/// Returns each channel and bundle of a package, as the subject of a notice.
fn subjects(package: &PackageContents) -> BTreeSet<(&str, Option<&str>)> {
    let channels = package
        .channels
        .iter()
        .map(|channel| (schema::CHANNEL, &channel.name));
    let bundles = package
        .bundles
        .iter()
        .map(|bundle| (schema::BUNDLE, &bundle.name));
    channels
        .chain(bundles)
        .map(|(schema, name)| (schema, Some(name.as_str())))
        .collect()
}
