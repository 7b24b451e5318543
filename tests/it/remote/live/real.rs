//! `kubectl opshelf status` against kube-apiserver, with the roles of `deploy/status/` alone.

use std::net::SocketAddr;
use std::process::Command;

use serde_json::{Value, json};
use tokio_rustls::TlsAcceptor;

use super::kubelet::{Kubelet, listen};
use super::objects::{
    GLOBAL, catalog_pod, catalog_source, etcd_server, object, operator, unreadable_copy,
};
use super::{notes, rows};
use crate::remote::fixtures::User;
use crate::remote::mock::tls_config;
use crate::remote::real::{apply, install_olm_crds, kubeconfig_of, kubectl};
use crate::support::{Outcome, eventually};

/// This many Subscriptions take more than one page.
const PACKAGES: usize = 51;

#[tokio::test]
#[ignore = "needs kube-apiserver"]
async fn the_documented_roles_give_the_whole_answer() {
    let server = etcd_server();
    create_operators();
    create_catalog_pod(server.address);
    let user = User::new();
    kubectl("apply -f deploy/status/roles.yaml --validate=strict").succeeds();
    kubectl("-n olm create serviceaccount status").succeeds();
    let kubeconfig = kubeconfig_of(&user, "status");
    let status = |flags: &str| {
        plugin(
            &user,
            &format!("status -o json --kubeconfig {kubeconfig} {flags}"),
        )
    };
    status("-A").fails_with(&["cannot answer without the Subscriptions"]);

    bind(
        "-n team create rolebinding",
        "opshelf-status",
        "-n team list jobs",
    )
    .await;
    let own_namespace = status("-n team");
    assert_eq!(rows(&own_namespace), ["team/etcd -"]);
    assert_eq!(notes(&own_namespace, "in namespace `catalogs`").len(), 1);

    bind(
        "create clusterrolebinding",
        "opshelf-status",
        "-A list jobs",
    )
    .await;
    let in_catalogs = "-n catalogs create rolebinding";
    bind(
        in_catalogs,
        "opshelf-status-catalogs",
        "-n catalogs list pods",
    )
    .await;
    let whole = status("-A");
    let rows = rows(&whole);
    assert_eq!(rows.len(), PACKAGES + 1);
    assert_eq!(rows[PACKAGES], "team/etcd etcd.v2.0.0");
    for words in [
        "not allowed",
        "left out",
        "failed",
        "`catalogs/main`",
        "--kube-version",
    ] {
        assert_eq!(notes(&whole, words), [""; 0]);
    }
}

fn create_operators() {
    install_olm_crds();
    let namespace = |name| object("v1", "Namespace", name, json!({}));
    let mut items = Vec::from([GLOBAL, "team", "many"].map(namespace));
    items.extend([catalog_source("main", json!({})), unreadable_copy("team")]);
    items.extend(operator("team", "etcd"));
    for number in 0..PACKAGES {
        items.push(operator("many", &format!("p{number}")).remove(0));
    }
    apply(&json!({"apiVersion": "v1", "kind": "List", "items": items}));
}

/// Puts a ready pod on a node whose kubelet is the test's own, and leads to `server`.
fn create_catalog_pod(server: SocketAddr) {
    let tls = TlsAcceptor::from(tls_config());
    let kubelet = listen(move |socket| {
        let handshake = tls.accept(socket);
        async move { Kubelet::leading_to(server).forward(handshake.await?).await }
    });
    let mut node = object("v1", "Node", "node", json!({}));
    node["status"] = json!({
        "addresses": [{"type": "InternalIP", "address": kubelet.ip()}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet.port()}},
    });
    apply(&node);

    kubectl("-n catalogs create serviceaccount default").succeeds();
    let mut pod = catalog_pod("main-1", true);
    pod["spec"]["nodeName"] = "node".into();
    apply(&pod);
    let ready: Value = json!({"status": pod["status"]});
    kubectl(&format!(
        "-n catalogs patch pod main-1 --subresource=status -p {ready}"
    ))
    .succeeds();
}

/// Binds a ClusterRole to the test's account, and waits until that may do what `proof` asks.
async fn bind(command: &str, role: &str, proof: &str) {
    let line = format!("{command} {role} --clusterrole={role} --serviceaccount=olm:status");
    kubectl(&line).succeeds();
    let question = format!("auth can-i {proof} --as=system:serviceaccount:olm:status");
    eventually("the role holds", async || {
        (kubectl(&question).code == Some(0)).then_some(())
    })
    .await;
}

/// Runs opshelf as kubectl's plugin. `line` is split at spaces.
fn plugin(user: &User, line: &str) -> Outcome {
    let link = user.home.join("kubectl-opshelf");
    if !link.exists() {
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_opshelf"), link).unwrap();
    }
    let path = format!("{}:{}", user.home.arg(), std::env::var("PATH").unwrap());
    let mut command = Command::new("kubectl");
    Outcome::of(
        command
            .env("PATH", path)
            .arg("opshelf")
            .args(line.split(' ')),
    )
}
