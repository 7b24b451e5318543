//! `kill -9`.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use super::jobs::Job;
use super::{CACHE, Dice, Editions, children, is_stage, leftovers, rounds, under};
use crate::remote::fixtures::User;
use crate::remote::images::{Image, layout};
use crate::support::{Folder, Outcome, Server, run};

/// For each of four kinds of work. Only those count that land while it is under way.
const KILLS: usize = 50;

/// Picks moments between the start of some work and its end, which it finds by trial on a machine of any speed.
struct Aim {
    dice: Dice,
    span: Duration,
    hits: usize,
    misses: usize,
}

impl Aim {
    fn new() -> Self {
        Self {
            dice: Dice(0),
            span: Duration::from_millis(5),
            hits: 0,
            misses: 0,
        }
    }

    fn wait(&mut self, stages_in: &Path, mut is_over: impl FnMut() -> bool) {
        while !children(stages_in).any(|path| is_stage(&path)) && !is_over() {
            std::thread::sleep(Duration::from_micros(100));
        }
        std::thread::sleep(self.span * self.dice.below(1000) as u32 / 1000);
    }

    fn record(&mut self, is_hit: bool) {
        *(if is_hit {
            &mut self.hits
        } else {
            &mut self.misses
        }) += 1;
        self.span = self.span.mul_f64(if is_hit { 1.15 } else { 0.6 });
        assert!(
            self.misses < 100 + 3 * self.hits,
            "only {} kills landed, and {} did not",
            self.hits,
            self.misses
        );
    }
}

/// Each phase is named by the folder that its drafts appear in, and gets its share of the kills.
async fn kill_at_random(job: &Job, phases: &[(&str, usize)]) {
    let after = job.served().await;
    job.reset();
    let answers = [job.served().await, after];
    for &(stages_in, kills) in phases {
        let mut aim = Aim::new();
        while aim.hits < rounds(kills) {
            job.reset();
            let mut child = job
                .command()
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            aim.wait(&job.root.join(stages_in), || {
                child.try_wait().unwrap().is_some()
            });
            child.kill().unwrap();
            child.wait().unwrap();
            let (is_done, is_hit) = (job.is_done(), !leftovers(job.root.path()).is_empty());
            aim.record(is_hit);
            if is_hit {
                assert!(job.served().await == answers[usize::from(is_done)]);
                job.assert_recovers();
            }
        }
    }
}

#[tokio::test]
async fn a_killed_build_leaves_the_old_snapshot_or_the_new() {
    kill_at_random(&Job::build(), &[("work", KILLS)]).await;
}

#[tokio::test]
async fn a_killed_add_leaves_every_file_old_or_every_file_new() {
    let job = Job::add();
    kill_at_random(&job, &[("tmp", 10), (job.stages_in, KILLS - 10)]).await;
}

#[tokio::test]
async fn a_killed_filter_leaves_the_old_result_or_the_new() {
    let job = Job::filter();
    kill_at_random(&job, &[("tmp", 10), (job.stages_in, KILLS - 10)]).await;
}

#[tokio::test]
async fn after_a_killed_reload_the_next_start_serves_the_sources_as_they_are() {
    let (editions, cache, mut aim) = (Editions::of("a").await, Folder::new(), Aim::new());
    let start = || {
        Server::start(&[
            editions.folder.arg(),
            "--no-watch",
            "--cache-dir",
            cache.arg(),
        ])
    };
    let (mut server, mut edition) = (start(), 0);
    while aim.hits < rounds(KILLS) {
        editions.write(1 - edition);
        server.signal("HUP");
        aim.wait(cache.path(), || {
            server.log().contains("serving a new catalog")
        });
        drop(server);
        aim.record(!leftovers(cache.path()).is_empty());
        // If the change is taken back, the cache that was there is the one to use.
        edition = aim.dice.below(2);
        editions.write(edition);
        server = start();
        assert!(server.bundles().await == editions.answers[edition]);
        assert_eq!(cache.names(), [CACHE]);
    }
}

#[tokio::test]
async fn a_killed_first_load_leaves_nothing_that_is_trusted_or_kept() {
    let (editions, mut aim) = (Editions::of("a").await, Aim::new());
    while aim.hits < rounds(5) {
        let cache = Folder::new();
        let mut command = Server::command(&[editions.folder.arg(), "--cache-dir", cache.arg()]);
        let mut child = command.stderr(Stdio::null()).spawn().unwrap();
        aim.wait(cache.path(), || cache.join(CACHE).exists());
        child.kill().unwrap();
        child.wait().unwrap();
        aim.record(!leftovers(cache.path()).is_empty());
        assert!(Server::spawn(&mut command).bundles().await == editions.answers[0]);
        assert_eq!(cache.names(), [CACHE]);
    }
}

/// Chance seldom finds the microseconds between two renames.
#[test]
#[ignore = "needs strace"]
fn a_kill_before_any_change_to_a_folder_leaves_the_old_or_the_new() {
    let calls = "mkdir mkdirat rename renameat renameat2 linkat unlink unlinkat rmdir flock fsync";
    for job in Job::all() {
        let mut outcomes = [0, 0];
        for call in calls.split(' ') {
            for number in 1.. {
                job.reset();
                let (trace, kill) = (
                    format!("trace=?{call}"),
                    format!("inject=?{call}:signal=KILL:when={number}"),
                );
                let outcome = Outcome::of(&mut under(
                    &["strace", "-e", &trace, "-e", &kill],
                    &job.command(),
                ));
                if outcome.code.is_some() {
                    outcome.succeeds();
                    break;
                }
                outcomes[usize::from(job.is_done())] += 1;
                leftovers(&job.root.join("work"))
                    .iter()
                    .for_each(|stage| assert_hidden_from_opm(stage));
                job.assert_recovers();
            }
        }
        assert!(
            outcomes[0] > 0 && outcomes[1] > 0,
            "{}: {outcomes:?}",
            job.line
        );
    }
}

/// Read under another name, it is only its `.indexignore` that hides what it holds.
fn assert_hidden_from_opm(stage: &Path) {
    assert_eq!(
        run(&["render", stage.to_str().unwrap()]).succeeds().stdout,
        ""
    );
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
fn only_what_a_dead_process_left_is_swept() {
    let (user, tmp) = (User::new(), Folder::new());
    for name in [
        ".opshelf-dead.tmp/draft/file",
        ".opshelf-file.tmp",
        ".opshelf-held.tmp/draft",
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
