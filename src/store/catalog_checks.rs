//! The queries behind the checks that a load runs once every document is stored.

use super::error::Result;
use super::reader::Reader;
use super::tables::api;
use super::tables::body::join_body;
use super::tables::bundle::{self, bundle_columns};
use super::tables::document::{self, DocumentHeader};
use crate::check::{Dependents, MAX_OLM_MESSAGE_BYTES};
use crate::format;
use crate::model::{Api, Bundle, Meaning, Requirement};

const IS_LEGACY: &str =
    "SELECT is_legacy FROM package JOIN document USING (id) WHERE package.name = ? ORDER BY id";

/// SQLite takes the bare columns from the row that has the minimum, which is the first bundle.
const REQUIREMENTS: &str = concat!(
    "SELECT type, value, ",
    bundle_columns!(),
    ", position, count(DISTINCT bundle_id), min(bundle_id)
    FROM property INDEXED BY property_requirements
    CROSS JOIN bundle ON bundle.id = bundle_id
    CROSS JOIN document ON document.id = bundle_id
    WHERE type IN ('olm.gvk.required', 'olm.package.required')
    GROUP BY value, type, bundle.package"
);

/// Every message has the body and the entry. That of a head, or of a bundle with no image, also has
/// the manifests and any CSV made from metadata. Such a CSV holds the icon, with some 128 bytes
/// around it, and is sent twice if there are no manifests. The other entries are measured only if the
/// largest parts together would be too much, which halves the cost.
const LARGE_MESSAGES: &str = concat!(
    "SELECT ",
    bundle_columns!(),
    ", size FROM (
        SELECT listing.bundle_id AS id, max(
            length(shared_body.encoded) + length(bundle_body.encoded) + length(entry.encoded)
            + coalesce(length(bundle_body.deprecation), 0) + iif(
                is_head OR is_inline,
                coalesce(manifests.length, 0) + iif(manifests.length IS NULL, 2, 1) * coalesce(
                    csv.length + coalesce((
                        SELECT icon.length + 128 FROM bundle
                        CROSS JOIN package ON package.name = bundle.package
                        CROSS JOIN icon ON package_id = package.id
                        WHERE bundle.id = csv.bundle_id
                    ), 0),
                    0
                ),
                0
            )
        ) AS size
        FROM listing NOT INDEXED
        CROSS JOIN entry ON entry.id = listing.entry_id",
    join_body!("listing.bundle_id"),
    "LEFT JOIN bundle_manifests AS manifests ON manifests.bundle_id = listing.bundle_id
        LEFT JOIN bundle_csv AS csv ON csv.bundle_id = listing.bundle_id
        WHERE is_head OR is_inline OR ?1 < (SELECT max(length(encoded)) FROM entry)
            + (SELECT max(length(encoded)) FROM shared_body)
            + (SELECT max(length(encoded) + coalesce(length(deprecation), 0)) FROM bundle_body)
        GROUP BY listing.bundle_id HAVING size > ?1
    ) CROSS JOIN bundle USING (id) CROSS JOIN document USING (id)"
);

impl Reader<'_> {
    /// Returns the packages that have an `olm.package` document, by name.
    pub fn declared_packages(self) -> Result<Vec<String>> {
        self.values("SELECT DISTINCT name FROM package ORDER BY name", [])
    }

    /// Returns the header of every document, in catalog order.
    pub fn document_headers(self) -> Result<Vec<DocumentHeader>> {
        document::headers(self)
    }

    /// Tells whether a legacy source declares the package.
    pub fn is_legacy(self, package: &str) -> Result<bool> {
        let is_legacy = self.first_row(IS_LEGACY, [package], |row| row.read())?;
        Ok(is_legacy.unwrap_or(false))
    }

    /// Tells whether some bundle provides the API.
    pub fn is_provided(self, api: &Api) -> Result<bool> {
        Ok(api::find(self, api)?.is_some())
    }

    /// Visits each required API and package, once for each package whose bundles require it.
    pub fn for_each_requirement(
        self,
        mut visit: impl FnMut(&Requirement, &Dependents) -> Result<()>,
    ) -> Result<()> {
        self.for_each_row(REQUIREMENTS, [], |row| {
            let kind = row.str()?;
            let value = row.str()?;
            let Meaning::Requires(requirement) = format::property::parse(kind, value).meaning
            else {
                return Ok(());
            };
            let first = bundle::read_row(row)?;
            let dependents = Dependents {
                first_name: first.name,
                first_origin: first.origin,
                property_index: row.usize()?,
                count: row.usize()?,
            };
            visit(&requirement, &dependents)
        })
    }

    /// Returns the bundles about which OLM asks for a message of more than `max_bytes`, each with
    /// the size of that message to within a few hundred bytes.
    pub fn large_messages(self, max_bytes: usize) -> Result<Vec<(Bundle, usize)>> {
        self.rows(LARGE_MESSAGES, [max_bytes as i64], |row| {
            Ok((bundle::read_row(row)?, row.usize()?))
        })
    }

    /// Tells whether OLM can receive all that it asks about a large bundle, because its manifests
    /// are left out of that. Those of a bundle with no image are also in the listing.
    pub fn fits_without_objects(self, bundle: &Bundle) -> Result<bool> {
        if bundle.image.is_none() {
            return Ok(false);
        }
        let sql = "SELECT name FROM channel WHERE package = ? AND head = ?";
        let channels: Vec<String> = self.values(sql, [&bundle.package, &bundle.name])?;
        for channel in channels {
            let head = self.channel_head(&bundle.package, &channel)?;
            if head.is_some_and(|head| head.size() > MAX_OLM_MESSAGE_BYTES) {
                return Ok(false);
            }
        }
        self.is_legacy(&bundle.package)
    }
}
