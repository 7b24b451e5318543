//! Reloads of a running server. What depends on timing is tested on a simulated clock, in
//! `src/load/follow/machine/tests.rs`.

use std::fs;
use std::os::unix::fs::symlink;

use tokio::net::{TcpListener, TcpStream};

use super::{SWAPPED, metric};
use crate::support::{Folder, Server, eventually, package, run};

/// So long that only an event can explain a reload.
const NO_POLLING: [&str; 2] = ["--poll", "3600"];

async fn comes_to_serve(server: &Server, packages: &[&str]) {
    eventually(&format!("{packages:?} are served"), async || {
        (server.try_packages().await.ok()? == packages).then_some(())
    })
    .await;
}

#[tokio::test]
async fn edits_renames_new_folders_and_removals_are_followed() {
    let folder = Folder::of(&package("a", "1.0.0"));
    let outside = Folder::new();
    let server = Server::start(&[&[folder.arg()], &NO_POLLING[..]].concat());
    folder.write_json("catalog.json", &package("b", "1.0.0"));
    comes_to_serve(&server, &["b"]).await;

    outside.write_json("saved", &package("c", "1.0.0"));
    fs::rename(outside.join("saved"), folder.join("catalog.json")).unwrap();
    folder.write_json("new/deep/d.json", &package("d", "1.0.0"));
    comes_to_serve(&server, &["c", "d"]).await;

    folder.write_json("new/deep/d.json", &package("e", "1.0.0"));
    fs::remove_file(folder.join("catalog.json")).unwrap();
    comes_to_serve(&server, &["e"]).await;
}

#[tokio::test]
async fn a_folder_that_takes_the_place_of_the_source_is_watched_in_turn() {
    let parent = Folder::new();
    parent.write_json("source/deep/c.json", &package("a", "1.0.0"));
    parent.write_json("new/deep/c.json", &package("b", "1.0.0"));
    let source = parent.join("source");
    let server = Server::start(&[&[source.to_str().unwrap()], &NO_POLLING[..]].concat());
    fs::rename(&source, parent.join("old")).unwrap();
    fs::rename(parent.join("new"), &source).unwrap();
    comes_to_serve(&server, &["b"]).await;
    for name in ["c", "d"] {
        parent.write_json("source/deep/c.json", &package(name, "1.0.0"));
        comes_to_serve(&server, &[name]).await;
    }
}

#[tokio::test]
async fn kubernetes_swap_of_a_volume_is_followed_for_the_folder_and_for_one_file() {
    let volume = Folder::new();
    let mount = |name: &str| {
        volume.write_json(&format!("..{name}/c.json"), &package(name, "1.0.0"));
        symlink(format!("..{name}"), volume.join("..data_tmp")).unwrap();
        fs::rename(volume.join("..data_tmp"), volume.join("..data")).unwrap();
    };
    mount("a");
    symlink("..data/c.json", volume.join("c.json")).unwrap();
    let servers = [volume.arg(), volume.join("c.json").to_str().unwrap()]
        .map(|source| Server::start(&[&[source], &NO_POLLING[..]].concat()));
    for (old, new) in [("a", "b"), ("b", "c")] {
        mount(new);
        fs::remove_dir_all(volume.join(&format!("..{old}"))).unwrap();
        for server in &servers {
            comes_to_serve(server, &[new]).await;
        }
    }
}

#[tokio::test]
async fn a_change_that_sends_no_event_is_found_by_polling() {
    let folder = Folder::new();
    let elsewhere = Folder::of(&package("a", "1.0.0"));
    symlink(elsewhere.join("catalog.json"), folder.join("link")).unwrap();
    let server = Server::start(&[folder.arg(), "--poll", "0.1"]);
    for name in ["b", "c"] {
        elsewhere.write_json("catalog.json", &package(name, "1.0.0"));
        comes_to_serve(&server, &[name]).await;
    }
}

#[tokio::test]
async fn a_snapshot_that_is_built_again_is_followed() {
    let folder = Folder::new();
    let path = folder.join("c.db").to_str().unwrap().to_owned();
    let build = |name| {
        run(&[
            "build",
            Folder::of(&package(name, "1.0.0")).arg(),
            "--to",
            &path,
        ])
        .succeeds()
    };
    build("a");
    let server = Server::start(&[&path]);
    build("b");
    comes_to_serve(&server, &["b"]).await;
}

