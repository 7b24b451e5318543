//! The parts of a CustomResourceDefinition that decide whether it may replace another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::{Finding, Verdict};
use crate::plan::json::{items, string};

#[derive(Clone, Debug)]
pub struct Crd {
    pub(super) name: String,
    pub(super) kind: String,
    pub(super) scope: String,
    /// Whether it is written as `apiextensions.k8s.io/v1beta1`.
    pub(super) is_beta: bool,
    pub(super) has_webhook: bool,
    pub(super) versions: BTreeMap<String, Version>,
    /// What `status.storedVersions` is known to hold.
    pub(super) stored: BTreeSet<String>,
    /// Whether it holds nothing else.
    pub(super) stored_is_whole: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Version {
    pub is_served: bool,
    pub is_storage: bool,
    pub schema: Arc<Value>,
}

impl Crd {
    /// Reads one as the cluster has it.
    pub fn on_cluster(object: Value) -> Self {
        let stored: Vec<String> = items(&object["status"]["storedVersions"])
            .iter()
            .map(string)
            .collect();
        let mut crd = Self::new(object);
        crd.stored_is_whole = !stored.is_empty();
        crd.stored.extend(stored);
        crd
    }

    /// Reads one as a bundle has it. The API server ignores the `status` of that.
    pub(super) fn new(mut object: Value) -> Self {
        let mut take = |pointer: &str| {
            object
                .pointer_mut(pointer)
                .map(Value::take)
                .unwrap_or_default()
        };
        let (shared, mut listed) = (
            Arc::new(take("/spec/validation/openAPIV3Schema")),
            take("/spec/versions"),
        );
        let mut versions = BTreeMap::new();
        for version in listed.as_array_mut().into_iter().flatten() {
            let schema = version
                .pointer_mut("/schema/openAPIV3Schema")
                .map(|schema| Arc::new(schema.take()));
            let (is_served, is_storage) = (version["served"] == true, version["storage"] == true);
            let schema = schema.unwrap_or_else(|| Arc::clone(&shared));
            versions.insert(
                string(&version["name"]),
                Version {
                    is_served,
                    is_storage,
                    schema,
                },
            );
        }
        let spec = &object["spec"];
        if let Some(name) = spec["version"].as_str().filter(|name| !name.is_empty()) {
            let is_storage = versions.is_empty();
            versions.entry(name.to_owned()).or_insert(Version {
                is_served: true,
                is_storage,
                schema: shared,
            });
        }
        Self {
            name: string(&object["metadata"]["name"]),
            kind: string(&spec["names"]["kind"]),
            scope: spec["scope"]
                .as_str()
                .filter(|scope| !scope.is_empty())
                .unwrap_or("Namespaced")
                .to_owned(),
            is_beta: object["apiVersion"] == "apiextensions.k8s.io/v1beta1",
            has_webhook: spec["conversion"]["strategy"] == "Webhook",
            stored: versions
                .iter()
                .filter(|(_, version)| version.is_storage)
                .map(|(name, _)| name.clone())
                .collect(),
            stored_is_whole: true,
            versions,
        }
    }

    /// A version stays stored until someone migrates it, which they must have done if this one no longer has it.
    pub(super) fn inherit_stored(&mut self, old: &Self) {
        self.stored.extend(
            old.stored
                .iter()
                .filter(|&name| self.versions.contains_key(name))
                .cloned(),
        );
        self.stored_is_whole &= old.stored_is_whole;
    }

    /// The versions that both have.
    pub(super) fn shared<'a>(
        &'a self,
        new: &'a Self,
    ) -> impl Iterator<Item = (&'a str, &'a Version, &'a Version)> {
        self.versions
            .iter()
            .filter_map(|(name, old)| Some((name.as_str(), old, new.versions.get(name)?)))
    }

    pub(super) fn finding(
        &self,
        check: &'static str,
        verdict: Verdict,
        message: String,
    ) -> Finding {
        Finding {
            crd: self.name.clone(),
            check,
            verdict,
            message,
        }
    }
}

/// The CRDs among a bundle's manifests.
pub(super) struct Manifests {
    pub crds: Vec<Crd>,
    /// Whether there are manifests, all readable, among them each CRD that the CSV owns.
    pub is_whole: bool,
}

impl Manifests {
    pub fn read(texts: &[String]) -> Self {
        let (mut crds, mut owned, mut are_readable) = (Vec::new(), None, true);
        for text in texts {
            let object: Value = serde_json::from_str(text).unwrap_or_default();
            match object["kind"].as_str() {
                Some("CustomResourceDefinition") => crds.push(Crd::new(object)),
                Some("ClusterServiceVersion") => {
                    let names = items(&object["spec"]["customresourcedefinitions"]["owned"]).iter();
                    owned = Some(
                        names
                            .map(|crd| string(&crd["name"]))
                            .collect::<BTreeSet<_>>(),
                    );
                }
                Some(_) => {}
                None => are_readable = false,
            }
        }
        let names: BTreeSet<String> = crds.iter().map(|crd| crd.name.clone()).collect();
        let has_all = owned.map_or(!crds.is_empty(), |owned| owned.is_subset(&names));
        Self {
            is_whole: are_readable && has_all,
            crds,
        }
    }
}
