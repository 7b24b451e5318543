//! The tables `bundle` and `bundle_images`.

use rusqlite::Connection;

use super::document::read_origin;
use super::property;
use super::sql::{insert, or_empty};
use crate::model::{Bundle, Detail, RelatedImage};
use crate::store::error::{Error, Result};
use crate::store::ids::DocumentId;
use crate::store::reader::{Columns, Reader};

pub fn write(connection: &Connection, id: DocumentId, bundle: &Bundle) -> Result<()> {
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
    property::write(connection, id, bundle)?;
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
    let add_properties = |id, properties| {
        bundles.get_mut(id)?.properties.extend(properties);
        Ok(())
    };
    if detail.includes_properties() {
        property::read_all(reader, package, add_properties)?;
    } else if detail.includes_deprecated_property() {
        property::read_deprecated(reader, package, add_properties)?;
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

fn write_related_images(connection: &Connection, id: DocumentId, bundle: &Bundle) -> Result<()> {
    if bundle.related_images.is_empty() {
        return Ok(());
    }
    let images = bundle.related_images.iter();
    let pairs: Vec<[&String; 2]> = images.map(|each| [&each.name, &each.image]).collect();
    let json = serde_json::to_string(&pairs).expect("lists of strings are JSON");
    insert!(
        connection,
        bundle_images {
            bundle_id: id,
            json: json
        }
    )?;
    Ok(())
}

const RELATED_IMAGES: &str =
    "SELECT id, json FROM bundle CROSS JOIN bundle_images ON bundle_id = id WHERE package = ?";

fn read_related_images(reader: Reader<'_>, package: &str, bundles: &mut BundlesById) -> Result<()> {
    reader.for_each_row(RELATED_IMAGES, [package], |row| {
        let bundle = bundles.get_mut(row.read()?)?;
        let pairs: Vec<[String; 2]> =
            serde_json::from_str(row.str()?).map_err(|_| Error::Damaged)?;
        let images = pairs.into_iter();
        bundle.related_images = images
            .map(|[name, image]| RelatedImage { name, image })
            .collect();
        Ok(())
    })
}

#[test]
fn reading_one_package_scans_no_table() {
    use crate::store::testing::{assert_indexed, assert_indexed_and_unsorted};
    assert_indexed(&[BUNDLES]);
    assert_indexed_and_unsorted(&[BUNDLE_ID, RELATED_IMAGES]);
}
