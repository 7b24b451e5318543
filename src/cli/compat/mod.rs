//! The command lines of the programs that opshelf replaces. A link to the binary picks one by its name.

mod extract;
mod initializer;
mod opm;
mod probe;
mod servers;
mod termination;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, Command, Parser};

use self::termination::{TERMINATION_LOG, fatal, last_words};
use super::logging;

pub fn run_if_called_by_another_name() -> Option<ExitCode> {
    let program = std::env::args_os().next()?;
    Some(match Path::new(&program).file_name()?.to_str()? {
        "opm" => run(1, opm::Opm::run),
        "registry-server" => run(2, servers::RegistryServer::run),
        "configmap-server" => run(2, servers::ConfigMapServer::run),
        "initializer" => run(2, initializer::Initializer::run),
        "grpc_health_probe" => probe::run(),
        _ => return None,
    })
}

/// `usage` is the exit code of a usage error.
fn run<T: Parser>(usage: u8, program: fn(T) -> anyhow::Result<ExitCode>) -> ExitCode {
    match parse(std::env::args_os()) {
        Ok(flags) => {
            program(flags).unwrap_or_else(|error| fatal(&error, Path::new(TERMINATION_LOG)))
        }
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            last_words(error.to_string().trim_end(), Path::new(TERMINATION_LOG));
            ExitCode::from(usage)
        }
    }
}

/// As Go's flag packages do: the last of a repeated flag wins, and a switch may be written `--flag=false`.
fn parse<T: Parser>(arguments: impl Iterator<Item = OsString>) -> Result<T, clap::Error> {
    fn as_in_go(command: Command) -> Command {
        command
            .args_override_self(true)
            .mut_subcommands(as_in_go)
            .mut_args(|flag| match flag.get_action() {
                ArgAction::SetTrue => {
                    let flag = flag
                        .action(ArgAction::Set)
                        .value_parser(BoolishValueParser::new())
                        .value_name("BOOL");
                    let flag = flag
                        .num_args(0..=1)
                        .require_equals(true)
                        .default_missing_value("true");
                    flag.default_value("false")
                        .hide_default_value(true)
                        .hide_possible_values(true)
                }
                _ => flag,
            })
    }
    T::from_arg_matches(&as_in_go(T::command()).try_get_matches_from(arguments)?)
}

/// What the three lone programs share.
#[derive(Args)]
struct Lone {
    /// Log every call and connection
    #[arg(long)]
    debug: bool,
    /// Upstream ignores arguments, and Dockerfiles rely on it when they say `--permissive true`.
    #[arg(hide = true)]
    _ignored: Vec<String>,
}

fn init_logging(debug: bool) {
    logging::init(logging::Flags {
        debug,
        ..logging::Flags::default()
    });
}
