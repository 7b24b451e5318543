//! The queries behind the checks that look across packages.

use super::contents::{bundle, select_bundle, select_origin};
use super::{Reader, Result};
use crate::format;
use crate::model::{Api, Bundle, Meaning, Requirement};

impl Reader<'_> {
    /// Each requirement that a package's bundles have: the first bundle with it, its position among that
    /// bundle's properties, and how many bundles have it.
    pub fn for_each_requirement(
        self,
        mut each: impl FnMut(&Requirement, &crate::check::Dependents) -> Result<()>,
    ) -> Result<()> {
        let sql = select_bundle!(
            ", type, value, position, count(DISTINCT bundle_id), min(bundle_id)
             FROM property INDEXED BY property_requirements
             CROSS JOIN bundle ON bundle.id = bundle_id CROSS JOIN document ON document.id = bundle_id
             WHERE type IN ('olm.gvk.required', 'olm.package.required') GROUP BY value, type, bundle.package"
        );
        self.each(sql, [], |row| {
            let property =
                format::property::parse(row.get_ref(10)?.as_str()?, row.get_ref(11)?.as_str()?);
            let Meaning::Requires(requirement) = property.meaning else {
                return Ok(());
            };
            let first = bundle(row)?;
            each(
                &requirement,
                &crate::check::Dependents {
                    first_name: first.name,
                    first_origin: first.origin,
                    property_index: row.get::<_, u32>(12)? as usize,
                    count: row.get::<_, u32>(13)? as usize,
                },
            )
        })
    }

    /// The bundles about which OLM asks for a message of more than `bytes`, each with its size to within a few
    /// hundred bytes.
    pub fn large_messages(self, bytes: usize) -> Result<Vec<(Bundle, usize)>> {
        let sql = select_bundle!(
            ", size FROM (
                SELECT listing.bundle_id AS id, max(length(body.encoded) + length(entry.encoded) + iif(is_head OR is_inline,
                    coalesce(manifests.length, 0) + iif(manifests.length IS NULL, 2, 1) * coalesce(csv.length + coalesce((
                        SELECT octet_length(base64) + 128 FROM bundle CROSS JOIN package ON package.name = bundle.package
                        CROSS JOIN icon ON package_id = package.id WHERE bundle.id = csv.bundle_id), 0), 0), 0)) AS size
                FROM listing
                CROSS JOIN entry ON entry.id = listing.entry_id
                CROSS JOIN bundle_body AS body ON body.bundle_id = listing.bundle_id
                LEFT JOIN bundle_manifests AS manifests ON manifests.bundle_id = listing.bundle_id
                LEFT JOIN bundle_csv AS csv ON csv.bundle_id = listing.bundle_id
                GROUP BY listing.bundle_id HAVING size > ?
             ) CROSS JOIN bundle USING (id) CROSS JOIN document USING (id)"
        );
        self.map(sql, [bytes as i64], |row| {
            Ok((bundle(row)?, row.get::<_, i64>(10)? as usize))
        })
    }

    pub fn is_provided(self, api: &Api) -> Result<bool> {
        Ok(self.api_id(api)?.is_some())
    }

    /// `None` if no bundle provides it.
    pub fn api_id(self, api: &Api) -> Result<Option<i64>> {
        let sql = "SELECT id FROM api WHERE api_group = ? AND version = ? AND kind = ?";
        self.one(sql, [&api.group, &api.version, &api.kind], |row| {
            Ok(row.get(0)?)
        })
    }
}
