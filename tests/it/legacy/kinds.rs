use super::*;
use crate::support::package;

#[test]
fn a_folder_that_opm_would_serve_is_file_based_whatever_its_names() {
    let folder = Folder::new();
    for (file, name) in [
        ("manifests/csv.yaml", "a"),
        ("metadata/annotations.yaml", "b"),
        ("clusterServiceVersions", "c"),
    ] {
        folder.write(file, yaml(&package(name, "1.0.0")));
    }
    assert_eq!(of_schema(&render(&[folder.arg()]), "olm.package").len(), 3);
}

#[test]
fn sources_of_different_kinds_merge_but_one_folder_holds_one_kind() {
    let (bundles, manifests, catalog) = (
        Folder::new(),
        Folder::new(),
        Folder::of(&package("c", "1.0.0")),
    );
    write_bundle(&bundles, &csv("a", "1.0.0"), "stable");
    write_manifests(&manifests, "b", "1.0.0");
    assert_eq!(
        of_schema(
            &render(&[bundles.arg(), manifests.arg(), catalog.arg()]),
            "olm.package"
        )
        .len(),
        3
    );
    assert!(codes(&[manifests.arg(), manifests.arg()]).contains(&"duplicate-package".to_owned()));

    write_manifests(&catalog, "d", "1.0.0");
    for folder in [
        bundles.write_json("z.json", &package("z", "1.0.0")),
        manifests.write_json("z.json", &package("z", "1.0.0")),
        &catalog,
    ] {
        run(&["validate", folder.arg()]).fails_with(&["give each kind as a SOURCE of its own"]);
    }
}

#[test]
fn half_a_source_says_what_is_missing() {
    let folder = Folder::new();
    folder.write("manifests/csv.yaml", yaml(&[csv("a", "1.0.0")]));
    run(&["validate", folder.arg()]).fails_with(&["unknown-source", "metadata/annotations.yaml"]);
    run(&[
        "validate",
        folder.join("manifests/csv.yaml").to_str().unwrap(),
    ])
    .fails_with(&["give the bundle's folder"]);
    let folder = Folder::new();
    write_manifests(&folder, "a", "1.0.0");
    run(&[
        "validate",
        folder
            .write("a/package.yaml", "packageName: a\nchannels: [")
            .arg(),
    ])
    .fails_with(&["package.yaml:2"]);
}
