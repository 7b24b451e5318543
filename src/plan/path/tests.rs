use serde_json::json;

use super::*;
use crate::model::Deprecation;
use crate::plan::testing::{Sketch, csv};
use crate::plan::{Cluster, channel_graph};

fn ask(catalog: &Sketch, from: &str, change: impl FnOnce(&mut PathRequest)) -> Result<UpgradePath> {
    let mut request = PathRequest {
        package: "a".into(),
        from: from.into(),
        ..PathRequest::default()
    };
    change(&mut request);
    path(catalog, &request, &Budget::default())
}

fn v0(catalog: &str, from: &str) -> UpgradePath {
    ask(&Sketch::new(catalog), from, |_| {}).unwrap()
}

fn v1(catalog: &Sketch, from: &str, range: &str) -> UpgradePath {
    ask(catalog, from, |request| {
        request.olm_v1 = true;
        request.version_range = crate::model::names::non_empty(range.to_owned());
    })
    .unwrap()
}

fn steps(path: &UpgradePath) -> String {
    path.steps
        .iter()
        .map(|step| format!("{} {}", step.bundle, step.via))
        .collect::<Vec<_>>()
        .join(", ")
}

#[test]
fn each_step_names_its_edge() {
    let path = v0(
        "a1, a2<a1, a3<a2, a4<a2 skips=a3, a5<a4, a6<a5 range=>=4.0.0",
        "a3",
    );
    assert_eq!(
        (steps(&path).as_str(), path.outcome),
        ("a4 skips, a6 skipRange", Outcome::ReachesHead)
    );
    assert_eq!(steps(&v0("a1, a2<a1 range=<2.0.0", "v1")), "a2 replaces");
    assert_eq!(
        steps(&v0(
            "a1, a2<a1, a3<a2 range=<3.0.0 deprecated, a4<a3 skips=a2 skips=a1",
            "a1"
        )),
        "a4 skips"
    );
}

#[test]
fn the_head_is_not_stuck() {
    let path = v0("a1, a2<a1 range=<=2.0.0", "2.0.0");
    assert_eq!(
        (path.outcome, path.reaches_head, path.hints.len()),
        (Outcome::AtHead, true, 0)
    );
    assert!(
        v0("a1 range=2.0.0, a2<a1", "a2").hints[0]
            .to_string()
            .contains("does not stop at the channel head")
    );
}

#[test]
fn the_start_need_not_be_in_the_catalog() {
    assert_eq!(steps(&v0("a2 range=<2.0.0", "1.5.0")), "a2 skipRange");
    assert_eq!(steps(&v0("a2 range=<2.0.0", "old.v1.5.0")), "a2 skipRange");
    assert_eq!(steps(&v0("a2<unversioned", "unversioned")), "a2 replaces");
    let path = v0("a2<old.v1.5.0", "1.5");
    assert_eq!(
        (steps(&path).as_str(), path.from.bundle.as_str()),
        ("a2 replaces", "old.v1.5.0")
    );
    assert!(path.hints[0].to_string().contains("not in the catalog"));
}

#[test]
fn stuck_says_why() {
    for (catalog, from, cause) in [
        (
            "a2, a3<a2",
            "1.0.0",
            "no entry of `stable` replaces or skips `a.v1.0.0`",
        ),
        (
            "a2 range=<v2",
            "1.0.0",
            "OLM ignores the `skipRange` `<v2` of `a2`",
        ),
        ("a1, a2<a1, a3<a2 skips=a2", "a1", "`a3` skips it"),
        ("a1, a2<a1 deprecated, a3<a2", "a1", "`olm.deprecated`"),
        (
            "a1, a2<a1 skips=a1 deprecated",
            "a1",
            "so OLM never installs them: `a2`",
        ),
        ("a1, beta:a2", "a2", "`a2` is newer than `a1`"),
        (
            "a1 range=1.0.0, a2<a1, a3<a2 skips=a2",
            "a1",
            "includes its own version",
        ),
        ("a1, a2", "a1", "it has 2 heads"),
        (
            "a1 range=2.0.0, a2<a1, a3<a2 skips=a9 deprecated",
            "a1",
            "loops forever",
        ),
    ] {
        let path = v0(catalog, from);
        assert!(
            path.outcome == Outcome::Stuck && !path.reaches_head,
            "{path}"
        );
        assert!(
            path.cause.as_ref().unwrap().to_string().contains(cause),
            "{path}"
        );
    }
}

