//! The commands that say what OLM will do.

mod flags;
mod path;
mod resolve;

use std::process::ExitCode;

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    Path(path::Path),
    Resolve(resolve::Resolve),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Path(command) => command.run(),
            Self::Resolve(command) => command.run(),
        }
    }
}
