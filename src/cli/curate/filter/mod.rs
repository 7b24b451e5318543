//! `opshelf filter`.

mod destination;
mod imageset;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};
use serde_json::Value;

use self::destination::Destination;
use super::{SourceFlags, document, inspect, print_json};
use crate::cli::{Output, print, tell};
use crate::curate::filter::{Filtered, Installed, Keep, Kept, Selection, filter};
use crate::format::write::{Style, Syntax};
use crate::load::{self, render};
use crate::model::names::{Plain, Quoted, counted, listed};
use crate::model::schema;
use crate::store::browsing::Header;
use crate::store::{self, Snapshot};

/// Write a smaller catalog that is valid and installable
///
/// Beside what is selected, it keeps what joins that to the head of its channel and what it requires, and says why.
#[derive(Args)]
#[command(group(ArgGroup::new("selection").required(true).multiple(true)))]
pub struct Filter {
    /// The catalog to select from
    source: PathBuf,
    /// What to keep, such as etcd, etcd/stable, 'etcd@>=0.9.2' or etcd@head. May be repeated
    #[arg(long, value_name = "PACKAGE[/CHANNEL][@RANGE]", group = "selection")]
    keep: Vec<Keep>,
    /// Keep what the `operators` of this oc-mirror ImageSetConfiguration select
    #[arg(long, value_name = "FILE", group = "selection")]
    imageset: Option<PathBuf>,
    /// Which `catalog` of the ImageSetConfiguration the source is, if it has several
    #[arg(long, value_name = "REF", requires = "imageset")]
    imageset_catalog: Option<String>,
    /// Of this package, keep only the shortest upgrade path from this version or bundle. May be repeated
    #[arg(long, value_name = "PACKAGE[/CHANNEL]@INSTALLED", group = "selection")]
    from: Vec<Installed>,
    /// The folder to write, which must be new or empty
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// Replace the catalog in that folder. A folder that holds anything else is still left alone
    #[arg(long)]
    force: bool,
    /// The format of the files
    #[arg(long, value_enum, default_value_t)]
    syntax: Syntax,
    /// The format of the report
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Filter {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut selection = match &self.imageset {
            Some(file) => imageset::read(file, self.imageset_catalog.as_deref(), &self.source)?,
            None => Selection::default(),
        };
        selection.keeps.extend(self.keep);
        selection.installed = self.from;
        let destination = Destination::check(&self.to, self.force)?;
        let snapshot = inspect(&self.flags, &self.source)?;
        let filtered = filter(&snapshot, &selection)?;

        let documents = documents(&snapshot, &filtered)?;
        destination.fill(|draft| {
            render::to_draft(
                documents,
                Style {
                    syntax: self.syntax,
                    ..Style::default()
                },
                draft,
                &self.to,
            )?;
            let mut report = load::validate(&load::Request {
                sources: vec![draft.to_owned()],
                ..Default::default()
            })?;
            if report.errors == 0 {
                return Ok(());
            }
            for finding in &mut report.findings {
                finding.file = finding
                    .file
                    .replacen(&*draft.to_string_lossy(), "(the result)", 1);
            }
            tell("nothing is written, since what was selected has errors in the source:\n");
            Err(load::Error::Invalid(report).into())
        })?;

        match self.output {
            Output::Json => print_json(&filtered)?,
            Output::Text => print(&report(&filtered))?,
        }
        warn_of_uninstallable(&filtered);
        let bundles = counted(
            filtered
                .packages
                .iter()
                .map(|package| package.bundles.len())
                .sum(),
            "bundle",
        );
        tell(&format!(
            "wrote {} and {bundles} to {}",
            counted(filtered.packages.len(), "package"),
            self.to.display()
        ));
        Ok(ExitCode::SUCCESS)
    }
}

