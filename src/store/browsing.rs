//! The queries behind `list`, `search`, `images`, `diff`, `filter` and `add`.

use prost::Message;

use super::{Error, Reader, Result};
use crate::curate::images::Image;
use crate::curate::{Listing, ProvidedApi, Storefront, Summary, Unknown};
use crate::format;
use crate::model::{Icon, PackageContents};

/// The one field of an `api.Bundle` that holds its display data. Decoding it passes over the other manifests.
#[derive(Message)]
struct CsvField {
    #[prost(string, tag = "4")]
    json: String,
}

impl Reader<'_> {
    /// Every package, by name. It reads a CSV for each, so a server keeps the answer.
    pub fn summaries(self) -> Result<Vec<Summary>> {
        let summary = |name: &String| {
            let contents = self.package_contents(name)?;
            let apis = |head: Option<&str>| self.provided_apis(name, head);
            Summary::new(&contents, &self.storefront(&contents)?, self.has_icon(name)?, apis)
        };
        self.named_packages()?.iter().map(summary).collect()
    }

    pub fn package_listing(self, name: &str) -> Result<Result<Listing, Unknown>> {
        Ok(match self.known_package(name)? {
            Ok(contents) => Ok(Listing::new(&contents, &self.storefront(&contents)?, self.has_icon(name)?)),
            Err(unknown) => Err(unknown),
        })
    }

    /// The contents of a package that a person named.
    pub fn known_package(self, name: &str) -> Result<Result<PackageContents, Unknown>> {
        let contents = self.package_contents(name)?;
        if contents.declarations.is_empty() && contents.channels.is_empty() && contents.bundles.is_empty() {
            return Ok(Err(Unknown::package(name, self.named_packages()?.iter().map(String::as_str))));
        }
        Ok(Ok(contents))
    }

    pub fn package_icon(self, name: &str) -> Result<Option<Icon>> {
        let sql = "SELECT media_type, base64 FROM package CROSS JOIN icon ON package_id = id
                   WHERE name = ? AND octet_length(base64) > 0 ORDER BY id";
        self.one(sql, [name], |row| Ok(Icon { media_type: row.get(0)?, base64: row.get(1)? }))
    }

    fn has_icon(self, name: &str) -> Result<bool> {
        let sql =
            "SELECT 1 FROM package CROSS JOIN icon ON package_id = id WHERE name = ? AND octet_length(base64) > 0";
        Ok(self.one(sql, [name], |_| Ok(()))?.is_some())
    }

    fn storefront(self, contents: &PackageContents) -> Result<Storefront> {
        let Some(bundle) = Storefront::speaker(contents) else { return Ok(Storefront::default()) };
        let sql = "SELECT min(id) FROM bundle WHERE package = ? AND name = ?";
        let id = self.one(sql, [&bundle.package, &bundle.name], |row| Ok(row.get(0)?))?.ok_or(Error::Damaged)?;
        let mut encoded = Vec::new();
        match self.append_manifests(id, &mut encoded) {
            // The metadata has a value of the wrong type, and a finding that says so.
            Err(Error::Document(_)) => return Ok(Storefront::default()),
            outcome => outcome?,
        }
        let csv = CsvField::decode(&encoded[..]).map_err(|_| Error::Damaged)?.json;
        Ok(format::parse_json(&csv).map(|csv| Storefront::of(&csv)).unwrap_or_default())
    }

    fn provided_apis(self, package: &str, head: Option<&str>) -> Result<Vec<ProvidedApi>> {
        let sql = "SELECT value, max(name IS ?2) FROM bundle CROSS JOIN property ON bundle_id = id
                   WHERE package = ?1 AND type = 'olm.gvk' GROUP BY value";
        self.map(sql, (package, head), |row| {
            let api = format::parse_json(row.get_ref(0)?.as_str()?)?;
            let (group, version, kind) = (api.string("group"), api.string("version"), api.string("kind"));
            Ok(ProvidedApi { group, version, kind, at_head: row.get(1)? })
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
                Ok(Image { image: row.get(0)?, is_bundle: row.get(1)?, packages: vec![package.clone()] })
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
}
