//! The package loader: reads the model back out of a snapshot, one package at a time.

use std::collections::HashMap;
use std::sync::Arc;

use rusqlite::Row;

use super::{Reader, Result};
use crate::format;
use crate::model::names::non_empty;
use crate::model::{
    Bundle, Channel, Deprecation, Deprecations, Detail, Entry, FileId, Origin, Package,
    PackageContents, Property, RelatedImage,
};

/// Starts a query that joins `document` with the columns that [`origin`] reads.
macro_rules! select_origin {
    ($rest:expr) => {
        concat!("SELECT file_id, byte_offset, byte_length, line, ", $rest)
    };
}

/// Starts a query that joins `document` and `bundle` with the columns that [`bundle`] reads.
macro_rules! select_bundle {
    ($rest:literal) => {
        select_origin!(concat!(
            "bundle.package, bundle.name, version, release, image, bundle.has_csv",
            $rest
        ))
    };
}
pub(super) use {select_bundle, select_origin};

const DECLARATIONS: &str = select_origin!(
    "default_channel, description,
        EXISTS (SELECT 1 FROM icon WHERE package_id = id AND octet_length(base64) > 0)
    FROM package JOIN document USING (id) WHERE package.name = ? ORDER BY id"
);

const CHANNELS: &str = select_origin!(
    "id, channel.name, iif(is_legacy, head)
    FROM channel JOIN document USING (id) WHERE channel.package = ? ORDER BY id"
);

const ENTRIES: &str = "
    SELECT position, target, name, skip_range FROM entry CROSS JOIN edge ON entry_id = id
    WHERE channel_id = ? ORDER BY id, position";

const DEPRECATION_DOCUMENTS: &str = select_origin!(
    "id FROM document WHERE package = ? AND schema = 'olm.deprecations' ORDER BY id"
);

const DEPRECATIONS: &str =
    "SELECT schema, name, message FROM deprecation WHERE document_id = ? ORDER BY position";

const BUNDLES: &str = select_bundle!(
    ", id FROM bundle JOIN document USING (id) WHERE bundle.package = ? ORDER BY id"
);

/// The order is that of the two indexes, so nothing is sorted.
const PROPERTIES: &str = "
    SELECT bundle.id, type, value FROM bundle CROSS JOIN property ON bundle_id = bundle.id
    WHERE package = ?1 AND (?2 OR type = 'olm.deprecated') ORDER BY name, bundle.id, position";

const RELATED_IMAGES: &str = "
    SELECT bundle.id, related_image.name, related_image.image
    FROM bundle CROSS JOIN related_image ON bundle_id = bundle.id
    WHERE package = ? ORDER BY bundle.name, bundle.id, position";

