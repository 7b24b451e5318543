//! Real components, which `.ci/checks/remote` starts and names in the environment.

use std::process::Command;
use std::sync::Once;

use reqwest::Url;
use reqwest::header::{CONTENT_TYPE, LOCATION};
use serde_json::{Value, json};

use super::fixtures::{SECRET, User, bundle_files, configmap, documents};
use super::images::{BUNDLE, CONFIGS, Image, layer};
use super::registry::login;
use crate::support::{Folder, Outcome, Server, eventually};

pub fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: run .ci/checks/remote"))
}

async fn push(image: &Image, reference: &str) {
    #[expect(deprecated, reason = "ring is the one provider that is built in")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let (host, name) = reference.split_once('/').unwrap();
    let (repository, tag) = name.split_once(':').unwrap();
    let root: Url = format!("http://{host}/v2/{repository}/").parse().unwrap();
    let send = async |request: reqwest::RequestBuilder| {
        let response = request.basic_auth("me", Some(SECRET)).send().await;
        response.unwrap().error_for_status().unwrap()
    };
    for blob @ (descriptor, bytes) in &image.blobs {
        let digest = descriptor["digest"].as_str().unwrap();
        let kind = descriptor["mediaType"].as_str().unwrap();
        let request = if kind.contains("manifest") || kind.contains("index") {
            let name = if blob == image.top() { tag } else { digest };
            let url = root.join(&format!("manifests/{name}")).unwrap();
            client.put(url).header(CONTENT_TYPE, kind)
        } else {
            let upload = send(client.post(root.join("blobs/uploads/").unwrap())).await;
            let location = upload.headers()[LOCATION].to_str().unwrap();
            let mut url = root.join(location).unwrap();
            url.query_pairs_mut().append_pair("digest", digest);
            client.put(url)
        };
        send(request.body(bytes.clone())).await;
    }
}

#[tokio::test]
#[ignore = "needs docker-registry"]
async fn an_open_registry_gives_catalogs_and_bundles() {
    let user = User::new();
    let host = setting("OPEN_REGISTRY");
    let catalog = format!("{host}/catalog:v1");
    let bundle = format!("{host}/bundle:v1");
    let layers = [
        layer()
            .package("configs/a.json")
            .package("configs/b.json")
            .gzip(),
        layer()
            .file("configs/.wh.a.json", "")
            .package("configs/c.json")
            .zstd(),
    ];
    push(
        &Image::index(&[("linux/s390x", Image::new(&[CONFIGS], layers))]),
        &catalog,
    )
    .await;
    let files = bundle_files()
        .iter()
        .fold(layer(), |layer, (name, content)| layer.file(name, content));
    push(&Image::new(&[BUNDLE], [files.gzip()]), &bundle).await;

    assert_eq!(
        documents(user.run(&["render", "--use-http", &bundle]))[0]["image"],
        bundle
    );
    user.run(&["render", &catalog]).fails_with(&["--use-http"]);
    user.run(&["render", "--use-http", &format!("{host}/catalog:v2")])
        .fails_with(&["no such image"]);

    let arguments = [
        "serve",
        "--host",
        "127.0.0.1",
        "-p",
        "0",
        "--poll",
        "0.1",
        "--use-http",
        &catalog,
    ];
    let server = Server::spawn(&mut user.command(&arguments));
    assert_eq!(server.packages().await, ["b", "c"]);
    push(&Image::of("d"), &catalog).await;
    eventually("it serves the new image", async || {
        (server.try_packages().await.ok()? == ["d"]).then_some(())
    })
    .await;
}

#[tokio::test]
#[ignore = "needs docker-registry"]
async fn a_locked_registry_wants_the_right_password() {
    let user = User::new();
    let host = setting("LOCKED_REGISTRY");
    let image = format!("{host}/locked:v1");
    push(&Image::of("a"), &image).await;
    user.home
        .write("right", login(&host, SECRET))
        .write("wrong", login(&host, "guess"));
    user.run(&["render", "--use-http", &image])
        .fails_with(&["requires a login"]);
    user.run(&["render", "--use-http", &image, "--authfile=wrong"])
        .fails_with(&["refused the login from wrong"]);
    assert_eq!(
        user.packages(&["--use-http", &image, "--authfile=right"]),
        "a"
    );
}

/// Copies a file that `.ci/checks/remote` has made into the user's `certs.d` for a host.
fn install_certificate(user: &User, host: &str, name: &str, installed_as: &str) {
    let content = std::fs::read(format!("{}/{name}", setting("CERTIFICATES"))).unwrap();
    let path = format!(".config/containers/certs.d/{host}/{installed_as}");
    user.home.write(&path, content);
}

#[tokio::test]
#[ignore = "needs docker-registry"]
async fn a_self_signed_authority_with_a_p521_key_may_be_the_server() {
    let user = User::new();
    let open = setting("OPEN_REGISTRY");
    push(&Image::of("a"), &format!("{open}/self-signed:v1")).await;
    let host = setting("SELF_SIGNED_REGISTRY");
    let image = format!("{host}/self-signed:v1");
    user.run(&["render", &image]).fails_with(&["cannot trust"]);
    install_certificate(&user, &host, "authority.crt", "ca.crt");
    assert_eq!(user.packages(&[&image]), "a");
}

#[tokio::test]
#[ignore = "needs docker-registry"]
async fn a_client_certificate_comes_from_certs_d() {
    let user = User::new();
    let open = setting("OPEN_REGISTRY");
    push(&Image::of("a"), &format!("{open}/mutual:v1")).await;
    let host = setting("MUTUAL_TLS_REGISTRY");
    let image = format!("{host}/mutual:v1");
    install_certificate(&user, &host, "authority.crt", "ca.crt");
    user.run(&["render", &image])
        .fails_with(&["requires a client certificate"]);
    install_certificate(&user, &host, "client.crt", "client.cert");
    user.run(&["render", &image])
        .fails_with(&["client.key", "No such file"]);
    install_certificate(&user, &host, "client.key", "client.key");
    assert_eq!(user.packages(&[&image]), "a");
}

