//! The command line: one file a command. Knows nothing of SQL.
//!
//! Results go to stdout; logs and findings in text form go to stderr.

mod build;
mod compat;
mod curate;
mod findings;
mod logging;
mod plan;
#[cfg(test)]
mod reference;
mod render;
mod serve;
mod sources;
mod validate;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand, ValueEnum};

use self::sources::Sources;
use crate::load;
use crate::model::names::{Plain, counted};
use crate::store::Snapshot;

/// A catalog registry server for the Operator Lifecycle Manager (OLM).
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 success, 1 a failure or a verdict of no, 2 a usage error."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Flags,
}

#[derive(Subcommand)]
enum Command {
    Serve(Box<serve::Serve>),
    Build(build::Build),
    Validate(validate::Validate),
    Render(render::Render),
    #[command(flatten)]
    Plan(plan::Command),
    #[command(flatten)]
    Curate(curate::Command),
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Output {
    #[default]
    Text,
    Json,
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    crate::store::sqlite::configure();
    if let Some(code) = compat::run_if_called_by_another_name() {
        return code;
    }
    let Cli { command, logging } = Cli::parse();
    logging::init(logging);
    let outcome = match command {
        Command::Serve(command) => command.run(),
        Command::Build(command) => command.run(),
        Command::Validate(command) => command.run(),
        Command::Render(command) => command.run(),
        Command::Plan(command) => command.run(),
        Command::Curate(command) => command.run(),
    };
    outcome.unwrap_or_else(|error| {
        tell(&describe(&error));
        ExitCode::FAILURE
    })
}

/// Why a command failed, for a person.
fn describe(error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(load::Error::Invalid(report)) => findings::to_text(report),
        _ => format!("error: {}", Plain(&format!("{error:#}"))),
    }
}

/// Writes a line for a person. If stderr is gone, there is nobody to tell.
fn tell(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// Writes a result. A reader that has closed the pipe has had enough, which is no failure.
fn print(text: &str) -> io::Result<()> {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    Ok(print(&serde_json::to_string_pretty(value)?)?)
}

fn verdict(is_yes: bool) -> ExitCode {
    if is_yes {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

/// "3 packages and 12 bundles".
fn summary(snapshot: &Snapshot) -> String {
    format!(
        "{} and {}",
        counted(snapshot.packages, "package"),
        counted(snapshot.bundles, "bundle")
    )
}

/// A pointer to the warnings of a catalog, if it has any.
fn warnings_note(snapshot: &Snapshot) -> Option<String> {
    let warnings = counted(snapshot.warnings, "warning");
    (snapshot.warnings > 0)
        .then(|| format!("the catalog has {warnings}, which `opshelf validate` shows"))
}

fn tell_written(snapshot: &Snapshot, to: &Path) {
    if let Some(note) = warnings_note(snapshot) {
        tell(&note);
    }
    tell(&format!("wrote {} to {}", summary(snapshot), to.display()));
}
