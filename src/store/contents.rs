//! Reads the model back out of a snapshot, one package at a time.

use std::sync::Arc;

use rusqlite::Row;

use super::{Pages, Reader, Result, Snapshot, compress};
use crate::format::{self, fbc};
use crate::model::{
    Api, Bundle, Channel, Deprecation, Deprecations, Entry, Meaning, Origin, Package,
    PackageContents, Requirement, Rules,
};

/// Columns 0 to 3 of a query that joins `document`, for [`origin`].
macro_rules! select_origin {
    ($rest:literal) => {
        concat!("SELECT file_id, byte_offset, byte_length, line, ", $rest)
    };
}

/// Columns 0 to 9, for [`bundle`].
macro_rules! select_bundle {
    ($rest:literal) => {
        concat!(
            select_origin!("bundle.package, bundle.name, version, release, image, bundle.has_csv"),
            $rest
        )
    };
}

impl Snapshot {
    /// Every document as canonical JSON, in catalog order, with the rules that it was loaded under.
    pub fn documents_with_rules(self: &Arc<Self>) -> Pages<(Vec<u8>, Rules)> {
        let sql = "SELECT id, 0, 0, zstd, is_legacy, head FROM document CROSS JOIN document_json ON document_id = id
                   LEFT JOIN channel USING (id) WHERE id > ?1 ORDER BY id";
        Pages::new(self, sql, &[], |_, row| {
            let json = compress::unpack(row.get_ref(3)?.as_blob()?)?;
            let (size, rules) = (
                json.len(),
                if row.get(4)? {
                    Rules::Legacy { head: row.get(5)? }
                } else {
                    Rules::FileBased
                },
            );
            Ok(((json, rules), size))
        })
    }
}

impl Reader<'_> {
    /// The packages that have an `olm.package` document, by name.
    pub fn declared_packages(self) -> Result<Vec<String>> {
        self.map(
            "SELECT DISTINCT name FROM package ORDER BY name",
            [],
            |row| Ok(row.get(0)?),
        )
    }

    /// Every package that a document of OLM's schemas declares or belongs to, by name.
    pub fn named_packages(self) -> Result<Vec<String>> {
        let sql = "SELECT name FROM package UNION
                   SELECT package FROM document WHERE schema IN ('olm.channel', 'olm.bundle', 'olm.deprecations')
                   ORDER BY 1";
        self.map(sql, [], |row| Ok(row.get(0)?))
    }

    /// Whether a legacy source declares the package.
    pub fn is_legacy(self, package: &str) -> Result<bool> {
        let sql = "SELECT is_legacy FROM package JOIN document USING (id) WHERE package.name = ? ORDER BY id";
        Ok(self
            .one(sql, [package], |row| Ok(row.get(0)?))?
            .unwrap_or(false))
    }

    pub fn package_contents(self, name: &str) -> Result<PackageContents> {
        let sql = select_origin!(
            "default_channel, description FROM package JOIN document USING (id) WHERE package.name = ? ORDER BY id"
        );
        let declarations = self.map(sql, [name], |row| {
            Ok(Package {
                origin: origin(row)?,
                name: name.to_owned(),
                default_channel: row.get(4)?,
                description: row.get(5)?,
            })
        })?;
        let sql = select_origin!(
            "id, channel.name, iif(is_legacy, head) FROM channel JOIN document USING (id) WHERE channel.package = ? ORDER BY id"
        );
        let channels = self.map(sql, [name], |row| {
            Ok(Channel {
                origin: origin(row)?,
                package: name.to_owned(),
                name: row.get(5)?,
                entries: self.entries(row.get(4)?)?,
                declared_head: row.get(6)?,
            })
        })?;
        let sql = select_origin!(
            "id FROM document WHERE package = ? AND schema = 'olm.deprecations' ORDER BY id"
        );
        let deprecations = self.map(sql, [name], |row| {
            let sql = "SELECT schema, name, message FROM deprecation WHERE document_id = ? ORDER BY position";
            let entries = self.map(sql, [row.get::<_, i64>(4)?], |row| {
                Ok(Deprecation { schema: row.get(0)?, name: row.get(1)?, message: row.get(2)? })
            })?;
            Ok(Deprecations { origin: origin(row)?, entries })
        })?;
        Ok(PackageContents {
            name: name.to_owned(),
            declarations,
            channels,
            bundles: self.bundles(name)?,
            deprecations,
        })
    }

    pub fn bundles(self, package: &str) -> Result<Vec<Bundle>> {
        self.map(
            select_bundle!(
                " FROM bundle JOIN document USING (id) WHERE bundle.package = ? ORDER BY id"
            ),
            [package],
            bundle,
        )
    }

    fn entries(self, channel_id: i64) -> Result<Vec<Entry>> {
        let mut entries: Vec<Entry> = Vec::new();
        let sql =
            "SELECT position, target, name, skip_range FROM entry CROSS JOIN edge ON entry_id = id
                   WHERE channel_id = ? ORDER BY id, position";
        self.each(sql, [channel_id], |row| {
            match (row.get::<_, u32>(0)?, entries.last_mut()) {
                (1.., Some(entry)) => entry.skips.push(row.get(1)?),
                _ => entries.push(Entry {
                    name: row.get(2)?,
                    replaces: row.get(1)?,
                    skips: Vec::new(),
                    skip_range: row.get(3)?,
                }),
            }
            Ok(())
        })?;
        Ok(entries)
    }

    /// Each requirement that a package's bundles have: the first bundle with it, its position among that
    /// bundle's properties, and how many bundles have it.
    pub fn requirements(
        self,
        mut each: impl FnMut(Requirement, Bundle, usize, usize) -> Result<()>,
    ) -> Result<()> {
        let sql = select_bundle!(
            ", type, value, position, count(DISTINCT bundle_id), min(bundle_id)
             FROM property INDEXED BY property_requirements
             CROSS JOIN bundle ON bundle.id = bundle_id CROSS JOIN document ON document.id = bundle_id
             WHERE type IN ('olm.gvk.required', 'olm.package.required') GROUP BY value, type, bundle.package"
        );
        self.each(sql, [], |row| {
            let value = format::parse_json(row.get_ref(11)?.as_str()?)?;
            let Meaning::Requires(requirement) = fbc::meaning(row.get_ref(10)?.as_str()?, &value)
            else {
                return Ok(());
            };
            each(
                requirement,
                bundle(row)?,
                row.get::<_, u32>(12)? as usize,
                row.get::<_, u32>(13)? as usize,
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

    /// `None` if no bundle provides it.
    pub fn api_id(self, api: &Api) -> Result<Option<i64>> {
        let sql = "SELECT id FROM api WHERE api_group = ? AND version = ? AND kind = ?";
        self.one(sql, [&api.group, &api.version, &api.kind], |row| {
            Ok(row.get(0)?)
        })
    }
}

fn origin(row: &Row<'_>) -> Result<Origin> {
    Ok(Origin {
        file: row.get(0)?,
        offset: row.get::<_, i64>(1)? as u64,
        length: row.get(2)?,
        line: row.get(3)?,
    })
}

fn bundle(row: &Row<'_>) -> Result<Bundle> {
    let (package, name, version, release) = (row.get(4)?, row.get(5)?, row.get(6)?, row.get(7)?);
    Ok(Bundle {
        origin: origin(row)?,
        package,
        name,
        version,
        release,
        image: row.get(8)?,
        has_csv: row.get(9)?,
    })
}
