//! A hint that names edits is safe to follow: they strand nobody and downgrade nobody.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value, json};

use crate::support::{Folder, bundle, package, run, seeded, yaml};

const LINE: &str = "0.5.2; 0.6.0 replaces 0.5.2; 0.7.0 replaces 0.6.0; 0.7.1 replaces 0.7.0";

fn errors(documents: &[Value]) -> Vec<Value> {
    let report = run(&["validate", Folder::of(documents).arg(), "-o", "json"]).json();
    let mut findings = report["findings"].as_array().unwrap().clone();
    findings.retain(|finding| finding["severity"] == "error");
    findings
}

#[test]
fn a_misspelt_replaces_is_pointed_at_and_corrected() {
    let mut documents = package("a", LINE);
    let channel = documents.remove(1);
    let folder = Folder::of(&documents);
    let mut text = "entries:\n".to_owned();
    for entry in channel["entries"].as_array().unwrap() {
        text +=
            &format!("- {entry}\n").replace(r#""replaces":"a.v0.6.0""#, r#""replaces":"a.0.6.0""#);
    }
    text += &yaml(&[json!({"schema": "olm.channel", "package": "a", "name": "stable"})]);
    folder.write("channel.yaml", text);

    let report = run(&["validate", folder.arg(), "-o", "json"]).json();
    let error = &report["findings"][0];
    assert_eq!(error["code"], "several-heads");
    assert_eq!(error["line"], 4);
    assert_eq!(error["hint"], "set `replaces` of `a.v0.7.0` to `a.v0.6.0`");
}

#[test]
fn a_deleted_release_is_skipped() {
    let documents = package("a", "0.5.2; 0.7.0 replaces 0.6.0; 0.7.1 replaces 0.7.0");
    assert_eq!(
        errors(&documents)[0]["hint"],
        "set `replaces` of `a.v0.7.0` to `a.v0.5.2`, and add `a.v0.6.0` to `skips` of `a.v0.7.0`"
    );
}

#[test]
fn no_edit_is_named_where_none_is_known_to_be_safe() {
    let two_builds = package("a", "1.0.0+10; 1.0.0+9");
    let range_that_downgrades = package("a", "1.0.0 skipRange >=3.0.0; 2.0.0; 3.0.0 skips 4.0.0");
    let mut head_without_bundle = package("a", LINE);
    head_without_bundle.pop();
    for documents in [two_builds, range_that_downgrades, head_without_bundle] {
        let errors = errors(&documents);
        let hint = errors[0]["hint"].as_str().unwrap();
        assert!(!hint.contains("`a.v"), "{hint}");
    }
}

/// The mistakes that an author makes in one entry.
#[derive(Clone, Copy, Debug)]
enum Mistake {
    MisspellReplaces,
    MistypeVersionInReplaces,
    MisspellSkips,
    MisspellName,
    DropReplaces,
    ReplaceAnother,
    SkipWhatIsReplaced,
    DeleteBundle,
    DeleteRelease,
}

const MISTAKES: &[Mistake] = &[
    Mistake::MisspellReplaces,
    Mistake::MistypeVersionInReplaces,
    Mistake::MisspellSkips,
    Mistake::MisspellName,
    Mistake::DropReplaces,
    Mistake::ReplaceAnother,
    Mistake::SkipWhatIsReplaced,
    Mistake::DeleteBundle,
    Mistake::DeleteRelease,
];

/// A package with one channel, whose releases are `1.8.0`, `1.9.0`, `1.10.0` and so on.
#[derive(Clone, Debug)]
struct Catalog {
    entries: Vec<Value>,
    bundles: Vec<Value>,
}

impl Catalog {
    /// Each release that is not skipped replaces the last such, and skips those between.
    fn sound(is_skipped: &[bool], rotation: Index) -> Self {
        let mut entries = Vec::new();
        let mut bundles = Vec::new();
        let mut replaces = Value::Null;
        let mut skips = Vec::new();
        for (minor, &is_skipped) in (8..).zip(is_skipped.iter().chain(&[false])) {
            let bundle = bundle("a", &format!("1.{minor}.0"));
            let name = bundle["name"].clone();
            if is_skipped {
                entries.push(json!({"name": name, "skips": []}));
                skips.push(name);
            } else {
                entries.push(json!({"name": name, "replaces": replaces, "skips": skips}));
                replaces = name;
                skips.clear();
            }
            bundles.push(bundle);
        }
        entries.rotate_left(rotation.index(bundles.len()));
        Self { entries, bundles }
    }

    fn make(&mut self, mistake: Mistake, at: Index, other: Index) {
        let other = other.get(&self.entries)["name"].clone();
        let entry = at.get_mut(&mut self.entries);
        let name = entry["name"].clone();
        let rewrite = |value: &mut Value, from, to| {
            if let Value::String(text) = value {
                *text = text.replace(from, to);
            }
        };
        match mistake {
            Mistake::MisspellReplaces => rewrite(&mut entry["replaces"], ".v", "."),
            Mistake::MistypeVersionInReplaces => rewrite(&mut entry["replaces"], "v1", "v11"),
            Mistake::MisspellName => rewrite(&mut entry["name"], ".v", "-v"),
            Mistake::MisspellSkips => {
                for skip in skips(entry) {
                    rewrite(skip, "a.", "b.");
                }
            }
            Mistake::DropReplaces => entry["replaces"] = Value::Null,
            Mistake::ReplaceAnother => entry["replaces"] = other,
            Mistake::SkipWhatIsReplaced => {
                let replaced = Some(entry["replaces"].clone()).filter(Value::is_string);
                skips(entry).extend(replaced);
            }
            Mistake::DeleteBundle => self.bundles.retain(|bundle| bundle["name"] != name),
            Mistake::DeleteRelease => {
                self.bundles.retain(|bundle| bundle["name"] != name);
                self.entries.retain(|entry| entry["name"] != name);
            }
        }
    }

    /// Makes the edits that a hint names, as a reader would. It tells whether there were any.
    fn follow(&mut self, hint: &str) -> bool {
        let hint = hint.rsplit("or else ").next().unwrap();
        for edit in hint.split(", and ") {
            let parts: Vec<&str> = edit.split('`').map(str::trim).collect();
            match parts[..] {
                ["set", "replaces", "of", name, "to", target, ""] => {
                    self.entry(name)["replaces"] = target.into();
                }
                ["remove", "replaces", "of", name, ""] => {
                    self.entry(name)["replaces"] = Value::Null
                }
                ["add", target, "to", "skips", "of", name, ""] => {
                    skips(self.entry(name)).push(target.into());
                }
                ["remove", target, "from", "skips", "of", name, ""] => {
                    skips(self.entry(name)).retain(|skip| skip != target);
                }
                ["rename the entry", name, "to", new, ""] => self.entry(name)["name"] = new.into(),
                ["remove the entry", name, ""] => {
                    self.entries.retain(|entry| entry["name"] != name)
                }
                _ => return false,
            }
        }
        true
    }

    fn entry(&mut self, name: &str) -> &mut Value {
        let mut entries = self.entries.iter_mut();
        entries.find(|entry| entry["name"] == name).unwrap()
    }

    fn documents(&self) -> Vec<Value> {
        let mut documents = package("a", "");
        documents[1]["entries"] = self.entries.clone().into();
        documents.extend(self.bundles.clone());
        documents
    }
}

fn skips(entry: &mut Value) -> &mut Vec<Value> {
    entry["skips"].as_array_mut().unwrap()
}

/// Returns the numbers of the version in a bundle's name.
fn version(name: &Value) -> Vec<u32> {
    let (_, version) = name.as_str().unwrap().split_once(".v").unwrap();
    version
        .split('.')
        .map(|part| part.parse().unwrap())
        .collect()
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn following_a_hint_strands_nobody_and_downgrades_nobody(
        is_skipped in vec(prop::bool::weighted(0.3), 2..7),
        mistake in select(MISTAKES),
        [rotation, at, other] in any::<[Index; 3]>(),
    ) {
        let sound = Catalog::sound(&is_skipped, rotation);
        let mut catalog = sound.clone();
        catalog.make(mistake, at, other);
        // A deleted head leaves no trace of where its clusters could go. `diff` is there for that.
        let head = sound.bundles.last().unwrap();
        prop_assume!(catalog.bundles.contains(head));
        let errors = errors(&catalog.documents());
        prop_assume!(!errors.is_empty());

        let hint = errors[0]["hint"].as_str().unwrap();
        prop_assert!(catalog.follow(hint), "no edit in: {hint}");

        let old = Folder::of(&sound.documents());
        let new = Folder::of(&catalog.documents());
        run(&["validate", "--strict", new.arg()]).succeeds();
        run(&["diff", old.arg(), new.arg()]).succeeds();
        for entry in &catalog.entries {
            let skips = entry["skips"].as_array().unwrap();
            for target in skips.iter().chain([&entry["replaces"]]).filter(|name| name.is_string()) {
                prop_assert!(version(target) < version(&entry["name"]), "{hint}");
            }
        }
    }
}
