use serde_json::{Value, json};

use super::{api, channels, column, files, filter, give, needs};
use crate::support::{Folder, package, package_with, run};

const LINE: &str = "1.0.0; 1.1.0 replaces 1.0.0; 1.2.0 replaces 1.1.0; 2.0.0 replaces 1.2.0";

/// The channels of package `a` in the result, and the bundles that were added.
#[track_caller]
fn kept(source: &[Value], args: &[&str]) -> (String, String) {
    let (outcome, result) = filter(Folder::of(source).arg(), &[args, &["-o", "json"]].concat());
    let added = column(&outcome.succeeds().json()["additions"], "bundle").join(" ");
    (channels(result.arg(), "a").join(" | "), added)
}

#[test]
fn ranges_and_channels_are_kept_with_their_edges_as_written() {
    let source = package_with(
        "a",
        &[
            ("stable", LINE),
            ("old", "1.0.0"),
            ("fast", "2.0.0; 3.0.0 replaces 2.0.0"),
        ],
    );
    let cases = [
        (
            "a/stable@>=1.2.0",
            "stable: 1.2.0 replaces 1.1.0; 2.0.0 replaces 1.2.0",
        ),
        (
            "a@<1.2.0",
            "stable: 1.0.0; 1.1.0 replaces 1.0.0 | old: 1.0.0",
        ),
        ("a@1.1.0", "stable: 1.1.0 replaces 1.0.0"),
        ("a@>2.0.0", "fast: 3.0.0 replaces 2.0.0"),
        ("a/old", "old: 1.0.0"),
        (
            "a@head",
            "stable: 2.0.0 replaces 1.2.0 | fast: 3.0.0 replaces 2.0.0 | old: 1.0.0",
        ),
    ];
    for (keep, expected) in cases {
        assert_eq!(
            kept(&source, &["--keep", keep]),
            (expected.to_owned(), String::new()),
            "{keep}"
        );
    }
    assert!(
        kept(&source, &["--keep", "a/old", "--keep", "a/fast"])
            .0
            .starts_with("old:")
    );
}

#[test]
fn entries_that_are_not_joined_get_what_lies_between() {
    let ends = ["--keep", "a@1.0.0 || 2.0.0"];
    assert_eq!(
        kept(&package("a", LINE), &ends),
        (format!("stable: {LINE}"), "a.v1.1.0 a.v1.2.0".into())
    );
    let jump = kept(&package("a", &format!("{LINE} skipRange <2.0.0")), &ends);
    assert_eq!(
        jump,
        (
            "stable: 1.0.0; 2.0.0 replaces 1.0.0 skips 1.2.0 skipRange <2.0.0".into(),
            String::new()
        )
    );
    let fan = "1.0.0; 1.1.0; 1.2.0 skips 1.0.0 skips 1.1.0";
    assert_eq!(
        kept(&package("a", fan), &["--keep", "a@<1.2.0"]),
        (format!("stable: {fan}"), "a.v1.2.0".into())
    );
}

#[test]
fn a_channel_whose_edges_run_backwards_is_kept_whole_if_need_be() {
    let knot = "1.0.0 skipRange >1.0.0 <3.0.0; 2.0.0 replaces 1.0.0; 2.1.0; \
                3.0.0 replaces 1.0.0 skips 2.0.0 skips 2.1.0";
    assert_eq!(
        kept(&package("a", knot), &["--keep", "a@<3.0.0"]),
        (format!("stable: {knot}"), "a.v3.0.0".into())
    );
}

