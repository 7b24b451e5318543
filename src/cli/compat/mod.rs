//! The command lines of the programs that opshelf replaces. A link to the binary picks one by its
//! name.

mod common;
mod extract;
mod go_flags;
mod initializer;
mod opm;
mod probe;
mod servers;
mod termination;

use std::path::Path;
use std::process::ExitCode;

use clap::Parser;

use self::termination::DEFAULT_TERMINATION_LOG;

/// `opm` exits with this code after a usage error.
const OPM_USAGE_ERROR: u8 = 1;
/// The programs that are not part of `opm` exit with this code after a usage error.
const STANDALONE_USAGE_ERROR: u8 = 2;

/// Runs the upstream program that the process is named after, if there is one.
pub fn run_if_called_by_another_name() -> Option<ExitCode> {
    let program = std::env::args_os().next()?;
    let code = match Path::new(&program).file_name()?.to_str()? {
        "opm" => run(opm::Opm::run, OPM_USAGE_ERROR),
        "registry-server" => run(servers::RegistryServer::run, STANDALONE_USAGE_ERROR),
        "configmap-server" => run(servers::ConfigMapServer::run, STANDALONE_USAGE_ERROR),
        "initializer" => run(initializer::Initializer::run, STANDALONE_USAGE_ERROR),
        "grpc_health_probe" => probe::run(),
        _ => return None,
    };
    Some(code)
}

fn run<T: Parser>(program: fn(T) -> anyhow::Result<ExitCode>, usage_error: u8) -> ExitCode {
    let termination_log = Path::new(DEFAULT_TERMINATION_LOG);
    match go_flags::parse(std::env::args_os()) {
        Ok(flags) => termination::exit_code(program(flags), termination_log),
        Err(help) if !help.use_stderr() => help.exit(),
        Err(error) => {
            termination::report(error.to_string().trim_end(), termination_log);
            ExitCode::from(usage_error)
        }
    }
}
