//! Disks that are full or read-only.

use std::process::Command;

use super::jobs::Job;
use super::{Dice, Editions, limited, rounds, under};
use crate::support::{Folder, Outcome, Server};

#[test]
fn a_command_that_runs_out_of_room_says_so_and_changes_nothing() {
    let mut dice = Dice(0);
    for job in Job::all() {
        // The limits are in blocks of 512 bytes. No job fits in the first two.
        for blocks in [0, 8]
            .into_iter()
            .chain((0..rounds(3)).map(|_| 1 << dice.below(12)))
        {
            job.reset();
            let outcome = Outcome::of(&mut limited(&format!("ulimit -f {blocks}"), &job.command()));
            assert!(blocks > 8 || !job.is_done());
            if job.is_done() {
                outcome.succeeds();
            } else {
                outcome.fails_with(&["error: cannot write", "work"]);
            }
            job.assert_tidy();
        }
    }
}

/// Asserts that the server starts, follows a change, and says where the snapshot is instead.
async fn serves_all_the_same(wrap: impl Fn(&Command, &Folder) -> Command, words: &[&str]) {
    let editions = Editions::of("a").await;
    let disk = Folder::new();
    let mut command = Server::command(&[editions.folder.arg(), "--cache-dir", disk.arg()]);
    let server = Server::spawn(&mut wrap(command.env("TMPDIR", disk.path()), &disk));
    for word in words {
        assert!(server.log().contains(word), "{}", server.log());
    }
    assert!(server.bundles().await == editions.answers[0]);
    editions.write(1);
    editions.comes_to_serve(&server, 1).await;
    assert_eq!(disk.names(), [""; 0]);
}

#[tokio::test]
async fn with_a_full_disk_a_server_works_from_memory() {
    for limit in ["ulimit -f 0", "ulimit -f 200"] {
        serves_all_the_same(
            |command, _| limited(limit, command),
            &["cannot write", "MiB of memory"],
        )
        .await;
    }
}

#[tokio::test]
async fn with_nowhere_to_write_a_server_works_from_memory() {
    let editions = Editions::of("a").await;
    let nowhere = editions.folder.join("catalog.json/below-a-file");
    let mut command = Server::command(&[
        editions.folder.arg(),
        "--cache-dir",
        nowhere.to_str().unwrap(),
    ]);
    let server = Server::spawn(command.env("TMPDIR", &nowhere));
    assert!(server.log().contains("MiB of memory"), "{}", server.log());
    assert!(server.bundles().await == editions.answers[0]);
}

/// Returns the command with every disk read-only, except for these mounts.
fn mounted(mounts: &[&str], command: &Command) -> Command {
    under(
        &[
            &[
                "bwrap",
                "--die-with-parent",
                "--ro-bind",
                "/",
                "/",
                "--dev",
                "/dev",
            ],
            mounts,
        ]
        .concat(),
        command,
    )
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_server_works_on_a_read_only_mount_and_on_a_tiny_one() {
    serves_all_the_same(
        |command, _| mounted(&[], command),
        &["Read-only", "MiB of memory"],
    )
    .await;
    let tiny = |command: &Command, disk: &Folder| {
        mounted(&["--size", "65536", "--tmpfs", disk.arg()], command)
    };
    serves_all_the_same(tiny, &["disk is full", "MiB of memory"]).await;
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_cache_on_a_read_only_mount_is_used_until_it_is_stale() {
    let editions = Editions::of("a").await;
    let cache = Folder::new();
    let mut command = Server::command(&[editions.folder.arg(), "--cache-dir", cache.arg()]);
    drop(Server::spawn(&mut command));
    for edition in [0, 1] {
        editions.write(edition);
        let server = Server::spawn(&mut mounted(&[], &command));
        assert_eq!(server.log().contains("unchanged"), edition == 0);
        assert!(server.bundles().await == editions.answers[edition]);
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_command_refuses_a_read_only_mount_and_fills_a_mount_point() {
    for job in Job::all() {
        job.reset();
        Outcome::of(&mut mounted(&[], &job.command())).fails_with(&[
            "error: cannot write",
            "work",
            "Read-only",
        ]);
        let root = job.root.arg();
        let point = job.root.join(job.stages_in);
        let point = point.to_str().unwrap();
        for mounts in [
            &["--bind", point, point][..],
            &["--bind", root, root, "--bind", point, point],
        ] {
            job.reset();
            Outcome::of(&mut mounted(mounts, &job.command())).succeeds();
            assert!(job.is_done());
            job.assert_tidy();
        }
    }
}
