//! A request made of Kubernetes objects, as `kubectl get` prints them.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{CatalogSource, Csv, ResolveRequest, Subscription};
use crate::model::Api;
use crate::model::names::{Quoted, listed, nearest_within};
use crate::plan::crd::Crd;
use crate::plan::json::items;
use crate::plan::{Error, Result, tolerant};

const KINDS: [&str; 4] = [
    "Subscription",
    "ClusterServiceVersion",
    "CatalogSource",
    "OperatorGroup",
];

/// Each with its namespace, which may be empty.
#[derive(Default)]
pub struct Objects {
    subscriptions: Vec<(String, Subscription)>,
    csvs: Vec<(String, Csv)>,
    groups: Vec<(String, Group)>,
    catalog_sources: Vec<CatalogSource>,
    pub crds: Vec<Crd>,
}

struct Group {
    fail_forward: bool,
    excludes_global_catalogs: bool,
}

impl Objects {
    /// Takes an object or a list of them, and passes over the kinds that OLM's resolver does not read.
    pub fn add(&mut self, mut object: Value) -> Result<(), String> {
        let kind = text(&object, "/kind")?;
        if kind.is_empty() {
            return Err("this is not a Kubernetes object, since it has no `kind`".to_owned());
        } else if let Some(item_kind) = kind.strip_suffix("List") {
            for mut item in object["items"]
                .as_array_mut()
                .map(std::mem::take)
                .unwrap_or_default()
            {
                // The API server leaves it out of the items of a typed list.
                item.as_object_mut()
                    .map(|item| item.entry("kind").or_insert(item_kind.into()));
                self.add(item)?;
            }
            return Ok(());
        } else if object["items"].is_array() && object["metadata"]["name"].is_null() {
            return Err(format!(
                "this has `items`, but its `kind` is {} and not `List`",
                Quoted(&kind)
            ));
        }
        let name = text(&object, "/metadata/name")?;
        self.add_one(&kind, name.clone(), object)
            .map_err(|cause| format!("{kind} {}: {cause}", Quoted(&name)))
    }

    fn add_one(&mut self, kind: &str, name: String, object: Value) -> Result<(), String> {
        let (namespace, api) = (
            text(&object, "/metadata/namespace")?,
            text(&object, "/apiVersion")?,
        );
        match kind {
            "CustomResourceDefinition" => self.crds.push(Crd::on_cluster(object)),
            // Other projects have Subscriptions too.
            _ if !api.is_empty() && !api.starts_with("operators.coreos.com/") => {}
            "Subscription" => self
                .subscriptions
                .push((namespace, subscription(name, &object)?)),
            "ClusterServiceVersion" if is_copy(&object, &namespace) => {}
            "ClusterServiceVersion" => self.csvs.push((namespace, csv(name, &object)?)),
            "CatalogSource" => {
                let priority = &object["spec"]["priority"];
                let priority = priority.as_i64().or(priority.is_null().then_some(0));
                let priority = priority.ok_or("`spec.priority` is not a whole number")?;
                self.catalog_sources.push(CatalogSource {
                    name,
                    namespace,
                    priority,
                });
            }
            "OperatorGroup" => {
                let exclusion = "/metadata/annotations/olm.operatorframework.io~1exclude-global-namespace-resolution";
                let fail_forward = text(&object, "/spec/upgradeStrategy")? == "UnsafeFailForward";
                let excludes_global_catalogs = text(&object, exclusion)? == "true";
                self.groups.push((
                    namespace,
                    Group {
                        fail_forward,
                        excludes_global_catalogs,
                    },
                ));
            }
            _ => {
                if let Some(near) = nearest_within(2, kind, KINDS) {
                    return Err(format!("there is no such kind; did you mean `{near}`?"));
                }
            }
        }
        Ok(())
    }

