//! What the catalogs of one server share, and what they must not.

use std::fs::{self, File};
use std::time::UNIX_EPOCH;

use tonic::Code;

use super::{catalogs, comes_to_report, comes_to_serve, packages, serve, status_code};
use crate::remote::fixtures::User;
use crate::remote::following::Repository;
use crate::remote::images::Image;
use crate::support::{Folder, Server, eventually, package};

fn snapshot_folders(cache: &Folder) -> Vec<String> {
    let mut names = cache.names();
    names.retain(|name| name.starts_with("opshelf-catalog-"));
    names
}

#[tokio::test]
async fn catalogs_of_the_same_source_are_fetched_and_stored_once() {
    let repository = Repository::holding(Image::of("a"));
    let image = repository.reference();
    let user = User::new();
    let cache = Folder::new();
    let one = format!("--catalog=one={image}");
    let two = format!("--catalog=two=docker://{image}");
    let server = Server::spawn(&mut user.serve(&[&one, &two, "--cache-dir", cache.arg()]));
    comes_to_serve(&server, "one", &["a"]).await;
    comes_to_serve(&server, "two", &["a"]).await;
    assert_eq!(repository.mock.count("GET", "/manifests/"), 1);
    assert_eq!(snapshot_folders(&cache).len(), 1);

    repository.push(Image::of("b"));
    comes_to_serve(&server, "one", &["b"]).await;
    comes_to_serve(&server, "two", &["b"]).await;

    // The last good catalog outlives the process.
    drop(server);
    repository.go_down();
    let server = Server::spawn(&mut user.serve(&[&one, "--cache-dir", cache.arg()]));
    comes_to_serve(&server, "one", &["b"]).await;
}

#[tokio::test]
#[expect(
    clippy::await_holding_lock,
    reason = "the lock makes the registry hang"
)]
async fn a_source_that_hangs_holds_up_only_its_own_catalog_and_readiness() {
    let repository = Repository::holding(Image::of("slow"));
    let hang = repository.image.lock();
    let folder = catalogs(&["quick"]);
    let slow = format!("--catalog=a={}", repository.reference());
    let quick = format!("--catalog=b={}/quick", folder.arg());
    let user = User::new();
    let server = Server::spawn(&mut user.serve(&[&slow, &quick]));
    comes_to_serve(&server, "b", &["quick"]).await;
    assert_eq!(
        packages(&server, "a").await.unwrap_err().code(),
        Code::Unavailable
    );
    assert_eq!(status_code(&server, "/readyz"), 503);

    drop(hang);
    comes_to_serve(&server, "a", &["slow"]).await;
    assert_eq!(status_code(&server, "/readyz"), 200);
}

#[tokio::test]
async fn a_registry_outage_holds_up_readiness_but_an_invalid_catalog_does_not() {
    let repository = Repository::holding(Image::of("remote"));
    repository.go_down();
    let folder = catalogs(&["good"]);
    folder.write("bad/catalog.json", "{");
    let remote = format!("--catalog=a={}", repository.reference());
    let bad = format!("--catalog=b={}/bad", folder.arg());
    let good = format!("--catalog=c={}/good", folder.arg());
    let user = User::new();
    let server = Server::spawn(&mut user.serve(&[&remote, &bad, &good]));
    comes_to_report(&server, "/catalogs/0/error", "503").await;
    comes_to_report(&server, "/catalogs/1/error", "catalog.json").await;
    comes_to_serve(&server, "c", &["good"]).await;
    assert_eq!(status_code(&server, "/readyz"), 503);

    repository.push(Image::of("remote"));
    comes_to_serve(&server, "a", &["remote"]).await;
    assert_eq!(status_code(&server, "/readyz"), 200);
}

#[tokio::test]
async fn all_share_one_inotify_instance_and_a_removed_catalog_takes_no_watch_of_another() {
    let folder = Folder::new();
    folder.write_json("outer/inner/catalog.json", &package("a", "1.0.0"));
    let inner = "{name: inner, source: outer/inner}";
    folder.write(
        "list.yaml",
        format!("catalogs: [{inner}, {{name: outer, source: outer}}]"),
    );
    let server = serve(&folder, "--catalogs list.yaml");
    for next in ["b", "c"] {
        folder.write_json("outer/inner/catalog.json", &package(next, "1.0.0"));
        comes_to_serve(&server, "inner", &[next]).await;
        comes_to_serve(&server, "outer", &[next]).await;
    }
    let descriptors = fs::read_dir(format!("/proc/{}/fd", server.pid())).unwrap();
    let targets = descriptors.filter_map(|entry| entry.ok()?.path().read_link().ok());
    assert_eq!(
        targets
            .filter(|target| target.ends_with("anon_inode:inotify"))
            .count(),
        1
    );

    folder.write("list.yaml", format!("catalogs: [{inner}]"));
    server.logs("`outer` has left the list", 1).await;
    for next in ["d", "e"] {
        folder.write_json("outer/inner/catalog.json", &package(next, "1.0.0"));
        comes_to_serve(&server, "inner", &[next]).await;
    }
}

#[tokio::test]
async fn a_cache_folder_goes_a_day_after_its_catalog_but_no_file_of_anothers_does() {
    let folder = catalogs(&["kept", "expired", "annotated", "recent"]);
    let cache = Folder::new();
    let start = |name: &str| {
        serve(
            &folder,
            &format!("--catalog a={name} --cache-dir {}", cache.arg()),
        )
    };
    let mut folders: Vec<String> = Vec::new();
    for name in ["kept", "expired", "annotated", "recent"] {
        comes_to_serve(&start(name), "a", &[name]).await;
        let mut all = snapshot_folders(&cache).into_iter();
        folders.push(all.find(|found| !folders.contains(found)).unwrap());
    }
    cache.write(&format!("{}/notes.txt", folders[2]), "mine");
    for old in &folders[..3] {
        File::open(cache.join(old))
            .unwrap()
            .set_modified(UNIX_EPOCH)
            .unwrap();
    }

    let server = start("kept");
    let file_counts = || -> Vec<_> {
        let contents = folders.iter().map(|name| cache.join(name).read_dir());
        contents
            .map(|files| files.ok().map(Iterator::count))
            .collect()
    };
    eventually("the sweep", async || {
        (file_counts() == [Some(1), None, Some(1), Some(1)]).then_some(())
    })
    .await;
    assert!(cache.join(&folders[2]).join("notes.txt").is_file());
    server.logs("the catalog is unchanged", 1).await;
}
