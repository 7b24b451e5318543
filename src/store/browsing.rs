//! The queries behind `list`, `search`, `images`, `diff`, `filter` and `add`.

use std::collections::HashMap;

use super::{Error, Reader, Result, compress};
use crate::curate::diff::{Facts, Side};
use crate::curate::images::Image;
use crate::curate::{Listing, ProvidedApi, Storefront, Summary, Unknown};
use crate::format::{self, Value};
use crate::model::{FileId, Icon, Origin, PackageContents, property_type};

impl Reader<'_> {
    /// Every package, by name. It reads a CSV for each, so a server keeps the answer.
    pub fn summaries(self) -> Result<Vec<Summary>> {
        let summary = |name: &String| {
            let contents = self.package_contents(name)?;
            let apis = |head: Option<&str>| self.provided_apis(name, head);
            Summary::new(
                &contents,
                &self.storefront(&contents)?,
                self.has_icon(name)?,
                apis,
            )
        };
        self.named_packages()?.iter().map(summary).collect()
    }

    pub fn package_listing(self, name: &str) -> Result<Result<Listing, Unknown>> {
        Ok(match self.known_package(name)? {
            Ok(contents) => Ok(Listing::new(
                &contents,
                &self.storefront(&contents)?,
                self.has_icon(name)?,
            )),
            Err(unknown) => Err(unknown),
        })
    }

    /// The contents of a package that a person named.
    pub fn known_package(self, name: &str) -> Result<Result<PackageContents, Unknown>> {
        let contents = self.package_contents(name)?;
        if contents.declarations.is_empty()
            && contents.channels.is_empty()
            && contents.bundles.is_empty()
        {
            return Ok(Err(Unknown::package(
                name,
                self.named_packages()?.iter().map(String::as_str),
            )));
        }
        Ok(Ok(contents))
    }

    pub fn package_icon(self, name: &str) -> Result<Option<Icon>> {
        let sql = "SELECT media_type, base64 FROM package CROSS JOIN icon ON package_id = id
                   WHERE name = ? AND octet_length(base64) > 0 ORDER BY id";
        self.one(sql, [name], |row| {
            Ok(Icon {
                media_type: row.get(0)?,
                base64: row.get(1)?,
            })
        })
    }

    fn has_icon(self, name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM package CROSS JOIN icon ON package_id = id WHERE name = ? AND octet_length(base64) > 0";
        Ok(self.one(sql, [name], |_| Ok(()))?.is_some())
    }

    fn storefront(self, contents: &PackageContents) -> Result<Storefront> {
        let Some(bundle) = Storefront::speaker(contents) else {
            return Ok(Storefront::default());
        };
        let csv = self
            .csv_json(&bundle.package, &bundle.name)?
            .unwrap_or_default();
        Ok(format::parse_json(&csv)
            .map(|csv| storefront(&csv))
            .unwrap_or_default())
    }

    fn provided_apis(self, package: &str, head: Option<&str>) -> Result<Vec<ProvidedApi>> {
        let sql = "SELECT value, max(name IS ?2) FROM bundle CROSS JOIN property ON bundle_id = id
                   WHERE package = ?1 AND type = 'olm.gvk' GROUP BY value";
        self.map(sql, (package, head), |row| {
            let api = format::parse_json(row.get_ref(0)?.as_str()?)?;
            let (group, version, kind) = (
                api.string("group"),
                api.string("version"),
                api.string("kind"),
            );
            Ok(ProvidedApi {
                group,
                version,
                kind,
                at_head: row.get(1)?,
            })
        })
    }

    /// Each distinct bundle and related image of these packages, in byte order.
    pub fn images(self, packages: &[String]) -> Result<Vec<Image>> {
        let sql = "SELECT image, max(is_bundle) FROM (
                       SELECT image, true AS is_bundle FROM bundle WHERE package = ?1 UNION ALL
                       SELECT related_image.image, false FROM bundle CROSS JOIN related_image ON bundle_id = id
                       WHERE package = ?1
                   ) WHERE image <> '' GROUP BY image";
        let mut images = Vec::new();
        for package in packages {
            images.extend(self.map(sql, [package], |row| {
                Ok(Image {
                    image: row.get(0)?,
                    is_bundle: row.get(1)?,
                    packages: vec![package.clone()],
                })
            })?);
        }
        images.sort_by(|a, b| a.image.cmp(&b.image));
        images.dedup_by(|again, first| {
            let is_same = again.image == first.image;
            if is_same {
                first.is_bundle |= again.is_bundle;
                first.packages.append(&mut again.packages);
            }
            is_same
        });
        Ok(images)
    }

    pub fn diff_side(self, package: &str) -> Result<Side> {
        let mut facts: HashMap<String, Facts> = HashMap::new();
        let sql = "SELECT name, type, value FROM bundle CROSS JOIN property ON bundle_id = id WHERE package = ?";
        self.each(sql, [package], |row| {
            let (facts, kind) = (
                facts.entry(row.get(0)?).or_default(),
                row.get_ref(1)?.as_str()?,
            );
            facts
                .properties
                .push(format!("{kind} {}", row.get_ref(2)?.as_str()?));
            facts.is_barred |= kind == property_type::DEPRECATED;
            Ok(())
        })?;
        let sql = "SELECT bundle.name, related_image.image FROM bundle CROSS JOIN related_image ON bundle_id = id
                   WHERE package = ? AND related_image.image <> ''";
        self.each(sql, [package], |row| {
            facts
                .entry(row.get(0)?)
                .or_default()
                .related_images
                .push(row.get(1)?);
            Ok(())
        })?;
        Ok(Side {
            contents: self.package_contents(package)?,
            facts,
        })
    }

    /// The header of every document, in catalog order.
    pub fn headers(self) -> Result<Vec<Header>> {
        let sql = "SELECT id, schema, iif(schema = 'olm.package', name, package), name,
                          file_id, byte_offset, byte_length, line
                   FROM document ORDER BY id";
        self.map(sql, [], |row| {
            let (id, schema, package, name, file, offset, length, line): (
                _,
                _,
                _,
                _,
                _,
                i64,
                _,
                _,
            ) = row.try_into()?;
            Ok(Header {
                id,
                schema,
                package,
                name,
                origin: Origin {
                    file: FileId(file),
                    offset: offset as u64,
                    length,
                    line,
                },
            })
        })
    }

    /// The whole of a document, as canonical JSON.
    pub fn json_of(self, header: &Header) -> Result<Vec<u8>> {
        let sql = "SELECT zstd FROM document_json WHERE document_id = ?";
        self.one(sql, [header.id], |row| {
            compress::unpack(row.get_ref(0)?.as_blob()?)
        })?
        .ok_or(Error::Damaged)
    }

    /// A file's path below its source.
    pub fn file_name(self, file: FileId) -> Result<String> {
        self.one("SELECT name FROM file WHERE id = ?", [file.0], |row| {
            Ok(row.get(0)?)
        })?
        .ok_or(Error::Damaged)
    }
}

/// What tells one document from another.
pub struct Header {
    id: i64,
    pub schema: String,
    /// The one that it declares or belongs to.
    pub package: String,
    pub name: String,
    pub origin: Origin,
}

fn storefront(csv: &Value<'_>) -> Storefront {
    let (spec, annotations) = (
        csv.get_ignore_case("spec"),
        csv.get_ignore_case("metadata")
            .get_ignore_case("annotations"),
    );
    let keywords = spec
        .get_ignore_case("keywords")
        .items()
        .iter()
        .map(Value::text)
        .filter(|keyword| !keyword.is_empty());
    Storefront {
        display_name: spec.string("displayName"),
        summary: annotations.string("description"),
        description: spec.string("description"),
        provider: spec.get_ignore_case("provider").string("name"),
        keywords: keywords.map(str::to_owned).collect(),
        categories: annotations.string("categories"),
    }
}
