//! `grpc://`: one server as the source of another.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::fixtures::{User, configmap, csv};
use super::mock::{Mock, Reply};
use crate::support::{Folder, Server, api, package, package_with};

fn copy_of(server: &Server) -> Server {
    Server::start(&[&format!("grpc://{}", server.address), "--poll", "0.05"])
}

/// Collects the answers to every call that OLM makes.
#[expect(deprecated, reason = "OLM's package server calls GetBundleForChannel")]
async fn answers(server: &Server) -> (Vec<api::Bundle>, Vec<api::Package>, Vec<api::Bundle>) {
    let mut client = server.client().await;
    let mut packages = Vec::new();
    let mut heads = Vec::new();
    for name in server.packages().await {
        let package = client
            .get_package(api::GetPackageRequest { name: name.clone() })
            .await
            .unwrap()
            .into_inner();
        for channel in &package.channels {
            let request = api::GetBundleInChannelRequest {
                pkg_name: name.clone(),
                channel_name: channel.name.clone(),
            };
            heads.push(
                client
                    .get_bundle_for_channel(request)
                    .await
                    .unwrap()
                    .into_inner(),
            );
        }
        packages.push(package);
    }
    (server.bundles().await, packages, heads)
}

#[tokio::test]
async fn a_copy_gives_olm_the_same_answers() {
    let mut documents = package_with(
        "a",
        &[
            (
                "stable",
                "1.0.0; 2.0.0 replaces 1.0.0 skips 1.5.0 skipRange <2.0.0",
            ),
            ("old", "1.0.0"),
        ],
    );
    documents[0]["icon"] = json!({"base64data": "AAAA", "mediatype": "image/png"});
    documents[4]["relatedImages"] =
        json!([{"name": "operand", "image": "registry.example.com/operand:v2"}]);
    documents[4]["properties"].as_array_mut().unwrap().extend([
        json!({
            "type": "olm.gvk.required",
            "value": {"group": "b.io", "kind": "B", "version": "v1"},
        }),
        json!({
            "type": "olm.package.required",
            "value": {"packageName": "b", "versionRange": ">=1.0.0"},
        }),
        json!({"type": "custom", "value": [1.5, null, "<é>"]}),
    ]);
    let references = [
        json!({"schema": "olm.package"}),
        json!({"schema": "olm.channel", "name": "old"}),
        json!({"schema": "olm.bundle", "name": "a.v1.0.0"}),
    ];
    let entries = references
        .map(|reference| json!({"message": reference.to_string(), "reference": reference}));
    documents.push(json!({"schema": "olm.deprecations", "package": "a", "entries": entries}));

    let mut inline = package("b", "1.0.0");
    let manifest = BASE64_STANDARD.encode(csv("b.v1.0.0", json!({"version": "1.0.0"})).to_string());
    inline[2]["image"] = Value::from("");
    inline[2]["properties"][1] = json!({"type": "olm.bundle.object", "value": {"data": manifest}});

    let folder = Folder::of(&[documents, inline].concat());
    let original = Server::start(&[folder.arg()]);
    assert_eq!(answers(&copy_of(&original)).await, answers(&original).await);
}

#[tokio::test]
async fn a_legacy_catalog_without_versions_is_read_too() {
    let folder = Folder::new();
    folder.write("configmap.json", configmap("nginx").to_string());
    let original = Server::start(&[folder.join("configmap.json").to_str().unwrap()]);
    assert_eq!(answers(&copy_of(&original)).await, answers(&original).await);
}

#[test]
fn what_is_no_catalog_server_is_named() {
    let user = User::new();
    let website = Mock::start(|_| Reply::new(200, "hello"));
    user.run(&["list", &format!("grpc://{}", website.address)])
        .fails_with(&["check that it is a catalog server"]);
    user.run(&["list", "grpc://localhost"])
        .fails_with(&["grpc://HOST:PORT"]);
    let unheard = tokio::net::TcpSocket::new_v4().unwrap();
    unheard.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    user.run(&["list", &format!("grpc://{}", unheard.local_addr().unwrap())])
        .fails_with(&["no connection", "port-forward"]);
}
