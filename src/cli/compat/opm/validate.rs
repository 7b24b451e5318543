//! `opm validate`, with the shapes of its verdict.

use std::path::Path;
use std::process::ExitCode;

use crate::check::Code;
use crate::cli::{describe, findings, print, tell, verdict};
use crate::format::canonical::quoted;
use crate::format::write::Syntax;
use crate::load::{self, Report, Request};
use crate::source::{SourceSpec, fetch};

pub fn run(
    source: &Path,
    remote: fetch::Options,
    output: Option<Syntax>,
) -> anyhow::Result<ExitCode> {
    let failure = match validate(source, remote) {
        Ok(report) if report.errors == 0 => {
            warn_of_opm(report);
            None
        }
        Ok(report) => Some(findings::to_text(&report)),
        Err(error) => Some(describe(&error)),
    };
    match (output, &failure) {
        (None, None) => {}
        (None, Some(message)) => tell(message),
        (Some(Syntax::Json), None) => print("{\n  \"passed\": true\n}")?,
        (Some(Syntax::Yaml), None) => print("passed: true")?,
        (Some(Syntax::Json), Some(message)) => {
            print(&format!(
                "{{\n  \"passed\": false,\n  \"error\": {{\n    \"message\": {}\n  }}\n}}",
                quoted(message)
            ))?;
        }
        (Some(Syntax::Yaml), Some(message)) => print(&format!(
            "error:\n  message: {}\npassed: false",
            quoted(message)
        ))?,
    }
    Ok(verdict(failure.is_none()))
}

fn validate(source: &Path, remote: fetch::Options) -> anyhow::Result<Report> {
    let request = Request {
        remote,
        ..Request::new(vec![SourceSpec::parse(source)?])
    };
    Ok(load::validate(&request)?)
}

/// Success is silent, unless the real opm would not have agreed.
fn warn_of_opm(mut report: Report) {
    report.findings.retain(|finding| {
        [Code::OpmRefuses, Code::OpmMisreads]
            .map(Code::as_str)
            .contains(&finding.code)
    });
    report.warnings = report.findings.len();
    if report.warnings > 0 {
        tell(&findings::to_text(&report));
    }
}
