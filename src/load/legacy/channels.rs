//! From the bundle folders of one package to its channels, as `opm registry add` makes them.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::bundles::Surveyed;
use super::linked::{Linked, channel};
use super::linking::report_cycle;
use crate::check::{Code, Findings, at};
use crate::format::legacy::Annotations;
use crate::model::linking::{self, End};
use crate::model::names::{Quoted, listed};
use crate::model::version::{self, Version};
use crate::model::{Channel, Entry, Mode, Origin};

pub type Ranked<'a> = (Version, &'a Surveyed<'a>);

pub fn link(
    package: &str,
    bundles: &[Surveyed<'_>],
    mode: Mode,
    findings: &mut Findings,
) -> Option<Linked> {
    let errors = findings.errors();
    let rising = rising(bundles.iter(), mode == Mode::Replaces, findings);
    let mut members: BTreeMap<&str, Vec<&Ranked<'_>>> = BTreeMap::new();
    for ranked @ (
        _,
        Surveyed {
            annotations, csv, ..
        },
    ) in &rising
    {
        if annotations.channels.is_empty() {
            let message = format!("bundle {} names no channel", Quoted(&csv.entry.name));
            let hint = format!("add `{}: stable`", Annotations::CHANNELS);
            findings.push(
                annotations
                    .site
                    .finding(Code::InvalidChannels, at![], message, hint),
            );
        }
        annotations
            .channels
            .iter()
            .for_each(|name| members.entry(name).or_default().push(ranked));
    }
    if findings.errors() > errors {
        return None;
    }

    let by_name: HashMap<&str, &Surveyed<'_>> = bundles
        .iter()
        .map(|bundle| (&*bundle.csv.entry.name, bundle))
        .collect();
    let mut reported = HashSet::new();
    let mut channels = Vec::new();
    for (name, members) in &members {
        let entries = match mode {
            Mode::Replaces => by_replaces(name, members, &by_name, &mut reported, findings),
            Mode::Semver => linking::by_version(&distinct(members, findings)),
            Mode::SemverSkippatch => linking::by_minor_version(&distinct(members, findings), false),
        };
        channels.push(channel(
            package,
            name,
            &members.last()?.1.csv.entry.name,
            entries,
        ));
    }
    let default_channel = default_channel(&rising, &channels, mode, findings)?;
    let origin = Origin::file(rising.last()?.1.annotations.site.origin.file);
    Some(Linked {
        origin,
        name: package.to_owned(),
        default_channel,
        channels,
        is_from_template: false,
    })
}

/// By version, then build metadata, then release. Reports a name that comes twice.
pub fn rising<'a>(
    bundles: impl Iterator<Item = &'a Surveyed<'a>>,
    allows_no_version: bool,
    findings: &mut Findings,
) -> Vec<Ranked<'a>> {
    let (mut ranked, mut by_name) = (Vec::new(), HashMap::new());
    for bundle @ Surveyed { csv, .. } in bundles {
        let name = Quoted(&csv.entry.name);
        if let Some(other) = by_name.insert(&csv.entry.name, csv.site.origin) {
            let message = format!("more than one bundle is named {name}");
            findings.push(
                csv.site
                    .finding(
                        Code::InvalidChannels,
                        at!["metadata", "name"],
                        message,
                        "keep one",
                    )
                    .beside(other),
            );
        }
        match version::parse(if csv.version.is_empty() && allows_no_version {
            "0.0.0-z"
        } else {
            &csv.version
        }) {
            Ok(version) => ranked.push((version, bundle)),
            Err(error) => {
                let message = format!(
                    "the version {} of {name} is not valid: {error}",
                    Quoted(&csv.version)
                );
                let hint = "write three numbers, as in `1.2.0`, with no `v`";
                findings.push(csv.site.finding(
                    Code::InvalidChannels,
                    at!["spec", "version"],
                    message,
                    hint,
                ));
            }
        }
    }
    let release = |bundle: &Surveyed<'_>| {
        semver::Prerelease::new(&bundle.csv.release)
            .ok()
            .filter(|it| !it.is_empty())
    };
    ranked.sort_by_cached_key(|(version, bundle)| (version.clone(), release(bundle)));
    ranked
}

/// For linking by version, which needs versions that differ in more than their build metadata.
pub fn distinct<'a>(
    members: &[&'a Ranked<'a>],
    findings: &mut Findings,
) -> Vec<(&'a Version, &'a Entry)> {
    for pair in members
        .windows(2)
        .filter(|pair| pair[0].0.cmp_precedence(&pair[1].0).is_eq())
    {
        report_tie(pair[0].1, pair[1].1, findings);
    }
    members
        .iter()
        .map(|(version, bundle)| (version, &bundle.csv.entry))
        .collect()
}

