//! `path`, `resolve` and `opshelf.v1` from outside. OLM's rules themselves are tested in
//! `src/plan`.

mod rpc;
mod saved_state;
mod state;

use serde_json::{Value, json};

use crate::curate::{api, column, give};
use crate::support::{Folder, package, package_with, run};

/// The documents, with one more property on a bundle.
fn with(mut documents: Vec<Value>, bundle: &str, kind: &str, value: Value) -> Vec<Value> {
    give(&mut documents, bundle, kind, value);
    documents
}

fn bundles(answer: &Value, list: &str) -> Vec<String> {
    column(&answer[list], "bundle")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_path_has_its_json_and_its_exit_code() {
    let stable = "1.0.0; 1.1.0 replaces 1.0.0 skipRange <1.1.0; 1.2.0 replaces 1.1.0";
    let catalog = Folder::of(&package_with(
        "etcd",
        &[("stable", stable), ("next", "2.0.0")],
    ));
    let path = |more: &[&str]| {
        run(&[
            &[
                "path",
                catalog.arg(),
                "etcd",
                "--from",
                "0.9.0",
                "-o",
                "json",
            ],
            more,
        ]
        .concat())
    };
    let answer = path(&[]).succeeds().json();
    assert_eq!(
        (&answer["reachesHead"], &answer["outcome"]),
        (&json!(true), &json!("reachesHead"))
    );
    let crds = json!({"verdict": "unknown", "findings": []});
    let first = json!({"bundle": "etcd.v1.1.0", "version": "1.1.0", "channel": "stable", "via": "skipRange", "crds": crds, "notes": []});
    assert_eq!(
        (&answer["steps"][0], &answer["steps"][1]["via"]),
        (&first, &json!("replaces"))
    );
    assert_eq!(
        path(&["--channel", "next"]).fails_with(&[]).json()["outcome"],
        "stuck"
    );
    assert_eq!(
        bundles(
            &path(&["--olm-v1", "--version-range", "~1.1"])
                .succeeds()
                .json(),
            "steps"
        ),
        ["etcd.v1.1.0"]
    );

    path(&["--channel", "nxet"]).fails_with(&["did you mean `next`?"]);
    path(&["--kube-version", "new"]).fails_with(&["`new` is not a version of Kubernetes"]);
    path(&["--olm-v1", "--version-range", "1 - 2"]).fails_with(&["not a version range"]);
    assert_eq!(path(&["--version-range", "1"]).code, Some(2));
    run(&["path", catalog.arg(), "ectd", "--from", "1.0.0"]).fails_with(&["did you mean `etcd`?"]);
}

#[test]
fn the_limits_of_a_bundle_come_from_its_metadata() {
    let mut documents = with(
        package("etcd", "1.0.0"),
        "etcd.v1.0.0",
        "olm.maxOpenShiftVersion",
        json!("4.17"),
    );
    documents[2]["properties"][1]["value"]["minKubeVersion"] = "1.31.0".into();
    let catalog = Folder::of(&documents);
    let cluster = ["--kube-version", "1.30", "--openshift-version", "4.17"];
    let text = run(&[
        &["resolve", catalog.arg(), "--subscribe", "etcd"],
        &cluster[..],
    ]
    .concat())
    .succeeds()
    .stdout;
    assert!(
        text.contains("`1.31.0` is above the cluster's 1.30.0") && text.contains("upgrade to 4.18"),
        "{text}"
    );
}

#[test]
fn providers_and_labels_are_found_in_the_snapshot() {
    let label = json!({"label": "fips"});
    let app = with(
        package("app", "1.0.0"),
        "app.v1.0.0",
        "olm.gvk.required",
        api("Widget"),
    );
    let catalog = Folder::of(
        &[
            with(app, "app.v1.0.0", "olm.label.required", label.clone()),
            with(
                package("base", "1.0.0; 2.0.0 replaces 1.0.0"),
                "base.v1.0.0",
                "olm.gvk",
                api("Widget"),
            ),
            with(
                package("crypto", "1.0.0"),
                "crypto.v1.0.0",
                "olm.label",
                label,
            ),
        ]
        .concat(),
    );
    let answer = run(&["resolve", catalog.arg(), "--subscribe", "app", "-o", "json"])
        .succeeds()
        .json();
    assert_eq!(
        bundles(&answer, "install"),
        ["app.v1.0.0", "base.v1.0.0", "crypto.v1.0.0"]
    );
    let base = &answer["install"][1];
    assert_eq!(
        (&base["package"], &base["channel"]),
        (&json!("base"), &json!("stable"))
    );
    assert_eq!(
        base["reason"],
        "`app.v1.0.0` needs API `example.com/v1 Widget`"
    );
    assert_eq!(answer["heldBack"][0]["head"], "base.v2.0.0");
}

#[test]
fn a_catalog_that_cannot_be_served_can_still_be_asked() {
    let catalog = Folder::of(&[package("etcd", "1.0.0; 2.0.0"), package("fine", "1.0.0")].concat());
    run(&["resolve", catalog.arg(), "--subscribe", "fine"]).succeeds();
    let answer = run(&[
        "resolve",
        catalog.arg(),
        "--subscribe",
        "etcd",
        "-o",
        "json",
    ])
    .fails_with(&[])
    .json();
    assert_eq!(
        (&answer["satisfiable"], &answer["failure"]["reason"]),
        (&json!(false), &json!("ErrorPreventedResolution"))
    );
}

#[test]
fn catalog_text_cannot_steer_the_terminal() {
    let documents = package_with("etcd", &[("a\u{1b}[2J", "1.0.0; 2.0.0 replaces 1.0.0")]);
    let catalog = Folder::of(&with(
        documents,
        "etcd.v2.0.0",
        "olm.label.required",
        json!({"label": "\u{1b}[2J"}),
    ));
    for command in [
        &["resolve", catalog.arg(), "--subscribe", "etcd"][..],
        &["path", catalog.arg(), "etcd", "--from", "1"],
    ] {
        let text = run(command).succeeds().stdout;
        assert!(
            text.contains("\\u{1b}") && !text.contains('\u{1b}'),
            "{text}"
        );
    }
}

#[test]
fn malformed_arguments_are_usage_errors() {
    let cases: [&[&str]; 5] = [
        &["x"],
        &["--subscribe", "a"],
        &["x", "--subscribe", "a/"],
        &["x", "--subscribe", "@b"],
        &["--catalog", "x", "--subscribe", "a"],
    ];
    for arguments in cases {
        assert_eq!(
            run(&[&["resolve"], arguments].concat()).code,
            Some(2),
            "{arguments:?}"
        );
    }
}
