//! Finds a ready pod that serves a port, by its labels or by its Service.

use std::collections::BTreeMap;
use std::fmt;

use k8s_openapi::api::core::v1::Service;
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::Api;
use serde_json::Value;

use super::client::{ApiServer, REQUEST_TIMEOUT};
use super::error::Error;
use super::list::Selection;
use super::name::checked_namespace;

/// A port of a pod.
#[derive(Clone, Debug)]
pub struct PodPort {
    pub namespace: String,
    pub pod: String,
    pub port: u16,
}

impl ApiServer {
    /// Finds a port on a ready pod that has these labels.
    pub fn pod_with_labels(
        &self,
        namespace: &str,
        selector: &str,
        port: u16,
    ) -> Result<PodPort, Error> {
        self.ready_pod(namespace, selector, &IntOrString::Int(port.into()))
    }

    /// Finds where a Service would send a connection to one of its ports.
    pub fn pod_of_service(&self, namespace: &str, name: &str, port: u16) -> Result<PodPort, Error> {
        let api: Api<Service> =
            Api::namespaced(self.client().clone(), checked_namespace(namespace)?);
        let spec = self.send(REQUEST_TIMEOUT, api.get(name))?.spec;
        let spec = spec.unwrap_or_default();
        let mut ports = spec.ports.unwrap_or_default().into_iter();
        let service_port = ports.find(|own| own.port == i32::from(port));
        let labels = spec.selector.filter(|labels| !labels.is_empty());
        let (Some(service_port), Some(labels)) = (service_port, labels) else {
            let service = format!("{namespace}/{name}");
            return Err(Error::ServiceWithoutPods { service, port });
        };
        let same_number = IntOrString::Int(service_port.port);
        let target = service_port.target_port.unwrap_or(same_number);
        self.ready_pod(namespace, &to_selector(&labels), &target)
    }

    fn ready_pod(
        &self,
        namespace: &str,
        selector: &str,
        port: &IntOrString,
    ) -> Result<PodPort, Error> {
        let pods = Selection {
            api_version: "v1",
            plural: "pods",
            namespace: Some(namespace),
            label_selector: Some(selector),
        };
        let mut found = None;
        self.list(&pods, |pod| {
            if found.is_none()
                && is_ready(&pod)
                && let Some(name) = pod["metadata"]["name"].as_str()
                && let Some(port) = port_number(&pod, port)
            {
                found = Some(PodPort {
                    namespace: namespace.to_owned(),
                    pod: name.to_owned(),
                    port,
                });
            }
        })?;
        found.ok_or_else(|| Error::NoReadyPod {
            namespace: namespace.to_owned(),
            selector: selector.to_owned(),
        })
    }
}

impl fmt::Display for PodPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "pod {}/{}", self.namespace, self.pod)
    }
}

fn to_selector(labels: &BTreeMap<String, String>) -> String {
    let terms = labels.iter().map(|(key, value)| format!("{key}={value}"));
    terms.collect::<Vec<_>>().join(",")
}

fn is_ready(pod: &Value) -> bool {
    let mut conditions = elements(&pod["status"]["conditions"]);
    pod["metadata"]["deletionTimestamp"].is_null()
        && conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

/// A Service may give a pod's port by its name.
fn port_number(pod: &Value, port: &IntOrString) -> Option<u16> {
    let number = match port {
        IntOrString::Int(number) => i64::from(*number),
        IntOrString::String(name) => elements(&pod["spec"]["containers"])
            .flat_map(|container| elements(&container["ports"]))
            .find(|port| port["name"] == *name)?["containerPort"]
            .as_i64()?,
    };
    number.try_into().ok()
}

fn elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
