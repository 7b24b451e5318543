//! Turns a revision of a package into changes to its documents, wherever those are kept.

use super::error::Error;
use crate::curate::revision::Revision;
use crate::format::edit::{Edit, Fragment, differences, document};
use crate::model::{Bundle, schema};

/// Changes the documents of one package, in a catalog folder or in a basic template.
///
/// A document is known by its schema and its name. The name is `None` for a schema of which a
/// package has one document.
pub trait DocumentEditor {
    fn edit(&mut self, schema: &str, name: Option<&str>, edits: &[Edit]) -> Result<(), Error>;

    fn insert(&mut self, document: Fragment) -> Result<(), Error>;

    fn remove(&mut self, schema: &str, name: Option<&str>) -> Result<(), Error>;

    fn remove_bundle(&mut self, bundle: &Bundle) -> Result<(), Error>;

    /// Makes every change of a revision, except that it adds neither a package nor a bundle: their
    /// documents hold more than the model does.
    fn revise(&mut self, revision: &Revision) -> Result<(), Error> {
        let Revision { before, after, .. } = revision;
        if let Some(channel) = after.default_channel()
            && !before.declarations.is_empty()
            && before.default_channel() != Some(channel)
        {
            let edit = Edit::set("defaultChannel", channel);
            self.edit(schema::PACKAGE, None, &[edit])?;
        }

        let old_channels = before.channels_by_name();
        for new in &after.channels {
            match old_channels.get(new.name.as_str()) {
                None => self.insert(document::channel(new))?,
                Some(old) if old.entries == new.entries => {}
                Some(old) => {
                    let edits = differences::entries(&old.entries, &new.entries);
                    self.edit(schema::CHANNEL, Some(&new.name), &edits)?;
                }
            }
        }
        for channel in revision.removed_channels() {
            self.remove(schema::CHANNEL, Some(&channel.name))?;
        }

        match (before.deprecations.first(), after.deprecations.first()) {
            (None, None) => {}
            (None, Some(new)) => self.insert(document::deprecations(&after.name, &new.entries))?,
            (Some(_), None) => self.remove(schema::DEPRECATIONS, None)?,
            (Some(old), Some(new)) => {
                let edits = differences::deprecations(&old.entries, &new.entries);
                if !edits.is_empty() {
                    self.edit(schema::DEPRECATIONS, None, &edits)?;
                }
            }
        }

        let new_bundles = after.bundles_by_name();
        for bundle in &before.bundles {
            if !new_bundles.contains_key(bundle.name.as_str()) {
                self.remove_bundle(bundle)?;
            }
        }
        if after.declarations.is_empty() && !before.declarations.is_empty() {
            self.remove(schema::PACKAGE, None)?;
        }
        Ok(())
    }
}
