//! The way back: documents to a stream, or to one folder a package.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::queue::{self, Queue};
use crate::format::fbc::owner;
use crate::format::parse_json;
use crate::format::write::{self, Style};
use crate::model::names::Quoted;
use crate::staging::{self, NewFolder};
use crate::store;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("{0}")]
    Document(String),
    #[error("{} is not an empty folder: name a new one, or remove it first", .0.display())]
    Occupied(PathBuf),
    #[error("cannot write {place}: {cause}")]
    Write { place: String, cause: io::Error },
}

/// The JSON text of one document.
type Json = Result<Vec<u8>, store::Error>;

/// Writes the documents in the order given. A reader that has closed the pipe has had enough, which is no failure.
pub fn to_writer(
    documents: impl Iterator<Item = Json> + Send,
    style: Style,
    out: impl Write,
) -> Result<(), Error> {
    let failed = |cause| Error::Write {
        place: "the output".to_owned(),
        cause,
    };
    let mut out = BufWriter::new(out);
    let written = each(documents, style, |_, text| {
        out.write_all(text).map_err(failed)
    });
    match written.and_then(|()| out.flush().map_err(failed)) {
        Err(Error::Write { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Writes the packages in a folder that is absent or empty, whole or not at all.
pub fn to_folder(
    documents: impl Iterator<Item = Json> + Send,
    style: Style,
    folder: &Path,
) -> Result<(), Error> {
    let failed = cannot_write(folder);
    match staging::contents(folder) {
        Ok(held) if held.is_empty() => {}
        Err(error) if error.kind() != ErrorKind::NotADirectory => return Err(failed(error)),
        _ => return Err(Error::Occupied(folder.to_owned())),
    }
    let new = NewFolder::begin(folder).map_err(failed)?;
    to_draft(documents, style, &new.draft(), folder)?;
    new.commit(&[]).map_err(failed)
}

/// Writes `<package>/catalog.json` or `.yaml` in the draft of a folder.
pub fn to_draft(
    documents: impl Iterator<Item = Json> + Send,
    style: Style,
    draft: &Path,
    folder: &Path,
) -> Result<(), Error> {
    let failed = cannot_write(folder);
    let file_name = format!("catalog.{}", style.syntax.extension());
    each(documents, style, |package, text| {
        if package.contains(['/', '\0']) || [".", "..", &file_name].contains(&package) {
            return Err(Error::Document(format!(
                "the package {} cannot name a folder: rename it",
                Quoted(package)
            )));
        }
        let own = draft.join(package);
        fs::create_dir_all(&own).map_err(failed)?;
        let mut file = File::options()
            .create(true)
            .append(true)
            .open(own.join(&file_name))
            .map_err(failed)?;
        file.write_all(text).map_err(failed)
    })
}

fn cannot_write(folder: &Path) -> impl Fn(io::Error) -> Error + Copy {
    |cause| Error::Write {
        place: folder.display().to_string(),
        cause,
    }
}

/// Hands on each document's package and text, in order.
fn each(
    documents: impl Iterator<Item = Json> + Send,
    style: Style,
    mut take: impl FnMut(&str, &[u8]) -> Result<(), Error>,
) -> Result<(), Error> {
    let produce = |queue: &Queue<'_, Json, _>| {
        for json in documents {
            let bytes = json.as_ref().map_or(0, Vec::len) + 1024;
            if queue.push(json, bytes).is_err() {
                break;
            }
        }
    };
    let work = |json: Json| -> Result<(String, Vec<u8>), Error> {
        let json = String::from_utf8(json?).map_err(|error| Error::Document(error.to_string()))?;
        let value = parse_json(&json).map_err(store::Error::from)?;
        let mut text = Vec::with_capacity(json.len());
        write::document(&value, style, &mut text).map_err(Error::Document)?;
        Ok((owner(&value).to_owned(), text))
    };
    queue::in_order(super::threads(), produce, work, |written| {
        written.and_then(|(owner, text)| take(&owner, &text))
    })
}
