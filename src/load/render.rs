//! The way back: documents to a stream, or to one folder a package.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::queue::{self, Queue};
use crate::format::fbc::owner;
use crate::format::parse_json;
use crate::format::write::{self, Style};
use crate::model::names::Quoted;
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
pub fn to_writer(documents: impl Iterator<Item = Json> + Send, style: Style, out: impl Write) -> Result<(), Error> {
    let failed = |cause| Error::Write { place: "the output".to_owned(), cause };
    let mut out = BufWriter::new(out);
    let written = each(documents, style, |_, text| out.write_all(text).map_err(failed));
    match written.and_then(|()| out.flush().map_err(failed)) {
        Err(Error::Write { cause, .. }) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// Writes `<package>/catalog.json` or `.yaml` in a folder that is absent or empty, whole or not at all.
pub fn to_folder(documents: impl Iterator<Item = Json> + Send, style: Style, folder: &Path) -> Result<(), Error> {
    let failed = |cause| Error::Write { place: folder.display().to_string(), cause };
    let exists = match fs::read_dir(folder).map(|mut entries| entries.next()) {
        Ok(None) => true,
        Err(error) if error.kind() == ErrorKind::NotFound => false,
        Err(error) if error.kind() != ErrorKind::NotADirectory => return Err(failed(error)),
        _ => return Err(Error::Occupied(folder.to_owned())),
    };
    // A folder that exists may be a mount point or a working folder, so it is filled and not replaced.
    let absolute = std::path::absolute(folder).map_err(failed)?;
    let beside = absolute.parent().filter(|_| !exists).unwrap_or(&absolute);
    fs::create_dir_all(beside).map_err(failed)?;
    let mut builder = tempfile::Builder::new();
    let draft = builder.prefix(".opshelf-").permissions(Permissions::from_mode(0o777)).tempdir_in(beside);
    let draft = draft.map_err(failed)?;

    let file_name = format!("catalog.{}", style.syntax.extension());
    each(documents, style, |package, text| {
        if package.contains(['/', '\0']) || [".", "..", &file_name].contains(&package) {
            return Err(Error::Document(format!("the package {} cannot name a folder: rename it", Quoted(package))));
        }
        let own = draft.path().join(package);
        fs::create_dir_all(&own).map_err(failed)?;
        let mut file = File::options().create(true).append(true).open(own.join(&file_name)).map_err(failed)?;
        file.write_all(text).map_err(failed)
    })?;

    if !exists {
        return fs::rename(draft.path(), folder).map_err(failed);
    }
    let entries = fs::read_dir(draft.path()).and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(failed)?;
    for (moved, entry) in entries.iter().enumerate() {
        if let Err(error) = fs::rename(entry.path(), folder.join(entry.file_name())) {
            entries[..moved].iter().for_each(|entry| drop(fs::rename(folder.join(entry.file_name()), entry.path())));
            return Err(failed(error));
        }
    }
    Ok(())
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
    queue::in_order(super::threads(), produce, work, |written| written.and_then(|(owner, text)| take(&owner, &text)))
}
