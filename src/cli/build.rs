//! The `opshelf build` command.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::output::tell_written;
use super::sources::Sources;
use crate::load::Request;
use crate::publish::build;

/// Write a catalog as one SQLite snapshot, so that `serve` starts without parsing it
#[derive(Args)]
pub struct Build {
    /// The snapshot to write. An earlier snapshot there is replaced, and any other file is left
    /// alone
    #[arg(long, value_name = "FILE")]
    to: PathBuf,
    #[command(flatten)]
    sources: Sources,
}

impl Build {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        run(&self.sources.to_request()?, &self.to)
    }
}

/// Writes the snapshot, unless that would replace a file that is no snapshot.
pub fn run(request: &Request, to: &Path) -> anyhow::Result<ExitCode> {
    let snapshot = match build::run(request, to) {
        Ok(snapshot) => snapshot,
        // A failed load is recognised by its type, and printed with its findings.
        Err(build::Error::Load(cause)) => return Err(cause.into()),
        Err(other) => return Err(other.into()),
    };
    tell_written(&snapshot, to);
    Ok(ExitCode::SUCCESS)
}