/// Runs kubectl as the cluster's administrator. `line` is split at spaces.
pub fn kubectl(line: &str) -> Outcome {
    Outcome::of(
        Command::new("kubectl")
            .args(["--kubeconfig", &setting("ADMIN_KUBECONFIG")])
            .args(line.split(' ')),
    )
}

pub fn apply(manifest: &Value) {
    let folder = Folder::new();
    folder.write("manifest.json", manifest.to_string());
    kubectl(&format!("apply -f {}/manifest.json", folder.arg())).succeeds();
}

/// Defines OLM's kinds, once. OLM's own definitions are not at hand, so these take any fields, but
/// in the `spec` of a CatalogSource only those that an `address:` source may use.
pub fn install_olm_crds() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let kinds = [
            ("operators.coreos.com", "v1alpha1", "Subscription"),
            ("operators.coreos.com", "v1alpha1", "ClusterServiceVersion"),
            ("operators.coreos.com", "v1alpha1", "CatalogSource"),
            ("operators.coreos.com", "v1alpha1", "InstallPlan"),
            ("operators.coreos.com", "v1", "OperatorGroup"),
            ("operators.coreos.com", "v2", "OperatorCondition"),
            ("olm.operatorframework.io", "v1", "ClusterExtension"),
            ("olm.operatorframework.io", "v1", "ClusterCatalog"),
            ("config.openshift.io", "v1", "ClusterVersion"),
        ];
        let items = kinds.map(|(group, version, kind)| crd(group, version, kind));
        apply(&json!({"apiVersion": "v1", "kind": "List", "items": items}));
        kubectl("wait --for=condition=Established crd --all").succeeds();
    });
}

fn crd(group: &str, version: &str, kind: &str) -> Value {
    let mut schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    if kind == "CatalogSource" {
        let text = json!({"type": "string"});
        let extract = json!({"type": "object", "properties": {"catalogDir": text}});
        schema["properties"]["spec"] = json!({
            "type": "object",
            "required": ["sourceType"],
            "properties": {
                "sourceType": text,
                "address": text,
                "displayName": text,
                "image": text,
                "grpcPodConfig": {"type": "object", "properties": {"extractContent": extract}},
            },
        });
    }
    let plural = format!("{}s", kind.to_lowercase());
    let is_namespaced = group == "operators.coreos.com";
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "scope": if is_namespaced { "Namespaced" } else { "Cluster" },
            "names": {"kind": kind, "plural": plural},
            "versions": [
                {"name": version, "served": true, "storage": true, "schema": {"openAPIV3Schema": schema}},
            ],
        },
    })
}

/// Makes a kubeconfig for a new service account in `olm`, which may do only this to one ConfigMap.
pub async fn account(user: &User, name: &str, verbs: &str, configmap: &str) -> String {
    kubectl(&format!("-n olm create serviceaccount {name}")).succeeds();
    kubectl(&format!(
        "-n olm create role {name} --verb={verbs} --resource=configmaps --resource-name={configmap}"
    ))
    .succeeds();
    kubectl(&format!(
        "-n olm create rolebinding {name} --role={name} --serviceaccount=olm:{name}"
    ))
    .succeeds();
    let can = |verb: &str| {
        kubectl(&format!(
            "-n olm auth can-i {verb} configmaps/{configmap} --as=system:serviceaccount:olm:{name}"
        ))
    };
    eventually("the role holds", async || {
        (can("get").code == Some(0)).then_some(())
    })
    .await;
    assert_eq!([can("list").stdout, can("watch").stdout], ["no\n", "no\n"]);
    kubeconfig_of(user, name)
}

/// Writes a kubeconfig for a service account in `olm`, and returns its path.
pub fn kubeconfig_of(user: &User, name: &str) -> String {
    let mut config = kubectl("config view --flatten -o json").json();
    config["users"][0]["user"]["token"] = kubectl(&format!("-n olm create token {name}"))
        .succeeds()
        .stdout
        .trim()
        .into();
    user.home.write(name, config.to_string());
    user.home.join(name).to_str().unwrap().to_owned()
}

#[tokio::test]
#[ignore = "needs kube-apiserver"]
async fn a_configmap_is_served_and_followed_with_a_get_only_role() {
    let user = User::new();
    let reader = account(&user, "reader", "get", "catalog").await;
    user.run(&["list", "configmap://olm/catalog", "--kubeconfig", &reader])
        .fails_with(&["no ConfigMap catalog"]);
    user.run(&["list", "configmap://olm/other", "--kubeconfig", &reader])
        .fails_with(&["forbidden", "the verb get"]);

    apply(&configmap("nginx"));
    let as_olm = Server::spawn(&mut user.upstream(&format!(
        "configmap-server -c catalog -n olm -k {reader} --host localhost -p 0"
    )));
    assert_eq!(as_olm.packages().await, ["nginx"]);
    let mut command = user.command(&[
        "serve",
        "--host",
        "127.0.0.1",
        "-p",
        "0",
        "--poll",
        "0.1",
        "configmap://olm/catalog",
    ]);
    let server = Server::spawn(command.env("KUBECONFIG", &reader));
    assert_eq!(server.packages().await, ["nginx"]);
    apply(&configmap("redis"));
    eventually("it serves the edit", async || {
        (server.try_packages().await.ok()? == ["redis"]).then_some(())
    })
    .await;
}
