//! On published catalogs, in the folder that `DATA` names.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use super::{column, files, filter};
use crate::support::{Folder, Outcome, run};

pub fn data(name: &str) -> String {
    format!(
        "{}/{name}",
        std::env::var("DATA").expect("DATA names the folder of the catalogs")
    )
}

#[test]
#[ignore = "needs the community catalogs"]
fn three_packages_are_kept_by_one_command_and_install() {
    let keeps = [
        "infinispan@>=2.4.10",
        "project-quay@>=3.16.0",
        "rabbitmq-messaging-topology-operator@>=1.17.0",
    ];
    let (outcome, result) = filter(
        &data("community-v4.21"),
        &keeps.map(|keep| ["--keep", keep]).concat(),
    );
    assert!(
        outcome
            .succeeds()
            .stdout
            .contains("added `rabbitmq-cluster-operator.")
    );
    let packages = [
        "infinispan",
        "project-quay",
        "rabbitmq-cluster-operator",
        "rabbitmq-messaging-topology-operator",
    ];
    assert_eq!(result.names(), packages);

    let report = run(&["validate", result.arg(), "-o", "json"])
        .succeeds()
        .json();
    assert!(
        column(&report["findings"], "code")
            .iter()
            .all(|code| !code.starts_with("opm-")),
        "{report}"
    );
    let subscriptions = keeps
        .map(|keep| ["--subscribe", keep.split('@').next().unwrap()])
        .concat();
    let plan = run(&[&["resolve", result.arg(), "-o", "json"], &subscriptions[..]].concat())
        .succeeds()
        .json();
    assert_eq!(
        BTreeSet::from_iter(column(&plan["install"], "package")),
        BTreeSet::from(packages)
    );
}

#[test]
#[ignore = "needs the community catalogs"]
fn withdrawn_heads_and_a_cut_chain_are_found_stranded() {
    let stranded = |old, new| {
        let outcome = run(&["diff", &data(old), &data(new), "-o", "json"]);
        assert_eq!(outcome.code, Some(1));
        BTreeSet::from_iter(
            column(&outcome.json()["stranded"], "bundle")
                .into_iter()
                .map(str::to_owned),
        )
    };
    let withdrawn = [
        "apicurio-registry-3.v3.3.1",
        "konflux-operator.v0.2.2-rc.10",
    ];
    assert_eq!(
        Vec::from_iter(stranded("community-v4.21", "community-v4.22")),
        withdrawn
    );
    let cut = stranded("community-v4.16", "community-v4.21");
    assert_eq!(
        (
            cut.len(),
            cut.iter()
                .filter(|bundle| bundle.starts_with("trident-operator."))
                .count()
        ),
        (13, 10)
    );
}

#[test]
#[ignore = "needs the community catalogs, and Graphviz"]
fn sailoperator_folds_into_a_graph_that_graphviz_draws() {
    let graph = |format| {
        run(&[
            "graph",
            &data("community-v4.21/sailoperator"),
            "sailoperator",
            "--channel",
            "stable",
            "-o",
            format,
        ])
        .succeeds()
    };
    let unfolded = &graph("json").json()["channels"][0];
    let [nodes, edges] = ["nodes", "edges"].map(|key| unfolded[key].as_array().unwrap().len());
    let place = Folder::new();
    place.write("graph.dot", graph("dot").stdout);
    let laid_out = Outcome::of(
        Command::new("dot")
            .arg("-Tplain")
            .arg(place.join("graph.dot")),
    )
    .succeeds();
    let drawn = laid_out
        .stdout
        .lines()
        .filter(|line| line.starts_with("edge "))
        .count();
    assert!(
        (nodes - 1..=2 * nodes).contains(&drawn) && edges > 4 * drawn,
        "{nodes} {edges} {drawn}"
    );
    assert_eq!(laid_out.stderr, "");
}

#[test]
#[ignore = "needs the community bundles and catalogs, and patch"]
fn real_bundles_are_added_one_by_one_as_their_dry_runs_say() {
    let added = Folder::new();
    let patched = Folder::new();
    let neighbour = fs::read(data("community-v4.21/ecr-secret-operator/catalog.yaml")).unwrap();
    for place in [&added, &patched] {
        place.write("catalog/neighbour/catalog.yaml", &neighbour);
    }
    let etcd = [
        "0.6.1",
        "0.9.0",
        "0.9.2",
        "0.9.2-clusterwide",
        "0.9.4",
        "0.9.4-clusterwide",
    ]
    .map(|name| format!("etcd/{name}"));
    let unordered =
        ["0.3.0", "0.10.0", "0.5.0"].map(|version| format!("node-healthcheck-operator/{version}"));
    for bundle in etcd
        .iter()
        .chain(&unordered)
        .map(|name| data(&format!("bundles/{name}")))
    {
        let add = |args: &[&str]| {
            let mut command = crate::support::opshelf(&["add", &bundle, "--to", "catalog"]);
            command
                .args(["--image-template", "registry.example.com/{{.Name}}"])
                .args(args);
            Outcome::of(command.current_dir(added.path())).succeeds()
        };
        patched.write("change.patch", add(&["--dry-run"]).stdout);
        let mut patch = Command::new("patch");
        let applied = Outcome::of(
            patch
                .args(["-p0", "--fuzz=0", "-i", "change.patch"])
                .current_dir(patched.path()),
        );
        assert!(!applied.succeeds().stdout.contains("offset"));
        add(&[]);
        assert!(add(&[]).stderr.contains("nothing to change"), "{bundle}");
        let contents = |place: &Folder| Vec::from_iter(files(&place.join("catalog")).into_values());
        assert!(contents(&added) == contents(&patched), "{bundle}");
    }
    run(&["validate", added.join("catalog").to_str().unwrap()]).succeeds();
    assert_eq!(
        fs::read(added.join("catalog/neighbour/catalog.yaml")).unwrap(),
        neighbour
    );
}

#[test]
#[ignore = "needs the community catalogs"]
fn each_release_below_a_head_is_withdrawn_and_nobody_is_stranded() {
    for package in ["kube-green", "apicurio-registry-3"] {
        let original = format!("{}/{package}", data("community-v4.20"));
        let listing = run(&["list", &original, package, "-o", "json"]).json();
        let channels = listing["channels"].as_array().unwrap();
        let bundles: BTreeSet<&str> = channels
            .iter()
            .flat_map(|channel| column(&channel["entries"], "bundle"))
            .collect();
        let heads: Vec<_> = channels
            .iter()
            .map(|channel| &channel["heads"][0])
            .collect();
        assert!(bundles.len() > heads.len());
        for bundle in bundles {
            let copy = Folder::new();
            let text = fs::read(format!("{original}/catalog.yaml")).unwrap();
            copy.write("catalog.yaml", text);
            let outcome = run(&["remove", bundle, "--from", copy.arg()]);
            if heads.iter().any(|head| **head == bundle) {
                outcome.fails_with(&["error: "]);
            } else {
                outcome.succeeds();
                run(&["diff", &original, copy.arg()]).succeeds();
            }
        }
    }
}
