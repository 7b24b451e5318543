//! Reads what a catalog takes from a ClusterServiceVersion.

use std::collections::HashSet;

use base64::Engine;

use super::csv_lint;
use super::location::ValueLocation;
use super::object::{CrdApi, Manifest};
use super::properties::{self, read_api};
use crate::check::{Code, Findings, at};
use crate::format::records::RELATED_IMAGES;
use crate::format::shape::Shape::{self, List, Record, Text, TextMap};
use crate::format::shape::always;
use crate::format::text::{BASE64, decode_base64};
use crate::format::{Value, canonical, parse_json};
use crate::model::names::{Quoted, non_empty};
use crate::model::{Api, DeclaredVersion, Entry, Icon, Property, RelatedImage};

const CSV_SHAPE: Shape = Record(&[
    always(
        "metadata",
        Record(&[always("name", Text), always("annotations", TextMap)]),
    ),
    always(
        "spec",
        Record(&[
            always("version", Text),
            always("replaces", Text),
            always("skips", List(&Text)),
            always(CRDS, DEFINITIONS),
            always(API_SERVICES, DEFINITIONS),
            always("relatedImages", RELATED_IMAGES),
        ]),
    ),
]);
const DEFINITIONS: Shape = Record(&[
    always("owned", List(&DEFINITION)),
    always("required", List(&DEFINITION)),
]);
const DEFINITION: Shape = Record(&[
    always("name", Text),
    always("group", Text),
    always("version", Text),
    always("kind", Text),
]);

const CRDS: &str = "customresourcedefinitions";
const API_SERVICES: &str = "apiservicedefinitions";
const PROPERTIES: &str = "olm.properties";
pub const SUBSTITUTES_FOR: &str = "olm.substitutesFor";

/// The facts of a ClusterServiceVersion that decide its bundle's properties and channels. They are
/// small, so those of a whole catalog can be held at once.
#[derive(Clone, Debug, Default)]
pub struct Csv {
    pub location: ValueLocation,
    /// This has the CSV's name, and the upgrade edges that it declares.
    pub entry: Entry,
    pub version: DeclaredVersion,
    pub release: Option<String>,
    pub owned_crds: Vec<CrdApi>,
    pub owned_api_services: Vec<Api>,
    pub required_apis: Vec<Api>,
    /// These come from the annotation `olm.properties`, and are `None` if that is malformed.
    pub annotated_properties: Option<Vec<Property>>,
    pub related_images: Vec<RelatedImage>,
    pub container_images: Vec<String>,
    /// It has the annotation `olm.substitutesFor`.
    pub is_substitute: bool,
}

impl Csv {
    /// Reads what it can of a CSV, and reports the rest.
    pub fn read(location: ValueLocation, value: &Value<'_>, findings: &mut Findings) -> Self {
        let metadata = value.get_exact("metadata");
        let annotations = metadata.get_exact("annotations");
        let spec = value.get_exact("spec");
        let entry = read_entry(metadata, spec);

        let subject = match entry.name.as_str() {
            "" => "this CSV".to_owned(),
            name => format!("CSV {}", Quoted(name)),
        };
        let has_right_shape = location.check_shape(&CSV_SHAPE, value, subject.clone(), findings);
        if has_right_shape && entry.name.is_empty() {
            findings.push(location.finding(
                Code::InvalidBundle,
                at!["metadata"],
                "this CSV has no name",
                "set `metadata.name`, which names the bundle",
            ));
        }

        if has_right_shape {
            csv_lint::check_csv(&location, value, &entry.name, findings);
        }

        let owned_crds = read_crds(spec, "owned", &location, &subject, findings);
        let required_crds = read_crds(spec, "required", &location, &subject, findings);
        let mut required_apis: Vec<Api> = required_crds.into_iter().map(|crd| crd.api).collect();
        required_apis.extend(read_api_services(spec, "required"));
        Self {
            location,
            entry,
            version: spec.get_exact("version").text().to_owned().into(),
            release: read_release(spec),
            owned_crds,
            owned_api_services: read_api_services(spec, "owned"),
            required_apis,
            annotated_properties: read_annotated_properties(annotations),
            related_images: read_related_images(spec),
            container_images: read_container_images(spec.get_exact("install")),
            is_substitute: !annotations.get_exact(SUBSTITUTES_FOR).text().is_empty(),
        }
    }

    pub fn name(&self) -> &str {
        &self.entry.name
    }

    /// Reports a malformed `olm.properties` under the given code.
    pub fn check_annotated_properties(&self, code: Code, findings: &mut Findings) {
        if self.annotated_properties.is_some() {
            return;
        }
        let name = Quoted(self.name());
        findings.push(self.location.finding(
            code,
            at!["metadata", "annotations", PROPERTIES],
            format!("the annotation `{PROPERTIES}` of {name} cannot be read"),
            "write a JSON list in a string, such as \
             '[{\"type\": \"olm.maxOpenShiftVersion\", \"value\": \"4.18\"}]'",
        ));
    }

    /// Reports `olm.substitutesFor`. A substitute would rewire the edges of other bundles, which
    /// opm does only as an alpha feature.
    pub fn check_not_a_substitute(&self, findings: &mut Findings) {
        if !self.is_substitute {
            return;
        }
        let name = Quoted(self.name());
        findings.push(self.location.finding(
            Code::InvalidBundle,
            at!["metadata", "annotations", SUBSTITUTES_FOR],
            format!("{name} has the annotation `{SUBSTITUTES_FOR}`, which is not supported"),
            "list that bundle in `spec.skips` instead",
        ));
    }

