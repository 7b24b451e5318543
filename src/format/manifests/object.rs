//! One Kubernetes object of a bundle.

use serde_json::value::RawValue;

use super::kinds::{CRD_KIND, CSV_KIND};
use super::location::ValueLocation;
use crate::check::Findings;
use crate::format::embedded::is_csv;
use crate::format::shape::Shape::{self, List, Record, Text};
use crate::format::shape::always;
use crate::format::{Value, canonical};
use crate::model::Api;
use crate::model::names::Quoted;

const CRD_SHAPE: Shape = Record(&[always(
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

/// A Kubernetes object that OLM installs with a bundle.
#[derive(Clone, Debug)]
pub struct Manifest {
    pub is_csv: bool,
    /// OLM gets exactly this text.
    pub json: String,
    /// A CRD provides each of its versions, whether that is served or not.
    pub provides: Vec<CrdApi>,
}

/// One version of a CRD.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CrdApi {
    pub api: Api,
    pub plural: String,
}

impl Manifest {
    /// Reads an object, or returns `None` for a value that has no `kind`.
    pub fn read(
        location: &ValueLocation,
        value: &Value<'_>,
        findings: &mut Findings,
    ) -> Option<Self> {
        let Value::Text(kind) = value.get_exact("kind") else {
            return None;
        };
        if kind.is_empty() {
            return None;
        }
        let mut provides = Vec::new();
        if kind == CRD_KIND {
            let name = value.get_exact("metadata").get_exact("name").text();
            location.check_shape(&CRD_SHAPE, value, format!("CRD {}", Quoted(name)), findings);
            provides = CrdApi::listed_in(value);
            // Only v1beta1 has `spec.version`.
            let version = value.get_exact("spec").get_exact("version").text();
            let is_v1 = value.get_exact("apiVersion").text().ends_with("/v1");
            if !is_v1 && !version.is_empty() {
                provides.push(CrdApi::new(value, version));
            }
        }
        Some(Self {
            is_csv: kind == CSV_KIND,
            json: canonical::manifest(value),
            provides,
        })
    }

    /// Splits JSON texts that stand end to end, which is how an `index.db` stores a bundle. The
    /// CRDs among them are not looked into.
    pub fn split_concatenated(text: &str) -> serde_json::Result<Vec<Self>> {
        let mut manifests = Vec::new();
        for json in serde_json::Deserializer::from_str(text).into_iter::<&RawValue>() {
            let json = json?.get();
            manifests.push(Self {
                is_csv: is_csv(json),
                json: json.to_owned(),
                provides: Vec::new(),
            });
        }
        Ok(manifests)
    }
}

impl CrdApi {
    /// Returns one for each item of a CRD's `spec.versions`.
    pub fn listed_in(crd: &Value<'_>) -> Vec<Self> {
        let versions = crd.get_exact("spec").get_exact("versions").items();
        versions
            .iter()
            .map(|version| Self::new(crd, version.get_exact("name").text()))
            .collect()
    }

    fn new(crd: &Value<'_>, version: &str) -> Self {
        let spec = crd.get_exact("spec");
        let names = spec.get_exact("names");
        Self {
            api: Api {
                group: spec.get_exact("group").text().to_owned(),
                version: version.to_owned(),
                kind: names.get_exact("kind").text().to_owned(),
            },
            plural: names.get_exact("plural").text().to_owned(),
        }
    }
}
