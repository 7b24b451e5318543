//! Runs the opshelf steps of the workflow in `docs/guides/publish.md`, as a runner's shell would.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Folder, Outcome, package};

const PAGE: &str = include_str!("../../../docs/guides/publish.md");

/// Runs every step on a pull request that changes the catalog from `base` to `proposed`. Returns
/// their outcomes, and the job's summary.
fn run_steps(base: &[Value], proposed: &[Value]) -> (Vec<Outcome>, String) {
    let runner = Folder::new();
    runner
        .write_json("temp/base/catalog/catalog.json", base)
        .write_json("checkout/catalog/catalog.json", proposed);
    let installed = Path::new(env!("CARGO_BIN_EXE_opshelf")).parent().unwrap();
    let scripts = PAGE
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("run: "))
        .filter(|script| script.starts_with("opshelf "));
    let run = |script: &str| {
        Outcome::of(
            Command::new("/bin/sh")
                .args(["-c", script])
                .current_dir(runner.join("checkout"))
                .env("PATH", installed)
                .env("RUNNER_TEMP", runner.join("temp"))
                .env("GITHUB_STEP_SUMMARY", runner.join("summary")),
        )
    };
    let outcomes = scripts.map(run).collect();
    let summary = std::fs::read_to_string(runner.join("summary")).unwrap();
    (outcomes, summary)
}

fn exit_codes(outcomes: &[Outcome]) -> Vec<i32> {
    outcomes.iter().filter_map(|outcome| outcome.code).collect()
}

#[test]
fn the_workflow_passes_a_new_release() {
    let proposed = package("a", "1.0.0; 1.1.0 replaces 1.0.0");
    let (outcomes, summary) = run_steps(&package("a", "1.0.0"), &proposed);
    assert_eq!(exit_codes(&outcomes), [0, 0, 0], "{outcomes:?}");
    assert!(summary.contains("a.v1.1.0"), "{summary}");
}

#[test]
fn the_workflow_marks_a_change_that_strands_a_release() {
    let (outcomes, _) = run_steps(&package("a", "1.0.0"), &package("a", "1.1.0"));
    assert_eq!(exit_codes(&outcomes), [0, 1, 1], "{outcomes:?}");
    let annotation = "::error file=catalog/catalog.json,line=2";
    assert!(outcomes[1].stdout.starts_with(annotation), "{outcomes:?}");
}

#[test]
fn the_workflow_refuses_a_catalog_that_was_wiped() {
    let (outcomes, _) = run_steps(&package("a", "1.0.0"), &[]);
    assert_eq!(outcomes[1].code, Some(1), "{outcomes:?}");
}
