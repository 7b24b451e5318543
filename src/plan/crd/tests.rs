use serde_json::{Value, json};

use super::Verdict::{Blocked, Risky, Safe, Unknown};
use super::*;
use crate::model::{Bundle, Catalog, Detail};
use crate::plan::Budget;
use crate::plan::testing::Sketch;

/// Serves every version, and stores the last.
fn crd(versions: &[(&str, Value)]) -> Value {
    let version = |(name, schema): &(&str, Value)| {
        json!({
            "name": name,
            "served": true,
            "storage": *name == versions.last().unwrap().0,
            "schema": {"openAPIV3Schema": schema},
        })
    };
    let versions: Vec<Value> = versions.iter().map(version).collect();
    json!({
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "xs.example.com"},
        "spec": {"versions": versions},
    })
}

fn with_versions(names: &str) -> Value {
    crd(&names
        .split(' ')
        .map(|name| (name, json!({"type": "object"})))
        .collect::<Vec<_>>())
}

fn with_field(field: Value) -> Value {
    crd(&[("v1", json!({"type": "object", "properties": {"f": field}}))])
}

/// Each bundle has one manifest, or with `null` none. The first is installed.
fn along(manifests: &[Value], on_cluster: &[Crd], olm_v1: bool) -> Vec<Safety> {
    let mut catalog = Sketch::default();
    let budget = Budget::default();
    let present = manifests
        .iter()
        .enumerate()
        .filter(|(_, manifest)| !manifest.is_null());
    catalog.manifests = present
        .map(|(at, manifest)| (format!("a{at}"), vec![manifest.clone()]))
        .collect();
    let bundle = |at: usize| Bundle {
        package: "a".to_owned(),
        name: format!("a{at}"),
        ..Bundle::default()
    };
    let olm_version = if olm_v1 {
        OlmVersion::V1
    } else {
        OlmVersion::V0
    };
    let mut tracker = CrdTracker::new(on_cluster, olm_version, &budget);
    tracker.start_from(&catalog, &bundle(0)).unwrap();
    (1..manifests.len())
        .map(|at| tracker.install(&catalog, &bundle(at)).unwrap())
        .collect()
}

fn verdicts(manifests: &[Value], on_cluster: &[Crd]) -> Vec<Verdict> {
    along(manifests, on_cluster, false)
        .iter()
        .map(|safety| safety.verdict)
        .collect()
}

fn on_cluster(versions: &str, stored: &[&str]) -> [Crd; 1] {
    let mut object = with_versions(versions);
    object["status"] = json!({"storedVersions": stored});
    [Crd::on_cluster(object)]
}

fn v1_messages(old: Value, new: Value) -> Vec<String> {
    along(&[old, new], &[], true)
        .remove(0)
        .findings
        .into_iter()
        .map(|finding| finding.message)
        .collect()
}

#[test]
fn a_version_that_was_ever_stored_cannot_be_dropped() {
    assert_eq!(verdicts(&["v1", "v2"].map(with_versions), &[]), [Blocked]);
    assert_eq!(
        verdicts(&["v1", "v1 v2", "v2"].map(with_versions), &[]),
        [Safe, Blocked]
    );
    let dropping = ["v1 v2", "v2"].map(with_versions);
    assert_eq!(verdicts(&dropping, &[]), [Risky]);
    assert_eq!(
        verdicts(&dropping, &on_cluster("v1 v2", &["v1", "v2"])),
        [Blocked]
    );
    assert_eq!(verdicts(&dropping, &on_cluster("v1 v2", &["v2"])), [Safe]);
    assert_eq!(
        along(&["v1", "v2"].map(with_versions), &[], true)[0].verdict,
        Blocked
    );
}

#[test]
fn a_crd_in_the_old_api_has_its_one_version() {
    let old = |version| {
        json!({"apiVersion": "apiextensions.k8s.io/v1beta1", "kind": "CustomResourceDefinition",
               "metadata": {"name": "xs.example.com"}, "spec": {"version": version}})
    };
    assert_eq!(
        verdicts(&[old("v1"), old("v1"), old("v2")], &[]),
        [Safe, Blocked]
    );
}

#[test]
fn without_manifests_nothing_is_safe() {
    let (same, none) = (with_versions("v1"), Value::Null);
    assert_eq!(
        verdicts(
            &[same.clone(), none.clone(), same.clone(), same.clone()],
            &[]
        ),
        [Unknown, Unknown, Safe]
    );
    assert_eq!(
        verdicts(&[same.clone(), none.clone(), with_versions("v2")], &[]),
        [Unknown, Blocked]
    );
    assert_eq!(verdicts(&[none.clone(), same.clone()], &[]), [Unknown]);
    assert_eq!(
        verdicts(&[none, same.clone()], &on_cluster("v1", &["v1"])),
        [Safe]
    );
    let csv = |owned: Value| {
        json!({
            "kind": "ClusterServiceVersion",
            "spec": {"customresourcedefinitions": {"owned": owned}},
        })
    };
    assert_eq!(
        verdicts(
            &[same.clone(), csv(json!([{"name": "xs.example.com"}]))],
            &[]
        ),
        [Unknown]
    );
    assert_eq!(verdicts(&[same, csv(json!([]))], &[]), [Safe]);
}