#[test]
fn a_way_through_other_channels_has_the_fewest_switches() {
    let catalog =
        Sketch::new("x:a1, x:a2<a1, y:a5<a2, z:a1, z:a3<a1, z:a4<a3, z:a5<a4, z:a7<a5, a6<a5");
    let stuck = ask(&catalog, "a1", |_| {}).unwrap();
    assert_eq!(
        stuck.hints[0].to_string(),
        "you can get there by switching channels: follow `z` to `a5`, then `stable` to `a6`"
    );
    let path = ask(&catalog, "a1", |request| request.switch_channels = true).unwrap();
    assert_eq!(
        path.steps
            .iter()
            .map(|step| &*step.channel)
            .collect::<Vec<_>>(),
        ["z", "z", "z", "stable"]
    );
    assert!(path.reaches_head);
    let given = ask(&catalog, "a1", |request| {
        request.channels = ["x", "y", "stable"].map(Into::into).into()
    })
    .unwrap();
    assert_eq!(
        (steps(&given).as_str(), given.reaches_head),
        ("a2 replaces, a5 replaces, a6 replaces", true)
    );
    assert!(
        v0("beta:a1, beta:a2<a1, a3", "a1").hints[0]
            .to_string()
            .ends_with("there are upgrades in `beta`")
    );
}

#[test]
fn olm_v1_takes_the_highest_successor_of_any_channel() {
    let mut catalog = Sketch::new("a1, a2<a1, a3<a2 skips=a2, beta:a4 range=3.x");
    assert_eq!(
        steps(&v1(&catalog, "a1", "")),
        "a2 replaces, a3 replaces, a4 skipRange"
    );
    assert_eq!(steps(&v1(&catalog, "a1", "<3")), "a2 replaces");
    assert_eq!(v1(&catalog, "a4", "").outcome, Outcome::AtHead);
    assert_eq!(v1(&catalog, "a1", ">=3").outcome, Outcome::Stuck);
    assert_eq!(v1(&catalog, "a1", "9").outcome, Outcome::Stuck);
    catalog.with_deprecation_notice.push("a2".into());
    assert!(
        v1(&catalog, "a1", "")
            .cause
            .unwrap()
            .to_string()
            .contains("deprecated")
    );
    assert!(
        v1(&Sketch::new("a1, a2<a1 ?X"), "a1", "")
            .cause
            .unwrap()
            .to_string()
            .contains("`olm.gvk.required`")
    );
}

#[test]
fn olm_v1_orders_releases_of_one_version() {
    let mut catalog = Sketch::new("a1, a2<a1, a3<a1, a4<a1");
    catalog.versions = [("a2", "2.0.0"), ("a3", "2.0.0+10"), ("a4", "2.0.0+9")]
        .map(|(a, b)| (a.into(), b.into()))
        .into();
    assert_eq!(steps(&v1(&catalog, "a1", "")), "a3 replaces");
}

fn hints(path: &UpgradePath) -> Vec<String> {
    path.hints.iter().map(ToString::to_string).collect()
}

fn cause(path: &UpgradePath) -> String {
    path.cause.as_ref().unwrap().to_string()
}

fn codes(path: &UpgradePath) -> Vec<&str> {
    let concerns = path.concerns.iter();
    concerns.map(|concern| concern.kind.code()).collect()
}

/// Gives a bundle a `minKubeVersion` that is too high for [`on_openshift`].
fn too_new(catalog: &str, bundle: &str) -> Sketch {
    Sketch::new(catalog).holding(bundle, &[csv(json!({"minKubeVersion": "1.99.0"}))])
}

fn on_openshift(request: &mut PathRequest) {
    request.cluster = Cluster::new(None, Some("4.16"), Vec::new()).unwrap();
}

/// Gives `a1` and `bundle` one CRD in two versions, so that the upgrade would lose data.
fn dropping_a_version(catalog: &str, bundle: &str) -> Sketch {
    let manifests = |version| {
        let spec = json!({"versions": [{"name": version, "served": true, "storage": true}]});
        let crd =
            json!({"kind": "CustomResourceDefinition", "metadata": {"name": "x"}, "spec": spec});
        [csv(json!({})), crd]
    };
    let catalog = Sketch::new(catalog).holding("a1", &manifests("v1"));
    catalog.holding(bundle, &manifests("v2"))
}

