//! Makes the channels of one package from its bundles' annotations, as `opm registry add` does.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::header::BundleHeader;
use super::ranking::{self, NoVersion, RankedBundle};
use crate::check::{Code, Findings, at};
use crate::format::manifests::{Annotations, Csv};
use crate::model::linking::{self, End};
use crate::model::names::{Quoted, listed};
use crate::model::{Channel, Entry, Mode};
use crate::source::read::shared::declared_heads::report_cycle;
use crate::source::read::shared::linked_package::{LinkedPackage, channel};

/// Links a package. The head of each channel is the highest version that names it.
pub fn link(
    package: &str,
    bundles: &[BundleHeader<'_>],
    mode: Mode,
    findings: &mut Findings,
) -> Option<LinkedPackage> {
    let errors_before = findings.errors();
    let no_version = match mode {
        Mode::Replaces => NoVersion::RanksLow,
        Mode::Semver | Mode::SemverSkippatch => NoVersion::IsAnError,
    };
    let rising = ranking::rank(bundles, no_version, findings);
    let members_by_channel = group_by_channel(&rising, findings);
    if findings.errors() > errors_before {
        return None;
    }

    let mut replaces = ReplacesLinker::new(bundles);
    let mut channels = Vec::new();
    for (name, members) in &members_by_channel {
        let entries = match mode {
            Mode::Replaces => replaces.link(name, members, findings),
            Mode::Semver => linking::by_version(&ranking::distinct_versions(members, findings)),
            Mode::SemverSkippatch => {
                linking::by_minor_version(&ranking::distinct_versions(members, findings), false)
            }
        };
        let head = members.last()?.header.csv.name();
        channels.push(channel(package, name, head, entries));
    }
    Some(LinkedPackage {
        file: rising.last()?.header.annotations.location.file(),
        name: package.to_owned(),
        default_channel: default_channel(&rising, &channels, mode, findings)?,
        channels,
        is_from_template: false,
    })
}

/// Returns the bundles that name each channel, still in order, and reports one that names none.
fn group_by_channel<'a>(
    rising: &[RankedBundle<'a>],
    findings: &mut Findings,
) -> BTreeMap<&'a str, Vec<RankedBundle<'a>>> {
    let mut members: BTreeMap<&str, Vec<RankedBundle<'_>>> = BTreeMap::new();
    for bundle in rising {
        let annotations = &bundle.header.annotations;
        if annotations.channels.is_empty() {
            findings.push(annotations.location.finding(
                Code::InvalidChannels,
                at![],
                format!(
                    "bundle {} names no channel",
                    Quoted(bundle.header.csv.name())
                ),
                format!("add `{}: stable`", Annotations::CHANNELS),
            ));
        }
        for name in &annotations.channels {
            members.entry(name).or_default().push(bundle.clone());
        }
    }
    members
}

/// Links channels by the `replaces` and `skips` of their CSVs.
struct ReplacesLinker<'a> {
    csvs_by_name: HashMap<&'a str, &'a Csv>,
    /// These CSVs have a finding about their `replaces` already, from another channel.
    reported: HashSet<String>,
}

impl<'a> ReplacesLinker<'a> {
    fn new(bundles: &'a [BundleHeader<'_>]) -> Self {
        let csvs = bundles.iter().map(|bundle| &bundle.csv);
        Self {
            csvs_by_name: csvs.map(|csv| (csv.name(), csv)).collect(),
            reported: HashSet::new(),
        }
    }

    fn link(
        &mut self,
        channel: &str,
        rising: &[RankedBundle<'_>],
        findings: &mut Findings,
    ) -> Vec<Entry> {
        let Some((highest, lower)) = rising.split_last() else {
            return Vec::new();
        };
        let head = &highest.header.csv;
        if let Some(second) = lower.last()
            && second.version == highest.version
            && second.header.csv.release == head.release
        {
            ranking::report_tie(&second.header.csv, head, findings);
        }
        let (entries, end) = linking::walk(&head.entry, |name| {
            Some(&self.csvs_by_name.get(name)?.entry)
        });
        match end {
            End::Whole => {}
            End::Cycle(last) => {
                if self.reported.insert(last.clone()) {
                    report_cycle(self.csvs_by_name[last.as_str()], findings);
                }
            }
            End::Dangling(last) => {
                if self.reported.insert(last.clone()) {
                    warn_of_absent_replaces(self.csvs_by_name[last.as_str()], findings);
                }
            }
        }
        check_all_reached(channel, head, lower, &entries, findings);
        entries
    }
}

