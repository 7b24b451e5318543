//! `opshelf render`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;

use super::{Sources, summary, tell, warnings_note};
use crate::format::write::{Style, Syntax};
use crate::load::{self, render};

/// Write any source as a file-based catalog
#[derive(Args)]
pub struct Render {
    /// The format of the documents
    #[arg(short, long, value_enum, default_value_t)]
    output: Syntax,
    /// Write one folder a package in this new or empty folder, and nothing to stdout
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// Replace the manifests of each bundle that has an image with the far smaller `olm.csv.metadata`
    #[arg(long)]
    csv_metadata: bool,
    #[command(flatten)]
    sources: Sources,
}

impl Render {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        // On stdout a lone bundle is there to be appended to a catalog. A folder must be a catalog by itself.
        let request = load::Request { bundles_alone: self.to.is_none(), ..self.sources.request() };
        let snapshot = Arc::new(load::inspect(&request)?);
        let style = Style { syntax: self.output, csv_metadata: self.csv_metadata };
        match &self.to {
            None => render::to_writer(snapshot.exported()?, style, std::io::stdout().lock())?,
            Some(folder) => {
                render::to_folder(snapshot.exported()?, style, folder)?;
                warnings_note(&snapshot).iter().for_each(|note| tell(note));
                tell(&format!("wrote {} to {}", summary(&snapshot), folder.display()));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
