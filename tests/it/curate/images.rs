use serde_json::{Value, json};

use crate::support::{Folder, package, run};

fn pinned(name: &str, digit: &str) -> String {
    format!("{name}@sha256:{}", digit.repeat(64))
}

/// A package of one bundle, whose image is the first; all are related images.
fn using(name: &str, images: &[&str]) -> Vec<Value> {
    let mut documents = package(name, "1.0.0");
    documents[2]["image"] = images[0].into();
    documents[2]["relatedImages"] = images.iter().map(|image| json!({"image": image})).collect();
    documents
}

#[test]
fn each_image_is_listed_once_and_digests_need_no_warning() {
    let a = pinned("quay.io/x/a", "1");
    let b = pinned("quay.io/x/b", "2");
    let proxy = pinned("quay.io/x/proxy", "3");
    let catalog = Folder::of(&[using("a", &[&a, &proxy, ""]), using("b", &[&b, &proxy])].concat());
    let outcome = run(&["images", catalog.arg()]).succeeds();
    assert_eq!(
        (outcome.stdout, outcome.stderr),
        (format!("{a}\n{b}\n{proxy}\n"), String::new())
    );
    let images = &run(&["images", catalog.arg(), "-o", "json"]).json()["images"];
    assert_eq!(images[0]["isBundle"], true);
    assert_eq!(
        images[2],
        json!({"image": proxy, "isBundle": false, "hasDigest": true, "packages": ["a", "b"]})
    );

    assert_eq!(
        run(&["images", catalog.arg(), "--package", "b"]).stdout,
        format!("{b}\n{proxy}\n")
    );
    run(&["images", catalog.arg(), "--package", "c"]).fails_with(&["no package `c`"]);
    let old = Folder::of(&using("a", &[&a, &proxy]));
    assert_eq!(
        run(&["images", catalog.arg(), "--since", old.arg()])
            .succeeds()
            .stdout,
        format!("{b}\n")
    );
    assert_eq!(
        run(&["images", old.arg(), "--since", catalog.arg()])
            .succeeds()
            .stdout,
        ""
    );
}

#[test]
fn a_mapping_gives_every_copy_a_tag_and_warns_of_tags() {
    let catalog = Folder::of(&using(
        "a",
        &[
            &pinned("quay.io/x/a:v1", "1"),
            "busybox",
            "localhost:5000/x/b:v2",
        ],
    ));
    let outcome = run(&[
        "images",
        catalog.arg(),
        "--mirror",
        "mirror.example.com/olm/",
    ])
    .succeeds();
    let lines = [
        "docker.io/library/busybox:latest=mirror.example.com/olm/library/busybox:latest",
        "localhost:5000/x/b:v2=mirror.example.com/olm/x/b:v2",
        &format!(
            "{}=mirror.example.com/olm/x/a:{}",
            pinned("quay.io/x/a", "1"),
            "1".repeat(64)
        ),
    ];
    assert_eq!(outcome.stdout.lines().collect::<Vec<_>>(), lines);
    assert!(
        outcome.stderr.contains("2 of 3 images are named by tag"),
        "{outcome:?}"
    );
    for mirror in [
        "olm",
        "https://mirror.example.com",
        "mirror.example.com/olm:v1",
    ] {
        assert_eq!(
            run(&["images", catalog.arg(), "--mirror", mirror]).code,
            Some(2),
            "{mirror}"
        );
    }
}

#[test]
fn two_images_are_never_mapped_to_one_tag() {
    let catalog = Folder::of(&using("a", &["quay.io/x/a:v1", "localhost:5000/x/a:v1"]));
    run(&["images", catalog.arg(), "--mirror", "m.example.com"])
        .fails_with(&["both be copied", "{host}"]);
    let mapping = run(&["images", catalog.arg(), "--mirror", "m.example.com/{host}"])
        .succeeds()
        .stdout;
    assert!(
        mapping.contains("=m.example.com/localhost-5000/x/a:v1\n"),
        "{mapping}"
    );
}

#[test]
fn text_that_is_no_image_cannot_forge_a_line() {
    let catalog = Folder::of(&using("a", &["quay.io/x/a:v1", "x\nquay.io/forged:v1"]));
    let outcome = run(&["images", catalog.arg()]).fails_with(&["is left out", "`a`"]);
    assert_eq!(outcome.stdout, "quay.io/x/a:v1\n");
}
