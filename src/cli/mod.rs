//! The command line: one file a command. Knows nothing of SQL.
//!
//! Results go to stdout; logs and findings in text form go to stderr.

mod build;
mod compat;
mod completions;
mod curate;
mod findings;
mod logging;
mod output;
mod plan;
#[cfg(test)]
mod reference;
mod render;
mod serve;
mod sources;
mod table;
mod validate;
mod value_enums;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use self::output::{describe, tell};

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
    Completions(completions::Completions),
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
        Command::Completions(command) => command.run(Cli::command()),
    };
    outcome.unwrap_or_else(|error| {
        tell(&describe(&error));
        ExitCode::FAILURE
    })
}
