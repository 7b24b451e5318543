//! `--state` at the size of a real cluster's, and as a folder such as a must-gather.

use serde_json::{Value, json};

use super::state::{csv, etcd, group, installs, list, resolve, subscription};
use crate::support::{Folder, Outcome, run, yaml};

/// The limit on one document.
const DOCUMENT_BYTES: usize = 64 << 20;

fn installed_etcd() -> [Value; 3] {
    let mut objects = [
        subscription("etcd", "ns", "etcd.v1.0.0"),
        csv("etcd", "1.0.0", "ns"),
        group("ns", json!({})),
    ];
    for (index, object) in objects.iter_mut().enumerate() {
        object["metadata"]["uid"] = index.to_string().into();
    }
    objects
}

fn copied_csv(bytes: usize) -> Value {
    let mut copy = csv("global", "1.0.0", "elsewhere");
    copy["metadata"]["labels"] = json!({"olm.copiedFrom": "operators"});
    copy["spec"]["description"] = "x".repeat(bytes).into();
    copy
}

/// Writes a List in YAML, with an item on each line.
fn yaml_list(items: &[Value]) -> String {
    let items: String = items.iter().map(|item| format!("- {item}\n")).collect();
    format!("apiVersion: v1\nitems:\n{items}kind: List\n")
}

fn resolve_folder(state: &Folder) -> Outcome {
    let catalog = etcd();
    run(&["resolve", catalog.arg(), "--state", state.arg(), "-o=json"])
}

#[test]
fn a_list_may_be_larger_than_a_document() {
    let catalog = etcd();
    let copy = copied_csv(1 << 20).to_string();
    let count = DOCUMENT_BYTES / copy.len() + 1;
    let json =
        list(&installed_etcd()).replacen('[', &format!("[{}", format!("{copy},").repeat(count)), 1);
    let padding = format!("- kind: ConfigMap\n  data: {}\n", "x".repeat(copy.len()));
    let yaml = yaml_list(&installed_etcd()).replacen("- ", &(padding.repeat(count) + "- "), 1);
    for state in [json, yaml] {
        assert!(state.len() > DOCUMENT_BYTES);
        assert_eq!(installs(resolve(state, &[catalog.arg()])), ["etcd.v2.0.0"]);
    }
}

#[test]
fn a_fault_in_a_list_is_reported_at_its_own_line() {
    let catalog = etcd();
    let [subscription, ..] = installed_etcd();
    let nameless = json!({"kind": "Subscription", "metadata": {"name": "s"}});
    resolve(yaml_list(&[subscription, nameless]), &[catalog.arg()])
        .fails_with(&["line 4: Subscription `s`"]);

    let copy = copied_csv(2 << 20);
    let damaged = format!("{{\"items\": [\n{copy},\n{{\"kind\" 1}},\n{copy}\n]}}");
    resolve(damaged, &[catalog.arg()]).fails_with(&["line 3: not valid JSON"]);
}

#[test]
fn a_list_that_is_cut_short_is_refused() {
    let catalog = etcd();
    let yaml = yaml_list(&installed_etcd()).replace("kind: List\n", "");
    resolve(yaml, &[catalog.arg()]).fails_with(&["line 1", "truncated"]);
    let json = list(&installed_etcd());
    resolve(&json[..json.rfind(']').unwrap()], &[catalog.arg()]).fails_with(&["not valid JSON"]);
}

#[test]
fn the_items_of_a_typed_list_need_no_kind() {
    let catalog = etcd();
    let mut untyped = subscription("etcd", "ns", "");
    untyped.as_object_mut().unwrap().remove("kind");
    let items = [untyped];
    for state in [yaml_list(&items), list(&items)] {
        let state = state.replace("List", "SubscriptionList");
        assert_eq!(installs(resolve(state, &[catalog.arg()])), ["etcd.v3.0.0"]);
    }
}

#[test]
fn a_must_gather_is_read_for_its_objects_and_each_counts_once() {
    let objects = installed_etcd();
    let state = Folder::new();
    state
        .write("a/operators.coreos.com/all.YAML", yaml_list(&objects))
        .write("b/operators.coreos.com/again.yml", yaml(&objects))
        .write("b/pods/current.log", "kind: Subscription\n")
        .write("b/etcd_info/members.json", "[{\"name\": \"a\"}]")
        .write("b/monitoring/empty.json", "")
        .write("b/monitoring/rules.json", "{\"status\": [")
        .write(".git/stash.yaml", "kind: Subscription\n");
    let outcome = resolve_folder(&state);
    assert!(outcome.stderr.contains("1 unreadable file"), "{outcome:?}");
    assert!(outcome.stderr.contains("rules.json"), "{outcome:?}");
    assert_eq!(installs(outcome), ["etcd.v2.0.0"]);
}

#[test]
fn a_folder_is_refused_if_objects_of_olm_may_be_lost() {
    for (name, content) in [
        ("operators.coreos.com/subscriptions.yaml", ""),
        ("cut.json", r#"{"apiVersion": "operators.coreos.com/v1", "#),
    ] {
        let state = Folder::new();
        state.write("a.yaml", yaml(&installed_etcd()));
        resolve_folder(state.write(name, content)).fails_with(&[name]);
    }
    let state = Folder::new();
    resolve_folder(state.write("values.yaml", "replicas: 1\n"))
        .fails_with(&["no .yaml, .yml or .json file in this folder holds"]);
}
