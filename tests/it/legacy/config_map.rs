use super::*;
use crate::support::Server;

fn data() -> Value {
    let unversioned = |name: &str, replaces: &str| {
        let csv = json!({"kind": "ClusterServiceVersion", "metadata": {"name": name}, "spec": {"replaces": replaces}, "status": {"phase": "x"}});
        owning(csv)
    };
    let mut crd = crd();
    crd["spec"]["validation"] =
        json!({"openAPIV3Schema": {"properties": {"size": {"type": "integer", "unit": "m"}}}});
    json!({
        "customResourceDefinitions": format!("- {crd}\n"),
        "clusterServiceVersions": json!([unversioned("nginx-a", ""), unversioned("nginx-b", "nginx-a")]).to_string(),
        "packages": "- packageName: nginx\n  channels:\n  - {name: stable, currentCSV: nginx-b}\n",
    })
}

fn manifest(data: Value) -> (Folder, String) {
    let folder = Folder::new();
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace"});
    folder.write(
        "map.yaml",
        yaml(&[
            namespace,
            json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data}),
        ]),
    );
    let path = folder.join("map.yaml").display().to_string();
    (folder, path)
}

#[tokio::test]
async fn csvs_with_no_version_are_served_with_their_manifests() {
    let (_folder, path) = manifest(data());
    let bundles = Server::start(&[&path]).bundles().await;
    let edges: Vec<_> = bundles
        .iter()
        .map(|bundle| (&*bundle.csv_name, &*bundle.version, &*bundle.replaces))
        .collect();
    assert_eq!(edges, [("nginx-a", "", ""), ("nginx-b", "", "nginx-a")]);
    assert!(
        bundles[0]
            .properties
            .iter()
            .any(|property| property.value == r#"{"packageName":"nginx","version":""}"#)
    );
    assert!(!bundles[0].csv_json.contains("status") && bundles[0].csv_json.contains("nginx-a"));

    let crd = bundles[0]
        .object
        .iter()
        .find(|object| object.contains("\"CustomResourceDefinition\""))
        .unwrap();
    let crd: Value = serde_json::from_str(crd).unwrap();
    assert_eq!(
        crd["spec"]["versions"],
        json!([{"name": "v1", "served": true, "storage": true}])
    );
    assert_eq!(
        crd["spec"]["validation"]["openAPIV3Schema"]["properties"]["size"],
        json!({"type": "integer"})
    );
    assert_eq!(
        crd["status"]["acceptedNames"],
        json!({"kind": "", "plural": ""})
    );
}

#[test]
fn a_mounted_volume_reads_as_the_manifest_does() {
    let volume = Folder::new();
    std::os::unix::fs::symlink("..2026_01_01", volume.join("..data")).unwrap();
    for (key, text) in data().as_object().unwrap() {
        volume.write(&format!("..2026_01_01/{key}"), text.as_str().unwrap());
        std::os::unix::fs::symlink(format!("..data/{key}"), volume.join(key)).unwrap();
    }
    let (_folder, path) = manifest(data());
    assert_eq!(render(&[volume.arg()]), render(&[&path]));
    assert_eq!(codes(&[volume.arg()]), ["legacy-only", "legacy-only"]);
}

#[test]
fn a_fault_names_its_key() {
    let cases = [
        ("packages", None, "has no key `packages`"),
        (
            "packages",
            Some(json!("- packageName: a\n  channels: [\n")),
            "line 2 of `packages`",
        ),
        ("packages", Some(json!("packageName: a")), "not a list"),
        (
            "packages",
            Some(json!(
                "- {packageName: nginx, channels: [{name: 4.1, currentCSV: nginx-b}]}"
            )),
            "put it in quotes",
        ),
        ("customResourceDefinitions", Some(json!("")), "no such CRD"),
        (
            "customResourceDefinitions",
            Some(json!([crd(), crd()]).to_string().into()),
            "more than one CRD",
        ),
        (
            "clusterServiceVersions",
            Some(json!("- metadata: {name: nginx-b}")),
            "add `kind: ClusterServiceVersion`",
        ),
    ];
    for (key, text, words) in cases {
        let mut data = data();
        data.as_object_mut().unwrap().remove(key);
        data.as_object_mut()
            .unwrap()
            .extend(text.map(|text| (key.to_owned(), text)));
        run(&["validate", &manifest(data).1]).fails_with(&["map.yaml:", words]);
    }
    run(&["validate", &manifest(json!({"colour": "red"})).1])
        .fails_with(&["this ConfigMap is not a catalog", "mount it"]);
}
