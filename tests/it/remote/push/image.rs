//! What a pushed image holds, and what its digest depends on.

use serde_json::{Value, json};

use super::{archive, author, json_blob, layers, push, pushed};
use crate::remote::fixtures::{User, configmap, csv};
use crate::remote::images::{CONFIGS, digest};
use crate::support::{bulky_package, package, yaml};

#[test]
fn the_image_holds_only_the_catalog_and_its_label() {
    let user = author(&["a"]);
    let manifest = json_blob(&user, &pushed(&user, "catalog --to oci:image"));
    let [layer] = layers(&manifest) else {
        panic!("{manifest}");
    };
    let archive = archive(&user, layer);
    let configuration = json_blob(&user, &manifest["config"]["digest"]);
    assert_eq!(
        configuration["config"],
        json!({"Labels": {CONFIGS.0: CONFIGS.1}})
    );
    assert_eq!(
        configuration["rootfs"]["diff_ids"],
        json!([digest(&archive)])
    );

    let mut entries = Vec::new();
    for entry in tar::Archive::new(&archive[..]).entries().unwrap() {
        let header = entry.unwrap().header().clone();
        entries.push(format!(
            "{} {:o}",
            header.path().unwrap().display(),
            header.mode().unwrap()
        ));
    }
    assert_eq!(
        entries,
        [
            "configs/ 755",
            "configs/a/ 755",
            "configs/a/catalog.json 644"
        ]
    );
    let rendered = |source| user.run(&["render", source]).succeeds().stdout;
    assert_eq!(rendered("image"), rendered("catalog"));
}

/// If this digest changes, every registry and node must take every catalog again. So change it only
/// on purpose, as for a new compressor.
#[test]
fn the_same_content_gives_the_same_digest_from_any_source_on_any_machine() {
    let user = author(&["a", "b"]);
    let mut documents = [package("a", "1.0.0"), package("b", "1.0.0")].concat();
    documents.reverse();
    user.home.write("one.yaml", yaml(&documents));
    user.run(&["build", "catalog", "--to", "catalog.db"])
        .succeeds();
    let expected = "sha256:2e5a5ec7a37fe5e98ddb6abafd9140718c4172251f7d19b0c786a828409639f8";
    for source in ["catalog", "one.yaml", "catalog.db", "image"] {
        assert_eq!(
            pushed(&user, &format!("{source} --to oci:image")),
            expected,
            "{source}"
        );
    }
}

#[test]
fn a_new_release_or_package_changes_one_of_at_most_64_layers() {
    let user = User::new();
    for name in (0..200).map(|number| format!("p{number}")) {
        user.home
            .write_json(&format!("catalog/{name}.json"), &package(&name, "1.0.0"));
    }
    let push_layers = || -> Vec<Value> {
        layers(&json_blob(&user, &pushed(&user, "catalog --to oci:image"))).to_vec()
    };
    let mut before = push_layers();
    assert!((50..=64).contains(&before.len()), "{}", before.len());

    for name in ["p7", "another"] {
        let documents = package(name, "1.0.0; 1.1.0 replaces 1.0.0");
        user.home
            .write_json(&format!("catalog/{name}.json"), &documents);
        let after = push_layers();
        assert_eq!(
            after.iter().filter(|layer| !before.contains(layer)).count(),
            1
        );
        before = after;
    }
}

#[test]
fn a_release_of_a_large_package_changes_two_small_layers() {
    let user = User::new();
    let push_layers = |bundles| -> Vec<Value> {
        user.home
            .write_json("catalog/a.json", &bulky_package("a", bundles, "mark"));
        layers(&json_blob(&user, &pushed(&user, "catalog --to oci:image"))).to_vec()
    };
    let before = push_layers(220);
    let mut changed = push_layers(221);
    changed.retain(|layer| !before.contains(layer));
    assert_eq!(changed.len(), 2);
    assert!(
        changed
            .iter()
            .all(|layer| archive(&user, layer).len() < 300_000)
    );
    let rendered = |source| user.run(&["render", source]).succeeds().stdout;
    assert!(rendered("image") == rendered("catalog"));
}

#[test]
fn a_long_package_name_and_a_document_of_no_package_arrive() {
    let name = "long".repeat(15);
    let user = author(&[&name]);
    user.home.write_json(
        "catalog/note.json",
        &[json!({"schema": "example.com.note"})],
    );
    pushed(&user, "catalog --to oci:image");
    let rendered = user.run(&["render", "image"]).succeeds().stdout;
    assert!(rendered.contains(&name) && rendered.contains("example.com.note"));
}

#[test]
fn an_invalid_or_empty_catalog_is_not_pushed() {
    let user = author(&["a"]);
    user.home
        .write_json("catalog/b.json", &package("b", "1.0.0; 2.0.0"));
    push(&user, "catalog --to oci:image").fails_with(&["catalog/b.json", "heads"]);
    push(&user, "catalog/b.json --permissive --to oci:image").fails_with(&["has no package"]);
    assert!(!user.home.join("image").exists());

    pushed(&user, "catalog --permissive --to oci:image");
    assert_eq!(user.packages(&["image"]), "a");
}

#[test]
fn a_legacy_source_is_pushed_only_if_it_is_valid_as_a_file_based_catalog() {
    let user = User::new();
    let mut legacy = configmap("a");
    user.home.write("no-versions.json", legacy.to_string());
    let csvs = json!([
        csv("a-a", json!({"version": "1.0.0"})),
        csv("a-b", json!({"version": "2.0.0", "replaces": "a-a"})),
    ]);
    legacy["data"]["clusterServiceVersions"] = csvs.to_string().into();
    user.home.write("versions.json", legacy.to_string());

    user.run(&["validate", "no-versions.json"]).succeeds();
    push(&user, "no-versions.json --to oci:image").fails_with(&["file-based", "opshelf render"]);
    pushed(&user, "versions.json --to oci:image");
    user.run(&["validate", "image"]).succeeds();
}

#[test]
fn a_slip_in_the_destination_is_refused_and_no_login_is_repeated() {
    let user = author(&["a"]);
    let pinned = format!("127.0.0.1:1/catalog@{}", digest(b""));
    for (to, words) in [
        ("out", "HOST/REPOSITORY:TAG"),
        ("127.0.0.1:1/catalog", "HOST/REPOSITORY:TAG"),
        ("me:hunter2@127.0.0.1:1/catalog:v1", "HOST/REPOSITORY:TAG"),
        (
            "docker://me:hunter2@127.0.0.1:1/catalog:v1",
            "HOST/REPOSITORY:TAG",
        ),
        ("oci:", "oci:FOLDER"),
        ("oci:image:-a", "cannot name an image"),
        (&pinned, "give a tag"),
    ] {
        let outcome = push(&user, &format!("catalog --to {to}")).fails_with(&[words]);
        assert!(!outcome.stderr.contains("hunter2"));
    }
}
