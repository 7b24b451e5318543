//! The tables `bundle`, `bundle_body`, `bundle_manifests`, `property` and `related_image`.

use std::collections::HashMap;
use std::sync::Arc;

use rusqlite::Connection;

use super::document::read_origin;
use super::sql::{insert, or_empty};
use crate::format::{self, EmbeddedManifests};
use crate::model::{Bundle, Detail, Property, RelatedImage};
use crate::store::compress::{compress, decompress};
use crate::store::error::{Error, Result};
use crate::store::ids::DocumentId;
use crate::store::reader::{Columns, Reader};
use crate::wire;

/// The parts of a bundle's gRPC message that are stored ready to be sent.
pub struct BundleBlobs {
    body: Vec<u8>,
    manifests: Option<CompressedManifests>,
}

struct CompressedManifests {
    has_csv: bool,
    uncompressed_len: u32,
    zstd: Vec<u8>,
}

impl BundleBlobs {
    pub fn new(bundle: &Bundle, manifests: &EmbeddedManifests) -> Self {
        Self {
            body: wire::bundle::body(bundle),
            manifests: CompressedManifests::new(manifests),
        }
    }
}

impl CompressedManifests {
    fn new(manifests: &EmbeddedManifests) -> Option<Self> {
        if manifests.objects.is_empty() {
            return None;
        }
        let encoded = wire::bundle::manifests(manifests);
        Some(Self {
            has_csv: manifests.csv.is_some(),
            uncompressed_len: encoded.len() as u32,
            zstd: compress(&encoded),
        })
    }
}

pub fn write(
    connection: &Connection,
    id: DocumentId,
    bundle: &Bundle,
    blobs: &BundleBlobs,
) -> Result<()> {
    insert!(
        connection,
        bundle {
            id: id,
            package: bundle.package,
            name: bundle.name,
            version: bundle.version.as_str(),
            release: or_empty(&bundle.release),
            image: or_empty(&bundle.image),
            has_csv: bundle.has_csv,
        }
    )?;
    write_blobs(connection, id, blobs)?;
    write_properties(connection, id, bundle)?;
    write_related_images(connection, id, bundle)
}

/// Expands to the columns of `document` and `bundle` that [`read_row`] reads.
macro_rules! bundle_columns {
    () => {
        concat!(
            $crate::store::tables::document::origin_columns!(),
            ", bundle.package, bundle.name, version, release, image, bundle.has_csv"
        )
    };
}
pub(in crate::store) use bundle_columns;

/// Reads a bundle without its properties and related images.
pub fn read_row(row: &mut Columns<'_>) -> Result<Bundle> {
    Ok(Bundle {
        origin: read_origin(row)?,
        package: row.read()?,
        name: row.read()?,
        version: row.read::<String>()?.into(),
        release: row.non_empty()?,
        image: row.non_empty()?,
        has_csv: row.read()?,
        properties: Vec::new(),
        related_images: Vec::new(),
    })
}

const BUNDLES: &str = concat!(
    "SELECT id, ",
    bundle_columns!(),
    " FROM bundle JOIN document USING (id) WHERE bundle.package = ? ORDER BY id"
);

/// Reads the bundles of a package, in catalog order.
pub fn read(reader: Reader<'_>, package: &str, detail: Detail) -> Result<Vec<Bundle>> {
    let mut bundles = BundlesById::default();
    reader.for_each_row(BUNDLES, [package], |row| {
        bundles.ids.push(row.read()?);
        bundles.bundles.push(read_row(row)?);
        Ok(())
    })?;
    if detail.includes_deprecated_property() {
        read_properties(reader, package, detail, &mut bundles)?;
    }
    if detail.includes_images() {
        read_related_images(reader, package, &mut bundles)?;
    }
    Ok(bundles.bundles)
}

/// The bundles of one package, with their ids in rising order.
#[derive(Default)]
struct BundlesById {
    ids: Vec<DocumentId>,
    bundles: Vec<Bundle>,
}

