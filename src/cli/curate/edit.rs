//! The messages that `add`, `remove` and `deprecate` share.

use crate::check::{Finding, Severity};
use crate::cli::output::{print, tell};
use crate::curate::revision::Revision;
use crate::model::Entry;
use crate::model::names::{Plain, Quoted, listed};
use crate::publish::edit::Committed;

/// Prints the patch of a dry run.
pub fn print_patch(committed: &Committed) -> anyhow::Result<()> {
    if let Some(patch) = &committed.patch {
        print(patch.strip_suffix('\n').unwrap_or(patch))?;
    }
    Ok(())
}

/// Tells which files were written or, in a dry run, would be.
pub fn tell_files(committed: &Committed) {
    let verb = match committed.patch {
        Some(_) => "would write",
        None => "wrote",
    };
    let files = committed.files.iter().map(|file| file.to_string_lossy());
    let files = Vec::from_iter(files).join(", ");
    tell(&format!("{verb} {}", Plain(&files)));
    for file in &committed.emptied {
        let file = file.to_string_lossy();
        tell(&format!(
            "note: {} has no documents left, and you may delete it",
            Plain(&file)
        ));
    }
}

pub fn tell_findings(findings: &[Finding]) {
    for finding in findings {
        let level = match finding.code.severity() {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        tell(&format!(
            "{level}[{}]: {}\nhint: {}",
            finding.code.as_str(),
            Plain(&finding.message),
            Plain(&finding.hint)
        ));
    }
}

pub fn tell_moved_default_channel(revision: &Revision) {
    if let Some(channel) = revision.moved_default_channel() {
        tell(&format!("the default channel is now {}", Quoted(channel)));
    }
}

/// Words an entry's edges, to follow its name.
pub fn describe_edges(entry: &Entry) -> String {
    let mut edges = Vec::new();
    if let Some(name) = &entry.replaces {
        edges.push(format!("replaces {}", Quoted(name)));
    }
    if !entry.skips.is_empty() {
        let names = entry.skips.iter().map(String::as_str);
        edges.push(format!("skips {}", listed(names)));
    }
    if let Some(range) = &entry.skip_range {
        edges.push(format!("has the skipRange {}", Quoted(range)));
    }
    if edges.is_empty() {
        return "has no upgrade edges".to_owned();
    }
    edges.join("; ")
}
