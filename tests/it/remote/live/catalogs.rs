//! How the catalogs of a cluster are found, and which of them are read.

use serde_json::{Value, json};

use super::api_server::Cluster;
use super::kubelet::Kubelet;
use super::objects::{catalog_pod, catalog_source, etcd_catalog, etcd_server, object, operator};
use super::{notes, rows};
use crate::curate::{api, give};
use crate::many::comes_to_serve;
use crate::remote::images::Image;
use crate::remote::mock::Mock;
use crate::remote::registry::holding;
use crate::support::{Folder, Server, bulky_package, package, yaml};

const STATUS: &str = "status -A -o json --use-http";
const UPGRADABLE: [&str; 1] = ["a/etcd etcd.v2.0.0"];

/// Returns `etcd` in namespace `a`, the CatalogSource `main` with this `spec`, and more objects.
fn objects(spec: Value, more: &[Value]) -> Vec<Value> {
    let mut objects = operator("a", "etcd");
    objects.push(catalog_source("main", spec));
    objects.extend_from_slice(more);
    objects
}

/// Starts a registry, and returns it with the reference of a catalog that has 1.0.0 of a package.
fn registry(package: &str) -> (Mock, String) {
    let registry = Mock::start(holding(Image::of(package)));
    let reference = format!("{}/catalog:v1", registry.address);
    (registry, reference)
}

#[test]
fn a_catalog_is_read_from_its_ready_pod() {
    let mut documents = package("etcd", "1.0.0; 2.0.0 replaces 1.0.0");
    documents.extend(bulky_package("large", 200, ""));
    let server = Server::start(&[Folder::of(&documents).arg()]);
    let (registry, image) = registry("etcd");
    let pods = [catalog_pod("starting", false), catalog_pod("ready", true)];
    let objects = objects(json!({"image": image}), &pods);
    let cluster = Cluster::start(objects, Kubelet::leading_to(server.address));

    let outcome = cluster.run(STATUS).succeeds();
    assert_eq!(rows(&outcome), UPGRADABLE);
    assert_eq!(notes(&outcome, "CatalogSource"), [""; 0]);
    assert_eq!(outcome.stderr, "");
    let forwards = cluster.kubelet.forwards.lock();
    assert!(forwards[0].starts_with("/api/v1/namespaces/catalogs/pods/ready/portforward"));
    assert!(forwards[0].ends_with("ports=50051"));
    assert!(registry.requests().is_empty());
}

#[tokio::test]
async fn an_address_that_names_a_service_leads_to_its_pod_and_to_its_catalog_there() {
    let folder = Folder::of(&package("etcd", "1.0.0; 2.0.0 replaces 1.0.0"));
    let server = Server::start(&[&format!("--catalog=own={}", folder.arg())]);
    comes_to_serve(&server, "own", &["etcd"]).await;
    let spec = json!({
        "selector": {"olm.catalogSource": "main"},
        "ports": [{"port": 80, "targetPort": 8080}, {"port": 50051, "targetPort": "grpc"}],
    });
    let more = [
        object("v1", "Service", "catalogs/own", spec),
        catalog_pod("own-1", true),
    ];
    let objects = objects(
        json!({"address": "own.catalogs.svc.cluster.invalid:50051"}),
        &more,
    );
    let cluster = Cluster::start(objects, Kubelet::leading_to(server.address));
    assert_eq!(rows(&cluster.run(STATUS)), UPGRADABLE);
    assert!(cluster.kubelet.forwards.lock()[0].ends_with("ports=7000"));
}

#[test]
fn an_address_wins_over_a_pod_as_it_does_for_olm() {
    let server = etcd_server();
    let spec = json!({"address": server.address.to_string()});
    let cluster = Cluster::start(objects(spec, &[catalog_pod("p", true)]), Kubelet::default());
    let outcome = cluster.run(STATUS).succeeds();
    assert_eq!(rows(&outcome), UPGRADABLE);
    assert_eq!(notes(&outcome, "was read from its address").len(), 1);
    assert!(cluster.kubelet.forwards.lock().is_empty());
}

