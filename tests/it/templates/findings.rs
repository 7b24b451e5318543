//! Where a finding about one of a template's `entries` points.

use serde_json::{Value, json};

use super::user_with_bundles;
use crate::support::package;

const BASIC: &str = "\
# Édité à la main
---
entries:
  - schema: olm.package
    name: a
    defaultChannel: stable
  - {schema: olm.bundle, image: 1.0.0}
  - name: stable
    package: a
    schema: olm.channel
    entries:
      - name: a.v1.0.0
schema: olm.template.basic
";

/// Returns the finding of this code that `validate` has for a template.
fn finding(template: &str, code: &str) -> Value {
    let user = user_with_bundles(&["1.0.0"]);
    user.home.write("template", template);
    let report = user.run(&["validate", "template", "-o", "json"]).json();
    let mut findings = report["findings"].as_array().unwrap().iter();
    let found = findings.find(|finding| finding["code"] == code);
    found.unwrap_or_else(|| panic!("{report}")).clone()
}

fn place(finding: &Value) -> String {
    format!("{}:{}", finding["line"], finding["column"])
}

#[test]
fn a_finding_about_an_entry_has_its_line_and_column() {
    let misspelt = BASIC.replace("a.v1.0.0\n", "a.v1.0.0\n        replacs: a.v0.9.0\n");
    let from_windows = format!("\u{feff}{}", misspelt.replace('\n', "\r\n"));
    for template in [misspelt, from_windows] {
        assert_eq!(place(&finding(&template, "misspelt-key")), "13:9");
    }
    let no_default = BASIC.replace("defaultChannel: stable", "defaultChannel: gone");
    assert_eq!(place(&finding(&no_default, "default-channel")), "6:21");
}

#[test]
fn a_bare_number_in_an_entry_keeps_its_spelling() {
    let finding = finding(&BASIC.replace("name: stable", "name: 4.10"), "wrong-type");
    assert_eq!(place(&finding), "8:11");
    assert_eq!(finding["hint"], "put it in quotes: \"4.10\"");
}

#[test]
fn an_entry_of_a_json_template_has_its_line_too() {
    let mut entries = package("a", "1.0.0");
    entries[0]["defaultChannel"] = "gone".into();
    let template = json!({"schema": "olm.template.substitutes", "entries": entries});
    let finding = finding(&format!("{template:#}"), "default-channel");
    assert_eq!(place(&finding), "4:25");
}
