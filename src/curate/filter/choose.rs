//! From a selection to the entries that it names.

use std::collections::{BTreeMap, BTreeSet};

use super::narrowed::{Narrowed, Package};
use super::trim::Role;
use super::{Error, Installed, Keep, Selection, Versions};
use crate::curate::Unknown;
use crate::model::Graph;
use crate::model::names::{Quoted, listed};
use crate::plan::{self, Budget, PathRequest};

/// The matching entries of each channel that has any.
type Matches = BTreeMap<String, BTreeSet<usize>>;

pub fn apply(selection: &Selection, narrowed: &mut Narrowed<'_>) -> Result<(), Error> {
    let mut matches: BTreeMap<String, Matches> = BTreeMap::new();
    for keep in &selection.keeps {
        for name in keep
            .package
            .clone()
            .map_or_else(|| narrowed.source.package_names(), |name| Ok(vec![name]))
            .map_err(crate::plan::Error::from)?
        {
            let package = narrowed.open(&name)?;
            package.first_named = package.first_named.take().or_else(|| keep.channel.clone());
            for (channel, entries) in matching(keep, &name, package)? {
                matches
                    .entry(name.clone())
                    .or_default()
                    .entry(channel)
                    .or_default()
                    .extend(entries);
            }
        }
    }
    for installed in &selection.installed {
        let of_package = selection
            .keeps
            .iter()
            .filter(|keep| keep.package.as_ref() == Some(&installed.package));
        let mut channels: BTreeSet<&String> = installed.channel.iter().collect();
        if channels.is_empty() {
            channels.extend(of_package.flat_map(|keep| &keep.channel));
        }
        let default = narrowed
            .open(&installed.package)?
            .outline
            .default_channel
            .clone();
        for channel in if channels.is_empty() {
            BTreeSet::from([&default])
        } else {
            channels
        } {
            keep_path(
                installed,
                channel,
                matches.get(&installed.package),
                narrowed,
            )?;
        }
    }
    matches.retain(|name, _| {
        selection
            .installed
            .iter()
            .all(|installed| installed.package != *name)
    });
    for (name, matches) in matches {
        let package = narrowed.open(&name)?;
        for (channel, entries) in matches {
            package.keep(
                &channel,
                entries.into_iter().map(|index| (index, Role::Kept)),
            );
        }
    }

    for (name, channel) in &selection.default_channels {
        let package = narrowed.open(name)?;
        if !package.kept.contains_key(channel) {
            let (kept, name) = (
                listed(package.kept.keys().map(String::as_str)),
                Quoted(name),
            );
            let channel = Quoted(channel);
            return Err(Error::Selection(format!(
                "the default channel {channel} of {name} must be a kept one: {kept}"
            )));
        }
        package.named_default = Some(channel.clone());
    }
    if narrowed.packages.is_empty() {
        return Err(Error::Selection(
            "the catalog has no packages to keep".to_owned(),
        ));
    }
    Ok(())
}

fn matching(keep: &Keep, name: &str, package: &Package) -> Result<Matches, Error> {
    if let Some(channel) = keep
        .channel
        .as_ref()
        .filter(|channel| !package.channels.contains_key(*channel))
    {
        return Err(Unknown::part(
            name,
            "channel",
            channel,
            package.channels.keys().map(String::as_str),
        )
        .into());
    }
    let channels = || {
        package
            .channels
            .iter()
            .filter(|(name, _)| keep.channel.as_ref().is_none_or(|only| only == *name))
    };
    let mut matches = Matches::new();
    for (channel, entries) in channels() {
        let graph = Graph::new(entries);
        let heads: BTreeSet<usize> = graph.heads().into_iter().collect();
        let is_held = |index: &usize| {
            keep.versions.hold(
                package.versions.get(&entries[*index].name),
                heads.contains(index),
            )
        };
        let held: BTreeSet<usize> = graph.members().filter(is_held).collect();
        if !held.is_empty() {
            matches.insert(channel.clone(), held);
        } else if matches!(keep.versions, Versions::Head) {
            return Err(Error::Selection(format!(
                "channel {} of {} has no head",
                Quoted(channel),
                Quoted(name)
            )));
        }
    }
    if matches.is_empty() {
        let versions = channels()
            .flat_map(|(_, entries)| entries)
            .filter_map(|entry| package.versions.get(&entry.name));
        let newest_first: Vec<String> = BTreeSet::from_iter(versions)
            .iter()
            .rev()
            .map(ToString::to_string)
            .collect();
        let place = keep
            .channel
            .as_ref()
            .map_or("package".to_owned(), |channel| {
                format!("channel {} of", Quoted(channel))
            });
        let (name, known) = (
            Quoted(name),
            listed(newest_first.iter().map(String::as_str)),
        );
        return Err(Error::Selection(format!(
            "{place} {name} has no {}: it has {known}",
            keep.versions
        )));
    }
    Ok(matches)
}

/// Keeps the fewest steps to the head, or to the top of what the rest of the selection matches in that channel.
fn keep_path(
    installed: &Installed,
    channel: &str,
    matches: Option<&Matches>,
    narrowed: &mut Narrowed<'_>,
) -> Result<(), Error> {
    let request = PathRequest {
        package: installed.package.clone(),
        from: installed.release.clone(),
        channels: vec![channel.to_owned()],
        skip_crds: true,
        ..PathRequest::default()
    };
    let path = plan::path(narrowed.source, &request, &Budget::default())?;
    let package = narrowed.open(&installed.package)?;
    let (whole, channel) = (package.whole(&path.channel), &path.channel);
    let goal = match matches.and_then(|matches| matches.get(channel)) {
        Some(matched) => whole.top(matched.iter().copied()),
        None => whole.top(0..package.channels[channel].len()),
    };
    let version = plan::tolerant(&path.from.version);
    let Some(route) = goal.and_then(|goal| whole.route(&path.from.bundle, version.as_ref(), goal))
    else {
        let cause = path
            .cause
            .iter()
            .chain(&path.hints)
            .cloned()
            .collect::<Vec<_>>()
            .join("; ");
        let cause = if path.reaches_head {
            "no upgrade from it ends at the top of the kept versions"
        } else {
            &cause
        };
        let (start, channel) = (Quoted(&path.from.bundle), Quoted(channel));
        return Err(Error::Selection(format!(
            "{start} has no way up in channel {channel}: {cause}"
        )));
    };
    let role = if route.is_empty() {
        Role::Kept
    } else {
        Role::Start
    };
    let start = package
        .index_of(channel, &path.from.bundle)
        .map(|index| (index, role));
    package.first_named.get_or_insert_with(|| channel.clone());
    package.keep(
        channel,
        start
            .into_iter()
            .chain(route.into_iter().map(|index| (index, Role::Kept))),
    );
    Ok(())
}
