//! Runs the `console` blocks of every page, and compares what the commands print with the page.
//!
//! A line that starts with `$ ` is a shell command, and the lines after it are its output. A last
//! line of `…` stands for the rest of the output. A command that fails is followed by `echo $?`.
//! The commands of one page run in order, in one scratch copy of the example files.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use similar::TextDiff;

use super::{ROOT, files_below, pages};
use crate::support::{Folder, Outcome, opshelf};

const UPDATE_COMMAND: &str = "UPDATE_GENERATED=1 cargo test --test it docs::examples";
const BLOCK_START: &str = "```console\n";
const ELLIPSIS: &str = "…\n";
const SHOW_EXIT_CODE: &str = "echo $?\n";

/// The commands of a page with this comment run in `docs/examples`, and all others in the root.
const IN_EXAMPLES_FOLDER: &str = "<!-- The examples run in docs/examples. -->";

#[test]
fn every_example_shows_what_its_command_prints() {
    let mut differences = String::new();
    for path in pages() {
        let page = fs::read_to_string(&path).unwrap();
        let current = with_real_output(&page);
        if current == page {
            continue;
        }
        if env::var_os("UPDATE_GENERATED").is_some() {
            fs::write(&path, current).unwrap();
        } else {
            let name = path.to_string_lossy();
            let diff = TextDiff::from_lines(&page, &current);
            differences += &diff.unified_diff().header(&name, &name).to_string();
        }
    }
    assert!(
        differences.is_empty(),
        "examples are out of date. Run `{UPDATE_COMMAND}` to make this change:\n{differences}"
    );
}

#[test]
fn stale_output_is_replaced_and_a_shortened_one_keeps_its_length() {
    let page = "Text\n```console\n$ echo \\\n  new\nold\n$ seq 5\n1\nold\n…\n```\nMore\n";
    assert_eq!(
        with_real_output(page),
        "Text\n```console\n$ echo \\\n  new\nnew\n$ seq 5\n1\n2\n…\n```\nMore\n"
    );
}

#[test]
#[should_panic(expected = "the page shows another exit code")]
fn a_failure_that_the_page_does_not_show_is_never_accepted() {
    with_real_output("```console\n$ false\n```\n");
}

/// Returns the page with each command's output replaced by what the command prints now.
fn with_real_output(page: &str) -> String {
    let mut parts = page.split(BLOCK_START);
    let mut result = parts.next().unwrap().to_owned();
    let mut shell = None;
    for part in parts {
        let shell = shell.get_or_insert_with(|| Shell::for_page(page));
        let block_end = part.find("\n```").unwrap() + 1;
        let (block, text_after) = part.split_at(block_end);
        result += BLOCK_START;
        result += &run_block(block, shell);
        result += text_after;
    }
    result
}

/// Runs a block's commands. Exit codes are promised to scripts, so they are never rewritten.
fn run_block(block: &str, shell: &Shell) -> String {
    let mut result = String::new();
    let mut steps = parse_steps(block).into_iter().peekable();
    while let Some(step) = steps.next() {
        let outcome = shell.run(&step.command);
        let output = shortened_like(&step.output, &outcome.stdout);
        result += &format!("$ {}{output}", step.command);

        let mut shown_code = 0;
        if let Some(echo) = steps.next_if(|next| next.command == SHOW_EXIT_CODE) {
            shown_code = echo.output.trim().parse().unwrap();
            result += &format!("$ {SHOW_EXIT_CODE}{shown_code}\n");
        }
        assert_eq!(
            outcome.code,
            Some(shown_code),
            "the page shows another exit code for\n$ {}{}",
            step.command,
            outcome.stdout
        );
    }
    result
}

/// A step is a command and the output that the page shows for it, both with their line ends.
struct Step {
    command: String,
    output: String,
}

fn parse_steps(block: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for line in block.split_inclusive('\n') {
        if let Some(command) = line.strip_prefix("$ ") {
            steps.push(Step {
                command: command.to_owned(),
                output: String::new(),
            });
            continue;
        }
        let step = steps.last_mut().expect("a block starts with a command");
        if step.command.ends_with("\\\n") {
            step.command += line;
        } else {
            step.output += line;
        }
    }
    steps
}

/// If the page shows only the first lines of an output, cuts the real output to as many.
fn shortened_like(shown: &str, printed: &str) -> String {
    match shown
        .strip_suffix(ELLIPSIS)
        .map(|start| start.lines().count())
    {
        Some(count) if printed.lines().count() > count => {
            let start: String = printed.split_inclusive('\n').take(count).collect();
            start + ELLIPSIS
        }
        _ => printed.to_owned(),
    }
}

/// A shell runs commands in a scratch copy of the example files, with the binary on its `PATH`.
struct Shell {
    scratch: Folder,
    working_folder: &'static str,
}

impl Shell {
    fn for_page(page: &str) -> Self {
        let scratch = Folder::new();
        for file in files_below("catalogs").chain(files_below("docs/examples")) {
            let name = file.strip_prefix(ROOT).unwrap().to_str().unwrap();
            scratch.write(name, fs::read(&file).unwrap());
        }
        let binary = fs::canonicalize(Path::new(opshelf(&[]).get_program())).unwrap();
        fs::create_dir(scratch.join("bin")).unwrap();
        symlink(binary, scratch.join("bin/opshelf")).unwrap();
        let working_folder = if page.contains(IN_EXAMPLES_FOLDER) {
            "docs/examples"
        } else {
            "."
        };
        Self {
            scratch,
            working_folder,
        }
    }

    /// Runs a command. Its stderr is merged into its stdout, as on a terminal.
    fn run(&self, command: &str) -> Outcome {
        let path = format!("{}/bin:{}", self.scratch.arg(), env::var("PATH").unwrap());
        Outcome::of(
            Command::new("sh")
                .args(["-c", &format!("exec 2>&1\n{command}")])
                .current_dir(self.scratch.join(self.working_folder))
                .env("PATH", path)
                .env_remove("COLUMNS")
                .stdin(Stdio::null()),
        )
    }
}