#[test]
fn an_api_that_leaves_the_list_is_only_a_hint() {
    let catalog = Sketch::new("a1 +X +Y, a2<a1 +Y");
    let bundles = catalog.package("a", Detail::Properties).unwrap().bundles;
    let budget = Budget::default();
    let mut tracker = CrdTracker::new(&[], OlmVersion::V0, &budget);
    tracker.start_from(&catalog, &bundles[0]).unwrap();
    let Safety { verdict, findings } = tracker.install(&catalog, &bundles[1]).unwrap();
    assert_eq!((verdict, findings.len()), (Unknown, 1));
    assert!(findings[0].message.contains("`v1` of `X`"));
}

#[test]
fn a_changed_scope_blocks_both_versions_of_olm() {
    let mut changed = [with_versions("v1"), with_versions("v1")];
    changed[1]["spec"]["scope"] = "Cluster".into();
    assert_eq!(verdicts(&changed, &[]), [Blocked]);
    let [old, new] = changed;
    assert_eq!(
        v1_messages(old, new),
        [r#"scope: scope changed : "Namespaced" -> "Cluster""#]
    );
}

#[test]
fn each_change_to_a_field_has_its_verdicts() {
    for (old, new, in_v0, in_v1) in [
        (
            json!({"type": "integer"}),
            json!({"type": "string"}),
            Risky,
            r#"type: type changed : "integer" -> "string""#,
        ),
        (
            json!({"required": ["a"]}),
            json!({"required": ["b", "a"]}),
            Risky,
            "required: new required fields: [b]",
        ),
        (json!({"required": ["a"]}), json!({}), Safe, ""),
        (
            json!({}),
            json!({"default": 1}),
            Safe,
            r#"default: default added when there was none previously : "1""#,
        ),
        (
            json!({"default": 1}),
            json!({}),
            Safe,
            r#"default: default value removed : "1""#,
        ),
        (
            json!({"default": 1}),
            json!({"default": 2}),
            Safe,
            r#"default: default value changed : "1" -> "2""#,
        ),
        (
            json!({}),
            json!({"enum": [2, 1]}),
            Risky,
            "enum: enum constraint added when there was none previously : [1 2]",
        ),
        (
            json!({"enum": [1, 2]}),
            json!({"enum": [2]}),
            Risky,
            "enum: allowed enum values removed : [1]",
        ),
        (
            json!({"enum": [1]}),
            json!({}),
            Safe,
            "enum: allowed enum values removed : [1]",
        ),
        (json!({"enum": [1]}), json!({"enum": [2, 1]}), Safe, ""),
        (
            json!({}),
            json!({"minItems": 0}),
            Risky,
            "minItems: minimum constraint added when there was none previously : 0",
        ),
        (
            json!({"minimum": 1}),
            json!({"minimum": 2}),
            Risky,
            "minimum: minimum increased : 1 -> 2",
        ),
        (
            json!({"maxLength": 2}),
            json!({"maxLength": 1}),
            Risky,
            "maxLength: maximum decreased : 2 -> 1",
        ),
        (
            json!({"minimum": 1, "maximum": 2}),
            json!({"maximum": 3}),
            Safe,
            "",
        ),
        (
            json!({"pattern": "a"}),
            json!({"pattern": "b"}),
            Risky,
            r#"pattern: pattern changed : "a" -> "b""#,
        ),
        (
            json!({"pattern": "a"}),
            json!({}),
            Safe,
            r#"pattern: pattern removed : "a" -> """#,
        ),
        (
            json!({"nullable": true}),
            json!({}),
            Risky,
            "nullable: nullable removed : true -> false",
        ),
        (
            json!({}),
            json!({"nullable": true}),
            Safe,
            "nullable: nullable added : false -> true",
        ),
        (
            json!({"oneOf": [{}]}),
            json!({"oneOf": [{}, {"minimum": 1}]}),
            Risky,
            r#"oneOf: allowed oneOf schemas added: [{"minimum":1}]"#,
        ),
        (
            json!({}),
            json!({"format": "email"}),
            Risky,
            r#"unhandled: unhandled changes found (format null -> "email")"#,
        ),
        (
            json!({"x-kubernetes-validations": [1]}),
            json!({}),
            Safe,
            "unhandled: unhandled changes found (x-kubernetes-validations [1] -> null)",
        ),
        (
            json!({"description": "a"}),
            json!({"description": "b", "uniqueItems": false}),
            Safe,
            "",
        ),
        (
            json!({}),
            json!({"properties": {"new": {"required": ["a"]}}}),
            Safe,
            "",
        ),
    ] {
        let (old, new) = (with_field(old), with_field(new));
        assert_eq!(
            verdicts(&[old.clone(), new.clone()], &[]),
            [in_v0],
            "{old} {new}"
        );
        let expected = Vec::from_iter((!in_v1.is_empty()).then(|| format!("v1: ^.f: {in_v1}")));
        assert_eq!(v1_messages(old, new), expected);
    }
}

#[test]
fn a_removed_field_is_pruned_by_v0_and_blocked_by_v1() {
    let (old, new) = (
        with_field(json!({"properties": {"g": {"type": "string"}}})),
        with_field(json!({})),
    );
    let findings = along(&[old.clone(), new.clone()], &[], false)
        .remove(0)
        .findings;
    assert!(
        findings.len() == 1 && findings[0].message.starts_with("v1 ^.f.g is removed"),
        "{findings:?}"
    );
    assert_eq!(
        v1_messages(old, new),
        [
            "existingFieldRemoval: removed field : v1.^.f.g",
            r#"v1: ^.f.g: type: type changed : "string" -> """#
        ]
    );
}

#[test]
fn v1_compares_served_versions_unless_a_webhook_converts_or_they_differed_before() {
    let (stable, beta) = (
        ("v1", json!({"type": "string"})),
        ("v2beta1", json!({"type": "integer"})),
    );
    let (old, mut new) = (crd(std::slice::from_ref(&stable)), crd(&[beta, stable]));
    assert_eq!(
        v1_messages(old.clone(), new.clone()),
        [r#"v2beta1 -> v1: ^: type: type changed : "integer" -> "string""#]
    );
    assert_eq!(v1_messages(new.clone(), new.clone()), [""; 0]);
    new["spec"]["conversion"] = json!({"strategy": "Webhook"});
    assert_eq!(v1_messages(old, new), [""; 0]);
}

#[test]
fn v1_sees_only_what_survives_decoding_into_go() {
    for (old, new) in [
        (
            json!({}),
            json!({"x-descriptors": ["a"], "deprecated": true}),
        ),
        (
            json!({}),
            json!({"allOf": [], "x-kubernetes-validations": []}),
        ),
        (json!({"default": 1}), json!({"default": 1.0})),
        (
            json!({"additionalProperties": {"not": {}}}),
            json!({"additionalProperties": {"not": {"nullable": false}, "required": []}}),
        ),
        (
            json!({"x-kubernetes-validations": [{"rule": "a"}]}),
            json!({"x-kubernetes-validations": [{"rule": "a", "message": ""}]}),
        ),
    ] {
        assert_eq!(v1_messages(with_field(old), with_field(new)), [""; 0]);
    }
    for new in [
        json!({"default": false}),
        json!({"additionalProperties": false}),
        json!({"x-kubernetes-preserve-unknown-fields": false}),
    ] {
        assert_eq!(v1_messages(with_field(json!({})), with_field(new)).len(), 1);
    }
}

#[test]
fn v1_takes_a_conversion_webhook_of_the_csv_for_that_of_the_crd() {
    let stable = ("v1", json!({"type": "string"}));
    let old = crd(std::slice::from_ref(&stable));
    let new = crd(&[("v2beta1", json!({"type": "integer"})), stable]);
    for (converted, expected) in [("xs.example.com", Safe), ("ys.example.com", Blocked)] {
        let webhook = json!({"type": "ConversionWebhook", "conversionCRDs": [converted]});
        let csv = crate::plan::testing::csv(json!({"webhookdefinitions": [webhook]}));
        let catalog = Sketch::new("a1, a2<a1")
            .holding("a1", std::slice::from_ref(&old))
            .holding("a2", &[csv, new.clone()]);
        let bundles = catalog.package("a", Detail::Properties).unwrap().bundles;
        let budget = Budget::default();
        let mut tracker = CrdTracker::new(&[], OlmVersion::V1, &budget);
        tracker.start_from(&catalog, &bundles[0]).unwrap();
        let safety = tracker.install(&catalog, &bundles[1]).unwrap();
        assert_eq!(safety.verdict, expected);
    }
}

#[test]
fn v1_blocks_an_old_difference_of_several_required_fields_at_random() {
    for (required, expected) in [(json!(["a"]), Safe), (json!(["a", "b"]), Risky)] {
        let same = crd(&[
            ("v1beta1", json!({})),
            ("v1", json!({"required": required})),
        ]);
        assert_eq!(along(&[same.clone(), same], &[], true)[0].verdict, expected);
    }
}
