//! The dimensions of a catalog's files.

use std::path::Path;

use super::dimension::Dimension;
use super::documents::{package, write_json, write_text};

const LOADING: &[&str] = &["serve ./catalog", "validate ./catalog"];
const EDITING: &[&str] = &["deprecate p1 --message old --in ./catalog --dry-run"];

pub const DIMENSIONS: &[Dimension] = &[
    Dimension {
        name: "files",
        size: 500,
        write: many_files,
        commands: &[LOADING, EDITING],
    },
    Dimension {
        name: "files, and as many lines of `.indexignore`",
        size: 1000,
        write: many_ignored_files,
        commands: &[LOADING],
    },
    Dimension {
        name: "forgiven slips in each YAML document",
        size: 90,
        write: many_slips,
        commands: &[LOADING],
    },
];

fn write_package(folder: &Path, name: &str) {
    let file = folder.join(format!("catalog/{name}/catalog.json"));
    write_json(&file, package(name, 1, |_| Vec::new()));
}

fn many_files(folder: &Path, size: usize) {
    for number in 1..=size {
        write_package(folder, &format!("p{number}"));
    }
}

/// Ignores the files by name, by path, by their start and by their end, in turn.
fn many_ignored_files(folder: &Path, size: usize) {
    write_package(folder, "p1");
    let mut rules = String::new();
    for number in 0..size {
        let name = format!("note-{number}.{number}");
        write_text(&folder.join("catalog/notes").join(&name), "not a catalog");
        rules += &match number % 4 {
            0 => format!("{name}\n"),
            1 => format!("/notes/{name}\n"),
            2 => format!("note-{number}.*\n"),
            _ => format!("*.{number}\n"),
        };
    }
    write_text(&folder.join("catalog/.indexignore"), &rules);
}

fn many_slips(folder: &Path, size: usize) {
    write_package(folder, "p1");
    let slip = |number| match number % 2 {
        0 => format!("key{number}: \"text\"#comment\n"),
        _ => format!("key{number}: \"it\\'s\"\n"),
    };
    let slips: String = (0..size).map(slip).collect();
    let document = |number| format!("---\nschema: example.note\nname: note-{number}\n{slips}");
    let documents: String = (0..20).map(document).collect();
    write_text(&folder.join("catalog/notes.yaml"), &documents);
}
