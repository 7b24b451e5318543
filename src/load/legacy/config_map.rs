//! A ConfigMap catalog: three lists, of CRDs, CSVs and packages, in a manifest or in the files of a volume.

use std::collections::HashMap;
use std::sync::Arc;

use super::files::{fits, read};
use super::{Feed, Stopped, linking};
use crate::check::{Code, Findings, at};
use crate::format::legacy::{Csv, Draft, Manifest, PackageManifest, Site, crd, first_document};
use crate::format::{Locator, Sniffed, Splitter, Value};
use crate::model::names::Quoted;
use crate::model::{Api, Origin};
use crate::source::{CONFIG_MAP_KEYS, Listing};

/// The text of one key.
struct List {
    text: Vec<u8>,
    /// Where it is in a manifest. In a volume it has a file of its own.
    embedded: Option<Site>,
    file: u32,
}

pub fn feed_volume(
    listing: &Listing,
    folder: u32,
    keys: &[Option<u32>; 3],
    feed: &mut Feed<'_, '_, '_>,
) -> Result<(), Stopped> {
    let lists = keys.map(|file| {
        let text = read(listing, file?, &mut feed.findings).unwrap_or_default();
        Some(List {
            text,
            embedded: None,
            file: file?,
        })
    });
    feed_lists(&Site::of(Origin::file(folder)), lists, feed)
}

/// The file may hold other objects too, such as the CatalogSource, and several catalogs.
pub fn feed_manifest(
    listing: &Listing,
    file: u32,
    feed: &mut Feed<'_, '_, '_>,
) -> Result<(), Stopped> {
    let Some(text) = read(listing, file, &mut feed.findings) else {
        return Ok(());
    };
    let mut maps = Vec::new();
    let mut splitter = Splitter::new(&text[..], file, false);
    while let Ok(Some(piece)) = splitter.next_piece() {
        let mut found = Findings::default();
        piece.parse(&mut found, &mut |origin, value, findings| {
            collect(Site::of(origin), value, &mut maps, findings)
        });
        found
            .kept_errors()
            .for_each(|error| feed.findings.push(error.clone()));
    }
    let is_catalog = |lists: &[Option<List>; 3]| lists.iter().any(Option::is_some);
    if !maps.iter().any(|(_, lists)| is_catalog(lists)) {
        let message = "this ConfigMap is no catalog: it has no `customResourceDefinitions`, `clusterServiceVersions` or `packages`";
        let hint =
            "if its keys are the files of a file-based catalog, mount it and give that folder";
        let site = maps
            .pop()
            .map_or(Site::of(Origin::file(file)), |(site, _)| site);
        feed.findings
            .push(site.finding(Code::UnknownSource, at![], message, hint));
    }
    maps.into_iter()
        .filter(|(_, lists)| is_catalog(lists))
        .try_for_each(|(site, lists)| feed_lists(&site, lists, feed))
}

fn collect(
    site: Site,
    value: &Value<'_>,
    maps: &mut Vec<(Site, [Option<List>; 3])>,
    findings: &mut Findings,
) {
    for (index, item) in value.get_exact("items").items().iter().enumerate() {
        collect(site.below("items").below(index), item, maps, findings);
    }
    if Sniffed::of(value).has_schema() {
        let message = "this is part of a file-based catalog, in a file of Kubernetes objects";
        findings.push(site.finding(
            Code::MixedSource,
            at![],
            message,
            "give each kind as a SOURCE of its own",
        ));
    } else if value.get_exact("kind").text() == "ConfigMap" {
        let site = site.below("data");
        let lists = CONFIG_MAP_KEYS.map(|key| {
            let list = value.get_exact("data").find_ignore_case(key)?;
            if !matches!(list, Value::Text(_) | Value::Null) {
                let message = format!(
                    "`{key}` is {}, but a ConfigMap holds only strings",
                    list.noun()
                );
                findings.push(site.finding(
                    Code::InvalidConfigMap,
                    at![key],
                    message,
                    "put `|-` after the key",
                ));
            }
            Some(List {
                text: list.text().into(),
                embedded: Some(site.below(key)),
                file: site.origin.file.0,
            })
        });
        maps.push((site, lists));
    }
}

