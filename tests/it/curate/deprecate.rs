//! `opshelf deprecate` on catalog folders.

use std::fs;

use serde_json::{Value, json};

use super::add::only_grew;
use super::files;
use crate::support::{Folder, Outcome, package, package_with, run, yaml};

fn deprecate(selector: &str, message: &str, catalog: &Folder) -> Outcome {
    run(&[
        "deprecate",
        selector,
        "--message",
        message,
        "--in",
        catalog.arg(),
    ])
}

/// Returns the entries of the one `olm.deprecations` document that a source renders.
pub fn notices(source: &str) -> Value {
    let rendered = run(&["render", source]).succeeds().stdout;
    let documents = serde_json::Deserializer::from_str(&rendered).into_iter::<Value>();
    let mut documents = documents.map(Result::unwrap);
    let found = documents.find(|document| document["schema"] == "olm.deprecations");
    found.unwrap()["entries"].take()
}

#[test]
fn a_package_a_channel_and_a_bundle_are_marked_in_one_document() {
    const AWKWARD: &str = "Use b: it's \"new\" # now\nSee {docs}.";
    let documents = package("a", "1.0.0");
    let in_yaml = Folder::new();
    in_yaml.write("a.yaml", format!("# Ours.\n{}", yaml(&documents)));
    for catalog in [in_yaml, Folder::of(&documents)] {
        let file = catalog.join(&catalog.names()[0]);
        let old = fs::read_to_string(&file).unwrap();
        deprecate("a", "First.", &catalog).succeeds();
        deprecate("a/stable", "yes", &catalog).succeeds();
        deprecate("a@1.0.0", AWKWARD, &catalog).succeeds();
        deprecate("a", "Second.", &catalog).succeeds();
        assert_eq!(
            notices(catalog.arg()),
            json!([
                {"reference": {"schema": "olm.package"}, "message": "Second."},
                {"reference": {"schema": "olm.channel", "name": "stable"}, "message": "yes"},
                {"reference": {"schema": "olm.bundle", "name": "a.v1.0.0"}, "message": AWKWARD},
            ])
        );
        assert!(only_grew(&old, &fs::read_to_string(&file).unwrap()));

        let done = files(catalog.path());
        let again = deprecate("a/stable@a.v1.0.0", AWKWARD, &catalog).succeeds();
        assert!(again.stderr.contains("nothing to change"));
        assert_eq!(files(catalog.path()), done);
    }
}

#[test]
fn a_dry_run_and_a_wrong_name_write_nothing() {
    let catalog = Folder::of(&package_with(
        "abc",
        &[("stable", "1.0.0"), ("fast", "2.0.0")],
    ));
    let before = files(catalog.path());
    for (selector, words) in [
        ("abd", "did you mean `abc`"),
        ("abc/stabel", "did you mean `stable`"),
        ("abc@3.0.0", "no bundle `3.0.0`"),
        ("abc/fast@1.0.0", "`fast` does not have `abc.v1.0.0`"),
    ] {
        deprecate(selector, "Old.", &catalog).fails_with(&[words]);
    }
    assert_eq!(deprecate("abc", "", &catalog).code, Some(2));
    let dry_run = run(&[
        "deprecate",
        "abc",
        "--message=Old.",
        "--in",
        catalog.arg(),
        "--dry-run",
    ]);
    assert!(dry_run.succeeds().stdout.contains("olm.deprecations"));
    assert_eq!(files(catalog.path()), before);
}
