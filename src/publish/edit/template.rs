//! The file of a basic or a semver template: its text, its rendering, and how it names bundles.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use serde_json::Value as Json;

use super::change_set::ChangeSet;
use super::error::Error;
use super::file_change::{FileChange, NewContents};
use super::folder::LockedCatalog;
use super::pending::PendingEdit;
use crate::format::edit::Edit;
use crate::format::manifests::first_document;
use crate::format::{canonical, template, utf8};
use crate::load;
use crate::model::{Bundle, FileId, Mode};
use crate::source::SourceSpec;
use crate::store::Snapshot;

/// A template that is locked, with the edits that have been made to it in memory.
pub struct TemplateFile {
    pub(super) kind: TemplateKind,
    lock: LockedCatalog,
    text: PendingEdit,
    is_edited: bool,
    options: load::Request,
    unpushed: Option<UnpushedBundle>,
}

#[derive(Clone, Copy)]
pub(super) enum TemplateKind {
    Basic,
    Semver,
}

/// A bundle folder that is read in place of its image, which need not have been pushed yet.
#[derive(Clone, Debug)]
pub struct UnpushedBundle {
    pub image: String,
    pub folder: PathBuf,
}

impl TemplateFile {
    pub(super) fn open(
        path: &Path,
        options: &load::Request,
        unpushed: Option<UnpushedBundle>,
    ) -> Result<Self, Error> {
        let lock = LockedCatalog::file(path)?;
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| utf8(file).read_to_end(&mut bytes));
        read.map_err(|cause| Error::read(path, cause))?;
        let first = first_document(&bytes, FileId::default(), |location, value| {
            (
                location.origin,
                value.string("schema"),
                canonical::to_string(value),
            )
        });
        let Some((origin, schema, json)) = first.value else {
            let path = path.to_owned();
            return Err(Error::NotAsLoaded { path, line: 1 });
        };
        let kind = match schema.as_str() {
            template::BASIC => TemplateKind::Basic,
            template::SEMVER => TemplateKind::Semver,
            _ => return Err(Error::UnsupportedTemplate(path.to_owned())),
        };
        Ok(Self {
            kind,
            lock,
            text: PendingEdit::read(path.to_owned(), origin, json.as_bytes())?,
            is_edited: false,
            options: load::Request {
                remote: options.remote.clone(),
                // A template has its own edges, so no `ci.yaml` need be read.
                mode: Some(Mode::Replaces),
                ..load::Request::default()
            },
            unpushed,
        })
    }

    pub fn path(&self) -> &Path {
        &self.lock.path
    }

    /// Returns the text by which the template names one of its bundles.
    pub fn reference_to(&self, bundle: &Bundle) -> Result<String, Error> {
        let mut document = self.document()?;
        let references = references_in(&mut document).into_iter();
        let mut references: Vec<String> = references.map(std::mem::take).collect();
        if let Some(image) = bundle
            .image
            .as_ref()
            .filter(|image| references.contains(image))
        {
            return Ok(image.clone());
        }
        // Folders come first, since reading one needs no network.
        references.sort_by_key(|reference| self.folder_of(reference).is_none());
        for reference in references {
            let source = match self.folder_of(&reference) {
                Some(folder) => SourceSpec::on_disk(&folder),
                None => SourceSpec::parse(Path::new(&reference)).map_err(load::Error::from)?,
            };
            let declared = load::read_declared_bundle(&self.request_for(source))?;
            if declared.entry.name == bundle.name {
                return Ok(reference);
            }
        }
        Err(self.lacks(&bundle.name))
    }

    /// Returns the text by which the template would name a bundle folder: the path from its own
    /// folder.
    pub fn reference_to_folder(&self, folder: &Path) -> Result<String, Error> {
        let resolve =
            |path: &Path| fs::canonicalize(path).map_err(|cause| Error::read(path, cause));
        let from = resolve(self.own_folder())?;
        let to = resolve(folder)?;
        let pairs = from.components().zip(to.components());
        let shared = pairs.take_while(|(a, b)| a == b).count();
        let mut path: PathBuf = from.components().skip(shared).map(|_| "..").collect();
        if path.as_os_str().is_empty() {
            path.push(".");
        }
        path.extend(to.components().skip(shared));
        Ok(path.to_string_lossy().into_owned())
    }

    /// Tells whether two references are the same text, or lead to the same folder.
    pub fn is_same_reference(&self, a: &str, b: &str) -> bool {
        let resolve = |reference: &str| fs::canonicalize(self.own_folder().join(reference)).ok();
        a == b || resolve(a).is_some_and(|folder| Some(folder) == resolve(b))
    }

    /// Returns the document as it is after the edits so far, in canonical JSON.
    pub(super) fn json(&self) -> Result<String, Error> {
        self.text.json()
    }

    pub(super) fn edit(&mut self, edits: &[Edit]) -> Result<(), Error> {
        self.is_edited = true;
        self.text.apply_in_place(edits)
    }

    /// Loads the catalog that the template gives after the edits so far.
    pub(super) fn render(&self) -> Result<Snapshot, Error> {
        let mut document = self.document()?;
        let references = references_in(&mut document);
        let names_unpushed = references.iter().any(|text| self.unpushed(text).is_some());
        if !self.is_edited && !names_unpushed {
            return self.load(self.path());
        }

        // A copy in another folder is loaded, so it must name each bundle folder by its full path.
        let cannot_write = |cause: io::Error| Error::write(&std::env::temp_dir(), cause);
        for reference in references {
            if let Some(folder) = self.folder_of(reference) {
                let folder = path::absolute(folder).map_err(cannot_write)?;
                *reference = folder.to_string_lossy().into_owned();
            }
        }
        let scratch = tempfile::tempdir().map_err(cannot_write)?;
        let copy = scratch
            .path()
            .join(self.path().file_name().unwrap_or_default());
        fs::write(&copy, format!("{document:#}")).map_err(cannot_write)?;
        self.load(&copy)
    }

    pub(super) fn finish(self) -> ChangeSet {
        let path = self.path().to_owned();
        let change = self.is_edited.then(|| FileChange {
            path: path.clone(),
            contents: NewContents::Spliced(vec![self.text.to_splice()]),
            schemas: BTreeSet::new(),
        });
        ChangeSet {
            catalog: self.lock,
            package_files: vec![path],
            changes: Vec::from_iter(change),
        }
    }

    /// Makes the error for something that the rendered catalog has, and the text does not.
    pub(super) fn lacks(&self, name: &str) -> Error {
        Error::NotInTemplate {
            path: self.path().to_owned(),
            name: name.to_owned(),
        }
    }

    fn document(&self) -> Result<Json, Error> {
        let document = serde_json::from_str(&self.json()?);
        document.map_err(|cause| Error::read(self.path(), cause.into()))
    }

    fn load(&self, template: &Path) -> Result<Snapshot, Error> {
        let request = self.request_for(SourceSpec::Path(template.to_owned()));
        Ok(load::inspect(&request)?)
    }

    fn request_for(&self, source: SourceSpec) -> load::Request {
        load::Request {
            sources: vec![source],
            ..self.options.clone()
        }
    }

    fn own_folder(&self) -> &Path {
        let parent = self.path().parent();
        let parent = parent.filter(|folder| !folder.as_os_str().is_empty());
        parent.unwrap_or(Path::new("."))
    }

    /// Returns the folder to read a reference from, or `None` if it is to be pulled.
    fn folder_of(&self, reference: &str) -> Option<PathBuf> {
        if let Some(bundle) = self.unpushed(reference) {
            return Some(bundle.folder.clone());
        }
        let path = self.own_folder().join(reference);
        path.is_dir().then_some(path)
    }

    fn unpushed(&self, reference: &str) -> Option<&UnpushedBundle> {
        let unpushed = self.unpushed.as_ref();
        unpushed.filter(|bundle| bundle.image == reference)
    }
}

/// Returns every `image` of a template, wherever its kind keeps them.
fn references_in(value: &mut Json) -> Vec<&mut String> {
    let mut references = Vec::new();
    match value {
        Json::Array(items) => references.extend(items.iter_mut().flat_map(references_in)),
        Json::Object(fields) => {
            for (key, value) in fields {
                match (key.eq_ignore_ascii_case("image"), value) {
                    (true, Json::String(text)) => references.push(text),
                    (_, other) => references.extend(references_in(other)),
                }
            }
        }
        Json::Null | Json::Bool(_) | Json::Number(_) | Json::String(_) => {}
    }
    references
}
