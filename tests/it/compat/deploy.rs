//! `deploy/`, as a real API server takes it.

use serde_json::json;

use super::user;
use crate::remote::real::{apply, install_olm_crds, kubectl};
use crate::support::{Folder, Server};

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
    assert!(user.home.join("cache/opshelf-cache-v2.db").is_file());
}

#[test]
#[ignore = "needs kubectl"]
fn the_documented_overlay_mounts_the_key_that_its_flag_names() {
    let page = std::fs::read_to_string("docs/guides/verify-signatures.md").unwrap();
    let overlay = page.split("```yaml\n").nth(1).unwrap().split("```").next();
    let folder = Folder::new();
    folder
        .write("kustomization.yaml", overlay.unwrap())
        .write("cosign.pub", "key")
        .write("out/.keep", "");
    std::os::unix::fs::symlink(env!("CARGO_MANIFEST_DIR"), folder.join("opshelf")).unwrap();
    kubectl(&format!("kustomize {0} --output {0}/out", folder.arg())).succeeds();
    let built = |kind: &str| {
        let mut paths = folder
            .join("out")
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let path = paths
            .find(|path| path.to_str().unwrap().contains(kind))
            .unwrap();
        kubectl(&format!(
            "label --local -f {} seen=yes -o json",
            path.display()
        ))
        .json()
    };

    let keys = built("_configmap_");
    let deployment = built("_deployment_");
    let pod = &deployment["spec"]["template"]["spec"];
    let last = |list: &serde_json::Value| list.as_array().unwrap().last().unwrap().clone();
    let volume = last(&pod["volumes"]);
    let mount = last(&pod["containers"][0]["volumeMounts"]);
    assert_eq!(keys["data"]["cosign.pub"], "key");
    assert_eq!(volume["configMap"]["name"], keys["metadata"]["name"]);
    assert_eq!(mount["name"], volume["name"]);
    let flag = format!(
        "--verify-key={}/cosign.pub",
        mount["mountPath"].as_str().unwrap()
    );
    assert_eq!(last(&pod["containers"][0]["args"]), flag);
}
