//! The input of one load: the files of a request's sources, which are fetched and listed once.

use std::path::Path;
use std::time::SystemTime;

use super::error::Error;
use super::report::Report;
use super::request::Request;
use super::threads::threads;
use crate::check::Findings;
use crate::model::FileId;
use crate::source::{
    DeclaredBundle, Digest, FileRole, FileState, FileTable, Inventory, ReadOptions, SourceSpec,
    inventory,
};
use crate::store::SnapshotFile;

/// The files of a request's sources, and the faults that listing them has found.
pub struct Input<'a> {
    pub request: &'a Request,
    pub inventory: Inventory,
    pub findings: Findings,
    /// Each file of the table had this state before it was read.
    states: Vec<Option<FileState>>,
}

impl<'a> Input<'a> {
    /// Fetches the sources that are not local, and lists the files of all.
    pub fn list(request: &'a Request) -> Result<Self, Error> {
        let options = ReadOptions {
            mode: request.mode,
            image_template: request.image_template.clone(),
            bundles_alone: request.bundles_alone,
        };
        let mut findings = Findings::default();
        let inventory = Inventory::list(
            &request.sources,
            &request.copies,
            &request.known_paths,
            &request.remote,
            options,
            &mut findings,
        )?;
        let now = SystemTime::now();
        let mut states = vec![None; inventory.files().len()];
        for (id, file) in inventory.files().readable() {
            states[id.index()] = FileState::of(&file.path, now);
        }
        Ok(Self {
            states,
            request,
            inventory,
            findings,
        })
    }

    pub fn files(&self) -> &FileTable {
        self.inventory.files()
    }

    /// Tells whether a whole source could not be read.
    pub fn lacks_a_source(&self) -> bool {
        self.inventory.lacks_a_source()
    }

    /// Tells whether some bundle is read with no package around it, as the request may ask.
    pub fn has_bundle_without_package(&self) -> bool {
        self.inventory.has_bundle_without_package()
    }

    /// Opens a snapshot that is the only source, since that needs no loading.
    pub fn lone_snapshot(&self) -> Option<Result<SnapshotFile, Error>> {
        let file = self.inventory.lone_snapshot()?;
        let opened = SnapshotFile::open(self.files().path(file));
        Some(opened.map_err(|cause| Error::Snapshot {
            path: self.files().display_path(file),
            cause,
        }))
    }

    /// Returns a digest for each file of the table, and hashes those whose digest is not known.
    pub fn file_digests(&self) -> Vec<Digest> {
        let known_digests = &self.request.known_digests;
        let known: Vec<Option<Digest>> = self
            .states
            .iter()
            .map(|state| known_digests.get(state.as_ref()?))
            .collect();
        let is_unknown = |id: FileId, _: FileRole| known[id.index()].is_none();
        let hashed = self.inventory.file_digests(is_unknown, threads());
        let digests: Vec<Digest> = known
            .iter()
            .zip(hashed)
            .map(|(known, hashed)| known.unwrap_or(hashed))
            .collect();
        self.remember_digests(&digests);
        digests
    }

    /// Keeps the digest of each file of the table for the next load of the same request.
    pub fn remember_digests(&self, digests: &[Digest]) {
        let files = self.states.iter().zip(digests);
        let with_state = files.filter_map(|(state, digest)| Some((state.clone()?, *digest)));
        self.request.known_digests.replace(with_state);
    }

    /// Returns the catalog's digest, as a snapshot records it.
    pub fn digest(&self, file_digests: &[Digest]) -> String {
        self.inventory.catalog_digest(file_digests).to_string()
    }
}

/// Reads the bundle folder or bundle image that is the request's one source.
pub fn read_declared_bundle(request: &Request) -> Result<DeclaredBundle, Error> {
    let Input {
        mut inventory,
        mut findings,
        ..
    } = Input::list(request)?;
    let sources = &request.sources;
    let source = sources
        .first()
        .map_or(Path::new(""), SourceSpec::as_written);
    let bundle = inventory.read_declared_bundle(source, &mut findings);
    let Some(bundle) = bundle.filter(|_| findings.errors() == 0) else {
        return Err(Error::Invalid(Report::new(&findings, inventory.files())));
    };
    Report::log_ignored(&findings, inventory.files());
    Ok(bundle)
}

impl From<inventory::Error> for Error {
    fn from(error: inventory::Error) -> Self {
        match error {
            inventory::Error::Fetch(error) => Self::Fetch(error),
            inventory::Error::Spec(error) => Self::Spec(error),
        }
    }
}
