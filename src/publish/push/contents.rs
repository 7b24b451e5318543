//! Validates a catalog, and writes the files that its image will hold.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::Error;
use super::spread::{FilesByLayer, spread};
use crate::check::Severity;
use crate::format::write::Style;
use crate::load;
use crate::load::queue::Priority;
use crate::publish::destination::{Destination, ExistingCatalog, StagedCatalog};
use crate::publish::render;
use crate::source::SourceSpec;
use crate::store::Snapshot;

/// The image's catalog is in this folder.
pub const CONFIGS_PATH: &str = "/configs";
/// An image with a base has the snapshot of that folder in this file.
pub const SNAPSHOT_PATH: &str = "/catalog.db";

/// A valid catalog, in a form that shows nothing of how its sources were laid out.
pub struct Contents {
    /// This is the catalog as its sources gave it.
    pub source: Snapshot,
    /// Each package has a folder, with its documents as `opshelf render` writes them.
    pub configs: StagedCatalog,
    pub files_by_layer: FilesByLayer,
    /// This file is the snapshot of `configs`.
    pub snapshot_file: PathBuf,
}

impl Contents {
    /// Loads the sources, and writes everything below `scratch`.
    pub fn write(sources: &load::Request, scratch: &Path) -> Result<Self, Error> {
        let source_file = scratch.join("source.db");
        let source = load::build(sources, &source_file).map_err(Error::Load)?;
        if source.packages == 0 {
            return Err(Error::Empty);
        }
        let configs = render_configs(source, &scratch.join("configs"))?;
        let files_by_layer = spread(&configs).map_err(|cause| Error::Scratch {
            folder: std::env::temp_dir(),
            cause,
        })?;

        // A legacy source was held to laxer rules than those that a cluster will hold the image to.
        let snapshot_file = scratch.join("configs.db");
        let rendered = load::Request::new(vec![SourceSpec::Path(configs.path())]);
        load::build(&rendered, &snapshot_file).map_err(rendered_error)?;

        // The source was closed meanwhile, so that its caches did not add to the second load.
        let source = load::Request::new(vec![SourceSpec::Path(source_file)]);
        Ok(Self {
            source: load::inspect(&source).map_err(Error::Load)?,
            configs,
            files_by_layer,
            snapshot_file,
        })
    }
}

fn render_configs(source: Snapshot, folder: &Path) -> Result<StagedCatalog, render::Error> {
    let mut configs = Destination::check(folder, ExistingCatalog::Refuse)?.stage()?;
    let documents = Arc::new(source).exported()?;
    render::to_staged(documents, Style::default(), Priority::Speed, &mut configs)?;
    Ok(configs)
}

/// Rewords the findings of the rendered catalog, since they point into files that will be gone.
fn rendered_error(error: load::Error) -> Error {
    let load::Error::Invalid(report) = error else {
        return Error::Load(error);
    };
    let first = report
        .findings
        .into_iter()
        .find(|finding| finding.severity == Severity::Error);
    Error::InvalidAsFileBased {
        errors: report.errors,
        first: first.map(|finding| finding.message).unwrap_or_default(),
    }
}
