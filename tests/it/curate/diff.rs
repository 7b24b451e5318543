use serde_json::{Value, json};

use super::{api, column, give};
use crate::support::{Folder, Outcome, package, package_with, run};

const LINE: &str = "1.0.0; 1.1.0 replaces 1.0.0; 1.2.0 replaces 1.1.0";

fn diff(old: &[Value], new: &[Value], args: &[&str]) -> Outcome {
    run(&[
        &["diff", Folder::of(old).arg(), Folder::of(new).arg()],
        args,
    ]
    .concat())
}

/// Each stranded version, with its cause.
#[track_caller]
fn stranded(old: &[Value], new: &[Value]) -> String {
    let outcome = diff(old, new, &["-o", "json"]);
    let list = &outcome.json()["stranded"];
    assert_eq!(
        outcome.code,
        Some(i32::from(list[0].is_object())),
        "{outcome:?}"
    );
    let pairs = column(list, "version")
        .into_iter()
        .zip(column(list, "cause"));
    pairs
        .map(|(version, cause)| format!("{version} {cause}"))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn a_dropped_release_is_stranded_unless_an_edge_still_leads_on() {
    let cases = [
        ("1.1.0 replaces 1.0.0; 1.2.0 replaces 1.1.0", ""),
        ("1.2.0 replaces 1.1.0", "1.0.0 noSuccessor"),
        ("1.2.0 replaces 1.1.0 skips 1.0.0", ""),
        ("2.0.0 skipRange <2.0.0", ""),
        (
            "2.0.0 skipRange >=1.1.0 <1.2.0",
            "1.0.0 noSuccessor, 1.2.0 noSuccessor",
        ),
        ("1.0.0; 1.1.0 replaces 1.0.0", "1.2.0 noSuccessor"),
        (
            "1.1.0 replaces 1.0.0; 1.2.0 skips 1.1.0",
            "1.0.0 noSuccessor",
        ),
        (
            "1.0.0; 1.1.0 replaces 1.0.0; 1.2.0",
            "1.0.0 channelBroken, 1.1.0 channelBroken, 1.2.0 channelBroken",
        ),
    ];
    for (new, expected) in cases {
        assert_eq!(
            stranded(&package("a", LINE), &package("a", new)),
            expected,
            "{new}"
        );
    }
}

#[test]
fn a_release_that_had_no_way_is_not_stranded_by_the_change() {
    let old = package("a", "1.0.0; 1.1.0 skips 1.0.0; 1.2.0 skips 1.1.0");
    assert_eq!(stranded(&old, &package("a", "1.2.0 skips 1.1.0")), "");
}

#[test]
fn a_bundle_that_olm_refuses_strands_those_below_it() {
    let mut new = package("a", &format!("{LINE}; 1.3.0 replaces 1.2.0"));
    give(&mut new, "a.v1.2.0", "olm.deprecated", json!({}));
    assert_eq!(
        stranded(&package("a", LINE), &new),
        "1.0.0 deadEnd, 1.1.0 noSuccessor"
    );
}

#[test]
fn a_removed_channel_strands_but_a_removed_package_is_told_apart() {
    let old = [
        package_with("a", &[("stable", LINE), ("old", "1.0.0")]),
        package("b", "1.0.0"),
    ]
    .concat();
    let report = diff(&old, &package("a", LINE), &["-o", "json"]).json();
    let stranded = json!([{
        "package": "a", "channel": "old", "bundle": "a.v1.0.0", "version": "1.0.0",
        "cause": "channelRemoved", "otherChannels": ["stable"],
    }]);
    assert_eq!(
        (&report["stranded"], &report["packages"]),
        (&stranded, &json!({"added": [], "removed": ["b"]}))
    );
    assert!(
        diff(&old, &package("a", LINE), &["--package", "b"])
            .succeeds()
            .stdout
            .contains("Removed packages\n  b")
    );
    diff(&old, &old, &["--package", "c"]).fails_with(&["no package `c`"]);
}

#[test]
fn every_kind_of_change_is_told() {
    let stable =
        "1.1.0 replaces 1.0.0; 1.2.0 replaces 1.1.0 skipRange <1.2.0; 1.3.0 replaces 1.2.0";
    let mut new = [
        package_with("a", &[("fast", "1.3.0"), ("stable", stable)]),
        package("b", "1.0.0"),
    ]
    .concat();
    new[3]["image"] = "registry.example.com/a:rebuilt".into();
    new[4]["relatedImages"] = json!([{"image": "registry.example.com/proxy:v2"}]);
    give(&mut new, "a.v1.2.0", "olm.gvk.required", api("Cache"));
    new.push(
        json!({"schema": "olm.deprecations", "package": "a", "entries": [
            {"reference": {"schema": "olm.channel", "name": "stable"}, "message": "use fast"},
        ]}),
    );
    insta::assert_snapshot!(diff(&package("a", LINE), &new, &[]).succeeds().stdout, @r#"
    0 releases stranded. Packages: 1 added, 0 removed, 1 changed. Images: 4 added, 2 removed.

    Added packages
      b

    Bundles whose image changed
      a
        a.v1.1.0: registry.example.com/a:v1.1.0 → registry.example.com/a:rebuilt

    Changed packages
      a
        default channel: stable → fast
        1 bundle added: a.v1.3.0
        1 bundle removed: a.v1.0.0
        bundle a.v1.1.0: image changed
        bundle a.v1.2.0: 1 related image added and 0 removed; gains olm.gvk.required {"group":"example.com","kind":"Cache","version":"v1"}
        1 channel added: fast
        channel fast: head a.v1.3.0
          a.v1.3.0 added
        channel stable: head a.v1.2.0 → a.v1.3.0
          a.v1.3.0 added
          a.v1.0.0 removed
          a.v1.2.0 now has skipRange <1.2.0
          a.v1.3.0 now replaces a.v1.2.0
        deprecated: stable: use fast
    "#);
    let report = diff(&package("a", LINE), &new, &["-o", "json"]).json();
    let rebuilt =
        json!({"old": "registry.example.com/a:v1.1.0", "new": "registry.example.com/a:rebuilt"});
    assert_eq!(
        report["changedPackages"][0]["changedBundles"][0]["image"],
        rebuilt
    );
    assert_eq!(
        report["images"]["removed"],
        json!([
            "registry.example.com/a:v1.0.0",
            "registry.example.com/a:v1.1.0"
        ])
    );
}

#[test]
fn markdown_keeps_catalog_text_in_code_spans() {
    let old = package_with("a", &[("stable", "1.0.0"), ("`@all\n<img>", "1.0.0")]);
    let markdown = diff(&old, &package("a", "1.0.0"), &["-o", "markdown"]).stdout;
    assert!(
        markdown.contains("\n### Stranded")
            && markdown.contains("- `a`, channel `` `@all\\n<img> ``\n"),
        "{markdown}"
    );
}
