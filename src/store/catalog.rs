//! A snapshot as a [`Catalog`]. Each question holds a connection only while it is answered, so that
//! the registry's calls never wait long.

use prost::Message;

use super::{Error, Reader, Result, Snapshot, compress};
use crate::format;
use crate::model::{
    Api, Catalog, CatalogError, Detail, Meaning, PackageContents, PackageLabel, property_type,
};
use crate::wire::api;

/// Of several bundles with one name, the first is served.
const BUNDLE_ID: &str = "SELECT min(id) FROM bundle WHERE package = ? AND name = ?";

const PROVIDERS: &str =
    "SELECT DISTINCT package FROM provider CROSS JOIN bundle ON id = bundle_id WHERE api_id = ?";

const LABELS: &str = "
    SELECT DISTINCT package, value FROM property CROSS JOIN bundle ON id = bundle_id
    WHERE type = 'olm.label'";

const MANIFESTS: &str = "SELECT zstd FROM bundle_manifests WHERE bundle_id = ?";

/// The one field of an `api.Bundle` that holds its CSV. Decoding it skips the other manifests.
#[derive(Message)]
struct CsvField {
    #[prost(string, tag = "4")]
    json: String,
}

impl Snapshot {
    /// Counts the channels, and the entries that OLM sees in them.
    pub fn graph_size(&self) -> Result<(u32, u32)> {
        let sql = "SELECT (SELECT count(*) FROM channel),
            (SELECT coalesce(max(position), 0) FROM listing)";
        self.read(|reader| reader.one(sql, [], |row| Ok(row.try_into()?)))?
            .ok_or(Error::Damaged)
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
        self.query(|reader| reader.texts(PROVIDERS, [reader.api_id(api)?]))
    }

    fn labels(&self) -> Result<Vec<PackageLabel>, CatalogError> {
        let rows: Vec<(String, String)> = self.query(|reader| reader.all(LABELS, []))?;
        let mut labels = Vec::new();
        for (package, value) in rows {
            let property = format::property::parse(property_type::LABEL, &value);
            if let Meaning::Label(label) = property.meaning {
                labels.push(PackageLabel { package, label });
            }
        }
        Ok(labels)
    }

    fn manifests(&self, package: &str, bundle: &str) -> Result<Vec<String>, CatalogError> {
        self.query(|reader| {
            let id = reader.bundle_id(package, bundle)?;
            let encoded = reader.one(MANIFESTS, [id], |row| {
                compress::unpack(row.get_ref(0)?.as_blob()?)
            })?;
            let decoded = api::Bundle::decode(&encoded.unwrap_or_default()[..]);
            Ok(decoded.map_err(|_| Error::Damaged)?.object)
        })
    }

    fn csv(&self, package: &str, bundle: &str) -> Result<Option<String>, CatalogError> {
        self.query(|reader| reader.csv_json(package, bundle))
    }
}

impl Reader<'_> {
    pub(super) fn csv_json(self, package: &str, bundle: &str) -> Result<Option<String>> {
        let Some(id) = self.bundle_id(package, bundle)? else {
            return Ok(None);
        };
        let full_view = match self.full_view(id) {
            // Metadata with a value of the wrong type makes no CSV, and has a finding that says so.
            Err(Error::Document(_)) => return Ok(None),
            full_view => full_view?,
        };
        let mut encoded = Vec::new();
        full_view.write(&mut encoded);
        let field = CsvField::decode(&encoded[..]).map_err(|_| Error::Damaged)?;
        Ok(crate::model::names::non_empty(field.json))
    }

    fn bundle_id(self, package: &str, bundle: &str) -> Result<Option<i64>> {
        let id = self.one(BUNDLE_ID, [package, bundle], |row| Ok(row.get(0)?))?;
        Ok(id.flatten())
    }

    pub(super) fn texts(self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<String>> {
        self.map(sql, params, |row| Ok(row.get(0)?))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Storage, Writer};
    use super::*;

    #[test]
    fn a_question_about_one_package_scans_no_table() {
        let writer = Writer::create(&Storage::Memory).unwrap();
        for sql in [BUNDLE_ID, PROVIDERS, MANIFESTS] {
            let explain = format!("EXPLAIN QUERY PLAN {sql}");
            let mut statement = writer.reader().0.prepare(&explain).unwrap();
            let steps = statement.raw_query().mapped(|row| row.get(3));
            let plan: Vec<String> = steps.map(Result::unwrap).collect();
            let slow_words = ["SCAN", "ORDER BY", "AUTOMATIC"];
            let is_slow = |step: &String| slow_words.iter().any(|word| step.contains(word));
            assert!(
                !plan.is_empty() && !plan.iter().any(is_slow),
                "{sql}\n{plan:#?}"
            );
        }
    }
}
