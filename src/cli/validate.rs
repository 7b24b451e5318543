//! `opshelf validate`.

use std::process::ExitCode;

use clap::Args;

use super::{Output, Sources, findings, print_json, tell, verdict};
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
        let passed = report.errors == 0 && !(self.strict && report.warnings > 0);
        match self.output {
            Output::Json => print_json(&ValidationResult {
                passed,
                report: &report,
            })?,
            Output::Text if report.errors == 0 && !passed => tell(&format!(
                "{}, and --strict allows none",
                findings::to_text(&report)
            )),
            Output::Text => tell(&findings::to_text(&report)),
        }
        Ok(verdict(passed))
    }
}
