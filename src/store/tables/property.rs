//! A bundle's properties. All are in its body, and the table `property` has those that queries look
//! for.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rusqlite::Connection;

use super::body::join_body;
use super::sql::insert;
use crate::model::{Bundle, Property, property_type};
use crate::store::error::{Error, Result};
use crate::store::ids::{DocumentId, SharedBodyId};
use crate::store::reader::Reader;
use crate::{format, wire};

type Properties = Vec<Arc<Property>>;

pub fn write(connection: &Connection, id: DocumentId, bundle: &Bundle) -> Result<()> {
    for (position, property) in (0u32..).zip(&bundle.properties) {
        let has_own_table =
            [property_type::GVK, property_type::PACKAGE].contains(&property.kind.as_str());
        if property.is_listed() && !has_own_table {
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

const BODIES: &str = concat!(
    "SELECT bundle.id, shared_body.id, shared_body.encoded, bundle_body.encoded FROM bundle",
    join_body!("bundle.id"),
    "WHERE package = ?"
);

/// Visits each bundle of a package, with all the properties that OLM sees.
pub fn read_all(
    reader: Reader<'_>,
    package: &str,
    mut visit: impl FnMut(DocumentId, Properties) -> Result<()>,
) -> Result<()> {
    let mut interner = PropertyInterner::default();
    let mut by_shared_body: HashMap<SharedBodyId, Properties> = HashMap::new();
    reader.for_each_row(BODIES, [package], |row| {
        let bundle = row.read()?;
        let shared_id = row.read()?;
        let shared_body = row.checked_blob()?;
        let shared = match by_shared_body.entry(shared_id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(interner.decode(shared_body)?),
        };
        let own = interner.decode(row.checked_blob()?)?;
        visit(bundle, [shared.as_slice(), &own].concat())
    })
}

const DEPRECATED: &str = "
    SELECT bundle.id, value FROM bundle CROSS JOIN property ON bundle_id = bundle.id
    WHERE package = ? AND type = 'olm.deprecated' ORDER BY name, bundle.id, position";

/// Visits each `olm.deprecated` property of a package, with its bundle.
pub fn read_deprecated(
    reader: Reader<'_>,
    package: &str,
    mut visit: impl FnMut(DocumentId, Properties) -> Result<()>,
) -> Result<()> {
    reader.for_each_row(DEPRECATED, [package], |row| {
        let bundle = row.read()?;
        let property = format::property::parse(property_type::DEPRECATED, row.str()?);
        visit(bundle, vec![Arc::new(property)])
    })
}

/// Parses each distinct property once. Successive releases repeat most of theirs.
#[derive(Default)]
struct PropertyInterner {
    by_type_and_value: HashMap<(String, String), Arc<Property>>,
}

impl PropertyInterner {
    fn decode(&mut self, fragment: &[u8]) -> Result<Properties> {
        let listed = wire::bundle::decode_properties(fragment).map_err(|_| Error::Damaged)?;
        let mut properties = Vec::with_capacity(listed.len());
        for property in listed {
            let known = self
                .by_type_and_value
                .entry((property.r#type, property.value))
                .or_insert_with_key(|(kind, value)| Arc::new(format::property::parse(kind, value)));
            properties.push(Arc::clone(known));
        }
        Ok(properties)
    }
}

#[test]
fn reading_one_package_scans_no_table() {
    crate::store::testing::assert_indexed_and_unsorted(&[BODIES, DEPRECATED]);
}
