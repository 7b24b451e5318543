//! Holds a reload, which keeps the rows of unchanged files, to the answers of a cold load.

use std::fmt::Debug;
use std::sync::Arc;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::model::{Api, Catalog, Detail};
use crate::source::SourceSpec;
use crate::store::{Lookup, Pages};

const PACKAGES: [&str; 3] = ["a", "b", "c"];
const MAX_BUNDLES: usize = 3;

/// A package to generate. Its documents are spread over three files, so that each can change
/// without the others.
#[derive(Clone, Debug)]
struct Package {
    bundles: usize,
    description: u8,
    is_declared_apart: bool,
    deprecated_bundle: Option<usize>,
}

prop_compose! {
    fn any_package()(
        bundles in 1..=MAX_BUNDLES,
        description in 0..2u8,
        is_declared_apart: bool,
        deprecated_bundle in prop::option::of(0..2usize),
    ) -> Package {
        Package { bundles, description, is_declared_apart, deprecated_bundle }
    }
}

/// Generates a list of changes, each of which rewrites or removes one package.
fn any_edits() -> impl Strategy<Value = Vec<(&'static str, Option<Package>)>> {
    let name = prop::sample::select(&PACKAGES[..]);
    prop::collection::vec((name, prop::option::weighted(0.8, any_package())), 8)
}

fn bundle_name(package: &str, index: usize) -> String {
    format!("{package}.v{index}.0.0")
}

/// The misspelt key gives a warning as the file is parsed.
fn channel(package: &str, bundles: usize) -> Value {
    let entry = |index: usize| {
        let replaces = index.checked_sub(1).map(|i| bundle_name(package, i));
        json!({"name": bundle_name(package, index), "replaces": replaces})
    };
    let entries: Vec<Value> = (0..bundles).map(entry).collect();
    json!({
        "schema": "olm.channel", "package": package, "name": "s", "entries": entries, "entrie": 1,
    })
}

/// The requirement gives a warning that depends on other files.
fn bundle(package: &str, index: usize) -> Value {
    let version = format!("{index}.0.0");
    let kind = index.to_string();
    let manifest_or_other = match index {
        1 => json!({"type": "olm.bundle.object", "value": {"data": "e30="}}),
        _ => json!({"type": "x", "value": 1}),
    };
    json!({
        "schema": "olm.bundle",
        "package": package,
        "name": bundle_name(package, index),
        "image": "example.com/a:1",
        "properties": [
            {"type": "olm.package", "value": {"packageName": package, "version": version}},
            {"type": "olm.gvk", "value": {"group": "g", "version": "v1", "kind": kind}},
            {"type": "olm.gvk.required", "value": {"group": "g", "version": "v1", "kind": "2"}},
            manifest_or_other,
            {"type": "olm.csv.metadata", "value": {}},
        ],
    })
}

fn documents_by_file(name: &str, package: &Package) -> [Vec<Value>; 3] {
    let mut files: [Vec<Value>; 3] = Default::default();
    files[usize::from(package.is_declared_apart)].push(json!({
        "schema": "olm.package",
        "name": name,
        "defaultChannel": "s",
        "description": package.description.to_string(),
    }));
    files[0].push(channel(name, package.bundles));
    files[0].extend((0..package.bundles).map(|index| bundle(name, index)));
    if let Some(index) = package.deprecated_bundle {
        let reference = json!({"schema": "olm.bundle", "name": bundle_name(name, index)});
        let entries = json!([{"reference": reference, "message": "old"}]);
        files[2].push(json!({"schema": "olm.deprecations", "package": name, "entries": entries}));
    }
    files
}

/// Writes a package's three files, which are empty for `None`.
fn write(folder: &Path, name: &str, package: Option<&Package>) {
    let files = package.map(|package| documents_by_file(name, package));
    for (index, documents) in files.unwrap_or_default().iter().enumerate() {
        let text: String = documents.iter().map(|json| format!("{json}\n")).collect();
        std::fs::write(folder.join(format!("{name}-{index}.json")), text).unwrap();
    }
}

fn request_for(folder: &Path) -> Request {
    Request::new(vec![SourceSpec::Path(folder.to_owned())])
}

fn printed<T: Debug>(pages: Pages<T>) -> impl Iterator<Item = String> {
    pages.map(|item| format!("{:?}", item.unwrap()))
}

