use serde_json::{Value, json};

use super::*;
use crate::model::Detail;
use crate::plan::cluster::{Cluster, TargetNamespaces};
use crate::plan::crd::OlmVersion::{self, V0, V1};
use crate::plan::package::PackageView;
use crate::plan::testing::{Sketch, csv};

fn judge(catalog: &Sketch, cluster: &Cluster, olm_version: OlmVersion) -> Judgement {
    let package = PackageView::load(catalog, "a", Detail::Properties).unwrap();
    let judge = Judge::new(cluster, olm_version);
    let bundle = package.bundle("a1").unwrap();
    judge.candidate(catalog, &package, bundle).unwrap()
}

fn holding(manifests: &[Value]) -> Sketch {
    Sketch::new("a1").holding("a1", manifests)
}

/// Gives each concern as "code: message", and then what was not checked, a line each.
fn report(judgement: &Judgement) -> String {
    let mut lines = Vec::new();
    for concern in &judgement.concerns {
        lines.push(format!("{}: {}", concern.kind.code(), concern.kind));
    }
    lines.extend(judgement.unchecked().iter().map(ToString::to_string));
    lines.join("\n")
}

/// Asserts that the report is one line that holds `expected`, or is empty if that is.
#[track_caller]
fn assert_finds(judgement: &Judgement, expected: &str) {
    let report = report(judgement);
    let line_count = usize::from(!expected.is_empty());
    assert!(
        report.contains(expected) && report.lines().count() == line_count,
        "expected {expected:?}, got {report:?}"
    );
}

fn kubernetes(version: &str) -> Cluster {
    Cluster::new(Some(version), None, Vec::new()).unwrap()
}

fn openshift(version: &str) -> Cluster {
    Cluster::new(None, Some(version), Vec::new()).unwrap()
}

fn watching(targets: &[&str]) -> Cluster {
    let targets: Vec<String> = targets.iter().map(|&name| name.to_owned()).collect();
    Cluster {
        target_namespaces: Some(TargetNamespaces::new("own", &targets)),
        ..Cluster::default()
    }
}

fn modes(supported: &str) -> Value {
    let mode = |name| json!({"type": name, "supported": true});
    supported.split_whitespace().map(mode).collect()
}

fn object(api_version: &str, kind: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "x"}})
}

#[test]
fn the_operator_group_decides_which_install_modes_are_needed() {
    for (targets, supported, expected) in [
        (&[""][..], "AllNamespaces", ""),
        (&[""], "OwnNamespace", "install mode AllNamespaces"),
        (&["own"], "OwnNamespace", ""),
        (&["own", "own"], "OwnNamespace", ""),
        (&["own"], "SingleNamespace", "install mode OwnNamespace"),
        (&["x"], "OwnNamespace", "install mode SingleNamespace"),
        (&["x", "y"], "MultiNamespace", ""),
        (&["x", "y"], "AllNamespaces", "install mode MultiNamespace"),
        (&["x", "own"], "MultiNamespace", "install mode OwnNamespace"),
        (&[""], "", "install mode AllNamespaces"),
        (&[""], "AllNamespaces AllNamespaces", "twice"),
        (&[], "AllNamespaces", "selects no namespace"),
    ] {
        let catalog = holding(&[csv(json!({"installModes": modes(supported)}))]);
        let judgement = judge(&catalog, &watching(targets), V0);
        assert_finds(&judgement, expected);
        assert_eq!(judgement.blocker().is_some(), !expected.is_empty());
    }
}

#[test]
fn min_kube_version_is_held_against_what_is_known_of_the_version() {
    for (minimum, cluster, expected) in [
        ("v1.30.0", kubernetes("v1.30.0-eks-1"), ""),
        ("", kubernetes("1.30"), ""),
        ("1.31.0", kubernetes("1.30.5"), "above the cluster's 1.30.5"),
        ("1.20", kubernetes("1.30.5"), "not a full x.y.z"),
        ("1.30.2", kubernetes("1.30"), "Kubernetes patch version"),
        ("1.29.0", openshift("4.16.3"), ""),
        ("1.30.0", openshift("4.16.3"), "above the cluster's 1.29.0"),
        ("1.37.0", openshift("4.23"), "above the cluster's 1.36.0"),
        ("9.0.0", Cluster::default(), ""),
    ] {
        let catalog = holding(&[csv(json!({"minKubeVersion": minimum}))]);
        assert_finds(&judge(&catalog, &cluster, V0), expected);
        assert_finds(&judge(&catalog, &cluster, V1), "");
    }
}

#[test]
fn a_removed_api_blocks_from_the_release_that_removed_it() {
    let old_crd = object("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition");
    let budget = object("policy/v1beta1", "PodDisruptionBudget");
    for (manifest, before, since) in [(old_crd, "1.21.9", "1.22"), (budget, "1.24", "1.25")] {
        let catalog = holding(&[csv(json!({})), manifest.clone(), manifest]);
        assert_finds(&judge(&catalog, &kubernetes(before), V0), "");
        let expected = format!("which Kubernetes {since} removed");
        assert_finds(&judge(&catalog, &kubernetes(since), V0), &expected);
    }

    let native = json!([{"group": "batch", "version": "v1beta1", "kind": "CronJob"}]);
    let catalog = holding(&[csv(json!({"nativeAPIs": native}))]);
    assert_finds(&judge(&catalog, &openshift("4.11"), V0), "");
    assert_finds(&judge(&catalog, &openshift("4.12"), V0), "stays Pending");
}

