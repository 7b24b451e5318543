//! A scripted API server that lists objects in pages and forwards ports, and a user of it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use tokio::net::TcpStream;

use super::kubelet::{Kubelet, listen};
use crate::remote::fixtures::User;
use crate::remote::mock::{Mock, Reply, Request};
use crate::support::Outcome;

/// It gives fewer objects at a time than are asked for, as a server may.
const PAGE_SIZE: usize = 2;

/// A cluster, and a user whose kubeconfig names it.
pub struct Cluster {
    pub user: User,
    pub api: Mock,
    pub kubelet: Kubelet,
    pub address: std::net::SocketAddr,
}

impl Cluster {
    pub fn start(objects: Vec<Value>, kubelet: Kubelet) -> Self {
        Self::refusing(objects, kubelet, |_| None)
    }

    /// `refusal` gives the code with which to turn down a request for a path, if any.
    pub fn refusing(
        objects: Vec<Value>,
        kubelet: Kubelet,
        refusal: fn(&str) -> Option<u16>,
    ) -> Self {
        let api = Mock::start(move |request| match refusal(&request.path) {
            Some(code) => failure(code),
            None => answer(&objects, request),
        });
        let api_address = api.address;
        let far_end = kubelet.clone();
        let address = listen(move |mut client| {
            let kubelet = far_end.clone();
            async move {
                let mut start = [0; 256];
                let length = client.peek(&mut start).await?;
                let start = String::from_utf8_lossy(&start[..length]).into_owned();
                let path = start.split(' ').nth(1).unwrap_or_default();
                if path.contains("/portforward") && refusal(path).is_none() {
                    return kubelet.forward(client).await;
                }
                let mut api = TcpStream::connect(api_address).await?;
                tokio::io::copy_bidirectional(&mut client, &mut api).await?;
                Ok(())
            }
        });
        let user = User::new();
        user.uses_cluster(address);
        Self {
            user,
            api,
            kubelet,
            address,
        }
    }

    /// Runs a command line, which is split at spaces.
    #[track_caller]
    pub fn run(&self, line: &str) -> Outcome {
        self.user.run(&line.split(' ').collect::<Vec<_>>())
    }
}

fn failure(code: u16) -> Reply {
    let status = json!({"kind": "Status", "status": "Failure", "message": "not now", "code": code});
    Reply::new(code, status.to_string())
}

fn answer(objects: &[Value], request: &Request) -> Reply {
    let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
    let segments: Vec<&str> = path.split('/').collect();
    let body = match segments[1..] {
        ["version"] => version(),
        ["apis"] => groups(objects),
        ["api", "v1", "namespaces", _, "services", name] => {
            let is_wanted = |it: &&Value| it["kind"] == "Service" && it["metadata"]["name"] == name;
            match objects.iter().find(is_wanted) {
                Some(service) => service.clone(),
                None => return failure(404),
            }
        }
        [.., "namespaces", namespace, plural] => page(objects, plural, Some(namespace), query),
        [.., plural] => page(objects, plural, None, query),
        [] => return failure(404),
    };
    Reply::new(200, body.to_string())
}

fn version() -> Value {
    json!({"gitVersion": "v1.29.4-eks-1", "major": "1", "minor": "29+"})
}

/// The server has the built-in APIs, and those of its objects.
fn groups(objects: &[Value]) -> Value {
    let mut api_versions = BTreeSet::from(["apps/v1", "batch/v1", "apiextensions.k8s.io/v1"]);
    api_versions.extend(objects.iter().filter_map(|it| it["apiVersion"].as_str()));
    let group = |api_version: &str| {
        let (name, version) = api_version.split_once('/')?;
        Some(json!({"name": name, "versions": [{"groupVersion": api_version, "version": version}]}))
    };
    json!({"groups": api_versions.into_iter().filter_map(group).collect::<Vec<_>>()})
}

fn page(objects: &[Value], plural: &str, namespace: Option<&str>, query: &str) -> Value {
    let parameters: BTreeMap<&str, &str> = query
        .split('&')
        .filter_map(|it| it.split_once('='))
        .collect();
    let is_wanted = |object: &&Value| {
        let metadata = &object["metadata"];
        let selector = parameters.get("labelSelector");
        object["kind"].as_str().unwrap().to_lowercase() + "s" == plural
            && namespace.is_none_or(|wanted| metadata["namespace"] == wanted)
            && selector.is_none_or(|selector| matches(selector, &metadata["labels"]))
    };
    let all: Vec<&Value> = objects.iter().filter(is_wanted).collect();
    let start = parameters
        .get("continue")
        .map_or(0, |it| it.parse().unwrap());
    let end = all.len().min(start + PAGE_SIZE);
    let next = (end < all.len()).then(|| end.to_string());
    json!({"metadata": {"continue": next.unwrap_or_default()}, "items": all[start..end]})
}

/// Evaluates a percent-encoded selector of one term.
fn matches(selector: &str, labels: &Value) -> bool {
    match (selector.strip_prefix("%21"), selector.split_once("%3D")) {
        (Some(key), _) => labels[key].is_null(),
        (None, Some((key, value))) => labels[key] == value,
        (None, None) => !labels[selector].is_null(),
    }
}
