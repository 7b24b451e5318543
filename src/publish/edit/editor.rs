//! One package's documents in a catalog folder: which is where, and where a new one belongs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::change_set::ChangeSet;
use super::documents::DocumentEditor;
use super::error::Error;
use super::file_change::{FileChange, NewContents};
use super::folder::LockedCatalog;
use super::pending::PendingEdit;
use crate::format::edit::{Edit, Formatting, Fragment, Separator};
use crate::format::{Value, parse_json};
use crate::model::names::is_custom_name;
use crate::model::{Bundle, FileId, Origin, property_type, schema};
use crate::store::{self, DocumentHeader, Snapshot};

/// Collects changes to one package of a catalog folder, which it keeps locked. It writes nothing.
pub struct PackageEditor {
    folder: LockedCatalog,
    package: String,
    /// The catalog as it was loaded. A folder that does not exist has none.
    snapshot: Option<Snapshot>,
    /// The documents of the whole catalog, in order.
    headers: Vec<DocumentHeader>,
    pending: BTreeMap<Origin, PendingEdit>,
    removed: BTreeSet<Origin>,
    new_files: BTreeMap<PathBuf, String>,
    /// The schemas of the documents that are edited, added or removed in each file.
    changed_schemas: BTreeMap<PathBuf, BTreeSet<String>>,
}

impl PackageEditor {
    /// Starts to edit a package, which need not exist.
    pub(super) fn new(
        folder: LockedCatalog,
        snapshot: Option<Snapshot>,
        package: &str,
    ) -> Result<Self, Error> {
        let headers = snapshot.as_ref().map(Snapshot::document_headers);
        Ok(Self {
            folder,
            package: package.to_owned(),
            headers: headers.transpose()?.unwrap_or_default(),
            snapshot,
            pending: BTreeMap::new(),
            removed: BTreeSet::new(),
            new_files: BTreeMap::new(),
            changed_schemas: BTreeMap::new(),
        })
    }

    /// Returns a document of the catalog as it was loaded, in canonical JSON.
    pub fn document_json(&self, origin: Origin) -> Result<String, Error> {
        let json = self.snapshot().document_json(self.header(origin))?;
        Ok(String::from_utf8_lossy(&json).into_owned())
    }

    /// Adds a document after the package's last of that schema, or else after its last of any.
    /// Where that one has a file to itself, the new one gets a file too.
    pub fn insert_value(&mut self, document: &Value<'_>) -> Result<(), Error> {
        let schema = document.get_ignore_case("schema").text();
        let csv_metadata = !self.neighbour_embeds_manifests()?;
        let previous = self
            .last_of_schema(schema)
            .or(self.own_headers().next_back());
        let path = match previous {
            Some(previous) => self.insert_after(previous.origin, document, csv_metadata)?,
            None => self.insert_in_new_package(document, csv_metadata)?,
        };
        self.record_change(path, schema);
        Ok(())
    }

    /// Gathers the changes by file: the new files by name, and then the others in catalog order.
    pub(super) fn finish(mut self) -> Result<ChangeSet, Error> {
        let mut files = Vec::new();
        for (path, text) in std::mem::take(&mut self.new_files) {
            files.push((path, NewContents::Whole(text)));
        }
        let file_ids: BTreeSet<FileId> = self.own_headers().map(|own| own.origin.file).collect();
        let mut package_files = Vec::new();
        for file in file_ids {
            let path = self.path_of(file)?;
            if self.changed_schemas.contains_key(&path) {
                files.push((path.clone(), self.new_contents(file)?));
            }
            package_files.push(path);
        }

        let mut changes = Vec::new();
        for (path, contents) in files {
            let schemas = self.changed_schemas.remove(&path).unwrap_or_default();
            changes.push(FileChange {
                path,
                contents,
                schemas,
            });
        }
        Ok(ChangeSet {
            catalog: self.folder,
            package_files,
            changes,
        })
    }

    fn new_contents(&self, file: FileId) -> Result<NewContents, Error> {
        let origins = self.headers.iter().map(|header| header.origin);
        let in_file: BTreeSet<Origin> = origins.filter(|origin| origin.file == file).collect();
        if in_file.is_subset(&self.removed) {
            return Ok(NewContents::Empty);
        }
        let mut splices = Vec::new();
        let mut separator = Separator::After;
        for origin in in_file {
            if self.removed.contains(&origin) {
                splices.extend(self.read(origin)?.to_removal(separator)?);
            } else {
                splices.extend(self.pending.get(&origin).map(PendingEdit::to_splice));
                separator = Separator::Before;
            }
        }
        Ok(NewContents::Spliced(splices))
    }

