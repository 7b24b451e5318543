//! A live ConfigMap, from a scripted API server. `real` has the same with kube-apiserver.

use serde_json::json;

use super::fixtures::{SECRET, User, configmap};
use super::mock::{Mock, Reply};
use crate::support::Server;

#[tokio::test]
async fn a_configmap_is_read_with_get_alone() {
    let user = User::new();
    let api = Mock::start(|_| Reply::new(200, configmap("nginx").to_string()));
    let arguments = [
        "serve",
        "--host",
        "127.0.0.1",
        "-p",
        "0",
        "configmap://olm/catalog",
    ];
    let server = Server::spawn(&mut user.uses_cluster(api.address).command(&arguments));
    let names: Vec<_> = server
        .bundles()
        .await
        .into_iter()
        .map(|bundle| bundle.csv_name)
        .collect();
    assert_eq!(names, ["nginx-a", "nginx-b"]);
    assert_eq!(
        api.count("GET", "/api/v1/namespaces/olm/configmaps/catalog"),
        api.requests().len()
    );
    assert_eq!(
        api.requests()[0].header("authorization"),
        format!("Bearer {SECRET}")
    );
}

#[test]
fn each_refusal_names_its_cure() {
    for (code, words) in [
        (404, "no ConfigMap catalog in the namespace olm"),
        (403, "the verb get"),
        (401, "refused the login"),
    ] {
        let status = json!({"kind": "Status", "status": "Failure", "message": "no", "code": code});
        let user = User::new();
        let api = Mock::start(move |_| Reply::new(code, status.to_string()));
        let outcome =
            user.uses_cluster(api.address)
                .run(&["--debug", "validate", "configmap://olm/catalog"]);
        assert!(
            !outcome
                .fails_with(&["configmap://olm/catalog", words])
                .stderr
                .contains(SECRET)
        );
    }
}

#[test]
fn a_faulty_kubeconfig_is_named_and_not_quoted() {
    let user = User::new();
    user.run(&["validate", "configmap://catalog"])
        .fails_with(&["NAMESPACE/NAME"]);
    user.run(&["validate", "configmap://olm/catalog"])
        .fails_with(&["--kubeconfig"]);
    user.home.write(
        "broken",
        format!("users:\n- name: a\n  user: {{token: {SECRET}, [}}\n"),
    );
    let outcome = user.run(&[
        "validate",
        "configmap://olm/catalog",
        "--kubeconfig",
        "broken",
    ]);
    assert!(
        !outcome
            .fails_with(&["broken", "not a valid kubeconfig at line 3"])
            .stderr
            .contains(SECRET)
    );
}
