//! The command lines of the programs that opshelf replaces. A link to the binary picks one by its name.

mod extract;
mod opm;
mod probe;
mod remote_flags;
mod servers;

use std::ffi::OsString;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, Command, Parser};
pub use remote_flags::RemoteFlags;

use super::{describe, tell};

/// The kubelet mounts a file here, and shows its content as the reason that the container ended.
const TERMINATION_LOG: &str = "/dev/termination-log";
/// The kubelet keeps only the last 4096 bytes, and the first errors matter most.
const TERMINATION_BYTES: usize = 4000;

pub fn run_if_called_by_another_name() -> Option<ExitCode> {
    let program = std::env::args_os().next()?;
    Some(match Path::new(&program).file_name()?.to_str()? {
        "opm" => run(1, opm::Opm::run),
        "registry-server" => run(2, servers::RegistryServer::run),
        "configmap-server" => run(2, servers::ConfigMapServer::run),
        "initializer" => run(2, servers::Initializer::run),
        "grpc_health_probe" => probe::run(),
        _ => return None,
    })
}

/// `usage` is the exit code of a usage error.
fn run<T: Parser>(usage: u8, program: fn(T) -> anyhow::Result<ExitCode>) -> ExitCode {
    match parse(std::env::args_os()) {
        Ok(flags) => program(flags).unwrap_or_else(|error| fatal(&error, Path::new(TERMINATION_LOG))),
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
        command.args_override_self(true).mut_subcommands(as_in_go).mut_args(|flag| match flag.get_action() {
            ArgAction::SetTrue => {
                let flag = flag.action(ArgAction::Set).value_parser(BoolishValueParser::new()).value_name("BOOL");
                let flag = flag.num_args(0..=1).require_equals(true).default_missing_value("true");
                flag.default_value("false").hide_default_value(true).hide_possible_values(true)
            }
            _ => flag,
        })
    }
    T::from_arg_matches(&as_in_go(T::command()).try_get_matches_from(arguments)?)
}

fn fatal(error: &anyhow::Error, termination_log: &Path) -> ExitCode {
    last_words(&describe(error), termination_log);
    ExitCode::FAILURE
}

fn last_words(text: &str, termination_log: &Path) {
    tell(text);
    // Outside a pod the default is not there, and nobody would read it.
    let is_named = termination_log != Path::new(TERMINATION_LOG);
    let written = OpenOptions::new()
        .write(true)
        .truncate(true)
        .create(is_named)
        .open(termination_log)
        .and_then(|mut file| writeln!(file, "{}", &text[..text.floor_char_boundary(TERMINATION_BYTES)]));
    if let (Err(error), true) = (written, is_named) {
        tell(&format!("warning: cannot write the termination log {}: {error}", termination_log.display()));
    }
}

/// The arguments of one of opshelf's own commands, which an upstream command line translates to.
#[derive(Default)]
struct Translation(Vec<OsString>);

impl Translation {
    fn switch(mut self, name: &str, is_on: bool) -> Self {
        self.0.extend(is_on.then(|| name.into()));
        self
    }

    fn option(mut self, name: &str, value: Option<impl Into<OsString>>) -> Self {
        self.0.extend(value.map(|value| [name.into(), "=".into(), value.into()].into_iter().collect::<OsString>()));
        self
    }

    fn of<T: Args>(self, sources: impl IntoIterator<Item = impl Into<OsString>>) -> anyhow::Result<T> {
        let arguments = self.0.into_iter().chain(["--".into()]).chain(sources.into_iter().map(Into::into));
        let command = T::augment_args(Command::new("opshelf").no_binary_name(true));
        command.try_get_matches_from(arguments).and_then(|matches| T::from_arg_matches(&matches)).map_err(|error| {
            let text = error.to_string();
            anyhow::anyhow!("{}", text.lines().next().unwrap_or_default().trim_start_matches("error: "))
        })
    }
}
