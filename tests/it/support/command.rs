//! Runs the binary's commands, and asserts on how they end.

use std::process::{Command, Stdio};

use serde_json::Value;

use super::folder::Folder;

/// An outcome holds what a finished command printed, and its exit code unless a signal ended it.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    /// Runs the command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code(),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }

    /// Parses stdout as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self:?}"))
    }

    /// Asserts that the exit code is 0.
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:?}");
        self
    }

    /// Asserts that the exit code is 1, and that stderr holds all these words.
    #[track_caller]
    pub fn fails_with(self, words: &[&str]) -> Self {
        assert_eq!(self.code, Some(1), "{self:?}");
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in {}", self.stderr);
        }
        self
    }
}

/// Prepares a run of the binary with these arguments and no input. `OPSHELF_UNDER_TEST` names
/// another build of it, such as an optimised one for real catalogs.
pub fn opshelf(args: &[&str]) -> Command {
    let binary = std::env::var_os("OPSHELF_UNDER_TEST");
    let mut command = Command::new(binary.unwrap_or(env!("CARGO_BIN_EXE_opshelf").into()));
    command.args(args).stdin(Stdio::null());
    command
}

/// Runs the binary with these arguments, to its end.
pub fn run(args: &[&str]) -> Outcome {
    Outcome::of(&mut opshelf(args))
}

/// Lists the findings of `opshelf validate` as `code file:line`, with each file's path relative to
/// the folder.
pub fn findings(folder: &Folder) -> Vec<String> {
    let report = run(&["validate", folder.arg(), "-o", "json"]).json();
    let findings = report["findings"].as_array().unwrap();
    findings
        .iter()
        .map(|finding| summarize(finding, folder))
        .collect()
}

fn summarize(finding: &Value, folder: &Folder) -> String {
    let code = finding["code"].as_str().unwrap();
    let path = finding["file"].as_str().unwrap();
    let below_folder = path.strip_prefix(folder.arg()).unwrap();
    let file = below_folder.trim_start_matches('/');
    match finding["line"].as_u64() {
        Some(line) => format!("{code} {file}:{line}"),
        None => format!("{code} {file}"),
    }
}
