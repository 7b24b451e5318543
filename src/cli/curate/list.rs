//! `opshelf list`.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use serde::Serialize;

use super::common::{PackagesView, UNKNOWN_HEAD, head_cell, inspect, name_cell};
use super::list_olm_v1;
use crate::cli::output::{Output, print, print_json, tell};
use crate::cli::sources::SourceFlags;
use crate::cli::table::Column::{Fixed, Flexible};
use crate::cli::table::{table, terminal_width, truncate};
use crate::curate::{
    self, BundleListingView, ChannelListingView, PackageHeaderView, PackageListingView,
    PackageSummaryView,
};
use crate::model::names::{Plain, counted};
use crate::store::Snapshot;

/// List the packages of a catalog, or the channels and versions of one package
#[derive(Args)]
pub struct List {
    /// The catalog. It does not have to be valid
    source: PathBuf,
    /// The package to list in full
    package: Option<String>,
    /// List only this channel, with the upgrade edges of each entry
    #[arg(long, requires = "package")]
    channel: Option<String>,
    /// Show whether OLM v1 would install the head of the default channel, or of --channel
    #[arg(long)]
    olm_v1: bool,
    /// The format of the list
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,
    #[command(flatten)]
    flags: SourceFlags,
}

impl List {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let snapshot = inspect(&self.flags, &self.source)?;
        match &self.package {
            Some(package) => self.print_package(&snapshot, package)?,
            None if self.olm_v1 => {
                let packages = curate::list_packages_with_support(&snapshot)?;
                self.print_packages(&packages, list_olm_v1::packages_text)?;
            }
            None => self.print_packages(&curate::list_packages(&snapshot)?, packages_table)?,
        }
        Ok(ExitCode::SUCCESS)
    }

    fn print_packages<T: Serialize>(
        &self,
        packages: &[T],
        to_text: fn(&[T]) -> String,
    ) -> anyhow::Result<()> {
        match self.output {
            Output::Json => print_json(&PackagesView { packages })?,
            Output::Text if packages.is_empty() => tell("the catalog has no packages"),
            Output::Text => print(&to_text(packages))?,
        }
        Ok(())
    }

    fn print_package(&self, snapshot: &Snapshot, package: &str) -> anyhow::Result<()> {
        let listing = curate::list_package(snapshot, package, self.channel.as_deref())?;
        match (self.output, self.olm_v1) {
            (Output::Json, false) => print_json(&listing)?,
            (Output::Text, false) => print(&self.package_text(&listing))?,
            (Output::Json, true) => print_json(&curate::add_support(snapshot, listing)?)?,
            (Output::Text, true) => {
                let judged = curate::add_support(snapshot, listing)?;
                let verdict = list_olm_v1::package_text(&judged.olm_v1);
                let listing = self.package_text(&judged.package);
                print(&format!("{listing}\n\n{verdict}"))?;
            }
        }
        Ok(())
    }

    fn package_text(&self, listing: &PackageListingView) -> String {
        let releases = match self.channel {
            Some(_) => entries_table(listing),
            None => bundles_table(listing),
        };
        let mut sections = vec![
            heading(&listing.header),
            channels_table(listing),
            releases,
            deprecation_notices(listing),
        ];
        sections.retain(|section| !section.is_empty());
        sections.join("\n\n")
    }
}

fn packages_table(packages: &[PackageSummaryView]) -> String {
    let columns = [
        Fixed("PACKAGE"),
        Fixed("HEAD"),
        Flexible("DISPLAY NAME"),
        Flexible("DEFAULT"),
        Flexible("CONTENTS"),
    ];
    let rows = packages.iter().map(|package| {
        let header = &package.header;
        let bundles = counted(package.bundles, "bundle");
        let channels = counted(package.channels.len(), "channel");
        [
            name_cell(header),
            head_cell(header),
            header.display_name.clone(),
            header.default_channel.clone(),
            format!("{bundles} in {channels}"),
        ]
    });
    table(columns, rows)
}

fn heading(header: &PackageHeaderView) -> String {
    let mut title = name_cell(header);
    if !header.display_name.is_empty() {
        title += &format!(": {}", header.display_name);
    }
    if !header.provider.is_empty() {
        title += &format!(", by {}", header.provider);
    }
    let width = terminal_width();
    let lines = [&title, &header.summary].map(|line| truncate(&Plain(line).to_string(), width));
    lines.join("\n").trim_end().to_owned()
}

