//! Makes channels from the heads that package manifests declare, by following the edges of CSVs.
//! Folders of package manifests and ConfigMaps are both linked in this way.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::linked_package::{LinkedPackage, channel};
use super::whole_file;
use crate::check::{Assessment, Code, Findings, at};
use crate::format::Value;
use crate::format::manifests::{ChannelHead, Csv, PackageManifest, ValueLocation};
use crate::model::Channel;
use crate::model::linking::{self, End};
use crate::model::names::{Quoted, listed};

/// Reads a CSV, or returns `None` if opm would not load it.
pub fn read_csv(
    location: ValueLocation,
    value: &Value<'_>,
    assessment: &mut Assessment,
) -> Option<Csv> {
    let findings = &mut assessment.findings;
    let errors_before = findings.errors();
    let csv = Csv::read(location, value, findings);
    csv.check_annotated_properties(Code::InvalidBundle, findings);
    csv.check_not_a_substitute(findings);
    if findings.errors() > errors_before {
        assessment.note_unreadable(csv.name());
        return None;
    }
    Some(csv)
}

/// Tells whether a CSV's bundle is small enough to read. If not, its packages are invalid.
pub fn check_size(
    bytes: usize,
    csv: &Csv,
    packages: &[Arc<LinkedPackage>],
    assessment: &mut Assessment,
) -> bool {
    let fits = whole_file::check_bundle_size(bytes, csv.location.origin, &mut assessment.findings);
    if !fits {
        for package in packages {
            assessment.mark_invalid(&package.name);
        }
    }
    fits
}

/// Returns, for each CSV, the packages whose channels reach it. A package that has an error is in
/// none of the lists.
pub fn link(
    csvs: &[Csv],
    manifests: &[PackageManifest],
    assessment: &mut Assessment,
) -> Vec<Vec<Arc<LinkedPackage>>> {
    let positions = positions_by_name(csvs, &mut assessment.findings);
    let mut packages_of_csvs = vec![Vec::new(); csvs.len()];
    for manifest in last_of_each_name(manifests, &mut assessment.findings) {
        let linker = Linker {
            manifest,
            csvs,
            positions: &positions,
            reported: HashSet::new(),
            assessment,
        };
        let Some(package) = linker.link().map(Arc::new) else {
            assessment.mark_invalid(&manifest.name);
            continue;
        };
        for member in package.bundle_names() {
            packages_of_csvs[positions[member]].push(Arc::clone(&package));
        }
    }
    // After an error, that may be the only reason why a CSV is not reached.
    if assessment.findings.errors() == 0 {
        for (csv, packages) in csvs.iter().zip(&packages_of_csvs) {
            if packages.is_empty() {
                report_unreached(csv, &mut assessment.findings);
            }
        }
    }
    packages_of_csvs
}

/// Maps each name to the position of the first CSV that has it, and reports the others.
fn positions_by_name<'a>(csvs: &'a [Csv], findings: &mut Findings) -> HashMap<&'a str, usize> {
    let mut positions = HashMap::new();
    for (position, csv) in csvs.iter().enumerate() {
        let first = *positions.entry(csv.name()).or_insert(position);
        if first != position {
            let finding = csv.location.finding(
                Code::InvalidBundle,
                at!["metadata", "name"],
                format!("more than one CSV is named {}", Quoted(csv.name())),
                "keep one, or rename one",
            );
            findings.push(finding.beside(csvs[first].location.origin));
        }
    }
    positions
}

/// Returns the manifests that count, in name order, and warns of the others.
fn last_of_each_name<'a>(
    manifests: &'a [PackageManifest],
    findings: &mut Findings,
) -> Vec<&'a PackageManifest> {
    let mut by_name = BTreeMap::new();
    for manifest in manifests {
        if let Some(earlier) = by_name.insert(&manifest.name, manifest) {
            let name = Quoted(&manifest.name);
            let finding = earlier.location.finding(
                Code::IgnoredContent,
                at!["packageName"],
                format!("this package {name} is ignored: a later one has its name"),
                "keep one of them",
            );
            findings.push(finding.beside(manifest.location.origin));
        }
    }
    by_name.into_values().collect()
}

/// Links the channels of one package.
struct Linker<'a> {
    manifest: &'a PackageManifest,
    csvs: &'a [Csv],
    positions: &'a HashMap<&'a str, usize>,
    /// These CSVs have a finding about their `replaces` already, from another channel.
    reported: HashSet<String>,
    assessment: &'a mut Assessment,
}

impl<'a> Linker<'a> {
    fn link(mut self) -> Option<LinkedPackage> {
        let manifest = self.manifest;
        let mut names = HashSet::new();
        let mut channels = Vec::new();
        for (index, declared) in manifest.channels.iter().enumerate() {
            if !names.insert(&declared.name) {
                self.report_repeated_channel(index, declared);
            } else if let Some(channel) = self.link_channel(index, declared) {
                channels.push(channel);
            }
        }
        let default_channel = self.default_channel()?;
        if channels.len() < manifest.channels.len() {
            return None;
        }
        Some(LinkedPackage {
            file: manifest.location.file(),
            name: manifest.name.clone(),
            default_channel: default_channel.to_owned(),
            channels,
            is_from_template: false,
        })
    }

