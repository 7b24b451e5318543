//! The objects of a small cluster. Its global namespace is `catalogs`.

use serde_json::{Value, json};

use crate::support::{Folder, Server, package};

pub const GLOBAL: &str = "catalogs";

pub fn object(api_version: &str, kind: &str, path: &str, spec: Value) -> Value {
    let metadata = match path.split_once('/') {
        Some((namespace, name)) => json!({"namespace": namespace, "name": name}),
        None => json!({"name": path}),
    };
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

fn olm_object(kind: &str, path: &str, spec: Value, status: Value) -> Value {
    let mut object = object("operators.coreos.com/v1alpha1", kind, path, spec);
    object["status"] = status;
    object
}

pub fn catalog_source(name: &str, mut spec: Value) -> Value {
    spec["sourceType"] = "grpc".into();
    let status = json!({"connectionState": {"lastObservedState": "READY"}});
    olm_object("CatalogSource", &format!("{GLOBAL}/{name}"), spec, status)
}

/// Returns the Subscription, CSV and OperatorGroup of version 1.0.0 of a package, from `main`.
pub fn operator(namespace: &str, package: &str) -> Vec<Value> {
    let csv = format!("{package}.v1.0.0");
    let spec =
        json!({"name": package, "channel": "stable", "source": "main", "sourceNamespace": GLOBAL});
    let health =
        json!({"catalogSourceRef": {"namespace": GLOBAL, "name": "main"}, "healthy": true});
    let status = json!({
        "state": "AtLatestKnown",
        "currentCSV": csv,
        "installedCSV": csv,
        "catalogHealth": [health],
    });
    vec![
        olm_object(
            "Subscription",
            &format!("{namespace}/{package}"),
            spec,
            status,
        ),
        olm_object(
            "ClusterServiceVersion",
            &format!("{namespace}/{csv}"),
            json!({"version": "1.0.0"}),
            json!({"phase": "Succeeded", "reason": "InstallSucceeded"}),
        ),
        object(
            "operators.coreos.com/v1",
            "OperatorGroup",
            &format!("{namespace}/group"),
            json!({}),
        ),
    ]
}

/// Returns a copied CSV that opshelf would refuse, if it were ever sent.
pub fn unreadable_copy(namespace: &str) -> Value {
    let path = format!("{namespace}/copy.v1.0.0");
    let mut copy = olm_object(
        "ClusterServiceVersion",
        &path,
        json!({"replaces": 1}),
        json!({}),
    );
    copy["metadata"]["labels"] = json!({"olm.copiedFrom": "operators"});
    copy
}

/// Returns a pod of the CatalogSource `main`.
pub fn catalog_pod(name: &str, is_ready: bool) -> Value {
    let port = json!({"name": "grpc", "containerPort": 7000});
    let spec = json!({"containers": [{"name": "server", "image": "none", "ports": [port]}]});
    let mut pod = object("v1", "Pod", &format!("{GLOBAL}/{name}"), spec);
    pod["metadata"]["labels"] = json!({"olm.catalogSource": "main"});
    let status = if is_ready { "True" } else { "False" };
    pod["status"] = json!({"conditions": [{"type": "Ready", "status": status}]});
    pod
}

/// Returns a catalog in which `etcd` has an upgrade to 2.0.0.
pub fn etcd_catalog() -> Folder {
    Folder::of(&package("etcd", "1.0.0; 2.0.0 replaces 1.0.0"))
}

pub fn etcd_server() -> Server {
    Server::start(&[etcd_catalog().arg()])
}