#[test]
fn from_an_installed_version_only_the_fewest_steps_are_kept() {
    // From 1.0.0 OLM would take 1.2.0, which is nearer the head but three steps from it.
    let source = package(
        "a",
        "1.0.0; 1.1.0 replaces 1.0.0; 1.2.0 replaces 1.1.0 skipRange 1.0.0; 1.3.0 replaces 1.2.0; \
         1.4.0 replaces 1.3.0; 2.0.0 replaces 1.4.0 skipRange 1.1.0",
    );
    let expected =
        "stable: 1.0.0; 1.1.0 replaces 1.0.0; 2.0.0 replaces 1.1.0 skips 1.4.0 skipRange 1.1.0";
    assert_eq!(kept(&source, &["--from", "a@1.0.0"]).0, expected);
    assert_eq!(
        kept(&source, &["--from", "a/stable@a.v2.0.0"]).0,
        "stable: 2.0.0 replaces 1.4.0 skipRange 1.1.0"
    );
    let capped = kept(&source, &["--from", "a@1.0.0", "--keep", "a@<=1.2.0"]).0;
    assert_eq!(
        capped,
        "stable: 1.0.0; 1.2.0 replaces 1.1.0 skips 1.0.0 skipRange 1.0.0"
    );
    filter(Folder::of(&source).arg(), &["--from", "a@0.5.0"])
        .0
        .fails_with(&["`a.v0.5.0` has no upgrade path"]);

    let covering = package("a", &format!("{LINE} skipRange <2.0.0"));
    let several = kept(
        &covering,
        &[
            "--from", "a@0.5.0", "--from", "a@1.0.0", "--from", "a@1.2.0",
        ],
    )
    .0;
    assert_eq!(
        several,
        "stable: 1.0.0; 1.2.0 replaces 1.1.0; 2.0.0 replaces 1.2.0 skips 1.0.0 skipRange <2.0.0"
    );
}

#[test]
fn requirements_of_every_kind_are_followed_to_their_end() {
    let mut source: Vec<Value> = ["a", "b", "c", "d", "e", "unused"]
        .iter()
        .flat_map(|name| package(name, LINE))
        .collect();
    needs(&mut source, "a.v1.2.0", "b", "<1.2.0");
    give(&mut source, "b.v1.1.0", "olm.gvk.required", api("Cache"));
    give(&mut source, "c.v1.0.0", "olm.gvk", api("Cache"));
    give(
        &mut source,
        "a.v2.0.0",
        "olm.label.required",
        json!({"label": "fips"}),
    );
    give(
        &mut source,
        "d.v2.0.0",
        "olm.label",
        json!({"label": "fips"}),
    );
    give(
        &mut source,
        "d.v2.0.0",
        "olm.constraint",
        json!({"cel": {"rule": "properties.exists(p, p.type == 'audited')"}}),
    );
    give(&mut source, "e.v1.2.0", "audited", json!(true));
    needs(&mut source, "a.v1.0.0", "unused", ">=1.0.0");

    let (outcome, result) = filter(
        Folder::of(&source).arg(),
        &["--keep", "a@>=1.2.0", "-o", "json"],
    );
    let report = outcome.succeeds().json();
    let mut added = column(&report["additions"], "bundle");
    added.sort_unstable();
    assert_eq!(added, ["b.v1.1.0", "c.v1.0.0", "d.v2.0.0", "e.v1.2.0"]);
    let reason = &report["additions"]
        .as_array()
        .unwrap()
        .iter()
        .find(|item| item["package"] == "c")
        .unwrap()["reason"];
    assert!(
        ["b.v1.1.0", "Cache"]
            .iter()
            .all(|word| reason.as_str().unwrap().contains(word)),
        "{reason}"
    );
    for subscription in ["a", "a@a.v1.2.0"] {
        run(&["resolve", result.arg(), "--subscribe", subscription]).succeeds();
    }
}

#[test]
fn nothing_is_added_for_a_requirement_that_is_met() {
    let mut source = [
        package("a", "1.0.0"),
        package("b", LINE),
        package("c", "1.0.0"),
    ]
    .concat();
    needs(&mut source, "a.v1.0.0", "b", ">=1.0.0");
    needs(&mut source, "a.v1.0.0", "c", ">=1.0.0");
    assert_eq!(
        kept(&source, &["--keep", "a", "--keep", "b@1.1.0"]).1,
        "c.v1.0.0"
    );
}