/// As in opm, a key that is missing or does not parse ends the loading, so that no package is left.
fn feed_lists(
    site: &Site,
    lists: [Option<List>; 3],
    feed: &mut Feed<'_, '_, '_>,
) -> Result<(), Stopped> {
    let mut contents = Contents::default();
    let readers = [Contents::add_crd, Contents::add_csv, Contents::add_package];
    let mut is_whole = true;
    for ((key, list), add) in CONFIG_MAP_KEYS.into_iter().zip(lists).zip(readers) {
        let Some(list) = list else {
            let hint = "add it; an empty string is an empty list";
            feed.findings.push(site.finding(
                Code::InvalidConfigMap,
                at![],
                format!("the ConfigMap has no key `{key}`"),
                hint,
            ));
            is_whole = false;
            continue;
        };
        is_whole &= list.each(key, &mut feed.findings, |site, item, findings| {
            add(&mut contents, site, item, findings)
        });
    }
    if !is_whole {
        return Ok(());
    }

    let csvs: Vec<&Csv> = contents.csvs.iter().map(|(csv, _)| csv).collect();
    let homes = linking::homes(&csvs, &contents.packages, &mut feed.findings);
    for ((csv, manifest), homes) in contents.csvs.into_iter().zip(homes) {
        let mut crds: Vec<_> = csv
            .owned_crds
            .iter()
            .filter_map(|owned| contents.crds.get(owned))
            .cloned()
            .collect();
        crds.sort_by(|a, b| a.json.cmp(&b.json));
        crds.dedup_by(|a, b| Arc::ptr_eq(a, b));
        let bytes = crds.iter().map(|crd| crd.json.len()).sum::<usize>() + manifest.json.len();
        if !fits(bytes, csv.site.origin, &mut feed.findings) {
            homes
                .iter()
                .for_each(|home| feed.findings.blame(&home.name));
            continue;
        }
        feed.job(bytes, move |output| {
            let manifests = crds
                .iter()
                .map(|crd| Manifest::clone(crd))
                .chain([manifest])
                .collect();
            let draft = Draft::new(&csv, manifests, None, String::new());
            csv.check_owned(&draft.manifests, &mut output.findings);
            homes
                .iter()
                .for_each(|home| home.write_bundle(csv.site.origin, &draft, output));
        })?;
    }
    Ok(())
}

impl List {
    /// Hands on each item, and says whether the text is a list.
    fn each(
        &self,
        key: &str,
        findings: &mut Findings,
        mut take: impl FnMut(Site, &Value<'_>, &mut Findings),
    ) -> bool {
        let first = first_document(&self.text, self.file, |own, value| {
            let site = self.embedded.clone().unwrap_or(own);
            let Value::List(items) = value else {
                let message = format!("`{key}` holds {}, not a list", value.noun());
                findings.push(site.finding(
                    Code::InvalidConfigMap,
                    at![],
                    message,
                    "start each item with `- `",
                ));
                return false;
            };
            items
                .iter()
                .enumerate()
                .for_each(|(index, item)| take(site.below(index), item, findings));
            true
        });
        for error in &first.errors {
            let Some(site) = &self.embedded else {
                findings.push(error.clone());
                continue;
            };
            let text = String::from_utf8_lossy(
                self.text
                    .get(error.origin.offset as usize..)
                    .unwrap_or_default(),
            );
            let line = error.origin.line as usize + Locator::new(&text).locate(&error.spot).line;
            findings.push(site.finding(
                error.code,
                at![],
                format!("line {line} of `{key}`: {}", error.message),
                &error.hint,
            ));
        }
        if first.next.is_some() {
            let site = self
                .embedded
                .clone()
                .unwrap_or(Site::of(Origin::file(self.file)));
            let message = format!("what follows the first `---` in `{key}` is ignored");
            findings.push(site.finding(Code::IgnoredContent, at![], message, "write one list"));
        }
        first.errors.is_empty() && first.read != Some(false)
    }
}

#[derive(Default)]
struct Contents {
    crds: HashMap<(Api, String), Arc<Manifest>>,
    csvs: Vec<(Csv, Manifest)>,
    packages: Vec<PackageManifest>,
}

impl Contents {
    fn add_crd(&mut self, site: Site, item: &Value<'_>, findings: &mut Findings) {
        let typed = crd::typed_crd(item);
        let Some(manifest) = Manifest::read(&site, &typed, findings).map(Arc::new) else {
            let hint = "add `kind: CustomResourceDefinition`";
            return findings.push(site.finding(
                Code::IgnoredContent,
                at![],
                "a CRD with no `kind` is ignored",
                hint,
            ));
        };
        for api in Manifest::apis(&typed, false) {
            let message = format!("more than one CRD defines {}", Quoted(&api.0.to_string()));
            if !Arc::ptr_eq(
                self.crds
                    .entry(api)
                    .or_insert_with(|| Arc::clone(&manifest)),
                &manifest,
            ) {
                findings.push(site.finding(
                    Code::InvalidConfigMap,
                    at![],
                    message,
                    "keep one: bundles share it",
                ));
            }
        }
    }

    fn add_csv(&mut self, site: Site, item: &Value<'_>, findings: &mut Findings) {
        let typed = crd::typed_csv(item);
        let Some(manifest) =
            Manifest::read(&site, &typed, findings).filter(|manifest| manifest.is_csv)
        else {
            let name = typed.get_exact("metadata").get_exact("name").text();
            let message = format!(
                "the item {} of `clusterServiceVersions` is not of that kind",
                Quoted(name)
            );
            findings.note_unread(name);
            return findings.push(site.finding(
                Code::InvalidBundle,
                at![],
                message,
                "add `kind: ClusterServiceVersion`",
            ));
        };
        self.csvs
            .extend(linking::read_csv(site, &typed, findings).map(|csv| (csv, manifest)));
    }

    fn add_package(&mut self, site: Site, item: &Value<'_>, findings: &mut Findings) {
        if item.get_ignore_case("packageName").text().is_empty() {
            return findings.push(site.finding(
                Code::InvalidConfigMap,
                at![],
                "an item of `packages` has no `packageName`",
                "add it",
            ));
        }
        self.packages
            .extend(PackageManifest::read_uncoerced(site, item, findings));
    }
}