    /// Reports each CRD that the CSV owns and the manifests lack.
    pub fn check_owned_crds(&self, manifests: &[Manifest], findings: &mut Findings) {
        let provided: HashSet<&CrdApi> = manifests
            .iter()
            .flat_map(|manifest| &manifest.provides)
            .collect();
        for (index, crd) in self.owned_crds.iter().enumerate() {
            if provided.contains(crd) {
                continue;
            }
            let message = format!(
                "{} owns the CRD {} for {}, but no such CRD comes with it",
                Quoted(self.name()),
                Quoted(&format!("{}.{}", crd.plural, crd.api.group)),
                Quoted(&crd.api.to_string())
            );
            findings.push(self.location.finding(
                Code::MissingCrd,
                at!["spec", CRDS, "owned", index, "name"],
                message,
                "add the CRD, or make its group, version, kind and plural agree with this item",
            ));
        }
    }
}

fn read_entry(metadata: &Value<'_>, spec: &Value<'_>) -> Entry {
    let skips = spec.get_exact("skips").items();
    let skip_range = metadata.get_exact("annotations").get_exact("olm.skipRange");
    Entry {
        name: metadata.get_exact("name").text().to_owned(),
        replaces: non_empty(spec.get_exact("replaces").text().to_owned()),
        skips: skips.iter().map(|skip| skip.text().to_owned()).collect(),
        skip_range: non_empty(skip_range.text().to_owned()),
    }
}

fn read_release(spec: &Value<'_>) -> Option<String> {
    let release = spec.get_exact("release");
    if let Value::Number(number, _) = release {
        return Some(canonical::number(*number));
    }
    non_empty(release.text().to_owned())
}

/// Reads the `owned` or the `required` CRDs. The group of each comes from its name.
fn read_crds(
    spec: &Value<'_>,
    list: &str,
    location: &ValueLocation,
    subject: &str,
    findings: &mut Findings,
) -> Vec<CrdApi> {
    let mut crds = Vec::new();
    let items = spec.get_exact(CRDS).get_ignore_case(list).items();
    for (index, item) in items.iter().enumerate() {
        let name = item.get_ignore_case("name").text();
        let Some((plural, group)) = name.split_once('.') else {
            findings.push(location.finding(
                Code::InvalidBundle,
                at!["spec", CRDS, list, index, "name"],
                format!(
                    "{subject} names the CRD {}, which has no group",
                    Quoted(name)
                ),
                "write it as `plural.group`",
            ));
            continue;
        };
        crds.push(CrdApi {
            api: Api {
                group: group.to_owned(),
                ..read_api(item)
            },
            plural: plural.to_owned(),
        });
    }
    crds
}

/// Reads the `owned` or the `required` API services.
fn read_api_services(spec: &Value<'_>, list: &str) -> Vec<Api> {
    let items = spec.get_exact(API_SERVICES).get_ignore_case(list).items();
    items.iter().map(read_api).collect()
}

fn read_annotated_properties(annotations: &Value<'_>) -> Option<Vec<Property>> {
    let Value::Text(json) = annotations.get_exact(PROPERTIES) else {
        return Some(Vec::new());
    };
    let list = properties::read_list(&parse_json(json).ok()?)?;
    let lacks_its_value = |property: &Property| {
        properties::subject_key(property).is_some()
            && matches!(properties::parsed_value(property), Value::Null)
    };
    if list.iter().any(lacks_its_value) {
        return None;
    }
    Some(list)
}

fn read_related_images(spec: &Value<'_>) -> Vec<RelatedImage> {
    let items = spec.get_exact("relatedImages").items();
    items
        .iter()
        .map(|item| RelatedImage {
            name: item.string("name"),
            image: item.string("image"),
        })
        .collect()
}

fn read_container_images(install: &Value<'_>) -> Vec<String> {
    if install.get_ignore_case("strategy").text() != "deployment" {
        return Vec::new();
    }
    let mut images = Vec::new();
    let deployments = install
        .get_ignore_case("spec")
        .get_ignore_case("deployments");
    for deployment in deployments.items() {
        let template = deployment
            .get_ignore_case("spec")
            .get_ignore_case("template");
        let pod = template.get_ignore_case("spec");
        for list in ["containers", "initContainers"] {
            let containers = pod.get_ignore_case(list).items();
            images.extend(containers.iter().map(|container| container.string("image")));
        }
    }
    images
}

/// The icon and the description that a package takes from the head of its default channel.
#[derive(Clone, Debug, Default)]
pub struct PackageDisplay {
    pub icon: Option<Icon>,
    pub description: String,
}

impl PackageDisplay {
    /// Reads them from the CSV among a bundle's manifests.
    pub fn of(manifests: &[Manifest]) -> Self {
        let Some(manifest) = manifests.iter().find(|manifest| manifest.is_csv) else {
            return Self::default();
        };
        let Ok(csv) = parse_json(&manifest.json) else {
            return Self::default();
        };
        let spec = csv.get_exact("spec");
        Self {
            icon: spec.get_exact("icon").items().first().and_then(read_icon),
            description: spec.get_exact("description").text().to_owned(),
        }
    }
}

/// An icon that is empty or not base64 is no icon.
fn read_icon(icon: &Value<'_>) -> Option<Icon> {
    let encoded = icon.get_ignore_case("base64data").text().replace(' ', "");
    let data = decode_base64(&encoded).ok()?;
    if data.is_empty() {
        return None;
    }
    Some(Icon {
        base64: BASE64.encode(data),
        media_type: icon.string("mediatype"),
    })
}
