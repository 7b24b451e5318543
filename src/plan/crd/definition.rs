//! The parts of a CustomResourceDefinition that decide whether it may replace another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;

use super::normalize::normalize;
use super::safety::{CrdFinding, Verdict};
use crate::plan::json::{items, text};

/// A CustomResourceDefinition, from a bundle or from the cluster.
#[derive(Clone, Debug)]
pub struct Crd {
    pub(super) name: String,
    pub(super) kind: String,
    pub(super) scope: String,
    /// Whether it is written as `apiextensions.k8s.io/v1beta1`.
    pub(super) is_beta: bool,
    pub(super) has_conversion_webhook: bool,
    /// Whether its bundle's CSV has a conversion webhook for it. OLM v1 writes that into the CRD
    /// before its check, and OLM v0 only afterwards.
    pub(super) is_converted_by_csv: bool,
    pub(super) versions: BTreeMap<String, CrdVersion>,
    /// The versions that `status.storedVersions` is known to hold.
    pub(super) stored_versions: BTreeSet<String>,
    /// Whether `status.storedVersions` is known to hold no others.
    pub(super) knows_all_stored_versions: bool,
}

/// One item of a CRD's `spec.versions`.
#[derive(Clone, Debug)]
pub(super) struct CrdVersion {
    pub is_served: bool,
    pub is_storage: bool,
    pub schema: Arc<Value>,
}

impl Crd {
    /// Reads a CRD as the cluster has it, with its status.
    pub fn on_cluster(object: Value) -> Self {
        let stored: Vec<String> = items(&object["status"]["storedVersions"])
            .iter()
            .map(|version| version.as_str().unwrap_or_default().to_owned())
            .collect();
        let mut crd = Self::in_bundle(object);
        crd.knows_all_stored_versions = !stored.is_empty();
        crd.stored_versions.extend(stored);
        crd
    }

    /// Returns the API group, which is the end of its name.
    pub fn group(&self) -> &str {
        self.name.split_once('.').map_or("", |(_, group)| group)
    }

    /// Reads a CRD as a bundle has it. The API server ignores the `status` of that.
    pub(super) fn in_bundle(mut object: Value) -> Self {
        let versions = take_versions(&mut object);
        let stored_versions = versions
            .iter()
            .filter(|(_, version)| version.is_storage)
            .map(|(name, _)| name.clone())
            .collect();
        let spec = &object["spec"];
        let scope = match text(spec, "scope") {
            "" => "Namespaced",
            scope => scope,
        };
        Self {
            name: text(&object["metadata"], "name").to_owned(),
            kind: text(&spec["names"], "kind").to_owned(),
            scope: scope.to_owned(),
            is_beta: object["apiVersion"] == "apiextensions.k8s.io/v1beta1",
            has_conversion_webhook: spec["conversion"]["strategy"] == "Webhook",
            is_converted_by_csv: false,
            versions,
            stored_versions,
            knows_all_stored_versions: true,
        }
    }

    /// A version stays stored until someone migrates its objects. They must have done that for
    /// any version that this CRD no longer has.
    pub(super) fn inherit_stored_versions(&mut self, old: &Self) {
        for name in &old.stored_versions {
            if self.versions.contains_key(name) {
                self.stored_versions.insert(name.clone());
            }
        }
        self.knows_all_stored_versions &= old.knows_all_stored_versions;
    }

    /// Returns each version that both have with different schemas: its name, the old and the new.
    pub(super) fn changed_versions<'a>(
        &'a self,
        new: &'a Self,
    ) -> impl Iterator<Item = (&'a str, &'a CrdVersion, &'a CrdVersion)> {
        self.versions
            .iter()
            .filter_map(|(name, old)| Some((name.as_str(), old, new.versions.get(name)?)))
            .filter(|(_, old, new)| old.schema != new.schema)
    }

    pub(super) fn finding(
        &self,
        check: &'static str,
        verdict: Verdict,
        message: String,
    ) -> CrdFinding {
        CrdFinding {
            crd: self.name.clone(),
            check,
            verdict,
            message,
        }
    }
}

/// Moves the versions out of a CRD, since their schemas can have megabytes. A `v1beta1` CRD may
/// have one schema for all versions, and may name its only version in `spec.version`.
fn take_versions(crd: &mut Value) -> BTreeMap<String, CrdVersion> {
    let take = |value: &mut Value, pointer: &str| value.pointer_mut(pointer).map(Value::take);
    let shared_schema = take(crd, "/spec/validation/openAPIV3Schema").map(normalized);
    let shared_schema = shared_schema.unwrap_or_default();
    let mut versions = BTreeMap::new();
    if let Some(Value::Array(list)) = take(crd, "/spec/versions") {
        for mut item in list {
            let own_schema = take(&mut item, "/schema/openAPIV3Schema");
            let version = CrdVersion {
                is_served: item["served"] == true,
                is_storage: item["storage"] == true,
                schema: own_schema.map_or_else(|| Arc::clone(&shared_schema), normalized),
            };
            versions.insert(text(&item, "name").to_owned(), version);
        }
    }
    let name = text(&crd["spec"], "version");
    if !name.is_empty() {
        let version = CrdVersion {
            is_served: true,
            is_storage: versions.is_empty(),
            schema: shared_schema,
        };
        versions.entry(name.to_owned()).or_insert(version);
    }
    versions
}

fn normalized(mut schema: Value) -> Arc<Value> {
    normalize(&mut schema);
    Arc::new(schema)
}

/// Returns the names of the CRDs for which a CSV has a conversion webhook.
fn converted_crds(csv: &Value) -> BTreeSet<String> {
    items(&csv["spec"]["webhookdefinitions"])
        .iter()
        .filter(|webhook| webhook["type"] == "ConversionWebhook")
        .flat_map(|webhook| items(&webhook["conversionCRDs"]))
        .filter_map(Value::as_str)
        .map(str::to_owned)
        .collect()
}

/// The CRDs among a bundle's manifests.
pub(super) struct BundleCrds {
    pub crds: Vec<Crd>,
    /// Whether there are manifests, all are readable, and each CRD that the CSV owns is among them.
    pub is_complete: bool,
}

impl BundleCrds {
    pub fn read(manifests: &[String]) -> Self {
        let mut crds = Vec::new();
        let mut owned_by_csv: Option<BTreeSet<String>> = None;
        let mut converted_by_csv = BTreeSet::new();
        let mut are_readable = true;
        for manifest in manifests {
            let object: Value = serde_json::from_str(manifest).unwrap_or_default();
            match object["kind"].as_str() {
                Some("CustomResourceDefinition") => crds.push(Crd::in_bundle(object)),
                Some("ClusterServiceVersion") => {
                    let owned = items(&object["spec"]["customresourcedefinitions"]["owned"]);
                    let names = owned.iter().map(|crd| text(crd, "name").to_owned());
                    owned_by_csv = Some(names.collect());
                    converted_by_csv = converted_crds(&object);
                }
                Some(_) => {}
                None => are_readable = false,
            }
        }
        for crd in &mut crds {
            crd.is_converted_by_csv = converted_by_csv.contains(&crd.name);
        }
        let names: BTreeSet<String> = crds.iter().map(|crd| crd.name.clone()).collect();
        let has_all = match owned_by_csv {
            Some(owned) => owned.is_subset(&names),
            None => !crds.is_empty(),
        };
        Self {
            crds,
            is_complete: are_readable && has_all,
        }
    }
}
