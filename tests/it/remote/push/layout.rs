//! Pushing into a folder that may hold other things.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{author, json_blob, layers, push, pushed};
use crate::remote::fixtures::catalog;
use crate::remote::images::{Image, layout};

#[test]
fn only_the_named_image_of_a_layout_is_replaced() {
    let user = author(&["a"]);
    let folder = layout(&[("theirs", &Image::of("x")), ("v1", &Image::of("y"))]);
    let index = || -> Value {
        serde_json::from_slice(&fs::read(folder.join("index.json")).unwrap()).unwrap()
    };
    let mut before = index();
    before["annotations"] = json!({"kept": "yes"});
    before["manifests"][0]["artifactType"] = "kept/too".into();
    folder.write("index.json", before.to_string());

    let [ours, theirs] = ["v1", "theirs"].map(|name| format!("oci:{}:{name}", folder.arg()));
    let result = push(&user, &format!("catalog --to {ours}"))
        .succeeds()
        .json();
    let after = index();
    assert_eq!(
        result,
        json!({"image": ours, "digest": after["manifests"][1]["digest"]})
    );
    assert_eq!(after["manifests"].as_array().unwrap().len(), 2);
    assert_eq!(after["manifests"][0], before["manifests"][0]);
    assert_eq!(after["annotations"], before["annotations"]);
    assert_eq!(
        [user.packages(&[&ours]), user.packages(&[&theirs])],
        ["a", "x"]
    );
    assert_eq!(folder.names(), ["blobs", "index.json", "oci-layout"]);
}

#[test]
fn pushes_at_the_same_time_lose_no_image() {
    let user = author(&["a", "b", "c", "d"]);
    let names = ["a", "b", "c", "d"];
    let children = names.map(|name| {
        let arguments = [
            "push",
            &format!("catalog/{name}.json"),
            "--to",
            &format!("oci:image:{name}"),
        ];
        let mut command = user.command(&arguments);
        command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    });
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    for name in names {
        assert_eq!(user.packages(&[&format!("oci:image:{name}")]), name);
    }
}

#[test]
fn a_folder_that_is_no_layout_is_left_alone() {
    let user = author(&["a"]);
    user.home.write("site/index.json", "mine");
    push(&user, "catalog --to oci:site").fails_with(&["neither an OCI layout nor empty"]);
    assert_eq!(user.home.join("site").read_dir().unwrap().count(), 1);
    assert_eq!(
        fs::read(user.home.join("site/index.json")).unwrap(),
        b"mine"
    );
}

#[test]
fn a_damaged_blob_fails_the_push_and_the_name_stays() {
    let user = author(&["a"]);
    let manifest = json_blob(&user, &pushed(&user, "catalog --to oci:image"));
    let name = layers(&manifest)[0]["digest"]
        .as_str()
        .unwrap()
        .replace(':', "/");
    let index = fs::read(user.home.join("image/index.json")).unwrap();
    user.home.write(&format!("image/blobs/{name}"), "cut short");
    user.home.write("catalog/b.json", catalog("b"));

    push(&user, "catalog --to oci:image").fails_with(&[&name, "remove it"]);
    assert_eq!(fs::read(user.home.join("image/index.json")).unwrap(), index);
}

#[test]
fn nothing_is_written_where_the_catalog_would_read_it() {
    let user = author(&["a"]);
    for to in [
        "oci:catalog/out",
        "127.0.0.1:1/a:v1 --manifests catalog/out",
    ] {
        push(&user, &format!("catalog --to {to}")).fails_with(&["inside the catalog"]);
    }
    user.home.write("catalog/.indexignore", "out/\n");
    let first = pushed(&user, "catalog --to oci:catalog/out");
    assert_eq!(pushed(&user, "catalog --to oci:catalog/out"), first);
}
