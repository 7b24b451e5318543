use base64::prelude::*;
use serde_json::{Value, json};

use super::{place, replacing};
use crate::support::{Folder, Server, api, package, package_with};

/// The list view and the single view of the only bundle of package `a`, after `edit` of the package
/// and bundle.
async fn views(edit: impl FnOnce(&mut Value, &mut Value)) -> (api::Bundle, api::Bundle) {
    let mut documents = package(
        "a",
        "1.0.0 replaces 0.9.0 skips 0.8.0 skips 0.8.0 skipRange <1.0.0",
    );
    let [package, _, bundle] = &mut documents[..] else {
        unreachable!()
    };
    edit(package, bundle);
    let folder = Folder::of(&documents);
    let server = Server::start(&[folder.arg()]);
    let single = server
        .client()
        .await
        .get_bundle(place("a", "stable", "a.v1.0.0"))
        .await
        .unwrap()
        .into_inner();
    (server.bundles().await.remove(0), single)
}

fn add(bundle: &mut Value, kind: &str, value: Value) {
    bundle["properties"]
        .as_array_mut()
        .unwrap()
        .push(json!({"type": kind, "value": value}));
}

fn manifest(text: &str) -> Value {
    json!({"data": BASE64_STANDARD.encode(text)})
}

#[tokio::test]
async fn only_the_listing_has_edges_and_only_the_single_view_has_manifests() {
    let (listed, single) = views(|_, _| {}).await;
    assert_eq!(
        (&*listed.replaces, &*listed.skips),
        (
            "a.v0.9.0",
            &["a.v0.8.0".to_owned(), "a.v0.8.0".to_owned()][..]
        )
    );
    assert_eq!(single.object, [single.csv_json.as_str()]);
    let common = api::Bundle {
        csv_json: String::new(),
        object: Vec::new(),
        ..single
    };
    assert_eq!(
        api::Bundle {
            replaces: String::new(),
            skips: Vec::new(),
            ..listed
        },
        common
    );
    assert_eq!(
        (&*common.skip_range, &*common.version, &*common.channel_name),
        ("<1.0.0", "1.0.0", "stable")
    );
}

