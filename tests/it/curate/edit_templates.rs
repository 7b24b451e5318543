//! `add`, `remove` and `deprecate` on basic and semver templates.

use std::fs;

use serde_json::json;

use super::add::bundle_of;
use super::deprecate::notices;
use super::{channels, files};
use crate::support::{Folder, Outcome, findings, opshelf, package};

const BASIC: &str = "\
# Ours.
---
schema: olm.template.basic
entries:
  - schema: olm.package
    name: a
    defaultChannel: stable
  - schema: olm.channel # the only one
    package: a
    name: stable
    entries:
      - name: a.v1.0.0
  # The bundles.
  - schema: olm.bundle
    image: ../1.0.0
";

const SEMVER: &str = "\
Schema: olm.semver
GenerateMajorChannels: true
GenerateMinorChannels: false
Stable:
  Bundles:
  - Image: ../1.0.0 # the first
";

/// A folder with the bundle folders 1.0.0, 1.1.0 and 1.2.0, and with templates in `t/`.
struct Operator(Folder);

impl Operator {
    fn with(templates: &[(&str, &str)]) -> Self {
        let root = Folder::new();
        for version in ["1.0.0", "1.1.0", "1.2.0"] {
            let bundle = bundle_of("a", version, "stable", json!({}));
            for (path, bytes) in files(bundle.path()) {
                let name = path.strip_prefix(bundle.path()).unwrap().display();
                root.write(&format!("{version}/{name}"), bytes);
            }
        }
        for (name, text) in templates {
            root.write(&format!("t/{name}"), text);
        }
        Self(root)
    }

    fn run(&self, command: &str) -> Outcome {
        let args: Vec<&str> = command.split(' ').collect();
        Outcome::of(opshelf(&args).current_dir(self.0.path()))
    }

    /// Runs a command as a dry run, for real and once more, and only the second may write.
    #[track_caller]
    fn edit(&self, command: &str) {
        let before = files(self.0.path());
        let patch = self.run(&format!("{command} --dry-run")).succeeds().stdout;
        assert!(
            patch.starts_with("--- t/") && files(self.0.path()) == before,
            "{patch}"
        );
        self.run(command).succeeds();
        let after = files(self.0.path());
        assert!(
            self.run(command)
                .succeeds()
                .stderr
                .contains("nothing to change")
        );
        assert!(files(self.0.path()) == after);
    }

    fn path(&self, template: &str) -> String {
        format!("{}/t/{template}", self.0.arg())
    }

    fn text(&self, template: &str) -> String {
        fs::read_to_string(self.path(template)).unwrap()
    }
}

#[test]
fn a_basic_template_takes_every_edit_and_keeps_its_comments() {
    let for_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let expected = BASIC.replace(
        "- name: a.v1.0.0\n",
        "- name: a.v1.0.0\n      - name: a.v1.2.0\n        replaces: a.v1.0.0\n        \
         skips:\n          - a.v1.1.0\n",
    ) + "  - schema: olm.bundle\n    image: ../1.2.0\n";
    for (old, new) in [
        (for_windows(BASIC), for_windows(&expected)),
        (BASIC.to_owned(), expected),
    ] {
        let operator = Operator::with(&[("basic.yaml", &old)]);
        operator.edit("add 1.1.0 --to t/basic.yaml");
        operator.edit("add 1.2.0 --to t/basic.yaml");
        operator.edit("add a.v1.1.0 --to t/basic.yaml --channel fast");
        operator.edit("deprecate a@1.1.0 --message Broken. --in t/basic.yaml");
        let path = operator.path("basic.yaml");
        assert_eq!(channels(&path, "a")[1], "fast: 1.1.0 replaces 1.0.0");
        assert_eq!(notices(&path)[0]["message"], "Broken.");

        operator.edit("remove a.v1.1.0 --from t/basic.yaml --channel fast --force");
        operator.edit("remove a.v1.1.0 --from t/basic.yaml");
        assert_eq!(operator.text("basic.yaml"), new);
    }
}

#[test]
fn a_template_in_json_keeps_its_layout() {
    let template = json!({"schema": "olm.template.basic", "entries": [
        {"schema": "olm.package", "name": "a", "defaultChannel": "stable"},
        {"schema": "olm.channel", "package": "a", "name": "stable", "entries": [{"name": "a.v1.0.0"}]},
        {"schema": "olm.bundle", "image": "../1.0.0"},
    ]});
    let old = format!("{template:#}\n");
    let operator = Operator::with(&[("basic.json", &old)]);
    operator.edit("add 1.1.0 --to t/basic.json");
    let bundle =
        "    },\n    {\n      \"schema\": \"olm.bundle\",\n      \"image\": \"../1.1.0\"\n    }\n";
    assert!(operator.text("basic.json").contains(bundle));
    operator.edit("remove a.v1.1.0 --from t/basic.json --force");
    assert_eq!(operator.text("basic.json"), old);
}