/// The documents of the result, each read when it is asked for. Custom ones stay with their package, and those of no
/// package stay too.
fn documents(
    snapshot: &Snapshot,
    filtered: &Filtered,
) -> Result<impl Iterator<Item = Result<Vec<u8>, store::Error>> + Send, store::Error> {
    let packages: HashMap<&str, &Kept> = filtered
        .packages
        .iter()
        .map(|package| (&*package.name, package))
        .collect();
    let document = move |header: &Header| {
        let json = || snapshot.read(|reader| reader.json_of(header));
        let kept = match (packages.get(&*header.package), &*header.schema) {
            (Some(kept), schema::BUNDLE) => {
                return kept.bundles.contains(&header.name).then(json).transpose();
            }
            (Some(kept), schema::CHANNEL) if !kept.channels.contains_key(&header.name) => {
                return Ok(None);
            }
            (Some(kept), schema::PACKAGE | schema::CHANNEL | schema::DEPRECATIONS) => kept,
            (Some(_), _) => return json().map(Some),
            (None, custom) => {
                return (header.package.is_empty() && !schema::ALL.contains(&custom))
                    .then(json)
                    .transpose();
            }
        };
        let document = serde_json::from_slice(&json()?)
            .map_err(|error| store::Error::Document(error.to_string()))?;
        Ok(narrow(document, header, kept).map(|document| document.to_string().into_bytes()))
    };
    Ok(snapshot
        .read(|reader| reader.headers())?
        .into_iter()
        .filter_map(move |header| document(&header).transpose()))
}

/// `None` if nothing is left of it.
fn narrow(mut value: Value, header: &Header, kept: &Kept) -> Option<Value> {
    match &*header.schema {
        schema::PACKAGE => document::set(
            &mut value,
            "defaultChannel",
            kept.default_channel.clone().into(),
        ),
        schema::CHANNEL => {
            let mut wanted: HashMap<_, _> = kept.channels[&header.name]
                .iter()
                .map(|it| (it.name.clone(), it))
                .collect();
            let entries = document::entries(&mut value)?;
            let in_source_order = entries
                .iter_mut()
                .filter_map(|entry| wanted.remove(&document::text(entry, "name")));
            *entries = in_source_order.map(document::entry).collect();
        }
        _ => {
            let entries = document::entries(&mut value)?;
            entries.retain_mut(|entry| {
                let Some(subject) = document::field(entry, "reference") else {
                    return true;
                };
                match (
                    &*document::text(subject, "schema"),
                    document::text(subject, "name"),
                ) {
                    (schema::CHANNEL, name) => kept.channels.contains_key(&name),
                    (schema::BUNDLE, name) => kept.bundles.contains(&name),
                    _ => true,
                }
            });
            entries.first()?;
        }
    }
    Some(value)
}

fn report(filtered: &Filtered) -> String {
    let mut lines = Vec::new();
    for package in &filtered.packages {
        let (bundles, channels) = (
            counted(package.bundles.len(), "bundle"),
            package.channels.keys(),
        );
        lines.push(format!(
            "{}: {bundles} in {}",
            Plain(&package.name),
            listed(channels.map(String::as_str))
        ));
        if let Some(former) = &package.former_default_channel {
            lines.push(format!(
                "  the default channel is {}, not {}",
                Quoted(&package.default_channel),
                Quoted(former)
            ));
        }
        for added in filtered
            .additions
            .iter()
            .filter(|addition| addition.package == package.name)
        {
            lines.push(format!(
                "  added {} to {}: {}",
                Quoted(&added.bundle),
                Quoted(&added.channel),
                Plain(&added.reason)
            ));
        }
    }
    lines.join("\n")
}

fn warn_of_uninstallable(filtered: &Filtered) {
    for of_package in filtered
        .uninstallable
        .chunk_by(|a, b| a.package == b.package)
    {
        let bundles = listed(of_package.iter().map(|it| it.bundle.as_str()));
        tell(&format!(
            "warning: OLM cannot install {bundles} from the source either, without another catalog:"
        ));
        of_package[of_package.len() - 1]
            .causes
            .iter()
            .for_each(|cause| tell(&format!("  {}", Plain(cause))));
    }
}