    fn link_channel(&mut self, index: usize, declared: &ChannelHead) -> Option<Channel> {
        let Some(head) = self.find(&declared.current_csv) else {
            self.report_missing_head(index, declared);
            return None;
        };
        let (entries, end) = linking::walk(&head.entry, |name| Some(&self.find(name)?.entry));
        match end {
            End::Whole => {
                return Some(channel(
                    &self.manifest.name,
                    &declared.name,
                    head.name(),
                    entries,
                ));
            }
            End::Cycle(last) => {
                if self.reported.insert(last.clone()) {
                    report_cycle(self.find(&last)?, &mut self.assessment.findings);
                }
            }
            End::Dangling(last) => {
                if self.reported.insert(last.clone()) {
                    self.report_missing_replaces(self.find(&last)?);
                }
            }
        }
        None
    }

    /// An only channel is the default, whatever the manifest says.
    fn default_channel(&mut self) -> Option<&'a str> {
        let manifest = self.manifest;
        if let [only] = &manifest.channels[..] {
            return Some(&only.name);
        }
        let names = manifest
            .channels
            .iter()
            .map(|channel| channel.name.as_str());
        if names.clone().any(|name| name == manifest.default_channel) {
            return Some(&manifest.default_channel);
        }
        self.assessment.findings.push(manifest.location.finding(
            Code::InvalidChannels,
            at!["defaultChannel"],
            format!("package {} has no default channel", Quoted(&manifest.name)),
            format!(
                "set `defaultChannel` to one of its channels; it has {}",
                listed(names)
            ),
        ));
        None
    }

    fn find(&self, name: &str) -> Option<&'a Csv> {
        Some(&self.csvs[*self.positions.get(name)?])
    }

    fn report_repeated_channel(&mut self, index: usize, declared: &ChannelHead) {
        let message = format!(
            "package {} has more than one channel named {}",
            Quoted(&self.manifest.name),
            Quoted(&declared.name)
        );
        let spot = at!["channels", index, "name"];
        let finding =
            self.manifest
                .location
                .finding(Code::InvalidChannels, spot, message, "keep one");
        self.assessment.findings.push(finding);
    }

    fn report_missing_head(&mut self, index: usize, declared: &ChannelHead) {
        let head = &declared.current_csv;
        if self.assessment.unread.contains(head) {
            return;
        }
        let message = format!(
            "the head {} of channel {} of {} does not exist",
            Quoted(head),
            Quoted(&declared.name),
            Quoted(&self.manifest.name)
        );
        let findings = &mut self.assessment.findings;
        let names = self.csvs.iter().map(Csv::name);
        let hint = findings.suggest(head, names, "set `currentCSV` to the name of a CSV");
        let spot = at!["channels", index, "currentCSV"];
        findings.push(
            self.manifest
                .location
                .finding(Code::InvalidChannels, spot, message, hint),
        );
    }

    fn report_missing_replaces(&mut self, csv: &Csv) {
        let missing = csv.entry.replaces.as_deref().unwrap_or_default();
        if self.assessment.unread.contains(missing) {
            return;
        }
        let message = format!(
            "{} of package {} replaces {}, which does not exist",
            Quoted(csv.name()),
            Quoted(&self.manifest.name),
            Quoted(missing)
        );
        let findings = &mut self.assessment.findings;
        let others = self
            .csvs
            .iter()
            .map(Csv::name)
            .filter(|name| *name != csv.name());
        let hint = findings.suggest(
            missing,
            others,
            "add that CSV, or name it in `spec.skips` instead",
        );
        let spot = at!["spec", "replaces"];
        findings.push(
            csv.location
                .finding(Code::InvalidChannels, spot, message, hint),
        );
    }
}

/// Reports the CSV whose `replaces` closes a circle.
pub fn report_cycle(csv: &Csv, findings: &mut Findings) {
    let name = Quoted(csv.name());
    let replaces = Quoted(csv.entry.replaces.as_deref().unwrap_or_default());
    findings.push(csv.location.finding(
        Code::InvalidChannels,
        at!["spec", "replaces"],
        format!("`replaces` forms a cycle: {name} replaces {replaces}, which comes after it"),
        "name an older release",
    ));
}

fn report_unreached(csv: &Csv, findings: &mut Findings) {
    findings.push(csv.location.finding(
        Code::UnreachedBundle,
        at!["metadata", "name"],
        format!(
            "no channel reaches {}, so it is not served",
            Quoted(csv.name())
        ),
        "name it as a channel's `currentCSV`, or in the `spec.replaces` or `spec.skips` of a \
         later CSV",
    ));
}
