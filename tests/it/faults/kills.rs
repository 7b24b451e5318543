//! `kill -9` at any moment. Afterwards every file is whole, old or new, other people's files are
//! untouched, and running the command again gives the complete result.

use std::collections::HashSet;
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use super::jobs::{Job, Progress};
use super::{CACHE, Dice, Editions, children, is_temporary, leftovers, rounds, under};
use crate::remote::fixtures::User;
use crate::remote::images::{Image, layout};
use crate::support::{Folder, Outcome, Server, run};

/// How many kills each kind of work gets. Only those count that land while it is under way.
const KILLS: usize = 50;

/// Picks random moments between the start of some work and its end. It finds the length of the work
/// by trial, so it works on a machine of any speed.
struct KillTimer {
    dice: Dice,
    longest_delay: Duration,
    hits: usize,
    misses: usize,
}

impl KillTimer {
    fn new() -> Self {
        Self {
            dice: Dice(0),
            longest_delay: Duration::from_millis(5),
            hits: 0,
            misses: 0,
        }
    }

    /// Waits until a temporary folder appears or the work is over, and then for a random time.
    fn wait(&mut self, stages_in: &Path, mut is_over: impl FnMut() -> bool) {
        while !children(stages_in).any(|path| is_temporary(&path)) && !is_over() {
            std::thread::sleep(Duration::from_micros(100));
        }
        std::thread::sleep(self.longest_delay * self.dice.below(1000) as u32 / 1000);
    }

    /// Lengthens the delay after a kill that came in time, and shortens it after a late one.
    fn record(&mut self, is_hit: bool) {
        if is_hit {
            self.hits += 1;
            self.longest_delay = self.longest_delay.mul_f64(1.15);
        } else {
            self.misses += 1;
            self.longest_delay = self.longest_delay.mul_f64(0.6);
        }
        assert!(
            self.misses < 100 + 3 * self.hits,
            "only {} kills landed, and {} did not",
            self.hits,
            self.misses
        );
    }
}

/// Kills a job in each of its phases. A phase is the folder that its temporary files appear in, and
/// its share of the kills.
async fn kill_at_random(job: &Job, phases: &[(&str, usize)]) {
    let served_after = job.served().await;
    job.reset();
    let served_before = job.served().await;
    for &(stages_in, kills) in phases {
        let mut timer = KillTimer::new();
        while timer.hits < rounds(kills) {
            job.reset();
            let mut child = job
                .command()
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            timer.wait(&job.root.join(stages_in), || {
                child.try_wait().unwrap().is_some()
            });
            child.kill().unwrap();
            child.wait().unwrap();
            let progress = job.progress();
            let is_hit = !leftovers(job.root.path()).is_empty();
            timer.record(is_hit);
            if !is_hit {
                continue;
            }
            // What the kill left behind must not show in what is served.
            match progress {
                Progress::None => assert!(job.served().await == served_before),
                Progress::Some => {}
                Progress::All => assert!(job.served().await == served_after),
            }
            job.assert_recovers();
        }
    }
}

#[tokio::test]
async fn a_killed_build_leaves_the_old_snapshot_or_the_new() {
    kill_at_random(&Job::build(), &[("work", KILLS)]).await;
}

#[tokio::test]
async fn a_killed_add_leaves_whole_files_and_a_rerun_completes_it() {
    let job = Job::add();
    kill_at_random(&job, &[("tmp", 10), (job.stages_in, KILLS - 10)]).await;
}

#[tokio::test]
async fn a_killed_filter_leaves_whole_files_and_a_rerun_completes_it() {
    let job = Job::filter();
    kill_at_random(&job, &[("tmp", 10), (job.stages_in, KILLS - 10)]).await;
}

#[tokio::test]
async fn after_a_killed_reload_the_next_start_serves_the_sources_as_they_are() {
    let editions = Editions::of("a").await;
    let cache = Folder::new();
    let mut timer = KillTimer::new();
    let start = || {
        Server::start(&[
            editions.folder.arg(),
            "--no-watch",
            "--cache-dir",
            cache.arg(),
        ])
    };
    let mut server = start();
    let mut edition = 0;
    while timer.hits < rounds(KILLS) {
        editions.write(1 - edition);
        server.signal("HUP");
        timer.wait(cache.path(), || {
            server.log().contains("serving a new catalog")
        });
        drop(server);
        timer.record(!leftovers(cache.path()).is_empty());
        // If the change is taken back, the cache that was there is the one to use.
        edition = timer.dice.below(2);
        editions.write(edition);
        server = start();
        assert!(server.bundles().await == editions.answers[edition]);
        assert_eq!(cache.names(), [CACHE]);
    }
}

