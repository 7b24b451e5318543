//! `opshelf diff`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Args, ValueEnum};

use super::common::inspect;
use crate::check::Severity;
use crate::cli::annotations::{github, sarif};
use crate::cli::output::{print, print_json, tell, verdict};
use crate::cli::sources::SourceFlags;
use crate::curate::diff::{self, CatalogDiff, Markup};
use crate::load::{self, LocatedFinding, TraceableCatalog};
use crate::model::Catalog;
use crate::model::names::counted;

/// Show what changed between two catalogs, and fail if a release can no longer upgrade
///
/// A release is "stranded" if it was the head (latest release) of its channel or could upgrade to
/// it, and has no upgrade path to the head in the new catalog. A package that was removed entirely
/// is reported separately, and fails only with --strict.
#[derive(Args)]
pub struct Diff {
    /// The catalog that clusters have now
    old: PathBuf,
    /// The catalog that they would get
    new: PathBuf,
    /// Compare only this package. May be repeated
    #[arg(long = "package", value_name = "PACKAGE")]
    packages: Vec<String>,
    /// Also fail on a removed package, on a bundle whose image changed, and on a stranded release
    /// that the old catalog mentions only in `replaces` or `skips`
    #[arg(long)]
    strict: bool,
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
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning and editors
    Sarif,
}

impl Diff {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let passed = match self.output {
            Format::Text => self.print_report(Markup::Text)?,
            Format::Markdown => self.print_report(Markup::Markdown)?,
            Format::Json => {
                let changes = self.compare()?;
                print_json(&changes)?;
                self.passes(&changes)
            }
            Format::Github => match self.findings() {
                Ok(findings) => {
                    github::print(&findings, &[])?;
                    tell_counts(&findings);
                    count_errors(&findings) == 0
                }
                Err(error) => {
                    github::print_failure(&error)?;
                    false
                }
            },
            Format::Sarif => {
                let findings = self.findings()?;
                sarif::print(&findings, &[])?;
                count_errors(&findings) == 0
            }
        };
        Ok(verdict(passed))
    }

    fn compare(&self) -> anyhow::Result<CatalogDiff> {
        let old = inspect(&self.flags, &self.old)?;
        let new = inspect(&self.flags, &self.new)?;
        self.diff(&old, &new)
    }

    fn diff(&self, old: &dyn Catalog, new: &dyn Catalog) -> anyhow::Result<CatalogDiff> {
        let mut changes = diff::diff(old, new, &self.packages)?;
        if self.strict {
            changes.stranded.append(&mut changes.stranded_unlisted);
        }
        Ok(changes)
    }

    fn passes(&self, changes: &CatalogDiff) -> bool {
        changes.stranded.is_empty() && !(self.strict && changes.removes_or_overwrites())
    }

    /// Prints the changes for a person, and tells whether they pass.
    fn print_report(&self, markup: Markup) -> anyhow::Result<bool> {
        let changes = self.compare()?;
        print(&diff::report(&changes, markup))?;
        if self.strict && changes.removes_or_overwrites() {
            tell("--strict fails on a removed package, and on a bundle whose image changed");
        }
        Ok(self.passes(&changes))
    }

    /// Returns the harmful changes or, if a catalog cannot be read whole, what is wrong with that.
    /// Whatever fails the command is an error.
    fn findings(&self) -> anyhow::Result<Vec<LocatedFinding>> {
        let mut findings = match self.locate_changes() {
            Ok(findings) => findings,
            Err(error) => match error.downcast()? {
                load::Error::Invalid(report) => return Ok(report.findings),
                other => return Err(other.into()),
            },
        };
        if self.strict {
            for finding in &mut findings {
                finding.severity = Severity::Error;
            }
        }
        Ok(findings)
    }

    fn locate_changes(&self) -> anyhow::Result<Vec<LocatedFinding>> {
        let old = self.load_traceable(&self.old)?;
        let new = self.load_traceable(&self.new)?;
        let changes = self.diff(&old.snapshot, &new.snapshot)?;
        let found = diff::findings(&changes, &old.snapshot, &new.snapshot)?;
        let mut report = new.locate(&found.in_new);
        report.append(old.locate(&found.in_old));
        Ok(report.findings)
    }

    fn load_traceable(&self, source: &Path) -> anyhow::Result<TraceableCatalog> {
        let request = self.flags.to_request(&[source.to_owned()])?;
        Ok(TraceableCatalog::load(&request)?)
    }
}

fn count_errors(findings: &[LocatedFinding]) -> usize {
    let is_error = |finding: &&LocatedFinding| finding.severity == Severity::Error;
    findings.iter().filter(is_error).count()
}

fn tell_counts(findings: &[LocatedFinding]) {
    let errors = count_errors(findings);
    let warnings = counted(findings.len() - errors, "warning");
    tell(&format!("{}, {warnings}", counted(errors, "error")));
}