#[test]
fn releases_that_look_alike_are_told_apart_by_what_requires_them() {
    let mut source = [package("a", LINE), package("b", LINE)].concat();
    for version in ["1.0.0", "1.1.0", "1.2.0", "2.0.0"] {
        needs(&mut source, &format!("a.v{version}"), "b", ">=1.0.0");
        needs(&mut source, &format!("b.v{version}"), "a", version);
    }
    assert_eq!(
        kept(&source, &["--keep", "a@>=1.1.0"]).1,
        "b.v2.0.0 b.v1.2.0 b.v1.1.0"
    );
}

#[test]
fn packages_that_installed_together_still_do() {
    let mut source = [
        package("a", "1.0.0"),
        package("b", "1.0.0"),
        package("c", LINE),
    ]
    .concat();
    needs(&mut source, "a.v1.0.0", "c", "1.0.0 || 2.0.0");
    needs(&mut source, "b.v1.0.0", "c", "1.0.0 || 1.2.0");
    let (outcome, result) = filter(Folder::of(&source).arg(), &["--keep", "a", "--keep", "b"]);
    outcome.succeeds();
    run(&[
        "resolve",
        result.arg(),
        "--subscribe",
        "a",
        "--subscribe",
        "b",
    ])
    .succeeds();
}

#[test]
fn a_release_that_olm_cannot_install_is_warned_of_and_its_fallback_kept() {
    let mut source = package("a", LINE);
    needs(&mut source, "a.v2.0.0", "elsewhere", ">=1.0.0");
    let (outcome, result) = filter(Folder::of(&source).arg(), &["--keep", "a@2.0.0"]);
    assert!(
        outcome
            .stdout
            .contains("added `a.v1.2.0` to `stable`: OLM falls back to it"),
        "{outcome:?}"
    );
    assert!(
        outcome.stderr.contains("cannot install `a.v2.0.0`")
            && outcome.stderr.contains("elsewhere"),
        "{outcome:?}"
    );
    assert!(!outcome.stderr.contains("`kept`"), "{outcome:?}");
    run(&["resolve", result.arg(), "--subscribe", "a"]).succeeds();
}

#[test]
fn deprecations_and_custom_documents_follow_their_subjects() {
    let mut source = [
        package_with("a", &[("stable", LINE), ("old", "1.0.0")]),
        package("b", "1.0.0"),
    ]
    .concat();
    let about = |schema, name| json!({"reference": {"schema": schema, "name": name}, "message": format!("not {name}")});
    let entries = [
        about("olm.channel", "old"),
        about("olm.bundle", "a.v1.0.0"),
        about("olm.bundle", "a.v1.2.0"),
    ];
    source.push(json!({"schema": "olm.deprecations", "package": "a", "entries": entries}));
    source.extend(["a", "b", ""].map(
        |package| json!({"schema": "note", "package": package, "name": format!("of-{package}.")}),
    ));
    let (outcome, result) = filter(
        Folder::of(&source).arg(),
        &["--keep", "a@>=1.2.0", "--syntax", "yaml"],
    );
    outcome.succeeds();
    assert_eq!(result.names(), ["a", "catalog.yaml"]);
    let text = String::from_utf8(files(result.path()).into_values().flatten().collect()).unwrap();
    let found = [
        "not a.v1.2.0",
        "of-a.",
        "of-.",
        "not old",
        "not a.v1.0.0",
        "of-b.",
    ]
    .map(|words| text.contains(words));
    assert_eq!(found, [true, true, true, false, false, false], "{text}");
}

