//! Puts a release in one catalog, in the way that each kind of editor takes.

use super::incoming::IncomingBundle;
use super::request::{Error, Request};
use crate::curate::add::{self, Changes, NewRelease};
use crate::format::edit::document;
use crate::model::PackageContents;
use crate::publish::edit::{DocumentEditor, Editor, SemverEditor, Tier};

/// A release, and the package that it joins.
pub(super) struct Insertion<'a> {
    pub request: &'a Request,
    pub before: &'a PackageContents,
    pub release: &'a NewRelease,
    /// A promotion has none, since the catalog has the bundle.
    pub incoming: Option<&'a IncomingBundle>,
}

impl Insertion<'_> {
    /// Makes the changes in the editor, which writes nothing.
    pub fn apply(&self, editor: &mut Editor) -> Result<Changes, Error> {
        let name = &self.release.bundle.name;
        let published = self.before.bundle(name);
        match editor {
            Editor::Folder(editor) => {
                if let Some((incoming, published)) = self.incoming.zip(published) {
                    incoming.check_same_in_folder(editor, published)?;
                }
                let changes = self.revise_documents(editor)?;
                if let (Some(incoming), None) = (self.incoming, published) {
                    editor.insert_value(&incoming.document())?;
                }
                Ok(changes)
            }
            Editor::Basic(editor) => {
                let reference_in = |new: &IncomingBundle| new.reference_in(&editor.file, published);
                let reference = self.incoming.map(reference_in).transpose()?;
                let changes = self.revise_documents(editor)?;
                if let (Some(reference), None) = (reference, published) {
                    editor.insert_bundle(name, &reference)?;
                }
                Ok(changes)
            }
            Editor::Semver(editor) => self.add_to_tiers(editor),
        }
    }

    /// Changes all the package's documents but that of the bundle.
    fn revise_documents(&self, editor: &mut impl DocumentEditor) -> Result<Changes, Error> {
        let findings = self.incoming.map(|incoming| incoming.findings.clone());
        let changes = add::plan(
            self.before,
            self.release,
            self.request.default_channel.as_deref(),
            findings.unwrap_or_default(),
        )?;
        if self.before.declarations.is_empty()
            && let Some(channel) = changes.revision.after.default_channel()
        {
            // A new package takes its description and icon from the bundle.
            let declared = self.incoming.map(|incoming| &incoming.declared);
            editor.insert(document::package(
                &self.before.name,
                channel,
                declared.map_or("", |declared| &declared.description),
                declared.and_then(|declared| declared.icon.as_ref()),
            ))?;
        }
        editor.revise(&changes.revision)?;
        Ok(changes)
    }

    fn add_to_tiers(&self, editor: &mut SemverEditor) -> Result<Changes, Error> {
        if self.request.overrides.has_edges() || self.request.default_channel.is_some() {
            return Err(Error::FlagsForSemver);
        }
        if !self.before.exists() {
            return Err(Error::OtherPackage(self.before.name.clone()));
        }
        let bundle = &self.release.bundle;
        let reference = match self.incoming {
            Some(new) => new.reference_in(&editor.file, self.before.bundle(&bundle.name))?,
            None => editor.file.reference_to(bundle)?,
        };
        for channel in &self.release.channels {
            editor.add(Tier::named(channel)?, &reference)?;
        }
        let after = editor.render(&self.before.name)?;
        Ok(Changes::generated(self.before, after, &bundle.name)?)
    }
}