#[test]
fn without_a_port_forward_the_image_is_read_and_a_note_says_why() {
    let (_registry, image) = registry("etcd");
    let objects = objects(json!({"image": image}), &[catalog_pod("p", true)]);
    let cluster = Cluster::refusing(objects, Kubelet::default(), |path| {
        path.contains("/portforward").then_some(403)
    });
    let outcome = cluster.run(STATUS).succeeds();
    assert_eq!(rows(&outcome), ["a/etcd etcd.v1.0.0"]);
    let [note] = &notes(&outcome, "may differ from what OLM sees")[..] else {
        panic!("{outcome:?}");
    };
    assert!(
        note.contains("From its pod") && note.contains("403"),
        "{note}"
    );
}

#[test]
fn a_catalog_that_cannot_be_read_leaves_the_rows_and_one_note() {
    let objects = objects(json!({"image": "Not An Image"}), &[catalog_pod("p", true)]);
    let outcome = Cluster::start(objects, Kubelet::default())
        .run(STATUS)
        .succeeds();
    assert_eq!(rows(&outcome), ["a/etcd -"]);
    assert_eq!(outcome.json()["operators"][0]["uncertain"], true);
    let [note] = &notes(&outcome, "`catalogs/main` was not read")[..] else {
        panic!("{outcome:?}");
    };
    assert!(note.contains("connection refused in the pod"), "{note}");
    assert!(note.contains("From its image"), "{note}");
}

#[test]
fn a_catalog_that_no_subscription_names_is_read_only_for_dependencies() {
    let (registry, image) = registry("other");
    let more = [catalog_source("other", json!({"image": image}))];
    let cluster = Cluster::start(objects(json!({}), &more), Kubelet::default());
    let status =
        |catalog: &Folder| cluster.run(&format!("{STATUS} --catalog main={}", catalog.arg()));

    let outcome = status(&etcd_catalog());
    assert_eq!(rows(&outcome), UPGRADABLE);
    assert_eq!(notes(&outcome, "CatalogSource"), [""; 0]);
    assert_eq!(cluster.api.count("GET", "/pods"), 0);
    assert!(registry.requests().is_empty());

    let mut documents = package("etcd", "1.0.0; 2.0.0 replaces 1.0.0");
    give(
        &mut documents,
        "etcd.v2.0.0",
        "olm.gvk.required",
        api("Widget"),
    );
    let outcome = status(&Folder::of(&documents));
    assert_eq!(
        notes(&outcome, "`catalogs/other` was read from its image").len(),
        1
    );
}

#[test]
fn a_cluster_catalog_is_read_from_its_image_and_stands_for_no_catalog_source() {
    let (_registry, image) = registry("etcd");
    let api_version = "olm.operatorframework.io/v1";
    let catalog = json!({"source": {"type": "Image", "image": {"ref": image}}});
    let source = json!({"sourceType": "Catalog", "catalog": {"packageName": "etcd"}});
    let more = [
        object(api_version, "ClusterCatalog", "main", catalog),
        object(
            api_version,
            "ClusterExtension",
            "etcd",
            json!({"namespace": "b", "source": source}),
        ),
    ];
    let outcome = Cluster::start(objects(json!({}), &more), Kubelet::default()).run(STATUS);
    assert_eq!(rows(&outcome), ["a/etcd -", "b/etcd etcd.v1.0.0"]);
}

#[test]
fn a_saved_state_touches_the_network_only_on_request() {
    let (registry, image) = registry("etcd");
    let cluster = Cluster::start(Vec::new(), Kubelet::default());
    let state = yaml(&objects(json!({"image": image}), &[]));
    cluster.user.home.write("state.yaml", state);

    let offline = cluster.run(&format!("{STATUS} --state state.yaml"));
    assert_eq!(rows(&offline), ["a/etcd -"]);
    assert_eq!(notes(&offline, "--fetch-catalogs").len(), 1);
    assert!(registry.requests().is_empty());

    let online = cluster.run(&format!("{STATUS} --state state.yaml --fetch-catalogs"));
    assert_eq!(rows(&online), ["a/etcd etcd.v1.0.0"]);
    assert!(cluster.api.requests().is_empty());
}