    /// Of one namespace: the one that is named, or the only one there is. The CRDs are left to the caller.
    pub fn into_request(self, namespace: Option<&str>) -> Result<ResolveRequest> {
        let levels = [
            namespaces(&self.subscriptions),
            namespaces(&self.csvs),
            namespaces(&self.groups),
        ];
        let known = levels
            .iter()
            .find(|level| !level.is_empty())
            .cloned()
            .unwrap_or_default();
        let namespace = match namespace {
            Some(name) if !known.is_empty() && !levels.iter().any(|level| level.contains(name)) => {
                let message = format!(
                    "the state has nothing in namespace {}; it has {}",
                    Quoted(name),
                    listed(known)
                );
                return Err(Error::NotFound(message));
            }
            Some(name) => name.to_owned(),
            None if known.len() > 1 => {
                return Err(Error::Invalid(format!(
                    "the state has the namespaces {}: name one",
                    listed(known)
                )));
            }
            None => known.into_iter().collect(),
        };
        let (groups, subscriptions) = (
            within(self.groups, &namespace),
            within(self.subscriptions, &namespace),
        );
        Ok(ResolveRequest {
            operator_groups: (!subscriptions.is_empty() || !groups.is_empty())
                .then_some(groups.len()),
            fail_forward: groups.iter().any(|group| group.fail_forward),
            excludes_global_catalogs: groups.iter().any(|group| group.excludes_global_catalogs),
            subscriptions,
            csvs: within(self.csvs, &namespace),
            catalog_sources: self.catalog_sources,
            namespace,
            ..ResolveRequest::default()
        })
    }
}

fn namespaces<T>(objects: &[(String, T)]) -> BTreeSet<&str> {
    objects
        .iter()
        .map(|(namespace, _)| namespace.as_str())
        .filter(|namespace| !namespace.is_empty())
        .collect()
}

fn within<T>(objects: Vec<(String, T)>, namespace: &str) -> Vec<T> {
    objects
        .into_iter()
        .filter(|(own, _)| own.is_empty() || own == namespace)
        .map(|(_, object)| object)
        .collect()
}

fn text(object: &Value, pointer: &str) -> Result<String, String> {
    match object.pointer(pointer) {
        None | Some(Value::Null) => Ok(String::new()),
        Some(Value::String(text)) => Ok(text.clone()),
        Some(_) => Err(format!(
            "`{}` is not a string: put it in quotes",
            pointer[1..].replace('/', ".").replace("~1", "/")
        )),
    }
}

fn subscription(name: String, object: &Value) -> Result<Subscription, String> {
    let package = Some(text(object, "/spec/name")?).filter(|package| !package.is_empty());
    Ok(Subscription {
        name,
        package: package.ok_or("it has no `spec.name`, which names the package")?,
        channel: text(object, "/spec/channel")?,
        starting_csv: text(object, "/spec/startingCSV")?,
        source: text(object, "/spec/source")?,
        source_namespace: text(object, "/spec/sourceNamespace")?,
        is_manual: text(object, "/spec/installPlanApproval")? == "Manual",
        installed_csv: text(object, "/status/installedCSV")?,
        current_csv: text(object, "/status/currentCSV")?,
        is_pending: object["status"]["state"] == "UpgradePending"
            && object["status"]["installPlanRef"].is_object(),
    })
}

fn is_copy(csv: &Value, namespace: &str) -> bool {
    let home = csv["metadata"]["annotations"]["olm.operatorNamespace"].as_str();
    csv["status"]["reason"] == "Copied"
        || !csv["metadata"]["labels"]["olm.copiedFrom"].is_null()
        || home.is_some_and(|home| !namespace.is_empty() && home != namespace)
}

fn csv(name: String, object: &Value) -> Result<Csv, String> {
    const PROPERTIES: &str = "/metadata/annotations/operatorframework.io~1properties";
    let version = text(object, "/spec/version")?;
    if name.is_empty() {
        return Err("it has no `metadata.name`".to_owned());
    } else if !version.is_empty() && tolerant(&version).is_none() {
        return Err(format!(
            "its `spec.version` {} is not a version",
            Quoted(&version)
        ));
    }
    let apis = |role: &str| {
        let api = |item: &Value, group: String| {
            Ok(Api {
                group,
                version: text(item, "/version")?,
                kind: text(item, "/kind")?,
            })
        };
        let crds = items(&object["spec"]["customresourcedefinitions"][role])
            .iter()
            .map(|crd| {
                let name = text(crd, "/name")?;
                let (_, group) = name
                    .split_once('.')
                    .ok_or_else(|| format!("the CRD name {} has no group", Quoted(&name)))?;
                api(crd, group.to_owned())
            });
        let services = items(&object["spec"]["apiservicedefinitions"][role]).iter();
        crds.chain(services.map(|service| api(service, text(service, "/group")?)))
            .collect::<Result<Vec<_>, String>>()
    };
    Ok(Csv {
        name,
        version,
        phase: text(object, "/status/phase")?,
        replaces: text(object, "/spec/replaces")?,
        properties: object
            .pointer(PROPERTIES)
            .map(|_| text(object, PROPERTIES))
            .transpose()?,
        owned_apis: apis("owned")?,
        required_apis: apis("required")?,
    })
}
