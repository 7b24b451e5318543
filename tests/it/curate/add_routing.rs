//! Where `opshelf add` puts a release: by its release config, by name, and in several catalogs.

use std::fs;

use serde_json::json;

use super::add::bundle_of;
use super::{channels, files};
use crate::support::{Folder, Outcome, opshelf, package, package_with, run};

const IMAGE: &str = "--image=registry.example.com/a:v2.0.0";

/// Makes a folder with a catalog of each name, and release 2.0.0 of their package in `a/2.0.0`.
fn repository(catalogs: &[&str], openshift_versions: Option<&str>) -> Folder {
    let root = Folder::new();
    for name in catalogs {
        root.write_json(&format!("{name}/catalog.json"), &package("a", "1.0.0"));
    }
    let bundle = bundle_of("a", "2.0.0", "stable", json!({"skips": ["a.v0.1.0"]}));
    for (path, bytes) in files(bundle.path()) {
        let name = path.strip_prefix(bundle.path()).unwrap().display();
        let mut text = String::from_utf8(bytes).unwrap();
        if let Some(versions) = openshift_versions {
            let annotation =
                format!("annotations: {{com.redhat.openshift.versions: '{versions}', ");
            text = text.replace("annotations: {", &annotation);
        }
        root.write(&format!("a/2.0.0/{name}"), text);
    }
    root
}

fn add_in(root: &Folder, args: &[&str]) -> Outcome {
    let mut command = opshelf(&["add", "a/2.0.0", IMAGE]);
    Outcome::of(command.args(args).current_dir(root.path()))
}

fn channels_in(root: &Folder, catalog: &str) -> Vec<String> {
    channels(root.join(catalog).to_str().unwrap(), "a")
}

#[test]
fn the_release_config_gives_each_channel_its_edges_and_flags_come_first() {
    let config = "catalog_templates:\n\
        - {template_name: basic.yaml, channels: [stable], replaces: a.v1.0.0, skipRange: <1.0.0}\n\
        - {template_name: basic.yaml, channels: [4.10], skips: [a.v1.0.0]}\n";
    let root = repository(&["one", "two"], None);
    root.write("a/2.0.0/release-config.yaml", config);
    let outcome = add_in(&root, &["--to=one"]).succeeds();
    assert!(outcome.stderr.contains("release-config.yaml"));
    assert_eq!(
        channels_in(&root, "one"),
        [
            "stable: 1.0.0; 2.0.0 replaces 1.0.0 skipRange <1.0.0",
            "4.10: 2.0.0 skips 1.0.0"
        ]
    );
    add_in(
        &root,
        &["--to=two", "--channel=stable", "--skip-range=<2.0.0"],
    )
    .succeeds();
    assert_eq!(
        channels_in(&root, "two"),
        ["stable: 1.0.0; 2.0.0 replaces 1.0.0 skipRange <2.0.0"]
    );
    let again = add_in(&root, &["--to=two", "--channel=stable", "--skip-range="]).succeeds();
    assert!(again.stderr.contains("keeps its upgrade edges"));
}

#[test]
fn ci_yaml_tells_which_template_a_catalog_is_rendered_from() {
    let root = repository(&["v4.16", "v4.17", "v4.18", "v4.19", "plain"], None);
    root.write(
        "a/2.0.0/release-config.yaml",
        "catalog_templates:\n\
         - {template_name: old.yaml, channels: [stable], replaces: a.v1.0.0}\n\
         - {template_name: new.yaml, channels: [fast]}\n\
         - {template_name: semver.yaml, channels: [Fast]}\n",
    );
    root.write(
        "a/ci.yaml",
        "updateGraph: semver-mode\nfbc:\n  catalog_mapping:\n  \
         - {template_name: old.yaml, catalog_names: [v4.16], type: olm.template.basic}\n  \
         - {template_name: new.yaml, catalog_names: [v4.17], type: olm.template.basic}\n  \
         - {template_name: semver.yaml, catalog_names: [v4.19], type: olm.semver}\n",
    );
    let before = files(root.path());
    add_in(&root, &["--to=plain"]).fails_with(&["`new.yaml`", "--channel"]);
    add_in(&root, &["--to=v4.18"]).fails_with(&["does not release it there"]);
    std::os::unix::fs::symlink("v4.18", root.join("linked")).unwrap();
    add_in(&root, &["--to=linked"]).fails_with(&["does not release it there"]);
    std::fs::remove_file(root.join("linked")).unwrap();
    add_in(&root, &["--to=v4.16", "--to=v4.19"]).fails_with(&["semver template `semver.yaml`"]);
    assert_eq!(files(root.path()), before);

    add_in(&root, &["--to=v4.16", "--to=v4.17", "--to=v4.18"]).succeeds();
    assert_eq!(
        channels_in(&root, "v4.16"),
        ["stable: 1.0.0; 2.0.0 replaces 1.0.0"]
    );
    assert_eq!(
        channels_in(&root, "v4.17"),
        ["stable: 1.0.0", "fast: 2.0.0"]
    );
    assert_eq!(channels_in(&root, "v4.18"), ["stable: 1.0.0"]);
}

#[test]
fn a_tier_does_not_become_a_channel_of_a_catalog_that_a_semver_template_gave() {
    let root = repository(&[], None);
    root.write_json("c/a.json", &package_with("a", &[("stable-v1", "1.0.0")]));
    root.write(
        "a/2.0.0/release-config.yaml",
        "catalog_templates: [{template_name: s.yaml, channels: [Stable]}]\n",
    );
    add_in(&root, &["--to=c"]).fails_with(&["semver template `s.yaml`"]);
}

