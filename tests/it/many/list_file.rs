//! The file that lists the catalogs, which is itself followed.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;

use tonic::Code;

use super::{catalogs, comes_to_report, comes_to_serve, json, packages, serve};
use crate::operations::metric;
use crate::support::{Folder, Olm, Outcome, Server, package};

#[tokio::test]
async fn catalogs_come_and_go_as_kubernetes_swaps_the_file_and_their_clients_are_told() {
    let folder = catalogs(&["a", "b", "c"]);
    let mount = |version: &str, items: &str| {
        folder.write(
            &format!("volume/..{version}/list.yaml"),
            format!("catalogs: [{items}]"),
        );
        symlink(format!("..{version}"), folder.join("volume/..tmp")).unwrap();
        fs::rename(folder.join("volume/..tmp"), folder.join("volume/..data")).unwrap();
    };
    mount("1", "{name: a, source: ../a}, {name: b, source: ../b}");
    symlink("..data/list.yaml", folder.join("volume/list.yaml")).unwrap();
    let server = serve(&folder, "--catalogs volume/list.yaml");
    comes_to_serve(&server, "a", &["a"]).await;
    comes_to_serve(&server, "b", &["b"]).await;
    let mut kept = Olm::dial_as("a", server.address).await;
    let mut removed = Olm::dial_as("b", server.address).await;
    let mut early = Olm::dial_as("c", server.address).await;
    kept.packages().await.unwrap();
    removed.packages().await.unwrap();
    early.packages().await.unwrap_err();

    mount(
        "2",
        "{name: a, source: ../a}, {name: c, source: [../b, ../c]}",
    );
    early.next_connection().await;
    assert_eq!(early.packages().await.unwrap(), ["b", "c"]);
    removed.next_connection().await;
    assert_eq!(removed.packages().await.unwrap_err().code(), Code::NotFound);
    assert_eq!(kept.packages().await.unwrap(), ["a"]);
    assert_eq!(*kept.connections.borrow(), 1);
    let calls =
        r#"opshelf_grpc_calls_total{catalog="b",rpc="api.Registry/ListPackages",code="OK"}"#;
    assert_eq!(metric(&server, calls), None);
}

