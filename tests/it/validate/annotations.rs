//! `-o github` and `-o sarif`, of `validate` and of `diff`, and what `diff --strict` fails on.

use serde_json::{Value, json};

use super::sound;
use crate::support::{Folder, Outcome, opshelf, package, package_with};

fn run_in(folder: &Folder, args: &[&str]) -> Outcome {
    Outcome::of(opshelf(args).current_dir(folder.path()))
}

/// Returns each workflow command without its message.
fn commands(outcome: &Outcome) -> Vec<&str> {
    let lines = outcome.stdout.lines();
    lines.map(|line| line.split("::").nth(1).unwrap()).collect()
}

fn diff(old: &[Value], new: &[Value], args: &[&str]) -> Outcome {
    let folder = Folder::new();
    folder.write_json("old/c.json", old);
    folder.write_json("new/c.json", new);
    run_in(&folder, &[&["diff", "old", "new"], args].concat())
}

#[test]
fn catalog_text_stays_text() {
    let folder = Folder::new();
    let name = "%0A\n::error::##[error]{0}[a](b)";
    let document = json!({"schema": "olm.channel", "package": name, "name": "c", "entries": []});
    folder.write_json("c/a,b: %.json", &[document]);

    let github = run_in(&folder, &["validate", "./c", "-o", "github"]).fails_with(&[]);
    assert_eq!(
        commands(&github),
        [
            "error file=c/a%2Cb%3A %25.json,line=1,col=22,title=empty-channel",
            "error file=c/a%2Cb%3A %25.json,line=1,col=36,title=unknown-package",
        ]
    );
    assert!(github.stdout.contains("`%250A\\n::error::"), "{github:?}");
    assert_eq!(
        github.stderr,
        "the catalog is not valid: 2 errors, 0 warnings\n"
    );

    let sarif = run_in(&folder, &["validate", "./c", "-o", "sarif"]).json();
    assert_eq!(sarif["version"], "2.1.0");
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["ruleId"], "empty-channel");
    assert_eq!(result["level"], "error");
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": "c/a%2Cb%3A%20%25.json"},
            "region": {"startLine": 1, "startColumn": 22},
        })
    );
    let text = result["message"]["text"].as_str().unwrap();
    assert!(text.contains(r"{{0}}\[a\](b)"), "{text}");
}

#[test]
fn a_sound_catalog_has_no_annotations() {
    let folder = Folder::of(&sound());
    let github = run_in(&folder, &["validate", ".", "-o", "github"]).succeeds();
    assert_eq!(github.stdout, "");
    let sarif = run_in(&folder, &["validate", ".", "-o", "sarif"]).succeeds();
    assert_eq!(sarif.json()["runs"][0]["results"], json!([]));
}

#[test]
fn a_stranded_release_points_at_its_channel_or_else_at_its_package() {
    let old = package_with("a", &[("stable", "1.0.0"), ("beta", "1.0.0")]);
    let new = package("a", "2.0.0");
    let outcome = diff(&old, &new, &["-o", "sarif"]).fails_with(&[]).json();
    let results = outcome["runs"][0]["results"].as_array().unwrap();
    assert_eq!(results.len(), 2);
    for (result, (line, channel)) in results.iter().zip([(1, "`beta`"), (2, "`stable`")]) {
        let location = &result["locations"][0]["physicalLocation"];
        assert_eq!(result["ruleId"], "stranded-release");
        assert_eq!(location["artifactLocation"]["uri"], "new/c.json");
        assert_eq!(location["region"]["startLine"], line);
        let text = result["message"]["text"].as_str().unwrap();
        assert!(text.contains(channel), "{text}");
    }
}

#[test]
fn strict_fails_on_a_removed_package_and_on_a_changed_image() {
    let mut rebuilt = sound();
    rebuilt[2]["image"] = "registry.example.com/a:rebuilt".into();
    let cases = [
        (Vec::new(), "file=old/c.json,line=1,", "removed-package"),
        (rebuilt, "file=new/c.json,line=3,", "changed-image"),
    ];
    for (new, place, code) in cases {
        diff(&sound(), &new, &[]).succeeds();
        diff(&sound(), &new, &["--strict"]).fails_with(&["--strict"]);
        diff(&sound(), &new, &["--strict", "-o", "json"]).fails_with(&[]);

        let lenient = diff(&sound(), &new, &["-o", "github"]).succeeds();
        let strict = diff(&sound(), &new, &["--strict", "-o", "github"]).fails_with(&[]);
        for (outcome, level) in [(lenient, "warning"), (strict, "error")] {
            let [command] = commands(&outcome)[..] else {
                panic!("{outcome:?}");
            };
            assert!(
                command.starts_with(&format!("{level} {place}")),
                "{command}"
            );
            assert!(command.ends_with(code), "{command}");
        }
    }
    let grown = package("a", "1.0.0; 1.1.0 replaces 1.0.0; 1.2.0 replaces 1.1.0");
    diff(&sound(), &grown, &["--strict"]).succeeds();
}

#[test]
fn a_catalog_that_diff_cannot_read_is_annotated() {
    let outcome = diff(&sound(), &[json!({})], &["-o", "github"]).fails_with(&[]);
    assert_eq!(
        commands(&outcome),
        ["error file=new/c.json,line=1,col=1,title=missing-schema"]
    );
}

#[test]
fn a_finding_in_a_snapshot_names_the_snapshot() {
    let folder = Folder::new();
    folder.write_json("old/a.json", &sound());
    folder.write_json("old/b.json", &package("b", "1.0.0"));
    folder.write_json("new/a.json", &sound());
    run_in(&folder, &["build", "old", "--to", "old.db"]).succeeds();
    let outcome = run_in(&folder, &["diff", "old.db", "new", "-o", "github"]).succeeds();
    assert_eq!(
        commands(&outcome),
        ["warning file=old.db,title=removed-package"]
    );
}
