use serde_json::json;

use super::*;
use crate::plan::channel_graph;
use crate::plan::testing::Sketch;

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
        (request.olm_v1, request.version_range) = (true, range.into())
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
            .contains("does not stay at the head")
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
            "what follows `a1`, `a2`, which",
        ),
        ("a1, beta:a2", "a2", "`a2` is newer than `a1`"),
        (
            "a1 range=1.0.0, a2<a1, a3<a2 skips=a2",
            "a1",
            "holds its own version",
        ),
        ("a1, a2", "a1", "it has 2 heads"),
        (
            "a1 range=2.0.0, a2<a1, a3<a2 skips=a9 deprecated",
            "a1",
            "goes round for ever",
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
        "other channels lead to that head: follow `z` to `a5`, then `stable` to `a6`"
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
            .ends_with("it can upgrade in `beta`")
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
    catalog.discouraged.push("a2".into());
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

#[test]
fn the_limits_of_a_bundle_are_held_against_the_cluster() {
    let notes = |least: &str, most: serde_json::Value, kube, openshift| {
        let mut catalog = Sketch::new("a1, a2<a1").with("a2", "olm.maxOpenShiftVersion", most);
        catalog.manifests.insert(
            "a2".into(),
            vec![json!({"kind": "ClusterServiceVersion", "spec": {"minKubeVersion": least}})],
        );
        let path = ask(&catalog, "a1", |request| {
            request.cluster = Cluster::new(kube, openshift, Vec::new()).unwrap()
        });
        let notes = path.unwrap().steps.remove(0).notes;
        notes.iter().map(ToString::to_string).collect::<String>()
    };
    assert_eq!(notes("v1.30.0", json!(4.19), "v1.30.0-eks-1", "4.18.7"), "");
    assert_eq!(notes("", json!("4.23"), "1.30", "4.22"), "");
    assert_eq!(notes("9.0.0", json!("1.0"), "", ""), "");
    assert!(notes("1.31.0", json!(""), "1.30.5", "").contains("above the cluster's 1.30.5"));
    assert!(notes("1.20", json!(""), "1.30.5", "").contains("not a full x.y.z"));
    assert!(notes("", json!("4.18"), "", "4.18").ends_with("upgrade to 4.19"));
    assert!(notes("", json!("5.0"), "", "4.23").ends_with("upgrade to 5.1"));
    assert!(notes("", json!("4.20.1"), "", "4.18").contains("not a major.minor"));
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