/// This is no error, because the newest bundle by itself is what an author has after `make bundle`.
fn warn_of_absent_replaces(csv: &Csv, findings: &mut Findings) {
    let name = Quoted(csv.name());
    let replaces = Quoted(csv.entry.replaces.as_deref().unwrap_or_default());
    findings.push(csv.location.finding(
        Code::AbsentReplaces,
        at!["spec", "replaces"],
        format!("{name} replaces {replaces}, which is not among the bundles"),
        "clusters that run that release still upgrade; `opm registry add` would refuse it",
    ));
}

/// Reports the bundles that name a channel, but that no edge from its head leads to.
fn check_all_reached(
    channel: &str,
    head: &Csv,
    others: &[RankedBundle<'_>],
    entries: &[Entry],
    findings: &mut Findings,
) {
    let reached: HashSet<&str> = entries.iter().map(|entry| entry.name.as_str()).collect();
    let unreached: Vec<&str> = others
        .iter()
        .map(|bundle| bundle.header.csv.name())
        .filter(|name| !reached.contains(name))
        .collect();
    if unreached.is_empty() {
        return;
    }
    let message = format!(
        "the head {} of channel {} does not lead back to {}",
        Quoted(head.name()),
        Quoted(channel),
        listed(unreached)
    );
    findings.push(head.location.finding(
        Code::InvalidChannels,
        at!["spec", "replaces"],
        message,
        "name each in the `spec.replaces` or `spec.skips` of a later bundle, or link by version \
         with --mode semver",
    ));
}

/// Returns the default channel of the highest version that names one. If none does, it is the only
/// channel or, in the semver modes, the first channel by name of the lowest version.
fn default_channel(
    rising: &[RankedBundle<'_>],
    channels: &[Channel],
    mode: Mode,
    findings: &mut Findings,
) -> Option<String> {
    let fallback = rising.first()?.header.annotations.channels.iter().min()?;
    let names = channels.iter().map(|channel| channel.name.as_str());
    // If no bundle names a default, a finding about that points at the highest.
    let deciding = rising
        .iter()
        .rfind(|bundle| bundle.header.annotations.default_channel.is_some())
        .or(rising.last())?;
    let annotations = &deciding.header.annotations;
    let problem = match &annotations.default_channel {
        Some(named) if names.clone().any(|name| name == named) => return Some(named.clone()),
        Some(named) => format!("no bundle is in the default channel {}", Quoted(named)),
        None if mode != Mode::Replaces || channels.len() == 1 => return Some(fallback.clone()),
        None => "no bundle names a default channel".to_owned(),
    };

    let spot = at![Annotations::DEFAULT_CHANNEL];
    let hint = format!(
        "set `{}` to a channel of the package; it has {}",
        Annotations::DEFAULT_CHANNEL,
        listed(names)
    );
    if rising.len() > 1 {
        findings.push(
            annotations
                .location
                .finding(Code::InvalidChannels, spot, problem, hint),
        );
        return None;
    }
    // A lone bundle for a new channel rightly names a default channel that it is not in.
    let message = format!("{problem}, so {} is the default", Quoted(fallback));
    findings.push(
        annotations
            .location
            .finding(Code::IgnoredContent, spot, message, hint),
    );
    Some(fallback.clone())
}
