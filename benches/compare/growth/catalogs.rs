//! The dimensions of a catalog's content, and of the cluster that uses it.
//!
//! Each catalog has a package `p1` with three releases or more, of which a cluster runs the first.

use std::path::Path;

use serde_json::{Value, json};

use super::dimension::Dimension;
use super::documents::{
    bundle_name, catalog_source, channel, installed, operator_group, package, provides_api,
    requires_api, requires_package, write_json, write_text,
};

const READING: &[&str] = &[
    "serve ./catalog",
    "validate ./catalog",
    "render ./catalog",
    "list ./catalog",
    "search ./catalog p1",
    "diff ./catalog ./catalog",
    "images ./catalog --mirror mirror.example.com",
    "push ./catalog --to oci:./out:v1",
];
const OF_ONE_PACKAGE: &[&str] = &[
    "list ./catalog p1",
    "graph ./catalog p1 -o svg",
    "path ./catalog p1 --from 1.1.0",
    "filter ./catalog --from p1@1.1.0 --to ./out",
];
const EDITING: &[&str] = &[
    "add p1.v1.1.0 --to ./catalog --channel fast --dry-run",
    "remove p1.v1.2.0 --from ./catalog --force --dry-run",
    "deprecate p1 --message old --in ./catalog --dry-run",
];
const OF_A_CLUSTER: &[&str] = &[
    "status ./catalog -A --state ./state.json",
    "plan --state ./state.json --release 4.16=./catalog --release 4.17=./catalog",
    "filter ./catalog --state ./state.json --to ./out",
];
const RESOLVE: &[&str] = &["resolve ./catalog --state ./state.json --all-rounds"];
const FILTER: &[&str] = &["filter ./catalog --keep p1 --to ./out"];
const FILTER_ALL: &[&str] = &["filter ./catalog --imageset ./imageset.yaml --to ./out"];
const FILTER_DEPENDENTS: &[&str] = &["filter ./catalog --imageset ./dependents.yaml --to ./out"];

pub const DIMENSIONS: &[Dimension] = &[
    Dimension {
        name: "packages",
        size: 300,
        write: many_packages,
        commands: &[READING, EDITING, FILTER_ALL],
    },
    Dimension {
        name: "entries in a channel",
        size: 1000,
        write: |folder, size| write_inputs(folder, plain_package("p1", size)),
        commands: &[
            READING,
            OF_ONE_PACKAGE,
            EDITING,
            OF_A_CLUSTER,
            RESOLVE,
            FILTER,
        ],
    },
    Dimension {
        name: "channels",
        size: 500,
        write: many_channels,
        commands: &[
            READING,
            OF_ONE_PACKAGE,
            EDITING,
            OF_A_CLUSTER,
            RESOLVE,
            FILTER,
        ],
    },
    Dimension {
        name: "releases that each require another release of one package",
        size: 500,
        write: releases_in_step,
        commands: &[&["validate ./catalog"], FILTER, FILTER_ALL],
    },
    Dimension {
        name: "releases that each require a package of their own",
        size: 300,
        write: releases_with_own_providers,
        commands: &[&["validate ./catalog"], FILTER, FILTER_ALL],
    },
    Dimension {
        name: "releases that each require a newer minimum of one package",
        size: 500,
        write: releases_with_rising_minimum,
        commands: &[FILTER, FILTER_ALL],
    },
    Dimension {
        name: "packages that each require another release of one package",
        size: 300,
        write: packages_with_own_pins,
        commands: &[FILTER_ALL, FILTER_DEPENDENTS],
    },
    Dimension {
        name: "releases that each require a missing package",
        size: 500,
        write: releases_with_missing_packages,
        commands: &[FILTER],
    },
    Dimension {
        name: "deprecated bundles",
        size: 1000,
        write: many_deprecations,
        commands: &[
            &["validate ./catalog", "list ./catalog p1"],
            EDITING,
            FILTER,
        ],
    },
    Dimension {
        name: "APIs and related images of a bundle",
        size: 2000,
        write: large_bundles,
        commands: &[READING, FILTER],
    },
    Dimension {
        name: "namespaces with an operator each",
        size: 200,
        write: many_namespaces,
        commands: &[OF_A_CLUSTER, &["images ./catalog --state ./state.json"]],
    },
];

