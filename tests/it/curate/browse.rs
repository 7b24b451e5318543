use std::process::Stdio;

use base64::Engine;
use serde_json::json;

use super::{api, column, give};
use crate::support::{Folder, Outcome, opshelf, package, package_with, run};

fn shop() -> Folder {
    let stable = "1.10.0 replaces 1.9.0 skipRange <1.10.0; 1.9.0 replaces 1.2.0; 1.2.0";
    let mut documents = package_with("cache", &[("stable-1.10", stable), ("stable-1.9", "1.9.0")]);
    let head = documents
        .iter_mut()
        .find(|document| document["name"] == "cache.v1.10.0")
        .unwrap();
    head["properties"][1]["value"] = json!({
        "displayName": "Kestrel Cache", "keywords": ["memory"], "provider": {"name": "Example"},
        "annotations": {"description": "Keeps   hot data\nclose, 速い and in front of any database that you run"},
        "description": "# Kestrel\nIt replicates across zones.",
    });
    give(&mut documents, "cache.v1.10.0", "olm.gvk", api("Cache"));
    give(&mut documents, "cache.v1.2.0", "olm.gvk", api("Backup"));
    documents.push(json!({"schema": "olm.deprecations", "package": "cache", "entries": [
        {"reference": {"schema": "olm.channel", "name": "stable-1.9"}, "message": "move to\nstable-1.10"},
        {"reference": {"schema": "olm.bundle", "name": "cache.v1.2.0"}, "message": "it leaks"},
    ]}));
    documents.extend(package("database", "2.0.0"));
    give(&mut documents, "database.v2.0.0", "olm.gvk", api("Backup"));
    Folder::of(&documents)
}

