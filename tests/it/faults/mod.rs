//! Kills, bad disks, damage, lost sources, bad clients, other writers and oddly saved files. None
//! may yield a wrong answer.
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
mod writers;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tonic::Status;

use crate::support::api::registry_client::RegistryClient;
use crate::support::{Folder, Server, all, api, bulky_package, eventually};

const CACHE: &str = "opshelf-cache-v2.db";

/// Returns how many times to try something that a quick run tries this often.
fn rounds(quick: usize) -> usize {
    match std::env::var("FAULT_ROUNDS") {
        Ok(factor) => quick * factor.parse::<usize>().expect("FAULT_ROUNDS is a number"),
        Err(_) => quick,
    }
}

/// A source of random numbers that gives the same ones on every run.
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
    /// The bundles that a server lists for each edition.
    answers: [Vec<api::Bundle>; 2],
}

impl Editions {
    /// Records the answers of both editions, and leaves edition 0 in the folder.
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

    /// Waits until the edition is served. Until then a call may fail, but an answer must be that of
    /// one edition.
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

/// Returns the command as the last arguments of another.
fn under(wrapper: &[&str], command: &Command) -> Command {
    let mut wrapped = Command::new(wrapper[0]);
    wrapped
        .args(&wrapper[1..])
        .arg(command.get_program())
        .args(command.get_args());
    for (name, value) in command.get_envs() {
        if let Some(value) = value {
            wrapped.env(name, value);
        }
    }
    if let Some(folder) = command.get_current_dir() {
        wrapped.current_dir(folder);
    }
    wrapped
}

/// Returns the command under the `ulimit` commands of a shell. Past the limit on a file's size a
/// write fails, as on a full disk.
fn limited(limits: &str, command: &Command) -> Command {
    let script = format!("trap '' XFSZ; {limits}; exec \"$@\"");
    under(&["sh", "-ec", &script, "sh"], command)
}

/// Lists a folder. What is not a folder, or has just gone, has no children.
fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

/// Tells whether opshelf made this to last only as long as a command.
fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().unwrap().to_string_lossy();
    name.starts_with(".opshelf-")
}

/// Returns the temporary files at any depth.
fn leftovers(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for path in children(folder) {
        if is_temporary(&path) {
            found.push(path);
        } else {
            found.extend(leftovers(&path));
        }
    }
    found
}
