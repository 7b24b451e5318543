//! `opshelf remove` on catalog folders.

use std::fs;

use serde_json::{Value, json};

use super::{api, channels, files, give, needs};
use crate::support::{Folder, Outcome, package, package_with, run, yaml};

const LINE: &str = "1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0";

fn remove(bundle: &str, catalog: &Folder, args: &[&str]) -> Outcome {
    run(&[&["remove", bundle, "--from", catalog.arg()], args].concat())
}

#[test]
fn the_successor_takes_over_every_edge() {
    let cases = [
        (LINE, "1.0.0; 3.0.0 replaces 1.0.0 skips 2.0.0"),
        ("2.0.0; 3.0.0 replaces 2.0.0", "3.0.0 skips 2.0.0"),
        (
            "1.0.0; 1.1.0; 2.0.0 replaces 1.0.0 skips 1.1.0; 3.0.0 replaces 2.0.0",
            "1.0.0; 1.1.0; 3.0.0 replaces 1.0.0 skips 1.1.0 skips 2.0.0",
        ),
        (
            "1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 1.0.0 skips 2.0.0",
            "1.0.0; 3.0.0 replaces 1.0.0 skips 2.0.0",
        ),
        (
            "2.0.0 skipRange <1.0.0; 3.0.0 replaces 2.0.0 skipRange >=2.0.0 <3.0.0",
            "3.0.0 skips 2.0.0 skipRange <1.0.0 || >=2.0.0 <3.0.0",
        ),
        (
            "2.0.0 skipRange <2.0.0; 3.0.0 replaces 2.0.0 skipRange <3.0.0",
            "3.0.0 skips 2.0.0 skipRange <3.0.0",
        ),
    ];
    for (before, after) in cases {
        let original = Folder::of(&package("a", before));
        let catalog = Folder::of(&package("a", before));
        remove("a.v2.0.0", &catalog, &[]).succeeds();
        assert_eq!(channels(catalog.arg(), "a"), [format!("stable: {after}")]);
        run(&["validate", catalog.arg()]).succeeds();
        run(&["diff", original.arg(), catalog.arg()]).succeeds();
    }
}

#[test]
fn a_head_goes_only_by_force_and_the_newest_release_takes_its_place() {
    let cases = [
        (LINE, "1.0.0; 2.0.0 replaces 1.0.0"),
        (
            "1.0.0; 2.0.0; 2.1.0; 3.0.0 replaces 1.0.0 skips 2.0.0 skips 2.1.0",
            "1.0.0; 2.0.0; 2.1.0 replaces 1.0.0 skips 2.0.0",
        ),
    ];
    for (before, after) in cases {
        let catalog = Folder::of(&package("a", before));
        let untouched = files(catalog.path());
        remove("a.v3.0.0", &catalog, &[]).fails_with(&["`stable`", "`a.v3.0.0`", "--force"]);
        assert_eq!(files(catalog.path()), untouched);
        for _ in 0..2 {
            remove("a.v3.0.0", &catalog, &["--force"]).succeeds();
            assert_eq!(channels(catalog.arg(), "a"), [format!("stable: {after}")]);
        }
    }
}

#[test]
fn a_release_leaves_one_channel_and_the_catalog_only_with_its_last() {
    let catalog = Folder::of(&package_with("a", &[("stable", LINE), ("fast", LINE)]));
    let has_bundle = || run(&["render", catalog.arg()]).stdout.contains("a:v2.0.0");
    remove("a.v2.0.0", &catalog, &["--channel", "fats"]).fails_with(&["did you mean `fast`"]);
    for _ in 0..2 {
        remove("a.v2.0.0", &catalog, &["--channel", "fast"]).succeeds();
    }
    let fast = "fast: 1.0.0; 3.0.0 replaces 1.0.0 skips 2.0.0";
    assert_eq!(
        channels(catalog.arg(), "a"),
        [format!("stable: {LINE}"), fast.to_owned()]
    );
    assert!(has_bundle());
    remove("a.v2.0.0", &catalog, &["--channel", "stable"]).succeeds();
    assert!(!has_bundle());
}

#[test]
fn what_cannot_be_valid_without_the_release_goes_with_it() {
    let mut documents = package_with("a", &[("stable", "1.0.0"), ("fast", "2.0.0")]);
    documents.push(
        json!({"schema": "olm.deprecations", "package": "a", "entries": [
            {"reference": {"schema": "olm.channel", "name": "fast"}, "message": "Gone."},
            {"reference": {"schema": "olm.bundle", "name": "a.v2.0.0"}, "message": "Gone."},
        ]}),
    );
    let other = package("b", "1.0.0");
    let catalog = Folder::of(&[documents, other.clone()].concat());
    let contents = |folder: &Folder| fs::read_to_string(folder.join("catalog.json")).unwrap();

    remove("a.v1.0.0", &catalog, &["--force"]).fails_with(&["default channel `stable`"]);
    remove("a.v2.0.0", &catalog, &["--force"]).succeeds();
    let expected = Folder::of(&[package("a", "1.0.0"), other.clone()].concat());
    assert_eq!(contents(&catalog), contents(&expected));
    remove("a.v1.0.0", &catalog, &["--force"]).succeeds();
    assert_eq!(contents(&catalog), contents(&Folder::of(&other)));
}

