//! Marks a package, a channel or a bundle as deprecated, in a catalog folder or a basic template.

use std::path::{Path, PathBuf};

use super::edit::{self, Committed, DocumentEditor, Editor, Location, OpenCatalog};
use crate::curate::deprecate;
use crate::load;
use crate::model::{Deprecation, NotFound, PackageSelector};

/// Something to mark, and the catalog to mark it in.
#[derive(Debug)]
pub struct Request<'a> {
    pub selector: PackageSelector<'a>,
    pub message: &'a str,
    /// A catalog folder or a template.
    pub catalog: &'a Path,
    /// How to pull the bundles of a template.
    pub options: load::Request,
    /// Whether to return a patch, and write nothing.
    pub dry_run: bool,
}

/// What was marked or, in a dry run, would be.
#[derive(Debug)]
pub struct Outcome {
    pub notice: Deprecation,
    pub committed: Committed,
}

/// Nothing could be marked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    NotFound(#[from] NotFound),
    #[error(transparent)]
    Rule(#[from] deprecate::Error),
    #[error(
        "{} is a semver template, which cannot express a deprecation: deprecate in the catalog \
         rendered from it, or convert that to a basic template",
        .0.display()
    )]
    Semver(PathBuf),
    #[error(transparent)]
    Edit(#[from] edit::Error),
}

/// Adds a notice, or changes its message. Nothing is written unless the package is valid with it.
pub fn run(request: &Request<'_>) -> Result<Outcome, Error> {
    let package = request.selector.package;
    let location = Location::find(request.catalog)?;
    let open = OpenCatalog::open(&location, &request.options, None)?;
    let before = open.package(package)?;
    if !before.exists() {
        let known = open.catalog()?.package_names().map_err(edit::Error::from)?;
        return Err(NotFound::package(package, known.iter().map(String::as_str)).into());
    }
    let notice = deprecate::notice(&before, request.selector, request.message)?;
    let revision = deprecate::plan(&before, &notice)?;

    let mut editor = open.into_editor(package)?;
    match &mut editor {
        Editor::Folder(editor) => editor.revise(&revision)?,
        Editor::Basic(editor) => editor.revise(&revision)?,
        Editor::Semver(_) => return Err(Error::Semver(location.path().to_owned())),
    }
    // One document changes, so there is no order to keep.
    let committed = editor.finish()?.commit(&[], request.dry_run)?;
    Ok(Outcome { notice, committed })
}