impl BundlesById {
    fn get_mut(&mut self, id: DocumentId) -> Result<&mut Bundle> {
        let index = self.ids.binary_search(&id).map_err(|_| Error::Damaged)?;
        Ok(&mut self.bundles[index])
    }
}

/// Of several bundles with one name, the first is served.
const BUNDLE_ID: &str = "SELECT min(id) FROM bundle WHERE package = ? AND name = ?";

pub fn find(reader: Reader<'_>, package: &str, name: &str) -> Result<Option<DocumentId>> {
    reader.required_row(BUNDLE_ID, [package, name], |row| row.read())
}

fn write_blobs(connection: &Connection, id: DocumentId, blobs: &BundleBlobs) -> Result<()> {
    insert!(
        connection,
        bundle_body {
            bundle_id: id,
            encoded: blobs.body,
            own_length: blobs.body.len() as u32,
        }
    )?;
    if let Some(manifests) = &blobs.manifests {
        insert!(
            connection,
            bundle_manifests {
                bundle_id: id,
                has_csv: manifests.has_csv,
                length: manifests.uncompressed_len,
                zstd: manifests.zstd,
            }
        )?;
    }
    Ok(())
}

const MANIFESTS: &str = "SELECT zstd FROM bundle_manifests WHERE bundle_id = ?";

/// Reads a bundle's embedded manifests, if it has any, as a fragment of an `api.Bundle`.
pub fn encoded_manifests(reader: Reader<'_>, id: DocumentId) -> Result<Option<Vec<u8>>> {
    reader.first_row(MANIFESTS, [id], |row| decompress(row.blob()?))
}

fn write_properties(connection: &Connection, id: DocumentId, bundle: &Bundle) -> Result<()> {
    for (position, property) in (0u32..).zip(&bundle.properties) {
        if property.is_listed() {
            insert!(connection, property {
                bundle_id: id,
                position: position,
                type: property.kind,
                value: property.value,
            })?;
        }
    }
    Ok(())
}

/// The order is that of the two indexes, so nothing is sorted.
const PROPERTIES: &str = "
    SELECT bundle.id, type, value FROM bundle CROSS JOIN property ON bundle_id = bundle.id
    WHERE package = ?1 AND (?2 OR type = 'olm.deprecated') ORDER BY name, bundle.id, position";

fn read_properties(
    reader: Reader<'_>,
    package: &str,
    detail: Detail,
    bundles: &mut BundlesById,
) -> Result<()> {
    let wants_all = detail.includes_properties();
    let mut interner = PropertyInterner::default();
    reader.for_each_row(PROPERTIES, (package, wants_all), |row| {
        let bundle = bundles.get_mut(row.read()?)?;
        let kind = row.str()?;
        let value = row.str()?;
        bundle.properties.push(interner.intern(kind, value));
        Ok(())
    })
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

fn write_related_images(connection: &Connection, id: DocumentId, bundle: &Bundle) -> Result<()> {
    for (position, related) in (0u32..).zip(&bundle.related_images) {
        insert!(
            connection,
            related_image {
                bundle_id: id,
                position: position,
                name: related.name,
                image: related.image,
            }
        )?;
    }
    Ok(())
}

const RELATED_IMAGES: &str = "
    SELECT bundle.id, related_image.name, related_image.image
    FROM bundle CROSS JOIN related_image ON bundle_id = bundle.id
    WHERE package = ? ORDER BY bundle.name, bundle.id, position";

fn read_related_images(reader: Reader<'_>, package: &str, bundles: &mut BundlesById) -> Result<()> {
    reader.for_each_row(RELATED_IMAGES, [package], |row| {
        let bundle = bundles.get_mut(row.read()?)?;
        bundle.related_images.push(RelatedImage {
            name: row.read()?,
            image: row.read()?,
        });
        Ok(())
    })
}

#[test]
fn reading_one_package_scans_no_table() {
    use crate::store::testing::{assert_indexed, assert_indexed_and_unsorted};
    assert_indexed(&[BUNDLES]);
    assert_indexed_and_unsorted(&[BUNDLE_ID, MANIFESTS, PROPERTIES, RELATED_IMAGES]);
}
