//! The `opshelf validate` command.

use std::process::ExitCode;

use clap::Args;

use super::findings;
use super::output::{Output, print_json, tell, verdict};
use super::sources::Sources;
use crate::load::{self, ValidationResult};

/// Report every error in a catalog, and warn of what is valid but harmful
#[derive(Args)]
pub struct Validate {
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// The format of the report
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,
    #[command(flatten)]
    sources: Sources,
}

impl Validate {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let report = load::validate(&self.sources.to_request()?)?;
        let fails_only_on_warnings = self.strict && report.errors == 0 && report.warnings > 0;
        let passed = report.errors == 0 && !fails_only_on_warnings;
        match self.output {
            Output::Json => print_json(&ValidationResult {
                passed,
                report: &report,
            })?,
            Output::Text => {
                let mut text = findings::to_text(&report);
                if fails_only_on_warnings {
                    text += ", and --strict allows none";
                }
                tell(&text);
            }
        }
        Ok(verdict(passed))
    }
}
