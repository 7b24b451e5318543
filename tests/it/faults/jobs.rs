//! The commands that write a user's files, each with those files as they are before it and after it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{children, is_stage, leftovers};
use crate::remote::fixtures::bundle_files;
use crate::support::{Folder, Outcome, Server, api, bulky_package, opshelf, package};

type Files = BTreeMap<PathBuf, Vec<u8>>;

/// It runs in `root`, changes only what is in `work`, and has `tmp` for its TMPDIR.
pub struct Job {
    pub root: Folder,
    pub line: &'static str,
    /// Where its drafts appear.
    pub stages_in: &'static str,
    before: Files,
    after: Files,
}

impl Job {
    pub fn all() -> [Self; 4] {
        [Self::build(), Self::add(), Self::filter(), Self::render()]
    }

    pub fn build() -> Self {
        Self::new("build source --to work/catalog", "work", |root| {
            run_in(root, "build source/a.json --to work/catalog")
        })
    }

    /// Writes a file for the bundle, and changes those of the package and of the channel.
    pub fn add() -> Self {
        Self::new(
            "add bundle --to work/catalog --channel stable --channel fast --default-channel fast",
            "work/catalog/etcd",
            |root| {
                for (number, document) in package("etcd", "0.9.0").into_iter().enumerate() {
                    root.write(
                        &format!("work/catalog/etcd/{number}.json"),
                        format!("{document}{}\n", " ".repeat(5000)),
                    );
                }
                root.write_json("work/catalog/other.json", &package("other", "1.0.0"));
                root.write("work/catalog/.indexignore", "*.md")
                    .write("work/catalog/etcd/notes/README.md", "mine");
                bundle_files()
                    .iter()
                    .for_each(|(name, text)| _ = root.write(&format!("bundle/{name}"), text));
            },
        )
    }

    /// Removes a package, replaces one and adds two.
    pub fn filter() -> Self {
        Self::new(
            "filter source --keep b --keep c --keep d --force --to work/catalog",
            "work/catalog",
            |root| {
                run_in(
                    root,
                    "filter source --keep a --keep b@head --to work/catalog",
                );
                root.write("work/catalog/.git/HEAD", "mine")
                    .write("work/catalog/.indexignore", ".git");
            },
        )
    }

    pub fn render() -> Self {
        Self::new("render source --to work/catalog", "work/catalog", |_| {})
    }

    fn new(line: &'static str, stages_in: &'static str, prepare: impl FnOnce(&Folder)) -> Self {
        let root = Folder::new();
        for name in ["a", "b", "c", "d"] {
            root.write_json(&format!("source/{name}.json"), &bulky_package(name, 2, ""));
        }
        root.write("work/notes", "mine").write("tmp/theirs", "");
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

    pub fn reset(&self) {
        fs::remove_dir_all(self.root.join("work")).unwrap();
        fs::create_dir_all(self.root.join(self.stages_in)).unwrap();
        self.before
            .iter()
            .for_each(|(path, bytes)| _ = self.root.write(path.to_str().unwrap(), bytes));
    }

    /// Asserts that the files are, to the byte, all as before or all as after.
    #[track_caller]
    pub fn is_done(&self) -> bool {
        let now = files(&self.root.join("work"));
        assert!(
            now == self.before || now == self.after,
            "`{}` is half done: {:#?}",
            self.line,
            now.keys()
        );
        now == self.after
    }

    #[track_caller]
    pub fn assert_tidy(&self) {
        assert_eq!(
            leftovers(self.root.path()),
            Vec::<PathBuf>::new(),
            "{}",
            self.line
        );
    }

    /// Runs it again, as a user would after a kill.
    #[track_caller]
    pub fn assert_recovers(&self) {
        let (was_done, outcome) = (self.is_done(), Outcome::of(&mut self.command()));
        assert!(
            outcome.code == Some(0) || (was_done && outcome.stderr.contains("not an empty folder")),
            "{outcome:?}"
        );
        assert!(self.is_done());
        self.assert_tidy();
    }

    pub async fn served(&self) -> Vec<api::Bundle> {
        Server::start(&[
            self.root.join("work/catalog").to_str().unwrap(),
            "--no-watch",
        ])
        .bundles()
        .await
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

fn files(folder: &Path) -> Files {
    let of = |path: PathBuf| {
        if path.is_dir() {
            files(&path)
        } else {
            [(path.clone(), fs::read(path).unwrap())].into()
        }
    };
    children(folder)
        .filter(|path| !is_stage(path))
        .flat_map(of)
        .collect()
}