impl Reader<'_> {
    /// Returns the packages that have an `olm.package` document, by name.
    pub fn declared_packages(self) -> Result<Vec<String>> {
        self.texts("SELECT DISTINCT name FROM package ORDER BY name", [])
    }

    /// Returns every package that a document of OLM's schemas declares or belongs to, by name.
    pub fn named_packages(self) -> Result<Vec<String>> {
        let sql = "
            SELECT name FROM package UNION
            SELECT package FROM document
            WHERE schema IN ('olm.channel', 'olm.bundle', 'olm.deprecations')
            ORDER BY 1";
        self.texts(sql, [])
    }

    /// Tells whether a legacy source declares the package.
    pub fn is_legacy(self, package: &str) -> Result<bool> {
        let sql = "SELECT is_legacy FROM package JOIN document USING (id)
            WHERE package.name = ? ORDER BY id";
        let is_legacy = self.one(sql, [package], |row| Ok(row.get(0)?))?;
        Ok(is_legacy.unwrap_or(false))
    }

    /// Loads the documents that name a package. All the lists are empty if there are none.
    pub fn package(self, name: &str, detail: Detail) -> Result<PackageContents> {
        Ok(PackageContents {
            name: name.to_owned(),
            declarations: self.declarations(name)?,
            channels: self.channels(name)?,
            bundles: self.bundles(name, detail)?,
            deprecations: self.deprecations(name)?,
        })
    }

    // TRANSITIONAL
    pub fn package_contents(self, name: &str) -> Result<PackageContents> {
        self.package(name, Detail::Graph)
    }

    fn declarations(self, package: &str) -> Result<Vec<Package>> {
        self.map(DECLARATIONS, [package], |row| {
            Ok(Package {
                origin: origin(row)?,
                name: package.to_owned(),
                default_channel: non_empty(row.get(4)?),
                description: row.get(5)?,
                has_icon: row.get(6)?,
            })
        })
    }

    fn channels(self, package: &str) -> Result<Vec<Channel>> {
        self.map(CHANNELS, [package], |row| {
            Ok(Channel {
                origin: origin(row)?,
                package: package.to_owned(),
                name: row.get(5)?,
                entries: self.entries(row.get(4)?)?,
                declared_head: row.get(6)?,
            })
        })
    }

    fn entries(self, channel_id: i64) -> Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = Vec::new();
        self.each(ENTRIES, [channel_id], |row| {
            // An entry's edge 0 is its `replaces`, and its `skips` follow.
            let position: u32 = row.get(0)?;
            let target: String = row.get(1)?;
            match entries.last_mut() {
                Some(entry) if position > 0 => entry.skips.push(target),
                _ => entries.push(Entry {
                    name: row.get(2)?,
                    replaces: non_empty(target),
                    skips: Vec::new(),
                    skip_range: non_empty(row.get(3)?),
                }),
            }
            Ok(())
        })?;
        Ok(entries)
    }

    fn deprecations(self, package: &str) -> Result<Vec<Deprecations>> {
        self.map(DEPRECATION_DOCUMENTS, [package], |document| {
            let document_id: i64 = document.get(4)?;
            let entries = self.map(DEPRECATIONS, [document_id], |row| {
                Ok(Deprecation {
                    schema: row.get(0)?,
                    name: non_empty(row.get(1)?),
                    message: row.get(2)?,
                })
            })?;
            Ok(Deprecations {
                origin: origin(document)?,
                entries,
            })
        })
    }

    fn bundles(self, package: &str, detail: Detail) -> Result<Vec<Bundle>> {
        let mut ids: Vec<i64> = Vec::new();
        let mut bundles = self.map(BUNDLES, [package], |row| {
            ids.push(row.get(10)?);
            bundle(row)
        })?;
        let index_of = |id: i64| ids.partition_point(|&other| other < id);

        let mut interner = PropertyInterner::default();
        let wants_all = detail >= Detail::Properties;
        self.each(PROPERTIES, (package, wants_all), |row| {
            let property = interner.intern(row.get_ref(1)?.as_str()?, row.get_ref(2)?.as_str()?);
            bundles[index_of(row.get(0)?)].properties.push(property);
            Ok(())
        })?;

        if detail >= Detail::Full {
            self.each(RELATED_IMAGES, [package], |row| {
                let related = RelatedImage {
                    name: row.get(1)?,
                    image: row.get(2)?,
                };
                bundles[index_of(row.get(0)?)].related_images.push(related);
                Ok(())
            })?;
        }
        Ok(bundles)
    }
}

/// Parses each distinct property once. Successive releases repeat most of theirs.
#[derive(Default)]
struct PropertyInterner {
    by_value: HashMap<String, Vec<Arc<Property>>>,
}

impl PropertyInterner {
    fn intern(&mut self, kind: &str, value: &str) -> Arc<Property> {
        let mut with_value = self.by_value.get(value).into_iter().flatten();
        if let Some(known) = with_value.find(|property| property.kind == kind) {
            return Arc::clone(known);
        }
        let property = Arc::new(format::property::parse(kind, value));
        let with_value = self.by_value.entry(value.to_owned()).or_default();
        with_value.push(Arc::clone(&property));
        property
    }
}

/// Reads columns 0 to 3, as `select_origin!` selects them.
pub(super) fn origin(row: &Row<'_>) -> Result<Origin> {
    Ok(Origin {
        file: FileId(row.get(0)?),
        offset: row.get::<_, i64>(1)? as u64,
        length: row.get(2)?,
        line: row.get(3)?,
    })
}

/// Reads columns 0 to 9, as `select_bundle!` selects them.
pub(super) fn bundle(row: &Row<'_>) -> Result<Bundle> {
    Ok(Bundle {
        origin: origin(row)?,
        package: row.get(4)?,
        name: row.get(5)?,
        version: row.get::<_, String>(6)?.into(),
        release: non_empty(row.get(7)?),
        image: non_empty(row.get(8)?),
        has_csv: row.get(9)?,
        properties: Vec::new(),
        related_images: Vec::new(),
    })
}

#[cfg(test)]
mod tests {
    use super::super::{Storage, Writer};
    use super::*;

    #[test]
    fn loading_one_package_scans_no_table() {
        let writer = Writer::create(&Storage::Memory).unwrap();
        for sql in [
            DECLARATIONS,
            CHANNELS,
            ENTRIES,
            DEPRECATION_DOCUMENTS,
            DEPRECATIONS,
            BUNDLES,
            PROPERTIES,
            RELATED_IMAGES,
        ] {
            let explain = format!("EXPLAIN QUERY PLAN {sql}");
            let mut statement = writer.reader().0.prepare(&explain).unwrap();
            let steps = statement.raw_query().mapped(|row| row.get(3));
            let plan: Vec<String> = steps.map(Result::unwrap).collect();
            let is_slow = |step: &String| step.contains("SCAN") || step.contains("AUTOMATIC");
            assert!(
                !plan.is_empty() && !plan.iter().any(is_slow),
                "{sql}\n{plan:#?}"
            );
        }
    }
}