#[tokio::test]
async fn a_bad_edit_keeps_the_last_good_list_and_a_bad_source_the_last_good_catalog() {
    let folder = catalogs(&["old", "new"]);
    let list = |source: &str| format!("catalogs:\n- name: a\n  source: {source}\n");
    folder.write("list.yaml", list("old"));
    let server = serve(&folder, "--catalogs list.yaml");
    comes_to_serve(&server, "a", &["old"]).await;
    let mut olm = Olm::dial_as("a", server.address).await;
    olm.packages().await.unwrap();

    folder.write("list.yaml", "");
    comes_to_report(&server, "/listError", "there is no list").await;
    assert_eq!(metric(&server, "opshelf_catalog_list_failing"), Some(1.0));
    folder.write("list.yaml", list("mistyped"));
    comes_to_report(&server, "/catalogs/0/error", "mistyped").await;
    assert_eq!(json(&server, "/api/v1/catalogs").get("listError"), None);
    assert_eq!(packages(&server, "a").await.unwrap(), ["old"]);

    folder.write("list.yaml", list("new"));
    olm.next_connection().await;
    assert_eq!(olm.packages().await.unwrap(), ["new"]);
    assert_eq!(
        json(&server, "/api/v1/catalogs")["catalogs"][0].get("error"),
        None
    );
    assert_eq!(
        metric(&server, r#"opshelf_reloads_total{catalog="a"}"#),
        Some(1.0)
    );
}

#[tokio::test]
async fn a_source_that_is_edited_to_an_empty_folder_is_refused_until_it_has_packages() {
    let folder = catalogs(&["old"]);
    fs::create_dir(folder.join("new")).unwrap();
    folder.write("list.yaml", "catalogs: [{name: a, source: old}]");
    let server = serve(&folder, "--catalogs list.yaml");
    comes_to_serve(&server, "a", &["old"]).await;
    let mut olm = Olm::dial_as("a", server.address).await;
    olm.packages().await.unwrap();

    folder.write("list.yaml", "catalogs: [{name: a, source: new}]");
    comes_to_report(&server, "/catalogs/0/error", "has become empty").await;
    assert_eq!(olm.packages().await.unwrap(), ["old"]);
    assert_eq!(*olm.connections.borrow(), 1);
    comes_to_serve(&serve(&folder, "--catalogs list.yaml"), "a", &[]).await;

    folder.write_json("new/catalog.json", &package("new", "1.0.0"));
    olm.next_connection().await;
    assert_eq!(olm.packages().await.unwrap(), ["new"]);
}

#[tokio::test]
async fn a_source_that_is_edited_to_a_copy_is_followed_but_is_no_swap() {
    let folder = catalogs(&["a"]);
    folder.write_json("copy/catalog.json", &package("a", "1.0.0"));
    folder.write("list.yaml", "catalogs: [{name: a, source: a}]");
    let server = serve(&folder, "--catalogs list.yaml");
    comes_to_serve(&server, "a", &["a"]).await;

    folder.write("list.yaml", "catalogs: [{name: a, source: copy}]");
    server.logs("serving catalog `a`", 2).await;
    folder.write_json("copy/catalog.json", &package("b", "1.0.0"));
    comes_to_serve(&server, "a", &["b"]).await;
    assert_eq!(
        metric(&server, r#"opshelf_reloads_total{catalog="a"}"#),
        Some(1.0)
    );
}

#[tokio::test]
async fn catalogs_that_swap_their_own_ports_find_them_free() {
    let folder = catalogs(&["a", "b"]);
    let listeners = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let mut addresses = listeners.map(|listener| listener.local_addr().unwrap());
    folder.write("list.yaml", "catalogs: []");
    let server = serve(&folder, "--catalogs list.yaml");
    for round in 1..=3 {
        addresses.reverse();
        let [a, b] = addresses.map(|address| address.port());
        let items = format!("{{name: a, source: a, port: {a}}}, {{name: b, source: b, port: {b}}}");
        folder.write("list.yaml", format!("catalogs: [{items}]"));
        server.signal("HUP");
        server.logs("also listens on", 2 * round).await;
        for (address, name) in addresses.into_iter().zip(["a", "b"]) {
            assert_eq!(Olm::dial(address).await.packages().await.unwrap(), [name]);
        }
    }
    assert!(!server.log().contains("cannot listen"), "{}", server.log());
}

#[tokio::test]
async fn without_watching_the_list_is_read_again_on_sighup() {
    let folder = catalogs(&["a"]);
    folder.write(
        "list.yaml",
        "\u{feff}# None yet.\r\n---\r\ncatalogs: []\r\n---\r\n",
    );
    let list = folder.join("list.yaml");
    let server = Server::start(&["--no-watch", "--catalogs", list.to_str().unwrap()]);
    folder.write(
        "list.yaml",
        r#"{"catalogs": [{"name": "a", "source": "a"}]}"#,
    );
    server.signal("HUP");
    comes_to_serve(&server, "a", &["a"]).await;
}

#[test]
fn a_bad_list_stops_the_start_with_its_line_and_cause() {
    let folder = Folder::new();
    for (items, words) in [
        (
            "- {name: a, sorce: a}",
            "list.yaml:2: an item of `catalogs` has the unknown key `sorce`",
        ),
        ("- {name: a}", "list.yaml:2: `source` is missing"),
        ("- {name: a, source: []}", "list.yaml:2: `source` must be"),
        (
            "- {name: A, source: a}",
            "list.yaml:2: `A` cannot be the name",
        ),
        (
            "- {name: a, source: a, port: 70000}",
            "list.yaml:2: `port` must be",
        ),
        (
            "- {name: a, source: a}\n- {name: a, source: b}",
            "list.yaml:3: two catalogs are named `a`",
        ),
        (
            "- {name: a, source: a, port: 9}\n- {name: b, source: a, port: 9}",
            "list.yaml:3: two catalogs have the port 9",
        ),
        ("- name: a\n  source: a\n  name: b", "`name` is given twice"),
        (
            "- {name: a, source: 'docker://me:secret@host/a'}",
            "catalog `a`: cannot read docker://…@host/a",
        ),
        ("", "there is no list `catalogs`"),
    ] {
        folder.write("list.yaml", format!("catalogs:\n{items}\n"));
        let mut command = Server::command(&["--catalogs", "list.yaml"]);
        Outcome::of(command.current_dir(folder.path())).fails_with(&[words]);
    }
}
