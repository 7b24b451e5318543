//! The `opshelf validate` command.

use std::process::ExitCode;

use clap::{Args, ValueEnum};
use serde::Serialize;

use super::annotations::{github, sarif};
use super::findings;
use super::output::{print_json, tell, verdict};
use super::sources::Sources;
use crate::load::{self, Audit, Report, ValidationResult};
use crate::model::names::{Plain, non_empty};
use crate::plan::Cluster;

/// Check a catalog for errors, and warn about valid content that can break installs or upgrades
#[derive(Args)]
pub struct Validate {
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Check each SOURCE as a catalog of its own, instead of merging them
    #[arg(long)]
    each: bool,
    /// Warn about channel heads that cannot run on this version of Kubernetes
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// Warn about channel heads that do not support this version of OpenShift. It implies
    /// --kube-version
    #[arg(long, value_name = "VERSION")]
    openshift_version: Option<String>,
    /// The format of the report
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning and editors
    Sarif,
}

/// The JSON that `validate` prints. The counts and findings are those of all the sources.
#[derive(Serialize)]
struct ValidationView<'a> {
    #[serde(flatten)]
    result: ValidationResult<'a>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unchecked: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    sources: Vec<SourceView>,
}

/// The verdict on one source, under `--each`.
#[derive(Serialize)]
struct SourceView {
    source: String,
    passed: bool,
    errors: usize,
    warnings: usize,
}

impl Validate {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let audits = match self.audit() {
            Ok(audits) => audits,
            Err(error) if self.output == Format::Github => {
                github::print_failure(&error)?;
                return Ok(ExitCode::FAILURE);
            }
            Err(error) => return Err(error),
        };

        let mut report = Report::default();
        let mut unchecked = Vec::new();
        let mut sources = Vec::new();
        for (source, audit) in audits {
            let label = source.as_deref().map(|name| format!("{}: ", Plain(name)));
            let label = label.unwrap_or_default();
            let notes = audit.unchecked.iter().map(|gap| format!("{label}{gap}"));
            let notes: Vec<String> = notes.collect();
            self.tell_verdict(&label, &audit.report, &notes);
            sources.extend(source.map(|source| self.source_view(source, &audit.report)));
            unchecked.extend(notes);
            report.append(audit.report);
        }

        let passed = self.passes(&report);
        match self.output {
            Format::Text => {}
            Format::Github => github::print(&report.findings, &unchecked)?,
            Format::Sarif => sarif::print(&report.findings, &unchecked)?,
            Format::Json => print_json(&ValidationView {
                result: ValidationResult {
                    passed,
                    report: &report,
                },
                unchecked,
                sources,
            })?,
        }
        Ok(verdict(passed))
    }

    /// Returns an audit for each catalog. Under `--each`, that comes with the name of its source.
    fn audit(&self) -> anyhow::Result<Vec<(Option<String>, Audit)>> {
        let kube_version = self.kube_version.clone().and_then(non_empty);
        let openshift_version = self.openshift_version.clone().and_then(non_empty);
        let cluster = Cluster::new(
            kube_version.as_deref(),
            openshift_version.as_deref(),
            Vec::new(),
        )?;
        let request = self.sources.to_request()?;
        if !self.each {
            return Ok(vec![(None, load::audit(&request, &cluster)?)]);
        }
        let audits = load::audit_each(&request, &cluster)?.into_iter();
        Ok(audits.map(|(name, audit)| (Some(name), audit)).collect())
    }

    fn passes(&self, report: &Report) -> bool {
        report.errors == 0 && !(self.strict && report.warnings > 0)
    }

    /// Tells a person the verdict on one catalog, after its findings if no other format has them.
    fn tell_verdict(&self, label: &str, report: &Report, notes: &[String]) {
        let mut text = String::new();
        match self.output {
            Format::Json | Format::Sarif => return,
            Format::Github => {}
            Format::Text => {
                text += &findings::diagnostics(report);
                text.extend(notes.iter().map(|note| format!("note: {note}\n")));
            }
        }
        text += &github::defused(label);
        text += &findings::summary(report);
        if report.errors == 0 && !self.passes(report) {
            text += ", and --strict fails on warnings";
        }
        tell(&text);
    }

    fn source_view(&self, source: String, report: &Report) -> SourceView {
        SourceView {
            source,
            passed: self.passes(report),
            errors: report.errors,
            warnings: report.warnings,
        }
    }
}