#[test]
fn only_olm_v0_converts_old_roles() {
    let role = object("rbac.authorization.k8s.io/v1beta1", "ClusterRole");
    let catalog = holding(&[csv(json!({})), role]);
    assert_finds(&judge(&catalog, &kubernetes("1.30"), V0), "");
    assert_finds(&judge(&catalog, &kubernetes("1.30"), V1), "removed-api");
}

#[test]
fn max_openshift_version_blocks_the_cluster_and_not_the_bundle() {
    for (limit, cluster, expected) in [
        (json!(4.19), "4.18.7", ""),
        (json!("4.23"), "4.22", ""),
        (json!("4.18"), "4.18", "upgrade to 4.19"),
        (json!("5.0"), "4.23", "upgrade to 5.1"),
        (json!("4.20.1"), "4.18", "not a major.minor"),
    ] {
        let catalog = holding(&[csv(json!({}))]).with("a1", "olm.maxOpenShiftVersion", limit);
        let judgement = judge(&catalog, &openshift(cluster), V0);
        assert_finds(&judgement, expected);
        assert_eq!(judgement.blocker(), None);
    }
}

#[test]
fn a_check_that_cannot_be_made_is_named_once() {
    let catalog = Sketch::new("a1");
    assert_finds(&judge(&catalog, &Cluster::default(), V0), "");
    let mut judgement = judge(&catalog, &watching(&[""]), V0);
    judgement.merge(judgement.clone());
    assert_finds(&judgement, "install modes not checked for `a1`:");
}

#[test]
fn olm_v1_refuses_what_it_cannot_render() {
    let crd = object("apiextensions.k8s.io/v1", "CustomResourceDefinition");
    let mut preserving = crd.clone();
    preserving["spec"] = json!({"preserveUnknownFields": true});
    let deployments = |names: &[&str]| {
        let list: Value = names.iter().map(|name| json!({"name": name})).collect();
        json!({"install": {"spec": {"deployments": list}}})
    };
    let check = |spec: Value, others: &[&Value], expected: &str| {
        let mut manifests = vec![csv(spec)];
        manifests.extend(others.iter().copied().cloned());
        let judgement = judge(&holding(&manifests), &Cluster::default(), V1);
        assert_finds(&judgement, expected);
        assert_eq!(judgement.blocker().is_some(), !expected.is_empty());
    };
    let owning = json!({"customresourcedefinitions": {"owned": [{"name": "x"}]}});
    check(owning.clone(), &[&crd], "");
    check(owning.clone(), &[], "does not include it");
    check(owning.clone(), &[&crd, &crd], "the CRD `x` twice");
    check(json!({}), &[&object("v1", "Pod")], "unsupported kind `Pod`");
    check(deployments(&["d", "d"]), &[], "two deployments");
    check(deployments(&["D"]), &[], "not a valid name");
    let own_only = json!({"installModes": modes("OwnNamespace")});
    check(own_only, &[], "olm-v1-install-mode");
    let api_service = json!({"apiservicedefinitions": {"owned": [{}]}});
    check(api_service, &[], "olm-v1-api-service");

    let with_webhooks = |webhooks: &[&Value]| {
        let mut spec = owning.clone();
        spec["install"] = deployments(&["d"])["install"].take();
        spec["webhookdefinitions"] = json!(webhooks);
        spec
    };
    let webhook = |kind: &str, key: &str, value: Value| {
        let mut webhook = json!({"type": kind, "generateName": "w", "deploymentName": "d"});
        webhook[key] = value;
        webhook
    };
    let admission = |key, value| webhook("MutatingAdmissionWebhook", key, value);
    let rule = |group, resource| {
        let rules = json!([{"apiGroups": [group], "resources": [resource]}]);
        admission("rules", rules)
    };
    let converting = |crds| webhook("ConversionWebhook", "conversionCRDs", crds);
    let conversion = converting(json!(["x"]));
    for (webhook, expected) in [
        (rule("example.com", "*"), ""),
        (rule("*", "pods"), "intercepts"),
        (rule("olm.operatorframework.io", "pods"), "intercepts"),
        (rule("admissionregistration.k8s.io", "*"), "intercepts"),
        (admission("deploymentName", json!("e")), "names none"),
        (admission("generateName", json!("w-")), "not a valid name"),
        (converting(json!(["x", "x"])), "name `x` twice"),
        (converting(json!(["y"])), "does not own"),
    ] {
        check(with_webhooks(&[&webhook]), &[&crd], expected);
    }
    let plain = rule("example.com", "xs");
    check(with_webhooks(&[&plain, &plain]), &[&crd], "two webhooks");
    let mut spec = with_webhooks(&[&plain, &conversion]);
    check(spec.clone(), &[&crd], "");
    check(spec.clone(), &[&preserving], "`preserveUnknownFields`");
    spec["installModes"] = modes("AllNamespaces OwnNamespace");
    check(spec, &[&crd], "a conversion webhook and an install mode");
}

#[test]
fn olm_v1_refuses_every_requirement_but_that_of_a_label() {
    let requiring = |kind| {
        let catalog = holding(&[csv(json!({}))]).with("a1", kind, json!({}));
        judge(&catalog, &Cluster::default(), V1)
    };
    for kind in ["olm.gvk.required", "olm.package.required", "olm.constraint"] {
        assert_finds(&requiring(kind), "olm-v1-dependency");
    }
    assert_finds(&requiring("olm.label.required"), "");
}
