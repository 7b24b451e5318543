//! Rebuilds a snapshot of an older format in the current one, from the documents that it holds. The
//! older file is only read.
//!
//! The documents are not checked again: the release that built the snapshot has accepted them, and
//! a rule that has been added since must not keep it from opening.

use std::path::Path;

use super::csvs;
use super::error::Error;
use super::pipeline::decode_stored;
use super::queue::{self, Queue};
use super::storage::write_where_possible;
use super::threads::threads;
use crate::check::Findings;
use crate::model::Rules;
use crate::store::{
    self, BUILT_BY, EncodedDocument, OlderSnapshot, Snapshot, Storage, StoredDocument,
    UnsealedSnapshot, Writer,
};

type Outcome = Result<EncodedDocument, store::Error>;

/// A rebuilt snapshot, which is open but not sealed.
pub struct Rebuilt {
    pub snapshot: Snapshot,
    pub unsealed: UnsealedSnapshot,
    pub storage: Storage,
}

/// Rebuilds into the first of these that has room: the cache folder, the temporary folder, memory.
pub fn rebuild(older: &OlderSnapshot, cache_dir: Option<&Path>) -> Result<Rebuilt, Error> {
    write_where_possible(cache_dir, false, |storage| {
        let written = write(older, &storage).and_then(|unsealed| Ok((unsealed.open()?, unsealed)));
        match written {
            Ok((snapshot, unsealed)) => Ok(Rebuilt {
                snapshot,
                unsealed,
                storage,
            }),
            Err(
                cause
                @ (store::Error::Damaged | store::Error::Checksum | store::Error::Document(_)),
            ) => Err(Error::Rebuild(cause)),
            Err(cause) => Err(Error::Write { storage, cause }),
        }
    })
}

/// Tells whether this build of opshelf has rebuilt `snapshot` from `older`.
pub fn is_rebuilt_from(snapshot: &Snapshot, older: &OlderSnapshot) -> bool {
    snapshot.digest == older.digest() && snapshot.built_by == built_by(older)
}

fn built_by(older: &OlderSnapshot) -> String {
    let format = older.format();
    format!("{BUILT_BY} from format {format} of {}", older.built_by())
}

fn write(older: &OlderSnapshot, storage: &Storage) -> Result<UnsealedSnapshot, store::Error> {
    super::memory::before_load();
    let mut writer = Writer::create(storage)?;
    let read = |queue: &Queue<'_, StoredDocument, Outcome>| -> Result<(), store::Error> {
        for document in older.documents() {
            let document = document?;
            let bytes = document.json.len();
            if queue.push(document, bytes).is_err() {
                // The writing thread has failed, and its error is the one to return.
                break;
            }
        }
        Ok(())
    };
    queue::in_order(threads(), read, encode, |encoded| writer.add(encoded?))??;
    writer.derive()?;
    csvs::store(&mut writer)?;
    for file in older.files()? {
        writer.add_file(file.id, &file.name, &file.digest, None)?;
    }
    writer.finish(older.digest(), &built_by(older), older.warnings())
}

fn encode(stored: StoredDocument) -> Outcome {
    let document = decode_stored(&stored, &mut Findings::default())?;
    let is_legacy = matches!(stored.rules, Rules::Legacy { .. });
    Ok(EncodedDocument::new(document, is_legacy))
}
