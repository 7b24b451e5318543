use proptest::prelude::*;

use super::*;
use crate::support::{Server, all, api, package, package_with, seeded};

#[test]
fn documents_and_keys_come_in_the_order_of_opm() {
    let mut documents = [
        package("b", "1.0.0"),
        package_with("a", &[("stable", "1.0.0"), ("fast", "1.0.0")]),
    ]
    .concat();
    documents.push(json!({"schema": "olm.deprecations", "package": "a", "entries": []}));
    documents.extend([
        json!({"schema": "x.note", "package": "a"}),
        json!({"schema": "x.loose"}),
    ]);
    documents[0]["unknown"] = 1.into();
    documents.reverse();
    let folder = Folder::of(&documents);
    let label = |it: &Value| {
        it.get("name")
            .unwrap_or(&it["schema"])
            .as_str()
            .unwrap()
            .to_owned()
    };
    let labels: Vec<_> = render(&[folder.arg()]).iter().map(label).collect();
    assert_eq!(
        labels.join(" "),
        "a fast stable a.v1.0.0 x.note olm.deprecations b stable b.v1.0.0 x.loose"
    );
    let text = run(&["render", folder.arg()]).stdout;
    assert!(
        text.contains(
            "\n{\n    \"schema\": \"olm.package\",\n    \"name\": \"b\",\n    \"defaultChannel\": \"stable\"\n}\n"
        ),
        "{text}"
    );
}

#[test]
fn a_folder_is_written_whole_or_not_at_all() {
    let (source, out) = (
        Folder::of(&[package("a", "1.0.0"), vec![json!({"schema": "x.loose"})]].concat()),
        Folder::new(),
    );
    run(&["render", source.arg(), "-o", "yaml", "--to", out.arg()]).succeeds();
    assert_eq!(out.names(), ["a", "catalog.yaml"]);
    assert_eq!(render(&[out.arg()]), render(&[source.arg()]));
    run(&["render", source.arg(), "--to", out.arg()]).fails_with(&["not an empty folder"]);

    let (escaping, out) = (
        Folder::of(&[package("a", "1.0.0"), package("b/../../c", "1.0.0")].concat()),
        Folder::new(),
    );
    run(&[
        "render",
        escaping.arg(),
        "--to",
        out.join("new").to_str().unwrap(),
    ])
    .fails_with(&["cannot be used as a folder"]);
    assert_eq!(out.names(), [""; 0]);
}

#[test]
fn only_a_bundle_with_an_image_gives_up_its_manifests() {
    let folder = Folder::new();
    let mut csv = owning(csv("a", "1.0.0"));
    csv["spec"]["displayName"] = "A".into();
    let path = write_bundle(&folder, &csv, "stable");
    folder.write_json("1.0.0/manifests/crd.json", &[crd()]);
    assert_eq!(render(&[&path, "--csv-metadata"]), render(&[&path]));
    let bundle = &render(&[
        &path,
        "--csv-metadata",
        "--image-template",
        "example.com/a:1",
    ])[0];
    let crds = &csv["spec"]["customresourcedefinitions"];
    let expected = json!({"apiServiceDefinitions": {}, "crdDescriptions": crds, "displayName": "A", "provider": {}});
    assert_eq!(
        (
            values(bundle, "olm.csv.metadata"),
            values(bundle, "olm.bundle.object")
        ),
        (vec![expected], vec![])
    );
}

fn any_json() -> impl Strategy<Value = Value> {
    let text = "([ -~\n\té😀\u{2028}]|yes|4\\.10|---){0,12}|([a-z]{1,9} ){20}";
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        text.prop_map(Value::from)
    ];
    leaf.prop_recursive(3, 12, 4, move |inner| {
        let map = prop::collection::btree_map(text, inner.clone(), 0..4).prop_map(|map| json!(map));
        prop_oneof![
            prop::collection::vec(inner, 0..4).prop_map(Value::from),
            map
        ]
    })
}

