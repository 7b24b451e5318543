use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::model::Api;
use crate::store::Lookup;

/// What a package's files hold. Its documents are spread over three, so that each can change without the others.
#[derive(Clone, Debug)]
struct Package {
    bundles: usize,
    description: u8,
    is_declared_apart: bool,
    deprecated: Option<usize>,
}

fn package() -> impl Strategy<Value = Option<Package>> {
    let parts = (
        1..4usize,
        0..2u8,
        any::<bool>(),
        prop::option::of(0..2usize),
    );
    prop::option::weighted(
        0.8,
        parts.prop_map(
            |(bundles, description, is_declared_apart, deprecated)| Package {
                bundles,
                description,
                is_declared_apart,
                deprecated,
            },
        ),
    )
}

fn write(folder: &Path, name: &str, package: Option<&Package>) {
    let mut files: [Vec<Value>; 3] = Default::default();
    if let Some(Package {
        bundles,
        description,
        is_declared_apart,
        deprecated,
    }) = package
    {
        let bundle = |index: usize| format!("{name}.v{index}.0.0");
        let declaration = json!({"schema": "olm.package", "name": name, "defaultChannel": "s", "description": description.to_string()});
        files[usize::from(*is_declared_apart)].push(declaration);
        let entries: Vec<_> = (0..*bundles)
            .map(|index| json!({"name": bundle(index), "replaces": index.checked_sub(1).map(bundle)}))
            .collect();
        // The misspelt key gives a warning as the file is parsed, and the requirement one that depends on other files.
        files[0].push(json!({"schema": "olm.channel", "package": name, "name": "s", "entries": entries, "entrie": 1}));
        files[0].extend((0..*bundles).map(|index| {
            let properties = json!([
                {"type": "olm.package", "value": {"packageName": name, "version": format!("{index}.0.0")}},
                {"type": "olm.gvk", "value": {"group": "g", "version": "v1", "kind": index.to_string()}},
                {"type": "olm.gvk.required", "value": {"group": "g", "version": "v1", "kind": "2"}},
                if index == 1 { json!({"type": "olm.bundle.object", "value": {"data": "e30="}}) } else { json!({"type": "x", "value": 1}) },
                {"type": "olm.csv.metadata", "value": {}},
            ]);
            json!({"schema": "olm.bundle", "package": name, "name": bundle(index), "image": "example.com/a:1", "properties": properties})
        }));
        files[2].extend(deprecated.map(|index| {
            let entry = json!({"reference": {"schema": "olm.bundle", "name": bundle(index)}, "message": "old"});
            json!({"schema": "olm.deprecations", "package": name, "entries": [entry]})
        }));
    }
    for (index, documents) in files.iter().enumerate() {
        let text: String = documents
            .iter()
            .map(|document| format!("{document}\n"))
            .collect();
        std::fs::write(folder.join(format!("{name}-{index}.json")), text).unwrap();
    }
}

fn answers(snapshot: &Arc<Snapshot>) -> Vec<String> {
    let mut answers = vec![format!(
        "{} {} {}",
        snapshot.digest, snapshot.warnings, snapshot.bundles
    )];
    answers.extend(
        snapshot
            .documents_with_rules()
            .map(|document| format!("{:?}", document.unwrap())),
    );
    answers.extend(
        snapshot
            .list_bundles()
            .map(|bundle| format!("{:?}", bundle.unwrap())),
    );
    for index in 0..3 {
        let api = Api {
            group: "g".into(),
            version: "v1".into(),
            kind: index.to_string(),
        };
        answers.extend(
            snapshot
                .providers(&api, false)
                .map(|entry| format!("{:?}", entry.unwrap())),
        );
        for package in ["a", "b", "c"] {
            let name = format!("{package}.v{index}.0.0");
            answers.extend(
                snapshot
                    .replacers(&name)
                    .map(|entry| format!("{:?}", entry.unwrap())),
            );
            answers.push(
                snapshot
                    .read(|reader| {
                        let bundle = reader
                            .get_bundle(package, "s", Lookup::Named(&name))
                            .unwrap();
                        reader.get_package(package).map(|found| {
                            format!(
                                "{bundle:?} {found:?} {:?}",
                                reader.package_contents(package)
                            )
                        })
                    })
                    .unwrap(),
            );
        }
    }
    answers
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, ..crate::testing::seeded() })]

    #[test]
    fn a_reload_gives_what_a_cold_load_gives(edits in prop::collection::vec((0..3usize, package()), 8), permissive: bool) {
        let folder = tempfile::tempdir().unwrap();
        let request = Request { sources: vec![folder.path().to_owned()], permissive, ..Request::default() };
        let mut served = Arc::new(open(&request, None).unwrap());
        for (index, package) in edits {
            write(folder.path(), ["a", "b", "c"][index], package.as_ref());
            match (open(&request, None), reopen(&request, None, &served)) {
                (Ok(cold), Ok(next)) => {
                    prop_assert_eq!(next.is_none(), cold.digest == served.digest);
                    served = next.map_or(served, Arc::new);
                    prop_assert_eq!(answers(&served), answers(&Arc::new(cold)));
                }
                (Err(Error::Invalid(cold)), Err(Error::Invalid(again))) => prop_assert_eq!(json!(cold), json!(again)),
                (cold, again) => panic!("{:?} and {:?}", cold.err(), again.err()),
            }
        }
    }
}

#[test]
fn a_file_with_a_known_digest_is_not_read_again() {
    let folder = tempfile::tempdir().unwrap();
    write(
        folder.path(),
        "a",
        Some(&Package {
            bundles: 2,
            description: 0,
            is_declared_apart: false,
            deprecated: None,
        }),
    );
    let request = Request {
        sources: vec![folder.path().to_owned()],
        ..Request::default()
    };
    let (previous, input) = (
        open(&request, None).unwrap(),
        Input::list(&request).unwrap(),
    );
    let digests = input.file_digests();
    std::fs::write(folder.path().join("a-0.json"), "not a catalog").unwrap();
    let built = LoadedCatalog::load_into(
        &input,
        Storage::Memory,
        Some(Previous {
            snapshot: &previous,
            digests: &digests,
        }),
    )
    .unwrap();
    assert_eq!(
        answers(&Arc::new(built.open().unwrap())),
        answers(&Arc::new(previous))
    );
}
