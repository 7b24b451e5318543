use super::{channels, filter};
use crate::support::{Folder, Outcome, package, package_with};

const HEADER: &str = "kind: ImageSetConfiguration\napiVersion: mirror.openshift.io/v2alpha1\n\
                      mirror:\n  operators:\n";

fn by_file(file: impl AsRef<[u8]>, args: &[&str]) -> (Outcome, Folder) {
    let stable = "1.9.0; 1.10.0 replaces 1.9.0; 1.10.1 replaces 1.10.0; 2.0.0 replaces 1.10.1";
    let source = [
        package_with("a", &[("stable", stable), ("old", "1.9.0")]),
        package("b", "1.0.0"),
    ]
    .concat();
    let place = Folder::new();
    place.write("imageset.yaml", file);
    filter(
        Folder::of(&source).arg(),
        &[
            &["--imageset", place.join("imageset.yaml").to_str().unwrap()],
            args,
        ]
        .concat(),
    )
}

/// The packages of the result, then the versions in each channel of `a`.
#[track_caller]
fn versions((outcome, result): (Outcome, Folder)) -> String {
    outcome.succeeds();
    let edge = regex::Regex::new(" replaces [0-9.]+").unwrap();
    format!(
        "{} {}",
        result.names().concat(),
        edge.replace_all(&channels(result.arg(), "a").join(" | "), "")
    )
}

#[test]
fn the_operators_select_what_oc_mirror_selects() {
    let cases = [
        ("", "ab stable: 2.0.0 | old: 1.9.0"),
        (
            "full: true",
            "ab stable: 1.9.0; 1.10.0; 1.10.1; 2.0.0 | old: 1.9.0",
        ),
        ("packages: [{name: a}]", "a stable: 2.0.0 | old: 1.9.0"),
        (
            "full: true, packages: [{name: a, channels: [{name: stable}]}]",
            "a stable: 1.9.0; 1.10.0; 1.10.1; 2.0.0",
        ),
        (
            "packages: [{name: a, minVersion: 1.10.1}]",
            "a stable: 1.10.1; 2.0.0",
        ),
        (
            "packages: [{name: a, minVersion: v1.10, maxVersion: 1.10}]",
            "a stable: 1.10.0; 1.10.1",
        ),
        (
            "packages: [{name: a, maxVersion: 1.10.0, channels: [{name: stable}]}]",
            "a stable: 1.9.0; 1.10.0",
        ),
        (
            "packages: [{name: a, defaultChannel: old, \
             channels: [{name: stable, minVersion: 1.10.1}, {name: old}]}]",
            "a old: 1.9.0 | stable: 1.10.1; 2.0.0",
        ),
    ];
    for (operator, expected) in cases {
        assert_eq!(
            versions(by_file(
                format!("{HEADER}  - {{catalog: x, {operator}}}"),
                &[]
            )),
            expected,
            "{operator}"
        );
    }
}

#[test]
fn the_file_may_be_saved_in_any_usual_way() {
    let clean =
        format!("{HEADER}  - catalog: x\n    packages:\n    - name: a\n      minVersion: 2.0.0\n");
    let json = r#"{"kind": "ImageSetConfiguration", "mirror": {"operators": [
        {"catalog": "x", "packages": [{"name": "a", "minVersion": "2.0.0"}]}]}}"#;
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let windows = format!("\u{feff}# ours\n---\n{clean}---\n\n").replace('\n', "\r\n");
    for file in [
        clean.as_bytes(),
        json.as_bytes(),
        &utf16,
        windows.as_bytes(),
    ] {
        assert_eq!(versions(by_file(file, &[])), "a stable: 2.0.0");
    }
}

#[test]
fn of_several_catalogs_one_must_be_named() {
    let file = format!(
        "{HEADER}  - {{catalog: x, packages: [{{name: c}}]}}\n  - \
         {{catalog: y, packages: [{{name: a}}]}}"
    );
    by_file(&file, &[])
        .0
        .fails_with(&["--imageset-catalog", "`x` and `y`"]);
    assert_eq!(
        versions(by_file(&file, &["--imageset-catalog", "y", "--keep", "b"])),
        "ab stable: 2.0.0 | old: 1.9.0"
    );
}

