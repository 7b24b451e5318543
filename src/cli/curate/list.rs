//! `opshelf list`.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use super::table::Column::{Prose, Whole};
use super::table::{cut, table, width};
use super::{Packages, SourceFlags, inspect, print_json};
use crate::cli::{Output, print, tell};
use crate::curate::{About, Listing, Summary, Unknown};
use crate::model::names::{Plain, counted};

/// List the packages of a catalog, or the channels and versions of one package
#[derive(Args)]
pub struct List {
    /// The catalog, which need not be valid
    source: PathBuf,
    /// The package to list in full
    package: Option<String>,
    /// List only this channel, with the edges of each entry
    #[arg(long, requires = "package")]
    channel: Option<String>,
    /// The format of the list
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,
    #[command(flatten)]
    flags: SourceFlags,
}

impl List {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let snapshot = inspect(&self.flags, &self.source)?;
        let Some(package) = &self.package else {
            let packages = snapshot.read(|reader| reader.summaries())?;
            match self.output {
                Output::Json => print_json(&Packages {
                    packages: &packages,
                })?,
                Output::Text if packages.is_empty() => tell("the catalog has no packages"),
                Output::Text => print(&packages_table(&packages))?,
            }
            return Ok(ExitCode::SUCCESS);
        };

        let mut listing = snapshot.read(|reader| reader.package_listing(package))??;
        if let Some(wanted) = &self.channel {
            let names = listing.channels.iter().map(|channel| channel.name.as_str());
            if !names.clone().any(|name| name == wanted) {
                return Err(Unknown::part(package, "channel", wanted, names).into());
            }
            listing.channels.retain(|channel| channel.name == *wanted);
            listing
                .bundles
                .retain(|bundle| bundle.channels.contains(wanted));
        }
        match self.output {
            Output::Json => print_json(&listing)?,
            Output::Text => {
                let bundles = if self.channel.is_some() {
                    entries_table(&listing)
                } else {
                    bundles_table(&listing)
                };
                let mut parts = vec![
                    heading(&listing.about),
                    channels_table(&listing),
                    bundles,
                    deprecations(&listing),
                ];
                parts.retain(|part| !part.is_empty());
                print(&parts.join("\n\n"))?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn packages_table(packages: &[Summary]) -> String {
    let columns = [
        Whole("PACKAGE"),
        Whole("HEAD"),
        Prose("DISPLAY NAME"),
        Prose("DEFAULT"),
        Prose("HOLDS"),
    ];
    let row = |Summary {
                   about,
                   channels,
                   bundles,
                   ..
               }: &Summary| {
        let holds = format!(
            "{} in {}",
            counted(*bundles, "bundle"),
            counted(channels.len(), "channel")
        );
        [
            name_cell(about),
            head_cell(about),
            about.display_name.clone(),
            about.default_channel.clone(),
            holds,
        ]
    };
    table(columns, packages.iter().map(row))
}

pub(super) fn name_cell(about: &About) -> String {
    format!(
        "{}{}",
        about.name,
        if about.deprecation.is_some() {
            " (deprecated)"
        } else {
            ""
        }
    )
}

pub(super) fn head_cell(about: &About) -> String {
    about
        .version
        .as_ref()
        .or(about.head.as_ref())
        .map_or_else(|| "?".to_owned(), String::clone)
}

fn heading(about: &About) -> String {
    let mut title = name_cell(about);
    for (joiner, text) in [(": ", &about.display_name), (", by ", &about.provider)] {
        if !text.is_empty() {
            title = title + joiner + text;
        }
    }
    let lines = [&title, &about.summary].map(|line| cut(&Plain(line).to_string(), width()));
    lines.join("\n").trim_end().to_owned()
}

fn notes<const N: usize>(notes: [(bool, &str); N]) -> String {
    notes
        .iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, note)| *note)
        .collect::<Vec<_>>()
        .join(", ")
}

fn channels_table(listing: &Listing) -> String {
    let rows = listing.channels.iter().map(|channel| {
        let head = match channel
            .entries
            .iter()
            .filter(|entry| entry.is_head)
            .collect::<Vec<_>>()[..]
        {
            [head] => head.version.clone().unwrap_or_else(|| head.bundle.clone()),
            _ => "?".to_owned(),
        };
        let notes = notes([
            (channel.is_default, "default"),
            (channel.deprecation.is_some(), "deprecated"),
            (channel.heads.is_empty(), "no head"),
            (
                channel.heads.len() > 1,
                &counted(channel.heads.len(), "head"),
            ),
        ]);
        [
            channel.name.clone(),
            head,
            channel.entries.len().to_string(),
            notes,
        ]
    });
    table(
        [
            Whole("CHANNEL"),
            Whole("HEAD"),
            Whole("ENTRIES"),
            Whole("NOTES"),
        ],
        rows,
    )
}

fn bundles_table(listing: &Listing) -> String {
    let heads: HashSet<_> = listing
        .channels
        .iter()
        .flat_map(|channel| channel.heads.iter().map(|head| (&channel.name, head)))
        .collect();
    let rows = listing.bundles.iter().map(|bundle| {
        let is_head = |channel: &String| heads.contains(&(channel, &bundle.name));
        let mut channels: Vec<(bool, &String)> = bundle
            .channels
            .iter()
            .map(|name| (!is_head(name), name))
            .collect();
        channels.sort_by_key(|&(is_below_head, _)| is_below_head);
        let channels: Vec<String> = channels
            .iter()
            .map(|&(is_below, name)| format!("{name}{}", if is_below { "" } else { " (head)" }))
            .collect();
        let notes = notes([
            (bundle.deprecation.is_some(), "deprecated"),
            (channels.is_empty(), "in no channel"),
        ]);
        [
            bundle.version.clone().unwrap_or_default(),
            bundle.name.clone(),
            channels.join(", "),
            notes,
        ]
    });
    table(
        [
            Whole("VERSION"),
            Whole("BUNDLE"),
            Prose("CHANNELS"),
            Whole("NOTES"),
        ],
        rows,
    )
}

fn entries_table(listing: &Listing) -> String {
    let versions: HashMap<_, _> = listing
        .bundles
        .iter()
        .map(|bundle| {
            (
                &bundle.name,
                bundle.version.as_ref().unwrap_or(&bundle.name),
            )
        })
        .collect();
    let short = |name| versions.get(name).copied().unwrap_or(name).clone();
    let rows = listing
        .channels
        .iter()
        .flat_map(|channel| &channel.entries)
        .map(|entry| {
            [
                short(&entry.bundle),
                entry.replaces.as_ref().map(short).unwrap_or_default(),
                entry.skips.iter().map(short).collect::<Vec<_>>().join(", "),
                entry.skip_range.clone().unwrap_or_default(),
                notes([
                    (entry.is_head, "head"),
                    (entry.deprecation.is_some(), "deprecated"),
                    (!versions.contains_key(&entry.bundle), "no bundle"),
                ]),
            ]
        });
    table(
        [
            Whole("VERSION"),
            Prose("REPLACES"),
            Prose("SKIPS"),
            Prose("SKIP RANGE"),
            Whole("NOTES"),
        ],
        rows,
    )
}

fn deprecations(listing: &Listing) -> String {
    let package = [("package", &listing.about.name, &listing.about.deprecation)];
    let channels = listing
        .channels
        .iter()
        .map(|channel| ("channel", &channel.name, &channel.deprecation));
    let bundles = listing
        .bundles
        .iter()
        .map(|bundle| ("bundle", &bundle.name, &bundle.deprecation));
    let lines = package
        .into_iter()
        .chain(channels)
        .chain(bundles)
        .filter_map(|(noun, name, message)| {
            let message = message
                .as_ref()?
                .split_whitespace()
                .collect::<Vec<_>>()
                .join(" ");
            Some(format!(
                "{noun} {} is deprecated: {}",
                Plain(name),
                Plain(&message)
            ))
        });
    lines.collect::<Vec<_>>().join("\n")
}
