//! `opm validate`, which writes its verdict in opm's shapes.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;

use crate::check::Code;
use crate::cli::findings;
use crate::cli::output::{describe, print, tell, verdict};
use crate::format::canonical::quoted;
use crate::format::write::Syntax;
use crate::load::{self, Report, Request};
use crate::source::{SourceSpec, fetch};

/// Check a catalog. `opshelf validate` also shows its warnings
#[derive(Args)]
pub struct Validate {
    pub source: PathBuf,
    /// Write the verdict to stdout
    #[arg(short, long)]
    output: Option<Syntax>,
}

impl Validate {
    pub fn run(&self, remote: fetch::Options) -> anyhow::Result<ExitCode> {
        // A source that cannot be read is a verdict too, so it is written in the same shape.
        let error_message = match self.load(remote) {
            Ok(report) if report.errors == 0 => {
                warn_where_opm_differs(report);
                None
            }
            Ok(report) => Some(findings::to_text(&report)),
            Err(error) => Some(describe(&error)),
        };
        if let Some(syntax) = self.output {
            print(&verdict_document(syntax, error_message.as_deref()))?;
        } else if let Some(message) = &error_message {
            tell(message);
        }
        Ok(verdict(error_message.is_none()))
    }

    fn load(&self, remote: fetch::Options) -> anyhow::Result<Report> {
        let source = SourceSpec::parse(&self.source)?;
        let request = Request {
            remote,
            ..Request::new(vec![source])
        };
        Ok(load::validate(&request)?)
    }
}

/// Writes the document by hand, so that its keys and spaces are opm's.
fn verdict_document(syntax: Syntax, error_message: Option<&str>) -> String {
    match (syntax, error_message.map(quoted)) {
        (Syntax::Json, None) => "{\n  \"passed\": true\n}".to_owned(),
        (Syntax::Json, Some(message)) => format!(
            "{{\n  \"passed\": false,\n  \"error\": {{\n    \"message\": {message}\n  }}\n}}"
        ),
        (Syntax::Yaml, None) => "passed: true".to_owned(),
        (Syntax::Yaml, Some(message)) => format!("error:\n  message: {message}\npassed: false"),
    }
}

/// Shows only the warnings that say that the real opm would not agree. Success is otherwise silent.
fn warn_where_opm_differs(mut report: Report) {
    let codes = [Code::OpmRefuses, Code::OpmMisreads].map(Code::as_str);
    report
        .findings
        .retain(|finding| codes.contains(&finding.code));
    report.warnings = report.findings.len();
    if report.warnings > 0 {
        tell(&findings::to_text(&report));
    }
}
