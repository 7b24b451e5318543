//! Starts from the cache while a remote source is away.

use std::fs;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::fixtures::{User, configmap};
use super::following::{Repository, metric_becomes, status};
use super::images::{Image, layer};
use super::mock::{Mock, Reply};
use crate::operations::metric;
use crate::promises::released_snapshot;
use crate::support::{Folder, Outcome, Server, package};

const FALLBACK: &str = "opshelf_catalog_fallback";

fn serve(user: &User, arguments: &[&str]) -> Command {
    user.serve(&[&["--cache-dir=cache"], arguments].concat())
}

fn fill_cache(user: &User, arguments: &[&str]) {
    let server = Server::spawn(&mut serve(user, arguments));
    assert_eq!(metric(&server, FALLBACK), Some(0.0));
}

async fn start_from_cache(user: &User, arguments: &[&str], packages: &[&str]) -> Server {
    let server = Server::spawn(&mut serve(user, arguments));
    assert_eq!(server.packages().await, packages);
    assert_eq!(metric(&server, FALLBACK), Some(1.0));
    assert_eq!(status(&server)["fallback"], true);
    assert!(server.log().contains("serving the cached catalog"));
    server
}

#[tokio::test]
async fn the_catalog_last_served_stands_in_until_the_registry_is_back() {
    let user = User::new();
    let repository = Repository::holding(Image::of("a"));
    let source = repository.reference();
    let first = Server::spawn(&mut serve(&user, &[&source]));
    repository.push(Image::of("b"));
    first.comes_to_serve(&["b"]).await;
    let images = status(&first)["images"].clone();
    drop(first);

    repository.go_down();
    let server = start_from_cache(&user, &[&source], &["b"]).await;
    assert_eq!(status(&server)["images"], images);
    metric_becomes(&server, "opshelf_reload_failing", 1.0).await;

    repository.push(Image::of("c"));
    server.comes_to_serve(&["c"]).await;
    assert_eq!(metric(&server, FALLBACK), Some(0.0));
    metric_becomes(&server, "opshelf_reload_failing", 0.0).await;
}

#[tokio::test]
#[expect(clippy::await_holding_lock, reason = "the lock makes a registry hang")]
async fn a_registry_that_hangs_is_an_outage_too() {
    let user = User::new();
    let repository = Repository::holding(Image::of("a"));
    let source = repository.reference();
    fill_cache(&user, &[&source]);
    let hang = repository.image.lock();
    let server = start_from_cache(&user, &[&source], &["a"]).await;
    drop(hang);
    metric_becomes(&server, FALLBACK, 0.0).await;
}

#[tokio::test]
async fn the_cache_of_an_earlier_release_stands_in_too() {
    let user = User::new();
    let repository = Repository::holding(Image::of("a"));
    let source = repository.reference();
    fill_cache(&user, &[&source]);
    repository.go_down();

    let cache = user.home.join("cache");
    let origin = fs::read(cache.join("opshelf-cache-v2.origin")).unwrap();
    let mut origin: serde_json::Value = serde_json::from_slice(&origin).unwrap();
    fs::remove_dir_all(&cache).unwrap();
    user.home
        .write("cache/opshelf-cache-v1.db", released_snapshot(1));
    let older = cache.join("opshelf-cache-v1.db");
    let digest = rusqlite::Connection::open(&older).and_then(|database| {
        database.query_row("SELECT digest FROM catalog", [], |row| row.get(0))
    });
    origin["snapshot_digest"] = serde_json::Value::String(digest.unwrap());
    user.home
        .write("cache/opshelf-cache-v1.origin", origin.to_string());

    let packages = Server::start(&[older.to_str().unwrap()]).packages().await;
    let packages: Vec<&str> = packages.iter().map(String::as_str).collect();
    start_from_cache(&user, &[&source], &packages).await;
    assert!(fs::read(older).unwrap() == released_snapshot(1));
}

#[tokio::test]
async fn a_snapshot_in_an_image_is_kept_for_an_outage() {
    let user = User::new();
    let folder = Folder::of(&package("a", "1.0.0"));
    user.run(&["build", folder.arg(), "--to", "a.db"])
        .succeeds();
    let snapshot = std::fs::read(user.home.join("a.db")).unwrap();
    let files = layer().file("database/index.db", snapshot);
    let repository = Repository::holding(Image::new(&[], [files.gzip()]));
    fill_cache(&user, &[&repository.reference()]);
    repository.go_down();
    start_from_cache(&user, &[&repository.reference()], &["a"]).await;
}