#[test]
fn comments_stay_wherever_the_bundle_is_in_its_file() {
    let [package, _, first, second, third] = &package("a", LINE)[..] else {
        unreachable!()
    };
    let [package, first, second, third] =
        [package, first, second, third].map(|document| yaml(std::slice::from_ref(document)));
    let channel = |entries: &str| {
        format!(
            "schema: olm.channel\npackage: a\nname: stable\nentries:\n  - name: a.v1.0.0 # old\n{entries}"
        )
    };
    let old_channel = channel(
        "  - name: a.v2.0.0\n    replaces: a.v1.0.0\n  # The head.\n  - name: a.v3.0.0\n    replaces: a.v2.0.0 # why\n",
    );
    let new_channel = channel(
        "  # The head.\n  - name: a.v3.0.0\n    replaces: a.v1.0.0 # why\n    skips:\n      - a.v2.0.0\n",
    );
    let others = |channel: &str| format!("{package}---\n{channel}---\n{first}---\n{third}");
    let (old, new) = (others(&old_channel), others(&new_channel));
    let cases = [
        (
            format!("# Licence.\n{second}---\n{old}"),
            format!("# Licence.\n{new}"),
        ),
        (format!("---\n{second}---\n{old}"), format!("---\n{new}")),
        (
            format!("{old}--- # 2\n{second}# End.\n"),
            format!("{new}# End.\n"),
        ),
        (format!("{old}---\n{}", second.trim_end()), new.clone()),
    ];
    let for_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for (old, new) in cases {
        for (old, new) in [(for_windows(&old), for_windows(&new)), (old, new)] {
            let catalog = Folder::new();
            catalog.write("a.yaml", old);
            remove("a.v2.0.0", &catalog, &[]).succeeds();
            assert_eq!(fs::read_to_string(catalog.join("a.yaml")).unwrap(), new);
        }
    }
}

#[test]
fn json_keeps_its_layout_wherever_the_bundle_is_in_its_file() {
    let pretty = |documents: &[Value]| -> String {
        let texts = documents.iter().map(|document| format!("{document:#}\n"));
        texts.collect()
    };
    let mut others = package("a", LINE);
    let removed = others.remove(3);
    let expected = package("a", "1.0.0; 3.0.0 replaces 1.0.0 skips 2.0.0");
    for position in 0..=others.len() {
        let mut documents = others.clone();
        documents.insert(position, removed.clone());
        let catalog = Folder::new();
        catalog.write("a.json", pretty(&documents));
        remove("a.v2.0.0", &catalog, &[]).succeeds();
        let text = fs::read_to_string(catalog.join("a.json")).unwrap();
        assert_eq!(text, pretty(&expected), "{position}");
    }
}

#[test]
fn a_file_that_held_only_the_bundle_is_emptied_and_not_deleted() {
    let mut documents = package("a", LINE);
    let bundle = documents.remove(3);
    let catalog = Folder::of(&documents);
    catalog.write("2.yaml", format!("# Ours.\n{}", yaml(&[bundle])));
    let outcome = remove("a.v2.0.0", &catalog, &[]).succeeds();
    assert!(outcome.stderr.contains("2.yaml has no documents left"));
    assert_eq!(fs::read(catalog.join("2.yaml")).unwrap(), b"");
    run(&["validate", "--strict", catalog.arg()]).succeeds();
}

#[test]
fn a_rerun_completes_a_removal_that_stopped_after_the_channel() {
    let mut documents = package("a", LINE);
    let done = package("a", "1.0.0; 3.0.0 replaces 1.0.0 skips 2.0.0");
    documents[1] = done[1].clone();
    let catalog = Folder::of(&documents);
    run(&["validate", catalog.arg()]).fails_with(&["a.v2.0.0"]);
    remove("a.v2.0.0", &catalog, &[]).succeeds();
    run(&["validate", catalog.arg()]).succeeds();
}

