//! `opshelf render`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use clap::Args;

use super::{Sources, tell_written};
use crate::format::write::{Style, Syntax};
use crate::load::{self, Request, render};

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
        run(
            self.sources.request(),
            Style {
                syntax: self.output,
                csv_metadata: self.csv_metadata,
            },
            self.to.as_deref(),
        )
    }
}

pub fn run(request: Request, style: Style, to: Option<&Path>) -> anyhow::Result<ExitCode> {
    // On stdout a lone bundle is there to be appended to a catalog. A folder must be a catalog by itself.
    let snapshot = Arc::new(load::inspect(&Request {
        bundles_alone: to.is_none(),
        ..request
    })?);
    match to {
        None => render::to_writer(snapshot.exported()?, style, std::io::stdout().lock())?,
        Some(folder) => {
            render::to_folder(snapshot.exported()?, style, folder)?;
            tell_written(&snapshot, folder);
        }
    }
    Ok(ExitCode::SUCCESS)
}
