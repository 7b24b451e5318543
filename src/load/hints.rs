//! Gives the errors of broken channels hints that have been tried.
//!
//! A channel is checked as it is parsed, before the versions of its bundles are known, so the hint
//! that it gets there names no edit.

use std::collections::{BTreeMap, HashMap};

use crate::check::{Assessment, Code, Finding};
use crate::model::{Channel, Detail};
use crate::plan::{Repair, Repairer};
use crate::store::{self, Reader};

/// Findings by the name of their package, and then by that of their channel.
type ByChannel<'a> = BTreeMap<String, BTreeMap<String, Vec<&'a mut Finding>>>;

/// Replaces the hint of each error that a safe repair is found for. It reads nothing of a catalog
/// whose channels are sound.
pub fn suggest_repairs(
    reader: Reader<'_>,
    assessment: &mut Assessment,
) -> Result<(), store::Error> {
    let mut broken = ByChannel::new();
    for finding in assessment.findings.kept_errors_mut() {
        if let Some(channel) = finding.broken_channel.clone() {
            let of_package = broken.entry(channel.package).or_default();
            of_package.entry(channel.name).or_default().push(finding);
        }
    }

    for (package, by_channel) in broken {
        let contents = reader.package(&package, Detail::Graph)?;
        let bundles = contents.bundles_by_name();
        let repairer = Repairer::new(&contents.bundles, &bundles);
        let mut documents: HashMap<&str, Vec<&Channel>> = HashMap::new();
        for channel in &contents.channels {
            documents.entry(&channel.name).or_default().push(channel);
        }
        // A bundle that only seems to be missing, as its document has a fault, must not be removed.
        let is_unread =
            |name: &str| !bundles.contains_key(name) && assessment.unread.contains(name);

        for (name, findings) in by_channel {
            if let Some([channel]) = documents.get(name.as_str()).map(Vec::as_slice)
                && !channel.entries.iter().any(|entry| is_unread(&entry.name))
                && let Some(repair) = repairer.repair(channel)
            {
                for finding in findings {
                    suggest(&repair, finding);
                }
            }
        }
    }
    Ok(())
}

fn suggest(repair: &Repair, finding: &mut Finding) {
    finding.hint = if repair.removes_an_entry() {
        format!("add the missing `olm.bundle` document, or else {repair}")
    } else {
        repair.to_string()
    };
    if finding.code != Code::MissingBundle {
        finding.spot = repair.spot();
    }
}
