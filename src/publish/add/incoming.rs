//! A bundle that is read from a folder or an image, to be added.

use std::path::PathBuf;

use super::request::Error;
use crate::check::Findings;
use crate::curate::add::{self, Difference, NewRelease};
use crate::format::edit::to_text;
use crate::format::write::Style;
use crate::format::{Value, fbc, parse_json};
use crate::load::{self, DeclaredBundle};
use crate::model::{Bundle, Origin};
use crate::publish::edit::{PackageEditor, TemplateFile, UnpushedBundle};
use crate::source::SourceSpec;

/// A bundle that the catalog may not have yet.
pub(super) struct IncomingBundle {
    pub declared: DeclaredBundle,
    pub bundle: Bundle,
    /// What decoding its document has found.
    pub findings: Findings,
    json: String,
    /// It was read from this folder, and not from an image.
    folder: Option<PathBuf>,
}

impl IncomingBundle {
    pub fn read(request: &load::Request) -> Result<Self, Error> {
        let declared = load::read_declared_bundle(request)?;
        let json = String::from_utf8_lossy(&declared.document).into_owned();
        // The bundle is checked as a load will find it, with its manifests among its properties.
        let mut findings = Findings::default();
        let document = parse_json(&json).expect("canonical JSON parses");
        let decoded = fbc::decode(Origin::default(), &document, &mut findings);
        let Some(fbc::Content::Bundle(bundle, _)) = decoded.map(|document| document.content) else {
            unreachable!("the document is an `olm.bundle`");
        };
        let folder = match request.sources.first() {
            Some(SourceSpec::Path(folder)) => Some(folder.clone()),
            Some(_) | None => None,
        };
        Ok(Self {
            declared,
            bundle,
            findings,
            json,
            folder,
        })
    }

    /// Returns the release as its annotations and its CSV declare it.
    pub fn to_release(&self) -> NewRelease {
        let mut release = NewRelease::new(self.bundle.clone(), self.declared.entry.clone());
        release.channels.clone_from(&self.declared.channels);
        release.default_channel = self.declared.default_channel.clone();
        release.mode = self.declared.mode;
        release
    }

    pub fn document(&self) -> Value<'_> {
        parse_json(&self.json).expect("canonical JSON parses")
    }

    pub fn unpushed(&self) -> Option<UnpushedBundle> {
        Some(UnpushedBundle {
            image: self.bundle.image.clone()?,
            folder: self.folder.clone()?,
        })
    }

    /// Refuses the bundle if a catalog folder has another under its name.
    pub fn check_same_in_folder(
        &self,
        editor: &PackageEditor,
        published: &Bundle,
    ) -> Result<(), Error> {
        let published_json = editor.document_json(published.origin)?;
        let has_same_document = is_same_document(&self.document(), &published_json);
        Ok(add::check_same_as_published(
            &self.bundle,
            published,
            has_same_document,
        )?)
    }

    /// Returns the text by which a template names the bundle, or would. It refuses the bundle if
    /// the template has another under its name.
    pub fn reference_in(
        &self,
        template: &TemplateFile,
        published: Option<&Bundle>,
    ) -> Result<String, Error> {
        let reference = match (&self.bundle.image, &self.folder) {
            (Some(image), _) => image.clone(),
            (None, Some(folder)) => template.reference_to_folder(folder)?,
            (None, None) => return Err(Error::NoImage),
        };
        let Some(published) = published else {
            return Ok(reference);
        };
        let existing = template.reference_to(published)?;
        if template.is_same_reference(&existing, &reference) {
            return Ok(existing);
        }
        Err(Error::Rule(add::Error::AlreadyPublished {
            bundle: published.name.clone(),
            difference: Difference::Image(existing),
        }))
    }
}

/// Compares two bundle documents in one form, since a catalog may hold a bundle either with its
/// manifests or with `olm.csv.metadata`.
fn is_same_document(new: &Value<'_>, published_json: &str) -> bool {
    let style = Style {
        csv_metadata: true,
        ..Style::default()
    };
    let Ok(published) = parse_json(published_json) else {
        return false;
    };
    match (to_text(new.clone(), style), to_text(published, style)) {
        (Ok(new), Ok(published)) => new == published,
        (Err(_), _) | (_, Err(_)) => false,
    }
}
