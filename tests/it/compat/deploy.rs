//! `deploy/`, as a real API server takes it.

use std::sync::Once;

use serde_json::{Value, json};

use super::{LOOPBACK, user};
use crate::many::comes_to_serve;
use crate::operations::get;
use crate::remote::real::{apply, install_olm_crds, kubectl};
use crate::support::{Folder, Server};

fn apply_base() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        install_olm_crds();
        kubectl("apply -k deploy --validate=strict --warnings-as-errors").succeeds();
    });
}

#[tokio::test]
#[ignore = "needs kube-apiserver"]
async fn the_base_is_accepted_under_the_restricted_profile() {
    apply_base();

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

    let mut arguments = local_arguments(&template["spec"]);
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

#[tokio::test]
#[ignore = "needs kube-apiserver"]
async fn in_the_overlay_of_many_catalogs_each_catalog_source_reaches_its_catalog() {
    apply_base();
    // This is a dry run, which leaves the base's objects as their own test expects them.
    let flags = "--validate=strict --warnings-as-errors --dry-run=server";
    let applied = kubectl(&format!("apply -k deploy/many {flags} -o json"))
        .succeeds()
        .json();
    let of_kind = |kind: &'static str| {
        let items = applied["items"].as_array().unwrap().iter();
        items.filter(move |item| item["kind"] == kind)
    };
    let template = &of_kind("Deployment").next().unwrap()["spec"]["template"];
    let pod = &template["spec"];
    let config_map = of_kind("ConfigMap").next().unwrap();
    assert_eq!(
        pod["volumes"][2]["configMap"]["name"],
        config_map["metadata"]["name"]
    );

    // The list stands where the pod mounts it, with local catalogs in the place of its images.
    let user = user();
    let mut list = String::new();
    for line in config_map["data"]["catalogs.yaml"]
        .as_str()
        .unwrap()
        .lines()
    {
        list += &match line.split_once("source:") {
            Some((indent, source)) => {
                let is_placeholder = source.contains("example.com");
                assert!(!is_placeholder || indent.contains('#'), "{line}");
                format!("{indent}source: ../configs\n")
            }
            None => format!("{line}\n"),
        };
    }
    user.home.write("catalogs/catalogs.yaml", list);
    let server = Server::spawn(
        user.command(&[])
            .args(local_arguments(pod))
            .args(LOOPBACK.split(' ')),
    );

    assert_eq!(of_kind("CatalogSource").count(), 1);
    for source in of_kind("CatalogSource") {
        let address = source["spec"]["address"].as_str().unwrap();
        let service = of_kind("Service").find(|service| {
            let name = service["metadata"]["name"].as_str().unwrap();
            address == format!("{name}.opshelf.svc:{}", service["spec"]["ports"][0]["port"])
        });
        assert_eq!(
            service.unwrap()["spec"]["selector"],
            template["metadata"]["labels"]
        );
        comes_to_serve(&server, address, &["a"]).await;
    }
    let probe = pod["containers"][0]["readinessProbe"]["httpGet"]["path"].as_str();
    assert_eq!(get(server.http_address(), probe.unwrap()).1, "ok\n");
}

/// Returns a pod's own arguments, with a free HTTP port, and each volume's name for its path.
fn local_arguments(pod: &Value) -> Vec<String> {
    let container = &pod["containers"][0];
    let mut arguments = Vec::new();
    for argument in container["args"].as_array().unwrap() {
        let mut argument = argument.as_str().unwrap().replace(":8080", ":0");
        for mount in container["volumeMounts"].as_array().unwrap() {
            let path = mount["mountPath"].as_str().unwrap();
            argument = argument.replace(path, mount["name"].as_str().unwrap());
        }
        arguments.push(argument);
    }
    arguments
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
    let last = |list: &Value| list.as_array().unwrap().last().unwrap().clone();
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
