//! Kills, bad disks, damage, lost sources, bad clients and oddly saved files. None may yield a wrong answer.
//!
//! The choices are seeded. `FAULT_ROUNDS=N` makes N times as many of them.

mod cache;
mod clients;
mod disks;
mod jobs;
mod kills;
mod readers;
mod relay;
mod sources;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tonic::Status;

use crate::support::api::registry_client::RegistryClient;
use crate::support::{Folder, Server, all, api, bulky_package, eventually};

const CACHE: &str = "opshelf-cache-v1.db";

fn rounds(quick: usize) -> usize {
    quick
        * std::env::var("FAULT_ROUNDS")
            .map_or(1, |times| times.parse().expect("FAULT_ROUNDS is a number"))
}

/// The same throws on every run.
struct Dice(u64);

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.0 += 1;
        xxhash_rust::xxh3::xxh3_64(&self.0.to_le_bytes()) as usize % limit
    }

    fn bytes(&mut self, most: usize) -> Vec<u8> {
        (0..self.below(most))
            .map(|_| self.below(256) as u8)
            .collect()
    }
}

/// A catalog of two files, of which one stays the same from edition to edition.
struct Editions {
    folder: Folder,
    /// The listing of each.
    answers: [Vec<api::Bundle>; 2],
}

impl Editions {
    /// The folder holds edition 0.
    async fn of(package: &str) -> Self {
        let mut editions = Self {
            folder: Folder::of(&bulky_package(package, 6, "")),
            answers: Default::default(),
        };
        for edition in [1, 0] {
            editions.write(edition);
            editions.answers[edition] = Server::start(&[editions.folder.arg()]).bundles().await;
        }
        assert!(editions.answers[0] != editions.answers[1]);
        editions
    }

    fn write(&self, edition: usize) {
        self.folder.write_json(
            "changing.json",
            &bulky_package("changing", 6, &edition.to_string()),
        );
    }

    /// Until then a call may fail, but an answer must be that of one edition.
    async fn comes_to_serve(&self, server: &Server, edition: usize) {
        eventually("the edition is served", async || {
            let answer = listing(server).await.ok()?;
            assert!(
                self.answers.contains(&answer),
                "a wrong answer:\n{}",
                server.log()
            );
            (answer == self.answers[edition]).then_some(())
        })
        .await;
    }
}

async fn listing(server: &Server) -> Result<Vec<api::Bundle>, Status> {
    all(RegistryClient::new(server.endpoint().connect_lazy())
        .list_bundles(api::ListBundlesRequest {})
        .await)
    .await
}

/// The command, as the last arguments of another.
fn under(wrapper: &[&str], command: &Command) -> Command {
    let mut wrapped = Command::new(wrapper[0]);
    wrapped
        .args(&wrapper[1..])
        .arg(command.get_program())
        .args(command.get_args());
    wrapped.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    command
        .get_current_dir()
        .map(|folder| wrapped.current_dir(folder));
    wrapped
}

/// Under the `ulimit` commands of a shell. Past the limit on a file's size a write fails, as on a full disk.
fn limited(limits: &str, command: &Command) -> Command {
    under(
        &[
            "sh",
            "-ec",
            &format!("trap '' XFSZ; {limits}; exec \"$@\""),
            "sh",
        ],
        command,
    )
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

fn is_stage(path: &Path) -> bool {
    path.file_name()
        .unwrap()
        .to_string_lossy()
        .starts_with(".opshelf-")
}

/// The temporary files at any depth.
fn leftovers(folder: &Path) -> Vec<PathBuf> {
    children(folder)
        .flat_map(|path| {
            if is_stage(&path) {
                vec![path]
            } else {
                leftovers(&path)
            }
        })
        .collect()
}