#[test]
fn a_semver_template_takes_a_release_in_its_tiers() {
    let operator = Operator::with(&[("semver.yaml", SEMVER)]);
    operator.edit("add 1.1.0 --to t/semver.yaml --channel candidate");
    operator.edit("add a.v1.1.0 --to t/semver.yaml --channel Stable");
    let added = "  - Image: ../1.1.0\nCandidate:\n  Bundles:\n  - Image: ../1.1.0\n";
    assert_eq!(operator.text("semver.yaml"), format!("{SEMVER}{added}"));
    assert_eq!(
        channels(&operator.path("semver.yaml"), "a"),
        [
            "stable-v1: 1.0.0; 1.1.0 replaces 1.0.0",
            "candidate-v1: 1.1.0"
        ]
    );

    operator.edit("add 1.2.0 --to t/semver.yaml");
    let remove = "remove a.v1.1.0 --from t/semver.yaml";
    operator
        .run(remove)
        .fails_with(&["`stable-v1`", "cannot skip", "--force"]);
    operator.edit(&format!("{remove} --force"));
    assert_eq!(
        channels(&operator.path("semver.yaml"), "a"),
        ["stable-v1: 1.0.0; 1.2.0 replaces 1.0.0"]
    );
}

#[test]
fn what_a_template_cannot_hold_is_refused() {
    let shared = BASIC.replace("    entries:\n", "    entries: &all\n")
        + "  - {schema: olm.channel, package: a, name: fast, entries: *all}\n";
    let operator = Operator::with(&[("semver.yaml", SEMVER), ("shared.yaml", &shared)]);
    let before = files(operator.0.path());
    for (command, words) in [
        (
            "add 1.1.0 --to t/semver.yaml --channel alpha",
            "no tier `alpha`",
        ),
        (
            "add 1.1.0 --to t/semver.yaml --replaces a.v1.0.0",
            "generates the edges",
        ),
        (
            "add 1.0.0 --to t/semver.yaml --image example.com/a:1",
            "has `a.v1.0.0` already",
        ),
        (
            "remove a.v1.0.0 --from t/semver.yaml --force",
            "its last bundle",
        ),
        (
            "deprecate a --message Old. --in t/semver.yaml",
            "cannot express a deprecation",
        ),
        ("add 1.1.0 --to t/shared.yaml", "without anchors"),
        ("add 1.1.0 --to t", "several templates"),
        ("add 1.1.0 --to t/sevmer.YAML", "does not exist"),
    ] {
        operator.run(command).fails_with(&[words]);
    }
    assert_eq!(files(operator.0.path()), before);
}

#[test]
fn an_image_need_not_be_pushed_before_its_folder_is_added() {
    for (name, text) in [("basic.yaml", BASIC), ("semver.yaml", SEMVER)] {
        let operator = Operator::with(&[(name, text)]);
        // The image is never pulled, and a pull would fail here.
        operator.edit(&format!(
            "add 1.1.0 --to t/{name} --image localhost:1/a:v1.1.0"
        ));
        assert!(
            operator
                .text(name)
                .ends_with("mage: localhost:1/a:v1.1.0\n")
        );
    }
}

#[test]
fn the_release_config_chooses_among_the_templates_of_a_folder() {
    let templates = [
        ("basic.yaml", BASIC),
        ("old.yaml", BASIC),
        ("semver.yaml", SEMVER),
    ];
    let operator = Operator::with(&templates);
    operator.0.write(
        "1.1.0/release-config.yaml",
        "catalog_templates:\n\
         - {template_name: basic.yaml, channels: [fast], skips: [a.v1.0.0]}\n\
         - {template_name: semver.yaml, channels: [Fast]}\n",
    );
    operator.edit("add 1.1.0 --to t");
    assert_eq!(
        channels(&operator.path("basic.yaml"), "a")[1],
        "fast: 1.1.0 skips 1.0.0"
    );
    assert_eq!(
        channels(&operator.path("semver.yaml"), "a")[1],
        "fast-v1: 1.1.0"
    );
    assert_eq!(operator.text("old.yaml"), BASIC);
}

#[test]
fn a_template_in_a_folder_is_never_passed_over_in_silence() {
    let operator = Operator::with(&[("basic.yaml", BASIC)]);
    operator.edit("add 1.1.0 --to t");
    assert!(operator.text("basic.yaml").contains("../1.1.0"));

    operator
        .0
        .write_json("t/catalog.json", &package("a", "1.0.0"));
    for command in [
        "add 1.2.0 --to t",
        "remove a.v1.0.0 --from t --force",
        "deprecate a --message Old. --in t",
    ] {
        operator
            .run(command)
            .fails_with(&["t/basic.yaml is a template"]);
    }
    let catalog = Folder::of(&package("a", "1.0.0"));
    catalog.write("semver.yaml", SEMVER);
    assert_eq!(findings(&catalog), ["ignored-content semver.yaml:1"]);

    operator.0.write("t/.indexignore", "basic.yaml\n");
    operator.edit("add 1.2.0 --to t");
    assert!(!operator.text("basic.yaml").contains("1.2.0"));
}
