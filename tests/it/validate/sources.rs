//! Several sources, merged or each alone.

use serde_json::json;

use super::sound;
use crate::support::{Folder, package, run};

#[test]
fn packages_that_several_sources_declare_give_one_error() {
    let documents = [sound(), package("b", "1.0.0")].concat();
    let folders = [(); 3].map(|()| Folder::of(&documents));
    let [first, second, third] = folders.each_ref().map(Folder::arg);
    run(&["validate", first, second, third]).fails_with(&[
        "the sources merge",
        "2 packages more than once: `a` and `b`",
        "--each",
        "1 error, 0 warnings",
    ]);
    run(&["validate", "--each", "--strict", first, second, third]).succeeds();
}

#[test]
fn each_source_gets_a_verdict_of_its_own() {
    let broken = Folder::of(&package("a", "1.0.0; 2.0.0"));
    let valid = Folder::of(&sound());
    let args = ["validate", "--each", broken.arg(), valid.arg()];
    run(&args).fails_with(&[
        &format!("{}: the catalog is not valid", broken.arg()),
        &format!("{}: the catalog is valid", valid.arg()),
    ]);

    let report = run(&[&args[..], &["-o", "json"]].concat()).json();
    assert_eq!(report["passed"], false);
    assert_eq!(report["findings"][0]["code"], "several-heads");
    assert_eq!(
        report["sources"],
        json!([
            {"source": broken.arg(), "passed": false, "errors": 1, "warnings": 0},
            {"source": valid.arg(), "passed": true, "errors": 0, "warnings": 0},
        ])
    );
}