#[test]
fn packages_are_listed_with_display_names_and_heads() {
    insta::assert_snapshot!(run(&["list", shop().arg()]).succeeds().stdout, @r"
    PACKAGE   HEAD    DISPLAY NAME   DEFAULT      CONTENTS
    cache     1.10.0  Kestrel Cache  stable-1.10  3 bundles in 2 channels
    database  2.0.0   database       stable       1 bundle in 1 channel
    ");
}

#[test]
fn a_package_is_listed_in_version_order_with_its_deprecations() {
    let shop = shop();
    insta::assert_snapshot!(run(&["list", shop.arg(), "cache"]).succeeds().stdout, @r"
    cache: Kestrel Cache, by Example
    Keeps hot data close, 速い and in front of any database that you run

    CHANNEL      HEAD    ENTRIES  NOTES
    stable-1.9   1.9.0   1        deprecated
    stable-1.10  1.10.0  3        default

    VERSION  BUNDLE         CHANNELS                        NOTES
    1.2.0    cache.v1.2.0   stable-1.10                     deprecated
    1.9.0    cache.v1.9.0   stable-1.9 (head), stable-1.10
    1.10.0   cache.v1.10.0  stable-1.10 (head)

    channel stable-1.9 is deprecated: move to stable-1.10
    bundle cache.v1.2.0 is deprecated: it leaks
    ");
    let listing = run(&[
        "list",
        shop.arg(),
        "cache",
        "--channel",
        "stable-1.10",
        "-o",
        "json",
    ])
    .succeeds()
    .json();
    assert_eq!(column(&listing["channels"], "name"), ["stable-1.10"]);
    assert_eq!(
        column(&listing["channels"][0]["entries"], "version"),
        ["1.2.0", "1.9.0", "1.10.0"]
    );
    assert_eq!(listing["channels"][0]["entries"][2]["skipRange"], "<1.10.0");
}

#[test]
fn display_data_is_read_from_an_embedded_csv_too() {
    let mut documents = package("old", "1.0.0");
    let csv = json!({"kind": "ClusterServiceVersion", "spec": {"displayName": "Old Faithful"}});
    let data = base64::engine::general_purpose::STANDARD.encode(csv.to_string());
    documents[2]["properties"][1] = json!({"type": "olm.bundle.object", "value": {"data": data}});
    let list = run(&["list", Folder::of(&documents).arg(), "-o", "json"])
        .succeeds()
        .json();
    assert_eq!(list["packages"][0]["displayName"], "Old Faithful");
}

#[test]
fn a_table_is_cut_to_the_terminal_but_never_in_a_name() {
    let shop = shop();
    let at = |columns| {
        Outcome::of(opshelf(&["search", shop.arg(), "hot"]).env("COLUMNS", columns))
            .succeeds()
            .stdout
    };
    assert_eq!(
        at("61").lines().nth(1),
        Some("cache    1.10.0  Kestrel Cache  Keeps hot data close, 速い a…")
    );
    assert_eq!(at("4"), "PACKAGE  HEAD\ncache    1.10.0\n");
}

#[test]
fn a_catalog_with_graph_errors_is_listed_and_searched() {
    let channels = [
        ("forked", "1.0.0; 2.0.0"),
        ("circle", "1.0.0 replaces 2.0.0; 2.0.0 replaces 1.0.0"),
    ];
    let broken = Folder::of(&package_with("a", &channels));
    let text = run(&["list", broken.arg(), "a"]).succeeds().stdout;
    assert!(
        text.contains("default, 2 heads") && text.contains("no head"),
        "{text}"
    );
    assert_eq!(
        run(&["search", broken.arg(), "a", "-o", "json"])
            .succeeds()
            .json()["packages"][0]["head"],
        json!(null)
    );
}

#[test]
fn catalog_text_cannot_steer_the_terminal() {
    let mut documents = package_with("a", &[("x\u{1b}[2J", "1.0.0")]);
    documents[2]["properties"][1]["value"]["displayName"] = "A\u{1b}]0;\nB".into();
    let catalog = Folder::of(&documents);
    for args in [
        &["list", catalog.arg()][..],
        &["list", catalog.arg(), "a"],
        &["search", catalog.arg(), "a"],
    ] {
        let text = run(args).succeeds().stdout;
        assert!(
            !text.contains('\u{1b}') && text.contains("A\\u{1b}]0;\\nB"),
            "{text}"
        );
    }
}

#[test]
fn search_puts_more_words_first_and_then_names() {
    let shop = shop();
    let found = |args: &[&str]| {
        let hits = run(&[&["search", shop.arg(), "-o", "json"], args].concat()).json();
        column(&hits["packages"], "name").join(" ")
    };
    assert_eq!(found(&["DATABASE"]), "database cache");
    assert_eq!(found(&["database", "memory"]), "cache database");
    assert_eq!(found(&["kestrel operator for Kubernetes"]), "cache");
    assert_eq!(found(&["operator"]), "");
    assert_eq!(found(&["\"kestrel\",", "'memory'"]), "cache");
    assert_eq!(found(&["API:Cache"]), "cache");
    assert_eq!(found(&["api: \"Backup\", kestrel"]), "cache");
    assert_eq!(found(&["caches.example.com"]), "cache");
    assert_eq!(found(&["replicates"]), "cache");
    assert_eq!(found(&["plicates"]), "");
    for api in [
        "backup",
        "example.com/Backup",
        "example.com/v1/Backup",
        "Backup.example.com",
        "backups.example.com",
        "'Backup',",
        "example.com/v1 Backup",
    ] {
        assert_eq!(found(&["--api", api]), "database cache", "{api}");
    }
    assert_eq!(found(&["--api", "example.com/v2/Backup"]), "");
    assert_eq!(found(&["--api", "example.com", "kestrel"]), "cache");
}

#[test]
fn search_says_what_a_hit_lacks() {
    let shop = shop();
    insta::assert_snapshot!(run(&["search", shop.arg(), "api:Backup"]).succeeds().stdout, @r"
    PACKAGE   API                    VERSION
    database  example.com/v1 Backup  2.0.0
    cache     example.com/v1 Backup  1.2.0, not at the head
    ");
    let found = run(&["search", shop.arg(), "kestrel", "zebra", "-o", "json"]).json();
    assert_eq!(found["packages"][0]["missingWords"], json!(["zebra"]));
}

#[test]
fn search_knows_a_crd_by_the_name_that_its_csv_gives() {
    let mut documents = package("zoo", "1.0.0");
    documents[2]["properties"][1]["value"] =
        json!({"crdDescriptions": {"owned": [{"name": "mice.example.com", "kind": "Mouse"}]}});
    give(&mut documents, "zoo.v1.0.0", "olm.gvk", api("Mouse"));
    let zoo = Folder::of(&documents);
    run(&["search", zoo.arg(), "--api", "mice.example.com"]).succeeds();
}

#[test]
fn a_misspelt_search_shows_the_corrected_one_apart_from_its_own_hits() {
    let shop = shop();
    let outcome = run(&["search", shop.arg(), "api:Cahce"]).fails_with(&["`api:Cache`"]);
    assert!(outcome.stdout.contains("example.com/v1 Cache"));
    let found = run(&["search", shop.arg(), "api:Cahce", "-o", "json"]).json();
    assert_eq!(found["packages"], json!([]));
    assert_eq!(column(&found["suggestion"]["packages"], "name"), ["cache"]);
}

#[test]
fn a_miss_is_an_error_with_the_nearest_names() {
    let shop = shop();
    run(&["list", shop.arg(), "cahce"])
        .fails_with(&["no package `cahce`", "did you mean `cache`?"]);
    run(&["list", shop.arg(), "data"]).fails_with(&["did you mean `database`?"]);
    run(&["list", shop.arg(), "cache", "--channel", "fast"])
        .fails_with(&["`stable-1.9` and `stable-1.10`"]);
    run(&["search", shop.arg(), "databse"]).fails_with(&["did you mean `database`?"]);
    run(&["search", shop.arg(), "--api", "Bakcup"]).fails_with(&["did you mean `api:Backup`?"]);
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    for shell in ["bash", "zsh", "fish"] {
        let script = run(&["completions", shell]).succeeds().stdout;
        assert!(
            script.contains("images") && script.contains("mirror"),
            "{shell}"
        );
    }
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let shop = shop();
    let commands: [&[&str]; _] = [
        &["list", shop.arg()],
        &["search", shop.arg(), "cache", "-o", "json"],
        &["images", shop.arg(), "--since", shop.arg(), "-o", "json"],
        &["graph", shop.arg(), "cache", "-o", "svg"],
        &["diff", shop.arg(), shop.arg()],
        &["completions", "bash"],
    ];
    for args in commands {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let outcome = Outcome::of(opshelf(args).stdout(Stdio::from(writer))).succeeds();
        assert_eq!(outcome.stderr, "", "{args:?}");
    }
}