#[tokio::test]
async fn the_cache_stands_in_only_for_the_same_source_under_the_same_trust() {
    let user = User::new();
    let repository = Repository::holding(Image::of("a"));
    let source = repository.reference();
    fill_cache(&user, &[&source]);
    repository.go_down();
    let refuses = |arguments: &[&str]| {
        Outcome::of(&mut serve(&user, arguments)).fails_with(&["HTTP status 503"]);
    };

    refuses(&[&source.replace(":v1", ":v2")]);
    let key = rcgen::KeyPair::generate().unwrap().public_key_pem();
    user.home.write("key.pub", key);
    refuses(&[&source, "--verify-key=key.pub"]);
    let policy = r#"{"default": [{"type": "sigstoreSigned", "keyPath": "key.pub"}]}"#;
    user.home.write(".config/containers/policy.json", policy);
    refuses(&[&source]);
    std::fs::remove_file(user.home.join(".config/containers/policy.json")).unwrap();
    start_from_cache(&user, &[&source], &["a"]).await;

    // Another catalog has taken the snapshot's place.
    let other = Folder::of(&package("other", "1.0.0"));
    fill_cache(&user, &[other.arg()]);
    refuses(&[&source]);
}

#[tokio::test]
async fn a_registry_that_says_no_is_no_outage() {
    let user = User::new();
    let is_deleted = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&is_deleted);
    let image = Image::of("a");
    let registry = Mock::start(move |request| match flag.load(Ordering::Relaxed) {
        true => Reply::new(404, ""),
        false => image.answer(request),
    });
    let source = super::registry::reference(&registry);
    let other = Repository::holding(Image::of("b"));
    let both = [&other.reference(), source.as_str()];
    fill_cache(&user, &both);
    is_deleted.store(true, Ordering::Relaxed);
    Outcome::of(&mut serve(&user, &both)).fails_with(&["no such image"]);
    other.go_down();
    Outcome::of(&mut serve(&user, &both)).fails_with(&["no such image"]);
}

#[tokio::test]
async fn a_configmap_stands_in_only_for_its_own_cluster() {
    let user = User::new();
    let is_down = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&is_down);
    let api = Mock::start(move |_| match flag.load(Ordering::Relaxed) {
        true => Reply::new(500, ""),
        false => Reply::new(200, configmap("nginx").to_string()),
    });
    let source = ["configmap://olm/catalog"];
    fill_cache(user.uses_cluster(api.address), &source);
    is_down.store(true, Ordering::Relaxed);
    start_from_cache(&user, &source, &["nginx"]).await;

    let other = Mock::start(|_| Reply::new(500, ""));
    Outcome::of(&mut serve(user.uses_cluster(other.address), &source)).fails_with(&["500"]);
}

#[tokio::test]
async fn a_copy_of_a_server_outlasts_that_server() {
    let user = User::new();
    let folder = Folder::of(&package("a", "1.0.0"));
    let upstream = Server::start(&[folder.arg()]);
    let source = format!("grpc://{}", upstream.address);
    fill_cache(&user, &[&source]);
    upstream.signal("STOP");
    start_from_cache(&user, &[&source], &["a"]).await;
}

#[tokio::test]
async fn a_server_that_does_not_watch_catches_up_and_reloads_on_sighup() {
    let user = User::new();
    let repository = Repository::holding(Image::of("a"));
    let source = repository.reference();
    fill_cache(&user, &[&source]);
    repository.go_down();
    let line = "serve --host=127.0.0.1 -p0 --use-http --cache-dir=cache --no-watch";
    let mut command = user.command(&line.split(' ').collect::<Vec<_>>());
    let server = Server::spawn(command.arg(&source));
    assert_eq!(server.packages().await, ["a"]);

    repository.push(Image::of("b"));
    server.comes_to_serve(&["b"]).await;
    repository.push(Image::of("c"));
    server.signal("HUP");
    server.comes_to_serve(&["c"]).await;
}
