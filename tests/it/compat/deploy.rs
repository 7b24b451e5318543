//! `deploy/`, as a real API server takes it.

use serde_json::json;

use super::user;
use crate::remote::real::{apply, install_olm_crds, kubectl};
use crate::support::Server;

#[tokio::test]
#[ignore = "needs kube-apiserver"]
async fn the_base_is_accepted_under_the_restricted_profile() {
    install_olm_crds();
    kubectl("apply -k deploy --validate=strict --warnings-as-errors").succeeds();

    // No controller runs here, so the test makes the pod, which is what the profile is enforced on.
    let deployment = kubectl("-n opshelf get deployment opshelf -o json").json();
    let template = &deployment["spec"]["template"];
    let mut pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": template["metadata"],
        "spec": template["spec"],
    });
    pod["metadata"]["name"] = "replica".into();
    pod["metadata"]["namespace"] = "opshelf".into();
    apply(&pod);
    kubectl("-n opshelf create serviceaccount default").succeeds();
    kubectl("-n opshelf run unrestricted --image=none --dry-run=server")
        .fails_with(&["PodSecurity", "restricted"]);

    let service = kubectl("-n opshelf get service opshelf -o json").json();
    let budget = kubectl("-n opshelf get poddisruptionbudget opshelf -o json").json();
    let labels = &template["metadata"]["labels"];
    assert_eq!(
        [
            &service["spec"]["selector"],
            &budget["spec"]["selector"]["matchLabels"]
        ],
        [labels, labels]
    );
    let address = &kubectl("-n olm get catalogsource opshelf -o json").json()["spec"]["address"];
    assert_eq!(
        *address,
        format!(
            "opshelf.opshelf.svc:{}",
            service["spec"]["ports"][0]["port"]
        )
    );

    let mounts = &template["spec"]["containers"][0]["volumeMounts"];
    let mut mounts = mounts.as_array().unwrap().iter();
    let cache_mount = mounts.find(|mount| mount["name"] == "cache").unwrap();
    let cache_dir = cache_mount["mountPath"].as_str().unwrap();

    // The pod's own flags, with a local catalog, a local cache folder and free ports.
    let arguments = template["spec"]["containers"][0]["args"]
        .as_array()
        .unwrap()
        .iter();
    let mut arguments: Vec<_> = arguments
        .map(|argument| argument.as_str().unwrap().replace(":8080", ":0"))
        .map(|argument| argument.replace(cache_dir, "cache"))
        .collect();
    arguments[1] = "configs".to_owned();
    let user = user();
    let server =
        Server::spawn(
            user.command(&[])
                .args(arguments)
                .args(["--host", "127.0.0.1", "-p", "0"]),
        );
    assert_eq!(server.packages().await, ["a"]);
    assert!(user.home.join("cache/opshelf-cache-v1.db").is_file());
}