#[tokio::test]
async fn without_watching_only_sighup_reloads() {
    let folder = Folder::of(&package("a", "1.0.0"));
    let server = Server::start(&[folder.arg(), "--no-watch"]);
    // By the time that a watching server has followed two changes, this one would have followed
    // one.
    let watching = Server::start(&[folder.arg()]);
    for name in ["b", "c"] {
        folder.write_json("catalog.json", &package(name, "1.0.0"));
        comes_to_serve(&watching, &[name]).await;
    }
    assert_eq!(server.packages().await, ["a"]);
    server.signal("HUP");
    comes_to_serve(&server, &["c"]).await;
}

#[tokio::test]
async fn a_burst_of_writes_is_one_swap_and_an_ignored_file_or_a_touch_is_none() {
    let folder = Folder::of(&package("a", "1.0.0"));
    folder.write(".indexignore", "busy.log");
    let server = Server::start(&[folder.arg(), "--http", ":0"]);

    // The server is suspended meanwhile, so that no stall of this test can split the burst in two.
    server.signal("STOP");
    for number in 0..40 {
        let name = format!("p{number}");
        folder.write_json(&format!("{name}.json"), &package(&name, "1.0.0"));
    }
    server.signal("CONT");
    eventually("the swap", async || {
        folder.write("busy.log", server.log());
        server.log().find(SWAPPED)
    })
    .await;
    let packages = eventually("an answer", async || server.try_packages().await.ok()).await;
    assert_eq!(packages.len(), 41);

    // A reload that changes nothing is silent, unless it ends a failure. So one is caused first.
    let outside = Folder::new();
    outside.write("broken.json", "{");
    fs::rename(outside.join("broken.json"), folder.join("broken.json")).unwrap();
    server.logs("reload failed", 1).await;
    folder.write_json("catalog.json", &package("a", "1.0.0"));
    fs::remove_file(folder.join("broken.json")).unwrap();
    server.signal("HUP");
    server.logs("the catalog being served again", 1).await;
    assert_eq!(metric(&server, "opshelf_reloads_total"), Some(1.0));
}

#[tokio::test]
async fn a_broken_empty_or_deleted_source_leaves_the_last_good_catalog_until_it_is_mended() {
    let parent = Folder::new();
    parent.write_json("catalog/c.json", &package("a", "1.0.0"));
    let server = Server::start(&[parent.join("catalog").to_str().unwrap(), "--http", ":0"]);
    let faults: [(&dyn Fn(), &str); 3] = [
        (
            &|| fs::write(parent.join("catalog/c.json"), "\n{\"schema\"").unwrap(),
            "c.json:2: not valid JSON",
        ),
        (
            &|| fs::remove_file(parent.join("catalog/c.json")).unwrap(),
            "become empty",
        ),
        (
            &|| fs::remove_dir(parent.join("catalog")).unwrap(),
            "cannot read it",
        ),
    ];
    for (fault, words) in faults {
        fault();
        server.logs(words, 1).await;
        eventually("the metric", async || {
            metric(&server, "opshelf_reload_failing").filter(|value| *value == 1.0)
        })
        .await;
        assert_eq!(server.packages().await, ["a"]);
        assert_eq!(super::get(server.http_address(), "/readyz").1, "ok\n");
    }
    parent.write_json("catalog/c.json", &package("b", "1.0.0"));
    comes_to_serve(&server, &["b"]).await;
    assert_eq!(metric(&server, "opshelf_reload_failing"), Some(0.0));
    assert!(metric(&server, "opshelf_reload_failures_total") >= Some(3.0));
}

#[tokio::test]
async fn a_remote_source_is_polled_and_its_loss_leaves_the_last_good_catalog() {
    let folder = Folder::of(&package("a", "1.0.0"));
    let upstream = Server::start(&[folder.arg()]);
    let mirror = Server::start(&[&format!("grpc://{}", upstream.address), "--poll", "0.2"]);
    folder.write_json("catalog.json", &package("b", "1.0.0"));
    comes_to_serve(&mirror, &["b"]).await;
    let failures = mirror.log().matches("reload failed").count();
    drop(upstream);
    mirror.logs("reload failed", failures + 1).await;
    assert_eq!(mirror.packages().await, ["b"]);
}

