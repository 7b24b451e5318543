//! The flags and the messages of `opshelf render`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use crate::cli::output::tell_written;
use crate::cli::sources::Sources;
use crate::format::template_writer::TemplateKind;
use crate::format::write::{Style, Syntax};
use crate::load;
use crate::publish::{convert, render};
use crate::store::Snapshot;

/// Convert any source to a file-based catalog or a template
#[derive(Args)]
pub struct Render {
    /// The format of the documents
    #[arg(short, long, value_enum, default_value_t)]
    output: Syntax,
    /// Write one folder per package into this new or empty folder, instead of to stdout
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// Replace the manifests of each bundle that has an image with the far smaller
    /// `olm.csv.metadata`
    #[arg(long)]
    csv_metadata: bool,
    /// Write a template of this kind instead
    #[arg(long, value_name = "KIND", conflicts_with_all = ["to", "csv_metadata"])]
    as_template: Option<TemplateKind>,
    #[command(flatten)]
    sources: Sources,
}

impl Render {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        if let Some(kind) = self.as_template {
            print_template(&self.sources.to_request()?, kind, self.output)?;
            return Ok(ExitCode::SUCCESS);
        }
        let style = Style {
            syntax: self.output,
            csv_metadata: self.csv_metadata,
        };
        run(self.sources.to_request()?, style, self.to.as_deref())
    }
}

/// Renders to a folder, or else to stdout. opm's `render` and `migrate` also end here.
pub fn run(sources: load::Request, style: Style, to: Option<&Path>) -> anyhow::Result<ExitCode> {
    let request = render::Request { sources, style };
    match to {
        Some(folder) => {
            let snapshot = render::to_folder(request, folder).map_err(unwrap_load_error)?;
            tell_written(&snapshot, folder);
        }
        None => render::to_stream(request, std::io::stdout().lock()).map_err(unwrap_load_error)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Renders a catalog that has been loaded to stdout.
pub fn print_snapshot(snapshot: Snapshot, style: Style) -> anyhow::Result<()> {
    render::snapshot_to_stream(snapshot, style, std::io::stdout().lock()).map_err(unwrap_load_error)
}

/// Writes the sources to stdout as a template.
pub fn print_template(
    sources: &load::Request,
    kind: TemplateKind,
    syntax: Syntax,
) -> anyhow::Result<()> {
    convert::to_template(sources, kind, syntax, std::io::stdout().lock()).map_err(unwrap_load_error)
}

/// Returns the error to end with. A failed load is recognised by its type, and printed with its
/// findings.
fn unwrap_load_error(error: render::Error) -> anyhow::Error {
    match error {
        render::Error::Load(cause) => cause.into(),
        other => other.into(),
    }
}
