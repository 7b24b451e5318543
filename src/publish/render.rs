//! Writes any source as a file-based catalog: to a stream, or with a folder for each package.

use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::destination::{self, Destination, ExistingCatalog, StagedCatalog};
use crate::format::template_writer::NoImage;
use crate::format::write::Style;
use crate::format::{self, fbc, parse_json};
use crate::load::queue::{self, Priority, Queue};
use crate::model::names::non_empty;
use crate::store::Snapshot;
use crate::{load, store};

/// What a queued document costs beside its text, so that many small ones also fill the queue.
const QUEUE_OVERHEAD_BYTES: usize = 1024;

/// The sources to render, and how to write their documents.
#[derive(Debug)]
pub struct Request {
    pub sources: load::Request,
    pub style: Style,
}

/// A catalog could not be rendered.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Load(#[from] load::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Format(#[from] format::edit::Error),
    #[error(transparent)]
    NoImage(#[from] NoImage),
    #[error("{} is not an empty folder: name a new one, or remove it first", .0.display())]
    NotEmpty(PathBuf),
    #[error(transparent)]
    Destination(#[from] destination::Error),
    #[error("cannot write the output: {0}")]
    Output(io::Error),
}

/// A document as the JSON that a snapshot holds.
pub(super) type StoredJson = Result<Vec<u8>, store::Error>;

/// A document as it is written.
struct Rendered {
    package: Option<String>,
    text: String,
}

/// Writes the documents to a stream.
pub fn to_stream(request: Request, out: impl Write) -> Result<(), Error> {
    // A lone bundle on a stream is there to be appended to a catalog, so it gets no package.
    let sources = load::Request {
        bundles_alone: true,
        ..request.sources
    };
    snapshot_to_stream(load::inspect(&sources)?, request.style, out)
}

/// Writes a catalog that has been loaded. A reader that has closed the pipe has had enough, which
/// is no failure.
pub fn snapshot_to_stream(snapshot: Snapshot, style: Style, out: impl Write) -> Result<(), Error> {
    let mut out = BufWriter::new(out);
    let documents = Arc::new(snapshot).exported()?;
    let written = render_in_order(documents, style, Priority::Speed, |document| {
        out.write_all(document.text.as_bytes())
            .map_err(Error::Output)
    });
    match written.and_then(|()| out.flush().map_err(Error::Output)) {
        Err(Error::Output(cause)) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Writes the packages in a folder that is absent or empty. Returns the catalog that was written.
pub fn to_folder(request: Request, folder: &Path) -> Result<Arc<Snapshot>, Error> {
    let destination = Destination::check(folder, ExistingCatalog::Refuse).map_err(without_force)?;
    // A folder must be a catalog by itself.
    let sources = load::Request {
        bundles_alone: false,
        ..request.sources
    };
    let snapshot = Arc::new(load::inspect(&sources)?);
    let mut staged = destination.stage()?;
    let documents = snapshot.exported()?;
    to_staged(documents, request.style, Priority::Speed, &mut staged)?;
    destination.commit(&staged).map_err(without_force)?;
    Ok(snapshot)
}

/// Writes each document in the file of its package.
pub(super) fn to_staged(
    documents: impl Iterator<Item = StoredJson> + Send,
    style: Style,
    priority: Priority,
    staged: &mut StagedCatalog,
) -> Result<(), Error> {
    render_in_order(documents, style, priority, |document| {
        let package = document.package.as_deref();
        Ok(staged.append(package, style.syntax, document.text.as_bytes())?)
    })
}

/// Rewords the refusal of a destination, since `render` has no `--force` to advise.
fn without_force(error: destination::Error) -> Error {
    match error {
        destination::Error::NotEmpty(folder) => Error::NotEmpty(folder),
        destination::Error::List { folder, cause } if cause.kind() == ErrorKind::NotADirectory => {
            Error::NotEmpty(folder)
        }
        other => Error::Destination(other),
    }
}

/// Renders documents on several threads, and hands them to `consume` in the order given.
fn render_in_order(
    documents: impl Iterator<Item = StoredJson> + Send,
    style: Style,
    priority: Priority,
    mut consume: impl FnMut(Rendered) -> Result<(), Error>,
) -> Result<(), Error> {
    // Rendering meets the same large documents as a load, on as many threads.
    load::before_load();
    let produce = |queue: &Queue<'_, StoredJson, _>| {
        for json in documents {
            let bytes = priority.cost(json.as_ref().map_or(0, Vec::len)) + QUEUE_OVERHEAD_BYTES;
            if queue.push(json, bytes).is_err() {
                break;
            }
        }
    };
    queue::in_order(
        load::threads(),
        produce,
        |json| render(json, style),
        |rendered| consume(rendered?),
    )
}

fn render(json: StoredJson, style: Style) -> Result<Rendered, Error> {
    let json = json?;
    let json = String::from_utf8_lossy(&json);
    let document = parse_json(&json).map_err(store::Error::from)?;
    Ok(Rendered {
        package: non_empty(fbc::owner(&document).to_owned()),
        text: format::edit::to_text(document, style)?,
    })
}
