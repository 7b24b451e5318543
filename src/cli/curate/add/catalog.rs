//! One package's files in a catalog folder: which document is where, and where a new one belongs.

use std::collections::{BTreeMap, btree_map};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde_json::Value;

use super::cannot;
use super::files::{self, Change, Splice};
use super::layout::Layout;
use super::text::{self, Edit};
use crate::load::{self, remote::Remote};
use crate::model::names::is_custom_name;
use crate::model::{Origin, PackageContents, property_type, schema};
use crate::source::Kind;
use crate::store::Snapshot;
use crate::store::browsing::Header;

pub struct Catalog<'a> {
    folder: &'a Path,
    /// Held to the end, so that of two `add`s at once the second sees what the first wrote.
    _lock: Option<File>,
    /// `None` if the folder does not exist.
    snapshot: Option<Snapshot>,
    headers: Vec<Header>,
    pub contents: PackageContents,
    drafts: BTreeMap<Origin, Draft>,
    new_files: BTreeMap<PathBuf, String>,
}

/// The text of a document as it will be, and of the new ones that follow it.
struct Draft {
    path: PathBuf,
    splice: Splice,
    layout: Layout,
    followers: String,
}

impl<'a> Catalog<'a> {
    pub fn open(folder: &'a Path, package: &str) -> anyhow::Result<Self> {
        let contents = PackageContents {
            name: package.to_owned(),
            ..PackageContents::default()
        };
        let (drafts, new_files) = Default::default();
        let mut catalog = Self {
            folder,
            _lock: None,
            snapshot: None,
            headers: Vec::new(),
            contents,
            drafts,
            new_files,
        };
        if !folder
            .try_exists()
            .with_context(|| cannot("read", folder))?
        {
            return Ok(catalog);
        }
        ensure!(
            folder.is_dir(),
            "{} is not a folder: name the folder of a file-based catalog",
            folder.display()
        );
        let is_file_based = Remote::recognise(folder)?.is_none()
            && files::listing(folder)
                .readable()
                .all(|(_, file)| file.kind == Kind::Documents);
        ensure!(
            is_file_based,
            "{} is not a file-based catalog: `opshelf render` makes one of it",
            folder.display()
        );
        catalog._lock = Some(files::lock(folder).with_context(|| cannot("read", folder))?);
        let snapshot = load::inspect(&load::Request {
            sources: vec![folder.to_owned()],
            ..Default::default()
        })?;
        catalog.headers = snapshot.read(|reader| reader.headers())?;
        catalog.contents = snapshot.read(|reader| reader.package_contents(package))?;
        catalog.snapshot = Some(snapshot);
        Ok(catalog)
    }

    pub fn bundle_document(&self, name: &str) -> anyhow::Result<Option<Vec<u8>>> {
        self.own(schema::BUNDLE)
            .find(|header| header.name == name)
            .map(|header| self.json(header))
            .transpose()
    }

    pub fn edit(&mut self, origin: Origin, edit: &Edit<'_>) -> anyhow::Result<()> {
        let draft = self.draft(origin)?;
        let edited = text::edited(&draft.splice.text, draft.layout, edit);
        draft.splice.text =
            edited.with_context(|| format!("{}:{}", cannot("edit", &draft.path), origin.line))?;
        Ok(())
    }

    /// Puts a document after the last of its schema. Where that has a file to itself, the new one gets one too.
    pub fn insert(&mut self, document: &Value) -> anyhow::Result<()> {
        let [schema, name] =
            ["schema", "name"].map(|key| document[key].as_str().unwrap_or_default());
        let csv_metadata = !self.keeps_manifests()?;
        let of_package = || {
            self.headers
                .iter()
                .filter(|header| header.package == self.contents.name)
        };
        let Some(last) = self
            .own(schema)
            .last()
            .or_else(|| of_package().next_back())
            .map(|last| last.origin)
        else {
            let any = self
                .headers
                .first()
                .map(|header| self.read(header.origin))
                .transpose()?;
            let layout = any.map(|draft| draft.layout).unwrap_or_default();
            // The package's name is a DNS label, or the checks would have refused it.
            let path = self
                .folder
                .join(&self.contents.name)
                .join(format!("catalog.{}", layout.syntax.extension()));
            ensure!(
                path.symlink_metadata().is_err(),
                "{} is in the way of the new package",
                path.display()
            );
            *self.new_files.entry(path).or_default() += &layout.write(document, csv_metadata)?;
            return Ok(());
        };

        let is_alone = self
            .headers
            .iter()
            .filter(|header| header.origin.file == last.file)
            .count()
            == 1;
        let Draft { path, layout, .. } = self.read(last)?;
        let sibling = path.with_file_name(format!("{name}.{}", layout.syntax.extension()));
        let is_free = sibling.symlink_metadata().is_err() && !self.new_files.contains_key(&sibling);
        let text = layout.write(document, csv_metadata)?;
        if is_alone && is_custom_name(&name.replace('+', "_")) && is_free {
            self.new_files.insert(sibling, text);
        } else {
            let draft = self.draft(last)?;
            draft.followers += &text;
            let is_kept = text::can_be_followed(&draft.splice.text, layout, &draft.followers);
            ensure!(
                is_kept,
                "{}:{}: end the document there with a plain line",
                cannot("edit", &path),
                last.line
            );
        }
        Ok(())
    }

