use super::*;
use crate::support::{Server, api};

fn tree(bundles: &[(&str, &str)]) -> Folder {
    let folder = Folder::new();
    bundles
        .iter()
        .for_each(|(entry, channels)| drop(write_bundle(&folder, &csv("a", entry), channels)));
    folder
}

#[test]
fn a_lone_bundle_renders_as_its_olm_bundle() {
    let folder = Folder::new();
    let mut csv = owning(csv("a", "1.0.0"));
    csv["metadata"]["annotations"] = json!({"olm.properties": r#"[{"type": "tier", "value": 1}]"#});
    csv["spec"]["relatedImages"] = json!([{"name": "z", "image": "example.com/z:1"}]);
    let pod = json!({"containers": [{"image": "example.com/z:1"}], "initContainers": [{"image": "example.com/init:1"}]});
    csv["spec"]["install"] = json!({"strategy": "deployment", "spec": {"deployments": [{"spec": {"template": {"spec": pod}}}]}});
    let path = write_bundle(&folder, &csv, "stable");
    folder.write(
        "1.0.0/manifests/crd.yaml",
        yaml(&[crd()]) + "limit: 9223372036854775807\nrule: a<b\n",
    );
    folder.write("1.0.0/metadata/needs.yaml", "dependencies:\n- {type: olm.package, value: {packageName: b, version: '>1.0.0'}}\n- {type: olm.label, value: {label: x}}");
    folder.write(
        "1.0.0/metadata/more.yaml",
        "properties:\n- {type: tier, value: 1}\n- {type: olm.package, value: {packageName: other}}",
    );

    let [bundle] = &render(&[
        &path,
        "--image-template",
        "example.com/{{.Package}}:v{{ .Version }}",
    ])[..] else {
        panic!()
    };
    let (listed, objects) = bundle["properties"].as_array().unwrap().split_at(5);
    let expected = json!([
        {"type": "olm.gvk", "value": {"group": "example.com", "kind": "Widget", "version": "v1"}},
        {"type": "olm.label.required", "value": {"label": "x"}},
        {"type": "olm.package", "value": {"packageName": "a", "version": "1.0.0"}},
        {"type": "olm.package.required", "value": {"packageName": "b", "versionRange": ">1.0.0"}},
        {"type": "tier", "value": 1},
    ]);
    assert_eq!((json!(listed), objects.len()), (expected, 2));
    let crd = base64::Engine::decode(
        &base64::prelude::BASE64_STANDARD,
        objects[0]["value"]["data"].as_str().unwrap(),
    );
    let crd = String::from_utf8(crd.unwrap()).unwrap();
    assert!(
        crd.contains(":9223372036854775807,") && crd.contains(r"a\u003cb"),
        "{crd}"
    );
    let images = [("", "a:v1.0.0"), ("", "init:1"), ("z", "z:1")];
    assert_eq!(
        bundle["relatedImages"],
        json!(
            images.map(
                |(name, image)| json!({"name": name, "image": format!("example.com/{image}")})
            )
        )
    );
    assert_eq!(
        run(&["render", &path, "--image-template", "example.com/{{.Tag}}"]).code,
        Some(2)
    );
}

#[tokio::test]
async fn the_newest_bundle_by_itself_is_a_catalog_to_install_from() {
    let folder = Folder::new();
    let path = write_bundle(&folder, &csv("a", "2.0.0 replaces 1.0.0"), "stable");
    let bundles = Server::start(&[&path]).bundles().await;
    assert_eq!(
        (
            &*bundles[0].bundle_path,
            &*bundles[0].replaces,
            bundles[0].object.len()
        ),
        ("", "a.v1.0.0", 1)
    );
    assert_eq!(codes(&[&path]), ["absent-replaces"]);
    assert_eq!(render(&[&path, "--permissive"]).len(), 1);
}

#[test]
fn in_replaces_mode_a_channel_takes_in_the_ancestors_of_its_highest_version() {
    let folder = tree(&[
        ("1.0.0", "alpha*"),
        ("1.1.0 replaces 1.0.0", "alpha,beta*"),
        ("2.0.0 replaces 1.1.0", "fast"),
    ]);
    let documents = render(&[folder.arg()]);
    assert_eq!(documents[0]["defaultChannel"], "beta");
    assert_eq!(
        documents[2],
        channel("a", "beta", "1.0.0; 1.1.0 replaces 1.0.0")
    );
    assert_eq!(
        documents[3],
        channel(
            "a",
            "fast",
            "1.0.0; 1.1.0 replaces 1.0.0; 2.0.0 replaces 1.1.0"
        )
    );
}

#[test]
fn ci_yaml_picks_the_mode_and_the_flag_overrides_it() {
    let folder = tree(
        &[
            "1.0.0",
            "1.0.1",
            "1.1.0 replaces 9.9.9",
            "1.1.1 skipRange <1.1.1",
        ]
        .map(|entry| (entry, "s")),
    );
    folder
        .write("ci.yaml", "---\n# A comment\nupdateGraph: semver-mode\n")
        .write("Makefile", "all:\n\ttrue\n");
    let semver =
        "1.0.0; 1.0.1 replaces 1.0.0; 1.1.0 replaces 1.0.1; 1.1.1 replaces 1.1.0 skipRange <1.1.1";
    assert_eq!(channels(&[folder.arg()]), [channel("a", "s", semver)]);
    let skipping =
        "1.0.0; 1.0.1 skips 1.0.0; 1.1.0; 1.1.1 replaces 1.0.1 skips 1.1.0 skipRange <1.1.1";
    assert_eq!(
        channels(&[folder.arg(), "--mode", "semver-skippatch"]),
        [channel("a", "s", skipping)]
    );
    run(&["validate", folder.arg(), "--mode", "replaces"])
        .fails_with(&["does not lead back to `a.v1.0.0`", "--mode semver"]);
    run(&[
        "validate",
        folder.write("ci.yaml", "updateGraph: best").arg(),
    ])
    .fails_with(&["ci.yaml:1", "`best` is not a valid mode"]);
}

#[tokio::test]
async fn the_flags_are_part_of_what_a_cache_is_valid_for() {
    let (folder, cache) = (tree(&[("1.0.0", "s")]), Folder::new());
    for image in ["example.com/one:1", "example.com/two:1"] {
        let server = Server::start(&[
            folder.arg(),
            "--cache-dir",
            cache.arg(),
            "--image-template",
            image,
        ]);
        assert_eq!(server.bundles().await[0].bundle_path, image);
    }
}

#[test]
fn faults_of_a_tree_name_their_cure() {
    let fails = |folder: &Folder, words: &str| {
        drop(run(&["validate", folder.arg()]).fails_with(&[words, ": 1 error"]))
    };
    fails(
        &tree(&[("1.0.0", "x"), ("2.0.0", "z")]),
        "no bundle names a default channel",
    );
    fails(&tree(&[("1.0.0", "")]), "names no channel");
    fails(&tree(&[("1.0", "s")]), "three numbers");
    fails(
        &tree(&[("1.0.0 replaces 2.0.0", "s"), ("2.0.0 replaces 1.0.0", "s")]),
        "forms a cycle",
    );
    fails(
        tree(&[("1.0.0+1", "s"), ("1.0.0+2", "s")]).write("ci.yaml", "updateGraph: semver-mode"),
        "the same version",
    );
    let one = || tree(&[("1.0.0", "s")]);
    fails(
        one().write("1.0.0/manifests/csv.yaml", yaml(&[crd()])),
        "no ClusterServiceVersion",
    );
    fails(
        one().write(
            "1.0.0/manifests/csv.yaml",
            "kind: ClusterServiceVersion\nspec: [",
        ),
        "csv.yaml:2",
    );
    fails(
        one().write(
            "1.0.0/manifests/csv.yaml",
            yaml(&[owning(csv("a", "1.0.0"))]),
        ),
        "no such CRD",
    );
    fails(
        one().write("1.0.0/metadata/annotations.yaml", "annotations: {}"),
        "names its package",
    );
    fails(
        one().write("2.0.0/manifests/csv.yaml", yaml(&[csv("a", "2.0.0")])),
        "outside any bundle",
    );
}

#[test]
fn what_opm_passes_over_in_silence_gets_a_warning() {
    let folder = tree(&[("1.0.0", "s")]);
    folder
        .write("1.0.0/metadata/dependencies.yaml", "dependencies: [")
        .write("1.0.0/manifests/notes.txt", "Some prose");
    folder
        .write("1.0.0/manifests/two.yaml", yaml(&[crd(), crd()]))
        .write("1.0.0/manifests/z.yaml", yaml(&[csv("a", "2.0.0")]));
    assert_eq!(codes(&[folder.arg()]), ["ignored-content"; 4]);
    assert!(
        run(&["render", folder.arg()])
            .stderr
            .contains("dependencies.yaml:1: this file is ignored")
    );
    assert_eq!(
        codes(&[tree(&[("1.0.0", "a*, b")]).arg()]),
        ["opm-misreads"]
    );
    assert_eq!(
        values(&render(&[folder.arg()])[2], "olm.bundle.object").len(),
        2
    );
}

#[test]
fn a_dependency_or_property_with_no_subject_is_refused_and_not_written_empty() {
    let cases = [
        (
            "dependencies: [{type: olm.package, packageName: b}]",
            "no `value`",
        ),
        ("dependencies: [{type: olm.gvk, value: null}]", "no `value`"),
        (
            "dependencies: [{type: olm.package, value: {name: b}}]",
            "no `packageName`",
        ),
        (
            "dependencies: [{type: olm.label, value: fast}]",
            "no `label`",
        ),
        ("properties: [{type: olm.gvk, kind: Widget}]", "no `value`"),
    ];
    let folder = tree(&[("1.0.0", "s")]);
    for (text, words) in cases {
        folder.write("1.0.0/metadata/more.yaml", text);
        run(&["render", folder.arg()]).fails_with(&["more.yaml:1", words]);
    }
    let unversioned = "dependencies: [{type: olm.package, value: {packageName: b, range: 1.x}}]";
    folder.write("1.0.0/metadata/more.yaml", unversioned);
    let outcome = run(&["render", folder.arg()]).succeeds();
    assert!(outcome.stderr.contains("no `version`"), "{outcome:?}");
}

#[tokio::test]
async fn a_legacy_head_that_olm_could_not_receive_is_sent_without_its_objects() {
    for (padding, objects) in [(4 << 20, 0), (3 << 20, 2)] {
        let folder = Folder::new();
        let path = write_bundle(&folder, &owning(csv("a", "1.0.0")), "stable");
        let mut crd = crd();
        crd["metadata"]["annotations"] = json!({"padding": "x".repeat(padding)});
        folder.write("1.0.0/manifests/crd.json", crd.to_string());
        let source = [&path, "--image-template", "example.com/a:v1"];

        let server = Server::start(&source);
        let request = api::GetBundleInChannelRequest {
            pkg_name: "a".into(),
            channel_name: "stable".into(),
        };
        let mut client = server.client().await.max_decoding_message_size(4 << 20);
        #[allow(deprecated, reason = "OLM's package server still calls it")]
        let head = client
            .get_bundle_for_channel(request)
            .await
            .unwrap()
            .into_inner();
        assert!(head.csv_json.contains("a.v1.0.0"));
        assert_eq!(head.object.len(), objects);

        let report = run(&[&["validate"], &source[..]].concat())
            .succeeds()
            .stderr;
        assert_eq!(
            report.contains("without `object`"),
            objects == 0,
            "{report}"
        );
    }
}
