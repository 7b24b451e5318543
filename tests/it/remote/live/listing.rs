//! What is asked of an API server, and what becomes of its refusals.

use serde_json::{Value, json};

use super::api_server::Cluster;
use super::kubelet::Kubelet;
use super::objects::{
    catalog_pod, catalog_source, etcd_catalog, etcd_server, object, operator, unreadable_copy,
};
use super::{notes, rows};
use crate::remote::fixtures::{SECRET, User};
use crate::remote::mock::{Mock, Reply};
use crate::support::{Folder, Outcome, package};

fn three_operators() -> Vec<Value> {
    let mut objects = vec![
        catalog_source("main", json!({})),
        catalog_pod("main-1", true),
    ];
    for namespace in ["a", "b", "c"] {
        objects.extend(operator(namespace, "etcd"));
        objects.push(unreadable_copy(namespace));
    }
    objects
}

/// Runs `status -o json` with the catalog given.
fn status(cluster: &Cluster, flags: &str) -> Outcome {
    let catalog = etcd_catalog();
    cluster.run(&format!("status {} -o json {flags}", catalog.arg()))
}

#[test]
fn objects_are_listed_in_pages_without_copied_csvs() {
    let cluster = Cluster::start(three_operators(), Kubelet::default());
    let outcome = status(&cluster, "-A").succeeds();
    let expected = ["a", "b", "c"].map(|namespace| format!("{namespace}/etcd etcd.v2.0.0"));
    assert_eq!(rows(&outcome), expected);
    assert_eq!(notes(&outcome, "left out"), [""; 0]);
    assert_eq!(cluster.api.count("GET", "/subscriptions?"), 2);
    for request in cluster.api.requests() {
        assert_eq!(request.method, "GET");
        let is_discovery = ["/version", "/apis"].contains(&&*request.path);
        assert!(
            is_discovery || request.path.contains("limit="),
            "{request:?}"
        );
    }
}

#[test]
fn the_context_gives_the_cluster_and_the_namespace() {
    let cluster = Cluster::start(three_operators(), Kubelet::default());
    let outcome = status(&cluster, "--context=test").succeeds();
    assert_eq!(
        notes(&outcome, "namespace `default` is shown; use -A").len(),
        1
    );

    let config = json!({
        "contexts": [{"name": "team", "context": {"cluster": "c", "namespace": "b"}}],
        "clusters": [{"name": "c", "cluster": {"server": format!("http://{}", cluster.address)}}],
    });
    cluster.user.home.write("other", config.to_string());
    let flags = "--kubeconfig=other --context=team";
    assert_eq!(rows(&status(&cluster, flags)), ["b/etcd etcd.v2.0.0"]);
    let named = status(&cluster, &format!("{flags} -n c"));
    assert_eq!(rows(&named), ["c/etcd etcd.v2.0.0"]);
    status(&cluster, "--kubeconfig=other --context=taem")
        .fails_with(&["other has no context `taem`; it has `team`"]);
    status(&cluster, "-n a/../b").fails_with(&["not the name of a namespace"]);
}

#[test]
fn a_remedy_names_the_context_that_was_read() {
    let mut objects = three_operators();
    let subscription = objects.iter_mut().find(|it| it["kind"] == "Subscription");
    subscription.unwrap()["spec"]["channel"] = "stabel".into();
    let cluster = Cluster::start(objects, Kubelet::default());
    let outcome = status(&cluster, "-n a --context=test").fails_with(&[]);
    assert!(
        outcome.stdout.contains("kubectl --context=test -n a"),
        "{outcome:?}"
    );
}

#[test]
fn a_forbidden_kind_is_named_once_and_is_not_taken_for_empty() {
    let cluster = Cluster::refusing(three_operators(), Kubelet::default(), |path| {
        (path.contains("/operatorgroups") || path.contains("/jobs")).then_some(403)
    });
    let outcome = status(&cluster, "-A").succeeds();
    assert_eq!(rows(&outcome).len(), 3);
    assert_eq!(
        notes(&outcome, "are not allowed to list"),
        ["you are not allowed to list `operatorgroups` and `jobs` across the cluster"]
    );
}

#[test]
fn a_user_of_one_namespace_gets_its_answer_and_no_empty_one_for_others() {
    let cluster = Cluster::refusing(three_operators(), Kubelet::default(), |path| {
        let is_allowed =
            path.contains("/namespaces/a/") || path.contains("catalogs/catalogsources");
        (!is_allowed).then_some(403)
    });
    let outcome = status(&cluster, "-n a").succeeds();
    assert_eq!(rows(&outcome), ["a/etcd etcd.v2.0.0"]);
    assert_eq!(notes(&outcome, "`jobs` in namespace `catalogs`").len(), 1);
    assert_eq!(notes(&outcome, "in other namespaces").len(), 1);
    for flags in ["-A", "-n b"] {
        status(&cluster, flags).fails_with(&["cannot answer without the Subscriptions", "with -n"]);
    }
}