#[tokio::test]
async fn a_killed_first_load_leaves_nothing_that_is_trusted_or_kept() {
    let editions = Editions::of("a").await;
    let mut timer = KillTimer::new();
    while timer.hits < rounds(5) {
        let cache = Folder::new();
        let mut command = Server::command(&[editions.folder.arg(), "--cache-dir", cache.arg()]);
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        timer.wait(cache.path(), || cache.join(CACHE).exists());
        child.kill().unwrap();
        child.wait().unwrap();
        timer.record(!leftovers(cache.path()).is_empty());
        assert!(Server::spawn(&mut command).bundles().await == editions.answers[0]);
        assert_eq!(cache.names(), [CACHE]);
    }
}

/// Kills the job just before each of these system calls in turn, and calls `inspect` after each
/// kill. Chance seldom finds the microseconds between two renames.
fn kill_before_each(calls: &str, job: &Job, mut inspect: impl FnMut()) {
    for call in calls.split(' ') {
        for number in 1.. {
            job.reset();
            let trace = format!("trace=?{call}");
            let kill = format!("inject=?{call}:signal=KILL:when={number}");
            let mut command = under(&["strace", "-e", &trace, "-e", &kill], &job.command());
            let outcome = Outcome::of(&mut command);
            if outcome.code.is_some() {
                outcome.succeeds();
                break;
            }
            inspect();
        }
    }
}

/// Asserts that a rerun completes the job after a kill before any change to a folder, and that the
/// kills leave exactly these degrees of progress.
fn assert_recovers_from_every_kill(job: &Job, expected: &[Progress]) {
    let calls = "mkdir mkdirat rename renameat renameat2 unlink unlinkat rmdir flock fsync";
    let mut seen = HashSet::new();
    kill_before_each(calls, job, || {
        seen.insert(job.progress());
        for leftover in leftovers(&job.root.join("work")) {
            assert_hidden_from_opm(&leftover);
        }
        job.assert_recovers();
    });
    assert_eq!(seen, expected.iter().copied().collect(), "{}", job.line);
}

#[test]
#[ignore = "needs strace"]
fn a_change_that_takes_one_rename_is_never_half_done() {
    for job in [
        Job::build(),
        Job::add_to_new_folder(),
        Job::render_to_new_folder(),
    ] {
        assert_recovers_from_every_kill(&job, &[Progress::None, Progress::All]);
    }
}

#[test]
#[ignore = "needs strace"]
fn a_change_to_several_files_is_completed_by_a_rerun() {
    for job in [
        Job::add(),
        Job::filter(),
        Job::filter_to_empty_folder(),
        Job::render(),
    ] {
        assert_recovers_from_every_kill(&job, &[Progress::None, Progress::Some, Progress::All]);
    }
}

#[test]
#[ignore = "needs strace"]
fn a_killed_add_leaves_no_document_that_names_a_missing_one() {
    let job = Job::add();
    let has_written = |name| job.has_written(&format!("work/catalog/etcd/{name}.json"));
    kill_before_each("rename renameat renameat2", &job, || {
        let channel_names_bundle = has_written("1") || has_written("fast");
        assert!(!channel_names_bundle || has_written("etcd.v1.0.0"));
        let package_names_channel = has_written("0");
        assert!(!package_names_channel || has_written("fast"));
    });
}

/// Reads a leftover as a catalog of its own, so that only its `.indexignore` hides what it holds.
fn assert_hidden_from_opm(leftover: &Path) {
    let rendered = run(&["render", leftover.to_str().unwrap()]).succeeds();
    assert_eq!(rendered.stdout, "");
}

#[test]
fn a_folder_that_is_changed_stays_the_same_folder() {
    for job in [Job::add(), Job::filter(), Job::render()] {
        job.reset();
        let held = File::open(job.root.join(job.stages_in)).unwrap();
        job.assert_recovers();
        assert_eq!(
            held.metadata().unwrap().ino(),
            job.root.join(job.stages_in).metadata().unwrap().ino()
        );
    }
}

#[test]
fn only_what_a_dead_process_left_is_removed() {
    let user = User::new();
    let tmp = Folder::new();
    for name in [
        ".opshelf-dead.tmp/work/file",
        ".opshelf-file.tmp",
        ".opshelf-held.tmp/work",
        ".opshelf-mine/file",
    ] {
        tmp.write(name, "text");
    }
    std::os::unix::fs::symlink(".opshelf-mine", tmp.join(".opshelf-link.tmp")).unwrap();
    let held = File::open(tmp.join(".opshelf-held.tmp")).unwrap();
    held.lock().unwrap();
    let image = layout(&[("v1", &Image::of("a"))]);
    Outcome::of(
        user.command(&["validate", image.arg()])
            .env("TMPDIR", tmp.path()),
    )
    .succeeds();
    assert_eq!(
        tmp.names(),
        [".opshelf-held.tmp", ".opshelf-link.tmp", ".opshelf-mine"]
    );
    assert_eq!(fs::read(tmp.join(".opshelf-mine/file")).unwrap(), b"text");
}
