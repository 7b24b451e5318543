//! A package before and after an edit, with the proof that the edit leaves it valid.

use std::collections::HashSet;

use crate::check::{self, Finding, Findings, Severity};
use crate::model::names::Quoted;
use crate::model::{Channel, Entry, PackageContents};
use crate::plan::PackageView;
use crate::plan::audit::check_upgrades;

/// A change to a package, whose result is valid.
#[derive(Debug)]
pub struct Revision {
    pub before: PackageContents,
    /// The package does not exist in this one if its last bundle is gone.
    pub after: PackageContents,
    /// The warnings that the package did not have before.
    pub warnings: Vec<Finding>,
}

/// An edit would leave a package with errors.
#[derive(Debug, thiserror::Error)]
#[error("nothing was written, because {} would not be valid", Quoted(.package))]
pub struct Invalid {
    pub package: String,
    pub errors: Vec<Finding>,
}

impl Revision {
    /// Checks the result of an edit. `findings` holds what is known of its new documents.
    pub fn new(
        before: &PackageContents,
        after: PackageContents,
        mut findings: Findings,
    ) -> Result<Self, Invalid> {
        findings.append(check_package(&after));
        if findings.errors() > 0 {
            let is_error = |finding: &&Finding| finding.code.severity() == Severity::Error;
            return Err(Invalid {
                package: after.name,
                errors: findings.kept().iter().filter(is_error).cloned().collect(),
            });
        }
        Ok(Self {
            warnings: new_findings(&findings, &check_package(before)),
            before: before.clone(),
            after,
        })
    }

    /// Returns each entry that is new or has other edges, with the name of its channel.
    pub fn changed_entries(&self) -> Vec<(&str, &Entry)> {
        let mut changed = Vec::new();
        let old_channels = self.before.channels_by_name();
        for channel in &self.after.channels {
            let old = old_channels.get(channel.name.as_str());
            let old_entries: HashSet<&Entry> = old.iter().flat_map(|old| &old.entries).collect();
            let entries = channel
                .entries
                .iter()
                .filter(|&entry| !old_entries.contains(entry));
            changed.extend(entries.map(|entry| (channel.name.as_str(), entry)));
        }
        changed
    }

    pub fn removed_channels(&self) -> impl Iterator<Item = &Channel> {
        let channels = self.before.channels.iter();
        let remaining = self.after.channels_by_name();
        channels.filter(move |channel| !remaining.contains_key(channel.name.as_str()))
    }

    /// Returns the default channel if the package had another before.
    pub fn moved_default_channel(&self) -> Option<&str> {
        let old = self.before.default_channel()?;
        self.after.default_channel().filter(|&new| new != old)
    }
}

/// Applies the rules of a package and of its channels, and looks for stuck or downgraded releases.
fn check_package(package: &PackageContents) -> Findings {
    let mut findings = Findings::default();
    if !package.exists() {
        return findings;
    }
    for channel in &package.channels {
        check::channel(channel, &mut findings);
    }
    check::package(package, std::slice::from_ref(&package.name), &mut findings);
    if findings.errors() == 0 {
        let view = PackageView::new(package.clone());
        check_upgrades(&view, &package.channels, &mut findings);
    }
    findings
}

fn new_findings(after: &Findings, before: &Findings) -> Vec<Finding> {
    let known: HashSet<&String> = before.kept().iter().map(|old| &old.message).collect();
    let is_new = |finding: &&Finding| !known.contains(&finding.message);
    after.kept().iter().filter(is_new).cloned().collect()
}