#[test]
fn a_path_ends_at_a_bundle_that_cannot_run() {
    let path = ask(&too_new("a1, a2<a1, a3<a2", "a2"), "a1", on_openshift).unwrap();
    assert_eq!(path.outcome, Outcome::Stuck);
    assert_eq!(steps(&path), "a2 replaces");
    assert_eq!(codes(&path), ["min-kube-version"]);
    assert_eq!(path.steps[0].notes.len(), 1);
    assert!(path.to_string().starts_with("a1 is stuck at step 1"));

    let path = ask(&dropping_a_version("a1, a2<a1, a3<a2", "a2"), "a1", |_| {}).unwrap();
    // A CRD verdict changes neither the steps nor the outcome.
    assert_eq!(path.outcome, Outcome::ReachesHead);
    assert_eq!(steps(&path), "a2 replaces, a3 replaces");
    assert!(
        path.to_string()
            .contains("is blocked by a CRD change at step 1,")
    );
    assert!(
        path.uncertain
            .iter()
            .any(|reason| reason.to_string().contains("CRD change in `a2`"))
    );

    let path = ask(&too_new("x:a1, x:a2<a1, a3<a2", "a2"), "a1", |request| {
        on_openshift(request);
        request.channels = vec!["x".into(), "stable".into()];
    });
    let path = path.unwrap();
    assert_eq!(path.outcome, Outcome::Stuck);
    assert_eq!(path.head.as_deref(), Some("a3"));
}

#[test]
fn deprecations_and_the_limit_of_the_installed_bundle_are_told_once() {
    let mut catalog =
        Sketch::new("a1, a2<a1, a3<a2").with("a1", "olm.maxOpenShiftVersion", json!("4.16"));
    catalog.with_deprecation_notice.push("a2".into());
    for (schema, name) in [
        ("olm.package", None),
        ("olm.channel", Some("stable")),
        ("olm.channel", Some("other")),
    ] {
        catalog.notices.push(Deprecation {
            schema: schema.to_owned(),
            name: name.map(str::to_owned),
            message: "support\nhas ended\n".to_owned(),
        });
    }
    let path = ask(&catalog, "a1", on_openshift).unwrap();
    assert!(path.reaches_head);
    let expected = [
        "deprecated-package",
        "max-openshift-version",
        "deprecated-channel",
        "deprecated-bundle",
    ];
    assert_eq!(codes(&path), expected);
    let text = path.to_string();
    assert_eq!(text.matches("note: ").count(), 4, "{text}");
    assert!(text.contains("`stable` of `a` is deprecated: support has ended\n"));
}

#[test]
fn only_an_exact_answer_has_nothing_uncertain() {
    let uncertain = |catalog, from| {
        let reasons = v0(catalog, from).uncertain;
        reasons.iter().map(ToString::to_string).collect::<String>()
    };
    assert_eq!(uncertain("a1, a2<a1", "a1"), "");
    assert!(uncertain("a1, a2<a1 ?X", "a1").starts_with("dependencies not checked for `a2`"));
    assert!(uncertain("a2 range=<2.0.0", "1.0.0").contains("guess"));
}

#[test]
fn an_edge_is_suggested_only_if_it_leads_to_the_head() {
    assert_eq!(
        hints(&v0("a2, beta:a1", "a1")),
        [
            "in the catalog, give `a2` a `skips` entry for `a1`, or a `skipRange` that includes \
             1.0.0"
        ]
    );
    // Once the head skipped a2, OLM would no longer get to a2.
    assert_eq!(
        hints(&v0("a1, a2<a1, a3<a2 deprecated, a4<a3", "a1")),
        ["in the catalog, give `a4` a `skipRange` that includes 2.0.0"]
    );
    assert_eq!(hints(&v0("a1, a2<a1 deprecated", "a1")), [""; 0]);
    let path = ask(&too_new("a2, beta:a1", "a2"), "a1", on_openshift).unwrap();
    assert_eq!(hints(&path), [""; 0]);
}

#[test]
fn a_switch_of_channel_is_suggested_only_if_its_bundles_run() {
    let first_hint = |catalog: &Sketch| hints(&ask(catalog, "a1", on_openshift).unwrap()).remove(0);
    let two_ways = "x:a1, x:a2<a1, y:a3<a1, a4<a2 skips=a3";
    assert!(first_hint(&too_new(two_ways, "a2")).contains("follow `y` to `a3`"));
    assert!(first_hint(&too_new(two_ways, "a3")).contains("follow `x` to `a2`"));
    assert!(first_hint(&too_new("x:a1, x:a2<a1, a4", "a2")).starts_with("in the catalog"));
    let blocked = dropping_a_version("x:a1, x:a2<a1, a4<a2", "a2");
    assert!(first_hint(&blocked).ends_with("but OLM rejects a CRD change in `a2`"));
}

#[test]
fn olm_v1_validates_the_installed_bundle_only_when_it_wins() {
    assert_eq!(v1(&Sketch::new("a1 ?X"), "a1", "").outcome, Outcome::Stuck);
    assert!(v1(&Sketch::new("a1 ?X, a2<a1"), "a1", "").reaches_head);
}

