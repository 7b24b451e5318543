use std::os::unix::fs::symlink;

use crate::support::{Folder, Server, findings, package, run};

#[tokio::test]
async fn a_package_may_be_spread_over_files_and_sources() {
    let documents = package("a", "1.0.0");
    let one = Folder::new();
    let two = Folder::new();
    one.write_json(".hidden/deep/bundle.txt", &documents[2..])
        .write_json("z", &documents[..1]);
    two.write_json("channel.json", &documents[1..2]);
    let server = Server::start(&[one.arg(), two.join("channel.json").to_str().unwrap()]);
    assert_eq!(server.bundles().await.len(), 1);
}

#[tokio::test]
async fn indexignore_may_be_saved_on_windows_and_governs_names_before_its_own() {
    let folder = Folder::of(&package("a", "1.0.0"));
    folder
        .write(".indexignore", "\u{feff}.git\r\n*.md\r\nloop\r\n")
        .write(".git/HEAD", "prose")
        .write("x/README.md", "prose");
    folder
        .write("x/.indexignore", "!b.md")
        .write_json("x/b.md", &package("b", "1.0.0"));
    symlink("loop", folder.join("loop")).unwrap();
    assert_eq!(Server::start(&[folder.arg()]).packages().await, ["a", "b"]);
}

#[tokio::test]
async fn a_mounted_config_map_is_read_once() {
    let folder = Folder::new();
    folder
        .write_json("..2026_01_01/a.json", &package("a", "1.0.0"))
        .write_json("..2026_01_01/sub/b.json", &package("b", "1.0.0"));
    for (target, link) in [
        ("..2026_01_01", "..data"),
        ("..data/a.json", "a.json"),
        ("..data/sub", "sub"),
    ] {
        symlink(target, folder.join(link)).unwrap();
    }
    assert_eq!(Server::start(&[folder.arg()]).packages().await, ["a", "b"]);
    assert_eq!(findings(&folder), ["opm-refuses ..data"]);
}

#[test]
fn links_that_lead_nowhere_and_special_files_are_each_named() {
    let folder = Folder::of(&package("a", "1.0.0"));
    for (target, link) in [
        ("absent", "dangling"),
        (".", "parent"),
        ("self", "self"),
        ("/dev/null", "special"),
    ] {
        symlink(target, folder.join(link)).unwrap();
    }
    assert_eq!(
        findings(&folder),
        ["dangling", "parent", "self", "special"].map(|name| format!("unreadable-file {name}"))
    );
}

#[test]
fn a_missing_source_is_named() {
    run(&["serve", "no/such/catalog"]).fails_with(&["no/such/catalog", "check the path"]);
}
