//! The dimensions of what the resolver has to choose and to explain.

use std::path::Path;

use serde_json::{Value, json};

use super::dimension::Dimension;
use super::documents::{
    catalog_source, operator_group, package, provides_api, requires_api, requires_package,
    write_json,
};
use crate::status::object;

const ANY_VERSION: &str = ">=1.0.0";
const OLD_VERSIONS: &str = "<1.5.0";
const NEW_VERSIONS: &str = ">=1.5.0";
const RESOLVES: &[&str] = &["resolve ./catalog --state ./state.json --all-rounds"];
const FAILS: &[&str] = &["! resolve ./catalog --state ./state.json"];

pub const DIMENSIONS: &[Dimension] = &[
    Dimension {
        name: "Subscriptions that a shared dependency holds back",
        size: 50,
        write: |folder, size| sharing(folder, size, |_| ">=2.0.0"),
        commands: &[RESOLVES],
    },
    Dimension {
        name: "Subscriptions that disagree on a shared dependency",
        size: 50,
        write: |folder, size| {
            sharing(folder, size, |number| {
                [OLD_VERSIONS, NEW_VERSIONS][number % 2]
            })
        },
        commands: &[RESOLVES],
    },
    Dimension {
        name: "Subscriptions whose heads reach a pinned dependency through packages of their own",
        // With the one that pins, ten times this stays within the limit on Subscriptions.
        size: 49,
        write: pinned_behind_own_packages,
        commands: &[RESOLVES],
    },
    Dimension {
        name: "releases of a dependency, of which two operators need different halves",
        size: 120,
        write: |folder, size| {
            let older_half = format!("<=1.{}.0", size / 2);
            let newer_half = format!(">1.{}.0", size / 2);
            ranges_of_long_channel(folder, size, &older_half, &newer_half);
        },
        commands: &[FAILS],
    },
    Dimension {
        name: "releases of a dependency, of which one operator excludes the newer half",
        size: 120,
        write: |folder, size| {
            let older_half = format!("<=1.{}.0", size / 2);
            ranges_of_long_channel(folder, size, ANY_VERSION, &older_half);
        },
        commands: &[RESOLVES],
    },
    Dimension {
        name: "releases that each pin a version of a dependency, of which half are excluded",
        size: 120,
        write: releases_in_lockstep,
        commands: &[RESOLVES],
    },
    Dimension {
        name: "packages in a chain of requirements",
        size: 200,
        write: |folder, size| {
            let last = package(&name(size + 1), 3, |_| Vec::new());
            write_inputs(folder, [chain(size), last].concat(), [1]);
        },
        commands: &[RESOLVES],
    },
    Dimension {
        name: "packages in a chain that ends at a missing one",
        size: 200,
        write: |folder, size| write_inputs(folder, chain(size), [1]),
        commands: &[FAILS],
    },
    Dimension {
        name: "packages with other requirements in a chain that ends at a missing one",
        size: 200,
        write: failing_chain_with_other_requirements,
        commands: &[FAILS],
    },
    Dimension {
        name: "packages in a chain whose end clashes with another Subscription",
        size: 200,
        write: |folder, size| write_inputs(folder, clashing_chain(size), [1, size + 2]),
        commands: &[FAILS],
    },
    Dimension {
        name: "packages in a failing chain, beside two heads that disagree",
        size: 200,
        write: failing_chain_beside_disagreement,
        commands: &[FAILS],
    },
    Dimension {
        name: "packages in a chain that holds one package back",
        size: 200,
        write: |folder, size| {
            let held_back = head_needing(&name(0), &name(1), ANY_VERSION);
            write_inputs(folder, [chain(size), held_back].concat(), [0]);
        },
        commands: &[RESOLVES],
    },
    Dimension {
        name: "packages that one bundle requires",
        size: 200,
        write: fan,
        commands: &[RESOLVES],
    },
    Dimension {
        name: "providers of an API that each require a missing package",
        size: 200,
        write: failing_providers,
        commands: &[FAILS],
    },
];

fn name(number: usize) -> String {
    format!("p{number}")
}

/// Every release needs the package `shared`. `range_of_head` takes the number of a package.
fn sharing(folder: &Path, size: usize, range_of_head: fn(usize) -> &'static str) {
    const RELEASES: usize = 10;
    let mut documents = package("shared", RELEASES, |_| Vec::new());
    for number in 1..=size {
        documents.extend(package(&name(number), RELEASES, |release| {
            let range = match release {
                RELEASES => range_of_head(number),
                _ => ANY_VERSION,
            };
            vec![requires_package("shared", range)]
        }));
    }
    write_inputs(folder, documents, 1..=size);
}

