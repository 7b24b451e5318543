//! The commands that say what OLM will do.

pub(super) mod catalogs;
mod flags;
pub(super) mod input;
mod path;
mod release_catalogs;
mod releases;
mod resolve;
mod status;
mod status_text;

use std::process::ExitCode;

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    Path(path::Path),
    Resolve(resolve::Resolve),
    Status(status::Status),
    Plan(releases::Plan),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Path(command) => command.run(),
            Self::Resolve(command) => command.run(),
            Self::Status(command) => command.run(),
            Self::Plan(command) => command.run(),
        }
    }
}
