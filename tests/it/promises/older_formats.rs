//! A snapshot of an older format is served from a copy in the current one.

use std::fs;

use super::{HERE, released_snapshot};
use crate::support::{Folder, Server, package, run};

const REBUILDING: &str = "a copy of it is made";

fn format_1() -> (Folder, String) {
    let folder = Folder::new();
    folder.write("old.db", released_snapshot(1));
    let path = folder.join("old.db").to_str().unwrap().to_owned();
    (folder, path)
}

fn of_its_catalog() -> Server {
    Server::start(&[&format!("{HERE}/catalog.yaml")])
}

#[tokio::test]
async fn the_copy_is_made_once_if_there_is_a_cache() {
    let (folder, path) = format_1();
    let cache = Folder::new();
    let start = || Server::start(&[&path, "--cache-dir", cache.arg()]);
    assert!(start().log().contains(REBUILDING));

    let second = start();
    assert!(!second.log().contains(REBUILDING), "{}", second.log());
    assert_eq!(second.bundles().await, of_its_catalog().bundles().await);
    assert_eq!(cache.names(), ["opshelf-cache-v2.db"]);
    assert_eq!(folder.names(), ["old.db"]);
}

#[tokio::test]
async fn the_cache_of_another_catalog_is_not_taken_for_the_copy() {
    let (_folder, path) = format_1();
    let cache = Folder::new();
    let other = Folder::of(&package("other", "1.0.0"));
    drop(Server::start(&[other.arg(), "--cache-dir", cache.arg()]));

    let server = Server::start(&[&path, "--cache-dir", cache.arg()]);
    assert_eq!(server.bundles().await, of_its_catalog().bundles().await);
}

#[tokio::test]
async fn the_copy_stays_in_memory_if_no_folder_is_writable() {
    let (folder, path) = format_1();
    let no_folder = folder.join("old.db/tmp");
    let server = Server::spawn(Server::command(&[&path]).env("TMPDIR", no_folder));
    assert!(server.log().contains("no folder is writable"));
    assert_eq!(server.bundles().await, of_its_catalog().bundles().await);
    assert!(fs::read(path).unwrap() == released_snapshot(1));
}

#[tokio::test]
async fn it_merges_with_other_sources_and_can_be_built_into_the_current_format() {
    let (folder, path) = format_1();
    let other = Folder::of(&package("other", "1.0.0"));
    let merged = Server::start(&[&path, other.arg()]).packages().await;
    assert_eq!(merged.len(), of_its_catalog().packages().await.len() + 1);

    let new = folder.join("new.db").to_str().unwrap().to_owned();
    run(&["build", &path, "--to", &new]).succeeds();
    let server = Server::start(&[&new]);
    assert!(!server.log().contains(REBUILDING));
    assert_eq!(server.bundles().await, of_its_catalog().bundles().await);
}

#[test]
fn a_damaged_one_is_refused_by_name() {
    let (folder, path) = format_1();
    let mut bytes = released_snapshot(1);
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    folder.write("old.db", bytes);
    run(&["serve", &path]).fails_with(&[&path, "damaged"]);
}
