//! What the commands print. Results go to stdout; everything else goes to stderr.

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::ValueEnum;

use super::findings;
use crate::load;
use crate::model::names::{Plain, counted};
use crate::store::Snapshot;

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Output {
    #[default]
    Text,
    Json,
}

/// Says why a command failed, for a person.
pub fn describe(error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(load::Error::Invalid(report)) => findings::to_text(report),
        _ => format!("error: {}", Plain(&format!("{error:#}"))),
    }
}

/// Writes a line for a person. If stderr is gone, there is nobody to tell.
pub fn tell(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Writes a result. A reader that has closed the pipe has had enough, which is no failure.
pub fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(print(&serde_json::to_string_pretty(value)?)?)
}

/// Turns the answer to a yes-or-no question into the exit code.
pub fn verdict(is_yes: bool) -> ExitCode {
    if is_yes {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// Writes "3 packages and 12 bundles".
pub fn summary(snapshot: &Snapshot) -> String {
    format!(
        "{} and {}",
        counted(snapshot.packages, "package"),
        counted(snapshot.bundles, "bundle")
    )
}

/// Points to the warnings of a catalog, if it has any.
pub fn warnings_note(snapshot: &Snapshot) -> Option<String> {
    if snapshot.warnings == 0 {
        return None;
    }
    let warnings = counted(snapshot.warnings, "warning");
    Some(format!(
        "the catalog has {warnings}; run `opshelf validate` for details"
    ))
}

/// Tells that a snapshot has been written.
pub fn tell_written(snapshot: &Snapshot, to: &Path) {
    if let Some(note) = warnings_note(snapshot) {
        tell(&note);
    }
    tell(&format!("wrote {} to {}", summary(snapshot), to.display()));
}