#[test]
fn a_fault_in_the_release_config_is_named_with_its_line() {
    let start = "catalog_templates:\n- template_name: basic.yaml\n";
    for (config, words) in [
        (
            format!("{start}  channels: [a]\n  replace: a.v1.0.0\n"),
            ["yaml:4", "no key `replace`"],
        ),
        (
            format!("{start}  channels: stable\n"),
            ["yaml:3", "not a list"],
        ),
        (start.to_owned(), ["yaml:2", "some `channels`"]),
        ("# Later.\n".to_owned(), ["release-config.yaml", "is empty"]),
    ] {
        let root = repository(&["c"], None);
        root.write("a/2.0.0/release-config.yaml", config);
        add_in(&root, &["--to=c"]).fails_with(&words);
    }
}

#[test]
fn of_several_catalogs_a_bundle_joins_those_of_its_openshift_versions() {
    let names = ["v4.9", "index-v4.10", "v4.11/a", "next"];
    let to = [
        "--to=v4.9",
        "--to=index-v4.10",
        "--to=v4.11/a",
        "--to=4.12=next",
    ];
    for (versions, expected) in [
        (None, [true; 4]),
        (Some("v4.10"), [false, true, true, true]),
        (Some("=v4.10"), [false, true, false, false]),
        (Some("v4.9-v4.11"), [true, true, true, false]),
    ] {
        let root = repository(&names, versions);
        add_in(&root, &to).succeeds();
        let has_release = names.map(|name| channels_in(&root, name)[0].contains("2.0.0"));
        assert_eq!(has_release, expected, "{versions:?}");
    }
}

#[test]
fn with_several_catalogs_one_fault_leaves_all_alone() {
    let root = repository(&["v4.9", "v4.10", "next"], Some("=v4.9"));
    root.write_json(
        "v4.11/catalog.json",
        &package("a", "1.0.0; 1.1.0 replaces 1.0.0"),
    );
    let before = files(root.path());
    add_in(&root, &["--to=v4.9", "--to=next"]).fails_with(&["next", "4.18=PATH"]);
    add_in(&root, &["--to=v4.10", "--to=v4.11"])
        .fails_with(&["does not belong in any destination"]);
    add_in(
        &root,
        &["--to=4.9=next", "--to=4.9=v4.11", "--replaces=a.v1.0.0"],
    )
    .fails_with(&["in v4.11", "2 heads"]);
    assert_eq!(files(root.path()), before);

    let alone = add_in(&root, &["--to=v4.10", "--to=./v4.10"]).succeeds();
    assert!(alone.stderr.contains("although it is for OpenShift 4.10"));
    let misspelt = repository(&["v4.9", "v4.10"], Some(">=4.9"));
    add_in(&misspelt, &["--to=v4.9", "--to=v4.10"]).fails_with(&["`>=4.9`"]);
}

#[test]
fn a_bundle_of_the_catalog_is_promoted_by_its_name() {
    let fast = "1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0 skipRange <1.0.0";
    let catalog = Folder::of(&package_with("a", &[("stable", "1.0.0"), ("fast", fast)]));
    let promote =
        |name, args: &[&str]| run(&[&["add", name, "--to", catalog.arg()], args].concat());
    promote("a.v3.0.0", &[]).fails_with(&["give --channel"]);
    promote("a.v3.0.1", &["--channel=stable"]).fails_with(&["no such file", "`a.v3.0.0`"]);

    promote("a.v3.0.0", &["--channel=stable"]).succeeds();
    let head = "3.0.0 replaces 1.0.0 skips 2.0.0 skipRange <1.0.0";
    assert_eq!(
        channels(catalog.arg(), "a")[0],
        format!("stable: 1.0.0; {head}")
    );
    let once = fs::read(catalog.join("catalog.json")).unwrap();
    promote("a.v3.0.0", &["--channel=stable"]).succeeds();
    assert_eq!(fs::read(catalog.join("catalog.json")).unwrap(), once);

    promote("a.v3.0.0", &["--default-channel=fast"]).succeeds();
    assert_eq!(channels(catalog.arg(), "a")[0], format!("fast: {fast}"));
}

#[test]
fn a_promoted_release_whose_edges_would_fork_the_channel_is_placed_by_version() {
    let catalog = Folder::of(&package_with(
        "a",
        &[
            ("stable", "1.0.0; 3.0.0 replaces 1.0.0"),
            ("fast", "1.0.0; 2.0.0 replaces 1.0.0"),
        ],
    ));
    run(&["add", "a.v2.0.0", "--to", catalog.arg(), "--channel=stable"]).succeeds();
    assert_eq!(
        channels(catalog.arg(), "a")[0],
        "stable: 1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0"
    );
}

#[test]
fn a_withdrawn_release_that_is_added_again_stays_skipped() {
    let root = repository(&[], None);
    let withdrawn = package("a", "1.0.0; 3.0.0 replaces 1.0.0 skips 2.0.0");
    root.write_json("c/a.json", &withdrawn);
    let outcome = add_in(&root, &["--to=c", "--mode=semver"]).succeeds();
    assert!(outcome.stderr.contains("`a.v3.0.0` skips it"));
    assert_eq!(
        channels_in(&root, "c"),
        ["stable: 1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 1.0.0 skips 2.0.0"]
    );
}