fn any_package(name: &'static str) -> impl Strategy<Value = Vec<Value>> {
    let shapes = [
        "1.0.0",
        "2.0.0 replaces 1.0.0 skips 0.1.0; 1.0.0",
        "1.0.0; 2.0.0 skips 1.0.0 skipRange <2.0.0",
    ];
    let shape = || prop::sample::select(shapes.to_vec());
    (shape(), shape(), "[ -~]{1,6}", any_json(), any_json(), any::<bool>()).prop_map(
        move |(a, b, other, value, text, flag)| {
            let mut documents =
                package_with(name, &[("stable", a), (&other, b)][..if other == "stable" { 1 } else { 2 }]);
            documents[0]["description"] = text.as_str().into();
            documents[0]["icon"] = if flag { json!({"base64data": "aWNvbg==", "mediatype": ""}) } else { Value::Null };
            let bundle = documents.last_mut().unwrap();
            let api = json!({"Group": "g", "version": "v1", "kind": "K", "extra": value});
            let properties = bundle["properties"].as_array_mut().unwrap();
            properties.extend([json!({"type": "x", "value": value}), json!({"type": "olm.gvk", "value": api})]);
            properties
                .extend(flag.then(|| json!({"TYPE": "olm.bundle.object", "value": {"data": "a2luZDogU2VjcmV0"}})));
            bundle["relatedImages"] =
                json!([{"image": "example.com/a:1"}, {"name": text.as_str(), "image": "example.com/b:1"}]);
            let deprecation =
                json!({"reference": {"schema": "olm.bundle", "name": bundle["name"]}, "message": text.to_string()});
            documents.push(json!({"schema": "olm.deprecations", "package": name, "entries": [deprecation]}));
            documents
        },
    )
}

/// The streams of channel entries are in no promised order.
async fn answers(source: &str) -> Vec<String> {
    let server = Server::start(&[source]);
    let (mut client, mut answers) = (server.client().await, Vec::new());
    let sorted = |entries: Vec<api::ChannelEntry>| {
        entries
            .iter()
            .map(|it| format!("{it:?}"))
            .collect::<std::collections::BTreeSet<_>>()
    };
    for bundle in server.bundles().await {
        let (pkg_name, channel_name, csv_name) = (
            bundle.package_name.clone(),
            bundle.channel_name.clone(),
            bundle.csv_name.clone(),
        );
        let package = client
            .get_package(api::GetPackageRequest {
                name: pkg_name.clone(),
            })
            .await
            .unwrap()
            .into_inner();
        let replacers = all(client
            .get_channel_entries_that_replace(api::GetAllReplacementsRequest {
                csv_name: csv_name.clone(),
            })
            .await)
        .await;
        let whole = client
            .get_bundle(api::GetBundleRequest {
                pkg_name,
                channel_name,
                csv_name,
            })
            .await
            .unwrap()
            .into_inner();
        answers.push(format!(
            "{bundle:?} {package:?} {whole:?} {:?}",
            replacers.ok().map(sorted)
        ));
    }
    let api = api::GetAllProvidersRequest {
        group: "g".into(),
        version: "v1".into(),
        kind: "K".into(),
        plural: String::new(),
    };
    answers.extend(sorted(
        all(client.get_channel_entries_that_provide(api).await)
            .await
            .unwrap(),
    ));
    answers
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_snapshot_rendered_and_built_again_gives_the_same_answers(b in any_package("b"), a in any_package("a"), is_yaml: bool) {
        let (source, out) = (Folder::of(&[b, a].concat()), Folder::new());
        let [first, rendered, second] = ["1.db", "rendered", "2.db"].map(|name| out.join(name).display().to_string());
        run(&["build", source.arg(), "--to", &first]).succeeds();
        run(&["render", &first, "-o", if is_yaml { "yaml" } else { "json" }, "--to", &rendered]).succeeds();
        run(&["build", &rendered, "--to", &second]).succeeds();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        prop_assert_eq!(runtime.block_on(answers(&first)), runtime.block_on(answers(&second)));
    }
}