#[test]
fn a_fault_is_told_with_its_file_and_line() {
    let cases = [
        (
            "- name: a\n      minVerison: 1.0.0",
            ":8: ",
            "did you mean `minVersion`?",
        ),
        (
            "- name: a\n      minVersion: latest",
            ":8: ",
            "not a version",
        ),
        ("- name: a\n      name: b", ":7: ", "given twice"),
        ("- a", ":7: ", "not a map with `name`"),
        ("- minVersion: 1.0.0", ":7: ", "`name` is missing"),
        (
            "- {name: a, minVersion: 1.9.0}\n    full: true",
            ":7: ",
            "`full: true` cannot go with",
        ),
        (
            "- {name: a, minVersion: 1.9.0, channels: [{name: old, maxVersion: 2}]}",
            ":7: ",
            "keep one",
        ),
        ("- name: a\n     bad: indent", ":8: ", "YAML"),
    ];
    for (packages, line, words) in cases {
        let file = format!("{HEADER}  - catalog: x\n    packages:\n    {packages}\n");
        by_file(file, &[])
            .0
            .fails_with(&[&format!("imageset.yaml{line}"), words]);
    }
    by_file(HEADER, &[]).0.fails_with(&["lists no catalog"]);
    by_file("kind: ConfigMap", &[])
        .0
        .fails_with(&["no document with `kind: ImageSetConfiguration`"]);
    let file = format!(
        "{HEADER}  - {{catalog: x, \
         packages: [{{name: a, defaultChannel: old, minVersion: 2.0.0}}]}}"
    );
    by_file(file, &[])
        .0
        .fails_with(&["`old` of `a` must be one of the kept channels: `stable`"]);
}

#[test]
fn a_short_minimum_takes_in_the_dated_builds_of_its_first_version() {
    let stable = "3.9.0-1; 4.0.0-20240101 replaces 3.9.0-1; 4.0.0-20240202 replaces 4.0.0-20240101";
    let source = Folder::of(&package("a", stable));
    let place = Folder::new();
    let file = place.join("imageset.yaml");
    for minimum in ["4", "v4.0"] {
        let operator = format!("{{catalog: x, packages: [{{name: a, minVersion: {minimum}}}]}}");
        place.write("imageset.yaml", format!("{HEADER}  - {operator}"));
        let (outcome, _) = filter(
            source.arg(),
            &["--imageset", file.to_str().unwrap(), "-o", "json"],
        );
        assert_eq!(
            outcome.succeeds().json()["packages"][0]["bundles"],
            serde_json::json!(["a.v4.0.0-20240101", "a.v4.0.0-20240202"])
        );
    }
}

#[test]
fn no_part_of_the_file_is_passed_over_in_silence() {
    let file = format!("{HEADER}  - catalog: x\n");
    for (more, key) in [
        (
            "  blockedImages: [{name: debug}]",
            "`mirror.blockedImages` is ignored",
        ),
        (
            "  additionalImages: [{name: tool}]",
            "`mirror.additionalImages` is ignored",
        ),
        (
            "blockedImages: [{name: debug}]",
            "`blockedImages` is ignored",
        ),
    ] {
        let (outcome, _) = by_file(file.clone() + more, &[]);
        assert!(outcome.succeeds().stderr.contains(key), "{more}");
    }
    let (outcome, _) = by_file(file.clone() + "  helm: {}\narchiveSize: 4", &[]);
    assert!(!outcome.succeeds().stderr.contains("warning"));
    let (outcome, _) = by_file(file + "  operators: [{catalog: x}]", &[]);
    outcome.fails_with(&["`operators` is given twice"]);
}

#[test]
fn a_whole_minimum_says_that_it_leaves_out_its_own_dated_builds() {
    let source = Folder::of(&package("a", "4.0.0-2024; 4.1.0 replaces 4.0.0-2024"));
    let place = Folder::new();
    let file = place.join("imageset.yaml");
    for (minimum, warns) in [("4.0.0", true), ("4.0.0-0", false), ("4.0.1", false)] {
        let operator = format!("{{catalog: x, packages: [{{name: a, minVersion: {minimum}}}]}}");
        place.write("imageset.yaml", format!("{HEADER}  - {operator}"));
        let (outcome, _) = filter(source.arg(), &["--imageset", file.to_str().unwrap()]);
        let stderr = outcome.succeeds().stderr;
        assert_eq!(stderr.contains("here `a.v4.0.0-2024`"), warns, "{stderr}");
    }
}