#[test]
fn a_list_that_fails_and_an_object_that_is_faulty_leave_the_rest() {
    let mut objects = three_operators();
    let mut faulty = operator("d", "redis").remove(1);
    faulty["spec"]["version"] = "new".into();
    objects.insert(0, faulty);
    let cluster = Cluster::refusing(objects, Kubelet::default(), |path| {
        path.contains("/deployments").then_some(500)
    });
    let outcome = status(&cluster, "-A").succeeds();
    assert_eq!(rows(&outcome).len(), 3);
    assert_eq!(notes(&outcome, "listing `deployments`").len(), 1);
    assert_eq!(
        notes(&outcome, "`redis.v1.0.0`: its `spec.version`").len(),
        1
    );
}

#[test]
fn what_is_no_cluster_with_olm_is_an_error() {
    let without_olm = Cluster::start(Vec::new(), Kubelet::default());
    without_olm.run("status -A").fails_with(&["has no OLM"]);

    let expired = Cluster::refusing(three_operators(), Kubelet::default(), |_| Some(401));
    let outcome = expired
        .run("--debug status -A")
        .fails_with(&["refused the login"]);
    assert!(!outcome.stderr.contains(SECRET));

    let user = User::new();
    user.run(&["status"])
        .fails_with(&["there is no kubeconfig"]);
    user.run(&["status", "--context=prod"])
        .fails_with(&["no context `prod`"]);
    let portal = Mock::start(|_| Reply::new(200, "<html>"));
    let outcome = user.uses_cluster(portal.address).run(&["status"]);
    outcome.fails_with(&["not that of a Kubernetes API server"]);
}

#[test]
fn the_versions_come_from_the_cluster_unless_they_are_given() {
    let mut objects = three_operators();
    let mut version = object(
        "config.openshift.io/v1",
        "ClusterVersion",
        "version",
        json!({}),
    );
    version["status"] = json!({"desired": {"version": "4.16.3"}});
    objects.push(version);
    let limit = json!({"properties": [{"type": "olm.maxOpenShiftVersion", "value": "4.16"}]});
    objects.extend(
        operator("limited", "redis")
            .into_iter()
            .skip(1)
            .map(|mut object| {
                let annotation = json!({"operatorframework.io/properties": limit.to_string()});
                object["metadata"]["annotations"] = annotation;
                object
            }),
    );
    let cluster = Cluster::start(objects, Kubelet::default());
    let mut documents = package("etcd", "1.0.0; 2.0.0 replaces 1.0.0");
    documents[3]["properties"][1]["value"]["minKubeVersion"] = "1.30.0".into();
    let catalog = Folder::of(&documents);

    for command in ["status", "resolve --live"] {
        let line = format!("{command} {} -n a", catalog.arg());
        let too_old = cluster.run(&line);
        assert!(too_old.stdout.contains("1.29.4"), "{too_old:?}");
        let newer = cluster.run(&format!("{line} --kube-version 1.30"));
        assert!(!newer.succeeds().stdout.contains("minKubeVersion"));
    }
    let blocks_upgrade = |flags| status(&cluster, flags).stdout.contains("4.17");
    assert!(blocks_upgrade("-n limited"));
    assert!(!blocks_upgrade("-n limited --openshift-version 4.15"));
}

#[test]
fn resolve_reads_a_cluster_only_when_it_is_told_to() {
    let server = etcd_server();
    let cluster = Cluster::start(three_operators(), Kubelet::leading_to(server.address));
    let catalog = etcd_catalog();
    cluster
        .run(&format!("resolve {} --subscribe etcd", catalog.arg()))
        .succeeds();
    assert!(cluster.api.requests().is_empty());

    let answer = cluster.run("resolve --live -n a -o json").succeeds().json();
    assert_eq!(answer["install"][0]["bundle"], "etcd.v2.0.0");
    assert_eq!(cluster.api.count("GET", "installplans"), 0);
}

#[test]
fn resolve_gives_no_answer_from_part_of_a_namespace() {
    let without_csvs = Cluster::refusing(three_operators(), Kubelet::default(), |path| {
        path.contains("/clusterserviceversions").then_some(403)
    });
    let outcome = without_csvs.run("resolve --live -n a");
    outcome.fails_with(&["cannot answer without the ClusterServiceVersions"]);

    let without_catalog = Cluster::start(three_operators(), Kubelet::default());
    let outcome = without_catalog.run("resolve --live -n a");
    outcome.fails_with(&["`catalogs/main` was not read", "--catalog"]);
}

#[test]
fn under_the_name_of_a_plugin_the_help_shows_kubectl() {
    let help = Outcome::of(&mut User::new().upstream("bin/kubectl-opshelf status --help"));
    assert!(
        help.succeeds()
            .stdout
            .contains("Usage: kubectl opshelf status")
    );
}

#[test]
fn filter_and_images_read_a_live_cluster() {
    let cluster = Cluster::start(three_operators(), Kubelet::default());
    let catalog = etcd_catalog();
    let result = Folder::new();
    let filter = format!("filter {} -n b --to {}", catalog.arg(), result.arg());
    assert_eq!(
        cluster.run(&filter).succeeds().stdout,
        "etcd: 2 bundles in `stable`\n  \
         Subscription b/etcd runs `etcd.v1.0.0`; kept up to `etcd.v2.0.0`\n"
    );
    let images = cluster.run(&format!("images {} -A", result.arg()));
    assert_eq!(
        images.succeeds().stdout,
        "registry.example.com/etcd:v2.0.0\n"
    );
}
