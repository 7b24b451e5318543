//! How the substitutes template wires a rebuild into channels, and what it refuses.

use serde_json::{Value, json};

use super::{opm, user_with_bundles};
use crate::remote::fixtures::{User, documents};
use crate::support::{package, package_with, yaml};

/// Writes `template.yaml`. Each substitution is a bundle folder and the name of its base.
fn user_with_template(entries: &[Value], substitutions: &[(&str, &str)]) -> User {
    let user = user_with_bundles(&["1.0.0", "1.0.0-1", "1.1.0-1", "1.1.0-2"]);
    let substitutions: Vec<Value> = substitutions
        .iter()
        .map(|(name, base)| json!({"name": name, "base": base}))
        .collect();
    let template = json!({
        "schema": "olm.template.substitutes",
        "entries": entries,
        "substitutions": substitutions,
    });
    user.home.write("template.yaml", yaml(&[template]));
    user
}

/// Returns the entries of each channel of the catalog, which must be valid.
fn channels(user: &User) -> Vec<Value> {
    user.run(&["validate", "template.yaml"]).succeeds();
    let mut documents = documents(user.run(&["render", "template.yaml"]));
    documents.retain(|document| document["schema"] == "olm.channel");
    let entries = documents.iter().map(|channel| channel["entries"].clone());
    entries.collect()
}

#[test]
fn a_rebuild_takes_over_the_edges_of_its_base_in_each_channel() {
    let entries = package_with(
        "a",
        &[
            ("fast", "1.1.0; 1.2.0 skips 1.1.0 skips 1.0.1"),
            ("old", "1.0.0"),
            (
                "stable",
                "1.0.0; 1.1.0 replaces 1.0.0 skips 1.0.1 skipRange <1.1.0; 1.2.0 replaces 1.1.0",
            ),
        ],
    );
    let user = user_with_template(&entries, &[("1.1.0-1", "a.v1.1.0")]);
    let fast = json!([
        {"name": "a.v1.1.0"},
        {"name": "a.v1.2.0", "skips": ["a.v1.0.1", "a-v1.1.0-1"]},
        {"name": "a-v1.1.0-1", "skips": ["a.v1.1.0"]},
    ]);
    let stable = json!([
        {"name": "a.v1.0.0"},
        {"name": "a.v1.1.0"},
        {"name": "a.v1.2.0", "replaces": "a-v1.1.0-1", "skips": ["a.v1.1.0"]},
        {
            "name": "a-v1.1.0-1",
            "replaces": "a.v1.0.0",
            "skips": ["a.v1.0.1", "a.v1.1.0"],
            "skipRange": "<1.1.0",
        },
    ]);
    assert_eq!(
        channels(&user),
        [fast, json!([{"name": "a.v1.0.0"}]), stable]
    );
}

#[test]
fn a_rebuild_can_be_the_base_of_the_next() {
    let substitutions = [("1.1.0-1", "a.v1.1.0"), ("1.1.0-2", "a-v1.1.0-1")];
    let user = user_with_template(&package("a", "1.1.0"), &substitutions);
    let expected = json!([
        {"name": "a.v1.1.0"},
        {"name": "a-v1.1.0-1"},
        {"name": "a-v1.1.0-2", "skips": ["a.v1.1.0", "a-v1.1.0-1"]},
    ]);
    assert_eq!(channels(&user), [expected]);
}

#[test]
fn a_bundle_of_the_same_name_in_another_package_is_left_alone() {
    let mut entries = package("a", "1.1.0");
    let mut other = package("b", "1.1.0");
    other[1]["entries"][0]["name"] = "a.v1.1.0".into();
    other[2]["name"] = "a.v1.1.0".into();
    entries.extend(other);
    let user = user_with_template(&entries, &[("1.1.0-1", "a.v1.1.0")]);
    assert_eq!(channels(&user)[1], json!([{"name": "a.v1.1.0"}]));
}

#[test]
fn the_build_metadata_of_an_annotated_base_counts_as_its_release() {
    let mut entries = package("a", "1.1.0+2");
    let substitutions = [("1.1.0-1", "a.v1.1.0+2")];
    assert_eq!(
        channels(&user_with_template(&entries, &substitutions))[0][1]["name"],
        "a-v1.1.0-1"
    );
    entries[2]["properties"][1]["value"]["annotations"] = json!({"olm.substitutesFor": "a.v1.1.0"});
    user_with_template(&entries, &substitutions)
        .run(&["render", "template.yaml"])
        .fails_with(&["is not newer than its base"]);
}

#[test]
fn a_faulty_substitution_is_refused_at_its_line() {
    let cases: [(&[(&str, &str)], &str); 7] = [
        (&[("1.1.0-1", "")], "needs both `name` and `base`"),
        (&[("1.1.0-1", "a.1.1.0")], "did you mean `a.v1.1.0`?"),
        (&[("1.0.0-1", "a.v1.1.0")], "is not newer than its base"),
        (&[("1.0.0", "a.v1.0.0")], "has a bundle `a.v1.0.0` already"),
        (&[("9.0.0", "a.v1.0.0")], "neither a bundle image nor"),
        (
            &[("1.1.0-1", "a.v1.1.0"), ("1.1.0-2", "a.v1.1.0")],
            "is the base of two substitutions",
        ),
        (
            &[("1.1.0-1", "a.v1.0.0"), ("1.1.0-1", "a.v1.1.0")],
            "is in two substitutions",
        ),
    ];
    for (substitutions, words) in cases {
        user_with_template(&package("a", "1.0.0; 1.1.0 replaces 1.0.0"), substitutions)
            .run(&["render", "template.yaml"])
            .fails_with(&[words, "template.yaml:3"]);
    }
}

#[test]
fn a_misspelt_key_is_not_lost_when_a_channel_is_rewritten() {
    let mut entries = package("a", "1.1.0");
    entries[1]["entries"][0]["replace"] = "a.v1.0.0".into();
    let user = user_with_template(&entries, &[("1.1.0-1", "a.v1.1.0")]);
    let stderr = user.run(&["validate", "template.yaml"]).stderr;
    assert!(stderr.contains("did you mean `replaces`?"), "{stderr}");
}

#[test]
fn opm_renders_only_a_substitutes_template_that_gives_a_valid_catalog() {
    let user = user_with_template(&package("a", "1.0.0; 1.1.0"), &[("1.1.0-1", "a.v1.1.0")]);
    let refused = opm(&user, "render-template template.yaml").fails_with(&["heads"]);
    assert_eq!(refused.stdout, "");
}