#[test]
fn a_selection_that_matches_nothing_is_an_error() {
    let source = Folder::of(&package("project-quay", LINE));
    let cases = [
        ("quay", "did you mean `project-quay`?"),
        ("project-quay/stabel", "did you mean `stable`?"),
        (
            "project-quay@>=3.0.0",
            "no version in `>=3.0.0`: it has `2.0.0`, `1.2.0`",
        ),
    ];
    for (keep, words) in cases {
        let (outcome, result) = filter(source.arg(), &["--keep", "project-quay", "--keep", keep]);
        outcome.fails_with(&[words]);
        assert!(result.names().is_empty());
    }
    for keep in ["a@", "a/", "@1.0.0", "a@>=1.2", "a@^1.x"] {
        assert_eq!(
            filter(source.arg(), &["--keep", keep]).0.code,
            Some(2),
            "{keep}"
        );
    }
    assert_eq!(filter(source.arg(), &[]).0.code, Some(2));
}

#[test]
fn a_destination_is_replaced_only_when_asked_and_only_by_a_valid_result() {
    let source = Folder::of(
        &[
            package("a", LINE),
            package("b", "1.0.0"),
            package("forked", "1.0.0; 2.0.0"),
        ]
        .concat(),
    );
    let place = Folder::new();
    let to = place.join("deep/mirror");
    let into = |args: &[&str]| {
        run(&[
            &["filter", source.arg(), "--to", to.to_str().unwrap()],
            args,
        ]
        .concat())
    };
    into(&["--keep", "forked"]).fails_with(&["2 heads"]);
    assert!(place.names().is_empty());

    into(&["--keep", "a"]).succeeds();
    place.write("deep/mirror/.git/HEAD", "ref");
    let before = files(place.path());
    into(&["--keep", "b"]).fails_with(&["is not empty", "--force"]);
    into(&["--keep", "forked", "--force"]).fails_with(&["2 heads"]);
    assert_eq!(files(place.path()), before);

    into(&["--keep", "b", "--force"]).succeeds();
    assert_eq!(
        Vec::from_iter(files(&to).into_keys()),
        [to.join(".git/HEAD"), to.join("b/catalog.json")]
    );
    place.write("deep/mirror/b/notes.txt", "mine");
    into(&["--keep", "a", "--force"]).fails_with(&["will not replace"]);
    assert!(to.join("b/notes.txt").exists());
}

#[test]
fn force_replaces_only_files_that_are_as_opshelf_wrote_them() {
    let source = Folder::of(&[package("a", LINE), package("b", "1.0.0")].concat());
    let result = Folder::new();
    let force = |keep, syntax| {
        let selection = ["--keep", keep, "--syntax", syntax, "--force"];
        run(&[
            &["filter", source.arg(), "--to", result.arg()],
            &selection[..],
        ]
        .concat())
    };
    force("a", "yaml").succeeds();
    let written = std::fs::read_to_string(result.join("a/catalog.yaml")).unwrap();
    let by_hand = crate::support::yaml(&package("mine", "1.0.0"));
    for (name, text) in [
        ("catalog.yaml", "kind: Component\n"),
        ("mine/catalog.yaml", &by_hand),
        ("backup/catalog.yaml", &written),
        ("a/catalog.yaml", &format!("{written}# Checked by hand.\n")),
    ] {
        result.write(name, text);
        let before = files(result.path());
        force("b", "json").fails_with(&["will not replace", name]);
        assert_eq!(files(result.path()), before);
        std::fs::remove_file(result.join(name)).unwrap();
    }

    result.write("a/catalog.yaml", written);
    force("b", "json").succeeds();
    assert_eq!(result.names(), ["b", "backup", "mine"]);
}

#[test]
fn a_package_name_cannot_steer_a_path() {
    let place = Folder::new();
    for name in ["../out", "..", place.join("absolute").to_str().unwrap()] {
        let source = Folder::of(&package(name, "1.0.0"));
        place.write(
            "all.yaml",
            "kind: ImageSetConfiguration\nmirror: {operators: [{catalog: x, full: true}]}",
        );
        let all = place.join("all.yaml");
        let to = place.join("to");
        run(&[
            "filter",
            source.arg(),
            "--imageset",
            all.to_str().unwrap(),
            "--to",
            to.to_str().unwrap(),
        ])
        .fails_with(&[]);
        assert_eq!(place.names(), ["all.yaml"]);
    }
}
