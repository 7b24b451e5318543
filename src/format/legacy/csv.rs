//! What a catalog takes from a ClusterServiceVersion.

use std::collections::HashSet;

use base64::Engine;

use super::{Manifest, Property, Site, property};
use crate::check::{Code, Findings, at};
use crate::format::manifest::{BASE64, decode_base64};
use crate::format::records::RELATED_IMAGES;
use crate::format::shape::Shape::{self, List, Record, Text, TextMap};
use crate::format::shape::always;
use crate::format::{Value, canonical, parse_json};
use crate::model::names::Quoted;
use crate::model::{Api, Entry, Icon, RelatedImage};

const CSV: Shape = Record(&[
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
            always("customresourcedefinitions", DEFINITIONS),
            always("apiservicedefinitions", DEFINITIONS),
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

const PROPERTIES: &str = "olm.properties";
const SUBSTITUTES_FOR: &str = "olm.substitutesFor";

#[derive(Clone, Debug, Default)]
pub struct Csv {
    pub site: Site,
    /// Its name, and the edges that it declares.
    pub entry: Entry,
    pub version: String,
    pub release: String,
    /// Each with its plural.
    pub owned_crds: Vec<(Api, String)>,
    pub owned_services: Vec<Api>,
    pub required: Vec<Api>,
    /// Those of the annotation `olm.properties`, or `None` if that is malformed.
    pub properties: Option<Vec<Property>>,
    pub related_images: Vec<RelatedImage>,
    pub container_images: Vec<String>,
    substitutes: bool,
}

impl Csv {
    /// Reads what it can, and reports the rest.
    pub fn read(site: Site, value: &Value<'_>, findings: &mut Findings) -> Self {
        let (metadata, spec) = (value.get_exact("metadata"), value.get_exact("spec"));
        let text = |value: &Value<'_>, key| value.get_exact(key).text().to_owned();
        let (name, annotations) = (text(metadata, "name"), metadata.get_exact("annotations"));
        let subject = if name.is_empty() {
            "this CSV".to_owned()
        } else {
            format!("CSV {}", Quoted(&name))
        };
        if site.check(&CSV, value, subject.clone(), findings) && name.is_empty() {
            let hint = "set `metadata.name`, which names the bundle";
            findings.push(site.finding(
                Code::InvalidBundle,
                at!["metadata"],
                "this CSV has no name",
                hint,
            ));
        }

        let mut crds = |role: &str| -> Vec<(Api, String)> {
            let items = spec
                .get_exact("customresourcedefinitions")
                .get_ignore_case(role)
                .items()
                .iter()
                .enumerate();
            let crd = |(index, item): (usize, &Value<'_>)| {
                let name = item.get_ignore_case("name").text();
                let Some((plural, group)) = name.split_once('.') else {
                    let message = format!(
                        "{subject} names the CRD {}, which has no group",
                        Quoted(name)
                    );
                    let spot = at!["spec", "customresourcedefinitions", role, index, "name"];
                    findings.push(site.finding(
                        Code::InvalidBundle,
                        spot,
                        message,
                        "write it as `plural.group`",
                    ));
                    return None;
                };
                Some((
                    Api {
                        group: group.to_owned(),
                        ..api(item)
                    },
                    plural.to_owned(),
                ))
            };
            items.filter_map(crd).collect()
        };
        let services = |role| {
            spec.get_exact("apiservicedefinitions")
                .get_ignore_case(role)
                .items()
                .iter()
                .map(api)
        };
        let related = |item: &Value<'_>| RelatedImage {
            name: item.string("name"),
            image: item.string("image"),
        };
        Self {
            entry: Entry {
                name,
                replaces: crate::model::names::non_empty(text(spec, "replaces")),
                skips: spec
                    .get_exact("skips")
                    .items()
                    .iter()
                    .map(|skip| skip.text().to_owned())
                    .collect(),
                skip_range: crate::model::names::non_empty(text(annotations, "olm.skipRange")),
            },
            version: text(spec, "version"),
            release: match spec.get_exact("release") {
                Value::Number(number, _) => canonical::number(*number),
                other => other.text().to_owned(),
            },
            owned_crds: crds("owned"),
            owned_services: services("owned").collect(),
            required: crds("required")
                .into_iter()
                .map(|(api, _)| api)
                .chain(services("required"))
                .collect(),
            properties: match annotations.get_exact(PROPERTIES) {
                Value::Text(json) => parse_json(json)
                    .ok()
                    .and_then(|list| property::read_list(&list)),
                _ => Some(Vec::new()),
            },
            related_images: spec
                .get_exact("relatedImages")
                .items()
                .iter()
                .map(related)
                .collect(),
            container_images: container_images(spec.get_exact("install")),
            substitutes: !annotations.get_exact(SUBSTITUTES_FOR).text().is_empty(),
            site,
        }
    }

    /// A malformed `olm.properties` gets a finding with this code.
    pub fn check_properties(&self, code: Code, findings: &mut Findings) {
        if self.properties.is_none() {
            let message = format!(
                "the annotation `{PROPERTIES}` of {} cannot be read",
                Quoted(&self.entry.name)
            );
            let hint = r#"write a JSON list in a string, such as '[{"type": "olm.maxOpenShiftVersion", "value": "4.18"}]'"#;
            findings.push(self.site.finding(
                code,
                at!["metadata", "annotations", PROPERTIES],
                message,
                hint,
            ));
        }
    }

    /// A substitute would rewire the edges of other bundles, which opm does only as an alpha feature.
    pub fn refuse_substitution(&self, findings: &mut Findings) {
        if self.substitutes {
            let message = format!(
                "{} has the annotation `{SUBSTITUTES_FOR}`, which is not supported",
                Quoted(&self.entry.name)
            );
            let spot = at!["metadata", "annotations", SUBSTITUTES_FOR];
            findings.push(self.site.finding(
                Code::InvalidBundle,
                spot,
                message,
                "list that bundle in `spec.skips` instead",
            ));
        }
    }

    /// Reports each CRD that it owns and the manifests lack.
    pub fn check_owned(&self, manifests: &[Manifest], findings: &mut Findings) {
        let provided: HashSet<_> = manifests
            .iter()
            .flat_map(|manifest| &manifest.provides)
            .collect();
        for (index, (api, plural)) in self
            .owned_crds
            .iter()
            .enumerate()
            .filter(|(_, crd)| !provided.contains(crd))
        {
            let (name, crd) = (Quoted(&self.entry.name), format!("{plural}.{}", api.group));
            let message = format!(
                "{name} owns the CRD {} for {}, but no such CRD comes with it",
                Quoted(&crd),
                Quoted(&api.to_string())
            );
            let hint =
                "add the CRD, or make its group, version, kind and plural agree with this item";
            let spot = at!["spec", "customresourcedefinitions", "owned", index, "name"];
            findings.push(self.site.finding(Code::MissingCrd, spot, message, hint));
        }
    }
}

pub(super) fn api(item: &Value<'_>) -> Api {
    Api {
        group: item.string("group"),
        version: item.string("version"),
        kind: item.string("kind"),
    }
}

fn container_images(install: &Value<'_>) -> Vec<String> {
    let deployments = install
        .get_ignore_case("spec")
        .get_ignore_case("deployments")
        .items()
        .iter();
    deployments
        .filter(|_| install.get_ignore_case("strategy").text() == "deployment")
        .map(|deployment| {
            deployment
                .get_ignore_case("spec")
                .get_ignore_case("template")
                .get_ignore_case("spec")
        })
        .flat_map(|pod| {
            pod.get_ignore_case("containers")
                .items()
                .iter()
                .chain(pod.get_ignore_case("initContainers").items())
        })
        .map(|container| container.string("image"))
        .collect()
}

/// What a package shows of the CSV at the head of its default channel.
#[derive(Clone, Debug, Default)]
pub struct Presentation {
    pub icon: Option<Icon>,
    pub description: String,
}

impl Presentation {
    /// An icon that is not base64 is no icon.
    pub fn of(manifests: &[Manifest]) -> Self {
        let csv = manifests
            .iter()
            .find(|manifest| manifest.is_csv)
            .and_then(|csv| parse_json(&csv.json).ok());
        let Some(spec) = csv.as_ref().map(|csv| csv.get_exact("spec")) else {
            return Self::default();
        };
        let icon = spec.get_exact("icon").items().first().and_then(|icon| {
            let data =
                decode_base64(&icon.get_ignore_case("base64data").text().replace(' ', "")).ok()?;
            (!data.is_empty()).then(|| Icon {
                base64: BASE64.encode(data),
                media_type: icon.string("mediatype"),
            })
        });
        Self {
            icon,
            description: spec.get_exact("description").text().to_owned(),
        }
    }
}
