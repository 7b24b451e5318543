//! The commands that write a user's files, each with those files as they are before it and after.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{children, is_temporary, leftovers};
use crate::remote::fixtures::bundle_files;
use crate::support::{Folder, Outcome, Server, api, bulky_package, opshelf, package};

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// A command that runs in `root`, changes only what is in `work`, and has `tmp` for its TMPDIR.
pub struct Job {
    pub root: Folder,
    pub line: &'static str,
    /// The folder in which it writes its files aside.
    pub stages_in: &'static str,
    before: Files,
    after: Files,
}

/// How many of a job's files are as they should be after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Progress {
    None,
    Some,
    All,
}

impl Job {
    pub fn all() -> [Self; 4] {
        [Self::build(), Self::add(), Self::filter(), Self::render()]
    }

    pub fn build() -> Self {
        Self::new("build source --to work/catalog", "work", |root| {
            run_in(root, "build source/a.json --to work/catalog");
        })
    }

    /// Writes files for the bundle and for a new channel, and changes those of the package
    /// (`0.json`) and of the old channel (`1.json`).
    pub fn add() -> Self {
        let line =
            "add bundle --to work/catalog --channel stable --channel fast --default-channel fast";
        Self::new(line, "work/catalog/etcd", |root| {
            let padding = " ".repeat(5000);
            for (number, document) in package("etcd", "0.9.0").into_iter().enumerate() {
                let name = format!("work/catalog/etcd/{number}.json");
                root.write(&name, format!("{document}{padding}\n"));
            }
            root.write_json("work/catalog/other.json", &package("other", "1.0.0"));
            root.write("work/catalog/.indexignore", "*.md");
            root.write("work/catalog/etcd/notes/README.md", "mine");
        })
    }

    pub fn add_to_new_folder() -> Self {
        Self::new("add bundle --to work/catalog", "work", |_| {})
    }

    /// Removes a package, replaces one and adds two.
    pub fn filter() -> Self {
        let line = "filter source --keep b --keep c --keep d --force --to work/catalog";
        Self::new(line, "work/catalog", |root| {
            run_in(
                root,
                "filter source --keep a --keep b@head --to work/catalog",
            );
            root.write("work/catalog/.git/HEAD", "mine");
            root.write("work/catalog/.indexignore", ".git");
        })
    }

    pub fn filter_to_empty_folder() -> Self {
        let line = "filter source --keep a --keep b --to work/catalog";
        Self::new(line, "work/catalog", |_| {})
    }

    pub fn render() -> Self {
        Self::new("render source --to work/catalog", "work/catalog", |_| {})
    }

    pub fn render_to_new_folder() -> Self {
        Self::new("render source --to work/catalog", "work", |_| {})
    }

    fn new(line: &'static str, stages_in: &'static str, prepare: impl FnOnce(&Folder)) -> Self {
        let root = Folder::new();
        for name in ["a", "b", "c", "d"] {
            root.write_json(&format!("source/{name}.json"), &bulky_package(name, 2, ""));
        }
        for (name, text) in bundle_files() {
            root.write(&format!("bundle/{name}"), text);
        }
        root.write("work/notes", "mine");
        root.write("tmp/theirs", "");
        prepare(&root);
        let mut job = Self {
            before: files(&root.join("work")),
            after: Files::new(),
            root,
            line,
            stages_in,
        };
        job.reset();
        run_in(&job.root, line);
        job.after = files(&job.root.join("work"));
        assert!(job.before != job.after);
        job
    }

    pub fn command(&self) -> Command {
        command_in(&self.root, self.line)
    }

    /// Puts every file back as it was before the job.
    pub fn reset(&self) {
        fs::remove_dir_all(self.root.join("work")).unwrap();
        fs::create_dir_all(self.root.join(self.stages_in)).unwrap();
        for (path, bytes) in &self.before {
            self.root.write(path.to_str().unwrap(), bytes);
        }
    }

    /// Asserts that each file is, to the byte, as before the job or as after it. So a file that the
    /// job does not change must be untouched, and one that it replaces must never be missing.
    #[track_caller]
    pub fn progress(&self) -> Progress {
        let now = files(&self.root.join("work"));
        for path in now.keys().chain(self.before.keys()) {
            let bytes = now.get(path);
            assert!(
                bytes == self.before.get(path) || bytes == self.after.get(path),
                "`{}` left {} neither old nor new",
                self.line,
                path.display()
            );
        }
        if now == self.after {
            Progress::All
        } else if now == self.before {
            Progress::None
        } else {
            Progress::Some
        }
    }

    /// Asserts that the files are all as before or all as after, and tells which.
    #[track_caller]
    pub fn is_done(&self) -> bool {
        let progress = self.progress();
        assert_ne!(progress, Progress::Some, "`{}` is half done", self.line);
        progress == Progress::All
    }

    /// Tells whether a file, named by its path below `root`, is as it should be after the job.
    pub fn has_written(&self, name: &str) -> bool {
        let path = self.root.join(name);
        fs::read(&path).is_ok_and(|bytes| bytes == self.after[&path])
    }

    #[track_caller]
    pub fn assert_tidy(&self) {
        let leftovers = leftovers(self.root.path());
        assert!(leftovers.is_empty(), "`{}` left {leftovers:?}", self.line);
    }

    /// Runs it again, as a user would after a kill, and asserts that the result is complete.
    #[track_caller]
    pub fn assert_recovers(&self) {
        let was_done = self.progress() == Progress::All;
        let outcome = Outcome::of(&mut self.command());
        let refuses_full_folder = ["not an empty folder", "is not empty"]
            .iter()
            .any(|words| outcome.stderr.contains(words));
        assert!(
            outcome.code == Some(0) || (was_done && refuses_full_folder),
            "{outcome:?}"
        );
        assert!(self.is_done());
        self.assert_tidy();
    }

    pub async fn served(&self) -> Vec<api::Bundle> {
        let catalog = self.root.join("work/catalog");
        let server = Server::start(&[catalog.to_str().unwrap(), "--no-watch"]);
        server.bundles().await
    }
}

fn command_in(root: &Folder, line: &str) -> Command {
    let mut command = opshelf(&line.split(' ').collect::<Vec<_>>());
    command
        .current_dir(root.path())
        .env("TMPDIR", root.join("tmp"));
    command
}

fn run_in(root: &Folder, line: &str) {
    Outcome::of(&mut command_in(root, line)).succeeds();
}

/// Reads every file below a folder, except opshelf's temporary ones.
fn files(folder: &Path) -> Files {
    let mut found = Files::new();
    for path in children(folder).filter(|path| !is_temporary(path)) {
        if path.is_dir() {
            found.extend(files(&path));
        } else {
            let bytes = fs::read(&path).unwrap();
            found.insert(path, bytes);
        }
    }
    found
}
