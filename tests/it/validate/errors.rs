use serde_json::json;

use super::{check, check_with, sound};
use crate::support::{Folder, bundle, channel, package, run};

#[test]
fn documents() {
    check(&sound(), &[]);
    check_with("/-", json!({"kind": "Role"}), &["missing-schema:5"]);
    check_with("/-", json!(7), &["not-an-object:5"]);
    check_with(
        "/-",
        json!({"schema": "x", "package": null}),
        &["wrong-type:5"],
    );
    check_with("/-", json!({"schema": "x y"}), &["invalid-custom-name:5"]);
    check_with("/0/Name", json!("a"), &["ambiguous-key:1"]);
    check_with(
        "/0/icon",
        json!({"base64data": "QQ"}),
        &["invalid-base64:1"],
    );
    check_with(
        "/2/properties/1/value/annotations",
        json!({"a": true}),
        &["wrong-type:3"],
    );
    let port = json!({"owned": [{"containerPort": 2_147_483_648_u32}]});
    check_with(
        "/3/properties/1/value/apiServiceDefinitions",
        port,
        &["wrong-type:4"],
    );
    check_with(
        "/2/properties/-",
        json!({"type": "any"}),
        &["missing-value:3"],
    );
    check_with(
        "/2/properties/-",
        json!({"type": "olm.bundle.object", "value": {"data": "Ww=="}}),
        &["invalid-manifest:3"],
    );
}

#[test]
fn packages() {
    check(&package("a.b", "1.0.0"), &["invalid-package-name:1"]);
    check_with("/-", sound().remove(0), &["duplicate-package:5"]);
    check(&sound()[1..], &["unknown-package:2"]);
    check_with("/0/defaultChannel", json!(""), &["default-channel:1"]);
    check_with("/0/defaultChannel", json!("beta"), &["default-channel:1"]);
}

#[test]
fn channels() {
    check_with("/-", channel("a", "", "1.0.0"), &["missing-name:5"]);
    check_with(
        "/-",
        channel("a", "stable", "1.0.0"),
        &["duplicate-channel:5"],
    );
    check_with("/-", channel("a", "beta", ""), &["empty-channel:5"]);
    check_with(
        "/-",
        channel("a", "beta", "1.0.0; 1.0.0"),
        &["duplicate-entry:5"],
    );
    check_with("/-", channel("a", "beta", "9.0.0"), &["missing-bundle:5"]);
    check_with("/1/entries/1/skips", json!([""]), &["empty-skip:2"]);
    check_with(
        "/1/entries/1/skipRange",
        json!("^1.0.0"),
        &["invalid-skip-range:2"],
    );
}

#[test]
fn upgrade_graphs() {
    let graph = |entries, expected: &[&str]| check(&package("a", entries), expected);
    graph("1.0.0 replaces 1.0.0", &["no-head:2"]);
    graph("1.0.0; 2.0.0 skipRange <2.0.0", &["several-heads:2"]);
    graph(
        "1.0.0 replaces 2.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0",
        &["replaces-cycle:2"],
    );
    graph(
        "1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0 skips 2.0.0",
        &["stranded-entry:2"],
    );
    // A cycle that the walk from the head never enters is allowed, and so is an edge to an absent release.
    graph(
        "1.0.0 replaces 2.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 0.1.0 skips 1.0.0 skips 2.0.0",
        &["downgrade:2"],
    );
    // OLM's own walk passes through skipped entries, so it can meet a cycle that opm allows.
    graph(
        "1.0.0 replaces 2.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0 skips 1.0.0 skips 2.0.0",
        &["unordered-channel:2"],
    );
}

#[test]
fn bundles() {
    check_with("/-", bundle("a", "1.0.0"), &["duplicate-bundle:5"]);
    check_with("/-", bundle("a", "2.0.0"), &["bundle-without-channel:5"]);
    check_with(
        "/3/properties/0/value/version",
        json!("1.0.0"),
        &["duplicate-version:4"],
    );
    check_with("/3/properties/0/value/version", json!("1.0.0+2"), &[]);
    check_with(
        "/3/properties/0/value/version",
        json!("v1.1.0"),
        &["invalid-version:4"],
    );
    check_with(
        "/3/properties/0/value/packageName",
        json!("b"),
        &["package-property:4"],
    );
    check_with(
        "/3/properties/0/type",
        json!("other"),
        &["package-property:4"],
    );
    check_with(
        "/3/properties/-",
        sound()[3]["properties"][0].clone(),
        &["package-property:4"],
    );
    check_with(
        "/3/properties/-",
        sound()[3]["properties"][1].clone(),
        &["duplicate-csv-metadata:4"],
    );
    check_with("/3/image", json!(""), &["nothing-to-install:4"]);
    check_with(
        "/3/relatedImages",
        json!([{"image": "Upper/Case"}]),
        &["invalid-image:4"],
    );
}

#[test]
fn a_release_fixes_the_name() {
    let released = |name: &str, version: &str, release: &str, expected: &[&str]| {
        let mut documents = package("a", "1.0.0");
        documents[1]["entries"][0]["name"] = format!("a-v{name}").into();
        documents[2]["name"] = format!("a-v{name}").into();
        documents[2]["properties"][0]["value"] =
            json!({"packageName": "a", "version": version, "release": release});
        check(&documents, expected);
    };
    released("1.0.0-2", "1.0.0", "2", &[]);
    released("1.0.0", "1.0.0", "2", &["invalid-release:3"]);
    released("1.0.0-02", "1.0.0", "02", &["invalid-release:3"]);
    released("1.0.0+b-2", "1.0.0+b", "2", &["invalid-release:3"]);
    released(
        &format!("1.0.0-{}", "r".repeat(21)),
        "1.0.0",
        &"r".repeat(21),
        &["invalid-release:3"],
    );
}

#[test]
fn deprecations() {
    let list = |entries| json!({"schema": "olm.deprecations", "package": "a", "entries": entries});
    let entry = |schema: &str, name: &str| json!({"reference": {"schema": schema, "name": name}, "message": "m"});
    let faulty = [
        json!([entry("olm.package", "a")]),
        json!([entry("olm.channel", "beta")]),
        json!([entry("olm.bundle", "stable")]),
        json!([entry("other", "")]),
        json!([entry("olm.package", ""), entry("olm.package", "")]),
        json!([{"reference": {"schema": "olm.package"}}]),
    ];
    faulty
        .into_iter()
        .for_each(|entries| check_with("/-", list(entries), &["invalid-deprecation:5"]));
    check(
        &[sound(), vec![list(json!([])), list(json!([]))]].concat(),
        &["duplicate-deprecations:6"],
    );
}

#[test]
fn an_unreadable_document_stops_a_query_even_after_more_errors_than_a_report_keeps() {
    let mut documents = sound();
    documents[1]["entries"][1]["skips"] = json!(vec![""; 10_001]);
    let folder = Folder::new();
    folder.write_json("a.json", &documents);
    run(&["list", folder.arg()]).succeeds();

    folder.write("z.json", r#"{"schema": "olm.package", "name": "#);
    let outcome = run(&["list", folder.arg()]);
    assert_eq!(outcome.code, Some(1), "{}", outcome.stdout);
}
