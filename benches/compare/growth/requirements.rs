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
        write: |folder, size| sharing(folder, size, |number| ["<1.5.0", ">=1.5.0"][number % 2]),
        commands: &[RESOLVES],
    },
    Dimension {
        name: "packages in a chain of requirements",
        size: 200,
        write: |folder, size| {
            let last = package(&name(size + 1), 3, |_| Vec::new());
            write_inputs(folder, [chain(size), last].concat(), 1);
        },
        commands: &[RESOLVES],
    },
    Dimension {
        name: "packages in a chain that ends at a missing one",
        size: 200,
        write: |folder, size| write_inputs(folder, chain(size), 1),
        commands: &[FAILS],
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
    write_inputs(folder, documents, size);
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
    write_inputs(folder, documents, 1);
}

fn failing_providers(folder: &Path, size: usize) {
    let mut documents = package(&name(1), 3, |_| vec![requires_api("Widget")]);
    for number in 2..=size + 1 {
        let missing = requires_package(&format!("missing{number}"), ANY_VERSION);
        documents.extend(package(&name(number), 3, |_| {
            vec![provides_api("Widget"), missing.clone()]
        }));
    }
    write_inputs(folder, documents, 1);
}

/// Writes the catalog, and a namespace with new Subscriptions to its first packages.
fn write_inputs(folder: &Path, documents: Vec<Value>, subscription_count: usize) {
    write_json(&folder.join("catalog/catalog.json"), documents);
    let mut state = vec![catalog_source(), operator_group("operators")];
    for name in (1..=subscription_count).map(name) {
        let spec = json!({"name": name, "source": "main", "sourceNamespace": "olm"});
        state.push(object("Subscription", "operators", &name, spec, json!({})));
    }
    write_json(&folder.join("state.json"), state);
}
