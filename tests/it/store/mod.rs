//! Snapshots and the cache.

mod blobs;

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::PathBuf;

use crate::support::{Folder, Outcome, Server, bulky_package, opshelf, package, run};

struct Cached {
    catalog: Folder,
    cache: Folder,
}

impl Cached {
    /// A catalog of package `a`, and a cache of it.
    fn new() -> Self {
        let cached = Self {
            catalog: Folder::of(&package("a", "1.0.0")),
            cache: Folder::new(),
        };
        cached.start();
        cached
    }

    fn start(&self) -> Server {
        Server::start(&[self.catalog.arg(), "--cache-dir", self.cache.arg()])
    }

    fn file(&self) -> PathBuf {
        self.cache.join("opshelf-cache-v2.db")
    }
}

/// A snapshot of package `a`, and its path.
fn snapshot(catalog: &Folder) -> (Folder, String) {
    let folder = Folder::new();
    let path = folder.join("a snapshot?.db").to_str().unwrap().to_owned();
    run(&["build", catalog.arg(), "--to", &path]).succeeds();
    (folder, path)
}

fn with_format(mut snapshot: Vec<u8>, format: u8) -> Vec<u8> {
    snapshot[63] = format;
    snapshot
}

#[tokio::test]
async fn a_snapshot_serves_what_its_catalog_does_alone_or_merged() {
    let (catalog, other) = (
        Folder::of(&package("a", "1.0.0; 1.1.0 replaces 1.0.0")),
        Folder::of(&package("b", "1.0.0")),
    );
    let (folder, path) = snapshot(&catalog);
    assert_eq!(
        Server::start(&[&path]).bundles().await,
        Server::start(&[catalog.arg()]).bundles().await
    );
    assert_eq!(
        Server::start(&[&path, other.arg()]).packages().await,
        ["a", "b"]
    );
    run(&["validate", &path, "--strict"]).succeeds();
    assert_eq!(folder.names(), ["a snapshot?.db"]);
}

#[test]
fn a_snapshot_is_an_ordinary_database_and_the_same_input_gives_the_same_bytes() {
    let documents = bulky_package("a", 50, "");
    let ((_one, path), (_two, again)) = (
        snapshot(&Folder::of(&documents)),
        snapshot(&Folder::of(&documents)),
    );
    assert!(fs::read(&path).unwrap() == fs::read(again).unwrap());
    let database = rusqlite::Connection::open(path).unwrap();
    let ask = |sql: &str| {
        database
            .query_row(&format!("SELECT CAST(({sql}) AS TEXT)"), [], |row| {
                row.get::<_, String>(0)
            })
            .unwrap()
    };
    assert_eq!(ask("SELECT * FROM pragma_integrity_check"), "ok");
    assert_eq!(ask("SELECT count(*) FROM pragma_foreign_key_check"), "0");
    assert_eq!(ask("SELECT * FROM pragma_user_version"), "2");
    assert_eq!(
        ask("SELECT head FROM channel WHERE package = 'a'"),
        "a.v1.50.0"
    );
}

#[test]
fn a_newer_or_damaged_snapshot_is_refused_by_name_and_untouched() {
    let catalog = Folder::of(&package("a", "1.0.0"));
    let (_folder, path) = snapshot(&catalog);
    let sound = fs::read(&path).unwrap();
    for (bytes, cause) in [
        (with_format(sound.clone(), 99), "format 99"),
        (sound[..sound.len() / 2].to_vec(), "truncated"),
    ] {
        fs::write(&path, &bytes).unwrap();
        run(&["serve", &path]).fails_with(&[&path, cause]);
        run(&["validate", &path]).fails_with(&[&path, cause]);
        assert!(fs::read(&path).unwrap() == bytes);
    }
}

#[test]
fn build_replaces_only_a_snapshot_and_only_with_a_whole_one() {
    let catalog = Folder::of(&package("a", "1.0.0"));
    let (folder, path) = snapshot(&catalog);
    run(&["build", catalog.arg(), "--to", &path]).succeeds();
    let sound = fs::read(&path).unwrap();
    catalog.write("broken", "{");
    run(&["build", catalog.arg(), "--to", &path]).fails_with(&["broken"]);
    assert!(fs::read(&path).unwrap() == sound);
    assert_eq!(folder.names().len(), 1);

    fs::remove_file(catalog.join("broken")).unwrap();
    for other in [b"notes".to_vec(), with_format(sound, 99)] {
        fs::write(&path, &other).unwrap();
        run(&["build", catalog.arg(), "--to", &path]).fails_with(&["will not replace"]);
        assert!(fs::read(&path).unwrap() == other);
    }
}