    /// Returns the file that the document goes in.
    fn insert_after(
        &mut self,
        previous: Origin,
        document: &Value<'_>,
        csv_metadata: bool,
    ) -> Result<PathBuf, Error> {
        let neighbour = self.read(previous)?;
        let text = neighbour.formatting.write(document, csv_metadata)?;
        let name = document.get_ignore_case("name").text();
        if self.is_alone_in_file(previous)
            && let Some(path) = self.free_path_beside(&neighbour, name)
        {
            self.new_files.insert(path.clone(), text);
            return Ok(path);
        }
        let pending = self.pending.entry(previous).or_insert(neighbour);
        pending.append(&text)?;
        Ok(pending.path.clone())
    }

    /// Returns the file that the document goes in, which is formatted like the catalog's first.
    fn insert_in_new_package(
        &mut self,
        document: &Value<'_>,
        csv_metadata: bool,
    ) -> Result<PathBuf, Error> {
        let formatting = match self.headers.first() {
            Some(first) => self.read(first.origin)?.formatting,
            None => Formatting::default(),
        };
        let file_name = format!("catalog.{}", formatting.syntax.extension());
        // The name of a valid package is a DNS label, so it is safe in a path.
        let path = self.folder.path.join(&self.package).join(file_name);
        // In a folder that did not exist, a file is another edit's, which the write will notice.
        if self.folder.exists() && path.symlink_metadata().is_ok() {
            return Err(Error::InTheWay(path));
        }
        let text = formatting.write(document, csv_metadata)?;
        self.new_files
            .entry(path.clone())
            .or_default()
            .push_str(&text);
        Ok(path)
    }

    fn is_alone_in_file(&self, document: Origin) -> bool {
        let origins = self.headers.iter().map(|header| header.origin);
        origins
            .filter(|origin| origin.file == document.file)
            .count()
            == 1
    }

    /// Returns a file to name after a document, if the name is safe in a path and is not taken.
    fn free_path_beside(&self, neighbour: &PendingEdit, name: &str) -> Option<PathBuf> {
        // A version's build metadata puts a `+` in a bundle's name.
        if !is_custom_name(&name.replace('+', "_")) {
            return None;
        }
        let extension = neighbour.formatting.syntax.extension();
        let path = neighbour.path.with_file_name(format!("{name}.{extension}"));
        let is_free = path.symlink_metadata().is_err() && !self.new_files.contains_key(&path);
        is_free.then_some(path)
    }

    /// Tells whether the nearest bundle embeds its manifests although it has an image, as catalogs
    /// for older clusters must.
    fn neighbour_embeds_manifests(&self) -> Result<bool, Error> {
        let last_of_catalog = self
            .headers
            .iter()
            .rfind(|header| header.schema == schema::BUNDLE);
        let Some(neighbour) = self.last_of_schema(schema::BUNDLE).or(last_of_catalog) else {
            return Ok(false);
        };
        let json = self.document_json(neighbour.origin)?;
        let bundle = parse_json(&json).map_err(store::Error::from)?;
        let has_image = !bundle.get_ignore_case("image").text().is_empty();
        let properties = bundle.get_ignore_case("properties").items();
        let has_manifests = properties
            .iter()
            .any(|property| property.get_ignore_case("type").text() == property_type::OBJECT);
        Ok(has_image && has_manifests)
    }

    fn own_headers(&self) -> impl DoubleEndedIterator<Item = &DocumentHeader> {
        self.headers
            .iter()
            .filter(|header| header.package == self.package)
    }

    /// Returns the places of the package's documents that have this schema and name.
    fn find(&self, schema: &str, name: Option<&str>) -> Vec<Origin> {
        self.own_headers()
            .filter(|header| header.schema == schema && name.is_none_or(|name| header.name == name))
            .map(|header| header.origin)
            .collect()
    }

    fn last_of_schema(&self, schema: &str) -> Option<&DocumentHeader> {
        self.own_headers().rfind(|header| header.schema == schema)
    }

    fn record_change(&mut self, path: PathBuf, schema: &str) {
        let schemas = self.changed_schemas.entry(path).or_default();
        schemas.insert(schema.to_owned());
    }

    fn pending_edit(&mut self, origin: Origin) -> Result<&mut PendingEdit, Error> {
        let unedited = self.read(origin)?;
        Ok(self.pending.entry(origin).or_insert(unedited))
    }

