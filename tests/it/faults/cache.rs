//! A cache or a snapshot that is damaged, or shared.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant, UNIX_EPOCH};

use futures_util::future::join_all;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use super::{CACHE, Dice, Editions, listing, rounds};
use crate::operations::{get, metric};
use crate::support::{Folder, Server, eventually, run};

/// Changes the file in place, past the header fields that say what it is. Those have tests of their own in `store`.
fn damage(path: &Path, dice: &mut Dice) {
    let (file, sound) = (
        File::options().write(true).open(path).unwrap(),
        fs::read(path).unwrap(),
    );
    while fs::read(path).unwrap() == sound {
        let at = 100 + dice.below(sound.len() - 100);
        match dice.below(5) {
            0 => file.set_len(at as u64),
            1 => file.write_all_at(&[0; 4096], at.next_multiple_of(4096) as u64),
            2 => file.write_all_at(&dice.bytes(2000), at as u64),
            _ => file.write_all_at(&[sound[at] ^ (1 << dice.below(8))], at as u64),
        }
        .unwrap();
    }
}

/// Changes the name of every channel, as a fault of the disk might.
fn damage_and_keep_the_time(path: &Path) {
    let file = File::options().write(true).open(path).unwrap();
    let time = file.metadata().unwrap().modified().unwrap();
    let sound = fs::read(path).unwrap();
    for at in memchr::memmem::find_iter(&sound, "stable") {
        file.write_all_at(b"x", at as u64).unwrap();
    }
    file.set_modified(time).unwrap();
    assert!(fs::read(path).unwrap() != sound);
}

/// Some file systems count time in ticks, and a write in the tick of the last one leaves the time as it was.
async fn wait_for_a_later_time_than_that_of(path: &Path) {
    let (clock, time) = (Folder::new(), |path: &Path| {
        path.metadata().unwrap().modified().unwrap()
    });
    eventually("a tick", async || {
        (time(&clock.write("now", "x").join("now")) > time(path)).then_some(())
    })
    .await;
}

#[tokio::test]
async fn a_damaged_cache_is_built_again_and_a_damaged_snapshot_is_refused() {
    let (editions, cache, mut dice) = (Editions::of("a").await, Folder::new(), Dice(0));
    let start = || Server::start(&[editions.folder.arg(), "--cache-dir", cache.arg()]);
    drop(start());
    let (path, sound) = (cache.join(CACHE), fs::read(cache.join(CACHE)).unwrap());
    for _ in 0..rounds(40) {
        damage(&path, &mut dice);
        run(&["list", path.to_str().unwrap()]).fails_with(&[CACHE, "damaged"]);
        assert!(start().bundles().await == editions.answers[0]);
        assert!(fs::read(&path).unwrap() == sound);
    }
}

#[tokio::test]
async fn a_cache_that_is_damaged_in_service_fails_calls_until_it_is_built_again() {
    let (editions, cache, mut dice) = (Editions::of("a").await, Folder::new(), Dice(0));
    let server = Server::start(&[
        editions.folder.arg(),
        "--cache-dir",
        cache.arg(),
        "--poll",
        "0.01",
    ]);
    for round in 1..=rounds(20) {
        wait_for_a_later_time_than_that_of(&cache.join(CACHE)).await;
        damage(&cache.join(CACHE), &mut dice);
        // Nothing has been read from this snapshot, so none of it is in SQLite's memory.
        assert!(
            listing(&server)
                .await
                .ok()
                .is_none_or(|answer| answer == editions.answers[0]),
            "round {round}"
        );
        server.logs("serving a new catalog", round).await;
    }
    editions.comes_to_serve(&server, 0).await;
}

#[tokio::test]
async fn damage_that_leaves_the_time_and_size_alone_is_found_in_the_background() {
    let editions = Editions::of("a").await;
    let source = editions.folder.arg();
    for catalog in [source.to_owned(), format!("--catalog=a={source}")] {
        let cache = Folder::new();
        let server = Server::start(&[&catalog, "--cache-dir", cache.arg(), "--poll=0.05"]);
        server.logs("serving ", 1).await;
        let mut files = walkdir::WalkDir::new(cache.path()).into_iter().flatten();
        let path = files
            .find(|file| file.file_name() == CACHE)
            .unwrap()
            .into_path();
        let sound = fs::read(&path).unwrap();

        // While the server is stopped, it cannot see the time that the write gives the file.
        server.signal("STOP");
        damage_and_keep_the_time(&path);
        server.signal("CONT");

        server.logs("serving a new catalog", 1).await;
        assert!(fs::read(&path).unwrap() == sound);
    }
}

#[tokio::test]
async fn a_snapshot_that_is_not_cached_is_verified_too() {
    let (editions, temporary) = (Editions::of("a").await, Folder::new());
    let mut command = Server::command(&[editions.folder.arg(), "--poll=0.05"]);
    let server = Server::spawn(command.env("TMPDIR", temporary.path()));
    server.logs("serving ", 1).await;
    // The file has no name any more, so it is reached through the server's descriptor.
    let descriptors = fs::read_dir(format!("/proc/{}/fd", server.pid())).unwrap();
    let snapshot = descriptors
        .map(|descriptor| descriptor.unwrap().path())
        .find(|path| {
            path.read_link()
                .is_ok_and(|file| file.starts_with(temporary.path()))
        })
        .unwrap();

    server.signal("STOP");
    damage_and_keep_the_time(&snapshot);
    server.signal("CONT");

    server.logs("serving a new catalog", 1).await;
    editions.comes_to_serve(&server, 0).await;
}