fn channels_table(listing: &PackageListingView) -> String {
    let columns = [
        Fixed("CHANNEL"),
        Fixed("HEAD"),
        Fixed("ENTRIES"),
        Fixed("NOTES"),
    ];
    let rows = listing.channels.iter().map(|channel| {
        let head_count = channel.heads.len();
        let notes = notes_cell(&[
            (channel.is_default, "default"),
            (channel.deprecation.is_some(), "deprecated"),
            (head_count == 0, "no head"),
            (head_count > 1, &counted(head_count, "head")),
        ]);
        [
            channel.name.clone(),
            channel_head(channel).to_owned(),
            channel.entries.len().to_string(),
            notes,
        ]
    });
    table(columns, rows)
}

fn channel_head(channel: &ChannelListingView) -> &str {
    let mut heads = channel.entries.iter().filter(|entry| entry.is_head);
    match (heads.next(), heads.next()) {
        (Some(head), None) => head.version.as_ref().unwrap_or(&head.bundle),
        _ => UNKNOWN_HEAD,
    }
}

fn bundles_table(listing: &PackageListingView) -> String {
    let mut heads = HashSet::new();
    for channel in &listing.channels {
        for head in &channel.heads {
            heads.insert((channel.name.as_str(), head.as_str()));
        }
    }
    let columns = [
        Fixed("VERSION"),
        Fixed("BUNDLE"),
        Flexible("CHANNELS"),
        Fixed("NOTES"),
    ];
    let rows = listing.bundles.iter().map(|bundle| {
        let notes = notes_cell(&[
            (bundle.deprecation.is_some(), "deprecated"),
            (bundle.channels.is_empty(), "in no channel"),
        ]);
        [
            bundle.version.clone().unwrap_or_default(),
            bundle.name.clone(),
            channels_cell(bundle, &heads),
            notes,
        ]
    });
    table(columns, rows)
}

/// Lists a bundle's channels, first those that it heads. `heads` pairs each channel with its head.
fn channels_cell(bundle: &BundleListingView, heads: &HashSet<(&str, &str)>) -> String {
    let mut headed = Vec::new();
    let mut others = Vec::new();
    for channel in &bundle.channels {
        if heads.contains(&(channel.as_str(), bundle.name.as_str())) {
            headed.push(format!("{channel} (head)"));
        } else {
            others.push(channel.clone());
        }
    }
    [headed, others].concat().join(", ")
}

fn entries_table(listing: &PackageListingView) -> String {
    // A version is shorter than a name, so it stands for the bundle wherever there is one.
    let mut labels = HashMap::new();
    for bundle in &listing.bundles {
        labels.insert(
            &bundle.name,
            bundle.version.as_ref().unwrap_or(&bundle.name),
        );
    }
    let label = |name| labels.get(name).copied().unwrap_or(name).clone();

    let columns = [
        Fixed("VERSION"),
        Flexible("REPLACES"),
        Flexible("SKIPS"),
        Flexible("SKIP RANGE"),
        Fixed("NOTES"),
    ];
    let entries = listing.channels.iter().flat_map(|channel| &channel.entries);
    let rows = entries.map(|entry| {
        let skips: Vec<String> = entry.skips.iter().map(label).collect();
        let notes = notes_cell(&[
            (entry.is_head, "head"),
            (entry.deprecation.is_some(), "deprecated"),
            (!labels.contains_key(&entry.bundle), "no bundle"),
        ]);
        [
            label(&entry.bundle),
            entry.replaces.as_ref().map(label).unwrap_or_default(),
            skips.join(", "),
            entry.skip_range.clone().unwrap_or_default(),
            notes,
        ]
    });
    table(columns, rows)
}

/// Joins the notes whose condition holds.
fn notes_cell(notes: &[(bool, &str)]) -> String {
    let applicable = notes.iter().filter(|(applies, _)| *applies);
    let texts: Vec<&str> = applicable.map(|(_, note)| *note).collect();
    texts.join(", ")
}

fn deprecation_notices(listing: &PackageListingView) -> String {
    let mut lines = Vec::new();
    if let Some(message) = &listing.header.deprecation {
        lines.push(deprecation_line("package", &listing.header.name, message));
    }
    for channel in &listing.channels {
        if let Some(message) = &channel.deprecation {
            lines.push(deprecation_line("channel", &channel.name, message));
        }
    }
    for bundle in &listing.bundles {
        if let Some(message) = &bundle.deprecation {
            lines.push(deprecation_line("bundle", &bundle.name, message));
        }
    }
    lines.join("\n")
}

fn deprecation_line(noun: &str, name: &str, message: &str) -> String {
    let words: Vec<&str> = message.split_whitespace().collect();
    let message = words.join(" ");
    format!("{noun} {} is deprecated: {}", Plain(name), Plain(&message))
}
