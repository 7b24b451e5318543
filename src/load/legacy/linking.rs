//! From package manifests and CSVs to channels: what package-manifest folders and ConfigMaps share.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::linked::{Linked, channel};
use crate::check::{Code, Findings, at};
use crate::format::Value;
use crate::format::legacy::{Csv, PackageManifest, Site};
use crate::model::Origin;
use crate::model::linking::{self, End};
use crate::model::names::{Quoted, listed};

/// A CSV that opm would load.
pub fn read_csv(site: Site, value: &Value<'_>, findings: &mut Findings) -> Option<Csv> {
    let errors = findings.errors();
    let csv = Csv::read(site, value, findings);
    csv.check_properties(Code::InvalidBundle, findings);
    csv.refuse_substitution(findings);
    if findings.errors() > errors {
        findings.note_unread(&csv.entry.name);
        return None;
    }
    Some(csv)
}

/// For each CSV, the packages whose channels reach it. A package with an error is in none of the lists.
pub fn homes(
    csvs: &[&Csv],
    packages: &[PackageManifest],
    findings: &mut Findings,
) -> Vec<Vec<Arc<Linked>>> {
    let mut by_name: HashMap<&str, usize> = HashMap::new();
    for (index, csv) in csvs.iter().enumerate() {
        let first = *by_name.entry(&csv.entry.name).or_insert(index);
        if first != index {
            let message = format!("more than one CSV is named {}", Quoted(&csv.entry.name));
            let finding = csv.site.finding(
                Code::InvalidBundle,
                at!["metadata", "name"],
                message,
                "keep one, or rename one",
            );
            findings.push(finding.beside(csvs[first].site.origin));
        }
    }
    let mut latest: BTreeMap<&str, &PackageManifest> = BTreeMap::new();
    for package in packages {
        if let Some(earlier) = latest.insert(&package.name, package) {
            let message = format!(
                "this package {} is ignored: a later one has its name",
                Quoted(&package.name)
            );
            let finding = earlier.site.finding(
                Code::IgnoredContent,
                at!["packageName"],
                message,
                "keep one of them",
            );
            findings.push(finding.beside(package.site.origin));
        }
    }

    let mut homes = vec![Vec::new(); csvs.len()];
    for package in latest.into_values() {
        let Some(linked) = link(package, csvs, &by_name, findings).map(Arc::new) else {
            findings.blame(&package.name);
            continue;
        };
        let entries = linked.channels.iter().flat_map(|channel| &channel.entries);
        let members: HashSet<usize> = entries.map(|entry| by_name[entry.name.as_str()]).collect();
        members
            .into_iter()
            .for_each(|index| homes[index].push(Arc::clone(&linked)));
    }
    // After an error, a CSV may be unreached only for that.
    let is_sound = findings.errors() == 0;
    for (csv, _) in csvs
        .iter()
        .zip(&homes)
        .filter(|(_, homes)| is_sound && homes.is_empty())
    {
        let message = format!(
            "no channel reaches {}, so it is not served",
            Quoted(&csv.entry.name)
        );
        let hint = "name it as a channel's `currentCSV`, or in the `spec.replaces` or `spec.skips` of a later CSV";
        findings.push(csv.site.finding(
            Code::UnreachedBundle,
            at!["metadata", "name"],
            message,
            hint,
        ));
    }
    homes
}

fn link(
    package: &PackageManifest,
    csvs: &[&Csv],
    by_name: &HashMap<&str, usize>,
    findings: &mut Findings,
) -> Option<Linked> {
    let find = |name: &str| by_name.get(name).map(|&index| csvs[index]);
    let known = || csvs.iter().map(|csv| csv.entry.name.as_str());
    let (site, title) = (&package.site, Quoted(&package.name));
    let (mut channels, mut names, mut broken) = (Vec::new(), HashSet::new(), HashSet::new());
    for (index, (name, head)) in package.channels.iter().enumerate() {
        if !names.insert(name) {
            let message = format!(
                "package {title} has more than one channel named {}",
                Quoted(name)
            );
            findings.push(site.finding(
                Code::InvalidChannels,
                at!["channels", index, "name"],
                message,
                "keep one",
            ));
            continue;
        }
        let Some(first) = find(head) else {
            if !findings.may_be_unread(head) {
                let message = format!(
                    "the head {} of channel {} of {title} does not exist",
                    Quoted(head),
                    Quoted(name)
                );
                let hint = findings.suggest(head, known(), "set `currentCSV` to the name of a CSV");
                findings.push(site.finding(
                    Code::InvalidChannels,
                    at!["channels", index, "currentCSV"],
                    message,
                    hint,
                ));
            }
            continue;
        };
        match linking::walk(&first.entry, |name| find(name).map(|csv| &csv.entry)) {
            (entries, End::Whole) => channels.push(channel(&package.name, name, head, entries)),
            (_, End::Cycle(last)) if broken.insert(last.clone()) => {
                report_cycle(find(&last)?, findings)
            }
            (_, End::Dangling(last)) if broken.insert(last.clone()) => {
                let csv = find(&last)?;
                let absent = csv.entry.replaces.as_deref()?;
                if !findings.may_be_unread(absent) {
                    let message = format!(
                        "{} of package {title} replaces {}, which does not exist",
                        Quoted(&last),
                        Quoted(absent)
                    );
                    let hint = findings.suggest(
                        absent,
                        known().filter(|name| *name != last),
                        "add that CSV, or name it in `spec.skips` instead",
                    );
                    findings.push(csv.site.finding(
                        Code::InvalidChannels,
                        at!["spec", "replaces"],
                        message,
                        hint,
                    ));
                }
            }
            _ => {}
        }
    }
    let default_channel = match &package.channels[..] {
        [(only, _)] => only,
        _ if names.contains(&package.default_channel) => &package.default_channel,
        all => {
            let message = format!("package {title} has no default channel");
            let hint = format!(
                "set `defaultChannel` to one of its channels; it has {}",
                listed(all.iter().map(|(name, _)| &**name))
            );
            findings.push(site.finding(
                Code::InvalidChannels,
                at!["defaultChannel"],
                message,
                hint,
            ));
            return None;
        }
    };
    (channels.len() == package.channels.len()).then(|| Linked {
        origin: Origin::file(site.origin.file),
        name: package.name.clone(),
        default_channel: default_channel.clone(),
        channels,
        is_from_template: false,
    })
}

pub fn report_cycle(last: &Csv, findings: &mut Findings) {
    let (name, replaces) = (
        Quoted(&last.entry.name),
        Quoted(last.entry.replaces.as_deref().unwrap_or_default()),
    );
    let message =
        format!("`replaces` runs in a circle: {name} replaces {replaces}, which comes after it");
    findings.push(last.site.finding(
        Code::InvalidChannels,
        at!["spec", "replaces"],
        message,
        "name an older release",
    ));
}
