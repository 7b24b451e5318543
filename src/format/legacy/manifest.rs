//! One Kubernetes object of a bundle.

use serde_json::value::RawValue;

use super::Site;
use crate::check::Findings;
use crate::format::shape::Shape::{self, List, Record, Text};
use crate::format::shape::always;
use crate::format::{Value, canonical};
use crate::model::Api;
use crate::model::names::Quoted;

pub const CSV_KIND: &str = "ClusterServiceVersion";
const CRD_KIND: &str = "CustomResourceDefinition";

const CRD: Shape = Record(&[always(
    "spec",
    Record(&[
        always("group", Text),
        always(
            "names",
            Record(&[always("kind", Text), always("plural", Text)]),
        ),
        always("version", Text),
        always("versions", List(&Record(&[always("name", Text)]))),
    ]),
)]);

#[derive(Clone, Debug)]
pub struct Manifest {
    pub is_csv: bool,
    /// As OLM gets it.
    pub json: String,
    /// The APIs of a CRD, served or not, each with its plural.
    pub provides: Vec<(Api, String)>,
}

impl Manifest {
    /// Gives `None` for what has no `kind`.
    pub fn read(site: &Site, value: &Value<'_>, findings: &mut Findings) -> Option<Self> {
        let Value::Text(kind) = value.get_exact("kind") else {
            return None;
        };
        let mut provides = Vec::new();
        if kind == CRD_KIND {
            site.check(
                &CRD,
                value,
                format!(
                    "CRD {}",
                    Quoted(value.get_exact("metadata").get_exact("name").text())
                ),
                findings,
            );
            provides = Self::apis(
                value,
                !value.get_exact("apiVersion").text().ends_with("/v1"),
            );
        }
        (!kind.is_empty()).then(|| Self {
            is_csv: kind == CSV_KIND,
            json: canonical::manifest(value),
            provides,
        })
    }

    /// What a CRD defines. Only v1beta1 has `spec.version`.
    pub fn apis(crd: &Value<'_>, has_lone_version: bool) -> Vec<(Api, String)> {
        let spec = crd.get_exact("spec");
        let listed = spec
            .get_exact("versions")
            .items()
            .iter()
            .map(|version| version.get_exact("name").text());
        let lone = Some(spec.get_exact("version").text())
            .filter(|version| has_lone_version && !version.is_empty());
        let name = |key| spec.get_exact("names").get_exact(key).text().to_owned();
        let api = |version: &str| {
            (
                Api {
                    group: spec.get_exact("group").text().to_owned(),
                    version: version.to_owned(),
                    kind: name("kind"),
                },
                name("plural"),
            )
        };
        listed.chain(lone).map(api).collect()
    }
}

/// The manifests of a bundle as an `index.db` stores them: JSON texts, end to end.
pub fn split_stored(text: &str) -> serde_json::Result<Vec<Manifest>> {
    let manifest = |json: &RawValue| Manifest {
        is_csv: crate::format::manifest::is_csv(json.get()),
        json: json.get().to_owned(),
        provides: Vec::new(),
    };
    serde_json::Deserializer::from_str(text)
        .into_iter()
        .map(|json| json.map(manifest))
        .collect()
}