    fn read(&self, origin: Origin) -> Result<PendingEdit, Error> {
        let loaded = self.document_json(origin)?;
        PendingEdit::read(self.path_of(origin.file)?, origin, loaded.as_bytes())
    }

    fn path_of(&self, file: FileId) -> Result<PathBuf, Error> {
        Ok(self.folder.path.join(self.snapshot().file_name(file)?))
    }

    fn header(&self, origin: Origin) -> &DocumentHeader {
        let header = self.headers.iter().find(|header| header.origin == origin);
        header.expect("an origin comes from the loaded catalog")
    }

    fn snapshot(&self) -> &Snapshot {
        let snapshot = self.snapshot.as_ref();
        snapshot.expect("only a loaded catalog has documents to ask for")
    }
}

impl DocumentEditor for PackageEditor {
    fn edit(&mut self, schema: &str, name: Option<&str>, edits: &[Edit]) -> Result<(), Error> {
        for origin in self.find(schema, name) {
            self.pending_edit(origin)?.apply(edits)?;
            self.record_change(self.path_of(origin.file)?, schema);
        }
        Ok(())
    }

    fn insert(&mut self, document: Fragment) -> Result<(), Error> {
        self.insert_value(&document.to_value())
    }

    fn remove(&mut self, schema: &str, name: Option<&str>) -> Result<(), Error> {
        for origin in self.find(schema, name) {
            self.removed.insert(origin);
            self.record_change(self.path_of(origin.file)?, schema);
        }
        Ok(())
    }

    fn remove_bundle(&mut self, bundle: &Bundle) -> Result<(), Error> {
        self.remove(schema::BUNDLE, Some(&bundle.name))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::source::SourceSpec;
    use crate::{load, staging};

    const PACKAGE: &str = "schema: olm.package\nname: a\ndefaultChannel: stable\n";
    const CHANNEL: &str =
        "schema: olm.channel\npackage: a\nname: stable\nentries: [{name: a.v1}]\n";
    const OTHER_PACKAGE: &str = "schema: olm.package\nname: b\ndefaultChannel: stable\n";

    /// Changes the default channel of `a` while another program puts a line at the top of a file.
    /// Returns the outcome, and what `package.yaml` then holds.
    fn edit_while_saving(saved: &str) -> (Result<(), Error>, String) {
        let folder = tempfile::tempdir().unwrap();
        let path = |name| folder.path().join(name);
        fs::write(path("package.yaml"), PACKAGE).unwrap();
        fs::write(path("channel.yaml"), CHANNEL).unwrap();
        fs::write(path("other.yaml"), OTHER_PACKAGE).unwrap();
        let locked = LockedCatalog::folder(folder.path()).unwrap();
        let source = SourceSpec::Path(folder.path().to_owned());
        let snapshot = load::inspect(&load::Request::new(vec![source])).unwrap();
        let mut editor = PackageEditor::new(locked, Some(snapshot), "a").unwrap();
        let edit = Edit::set("defaultChannel", "fast");
        editor.edit(schema::PACKAGE, None, &[edit]).unwrap();

        let old_text = fs::read_to_string(path(saved)).unwrap();
        fs::write(path(saved), format!("# theirs\n{old_text}")).unwrap();
        let outcome = editor.finish().unwrap().commit(&[], false).map(drop);
        (outcome, fs::read_to_string(path("package.yaml")).unwrap())
    }

    fn is_refused_as_changed(outcome: &Result<(), Error>) -> bool {
        matches!(
            outcome,
            Err(Error::Write {
                cause: staging::Error::Changed(_),
                ..
            })
        )
    }

    #[test]
    fn a_file_that_changed_after_it_was_read_is_not_spliced() {
        let (outcome, text) = edit_while_saving("package.yaml");
        assert!(is_refused_as_changed(&outcome), "{outcome:?}");
        assert_eq!(text, format!("# theirs\n{PACKAGE}"));
    }

    #[test]
    fn a_change_to_another_file_of_the_package_stops_the_edit() {
        let (outcome, text) = edit_while_saving("channel.yaml");
        assert!(is_refused_as_changed(&outcome), "{outcome:?}");
        assert_eq!(text, PACKAGE);
    }

    #[test]
    fn a_change_to_another_package_does_not_stop_the_edit() {
        let (outcome, text) = edit_while_saving("other.yaml");
        outcome.unwrap();
        assert_eq!(text, PACKAGE.replace("stable", "fast"));
    }
}
