//! `opshelf build`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::Args;

use super::{Sources, summary, tell, warnings_note};
use crate::load;
use crate::store::Snapshot;

/// Write a catalog as one SQLite snapshot, which `serve` starts from at once
#[derive(Args)]
pub struct Build {
    /// The snapshot to write. An earlier snapshot there is replaced, and any other file is left alone
    #[arg(long, value_name = "FILE")]
    to: PathBuf,
    #[command(flatten)]
    sources: Sources,
}

impl Build {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let to = self.to.display();
        ensure!(!self.to.is_dir(), "{to} is a folder: name the file to write, such as catalog.db");
        if let Err(cause) = Snapshot::check_replaceable(&self.to) {
            anyhow::bail!("will not replace {to}: {cause}");
        }
        let snapshot = load::build(&self.sources.request(), &self.to)?;
        warnings_note(&snapshot).iter().for_each(|note| tell(note));
        tell(&format!("wrote {} to {to}", summary(&snapshot)));
        Ok(ExitCode::SUCCESS)
    }
}
