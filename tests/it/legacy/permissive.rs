use super::*;
use crate::support::{Server, package};

#[tokio::test]
async fn the_packages_that_load_are_served_and_the_rest_reported_on_every_start() {
    let (folder, cache) = (Folder::new(), Folder::new());
    folder.write_json(
        "all.json",
        &[package("good", "1.0.0"), package("heads", "1.0.0; 2.0.0")].concat(),
    );
    // What is left of this one is valid, and would be half a package.
    folder.write(
        "cut.yaml",
        yaml(&package("cut", "1.0.0")) + "---\nschema: olm.channel\npackage: cut\nentries: [",
    );
    for _ in 0..2 {
        let server = Server::start(&[folder.arg(), "--permissive", "--cache-dir", cache.arg()]);
        assert_eq!(
            (server.packages().await, server.bundles().await.len()),
            (vec!["good".to_owned()], 1)
        );
        for words in [
            "2 heads",
            "cut.yaml:",
            "package `cut` is left out",
            "package `heads` is left out",
        ] {
            assert!(server.log().contains(words), "{}", server.log());
        }
    }
    run(&[
        "serve",
        folder.arg(),
        "--host",
        "127.0.0.1",
        "-p",
        "0",
        "--cache-dir",
        cache.arg(),
    ])
    .fails_with(&["2 errors"]);
}

#[test]
fn as_in_opm_a_legacy_bundle_is_served_without_the_crd_that_it_lacks() {
    let folder = Folder::new();
    write_manifests(&folder, "a", "1.0.0");
    write_manifests(&folder, "b", "2.0.0 replaces 1.0.0");
    folder.write("a/1.0.0/csv.yaml", yaml(&[owning(csv("a", "1.0.0"))]));
    run(&["render", folder.arg()]).fails_with(&["2 errors"]);
    let names: Vec<_> = render(&[folder.arg(), "--permissive"])
        .iter()
        .map(|document| document["name"].clone())
        .collect();
    assert_eq!(names, ["a", "stable", "a.v1.0.0"]);
}

#[test]
fn a_source_that_cannot_be_read_at_all_still_fails() {
    let folder = Folder::new();
    for name in ["absent", "index.db"] {
        let path = folder.write("index.db", "text").join(name);
        run(&["render", "--permissive", path.to_str().unwrap()]).fails_with(&[name]);
    }
}

/// Lists the packages that are served from a catalog of `a` and `b`, with one more file.
fn packages_beside(name: &str, text: &str) -> Vec<Value> {
    let folder = Folder::new();
    folder.write("a.yaml", yaml(&package("a", "1.0.0")));
    folder.write("b.yaml", yaml(&package("b", "1.0.0")));
    folder.write(name, text);
    let documents = render(&[folder.arg(), "--permissive"]);
    let packages = of_schema(&documents, "olm.package");
    packages
        .iter()
        .map(|package| package["name"].clone())
        .collect()
}

#[test]
fn prose_in_a_broken_file_costs_no_package() {
    let readme = "# Notes\n\nSee the package: a\n\n* and: [more";
    assert_eq!(packages_beside("README.md", readme), ["a", "b"]);
    for text in [
        "schema: olm.channel\npackage: b\nnote: |\n  package: a\nentries: [",
        r#"{"schema": "olm.channel", "package": "b", "note": "needs package: a", "#,
    ] {
        assert_eq!(packages_beside("broken", text), ["a"], "{text}");
    }
}

#[test]
fn a_document_that_is_cut_before_it_names_its_package_still_costs_that_package() {
    let channel = "entries:\n- name: b.v1.0.0\n  repl";
    assert_eq!(packages_beside("fast.yaml", channel), ["a"]);
    let deprecations = "---\nentries:\n- message: 'Do not";
    let file = yaml(&package("b", "1.0.0")) + deprecations;
    assert_eq!(packages_beside("b.yaml", &file), ["a"]);
}

#[test]
fn a_file_that_is_cut_anywhere_in_a_document_never_gives_part_of_its_package() {
    let entries = json!([{"reference": {"schema": "olm.package"}, "message": "old"}]);
    let whole = yaml(&package("bee", "1.0.0"));
    let last = format!(r#"{{"entries":{entries},"package":"bee","schema":"olm.deprecations"}}"#);
    for length in 1..last.len() {
        let file = format!("{whole}---\n{}", &last[..length]);
        assert_eq!(packages_beside("bee.yaml", &file), ["a", "b"], "{file}");
    }
}
