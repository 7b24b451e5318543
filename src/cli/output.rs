//! What the commands print. Results go to stdout; everything else goes to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};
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

/// Writes a result.
pub fn print(text: &str) -> io::Result<()> {
    print_lines([text])
}

pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> io::Result<()> {
    write_stdout(|out| {
        lines
            .into_iter()
            .try_for_each(|line| writeln!(out, "{line}"))
    })
}

pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    write_stdout(|out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        writeln!(out)
    })?;
    Ok(())
}

/// A reader that has closed the pipe has had enough, which is no failure.
fn write_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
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