#[tokio::test]
async fn only_apis_and_packages_become_dependencies() {
    let (listed, _) = views(|_, bundle| {
        add(
            bundle,
            "olm.package.required",
            json!({"PackageName": "b", "versionRange": ">1.0.0", "more": 1}),
        );
        add(bundle, "olm.constraint", json!({"gvk": {}}));
        add(
            bundle,
            "olm.gvk.required",
            json!({"kind": "K", "group": "g", "version": "v1", "more": 1}),
        );
    })
    .await;
    let dependencies: Vec<_> = listed
        .dependencies
        .iter()
        .map(|d| (&*d.r#type, &*d.value))
        .collect();
    let expected = [
        ("olm.package", r#"{"packageName":"b","version":">1.0.0"}"#),
        (
            "olm.gvk",
            r#"{"group":"g","kind":"K","more":1,"version":"v1"}"#,
        ),
    ];
    assert_eq!(dependencies, expected);
    let types: Vec<_> = listed
        .properties
        .iter()
        .map(|property| &*property.r#type)
        .collect();
    assert_eq!(
        types,
        [
            "olm.package",
            "olm.package.required",
            "olm.constraint",
            "olm.gvk.required"
        ]
    );
    assert_eq!(listed.required_apis[0].kind, "K");
}

#[tokio::test]
async fn the_smallest_csv_is_opms() {
    let (_, single) = views(|_, bundle| bundle["properties"][1]["value"] = Value::Null).await;
    let expected = concat!(
        r#"{"kind":"ClusterServiceVersion","apiVersion":"operators.coreos.com/v1alpha1","metadata":{"name":"a.v1.0.0"},"#,
        r#""spec":{"install":{"strategy":"deployment","spec":{"deployments":null}},"version":"1.0.0","#,
        r#""customresourcedefinitions":{},"apiservicedefinitions":{},"displayName":"","provider":{},"#,
        r#""cleanup":{"enabled":false}},"status":{"cleanup":{}}}"#
    );
    assert_eq!(single.csv_json, expected);
}

#[tokio::test]
async fn a_csv_passes_through_typed_records_and_takes_the_packages_icon_and_description() {
    let (_, single) = views(|package, bundle| {
        package["description"] = "<b>&".into();
        package["icon"] = json!({"base64data": "QR\n==", "mediatype": "image/png"});
        bundle["relatedImages"] = json!([{"image": "b/b"}, null]);
        bundle["properties"][1] = json!({"type": "olm.csv.metadata", "Value": {
            "annotations": {"B": null, "a": "\u{2028}"}, "labels": {}, "unknown": 1, "KEYWORDS": ["k", null],
            "installModes": [{"type": "T"}],
            "crdDescriptions": {"required": [], "owned": [{"kind": "K", "specDescriptors": [{"value": null}, {"path": "p"}]}]},
            "apiServiceDefinitions": {"owned": [{"containerPort": 443, "description": ""}]},
        }});
    })
    .await;
    let expected = concat!(
        r#"{"kind":"ClusterServiceVersion","apiVersion":"operators.coreos.com/v1alpha1","#,
        r#""metadata":{"name":"a.v1.0.0","annotations":{"B":"","a":"\u2028"}},"#,
        r#""spec":{"install":{"strategy":"deployment","spec":{"deployments":null}},"version":"1.0.0","#,
        r#""customresourcedefinitions":{"owned":[{"name":"","version":"","kind":"K","#,
        r#""specDescriptors":[{"path":"","value":null},{"path":"p"}]}]},"#,
        r#""apiservicedefinitions":{"owned":[{"name":"","group":"","version":"","kind":"","containerPort":443}]},"#,
        r#""displayName":"","description":"\u003cb\u003e\u0026","keywords":["k",""],"provider":{},"#,
        r#""icon":[{"base64data":"QQ==","mediatype":"image/png"}],"installModes":[{"type":"T","supported":false}],"#,
        r#""cleanup":{"enabled":false},"relatedImages":[{"name":"","image":"b/b"},{"name":"","image":""}]},"#,
        r#""status":{"cleanup":{}}}"#
    );
    assert_eq!(single.csv_json, expected);
}

#[tokio::test]
async fn with_no_image_the_listing_carries_the_manifests_and_a_real_csv_wins() {
    let csv = " {\"kind\": \"ClusterServiceVersion\"}\n";
    let (listed, single) = views(|_, bundle| {
        bundle["image"] = "".into();
        add(
            bundle,
            "olm.bundle.object",
            manifest("z: <ClusterServiceVersion>\nkind: Role\n---\nkind: Second"),
        );
        add(bundle, "olm.bundle.object", manifest("{unchecked"));
        add(bundle, "olm.bundle.object", manifest(csv));
    })
    .await;
    assert_eq!(
        single.object,
        [
            r#"{"kind":"Role","z":"\u003cClusterServiceVersion\u003e"}"#,
            "{unchecked",
            csv
        ]
    );
    assert_eq!(single.csv_json, csv);
    assert_eq!(
        (listed.object, listed.csv_json),
        (single.object, single.csv_json)
    );
}

#[tokio::test]
async fn manifests_are_read_as_leniently_and_as_exactly_as_by_opm() {
    let csv = "{kind: ClusterServiceVersion}";
    let (_, single) = views(|_, bundle| {
        add(
            bundle,
            "olm.bundle.object",
            manifest("maximum: 9223372036854775807\nd: \"it\\'s\"#c"),
        );
        add(bundle, "olm.bundle.object", manifest(csv));
    })
    .await;
    assert_eq!(
        single.object[0],
        r#"{"d":"it's","maximum":9223372036854775807}"#
    );
    assert_eq!(single.csv_json, csv);
}

#[tokio::test]
async fn a_synthesized_csv_is_no_object_if_there_are_others() {
    let (_, single) = views(|_, bundle| add(bundle, "olm.bundle.object", manifest("{}"))).await;
    assert_eq!(single.object, ["{}"]);
    assert!(single.csv_json.contains(r#""displayName":"a""#));
}

#[tokio::test]
async fn the_listing_is_by_channel_then_package_then_name() {
    let b = package_with(
        "b",
        &[("y", "2.0.0 replaces 10.0.0; 10.0.0"), ("x", "2.0.0")],
    );
    let folder = Folder::of(&[b, package_with("a", &[("y", "1.0.0")])].concat());
    let listed = Server::start(&[folder.arg()]).bundles().await;
    let listed: Vec<_> = listed
        .iter()
        .map(|bundle| format!("{} {}", bundle.channel_name, bundle.csv_name))
        .collect();
    assert_eq!(
        listed,
        ["x b.v2.0.0", "y a.v1.0.0", "y b.v10.0.0", "y b.v2.0.0"]
    );
}

#[tokio::test]
async fn of_several_replacements_the_one_nearest_the_head_wins() {
    let entries = "2.0.0 replaces 1.0.0; 2.5.0 replaces 1.0.0; 3.0.0 replaces 2.0.0 skips 1.0.0; 4.0.0 replaces 3.0.0 skips 2.5.0";
    let folder = Folder::of(&package("a", entries));
    let server = Server::start(&[folder.arg()]);
    let found = server
        .client()
        .await
        .get_bundle_that_replaces(replacing("a", "stable", "a.v1.0.0"))
        .await
        .unwrap()
        .into_inner();
    assert_eq!(found.csv_name, "a.v3.0.0");
    assert!(
        found.csv_json.contains(r#""version":"3.0.0""#),
        "a bundle that heads nothing has its CSV too"
    );
}
