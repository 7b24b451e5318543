//! `opshelf diff`.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::{SourceFlags, inspect, print_json};
use crate::cli::{print, verdict};
use crate::curate::Unknown;
use crate::curate::diff::{self, Delta, Markup};
use crate::store::{self, Reader};

/// Show what changed between two catalogs, and fail if that strands a release
///
/// A release is stranded if it had a way to the head of its channel, or was the head, and has none in the new catalog.
/// A package that was removed whole is reported apart, and is no failure.
#[derive(Args)]
pub struct Diff {
    /// The catalog that clusters have now
    old: PathBuf,
    /// The catalog that they would get
    new: PathBuf,
    /// Compare only this package. May be repeated
    #[arg(long = "package", value_name = "PACKAGE")]
    packages: Vec<String>,
    /// The format of the report
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    flags: SourceFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// For a pull request
    Markdown,
}

impl Diff {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let (old, new) = (
            inspect(&self.flags, &self.old)?,
            inspect(&self.flags, &self.new)?,
        );
        let diff = old.read(|old| new.read(|new| self.compare(old, new)))?;
        match self.output {
            Format::Text => print(&diff.report(Markup::Text))?,
            Format::Markdown => print(&diff.report(Markup::Markdown))?,
            Format::Json => print_json(&diff)?,
        }
        Ok(verdict(diff.stranded.is_empty()))
    }

    fn compare(&self, old: Reader<'_>, new: Reader<'_>) -> anyhow::Result<diff::Diff> {
        let (mut before, mut after) = (old.named_packages()?, new.named_packages()?);
        if !self.packages.is_empty() {
            let known: BTreeSet<&str> = before.iter().chain(&after).map(String::as_str).collect();
            if let Some(name) = self
                .packages
                .iter()
                .find(|name| !known.contains(name.as_str()))
            {
                return Err(Unknown::package(name, known).into());
            }
            before.retain(|name| self.packages.contains(name));
            after.retain(|name| self.packages.contains(name));
        }
        let images = |reader: Reader<'_>, packages| {
            Ok::<Vec<_>, store::Error>(
                reader
                    .images(packages)?
                    .into_iter()
                    .map(|image| image.image)
                    .collect(),
            )
        };
        let mut diff = diff::Diff {
            packages: Delta::between(&before, &after),
            images: Delta::between(&images(old, &before)?, &images(new, &after)?),
            ..diff::Diff::default()
        };
        for name in before
            .iter()
            .filter(|name| after.binary_search(name).is_ok())
        {
            diff.compare(&old.diff_side(name)?, &new.diff_side(name)?);
        }
        Ok(diff)
    }
}
