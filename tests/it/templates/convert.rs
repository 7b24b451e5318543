//! `opshelf render --as-template` and `opm alpha convert-template`.

use serde_json::json;

use super::{opm, opm_reading};
use crate::remote::fixtures::User;
use crate::support::{package, yaml};

const CATALOG: &str = "\
schema: olm.bundle
package: a
name: a.v1.0.0
image: registry.example.com/a:v1.0.0
---
schema: olm.channel
package: a
name: stable
note: kept
entries:
- {name: a.v1.0.0, skipRange: <1.0.0}
";

/// opm writes this of [`CATALOG`].
const BASIC_JSON: &str = r#"{
    "schema": "olm.template.basic",
    "entries": [
        {
            "schema": "olm.bundle",
            "image": "registry.example.com/a:v1.0.0"
        },
        {
            "entries": [
                {
                    "name": "a.v1.0.0",
                    "skipRange": "\u003c1.0.0"
                }
            ],
            "name": "stable",
            "note": "kept",
            "package": "a",
            "schema": "olm.channel"
        }
    ]
}
"#;

/// opm writes this of [`CATALOG`] with `-o yaml`.
const BASIC_YAML: &str = "\
---
entries:
- image: registry.example.com/a:v1.0.0
  schema: olm.bundle
- entries:
  - name: a.v1.0.0
    skipRange: <1.0.0
  name: stable
  note: kept
  package: a
  schema: olm.channel
schema: olm.template.basic

";

fn user_with(catalog: &str) -> User {
    let user = User::new();
    user.home.write("catalog.yaml", catalog);
    user
}

#[test]
fn a_basic_template_is_written_as_opm_writes_it() {
    let user = user_with(CATALOG);
    let as_json = [
        opm(&user, "convert-template basic catalog.yaml"),
        opm_reading(&user, "convert-template basic", "catalog.yaml"),
        user.run(&["render", "catalog.yaml", "--as-template", "basic"]),
    ];
    for outcome in as_json {
        assert_eq!(outcome.succeeds().stdout, BASIC_JSON);
    }
    let as_yaml = opm_reading(&user, "convert-template basic - -o yaml", "catalog.yaml");
    assert_eq!(as_yaml.succeeds().stdout, BASIC_YAML);
}

#[test]
fn a_new_substitutes_template_renders_to_its_catalog() {
    let user = user_with(&yaml(&package("a", "1.0.0; 1.1.0 replaces 1.0.0")));
    let expected = user.run(&["render", "catalog.yaml"]).succeeds().stdout;
    for syntax in ["json", "yaml"] {
        let line = format!("convert-template substitutes catalog.yaml -o {syntax}");
        user.home.write("new", opm(&user, &line).succeeds().stdout);
        assert_eq!(user.run(&["render", "new"]).succeeds().stdout, expected);
    }
}

#[test]
fn an_empty_catalog_gives_a_template_with_no_entries() {
    assert_eq!(
        opm(&User::new(), "convert-template substitutes").json(),
        json!({"schema": "olm.template.substitutes", "entries": null, "substitutions": []})
    );
}

#[test]
fn a_bundle_that_has_no_image_is_not_lost_in_a_basic_template() {
    let user = user_with(&CATALOG.replace("image: registry.example.com/a:v1.0.0\n", ""));
    let refused = opm(&user, "convert-template basic catalog.yaml");
    assert_eq!(refused.fails_with(&["`a.v1.0.0` has no image"]).stdout, "");
}

#[test]
fn a_fault_in_stdin_is_reported_at_its_line() {
    let user = user_with(&CATALOG.replace("name: stable", "name: 4.10"));
    opm_reading(&user, "convert-template basic", "catalog.yaml").fails_with(&["stdin:8"]);
}