#[tokio::test]
async fn with_the_cache_damaged_and_the_source_broken_calls_fail_and_loads_are_paced() {
    let (editions, cache) = (Editions::of("a").await, Folder::new());
    let server = Server::start(&[
        editions.folder.arg(),
        "--cache-dir",
        cache.arg(),
        "--poll=1",
        "--http=127.0.0.1:0",
    ]);
    editions.folder.write("changing.json", "{");
    server.logs("reload failed", 1).await;
    let failures = || metric(&server, "opshelf_reload_failures_total").unwrap();
    let (started, before) = (Instant::now(), failures());
    damage(&cache.join(CACHE), &mut Dice(0));
    assert_eq!(
        listing(&server).await.err().unwrap().code(),
        tonic::Code::Internal
    );
    let health = HealthClient::new(server.channel().await)
        .check(HealthCheckRequest::default())
        .await
        .unwrap();
    assert_eq!(health.get_ref().status(), ServingStatus::NotServing);
    assert_eq!(
        get(server.http_address(), "/readyz").1,
        "the snapshot is damaged\n"
    );
    eventually("more tries", async || {
        (failures() >= before.max(1.0) + 3.0).then_some(())
    })
    .await;
    assert!(started.elapsed() >= Duration::from_secs(2));
    editions.write(1);
    editions.comes_to_serve(&server, 1).await;
    assert_eq!(get(server.http_address(), "/readyz").1, "ok\n");
}

#[tokio::test]
async fn a_reload_copies_no_rows_from_a_damaged_cache() {
    let (editions, cache) = (Editions::of("a").await, Folder::new());
    let server = Server::start(&[
        editions.folder.arg(),
        "--cache-dir",
        cache.arg(),
        "--no-watch",
    ]);
    wait_for_a_later_time_than_that_of(&cache.join(CACHE)).await;
    let mut bytes = fs::read(cache.join(CACHE)).unwrap();
    bytes
        .chunks_mut(64)
        .filter(|chunk| **chunk == [b'x'; 64])
        .for_each(|chunk| chunk.fill(b'y'));
    editions.write(1);
    File::options()
        .write(true)
        .open(cache.join(CACHE))
        .unwrap()
        .write_all_at(&bytes, 0)
        .unwrap();
    server.signal("HUP");
    editions.comes_to_serve(&server, 1).await;
}

#[tokio::test]
async fn a_reload_copies_no_damage_that_has_yet_to_be_found() {
    let editions = Editions::of("a").await;
    let cache = Folder::new();
    let source = editions.folder.arg();
    let server = Server::start(&[source, "--cache-dir", cache.arg(), "--no-watch"]);
    editions.write(1);
    damage_and_keep_the_time(&cache.join(CACHE));
    server.signal("HUP");
    server.logs("serving a new catalog", 1).await;
    assert!(server.bundles().await == editions.answers[1]);
}

#[tokio::test]
async fn a_served_snapshot_may_be_touched_and_even_copied_over() {
    let (editions, folder) = (Editions::of("a").await, Folder::new());
    let [served, next] = [0, 1].map(|edition| {
        let path = folder
            .join(&format!("{edition}.db"))
            .to_str()
            .unwrap()
            .to_owned();
        editions.write(edition);
        run(&["build", editions.folder.arg(), "--to", &path]).succeeds();
        path
    });
    let server = Server::start(&[&served]);
    File::open(&served)
        .unwrap()
        .set_modified(UNIX_EPOCH)
        .unwrap();
    assert!(server.bundles().await == editions.answers[0]);

    let next = fs::read(next).unwrap();
    fs::write(&served, &next[..next.len() / 2]).unwrap();
    assert!(
        listing(&server)
            .await
            .err()
            .unwrap()
            .message()
            .contains("damaged")
    );
    fs::write(&served, next).unwrap();
    editions.comes_to_serve(&server, 1).await;
}

#[tokio::test]
async fn servers_that_share_a_cache_folder_each_serve_their_own_catalog() {
    let (catalogs, cache) = (join_all(["a", "b"].map(Editions::of)).await, Folder::new());
    let start =
        |it: &Editions| Server::start(&[it.folder.arg(), "--no-watch", "--cache-dir", cache.arg()]);
    for round in 0..rounds(6) {
        let servers = std::thread::scope(|scope| {
            [0, 1, 0]
                .map(|of| {
                    (
                        &catalogs[of],
                        scope.spawn({
                            let editions = &catalogs[of];
                            move || start(editions)
                        }),
                    )
                })
                .map(|(editions, starting)| (editions, starting.join().unwrap()))
        });
        for (editions, server) in &servers {
            assert!(server.bundles().await == editions.answers[round % 2]);
        }
        catalogs
            .iter()
            .for_each(|editions| editions.write(1 - round % 2));
        servers.iter().for_each(|(_, server)| server.signal("HUP"));
        for (editions, server) in &servers {
            editions.comes_to_serve(server, 1 - round % 2).await;
            assert!(!server.log().contains("cannot"), "{}", server.log());
        }
        assert_eq!(cache.names(), [CACHE]);
    }
}