#[tokio::test]
async fn of_several_sources_a_remote_one_is_fetched_again_only_for_a_reason() {
    let remote = Folder::of(&package("a", "1.0.0"));
    let local = Folder::of(&package("l", "1.0.0"));
    let scratch = Folder::new();
    let upstream = Server::start(&[remote.arg()]);
    let mut command = Server::command(&[
        &format!("grpc://{}", upstream.address),
        local.arg(),
        "--poll",
        "0.2",
    ]);
    let mut server = Server::spawn(command.env("TMPDIR", scratch.path()));
    let copies = || {
        scratch
            .names()
            .into_iter()
            .filter(|name| scratch.join(name).join("work").is_dir())
            .collect::<Vec<_>>()
    };
    let first = copies();
    assert_eq!(first.len(), 1);

    local.write_json("catalog.json", &package("m", "1.0.0"));
    comes_to_serve(&server, &["a", "m"]).await;
    server.logs(SWAPPED, 1).await;
    assert_eq!(
        server.log().matches("channel heads only").count(),
        1,
        "{}",
        server.log()
    );
    assert_eq!(copies(), first);

    fs::remove_dir_all(scratch.join(&first[0])).unwrap();
    local.write_json("catalog.json", &package("n", "1.0.0"));
    comes_to_serve(&server, &["a", "n"]).await;

    remote.write_json("catalog.json", &package("b", "1.0.0"));
    comes_to_serve(&server, &["b", "n"]).await;

    let before = copies();
    server.signal("HUP");
    eventually("a new copy has replaced the old one", async || {
        matches!(&copies()[..], [only] if !before.contains(only)).then_some(())
    })
    .await;
    // No load is under way after one more swap.
    local.write_json("catalog.json", &package("p", "1.0.0"));
    comes_to_serve(&server, &["b", "p"]).await;

    server.signal("TERM");
    assert!(server.exit_status().await.success());
    assert_eq!(copies(), [""; 0]);
}

#[tokio::test]
async fn files_that_never_settle_are_reported() {
    let folder = Folder::of(&package("a", "1.0.0"));
    let server = Server::start(&[folder.arg()]);
    eventually("the complaint", async || {
        folder.write_json("catalog.json", &package("b", "1.0.0"));
        server.log().find("the files keep changing")
    })
    .await;
    comes_to_serve(&server, &["b"]).await;
}

#[tokio::test]
async fn a_file_that_is_added_while_the_start_waits_for_another_source_is_served() {
    let folder = Folder::of(&package("a", "1.0.0"));
    let remote = Folder::of(&package("r", "1.0.0"));
    let upstream = Server::start(&[remote.arg()]);

    // The second source is behind a proxy, which holds the load up while a file is added.
    let proxy = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let sources = [
        folder.arg().to_owned(),
        format!("grpc://{}", proxy.local_addr().unwrap()),
    ];
    let starting = tokio::task::spawn_blocking(move || {
        Server::start(&[&sources[0], &sources[1], "--no-watch"])
    });
    let (mut client, _) = proxy.accept().await.unwrap();
    folder.write_json("late.json", &package("b", "1.0.0"));
    let upstream_address = upstream.address;
    tokio::spawn(async move {
        loop {
            let mut server = TcpStream::connect(upstream_address).await.unwrap();
            tokio::spawn(
                async move { tokio::io::copy_bidirectional(&mut client, &mut server).await },
            );
            (client, _) = proxy.accept().await.unwrap();
        }
    });

    let server = starting.await.unwrap();
    assert_eq!(server.packages().await, ["a", "b", "r"]);
    let log = server.log();
    assert_eq!(log.matches("channel heads only").count(), 1, "{log}");
}

#[tokio::test]
async fn one_of_several_sources_that_empties_leaves_the_last_good_catalog() {
    let first = Folder::of(&package("a", "1.0.0"));
    let second = Folder::of(&package("b", "1.0.0"));
    second.write("note.yaml", "schema: note");
    let always_empty = Folder::new();
    let cache = Folder::new();
    let args = [
        first.arg(),
        always_empty.arg(),
        second.arg(),
        "--cache-dir",
        cache.arg(),
    ];
    drop(Server::start(&args));
    let server = Server::start(&args);

    fs::remove_file(second.join("catalog.json")).unwrap();
    let refusal = format!("the source {} has become empty", second.arg());
    server.logs(&refusal, 1).await;
    assert_eq!(server.packages().await, ["a", "b"]);

    second.write_json("catalog.json", &package("c", "1.0.0"));
    comes_to_serve(&server, &["a", "c"]).await;
    first.write("catalog.json", "");
    let refusal = format!("the source {} has become empty", first.arg());
    server.logs(&refusal, 1).await;
    assert_eq!(server.packages().await, ["a", "c"]);
}
