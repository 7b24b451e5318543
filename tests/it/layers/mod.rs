//! Checks that the code under `src/` keeps to the architecture in `docs/architecture.md`.

mod imports;

use std::collections::{BTreeMap, BTreeSet};

use imports::Library;

/// A module may import only from the modules before it.
const LAYERS: [&str; 15] = [
    "model", "check", "format", "plan", "curate", "staging", "oci", "cluster", "wire", "store",
    "source", "load", "publish", "server", "cli",
];

/// These modules compute on values, so they can be tested with no file, socket or database.
const CORE_LAYERS: [&str; 5] = ["model", "check", "format", "plan", "curate"];

/// The core uses no path that starts with one of these, so `tokio_util` is ruled out too.
const IO_PREFIXES: [&str; 8] = [
    "tokio",
    "tonic",
    "rusqlite",
    "clap",
    "std::fs",
    "std::net",
    "std::env",
    "std::process",
];

/// Each file maps to the files whose items it uses.
type ImportGraph<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

#[test]
fn the_architecture_page_lists_the_layers_in_order() {
    let page = include_str!("../../../docs/architecture.md");
    let section = page
        .split("\n## ")
        .find(|section| section.starts_with("Modules"))
        .expect("the page has a section called Modules");
    let listed: Vec<&str> = section
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split('`').next())
        .collect();
    assert_eq!(listed, LAYERS);
}

#[test]
fn every_module_is_a_layer() {
    let library = Library::parse();
    let modules: BTreeSet<&str> = library
        .modules()
        .filter(|module| !module.is_test)
        .filter_map(|module| module.layer())
        .collect();
    assert_eq!(modules, BTreeSet::from(LAYERS));
}

#[test]
fn a_module_imports_only_from_those_before_it() {
    let library = Library::parse();
    let mut violations = BTreeSet::new();
    for module in library.modules() {
        let Some(own_rank) = module.layer().and_then(rank) else {
            continue;
        };
        for path in module.written_paths() {
            if let [root, layer, ..] = path.as_slice()
                && root == "crate"
                && rank(layer).is_some_and(|rank| rank > own_rank)
            {
                violations.insert(format!("{} uses {}", module.file, path.join("::")));
            }
        }
    }
    assert_none(&violations);
}

#[test]
fn the_core_does_no_io() {
    let library = Library::parse();
    let mut violations = BTreeSet::new();
    for module in library.modules() {
        let is_core = module
            .layer()
            .is_some_and(|layer| CORE_LAYERS.contains(&layer));
        if !is_core || module.is_test {
            continue;
        }
        for path in module.written_paths() {
            let path = path.join("::");
            if IO_PREFIXES.iter().any(|prefix| path.starts_with(prefix)) {
                violations.insert(format!("{} uses {path}", module.file));
            }
        }
    }
    assert_none(&violations);
}

/// To break a circle, move what the files share to a file that imports none of them.
#[test]
fn no_files_import_each_other_in_a_circle() {
    let library = Library::parse();
    let mut graph = ImportGraph::new();
    for module in library.modules().filter(|module| !module.is_test) {
        let imported = graph.entry(&module.file).or_default();
        imported.extend(library.files_used_by(module));
    }

    let mut violations = BTreeSet::new();
    for (file, imported) in &graph {
        for other in imported {
            if leads_to(&graph, other, file) {
                violations.insert(format!("{file} imports {other}, which leads back to it"));
            }
        }
    }
    assert_none(&violations);
}

fn rank(layer: &str) -> Option<usize> {
    LAYERS.iter().position(|known| *known == layer)
}

fn leads_to(graph: &ImportGraph<'_>, start: &str, goal: &str) -> bool {
    let mut visited = BTreeSet::new();
    let mut pending = vec![start];
    while let Some(file) = pending.pop() {
        if visited.insert(file) {
            pending.extend(graph.get(file).into_iter().flatten());
        }
    }
    visited.contains(goal)
}

#[track_caller]
fn assert_none(violations: &BTreeSet<String>) {
    assert!(violations.is_empty(), "{violations:#?}");
}
