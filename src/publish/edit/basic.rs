//! Edits a basic template, whose `entries` are the documents of a catalog.

use super::documents::DocumentEditor;
use super::error::Error;
use super::template::TemplateFile;
use crate::format::edit::{Edit, Fragment};
use crate::format::{Value, parse_json};
use crate::model::{Bundle, schema};
use crate::store;

const ENTRIES: &str = "entries";

/// Collects the changes to one package of a basic template.
pub struct BasicEditor {
    pub file: TemplateFile,
    package: String,
}

/// What tells one item of `entries` from another.
struct Item {
    schema: String,
    package: String,
    name: String,
    image: String,
}

impl BasicEditor {
    pub(super) fn new(file: TemplateFile, package: &str) -> Self {
        let package = package.to_owned();
        Self { file, package }
    }

    /// Adds a bundle. It gets a `name`, which is only for the reader, if the last bundle has one.
    pub fn insert_bundle(&mut self, name: &str, reference: &str) -> Result<(), Error> {
        let items = self.items()?;
        let last = items.iter().rfind(|item| item.schema == schema::BUNDLE);
        let mut fields = vec![("schema", schema::BUNDLE.into())];
        if last.is_some_and(|last| !last.name.is_empty()) {
            fields.push(("name", name.into()));
        }
        fields.push(("image", reference.into()));
        self.insert(Fragment::map(fields))
    }

    /// Lists the items as they are after the edits so far.
    fn items(&self) -> Result<Vec<Item>, Error> {
        let json = self.file.json()?;
        let template = parse_json(&json).map_err(store::Error::from)?;
        let items = template.get_ignore_case(ENTRIES).items();
        Ok(items.iter().map(Item::of).collect())
    }

    fn index_of(&self, items: &[Item], schema: &str, name: Option<&str>) -> Result<usize, Error> {
        let index = items.iter().position(|item| {
            let has_name = name.is_none_or(|name| item.name == name);
            item.schema == schema && item.package == self.package && has_name
        });
        index.ok_or_else(|| self.file.lacks(name.unwrap_or(schema)))
    }
}

impl DocumentEditor for BasicEditor {
    fn edit(&mut self, schema: &str, name: Option<&str>, edits: &[Edit]) -> Result<(), Error> {
        let index = self.index_of(&self.items()?, schema, name)?;
        let under_item = |edit: &Edit| edit.clone().under(index).under(ENTRIES);
        self.file
            .edit(&Vec::from_iter(edits.iter().map(under_item)))
    }

    /// Adds a document after the package's last of that schema, or else at the end. A bundle of a
    /// template names no package, so it follows the last bundle of any.
    fn insert(&mut self, document: Fragment) -> Result<(), Error> {
        let items = self.items()?;
        let new = Item::of(&document.to_value());
        let is_like = |item: &Item| item.schema == new.schema && item.package == new.package;
        let edit = match items.iter().rposition(is_like) {
            Some(previous) => Edit::insert_after(ENTRIES, previous, document),
            None => Edit::append(ENTRIES, items.len(), document),
        };
        self.file.edit(&[edit])
    }

    fn remove(&mut self, schema: &str, name: Option<&str>) -> Result<(), Error> {
        let items = self.items()?;
        let index = self.index_of(&items, schema, name)?;
        let edit = Edit::remove_item(ENTRIES, index, items.len());
        self.file.edit(&[edit])
    }

    fn remove_bundle(&mut self, bundle: &Bundle) -> Result<(), Error> {
        let reference = self.file.reference_to(bundle)?;
        let items = self.items()?;
        let mut edits = Vec::new();
        // A template may name a bundle more than once.
        for (index, item) in items.iter().enumerate().rev() {
            if item.schema == schema::BUNDLE && item.image == reference {
                edits.push(Edit::remove_item(ENTRIES, index, items.len() - edits.len()));
            }
        }
        self.file.edit(&edits)
    }
}

impl Item {
    fn of(document: &Value<'_>) -> Self {
        let schema = document.string("schema");
        let package_key = match schema.as_str() {
            schema::PACKAGE => "name",
            _ => "package",
        };
        Self {
            package: document.string(package_key),
            name: document.string("name"),
            image: document.string("image"),
            schema,
        }
    }
}
