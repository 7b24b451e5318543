use base64::prelude::*;
use serde_json::json;

use super::{check, check_with, sound};
use crate::support::{Folder, findings, package, yaml};

#[test]
fn misspellings() {
    check_with(
        "/1/entries/1/skip_range",
        json!("<1.1.0"),
        &["misspelt-key:2"],
    );
    check_with("/3/replaces", json!("a.v1.0.0"), &["misspelt-key:4"]);
    check_with(
        "/3/properties/1/value/dispalyName",
        json!("A"),
        &["misspelt-key:4"],
    );
    check_with("/1/entries/1/skiprange", json!("<1.1.0"), &[]);
    check_with("/3/maintainer", json!("anyone"), &[]);
    check_with(
        "/3/properties/-",
        json!({"type": "olm.gvk.requried", "value": {}}),
        &["misspelt-type:4"],
    );
    check_with(
        "/-",
        json!({"schema": "olm.deprecation"}),
        &["misspelt-type:5"],
    );
}

#[test]
fn a_near_miss_is_told_from_a_release_that_has_left() {
    for slip in [
        "a.1.0.0",
        "A.v1.0.0",
        "a-operator.v1.0.0",
        "a.v1.0",
        "1.0.0",
        "a.v1.0.0 ",
    ] {
        let entry = json!({"name": "a.v1.1.0", "replaces": slip, "skips": ["a.v1.0.0"]});
        check_with("/1/entries/1", entry, &["near-miss-edge:2"]);
    }
    for gone in ["a.v0.9.0", "a.v1.0.1", "a.v1.0.0-rc", "former-name.v0.9.0"] {
        check_with("/1/entries/0/replaces", json!(gone), &[]);
    }
}

#[test]
fn skip_ranges() {
    check_with("/1/entries/1/skipRange", json!("<=1.1.0"), &[]);
    check_with(
        "/1/entries/1/skipRange",
        json!(">=1.0.0"),
        &["skip-range-above-version:2"],
    );
    check_with("/1/entries/1/skipRange", json!("0.x.x"), &["range-quirk:2"]);
    check_with(
        "/1/entries/1/skipRange",
        json!(">1.0.0 <1.0.0"),
        &["range-quirk:2"],
    );
}

#[test]
fn requirements() {
    let requires = |name: &str, range: &str| json!({"type": "olm.package.required", "value": {"packageName": name, "versionRange": range}});
    check_with("/2/properties/-", requires("a", ">1.0.0"), &[]);
    check_with(
        "/2/properties/-",
        requires("a", ">1.1.0"),
        &["unmet-requirement:3"],
    );
    check_with(
        "/2/properties/-",
        requires("b", ">1.0.0"),
        &["unmet-requirement:3"],
    );
    check_with(
        "/2/properties/-",
        requires("a", "^1.0.0"),
        &["invalid-version-range:3"],
    );

    let mut documents = sound();
    let mut add = |index: usize, kind: &str| {
        documents[index]["properties"]
            .as_array_mut()
            .unwrap()
            .push(json!({"type": kind, "value": {"kind": "K"}}));
        documents.clone()
    };
    add(2, "olm.gvk.required");
    check(&add(3, "olm.gvk.required"), &["unmet-requirement:3"]);
    check(&add(3, "olm.gvk"), &[]);
}

#[test]
fn what_the_console_and_mirroring_need() {
    check_with(
        "/3/relatedImages",
        json!([{"name": "sidecar"}]),
        &["blank-related-image:4"],
    );
    check_with(
        "/3/properties/1/type",
        json!("other"),
        &["no-display-data:4"],
    );
    check_with("/2/properties/1/type", json!("other"), &[]);
    check_with(
        "/-",
        json!({"schema": "example.com/kind"}),
        &["opm-refuses:5"],
    );
}

#[test]
fn a_message_is_too_large_only_if_olm_asks_for_it() {
    // A synthesized CSV is sent twice, as `csvJson` and as `object`.
    check_with(
        "/3/properties/1/value/description",
        json!("x".repeat(2_100_000)),
        &["message-too-large:4"],
    );
    check_with(
        "/3/properties/1/value/description",
        json!("x".repeat(2_090_000)),
        &[],
    );
    check_with(
        "/2/properties/1/value/description",
        json!("x".repeat(2_100_000)),
        &[],
    );
    check_with(
        "/0/icon",
        json!({"base64data": "AAAA".repeat(530_000)}),
        &["message-too-large:4"],
    );

    // The listing has the properties of every entry.
    check_with(
        "/2/properties/-",
        json!({"type": "example.com/notes", "value": "x".repeat(4 << 20)}),
        &["message-too-large:3"],
    );

    let mut documents = sound();
    let data = BASE64_STANDARD.encode(format!("{{{}}}", " ".repeat(4 << 20)));
    documents[2]["properties"][1] = json!({"type": "olm.bundle.object", "value": {"data": data}});
    documents[2]["image"] = "".into();
    check(&documents, &["message-too-large:3"]);
}

#[test]
fn what_yaml_changes_or_drops() {
    let with = |lines: &str| {
        let folder = Folder::new();
        folder
            .write("a", yaml(&package("a", "1.0.0")))
            .write("b", lines);
        findings(&folder)
    };
    assert_eq!(
        with("schema: x\na: 4.20\nb: [4.2, '4.20', true, 10]\nc: no"),
        ["yaml-changed-value b:2", "yaml-changed-value b:4"]
    );
    assert_eq!(
        with("schema: olm.deprecations\npackage: b\npackage: a"),
        ["duplicate-key b:3"]
    );
    assert_eq!(
        with("schema: olm.deprecations\n<<: {package: b}\npackage: a"),
        [""; 0]
    );
}
