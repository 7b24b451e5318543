//! Prints findings as the workflow commands of GitHub Actions.
//!
//! The runner also looks for commands in the middle of any line that is not one, on stdout and on
//! stderr. So catalog text is printed only inside a command.

use std::io;

use super::path::from_working_folder;
use crate::check::Severity;
use crate::cli::output;
use crate::load::LocatedFinding;
use crate::model::names::Plain;

/// Prints a command for each finding, errors first, and then a notice for each note.
pub fn print(findings: &[LocatedFinding], notes: &[String]) -> io::Result<()> {
    let mut sorted: Vec<&LocatedFinding> = findings.iter().collect();
    sorted.sort_by_key(|finding| finding.severity);
    for finding in sorted {
        output::print(&command(finding))?;
    }
    for note in notes {
        output::print(&format!("::notice::{}", escape_data(note)))?;
    }
    Ok(())
}

/// Prints why a command could not come to a verdict.
pub fn print_failure(error: &anyhow::Error) -> io::Result<()> {
    output::print(&format!("::error::{}", escape_data(&format!("{error:#}"))))
}

/// Makes a name fit to be printed outside a command.
pub fn defused(text: &str) -> String {
    text.replace("##[", "##\\[").replace("::", ":\\:")
}

fn command(finding: &LocatedFinding) -> String {
    let name = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
    };
    let file = escape_property(&from_working_folder(&finding.file));
    let mut properties = vec![format!("file={file}")];
    properties.extend(finding.line.map(|line| format!("line={line}")));
    properties.extend(finding.column.map(|column| format!("col={column}")));
    properties.push(format!("title={}", finding.code));
    format!(
        "::{name} {}::{}%0Ahint: {}",
        properties.join(","),
        escape_data(&finding.message),
        escape_data(&finding.hint)
    )
}

/// [`Plain`] spells out line breaks, which leaves only the escape character itself.
fn escape_data(text: &str) -> String {
    Plain(text).to_string().replace('%', "%25")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}