/// The last Subscription pins `shared` to old releases, and the heads of the others need a new one.
fn pinned_behind_own_packages(folder: &Path, size: usize) {
    let mut documents = package("shared", 10, |_| Vec::new());
    for number in 1..=size {
        let own = format!("helper{number}");
        documents.extend(head_needing(&name(number), &own, ANY_VERSION));
        documents.extend(needing_shared(&own, NEW_VERSIONS));
    }
    documents.extend(needing_shared(&name(size + 1), OLD_VERSIONS));
    write_inputs(folder, documents, 1..=size + 1);
}

fn needing_shared(name: &str, range: &str) -> Vec<Value> {
    package(name, 3, |_| vec![requires_package("shared", range)])
}

/// Makes a package of which only the head has a requirement.
fn head_needing(name: &str, required: &str, range: &str) -> Vec<Value> {
    package(name, 3, |release| match release {
        3 => vec![requires_package(required, range)],
        _ => Vec::new(),
    })
}

fn ranges_of_long_channel(folder: &Path, size: usize, first_range: &str, second_range: &str) {
    let mut documents = package("shared", size, |_| Vec::new());
    documents.extend(needing_shared(&name(1), first_range));
    documents.extend(needing_shared(&name(2), second_range));
    write_inputs(folder, documents, [1, 2]);
}

fn releases_in_lockstep(folder: &Path, size: usize) {
    let mut documents = package("shared", size, |_| Vec::new());
    documents.extend(package(&name(1), size, |release| {
        vec![requires_package("shared", &format!("1.{release}.0"))]
    }));
    documents.extend(needing_shared(&name(2), &format!("<=1.{}.0", size / 2)));
    write_inputs(folder, documents, [1, 2]);
}

/// Makes packages that each require the next. What the last requires is not among them.
fn chain(size: usize) -> Vec<Value> {
    let link = |number| {
        let next = name(number + 1);
        package(&name(number), 3, |_| {
            vec![requires_package(&next, ANY_VERSION)]
        })
    };
    (1..=size).flat_map(link).collect()
}

fn failing_chain_with_other_requirements(folder: &Path, size: usize) {
    let mut documents = package("shared", 3, |_| Vec::new());
    for number in 1..=size {
        let own = format!("helper{number}");
        let required = ["shared", &name(number + 1), &own];
        documents.extend(package(&name(number), 3, |_| {
            Vec::from(required.map(|it| requires_package(it, ANY_VERSION)))
        }));
        documents.extend(package(&own, 3, |_| Vec::new()));
    }
    write_inputs(folder, documents, [1]);
}

/// The end of the chain needs old releases of `shared`, and package `size + 2` needs new ones.
fn clashing_chain(size: usize) -> Vec<Value> {
    let mut documents = chain(size);
    documents.extend(needing_shared(&name(size + 1), OLD_VERSIONS));
    documents.extend(needing_shared(&name(size + 2), NEW_VERSIONS));
    documents.extend(package("shared", 10, |_| Vec::new()));
    documents
}

/// The two heads disagree on `disputed`, which has no part in the failure.
fn failing_chain_beside_disagreement(folder: &Path, size: usize) {
    let first = size + 3;
    let second = size + 4;
    let mut documents = clashing_chain(size);
    documents.extend(package("disputed", 10, |_| Vec::new()));
    documents.extend(package(&name(first), 3, |release| {
        let range = if release == 3 {
            OLD_VERSIONS
        } else {
            ANY_VERSION
        };
        vec![
            requires_package("disputed", range),
            requires_package("shared", ANY_VERSION),
        ]
    }));
    documents.extend(head_needing(&name(second), "disputed", NEW_VERSIONS));
    write_inputs(folder, documents, [1, size + 2, first, second]);
}

fn fan(folder: &Path, size: usize) {
    let others: Vec<String> = (2..=size + 1).map(name).collect();
    let mut documents = package(&name(1), 3, |_| {
        let required = others.iter();
        required
            .map(|other| requires_package(other, ANY_VERSION))
            .collect()
    });
    for other in &others {
        documents.extend(package(other, 3, |_| Vec::new()));
    }
    write_inputs(folder, documents, [1]);
}

fn failing_providers(folder: &Path, size: usize) {
    let mut documents = package(&name(1), 3, |_| vec![requires_api("Widget")]);
    for number in 2..=size + 1 {
        let missing = requires_package(&format!("missing{number}"), ANY_VERSION);
        documents.extend(package(&name(number), 3, |_| {
            vec![provides_api("Widget"), missing.clone()]
        }));
    }
    write_inputs(folder, documents, [1]);
}

/// Writes the catalog, and a namespace with new Subscriptions to the packages of these numbers.
fn write_inputs(folder: &Path, documents: Vec<Value>, subscribed: impl IntoIterator<Item = usize>) {
    write_json(&folder.join("catalog/catalog.json"), documents);
    let mut state = vec![catalog_source(), operator_group("operators")];
    for name in subscribed.into_iter().map(name) {
        let spec = json!({"name": name, "source": "main", "sourceNamespace": "olm"});
        state.push(object("Subscription", "operators", &name, spec, json!({})));
    }
    write_json(&folder.join("state.json"), state);
}