    pub fn changes(&mut self) -> Vec<Change> {
        let new_file = |(path, text)| Change {
            path,
            is_new: true,
            splices: vec![Splice {
                start: 0,
                end: 0,
                text,
            }],
        };
        let mut changes: Vec<Change> = std::mem::take(&mut self.new_files)
            .into_iter()
            .map(new_file)
            .collect();
        for Draft {
            path,
            mut splice,
            layout,
            followers,
        } in std::mem::take(&mut self.drafts).into_values()
        {
            splice.text = layout.join(&splice.text, &followers);
            match changes.last_mut().filter(|change| change.path == path) {
                Some(change) => change.splices.push(splice),
                None => changes.push(Change {
                    path,
                    is_new: false,
                    splices: vec![splice],
                }),
            }
        }
        changes
    }

    fn own(&self, schema: &str) -> impl Iterator<Item = &Header> {
        self.headers
            .iter()
            .filter(move |header| header.package == self.contents.name && header.schema == schema)
    }

    fn snapshot(&self) -> anyhow::Result<&Snapshot> {
        self.snapshot
            .as_ref()
            .with_context(|| cannot("read", self.folder))
    }

    fn json(&self, header: &Header) -> anyhow::Result<Vec<u8>> {
        Ok(self.snapshot()?.read(|reader| reader.json_of(header))?)
    }

    /// Whether its neighbours embed their manifests though they have images, as catalogs for older clusters must.
    fn keeps_manifests(&self) -> anyhow::Result<bool> {
        let any = || {
            self.headers
                .iter()
                .rfind(|header| header.schema == schema::BUNDLE)
        };
        let Some(neighbour) = self.own(schema::BUNDLE).last().or_else(any) else {
            return Ok(false);
        };
        let bundle: Value = serde_json::from_slice(&self.json(neighbour)?)?;
        let mut properties = bundle["properties"].as_array().into_iter().flatten();
        let has_image = bundle["image"]
            .as_str()
            .is_some_and(|image| !image.is_empty());
        Ok(has_image && properties.any(|property| property["type"] == property_type::OBJECT))
    }

    fn draft(&mut self, origin: Origin) -> anyhow::Result<&mut Draft> {
        let read = self.read(origin)?;
        Ok(match self.drafts.entry(origin) {
            btree_map::Entry::Occupied(known) => known.into_mut(),
            btree_map::Entry::Vacant(free) => free.insert(read),
        })
    }

    fn read(&self, origin: Origin) -> anyhow::Result<Draft> {
        let path = self.folder.join(
            self.snapshot()?
                .read(|reader| reader.file_name(origin.file))?,
        );
        let (splice, around) =
            files::document(&path, origin).with_context(|| cannot("edit", &path))?;
        let header = self
            .headers
            .iter()
            .find(|header| header.origin == origin)
            .context("the document is not stored")?;
        let stored: Value = serde_json::from_slice(&self.json(header)?)?;
        let is_as_loaded =
            text::documents(&splice.text).is_some_and(|documents| documents == [stored]);
        ensure!(
            is_as_loaded,
            "{}:{}: it has just changed, or lacks a `---`",
            cannot("edit", &path),
            origin.line
        );
        Ok(Draft {
            path,
            layout: Layout::of(&splice.text, &around),
            splice,
            followers: String::new(),
        })
    }
}
