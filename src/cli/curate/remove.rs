//! The flags and the messages of `opshelf remove`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::edit::{
    describe_edges, print_patch, tell_files, tell_findings, tell_moved_default_channel,
};
use crate::cli::output::tell;
use crate::cli::sources::SourceFlags;
use crate::curate;
use crate::curate::remove::Stranded;
use crate::model::names::{Quoted, did_you_mean, listed};
use crate::publish::edit;
use crate::publish::remove::{self, Outcome, Removal};

/// Remove a release from a catalog folder or a template, without breaking upgrades
///
/// The release that replaced it takes over its upgrade edges, and skips it. Nothing is written
/// unless the package is valid without it. Other documents, and their comments, stay as they are.
#[derive(Args)]
pub struct Remove {
    /// The name of the bundle
    bundle: String,
    /// The catalog folder, or a basic or semver template
    #[arg(long, value_name = "PATH")]
    from: PathBuf,
    /// Remove it from this channel only, or this tier of a semver template. May be repeated
    #[arg(long = "channel", value_name = "CHANNEL")]
    channels: Vec<String>,
    /// Its package, if several have a bundle of that name
    #[arg(long, value_name = "PACKAGE")]
    package: Option<String>,
    /// Remove it even if some clusters can then no longer upgrade, such as those that run a removed
    /// channel head
    #[arg(long)]
    force: bool,
    /// Print the change as a patch, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Remove {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let request = remove::Request {
            bundle: self.bundle,
            package: self.package,
            catalog: self.from,
            channels: self.channels,
            force: self.force,
            options: self.flags.to_request(&[])?,
            dry_run: self.dry_run,
        };
        let bundle = Quoted(&request.bundle);
        let catalog = request.catalog.display();
        match remove::run(&request).map_err(report_error)? {
            Outcome::Absent(unknown) => {
                tell(&format!("{bundle} is not in {catalog}: nothing to change"));
                if !unknown.is_former_release
                    && let Some(question) = did_you_mean(unknown.suggestion.as_deref())
                {
                    tell(&format!("hint: {question}"));
                }
            }
            Outcome::Removed(removal) if removal.committed.files.is_empty() => {
                let channels = listed(request.channels.iter().map(String::as_str));
                tell(&format!("{bundle} is not in {channels}: nothing to change"));
            }
            Outcome::Removed(removal) => report(&request.bundle, &removal)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// Prints the details that an error carries, and returns the error to end with.
fn report_error(error: remove::Error) -> anyhow::Error {
    match &error {
        remove::Error::Rule(curate::remove::Error::Invalid(invalid)) => {
            tell_findings(&invalid.errors);
        }
        remove::Error::WouldStrand { stranded, .. }
        | remove::Error::WouldStrandInSemver(stranded) => tell_stranded(stranded),
        _ => {}
    }
    match error {
        // A failed load is recognised by its type, and printed with its findings.
        remove::Error::Edit(edit::Error::Load(cause)) => cause.into(),
        other => other.into(),
    }
}

fn report(bundle: &str, removal: &Removal) -> anyhow::Result<()> {
    let revision = &removal.revision;
    tell_findings(&revision.warnings);
    tell_stranded(&removal.stranded);
    for dependent in &removal.dependents {
        tell(&format!(
            "warning: the catalog no longer has {}, which is needed by {}",
            dependent.requirement,
            listed(dependent.bundles.iter().map(String::as_str))
        ));
    }
    print_patch(&removal.committed)?;

    let changed_entries = revision.changed_entries();
    let changed_by_channel: HashMap<&str, _> = changed_entries
        .chunk_by(|a, b| a.0 == b.0)
        .map(|entries| (entries[0].0, entries))
        .collect();
    let new_channels = revision.after.channels_by_name();
    for old in &revision.before.channels {
        let name = Quoted(&old.name);
        match new_channels.get(old.name.as_str()) {
            None => tell(&format!(
                "channel {name} is removed, because it has no other release"
            )),
            Some(new) if new.entries == old.entries => {}
            Some(_) => tell(&format!("channel {name}: {} is removed", Quoted(bundle))),
        }
        for (_, entry) in changed_by_channel
            .get(old.name.as_str())
            .copied()
            .unwrap_or_default()
        {
            let edges = describe_edges(entry);
            tell(&format!("  {} now {edges}", Quoted(&entry.name)));
        }
    }
    tell_moved_default_channel(revision);
    if !revision.after.exists() {
        let package = Quoted(&revision.before.name);
        tell(&format!(
            "package {package} is removed, because it has no other release"
        ));
    } else if revision.after.bundle(bundle).is_none() {
        tell(&format!("{} is removed from the catalog", Quoted(bundle)));
    }
    tell_files(&removal.committed);
    Ok(())
}

fn tell_stranded(stranded: &[Stranded]) {
    for Stranded { channel, bundles } in stranded {
        tell(&format!(
            "warning: in channel {}, nothing would upgrade {} to the head",
            Quoted(channel),
            listed(bundles.iter().map(String::as_str))
        ));
    }
}