#[test]
fn olm_v1_takes_the_first_document_of_equal_rank() {
    let mut catalog = Sketch::new("a1, a3<a1, a2<a1");
    catalog.versions.insert("a3".into(), "2.0.0".into());
    assert_eq!(steps(&v1(&catalog, "a1", "")), "a3 replaces");
    assert_eq!(steps(&v1(&catalog, "a2", "")), "a3 the same version");
}

#[test]
fn olm_v1_passes_over_an_unknown_channel_and_reports_when_it_has_no_candidate() {
    let catalog = Sketch::new("a1, a2<a1");
    let within = |channels: &[&str]| {
        let change = |request: &mut PathRequest| {
            request.olm_v1 = true;
            request.channels = channels.iter().map(|&name| name.to_owned()).collect();
        };
        ask(&catalog, "a1", change).unwrap()
    };
    assert!(within(&["gone", "stable"]).reaches_head);
    let path = within(&["gone"]);
    assert!(cause(&path).contains("no bundles found"));
    assert_eq!(hints(&path)[1], "if no channel is set, it upgrades to `a2`");
    assert!(cause(&v1(&catalog, "0.5.0", "")).contains("no bundles found"));
}

#[test]
fn advice_for_olm_v1_leads_to_a_bundle_that_it_accepts() {
    let advice = |catalog, range| hints(&v1(&Sketch::new(catalog), "a1", range));
    assert_eq!(advice("a1 ?X, a2<a1 ?X, a3<a2 ?X", ""), [""; 0]);
    assert_eq!(advice("a1, a3 ?X", ""), [""; 0]);
    assert_eq!(
        advice("a1, a2<a1, a3<a2 ?X, a4<a3 ?X", ""),
        ["with the version range `<=2.0.0`, it goes to `a2`"]
    );
    assert_eq!(
        advice("a1, a2<a1, a3<a1 ?X, a4<a1 ?X", ""),
        ["with the version range `!=4.0.0, !=3.0.0`, it goes to `a2`"]
    );
    assert_eq!(
        advice("a1, a2<a1, a3<a1 ?X", "<2 || >=2"),
        ["with the version range `<2, !=3.0.0 || >=2, !=3.0.0`, it goes to `a2`"]
    );
    assert_eq!(
        advice("a1, a2<a1 ?X, a3<a2", ""),
        [
            "`upgradeConstraintPolicy: SelfCertified` ignores the upgrade graph, and goes \
             straight to `a3`"
        ]
    );
}

#[test]
fn an_unknown_name_gets_the_nearest() {
    let catalog = Sketch::new("etcd1, etcd2<etcd1");
    let error = |package: &str, channel: &str, from| {
        let change = |request: &mut PathRequest| {
            (request.package, request.channels) = (package.into(), vec![channel.into()])
        };
        ask(&catalog, from, change).unwrap_err().to_string()
    };
    assert!(error("ectd", "", "1").ends_with("did you mean `etcd`?"));
    assert!(error("etcd", "stabel", "1").contains("did you mean `stable`?"));
    assert!(error("etcd", "", "ectd1").ends_with("did you mean `etcd1`?"));
    assert!(error("etcd", "", "etcd-operator.v2.0.0").ends_with("did you mean `etcd2`?"));
}

#[test]
fn the_graph_marks_the_steps_that_paths_take() {
    let catalog =
        Sketch::new("a1<a0, a2<a1, a3<a2 skips=a2, a4<a3 deprecated, a5<a4 range=>=3.0.0");
    let graph = channel_graph(&catalog, "a", "", &Budget::default()).unwrap();
    for node in &graph.nodes {
        let path = ask(&catalog, &node.bundle, |_| {}).unwrap();
        assert_eq!(
            (node.reaches_head, node.next.as_ref()),
            (path.reaches_head, path.steps.first().map(|it| &it.bundle))
        );
        assert_eq!(
            (node.on_chain, node.deprecated),
            (node.bundle != "a2", node.bundle == "a4")
        );
    }
    let taken = graph
        .edges
        .iter()
        .filter(|edge| edge.taken)
        .map(|edge| format!("{}-{} {}", edge.from, edge.to, edge.via));
    assert_eq!(
        taken.collect::<Vec<_>>(),
        [
            "a4-a5 replaces",
            "a3-a5 skipRange",
            "a2-a3 replaces",
            "a0-a1 replaces"
        ]
    );
    assert_eq!((graph.nodes.len(), graph.edges.len()), (5, 8));
    assert!(
        channel_graph(&Sketch::new("a1, a2"), "a", "", &Budget::default())
            .unwrap()
            .problem
            .is_some()
    );
}
