//! The arguments, the flags and the output of `opm alpha render-template`.

use serde_json::json;

use super::{opm, opm_reading, semver_template, user_with_bundles};
use crate::remote::fixtures::User;
use crate::support::{package, yaml};

/// Makes a user whose `template.yaml` names its one bundle by an absolute path.
fn user_with_semver_template() -> User {
    let user = user_with_bundles(&["1.0.0"]);
    let template = semver_template(&[user.home.join("1.0.0").to_str().unwrap()]);
    user.home.write("template.yaml", yaml(&[template]));
    user
}

fn mermaid(entries: &[serde_json::Value]) -> String {
    let user = User::new();
    let template = json!({"schema": "olm.template.substitutes", "entries": entries});
    user.home.write("template.json", template.to_string());
    let drawn = opm(&user, "render-template template.json -o mermaid");
    drawn.succeeds().stdout
}

#[test]
fn the_type_and_the_file_may_each_be_left_out() {
    let user = user_with_semver_template();
    let expected = user.run(&["render", "template.yaml", "-o", "yaml"]);
    let expected = expected.succeeds().stdout;
    for arguments in [
        "",
        " -",
        " semver",
        " semver -",
        " template.yaml",
        " semver template.yaml",
    ] {
        let line = format!("render-template -o yaml{arguments}");
        let rendered = opm_reading(&user, &line, "template.yaml");
        assert_eq!(rendered.succeeds().stdout, expected, "{line}");
    }
    assert_eq!(user.home.join("tmp").read_dir().unwrap().count(), 1);
}

#[test]
fn input_that_is_not_the_template_asked_for_is_refused() {
    let user = user_with_semver_template();
    user.home
        .write("catalog.yaml", yaml(&package("a", "1.0.0")))
        .write("broken.yaml", "schema: olm.semver\nstable: [\n");
    for (arguments, words) in [
        (
            "basic template.yaml",
            "has the schema `olm.semver`, not `olm.template.basic`",
        ),
        (
            "composite template.yaml",
            "`composite` is not a template type",
        ),
        ("catalog.yaml", "catalog.yaml is not a template"),
        ("basic", "stdin is not a template"),
        ("missing.yaml", "cannot read missing.yaml"),
        ("broken.yaml", "broken.yaml:"),
    ] {
        opm(&user, &format!("render-template {arguments}")).fails_with(&[words]);
    }
    opm_reading(&user, "render-template", "broken.yaml").fails_with(&["stdin:"]);
}

#[test]
fn the_chart_is_that_of_opm() {
    let mut entries = package(
        "a",
        "1.0.0; 1.0.1 skipRange <1.0.1; 1.1.0 replaces 1.0.0 skips 1.0.1",
    );
    entries.push(
        json!({"schema": "olm.deprecations", "package": "a", "entries": [
            {"reference": {"schema": "olm.channel", "name": "stable"}, "message": "old"},
            {"reference": {"schema": "olm.bundle", "name": "a.v1.0.0"}, "message": "old"},
        ]}),
    );
    let expected = r#"graph LR
  classDef deprecated fill:#E8960F
  classDef skipped stroke:#FF0000,stroke-width:4px
  classDef deprecatedskipped fill:#E8960F,stroke:#FF0000,stroke-width:4px
  %% package "a"
  subgraph "a"
    %% channel "stable"
    subgraph a-stable["stable"]
      a-stable-a.v1.1.0["a.v1.1.0"]
      a-stable-a.v1.0.1["a.v1.0.1"]-- skip --> a-stable-a.v1.1.0["a.v1.1.0"]
      a-stable-a.v1.0.0["a.v1.0.0"]-- replace --> a-stable-a.v1.1.0["a.v1.1.0"]
      a-stable-a.v1.0.1["a.v1.0.1"]
      a-stable-a.v1.0.0["a.v1.0.0"]-- "skipRange(<1.0.1)" --> a-stable-a.v1.0.1["a.v1.0.1"]
      a-stable-a.v1.0.0["a.v1.0.0"]
    end
  end
style a-stable fill:#DCD0FF
class a-stable-a.v1.0.0 deprecated
class a-stable-a.v1.0.1 skipped
linkStyle 2 stroke:#FF0000,stroke-width:3px,stroke-dasharray:5;
"#;
    assert_eq!(mermaid(&entries), expected);
}

#[test]
fn a_name_in_the_chart_stays_text() {
    let mut entries = package("a", "1.0.0");
    entries[1]["entries"][0]["replaces"] = "x\"]\n<b>".into();
    let chart = mermaid(&entries);
    let node = r#"a-stable-x_34__93__10__60_b_62_["x#34;#93;#10;#60;b#62;"]-- replace"#;
    assert!(chart.contains(node), "{chart}");
}
