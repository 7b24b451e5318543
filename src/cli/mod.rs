//! The command line: one file a command. Knows nothing of SQL.
//!
//! Results go to stdout; logs and findings in text form go to stderr.

mod annotations;
mod build;
mod compat;
mod completions;
mod curate;
mod findings;
mod logging;
mod output;
mod plan;
mod push;
#[cfg(test)]
mod reference;
mod render;
mod schema;
mod serve;
mod sources;
mod table;
mod validate;
mod value_enums;

use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use self::output::{describe, tell};

/// kubectl runs a program of this name for `kubectl opshelf`.
const PLUGIN_NAME: &str = "kubectl-opshelf";

/// A catalog registry server for the Operator Lifecycle Manager (OLM).
#[derive(Parser)]
#[command(
    version,
    after_help = "Exit codes: 0 success, 1 a failure or a negative result (such as an invalid \
        catalog or a stuck upgrade), 2 a usage error."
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
    Push(push::Push),
    #[command(flatten)]
    Plan(plan::Command),
    #[command(flatten)]
    Curate(curate::Command),
    Schema(schema::Schema),
    Completions(completions::Completions),
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    crate::store::sqlite::configure();
    if let Some(code) = compat::run_if_called_by_another_name() {
        return code;
    }
    let Cli { command, logging } = parse();
    logging::init(logging);
    let outcome = match command {
        Command::Serve(command) => command.run(),
        Command::Build(command) => command.run(),
        Command::Validate(command) => command.run(),
        Command::Render(command) => command.run(),
        Command::Push(command) => command.run(),
        Command::Plan(command) => command.run(),
        Command::Curate(command) => command.run(),
        Command::Schema(command) => command.run(),
        Command::Completions(command) => command.run(Cli::command()),
    };
    outcome.unwrap_or_else(|error| {
        tell(&describe(&error));
        ExitCode::FAILURE
    })
}

/// Parses the arguments. As a plugin, the help shows the command as the user types it.
fn parse() -> Cli {
    let program = std::env::args_os().next().unwrap_or_default();
    let mut command_line = Cli::command();
    if Path::new(&program).ends_with(PLUGIN_NAME) {
        command_line = command_line.bin_name("kubectl opshelf");
    }
    Cli::from_arg_matches(&command_line.get_matches()).unwrap_or_else(|error| error.exit())
}
