//! Runs the commands of the docs on `docs/examples`, and compares what they print.

use std::path::Path;

use super::files;
use crate::support::{Folder, Outcome, opshelf};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn follow(page: &str) {
    let examples = Path::new(ROOT).join("docs/examples");
    let place = Folder::new();
    for (path, bytes) in files(&examples) {
        place.write(
            path.strip_prefix(&examples).unwrap().to_str().unwrap(),
            bytes,
        );
    }
    follow_in(place.path(), page);
}

/// Runs a page's `console` blocks, in which each command is followed by its stdout and then its
/// stderr. `echo $?` shows a failure.
pub fn follow_in(place: &Path, page: &str) {
    let page = std::fs::read_to_string(Path::new(ROOT).join("docs").join(page))
        .unwrap()
        .replace(" \\\n", " ");
    let blocks = page
        .split("```console")
        .skip(1)
        .map(|rest| rest.split_once("\n```").unwrap().0);
    let steps: Vec<&str> = blocks
        .flat_map(|block| block.split("\n$ ").skip(1))
        .collect();
    assert!(!steps.is_empty());

    let mut code = Some(0);
    for step in steps {
        let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
        let printed = if command == "echo $?" {
            code.replace(0).unwrap().to_string()
        } else {
            assert_eq!(
                code,
                Some(0),
                "the page does not show that the command before `{command}` fails"
            );
            let outcome = execute(command, place);
            code = outcome.code;
            outcome.stdout + &outcome.stderr
        };
        // An ellipsis at the end stands for the rest.
        let start = shown
            .strip_suffix('…')
            .filter(|start| printed.starts_with(start));
        assert!(
            start.is_some() || printed.trim_end() == shown,
            "$ {command}\n{printed}"
        );
    }
    assert_eq!(code, Some(0));
}

fn execute(line: &str, place: &Path) -> Outcome {
    let (command, file) = line
        .split_once(" > ")
        .map_or((line, None), |(command, file)| (command, Some(file)));
    let mut words = Vec::new();
    for (index, part) in command.split('\'').enumerate() {
        let is_quoted = index % 2 == 1;
        if is_quoted {
            words.push(part)
        } else {
            words.extend(part.split_whitespace())
        }
    }
    assert_eq!(words[0], "opshelf");
    let mut outcome = Outcome::of(
        opshelf(&words[1..])
            .current_dir(place)
            .env_remove("COLUMNS"),
    );
    if let Some(file) = file {
        std::fs::write(place.join(file), std::mem::take(&mut outcome.stdout)).unwrap();
    }
    outcome
}

#[test]
fn the_page_for_an_air_gapped_site_works() {
    follow("air-gapped.md");
}

#[test]
fn the_page_on_filtering_works() {
    follow("filtering.md");
}

#[test]
fn the_page_for_a_maintainer_works() {
    follow("maintaining.md");
}

#[test]
fn the_page_on_browsing_works() {
    follow("browsing.md");
}

#[test]
fn the_page_on_editing_works() {
    follow("editing.md");
}