#[test]
fn a_dry_run_and_a_second_run_change_nothing_and_a_misspelt_name_fails() {
    let catalog = Folder::of(&package("a", LINE));
    let before = files(catalog.path());
    let patch = remove("a.v2.0.0", &catalog, &["--dry-run"])
        .succeeds()
        .stdout;
    assert!(
        patch.contains("\n-{\"image\":\"registry.example.com/a:v2.0.0\""),
        "{patch}"
    );
    remove("a.v2.0.1", &catalog, &[]).fails_with(&["did you mean `a.v2.0.0`"]);
    assert_eq!(files(catalog.path()), before);

    remove("a.v2.0.0", &catalog, &[]).succeeds();
    let after = files(catalog.path());
    let again = remove("a.v2.0.0", &catalog, &[]).succeeds();
    assert!(again.stderr.contains("nothing to change"));
    assert_eq!(files(catalog.path()), after);
}

#[test]
fn a_name_that_two_packages_have_needs_the_package() {
    let twin = serde_json::to_string(&package("b", LINE)).unwrap();
    let twin: Vec<Value> = serde_json::from_str(&twin.replace("b.v", "a.v")).unwrap();
    let catalog = Folder::of(&[package("a", LINE), twin].concat());
    remove("a.v2.0.0", &catalog, &[]).fails_with(&["`a` and `b`", "--package"]);
    remove("a.v2.0.0", &catalog, &["--package", "b"]).succeeds();
    assert_eq!(channels(catalog.arg(), "a"), [format!("stable: {LINE}")]);
    assert!(!channels(catalog.arg(), "b")[0].contains("; a.v2.0.0"));
}

#[test]
fn the_bundles_that_need_only_this_release_are_named() {
    let mut documents = [package("a", LINE), package("b", LINE)].concat();
    needs(&mut documents, "b.v1.0.0", "a", "2.0.0");
    needs(&mut documents, "b.v2.0.0", "a", ">=2.0.0");
    give(&mut documents, "a.v2.0.0", "olm.gvk", api("Rare"));
    give(&mut documents, "b.v3.0.0", "olm.gvk.required", api("Rare"));
    let stderr = remove("a.v2.0.0", &Folder::of(&documents), &[])
        .succeeds()
        .stderr;
    let named = ["b.v1.0.0", "b.v2.0.0", "b.v3.0.0"].map(|name| stderr.contains(name));
    assert_eq!(named, [true, false, true], "{stderr}");
}

#[test]
fn a_range_that_reaches_past_the_successor_is_inherited_up_to_it() {
    let entries = "2.0.0 skipRange >=1.0.0 <9.0.0; 3.0.0 replaces 2.0.0";
    let catalog = Folder::of(&package("a", entries));
    remove("a.v2.0.0", &catalog, &[]).succeeds();
    run(&["path", catalog.arg(), "a", "--from", "1.2.0"]).succeeds();
    let expected = "stable: 3.0.0 skips 2.0.0 skipRange >=1.0.0 <9.0.0 <3.0.0";
    assert_eq!(channels(catalog.arg(), "a"), [expected]);
}

#[test]
fn the_comments_of_other_entries_in_a_flow_list_stay() {
    let channel = "schema: olm.channel\npackage: a\nname: stable\nentries: [
  {name: a.v1.0.0}, # one
  {name: a.v2.0.0, replaces: a.v1.0.0}, # two
  # about three
  {name: a.v3.0.0, replaces: a.v2.0.0} # three
]
";
    let mut others = package("a", LINE);
    others.retain(|document| document["schema"] != "olm.channel");
    for (bundle, kept) in [
        ("a.v2.0.0", ["# one", "# about three", "# three"]),
        ("a.v3.0.0", ["# one", "# two", "# about three"]),
    ] {
        let catalog = Folder::of(&others);
        catalog.write("channel.yaml", channel);
        remove(bundle, &catalog, &["--force"]).succeeds();
        let text = fs::read_to_string(catalog.join("channel.yaml")).unwrap();
        let comments = text
            .lines()
            .filter_map(|line| Some(&line[line.find('#')?..]));
        assert_eq!(Vec::from_iter(comments), kept);
    }
}

#[test]
fn a_strict_diff_still_counts_a_release_that_was_withdrawn() {
    let withdrawn = "1.0.0; 3.0.0 replaces 1.0.0 skips 2.0.0";
    let old = Folder::of(&package("a", withdrawn));
    let stranding = format!("{withdrawn}; 4.0.0 replaces 1.0.0 skips 3.0.0");
    let new = Folder::of(&package("a", &stranding));
    run(&["diff", old.arg(), new.arg()]).succeeds();
    for format in ["text", "json", "github", "sarif"] {
        let outcome = run(&["diff", old.arg(), new.arg(), "--strict", "-o", format]);
        assert_eq!(outcome.code, Some(1), "{outcome:?}");
        assert!(outcome.stdout.contains("a.v2.0.0"), "{outcome:?}");
    }
}
