//! The `opshelf build` command.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::Args;

use super::output::tell_written;
use super::sources::Sources;
use crate::load::{self, Request};
use crate::store::Snapshot;

/// Write a catalog as one SQLite snapshot, which `serve` starts from at once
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
    let shown = to.display();
    ensure!(
        !to.is_dir(),
        "{shown} is a folder: name the file to write, such as catalog.db"
    );
    Snapshot::check_replaceable(to).with_context(|| format!("will not replace {shown}"))?;
    let snapshot = load::build(request, to)?;
    tell_written(&snapshot, to);
    Ok(ExitCode::SUCCESS)
}
