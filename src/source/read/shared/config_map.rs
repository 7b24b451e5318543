//! Reads the three lists of a ConfigMap catalog, whether they come from a manifest or a volume.

use std::collections::HashMap;
use std::sync::Arc;

use super::declared_heads;
use super::linked_package::LinkedPackage;
use crate::check::{Assessment, Code, Finding, Findings, at};
use crate::format::manifests::{
    AssembledBundle, CrdApi, Csv, Manifest, PackageManifest, ValueLocation, first_document,
    go_types,
};
use crate::format::{Locator, Value};
use crate::model::names::Quoted;
use crate::model::{FileId, Origin};
use crate::source::read::sink::{JobOutput, Sink, Stopped};

pub const CRDS_KEY: &str = "customResourceDefinitions";
pub const CSVS_KEY: &str = "clusterServiceVersions";
const PACKAGES_KEY: &str = "packages";
/// The keys of a ConfigMap catalog, in the order that they are read.
pub const KEYS: [&str; 3] = [CRDS_KEY, CSVS_KEY, PACKAGES_KEY];

/// The data of a ConfigMap, not yet parsed.
pub struct ConfigMap {
    pub location: ValueLocation,
    /// There is an item for each of [`KEYS`], which is `None` if the key is absent.
    pub lists: [Option<ListText>; 3],
}

/// The text under one key, which should be a YAML or JSON list.
pub struct ListText {
    pub text: Vec<u8>,
    pub file: FileId,
    /// In a manifest the text is a string at this place. In a volume it is the whole file.
    pub embedded_at: Option<ValueLocation>,
}

/// Takes in one item of a list.
type AddItem = fn(&mut Objects, ValueLocation, &Value<'_>, &mut Assessment);

impl ConfigMap {
    pub fn is_catalog(&self) -> bool {
        self.lists.iter().any(Option::is_some)
    }

    /// Makes a bundle of each CSV, with the CRDs that it owns.
    pub fn read<'a>(self, sink: &mut impl Sink<'a>) -> Result<(), Stopped> {
        let Some(objects) = self.parse(sink.assessment()) else {
            return Ok(());
        };
        let packages_of_csvs =
            declared_heads::link(&objects.csvs, &objects.packages, sink.assessment());
        let csvs = objects.csvs.into_iter().zip(objects.csv_manifests);
        for ((csv, csv_manifest), packages) in csvs.zip(packages_of_csvs) {
            let crds = owned_crds(&csv, &objects.crds);
            BundleJob {
                csv,
                csv_manifest,
                crds,
                packages,
            }
            .submit(sink)?;
        }
        Ok(())
    }

    /// Returns `None` if a key is missing or does not parse. As in opm, that leaves no package.
    fn parse(self, assessment: &mut Assessment) -> Option<Objects> {
        let adders: [AddItem; 3] = [Objects::add_crd, Objects::add_csv, Objects::add_package];
        let mut objects = Objects::default();
        let mut is_complete = true;
        for ((key, list), add_item) in KEYS.into_iter().zip(self.lists).zip(adders) {
            let Some(list) = list else {
                assessment.findings.push(self.location.finding(
                    Code::InvalidConfigMap,
                    at![],
                    format!("the ConfigMap has no key `{key}`"),
                    "add it; an empty string is an empty list",
                ));
                is_complete = false;
                continue;
            };
            is_complete &= list.parse(key, add_item, &mut objects, assessment);
        }
        is_complete.then_some(objects)
    }
}

impl ListText {
    /// Adds each item to the objects, and tells whether the text is a list or empty.
    fn parse(
        &self,
        key: &str,
        add_item: AddItem,
        objects: &mut Objects,
        assessment: &mut Assessment,
    ) -> bool {
        let first = first_document(&self.text, self.file, |own_location, value| {
            let location = self.embedded_at.as_ref().unwrap_or(&own_location);
            for (index, item) in value.items().iter().enumerate() {
                add_item(objects, location.child(index), item, assessment);
            }
            check_is_list(key, location, value, &mut assessment.findings)
        });
        for error in &first.errors {
            assessment.findings.push(self.relocate(key, error));
        }
        if first.next.is_some() {
            let whole_file = ValueLocation::root(Origin::file(self.file));
            let location = self.embedded_at.as_ref().unwrap_or(&whole_file);
            let message = format!("what follows the first `---` in `{key}` is ignored");
            let finding = location.finding(Code::IgnoredContent, at![], message, "write one list");
            assessment.findings.push(finding);
        }
        first.errors.is_empty() && first.value != Some(false)
    }

    /// An offset in an embedded text is no offset in its file. So the finding is moved to the key,
    /// and its message gives the line within the text.
    fn relocate(&self, key: &str, error: &Finding) -> Finding {
        let Some(location) = &self.embedded_at else {
            return error.clone();
        };
        let document = self
            .text
            .get(error.origin.offset as usize..)
            .unwrap_or_default();
        let document = String::from_utf8_lossy(document);
        let line = error.origin.line as usize + Locator::new(&document).locate(&error.spot).line;
        let message = format!("line {line} of `{key}`: {}", error.message);
        location.finding(error.code, at![], message, &error.hint)
    }
}

