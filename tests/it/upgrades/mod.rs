//! Whether a bundle can run, as `path` shows it on the command line and over gRPC, and what `status`
//! says of OLM v1. The rules for a bundle are tested in `src/plan/compatibility`.

mod extensions;
mod migration;

use serde_json::{Value, json};
use tonic::Code;

use self::v1::planner_client::PlannerClient;
use crate::support::{Folder, Server, package, run};

#[allow(clippy::all, reason = "generated")]
mod v1 {
    tonic::include_proto!("opshelf.v1");
}

/// Makes a catalog without manifests, whose head has these install modes in its metadata.
fn catalog(install_modes: Value) -> Folder {
    let mut documents = package("kiln", "1.0.0; 2.0.0 replaces 1.0.0");
    let head = documents.last_mut().unwrap();
    head["properties"][1]["value"]["installModes"] = install_modes;
    Folder::of(&documents)
}

/// Makes this the only install mode in the metadata of the named bundle.
pub fn set_install_mode(documents: &mut [Value], bundle: &str, mode: &str) {
    let mut documents = documents.iter_mut();
    let bundle = documents.find(|document| document["name"] == bundle);
    bundle.unwrap()["properties"][1]["value"]["installModes"] = only(mode);
}

fn only(mode: &str) -> Value {
    json!([{"type": mode, "supported": true}])
}

fn path_in_olm_v1(catalog: &Folder) -> crate::support::Outcome {
    let question = ["path", catalog.arg(), "kiln", "--from", "1.0.0"];
    run(&[&question[..], &["--olm-v1", "-o", "json"]].concat())
}

#[test]
fn a_head_that_olm_v1_refuses_is_not_reached() {
    let answer = path_in_olm_v1(&catalog(only("OwnNamespace")));
    let answer = answer.fails_with(&[]).json();
    assert_eq!(answer["outcome"], "stuck");
    let concern = json!({
        "code": "olm-v1-install-mode",
        "bundle": "kiln.v2.0.0",
        "blocking": true,
        "message": "OLM v1 cannot install it, because it does not support the install mode \
            AllNamespaces",
    });
    assert_eq!(answer["concerns"], json!([concern]));
}

#[test]
fn metadata_without_install_modes_is_not_taken_for_a_refusal() {
    let answer = path_in_olm_v1(&catalog(json!([]))).succeeds().json();
    assert_eq!(
        answer["uncertain"][0],
        "install modes not checked for `kiln.v2.0.0`: the catalog does not list them"
    );
}

#[tokio::test]
async fn grpc_holds_the_install_modes_against_the_target_namespaces() {
    let catalog = catalog(only("OwnNamespace"));
    let server = Server::start(&[catalog.arg()]);
    let mut planner = PlannerClient::new(server.channel().await);
    let request = |namespace: &str, target: &str| v1::GetUpgradePathRequest {
        package: "kiln".to_owned(),
        from: "1.0.0".to_owned(),
        cluster: Some(v1::Cluster {
            namespace: namespace.to_owned(),
            target_namespaces: vec![target.to_owned()],
            ..v1::Cluster::default()
        }),
        ..v1::GetUpgradePathRequest::default()
    };

    let own = planner.get_upgrade_path(request("shop", "shop")).await;
    assert!(own.unwrap().into_inner().reaches_head);

    let all = planner.get_upgrade_path(request("shop", "")).await;
    let all = all.unwrap().into_inner();
    assert!(!all.reaches_head);
    assert_eq!(all.concerns[0].code, "install-mode");
    assert_eq!(all.steps[0].notes, [all.concerns[0].message.as_str()]);

    let unnamed = planner.get_upgrade_path(request("", "shop")).await;
    assert_eq!(unnamed.unwrap_err().code(), Code::InvalidArgument);
}
