use serde_json::{Value, json};

use super::filter_state::{extension, state_file};
use crate::status::cluster::{csv, installed, merged};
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

#[test]
fn the_images_of_releases_that_run_are_left_out() {
    let catalog = Folder::of(
        &[
            using("a", &["q.io/a:1", "q.io/operand:1"]),
            using("b", &["q.io/b:1", "q.io/shared:1"]),
        ]
        .concat(),
    );
    let left = |objects: &[Value]| {
        let (_folder, state) = state_file(objects);
        let outcome = run(&["images", catalog.arg(), "--state", &state]).succeeds();
        outcome.stdout.replace("q.io/", "").replace(":1\n", " ")
    };
    let with_csv = |patch| left(&[installed("a", "1.0.0"), merged(csv("a", "1.0.0"), patch)]);
    assert_eq!(with_csv(json!({})), "b shared ");
    assert_eq!(
        with_csv(json!({"status": {"phase": "Installing"}})),
        "a b operand shared "
    );
    // This CSV is another build than the catalog's, so only what it names itself is there.
    let other_build = json!({"spec": {"relatedImages": [{"image": "q.io/shared:1"}]}});
    assert_eq!(with_csv(other_build), "a b operand ");
    assert_eq!(left(&[extension("b", "1.0.0", json!({}))]), "a operand ");
}

#[test]
fn mirror_sets_cover_every_repository_and_replace_only_their_own_files() {
    const BY_DIGEST: &str = "image-digest-mirror-set.yaml";
    const BY_TAG: &str = "image-tag-mirror-set.yaml";
    let a = pinned("quay.io/x/a", "1");
    let catalog = Folder::of(&using("a", &[&a, &pinned("quay.io/x/a", "2"), "busybox"]));
    let folder = Folder::new();
    let write = |catalog: &Folder| {
        let flags = ["--mirror", "m.example.com/olm", "--manifests", folder.arg()];
        run(&[
            &["images", catalog.arg(), "--since", catalog.arg()],
            &flags[..],
        ]
        .concat())
    };
    let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();

    assert_eq!(write(&catalog).succeeds().stdout, "");
    let by_digest = read(BY_DIGEST);
    assert!(by_digest.contains("config.openshift.io/v1\nkind: ImageDigestMirrorSet\n"));
    assert!(by_digest.ends_with(
        r#"
  imageDigestMirrors:
  - source: "quay.io/x/a"
    mirrors:
    - "m.example.com/olm/x/a"
"#
    ));
    assert!(read(BY_TAG).ends_with(
        r#"
  imageTagMirrors:
  - source: "docker.io/library/busybox"
    mirrors:
    - "m.example.com/olm/library/busybox"
"#
    ));

    let other = Folder::of(&using("b", &[&pinned("quay.io/x/b", "3")]));
    write(&other).succeeds();
    assert_eq!(folder.names(), [BY_DIGEST]);
    let name = |yaml: &str| yaml.lines().nth(4).unwrap().to_owned();
    assert!(name(&by_digest).starts_with("  name: opshelf-"));
    assert_ne!(name(&by_digest), name(&read(BY_DIGEST)));

    let edited = read(BY_DIGEST) + "    mirrorSourcePolicy: NeverContactSource\n";
    folder.write(BY_DIGEST, &edited);
    write(&catalog).fails_with(&["will not replace", BY_DIGEST]);
    assert_eq!(folder.names(), [BY_DIGEST]);
    assert_eq!(read(BY_DIGEST), edited);

    write(&Folder::of(&using("c", &["my_host.example/c:v1"]))).fails_with(&["has a `_`"]);
}

#[test]
fn mirror_sets_are_not_written_into_the_catalog() {
    let catalog = Folder::of(&using("a", &["busybox"]));
    let manifests = format!("--manifests={}/manifests", catalog.arg());
    run(&[
        "images",
        catalog.arg(),
        "--mirror=m.example.com",
        &manifests,
    ])
    .fails_with(&["is inside the catalog"]);
    assert!(!catalog.join("manifests").exists());
}