/// Writes a catalog, a cluster that runs `p1`, and a configuration that selects everything.
fn write_inputs(folder: &Path, documents: impl IntoIterator<Item = Value>) {
    write_json(&folder.join("catalog/catalog.json"), documents);
    write_cluster(folder, 1);
    write_image_set(&folder.join("imageset.yaml"), &[]);
}

/// Writes a configuration that selects these packages, or every package if none is named.
fn write_image_set(file: &Path, packages: &[String]) {
    let packages: Vec<Value> = packages.iter().map(|name| json!({"name": name})).collect();
    let catalog = "registry.example.com/catalog:v1";
    let operators = json!([{"catalog": catalog, "full": true, "packages": packages}]);
    let image_set = json!({"kind": "ImageSetConfiguration", "mirror": {"operators": operators}});
    write_text(file, &image_set.to_string());
}

fn write_cluster(folder: &Path, namespaces: usize) {
    let mut objects = vec![catalog_source()];
    for number in 1..=namespaces {
        let namespace = format!("team-{number}");
        objects.push(operator_group(&namespace));
        objects.extend(installed(&namespace, &format!("p{number}"), 1));
    }
    write_json(&folder.join("state.json"), objects);
}

fn plain_package(name: &str, releases: usize) -> Vec<Value> {
    package(name, releases, |_| Vec::new())
}

fn many_packages(folder: &Path, size: usize) {
    let documents = (1..=size).flat_map(|number| plain_package(&format!("p{number}"), 3));
    write_inputs(folder, documents);
}

fn many_namespaces(folder: &Path, size: usize) {
    many_packages(folder, size);
    write_cluster(folder, size);
}

fn many_channels(folder: &Path, size: usize) {
    let mut documents = plain_package("p1", 3);
    documents.extend((1..=size).map(|number| channel("p1", &format!("c{number}"), 1..=3)));
    write_inputs(folder, documents);
}

fn releases_in_step(folder: &Path, size: usize) {
    let mut documents = package("p1", size, |release| {
        vec![requires_package("p2", &format!("1.{release}.0"))]
    });
    documents.extend(plain_package("p2", size));
    write_inputs(folder, documents);
}

fn releases_with_rising_minimum(folder: &Path, size: usize) {
    let mut documents = package("p1", size, |release| {
        vec![requires_package("p2", &format!(">=1.{release}.0"))]
    });
    documents.extend(plain_package("p2", size));
    write_inputs(folder, documents);
}

fn packages_with_own_pins(folder: &Path, size: usize) {
    let dependents: Vec<String> = (1..=size).map(|number| format!("p{number}")).collect();
    let mut documents = plain_package("shared", size);
    for (name, release) in dependents.iter().zip(1..) {
        let pin = requires_package("shared", &format!("1.{release}.0"));
        documents.extend(package(name, 3, |_| vec![pin.clone()]));
    }
    write_inputs(folder, documents);
    write_image_set(&folder.join("dependents.yaml"), &dependents);
}

fn releases_with_missing_packages(folder: &Path, size: usize) {
    let documents = package("p1", size, |release| {
        vec![requires_package(&format!("missing-{release}"), ">=1.0.0")]
    });
    write_inputs(folder, documents);
}

fn releases_with_own_providers(folder: &Path, size: usize) {
    let kind = |release| format!("Kind{release}");
    let mut documents = package("p1", size, |release| vec![requires_api(&kind(release))]);
    for release in 1..=size {
        let name = format!("provider-{release}");
        documents.extend(package(&name, 1, |_| vec![provides_api(&kind(release))]));
    }
    write_inputs(folder, documents);
}

fn many_deprecations(folder: &Path, size: usize) {
    let notice = |release| {
        let reference = json!({"schema": "olm.bundle", "name": bundle_name("p1", release)});
        json!({"reference": reference, "message": "It is old"})
    };
    let notices: Vec<Value> = (1..=size).map(notice).collect();
    let mut documents = plain_package("p1", size);
    documents.push(json!({"schema": "olm.deprecations", "package": "p1", "entries": notices}));
    write_inputs(folder, documents);
}

fn large_bundles(folder: &Path, size: usize) {
    let api = |number| provides_api(&format!("Kind{number}"));
    let image = |number| json!({"image": format!("registry.example.com/operand:v{number}")});
    let mut documents = package("p1", 3, |_| (1..=size).map(api).collect());
    for bundle in documents
        .iter_mut()
        .filter(|it| it["schema"] == "olm.bundle")
    {
        bundle["relatedImages"] = (1..=size).map(image).collect();
    }
    write_inputs(folder, documents);
}