#[test]
fn build_refuses_its_own_source_and_what_looks_like_an_image() {
    let catalog = Folder::of(&package("a", "1.0.0"));
    let (folder, path) = snapshot(&catalog);
    run(&["build", &path, "--to", &path]).fails_with(&["is part of the source"]);
    catalog.write("empty.json", "");
    let empty = catalog.join("empty.json");
    run(&["build", catalog.arg(), "--to", empty.to_str().unwrap()])
        .fails_with(&["is part of the source"]);

    let mut command = opshelf(&["build", catalog.arg(), "--to", "registry.example.com/c:v1"]);
    Outcome::of(command.current_dir(folder.path())).fails_with(&["looks like an image"]);
    assert_eq!(folder.names().len(), 1);
}

#[test]
fn build_keeps_a_link_to_the_earlier_snapshot_and_its_mode() {
    let (folder, path) = snapshot(&Folder::of(&package("a", "1.0.0")));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o640)).unwrap();
    let link = folder.join("current.db");
    symlink(&path, &link).unwrap();
    let next = Folder::of(&package("next", "1.0.0"));
    run(&["build", next.arg(), "--to", link.to_str().unwrap()]).succeeds();

    assert!(link.is_symlink());
    assert_eq!(fs::metadata(&path).unwrap().mode() & 0o777, 0o640);
    assert!(run(&["list", &path]).stdout.contains("next"));
}

#[tokio::test]
async fn an_unchanged_catalog_is_not_parsed_again_even_if_it_has_moved() {
    let mut cached = Cached::new();
    let first = cached.file().metadata().unwrap();
    cached.catalog = Folder::of(&package("a", "1.0.0"));
    let server = cached.start();
    assert!(server.log().contains("unchanged"), "{}", server.log());
    assert_eq!(cached.file().metadata().unwrap().ino(), first.ino());
    assert_eq!(server.packages().await, ["a"]);
}

#[tokio::test]
async fn a_change_that_keeps_the_size_and_the_time_is_noticed() {
    let cached = Cached::new();
    let path = cached.catalog.join("catalog.json");
    let time = path.metadata().unwrap().modified().unwrap();
    cached
        .catalog
        .write_json("catalog.json", &package("b", "1.0.0"));
    fs::File::open(path).unwrap().set_modified(time).unwrap();
    assert_eq!(cached.start().packages().await, ["b"]);
}

#[tokio::test]
async fn a_damaged_or_foreign_cache_is_rebuilt_and_other_files_are_left_alone() {
    let cached = Cached::new();
    cached.cache.write("pogreb.v1/digest", "theirs");
    let (sound, expected) = (
        fs::read(cached.file()).unwrap(),
        cached.start().bundles().await,
    );
    let flipped = |at: usize| {
        sound
            .iter()
            .enumerate()
            .map(|(index, byte)| byte ^ u8::from(index == at))
            .collect::<Vec<u8>>()
    };
    let in_a_string = sound
        .windows(8)
        .rposition(|window| window == b"a.v1.0.0")
        .unwrap();
    let damaged = [
        vec![],
        b"prose".to_vec(),
        sound[..sound.len() - 1].to_vec(),
        flipped(17),
        flipped(69),
        flipped(in_a_string),
    ];
    for bytes in damaged {
        fs::write(cached.file(), bytes).unwrap();
        assert_eq!(cached.start().bundles().await, expected);
        assert!(fs::read(cached.file()).unwrap() == sound);
    }
    assert_eq!(cached.cache.names(), ["opshelf-cache-v2.db", "pogreb.v1"]);
}

#[tokio::test]
async fn a_cache_of_a_newer_format_is_left_alone() {
    let cached = Cached::new();
    let newer = with_format(fs::read(cached.file()).unwrap(), 99);
    fs::write(cached.file(), &newer).unwrap();
    assert_eq!(cached.start().packages().await, ["a"]);
    assert!(fs::read(cached.file()).unwrap() == newer);
}

#[tokio::test]
async fn the_cache_may_live_inside_the_catalog() {
    let catalog = Folder::of(&package("a", "1.0.0"));
    let start = || Server::start(&[catalog.arg(), "--cache-dir", catalog.arg()]);
    drop(start());
    assert!(start().log().contains("unchanged"));
}
