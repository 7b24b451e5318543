//! `--state`, as kubectl prints it and as people write it.

use std::fs::File;

use serde_json::{Value, json};

use super::{bundles, with};
use crate::curate::api;
use crate::support::{Folder, Outcome, opshelf, package, run, yaml};

fn object(kind: &str, name: &str, namespace: &str, spec: Value) -> Value {
    json!({"apiVersion": "operators.coreos.com/v1alpha1", "kind": kind, "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

pub fn subscription(package: &str, namespace: &str, installed: &str) -> Value {
    let spec =
        json!({"name": package, "channel": "stable", "source": "main", "sourceNamespace": "olm"});
    let mut subscription = object("Subscription", package, namespace, spec);
    subscription["status"] = json!({"installedCSV": installed});
    subscription
}

pub fn csv(package: &str, version: &str, namespace: &str) -> Value {
    object(
        "ClusterServiceVersion",
        &format!("{package}.v{version}"),
        namespace,
        json!({"version": version}),
    )
}

pub fn list(items: &[Value]) -> String {
    format!(
        "{:#}",
        json!({"apiVersion": "v1", "kind": "List", "items": items})
    )
}

pub fn etcd() -> Folder {
    Folder::of(&package(
        "etcd",
        "1.0.0; 2.0.0 replaces 1.0.0; 3.0.0 replaces 2.0.0",
    ))
}

pub fn resolve(state: impl AsRef<[u8]>, arguments: &[&str]) -> Outcome {
    let folder = Folder::new();
    folder.write("state.yaml", state);
    run(&[
        &[
            "resolve",
            "-o",
            "json",
            "--state",
            folder.join("state.yaml").to_str().unwrap(),
        ],
        arguments,
    ]
    .concat())
}

#[track_caller]
pub fn installs(outcome: Outcome) -> Vec<String> {
    bundles(&outcome.succeeds().json(), "install")
}

#[test]
fn every_way_to_save_a_state_gives_the_same_plan() {
    let (catalog, objects) = (
        etcd(),
        [
            subscription("etcd", "ns", "etcd.v1.0.0"),
            csv("etcd", "1.0.0", "ns"),
        ],
    );
    let windows = format!("\u{feff}# saved\n---\n{}---\n", yaml(&objects)).replace('\n', "\r\n");
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let joined = format!("{}\n{}", objects[0], objects[1]);
    for state in [
        list(&objects).into(),
        yaml(&objects).into(),
        joined.into(),
        windows.into_bytes(),
        utf16,
    ] {
        assert_eq!(installs(resolve(state, &[catalog.arg()])), ["etcd.v2.0.0"]);
    }
    let folder = Folder::new();
    let stdin = File::open(folder.write("state", list(&objects)).join("state")).unwrap();
    let piped = Outcome::of(
        opshelf(&["resolve", catalog.arg(), "--state", "-", "-o", "json"]).stdin(stdin),
    );
    assert_eq!(installs(piped), ["etcd.v2.0.0"]);
}

#[test]
fn a_faulty_state_names_the_file_the_line_and_the_cause() {
    let catalog = etcd();
    for (state, words) in [
        ("", &["it is empty"][..]),
        (
            "kind: List\nitems:\n  - a\n b: [",
            &["line 4", "not valid YAML"],
        ),
        (
            "kind: ConfigMap\n---\nname: etcd\n",
            &["line 3", "no `kind`"],
        ),
        (
            "NAME  PACKAGE\netcd  etcd\n",
            &["line 1", "not a Kubernetes object"],
        ),
        (
            "kind: Subscription\nmetadata: {name: s}\n",
            &["Subscription `s`", "no `spec.name`"],
        ),
        (
            "kind: Subscription\nspec: {name: etcd, channel: 4.10}\n",
            &["`spec.channel` is not a string"],
        ),
        ("kind: subscription\n", &["did you mean `Subscription`?"]),
        ("kind: list\nitems: []\n", &["not `List`"]),
        (
            "kind: CatalogSource\nspec: {priority: high}\n",
            &["`spec.priority`"],
        ),
        (
            "kind: ClusterServiceVersion\nmetadata: {name: c}\nspec: {version: new}\n",
            &["`new` is not a version"],
        ),
    ] {
        resolve(state, &[catalog.arg()])
            .fails_with(&["state.yaml"])
            .fails_with(words);
    }
    resolve(list(&[]), &[catalog.arg()]).fails_with(&["no Subscription"]);
    run(&["resolve", catalog.arg(), "--state", "absent.yaml"]).fails_with(&["absent.yaml"]);
}

#[test]
fn one_namespace_is_resolved_at_a_time_without_its_copied_csvs() {
    let mut copy = csv("etcd", "1.0.0", "new");
    copy["status"] = json!({"reason": "Copied"});
    let knative = json!({"apiVersion": "messaging.knative.dev/v1", "kind": "Subscription", "metadata": {"name": "k"}});
    let old = [
        subscription("etcd", "old", "etcd.v1.0.0"),
        csv("etcd", "1.0.0", "old"),
    ];
    let (catalog, state) = (
        etcd(),
        list(&[&old[..], &[subscription("etcd", "new", ""), copy, knative]].concat()),
    );
    resolve(&state, &[catalog.arg()]).fails_with(&["`new` and `old`: choose one with -n"]);
    resolve(&state, &[catalog.arg(), "-n", "odl"]).fails_with(&["nothing in namespace `odl`"]);
    assert_eq!(
        installs(resolve(&state, &[catalog.arg(), "-n", "old"])),
        ["etcd.v2.0.0"]
    );
    assert_eq!(
        installs(resolve(&state, &[catalog.arg(), "-n", "new"])),
        ["etcd.v3.0.0"]
    );
}

#[test]
fn priorities_come_from_the_catalog_sources() {
    let main = Folder::of(&with(
        package("app", "1.0.0"),
        "app.v1.0.0",
        "olm.gvk.required",
        api("Widget"),
    ));
    let [a, b] = ["a", "b"].map(|name| {
        Folder::of(&with(
            package(name, "1.0.0"),
            &format!("{name}.v1.0.0"),
            "olm.gvk",
            api("Widget"),
        ))
    });
    let named = [("olm/main", &main), ("a", &a), ("b", &b)]
        .map(|(name, it)| format!("--catalog={name}={}", it.arg()));
    let named = named.each_ref().map(String::as_str);
    let state = |priority: i32, group: Value| {
        let source =
            |name, priority| object("CatalogSource", name, "olm", json!({"priority": priority}));
        list(&[
            subscription("app", "ns", ""),
            source("main", 0),
            source("a", 0),
            source("b", priority),
            group,
        ])
    };
    let mut group = object("OperatorGroup", "group", "ns", json!({}));
    assert_eq!(
        installs(resolve(state(0, group.clone()), &named)),
        ["a.v1.0.0", "app.v1.0.0"]
    );
    assert_eq!(
        installs(resolve(state(5, group.clone()), &named)),
        ["app.v1.0.0", "b.v1.0.0"]
    );
    let partial = resolve(state(5, group.clone()), &named[..2])
        .succeeds()
        .json();
    assert_eq!(
        partial["notes"],
        json!([
            "install modes not checked for `a.v1.0.0` and `app.v1.0.0`: the catalog does not list \
             them",
            "OLM also looks for dependencies in `b`, whose content was not given",
        ])
    );
    resolve(state(5, group.clone()), &named[1..])
        .fails_with(&["uses catalog `main`, whose content was not given"]);

    group["metadata"]["annotations"] =
        json!({"olm.operatorframework.io/exclude-global-namespace-resolution": "true"});
    let hidden = resolve(state(0, group), &named).fails_with(&[]).json();
    assert!(
        hidden["failure"]["olmMessage"]
            .as_str()
            .unwrap()
            .contains("from catalog main in namespace olm")
    );
}

#[test]
fn a_csv_without_the_annotation_has_the_apis_of_its_spec() {
    let catalog = Folder::of(&with(
        package("app", "1.0.0"),
        "app.v1.0.0",
        "olm.gvk.required",
        api("Widget"),
    ));
    let mut provider = csv("by-hand", "1.0.0", "ns");
    provider["spec"]["customresourcedefinitions"] =
        json!({"owned": [{"name": "widgets.example.com", "version": "v1", "kind": "Widget"}]});
    assert_eq!(
        installs(resolve(
            list(&[provider]),
            &[catalog.arg(), "--subscribe", "app"]
        )),
        ["app.v1.0.0"]
    );
}

#[test]
fn the_operator_group_turns_fail_forward_on() {
    let (catalog, mut old, mut failed) = (
        etcd(),
        csv("etcd", "1.0.0", "ns"),
        csv("etcd", "2.0.0", "ns"),
    );
    let properties = json!({"properties": [{"type": "olm.package", "value": {"packageName": "etcd", "version": "1.0.0"}}]});
    old["metadata"]["annotations"] =
        json!({"operatorframework.io/properties": properties.to_string()});
    (old["status"], failed["status"]) = (json!({"phase": "Replacing"}), json!({"phase": "Failed"}));
    failed["spec"]["replaces"] = "etcd.v1.0.0".into();
    let with_groups = |strategies: &[&str]| {
        let mut objects = vec![
            subscription("etcd", "ns", "etcd.v2.0.0"),
            old.clone(),
            failed.clone(),
        ];
        objects.extend(
            strategies
                .iter()
                .map(|it| object("OperatorGroup", it, "ns", json!({"upgradeStrategy": it}))),
        );
        resolve(list(&objects), &[catalog.arg()])
    };
    assert_eq!(
        installs(with_groups(&["TechPreviewUnsafeFailForward"])),
        ["etcd.v3.0.0"]
    );
    assert_eq!(
        with_groups(&["Default"]).json()["failure"]["reason"],
        "ConstraintsNotSatisfiable"
    );
    let refused = with_groups(&["UnsafeFailForward"]).fails_with(&[]).json();
    assert!(
        refused["notes"]
            .to_string()
            .contains("TechPreviewUnsafeFailForward")
    );
    let two = with_groups(&["Default", "TechPreviewUnsafeFailForward"]).json();
    assert_eq!(
        two["failure"]["olmMessage"],
        "expected 1 OperatorGroup in the namespace, found 2"
    );
}

pub fn group(namespace: &str, spec: Value) -> Value {
    object("OperatorGroup", "group", namespace, spec)
}

#[test]
fn a_namespace_without_an_operator_group_differs_from_a_state_that_lists_none() {
    let catalog = etcd();
    let fresh = subscription("etcd", "ns", "");
    let unknown = resolve(yaml(std::slice::from_ref(&fresh)), &[catalog.arg()])
        .succeeds()
        .json();
    assert!(
        unknown["uncertain"]
            .to_string()
            .contains("lists no OperatorGroups")
    );

    let mut ignored = fresh.clone();
    ignored["status"] =
        json!({"conditions": [{"type": "CatalogSourcesUnhealthy", "status": "False"}]});
    for objects in [vec![ignored], vec![fresh, group("other", json!({}))]] {
        let answer = resolve(list(&objects), &[catalog.arg()])
            .fails_with(&[])
            .json();
        assert_eq!(answer["install"], json!([]));
        assert_eq!(
            answer["failure"]["hints"],
            json!(["create an OperatorGroup in the namespace"])
        );
    }
}

#[test]
fn an_unreachable_catalog_source_stops_the_namespaces_that_see_it() {
    let catalog = etcd();
    let with_broken_source = |namespace| {
        let mut source = object("CatalogSource", "broken", namespace, json!({}));
        source["status"] = json!({"connectionState": {"lastObservedState": "TRANSIENT_FAILURE"}});
        let objects = [
            subscription("etcd", "ns", ""),
            group("ns", json!({})),
            source,
        ];
        resolve(list(&objects), &[catalog.arg()])
    };
    for namespace in ["ns", "olm"] {
        let answer = with_broken_source(namespace).fails_with(&[]).json();
        assert_eq!(answer["failure"]["reason"], "ErrorPreventedResolution");
    }
    assert_eq!(installs(with_broken_source("other")), ["etcd.v3.0.0"]);
}

#[test]
fn a_bundle_that_does_not_suit_the_operator_group_is_stuck() {
    let modes = json!({"installModes": [{"type": "AllNamespaces", "supported": true}]});
    let catalog = Folder::of(&with(
        package("etcd", "1.0.0"),
        "etcd.v1.0.0",
        "olm.csv.metadata",
        modes,
    ));
    let with_group = |spec| {
        let objects = [subscription("etcd", "ns", ""), group("ns", spec)];
        resolve(list(&objects), &[catalog.arg()])
    };
    assert_eq!(
        installs(with_group(json!({"selector": {}}))),
        ["etcd.v1.0.0"]
    );
    let own = with_group(json!({"targetNamespaces": ["ns"]}))
        .fails_with(&[])
        .json();
    assert_eq!(own["concerns"][0]["code"], "install-mode");
    assert_eq!(
        own["stuck"],
        json!(["OLM plans `etcd.v1.0.0`, but it cannot run"])
    );
    let unknown = with_group(json!({"selector": {"matchLabels": {"a": "b"}}}))
        .succeeds()
        .json();
    assert!(
        unknown["notes"]
            .to_string()
            .contains("install modes not checked")
    );
}

#[test]
fn the_installed_csv_may_block_the_upgrade_of_the_cluster() {
    let catalog = etcd();
    let mut installed = csv("etcd", "3.0.0", "ns");
    let properties = json!({"properties": [{"type": "olm.maxOpenShiftVersion", "value": "4.16"}]});
    installed["metadata"]["annotations"] =
        json!({"operatorframework.io/properties": properties.to_string()});
    let state = list(&[subscription("etcd", "ns", "etcd.v3.0.0"), installed]);
    let concerns_on = |release| {
        let answer = resolve(&state, &[catalog.arg(), "--openshift-version", release]);
        bundles(&answer.succeeds().json(), "concerns")
    };
    assert_eq!(concerns_on("4.15"), [""; 0]);
    assert_eq!(concerns_on("4.16"), ["etcd.v3.0.0"]);
}
