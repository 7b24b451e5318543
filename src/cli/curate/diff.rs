//! `opshelf diff`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::common::inspect;
use crate::cli::output::{print, print_json, verdict};
use crate::cli::sources::SourceFlags;
use crate::curate::diff::{self, Markup};

/// Show what changed between two catalogs, and fail if that strands a release
///
/// A release is stranded if it had a way to the head of its channel, or was the head, and has none
/// in the new catalog. A package that was removed whole is reported apart, and is no failure.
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
        let old = inspect(&self.flags, &self.old)?;
        let new = inspect(&self.flags, &self.new)?;
        let changes = diff::diff(&old, &new, &self.packages)?;
        match self.output {
            Format::Text => print(&diff::report(&changes, Markup::Text))?,
            Format::Markdown => print(&diff::report(&changes, Markup::Markdown))?,
            Format::Json => print_json(&changes)?,
        }
        Ok(verdict(changes.stranded.is_empty()))
    }
}