fn check_is_list(
    key: &str,
    location: &ValueLocation,
    value: &Value<'_>,
    findings: &mut Findings,
) -> bool {
    let is_list = matches!(value, Value::List(_));
    if !is_list {
        findings.push(location.finding(
            Code::InvalidConfigMap,
            at![],
            format!("`{key}` holds {}, not a list", value.noun()),
            "start each item with `- `",
        ));
    }
    is_list
}

/// The items of the three lists.
#[derive(Default)]
struct Objects {
    crds: HashMap<CrdApi, Arc<Manifest>>,
    csvs: Vec<Csv>,
    /// There is one of these for each of `csvs`.
    csv_manifests: Vec<Manifest>,
    packages: Vec<PackageManifest>,
}

impl Objects {
    fn add_crd(&mut self, location: ValueLocation, item: &Value<'_>, assessment: &mut Assessment) {
        let findings = &mut assessment.findings;
        let crd = go_types::round_trip_crd(item);
        let Some(manifest) = Manifest::read(&location, &crd, findings).map(Arc::new) else {
            findings.push(location.finding(
                Code::IgnoredContent,
                at![],
                "a CRD with no `kind` is ignored",
                "add `kind: CustomResourceDefinition`",
            ));
            return;
        };
        for version in CrdApi::listed_in(&crd) {
            let api = version.api.to_string();
            let first = self
                .crds
                .entry(version)
                .or_insert_with(|| Arc::clone(&manifest));
            if !Arc::ptr_eq(first, &manifest) {
                findings.push(location.finding(
                    Code::InvalidConfigMap,
                    at![],
                    format!("more than one CRD defines {}", Quoted(&api)),
                    "keep one: bundles share it",
                ));
            }
        }
    }

    fn add_csv(&mut self, location: ValueLocation, item: &Value<'_>, assessment: &mut Assessment) {
        let value = go_types::round_trip_csv(item);
        let manifest = Manifest::read(&location, &value, &mut assessment.findings);
        let Some(manifest) = manifest.filter(|manifest| manifest.is_csv) else {
            let name = value.get_exact("metadata").get_exact("name").text();
            assessment.note_unreadable(name);
            assessment.findings.push(location.finding(
                Code::InvalidBundle,
                at![],
                format!(
                    "the item {} of `{CSVS_KEY}` is not of that kind",
                    Quoted(name)
                ),
                "add `kind: ClusterServiceVersion`",
            ));
            return;
        };
        if let Some(csv) = declared_heads::read_csv(location, &value, assessment) {
            self.csvs.push(csv);
            self.csv_manifests.push(manifest);
        }
    }

    fn add_package(
        &mut self,
        location: ValueLocation,
        item: &Value<'_>,
        assessment: &mut Assessment,
    ) {
        let findings = &mut assessment.findings;
        if item.get_ignore_case("packageName").text().is_empty() {
            let message = "an item of `packages` has no `packageName`";
            findings.push(location.finding(Code::InvalidConfigMap, at![], message, "add it"));
        } else if let Some(package) = PackageManifest::read_strictly(location, item, findings) {
            self.packages.push(package);
        }
    }
}

/// Returns each CRD that a CSV owns once, however many of its versions the CSV names.
fn owned_crds(csv: &Csv, crds: &HashMap<CrdApi, Arc<Manifest>>) -> Vec<Arc<Manifest>> {
    let found = csv
        .owned_crds
        .iter()
        .filter_map(|version| crds.get(version));
    let mut owned: Vec<Arc<Manifest>> = found.cloned().collect();
    owned.sort_by(|a, b| a.json.cmp(&b.json));
    owned.dedup_by(|a, b| Arc::ptr_eq(a, b));
    owned
}

/// The second pass over one bundle.
struct BundleJob {
    csv: Csv,
    csv_manifest: Manifest,
    crds: Vec<Arc<Manifest>>,
    packages: Vec<Arc<LinkedPackage>>,
}

impl BundleJob {
    fn submit<'a>(self, sink: &mut impl Sink<'a>) -> Result<(), Stopped> {
        let crd_bytes: usize = self.crds.iter().map(|crd| crd.json.len()).sum();
        let bytes = crd_bytes + self.csv_manifest.json.len();
        if !declared_heads::check_size(bytes, &self.csv, &self.packages, sink.assessment()) {
            return Ok(());
        }
        sink.add_job(bytes, move |output| self.run(output))
    }

    fn run(self, output: &mut dyn JobOutput) {
        let mut manifests: Vec<Manifest> =
            self.crds.iter().map(|crd| Manifest::clone(crd)).collect();
        manifests.push(self.csv_manifest);
        self.csv.check_owned_crds(&manifests, output.findings());
        let bundle = AssembledBundle::from_csv(&self.csv, manifests);
        for package in &self.packages {
            package.write_bundle(&bundle, output);
        }
    }
}
