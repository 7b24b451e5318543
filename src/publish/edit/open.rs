//! A catalog folder or a template that is locked and loaded, and the editor that each kind takes.

use super::basic::BasicEditor;
use super::change_set::ChangeSet;
use super::editor::PackageEditor;
use super::error::Error;
use super::folder::LockedCatalog;
use super::location::Location;
use super::semver::SemverEditor;
use super::template::{TemplateFile, TemplateKind, UnpushedBundle};
use crate::load;
use crate::model::{Catalog, Detail, PackageContents};
use crate::source::SourceSpec;
use crate::store::Snapshot;

/// A catalog that is ready to be edited. It stays locked until its changes are committed.
pub struct OpenCatalog {
    /// The catalog as it was loaded. A folder that does not exist has none.
    snapshot: Option<Snapshot>,
    files: Files,
}

enum Files {
    Folder(LockedCatalog),
    Template(Box<TemplateFile>),
}

/// Collects the changes to one package.
pub enum Editor {
    Folder(PackageEditor),
    Basic(BasicEditor),
    Semver(SemverEditor),
}

impl OpenCatalog {
    /// Waits for any other edit, and loads the catalog. `options` says how to pull the bundles of a
    /// template; its sources are not used.
    pub fn open(
        location: &Location,
        options: &load::Request,
        unpushed: Option<UnpushedBundle>,
    ) -> Result<Self, Error> {
        match location {
            Location::Folder(path) => {
                let folder = LockedCatalog::folder(path)?;
                let request = load::Request::new(vec![SourceSpec::Path(path.clone())]);
                let snapshot = folder.exists().then(|| load::inspect(&request));
                Ok(Self {
                    snapshot: snapshot.transpose()?,
                    files: Files::Folder(folder),
                })
            }
            Location::Template(path) => {
                let template = TemplateFile::open(path, options, unpushed)?;
                Ok(Self {
                    snapshot: Some(template.render()?),
                    files: Files::Template(Box::new(template)),
                })
            }
        }
    }

    /// Returns the whole catalog, or fails if its folder does not exist.
    pub fn catalog(&self) -> Result<&dyn Catalog, Error> {
        match (&self.snapshot, &self.files) {
            (Some(snapshot), _) => Ok(snapshot),
            (None, Files::Folder(folder)) => Err(Error::Missing(folder.path.clone())),
            (None, Files::Template(template)) => Err(Error::Missing(template.path().to_owned())),
        }
    }

    /// Returns a package, which need not exist.
    pub fn package(&self, name: &str) -> Result<PackageContents, Error> {
        match &self.snapshot {
            Some(snapshot) => Ok(snapshot.package(name, Detail::Graph)?),
            None => Ok(PackageContents {
                name: name.to_owned(),
                ..PackageContents::default()
            }),
        }
    }

    pub fn into_editor(self, package: &str) -> Result<Editor, Error> {
        Ok(match self.files {
            Files::Folder(folder) => {
                Editor::Folder(PackageEditor::new(folder, self.snapshot, package)?)
            }
            Files::Template(file) => match file.kind {
                TemplateKind::Basic => Editor::Basic(BasicEditor::new(*file, package)),
                TemplateKind::Semver => Editor::Semver(SemverEditor::new(*file)),
            },
        })
    }
}

impl Editor {
    pub fn finish(self) -> Result<ChangeSet, Error> {
        match self {
            Self::Folder(editor) => editor.finish(),
            Self::Basic(editor) => Ok(editor.file.finish()),
            Self::Semver(editor) => Ok(editor.file.finish()),
        }
    }
}
