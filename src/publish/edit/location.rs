//! Tells whether a path to edit is a catalog folder, a template, or a folder of templates.

use std::fs::File;
use std::path::{Path, PathBuf};

use super::error::Error;
use crate::format::DocumentKind;
use crate::publish::target;
use crate::source;

/// Something that can be edited.
#[derive(Clone, Debug)]
pub enum Location {
    /// A folder with a file-based catalog, which need not exist.
    Folder(PathBuf),
    /// A template's file.
    Template(PathBuf),
}

impl Location {
    /// Returns what a path stands for: itself, or the templates in it if it holds no catalog.
    ///
    /// A folder that holds both is refused. An edit to its catalog would be lost at the next
    /// rendering, and one to its template would not be served.
    pub fn find_all(path: &Path) -> Result<Vec<Self>, Error> {
        target::check_is_local(path)?;
        if path.is_file() {
            return match kind_of(path)? {
                DocumentKind::Template => Ok(vec![Self::Template(path.to_owned())]),
                _ => Err(Error::NotAFolder(path.to_owned())),
            };
        }
        // Making a folder of that name would hide that a template's name is misspelt.
        if !path.exists() && has_document_extension(path) {
            return Err(Error::Missing(path.to_owned()));
        }
        let mut templates = Vec::new();
        let mut has_catalog = false;
        for file in files_in(path) {
            // The load reports a file that cannot be read.
            match kind_of(&file) {
                Ok(DocumentKind::Template) => templates.push(file),
                Ok(DocumentKind::Catalog) => has_catalog = true,
                Ok(_) | Err(_) => {}
            }
        }
        match templates.first() {
            None => Ok(vec![Self::Folder(path.to_owned())]),
            Some(template) if has_catalog => Err(Error::TemplateBesideCatalog(template.clone())),
            Some(_) => Ok(templates.into_iter().map(Self::Template).collect()),
        }
    }

    /// Returns the one thing that a path stands for.
    pub fn find(path: &Path) -> Result<Self, Error> {
        let mut found = Self::find_all(path)?;
        if found.len() > 1 {
            return Err(Error::several_templates(found.iter().map(Self::path)));
        }
        Ok(found.remove(0))
    }

    pub fn path(&self) -> &Path {
        match self {
            Self::Folder(path) | Self::Template(path) => path,
        }
    }

    /// Returns the file name of a template.
    pub fn template_name(&self) -> Option<&str> {
        match self {
            Self::Folder(_) => None,
            Self::Template(path) => path.file_name()?.to_str(),
        }
    }
}

/// Returns the files of a catalog folder. In a folder of another layout, such as a template with
/// its bundle folders, it returns the files at the top.
fn files_in(folder: &Path) -> Vec<PathBuf> {
    source::file_based_catalog_files(folder).unwrap_or_else(|| {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let paths = entries.map(|entry| entry.path());
        let mut files: Vec<PathBuf> = paths.filter(|path| path.is_file()).collect();
        files.sort();
        files
    })
}

fn has_document_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["yaml", "yml", "json"]
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

fn kind_of(path: &Path) -> Result<DocumentKind, Error> {
    let kind = File::open(path).and_then(DocumentKind::of_file);
    kind.map_err(|cause| Error::read(path, cause))
}
