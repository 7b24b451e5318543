use super::*;
use crate::support::{Server, api};

fn catalog(entries: &str) -> Folder {
    let folder = Folder::new();
    write_manifests(&folder, "a", entries);
    folder
}

#[test]
fn a_channel_is_the_chain_from_its_head_and_the_skipped_bundles_without_their_edges() {
    let folder =
        catalog("0.1.0; 1.0.0; 1.1.0 replaces 0.1.0; 2.0.0 replaces 1.0.0 skips 1.1.0 skips 1.2.0");
    let expected = channel(
        "a",
        "stable",
        "1.0.0; 1.1.0; 2.0.0 replaces 1.0.0 skips 1.1.0 skips 1.2.0",
    );
    assert_eq!(channels(&[folder.arg()]), [expected]);
    assert_eq!(of_schema(&render(&[folder.arg()]), "olm.bundle").len(), 3);
    assert_eq!(codes(&[folder.arg()]), ["unreached-bundle"]);
}

#[tokio::test]
async fn the_declared_head_and_the_legacy_rules_survive_snapshots() {
    // By file-based rules this has no head, and a range that is none.
    let folder = catalog("1.0.0 skips 2.0.0; 2.0.0 replaces 1.0.0 skipRange >=1.0");
    let (out, other) = (
        Folder::new(),
        Folder::of(&crate::support::package("b", "1.0.0")),
    );
    let [first, second] = ["1.db", "2.db"].map(|name| out.join(name).display().to_string());
    run(&["build", folder.arg(), "--to", &first]).succeeds();
    run(&["build", &first, other.arg(), "--to", &second]).succeeds();
    assert_eq!(
        codes(&[&second]),
        ["legacy-only", "legacy-only", "unordered-channel"]
    );
    let request = api::GetBundleInChannelRequest {
        pkg_name: "a".into(),
        channel_name: "stable".into(),
    };
    #[allow(deprecated)]
    let head = Server::start(&[&second])
        .client()
        .await
        .get_bundle_for_channel(request)
        .await
        .unwrap()
        .into_inner();
    assert_eq!((&*head.csv_name, &*head.skip_range), ("a.v2.0.0", ">=1.0"));
}

#[test]
fn csvs_in_one_folder_share_its_other_files() {
    let folder = Folder::new();
    folder
        .write("1.yaml", yaml(&[owning(csv("a", "1.0.0"))]))
        .write_json("crd.json", &[crd()]);
    folder
        .write("2.yaml", yaml(&[csv("a", "2.0.0 replaces 1.0.0")]))
        .write(".hidden", "prose");
    folder.write("package.yaml", yaml(&[package_manifest("a", "2.0.0")]));
    let bundles = of_schema(&render(&[folder.arg()]), "olm.bundle");
    assert_eq!(
        bundles
            .iter()
            .map(|bundle| values(bundle, "olm.bundle.object").len())
            .collect::<Vec<_>>(),
        [2, 2]
    );
    assert_eq!(
        values(&bundles[1], "olm.gvk"),
        [json!({"group": "example.com", "kind": "Widget", "version": "v1"})]
    );
}

#[test]
fn a_bare_number_names_a_channel_as_it_does_in_opm() {
    let folder = catalog("1.0.0");
    folder.write(
        "a/package.yaml",
        "packageName: a\nchannels:\n- {name: 4.10, currentCSV: a.v1.0.0}\n",
    );
    assert_eq!(channels(&[folder.arg()])[0]["name"], "4.1");
    assert_eq!(codes(&[folder.arg()]), ["yaml-changed-value"]);
}

#[test]
fn a_file_as_people_save_it_reads_as_a_clean_one() {
    let folder = catalog("1.0.0");
    let clean = render(&[folder.arg()]);
    for name in ["a/package.yaml", "a/1.0.0/csv.yaml"] {
        let text = std::fs::read_to_string(folder.join(name)).unwrap();
        folder.write(
            name,
            format!("\u{feff}# A licence\n---\n{text}---\n").replace('\n', "\r\n"),
        );
    }
    assert_eq!(
        (render(&[folder.arg()]), codes(&[folder.arg()])),
        (clean, vec![])
    );
}

#[test]
fn each_fault_is_one_error_that_names_its_place() {
    let with = |change: fn(&mut Value)| {
        let mut csv = csv("a", "2.0.0 replaces 1.0.0");
        change(&mut csv);
        yaml(&[csv])
    };
    let two = "packageName: a\nchannels:\n- {name: x, currentCSV: a.v1.0.0}\n- {name: z, currentCSV: a.v2.0.0}\n";
    let (head, manifest) = ("a/2.0.0/csv.yaml", "a/package.yaml");
    let cases = [
        (
            head,
            with(|csv| csv["spec"]["replaces"] = "a.v1.0.1".into()),
            ["csv.yaml:4", "did you mean `a.v1.0.0`"],
        ),
        (
            head,
            with(|csv| csv["spec"]["replaces"] = "a.v2.0.0".into()),
            ["csv.yaml:4", "forms a cycle"],
        ),
        (
            head,
            with(|csv| csv["spec"]["version"] = 2.into()),
            ["csv.yaml:4", "`spec.version`"],
        ),
        (
            head,
            with(|csv| *csv = owning(csv.take())),
            ["missing-crd", "widgets.example.com"],
        ),
        (
            head,
            with(|csv| csv["metadata"]["annotations"] = json!({"olm.properties": "["})),
            ["csv.yaml:3", "olm.properties"],
        ),
        (
            head,
            with(|csv| csv["metadata"]["annotations"] = json!({"olm.substitutesFor": "x"})),
            ["csv.yaml:3", "spec.skips"],
        ),
        (
            head,
            with(|_| {}) + "status: [",
            ["csv.yaml:5", "not valid YAML"],
        ),
        (
            "a/copy/csv.yaml",
            with(|_| {}),
            ["more than one CSV", "the other is at"],
        ),
        (
            manifest,
            yaml(&[package_manifest("a", "3.0.0")]),
            ["package.yaml:1", "`a.v3.0.0`"],
        ),
        (
            manifest,
            two.to_owned(),
            ["no default channel", "`x` and `z`"],
        ),
        (
            manifest,
            two.replace("name: z", "name: x") + "defaultChannel: x",
            ["package.yaml:4", "more than one channel"],
        ),
        (
            head,
            "# kind: ClusterServiceVersion\n# name: a.v2.0.0\n".to_owned(),
            ["package.yaml:1", "does not exist"],
        ),
        (
            manifest,
            "packageName:\nchannels: []".to_owned(),
            ["package.yaml:1", "empty `packageName`"],
        ),
        (
            "README.md",
            "Some prose".to_owned(),
            ["README.md:1", ".indexignore"],
        ),
        ("a/empty.yaml", String::new(), ["empty.yaml", "is empty"]),
    ];
    for (name, text, [first, second]) in cases {
        let folder = catalog("1.0.0; 2.0.0 replaces 1.0.0");
        run(&["validate", folder.write(name, text).arg()]).fails_with(&[
            first,
            second,
            ": 1 error",
        ]);
    }
}