/// Asks a snapshot every kind of question, and prints the answers.
fn answers(snapshot: &Arc<Snapshot>) -> Vec<String> {
    let totals = (&snapshot.digest, snapshot.warnings, snapshot.bundles);
    let mut answers = vec![format!("{totals:?}")];
    answers.extend(printed(snapshot.documents_with_rules()));
    answers.extend(printed(snapshot.list_bundles()));
    for index in 0..MAX_BUNDLES {
        let api = Api {
            group: "g".into(),
            version: "v1".into(),
            kind: index.to_string(),
        };
        answers.extend(printed(snapshot.entries_providing(&api)));
    }
    for package in PACKAGES {
        answers.push(format!("{:?}", snapshot.get_package(package)));
        answers.push(format!(
            "{:?}",
            snapshot.package(package, Detail::Full).unwrap()
        ));
        for index in 0..MAX_BUNDLES {
            let name = bundle_name(package, index);
            answers.extend(printed(snapshot.entries_replacing(&name)));
            let bundle = snapshot.get_bundle(package, "s", Lookup::Named(&name));
            answers.push(format!("{bundle:?}"));
        }
    }
    answers
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, ..crate::testing::seeded() })]

    #[test]
    fn a_reload_gives_what_a_cold_load_gives(edits in any_edits(), permissive: bool) {
        let folder = tempfile::tempdir().unwrap();
        let request = Request { permissive, ..request_for(folder.path()) };
        let mut served = open(&request, None).unwrap();
        for (name, package) in edits {
            write(folder.path(), name, package.as_ref());
            match (open(&request, None), reopen(&request, None, &served)) {
                (Ok(cold), Ok(next)) => {
                    prop_assert_eq!(next.is_none(), cold.snapshot.digest == served.snapshot.digest);
                    served = next.unwrap_or(served);
                    prop_assert_eq!(answers(&served.snapshot), answers(&cold.snapshot));
                    let report = served.report().unwrap();
                    prop_assert_eq!(json!(*report), json!(*cold.report().unwrap()));
                }
                (Err(Error::Invalid(cold)), Err(Error::Invalid(again))) => {
                    prop_assert_eq!(json!(cold), json!(again));
                }
                (cold, again) => panic!("{:?} and {:?}", cold.err(), again.err()),
            }
        }
    }
}

#[test]
fn a_file_with_a_known_digest_is_not_read_again() {
    let folder = tempfile::tempdir().unwrap();
    let package = Package {
        bundles: 2,
        description: 0,
        is_declared_apart: false,
        deprecated_bundle: None,
    };
    write(folder.path(), "a", Some(&package));
    let request = request_for(folder.path());
    let first = open(&request, None).unwrap();
    let input = Input::list(&request).unwrap();
    let previous = Previous {
        snapshot: &first.snapshot,
        file_warnings: &first.file_warnings,
        digests: &input.file_digests(),
    };

    std::fs::write(folder.path().join("a-0.json"), "not a catalog").unwrap();
    let catalog = LoadedCatalog::load_into(&input, Storage::Memory, Some(previous)).unwrap();
    let second = Arc::new(catalog.open().unwrap());
    assert_eq!(answers(&second), answers(&first.snapshot));
}

#[test]
fn a_reload_keeps_catalog_order_when_files_come_move_and_outgrow_their_gaps() {
    let folder = tempfile::tempdir().unwrap();
    let notes = |name: &str, count: usize| {
        let note = |index| {
            format!(
                "{}\n",
                json!({"schema": "note", "name": format!("{name}{index}")})
            )
        };
        let text: String = (0..count).map(note).collect();
        fs::write(folder.path().join(name), text).unwrap();
    };
    notes("a", 3);
    notes("z", 3);
    let request = request_for(folder.path());
    let mut served = open(&request, None).unwrap();
    let mut reload = || {
        served = reopen(&request, None, &served).unwrap().unwrap();
        let cold = open(&request, None).unwrap();
        assert_eq!(answers(&served.snapshot), answers(&cold.snapshot));
    };

    // Each new file halves the gap before `z`, until there is none.
    for name in 'b'..='o' {
        notes(&name.to_string(), 2);
        reload();
    }
    notes("c", 1500);
    reload();
    fs::rename(folder.path().join("a"), folder.path().join("y")).unwrap();
    reload();
    fs::rename(folder.path().join("d"), folder.path().join("b2")).unwrap();
    reload();
}
