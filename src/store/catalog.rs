//! A snapshot as a [`Catalog`], and the other questions that commands ask of one. Each holds a
//! connection only while it is answered, so that the registry's calls never wait long.

use super::error::{Error, Result};
use super::full_view;
use super::reader::Reader;
use super::snapshot::Snapshot;
use super::tables::document::{self, DocumentHeader};
use super::tables::{api, bundle, channel, deprecation, icon, load_record, manifests, package};
use crate::format;
use crate::model::{
    Api, Catalog, CatalogError, Detail, FileId, Icon, Meaning, PackageContents, PackageLabel,
    property_type,
};

const NAMED_PACKAGES: &str = "
    SELECT name FROM package
    UNION
    SELECT package FROM document WHERE schema IN ('olm.channel', 'olm.bundle', 'olm.deprecations')
    ORDER BY 1";

const LABELS: &str = "
    SELECT DISTINCT package, value FROM property CROSS JOIN bundle ON id = bundle_id
    WHERE type = 'olm.label'";

const GRAPH_COUNTS: &str =
    "SELECT (SELECT count(*) FROM channel), (SELECT coalesce(max(position), 0) FROM listing)";

/// The size of a catalog's upgrade graphs.
pub struct GraphCounts {
    pub channels: u32,
    /// Only the entries that OLM sees are counted, which are those that have a bundle.
    pub entries: u32,
}

impl Reader<'_> {
    /// Returns every package that a document of OLM's schemas declares or belongs to, by name.
    pub fn named_packages(self) -> Result<Vec<String>> {
        self.values(NAMED_PACKAGES, [])
    }

    /// Loads the documents that name a package. All the lists are empty if there are none.
    pub fn package(self, name: &str, detail: Detail) -> Result<PackageContents> {
        Ok(PackageContents {
            name: name.to_owned(),
            declarations: package::read(self, name)?,
            channels: channel::read(self, name)?,
            bundles: bundle::read(self, name, detail)?,
            deprecations: deprecation::read(self, name)?,
        })
    }
}

impl Snapshot {
    pub fn graph_counts(&self) -> Result<GraphCounts> {
        self.read(|reader| {
            reader.required_row(GRAPH_COUNTS, [], |row| {
                Ok(GraphCounts {
                    channels: row.read()?,
                    entries: row.read()?,
                })
            })
        })
    }

    /// Returns a package's icon, unless it has none or an empty one.
    pub fn package_icon(&self, name: &str) -> Result<Option<Icon>> {
        self.read(|reader| icon::of_package(reader, name))
    }

    /// Returns the header of every document, in catalog order.
    pub fn document_headers(&self) -> Result<Vec<DocumentHeader>> {
        self.read(document::headers)
    }

    /// Returns the whole of a document of this snapshot, as canonical JSON.
    pub fn document_json(&self, header: &DocumentHeader) -> Result<Vec<u8>> {
        self.read(|reader| document::json(reader, header.id()))
    }

    /// Tells what each file that has documents holds.
    pub fn file_contents(&self) -> Result<Vec<(FileId, document::FileContents)>> {
        self.read(document::file_contents)
    }

    /// Returns a file's path below its source.
    pub fn file_name(&self, file: FileId) -> Result<String> {
        self.read(|reader| load_record::file_name(reader, file))
    }

    fn query<T>(&self, job: impl FnOnce(Reader<'_>) -> Result<T>) -> Result<T, CatalogError> {
        self.read(job).map_err(CatalogError::new)
    }
}

impl Catalog for Snapshot {
    fn package_names(&self) -> Result<Vec<String>, CatalogError> {
        self.query(|reader| reader.named_packages())
    }

    fn package(&self, name: &str, detail: Detail) -> Result<PackageContents, CatalogError> {
        self.query(|reader| reader.package(name, detail))
    }

    fn providers(&self, api: &Api) -> Result<Vec<String>, CatalogError> {
        self.query(|reader| api::providing_packages(reader, api))
    }

    fn labels(&self) -> Result<Vec<PackageLabel>, CatalogError> {
        self.query(labels)
    }

    fn manifests(&self, package: &str, bundle: &str) -> Result<Vec<String>, CatalogError> {
        self.query(|reader| manifests(reader, package, bundle))
    }

    fn csv(&self, package: &str, bundle: &str) -> Result<Option<String>, CatalogError> {
        self.query(|reader| csv_json(reader, package, bundle))
    }
}

fn labels(reader: Reader<'_>) -> Result<Vec<PackageLabel>> {
    let mut labels = Vec::new();
    reader.for_each_row(LABELS, [], |row| {
        let package = row.read()?;
        let property = format::property::parse(property_type::LABEL, row.str()?);
        if let Meaning::Label(label) = property.meaning {
            labels.push(PackageLabel { package, label });
        }
        Ok(())
    })?;
    Ok(labels)
}

fn manifests(reader: Reader<'_>, package: &str, name: &str) -> Result<Vec<String>> {
    let Some(id) = bundle::find(reader, package, name)? else {
        return Ok(Vec::new());
    };
    Ok(manifests::read(reader, id)?.unwrap_or_default())
}

fn csv_json(reader: Reader<'_>, package: &str, name: &str) -> Result<Option<String>> {
    let Some(id) = bundle::find(reader, package, name)? else {
        return Ok(None);
    };
    match full_view::read(reader, id) {
        Ok(full_view) => full_view.csv_json().map_err(|_| Error::Damaged),
        // Metadata with a value of the wrong type makes no CSV, and has a finding that says so.
        Err(Error::CsvMetadata(_)) => Ok(None),
        Err(error) => Err(error),
    }
}