fn report_tie(first: &Surveyed<'_>, second: &Surveyed<'_>, findings: &mut Findings) {
    let (a, b) = (
        Quoted(&first.csv.entry.name),
        Quoted(&second.csv.entry.name),
    );
    let message = format!("{a} and {b} have the same version, so neither comes first");
    let finding = second.csv.site.finding(
        Code::InvalidChannels,
        at!["spec", "version"],
        message,
        "raise the version of one",
    );
    findings.push(finding.beside(first.csv.site.origin));
}

/// `reported` is the bundles whose `replaces` has a finding already.
fn by_replaces(
    channel: &str,
    members: &[&Ranked<'_>],
    by_name: &HashMap<&str, &Surveyed<'_>>,
    reported: &mut HashSet<String>,
    findings: &mut Findings,
) -> Vec<Entry> {
    let [lower @ .., (version, head)] = members else {
        return Vec::new();
    };
    if let Some((_, tied)) = lower
        .last()
        .filter(|(other, it)| other == version && it.csv.release == head.csv.release)
    {
        report_tie(tied, head, findings);
    }
    let (entries, end) = linking::walk(&head.csv.entry, |name| {
        by_name.get(name).map(|bundle| &bundle.csv.entry)
    });
    match end {
        End::Cycle(last) if reported.insert(last.clone()) => {
            report_cycle(&by_name[&*last].csv, findings)
        }
        // The newest bundle by itself is what an author has after `make bundle`.
        End::Dangling(last) if reported.insert(last.clone()) => {
            let csv = &by_name[&*last].csv;
            let message = format!(
                "{} replaces {}, which is not among the bundles",
                Quoted(&last),
                Quoted(csv.entry.replaces.as_deref().unwrap_or_default())
            );
            let hint =
                "clusters that run that release still upgrade; `opm registry add` would refuse it";
            findings.push(csv.site.finding(
                Code::AbsentReplaces,
                at!["spec", "replaces"],
                message,
                hint,
            ));
        }
        _ => {}
    }
    let reached: HashSet<&str> = entries.iter().map(|entry| &*entry.name).collect();
    let stranded = lower
        .iter()
        .map(|(_, bundle)| &*bundle.csv.entry.name)
        .filter(|name| !reached.contains(name));
    if stranded.clone().next().is_some() {
        let (channel, name) = (Quoted(channel), Quoted(&head.csv.entry.name));
        let message = format!(
            "the head {name} of channel {channel} does not lead back to {}",
            listed(stranded)
        );
        let hint = "name each in the `spec.replaces` or `spec.skips` of a later bundle, or link by version with --mode semver";
        findings.push(head.csv.site.finding(
            Code::InvalidChannels,
            at!["spec", "replaces"],
            message,
            hint,
        ));
    }
    entries
}

/// That of the highest version that names one.
fn default_channel(
    rising: &[Ranked<'_>],
    channels: &[Channel],
    mode: Mode,
    findings: &mut Findings,
) -> Option<String> {
    let all = rising.iter().map(|(_, bundle)| &bundle.annotations);
    let (named, first) = (
        all.clone().rfind(|it| !it.default_channel.is_empty()),
        all.clone().next()?.channels.iter().min(),
    );
    let names = || channels.iter().map(|channel| channel.name.as_str());
    let (annotations, message) = match named {
        Some(it) if names().any(|name| name == it.default_channel) => {
            return Some(it.default_channel.clone());
        }
        None if mode != Mode::Replaces || channels.len() == 1 => return first.cloned(),
        Some(it) => (
            it,
            format!(
                "no bundle is in the default channel {}",
                Quoted(&it.default_channel)
            ),
        ),
        None => (
            all.clone().next_back()?,
            "no bundle names a default channel".to_owned(),
        ),
    };
    let hint = format!(
        "set `{}` to a channel of the package; it has {}",
        Annotations::DEFAULT_CHANNEL,
        listed(names())
    );
    // A lone bundle for a new channel rightly names a default channel that it is not in.
    let (code, message, outcome) = match (rising, first) {
        ([_], Some(first)) => (
            Code::IgnoredContent,
            format!("{message}, so {} is the default", Quoted(first)),
            Some(first.clone()),
        ),
        _ => (Code::InvalidChannels, message, None),
    };
    findings.push(
        annotations
            .site
            .finding(code, at![Annotations::DEFAULT_CHANNEL], message, hint),
    );
    outcome
}
