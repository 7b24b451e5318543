//! `opm alpha bundle extract`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::run;
use crate::remote::fixtures::{User, bundle_files};
use crate::remote::mock::{Mock, Reply};
use crate::remote::real::{account, apply, kubectl};
use crate::support::Outcome;

const EXTRACT: &str = "opm alpha bundle extract -m bundle/ -n olm -c unpacked";

fn author() -> User {
    let user = User::new();
    for (name, content) in bundle_files() {
        user.home.write(&format!("bundle/{name}"), content);
    }
    user
}

fn before() -> Value {
    let metadata = json!({
        "name": "unpacked",
        "namespace": "olm",
        "labels": {"kept": "yes"},
        "annotations": {"old": "x"},
    });
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"old": "x"}})
}

/// Reads the ConfigMap back as OLM does.
#[track_caller]
fn assert_is_what_olm_expects(configmap: &Value) {
    let mut annotations =
        json!({"olm.sourceImage": "r.example/etcd:v1", "olm.contentEncoding": "gzip+base64"});
    let six = [
        ("package", "etcd"),
        ("channels", "stable"),
        ("channel.default", ""),
        ("manifests", ""),
        ("metadata", ""),
        ("mediatype", ""),
    ];
    for (key, value) in &six {
        annotations[format!("operators.operatorframework.io.bundle.{key}.v1")] = json!(value);
    }
    assert_eq!(configmap["metadata"]["annotations"], annotations);
    assert_eq!(
        (&configmap["metadata"]["labels"], &configmap["data"]),
        (&json!({"kept": "yes"}), &Value::Null)
    );
    assert_eq!(
        configmap["binaryData"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["etcd-csv.json"]
    );
    let text = BASE64_STANDARD
        .decode(configmap["binaryData"]["etcd-csv.json"].as_str().unwrap())
        .unwrap();
    let gzipped = BASE64_STANDARD.decode(text).unwrap();
    assert_eq!(
        std::io::read_to_string(flate2::read::GzDecoder::new(&gzipped[..])).unwrap(),
        bundle_files()[0].1
    );
}

fn as_the_unpack_job(user: &User, kubeconfig: &str) -> Outcome {
    let mut command = user.upstream(&format!("{EXTRACT} -z -k overridden"));
    Outcome::of(
        command
            .env("KUBECONFIG", kubeconfig)
            .env("CONTAINER_IMAGE", "r.example/etcd:v1"),
    )
}

#[test]
fn a_bundle_replaces_the_content_of_the_configmap() {
    let user = author();
    let api = Mock::start(|_| Reply::new(200, before().to_string()));
    let written = || serde_json::from_slice::<Value>(&api.requests().pop().unwrap().body).unwrap();
    let saved_on_windows =
        format!("\u{feff}# A comment\n---\n{}", bundle_files()[1].1).replace('\n', "\r\n");
    user.uses_cluster(api.address)
        .home
        .write("bundle/metadata/annotations.yaml", saved_on_windows);
    as_the_unpack_job(&user, ".kube/config").succeeds();
    assert_is_what_olm_expects(&written());

    run(&user, &format!("{EXTRACT} -k .kube/config")).succeeds();
    assert_eq!(
        written()["data"],
        json!({"etcd-csv.json": bundle_files()[0].1})
    );
    assert_eq!(
        api.count("PUT", "/api/v1/namespaces/olm/configmaps/unpacked"),
        2
    );
}

#[test]
fn a_bundle_that_cannot_be_stored_changes_nothing() {
    let api = Mock::start(|_| Reply::new(200, before().to_string()));
    let cases: [(&str, &[u8], &str); 4] = [
        ("manifests/sub/file", b"", "it is not a file"),
        (
            "manifests/large",
            &[b'a'; 1000],
            "over the limit of 1000 bytes",
        ),
        ("manifests/binary", &[0xff], "not UTF-8"),
        (
            "metadata/annotations.yaml",
            b"annotations: [",
            "not valid YAML",
        ),
    ];
    for (name, content, words) in cases {
        let user = author();
        user.uses_cluster(api.address)
            .home
            .write(&format!("bundle/{name}"), content);
        run(&user, &format!("{EXTRACT} -k .kube/config -l 1000"))
            .fails_with(&[name.trim_end_matches("/file"), words]);
    }
    run(&User::new(), EXTRACT).fails_with(&["cannot list bundle/manifests"]);
    assert_eq!(api.count("PUT", ""), 0);
}

#[tokio::test]
#[ignore = "needs kube-apiserver"]
async fn the_unpack_job_works_with_the_role_that_olm_gives_it() {
    let user = author();
    let unpacker = account(&user, "unpacker", "create,get,update", "unpacked").await;
    as_the_unpack_job(&user, &unpacker).fails_with(&["no ConfigMap unpacked"]);
    apply(&before());
    as_the_unpack_job(&user, &unpacker).succeeds();
    assert_is_what_olm_expects(&kubectl("-n olm get configmap unpacked -o json").json());
}
