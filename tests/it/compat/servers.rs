//! The four upstream servers, started with their own command lines.

use std::fs;

use serde_json::json;

use super::{LOOPBACK, run, user};
use crate::remote::fixtures::{User, configmap, csv};
use crate::remote::mock::{Mock, Reply};
use crate::support::Server;

fn start(user: &User, line: &str) -> Server {
    Server::spawn(&mut user.upstream(&format!("{line} {LOOPBACK}")))
}

#[tokio::test]
async fn flags_are_read_as_go_reads_them() {
    let user = user();
    let flags = "-p1 -p=2 --port 3 --debug=false --pprof-addr= --pprof-capture-profiles \
                 --cache-enforce-integrity=false";
    let mut server = start(
        &user,
        &format!("/bin/opm --skip-tls serve {flags} configs --skip-tls-verify"),
    );
    assert_eq!(server.packages().await, ["a"]);
    server.signal("TERM");
    assert_eq!(server.exit_status().await.code(), Some(0));
    assert!(!server.log().contains("DEBUG"));
}

#[tokio::test]
async fn the_cache_of_opm_is_left_alone_and_ours_is_used() {
    let user = user();
    user.home.write("cache/pogreb.v1/digest", "0123");
    run(&user, "opm serve configs --cache-dir=cache --cache-only").succeeds();
    let server = start(
        &user,
        "opm serve configs --cache-dir=cache --cache-enforce-integrity",
    );
    assert_eq!(server.packages().await, ["a"]);
    assert!(
        server.log().contains("the catalog is unchanged"),
        "{}",
        server.log()
    );
    assert_eq!(
        fs::read(user.home.join("cache/pogreb.v1/digest")).unwrap(),
        b"0123"
    );
}

#[test]
fn cache_only_fails_if_it_cannot_write_the_cache() {
    let user = user();
    // Unlike a folder's mode, these stop root too.
    user.home
        .write("file", "")
        .write("taken/opshelf-cache-v2.db/file", "");
    for folder in ["file/cache", "taken"] {
        let line = format!("opm serve configs --cache-dir={folder} --cache-only -t last-words");
        run(&user, &line).fails_with(&[&format!("cannot write the cache in {folder}")]);
    }
    run(&user, "opm serve configs --cache-only").succeeds();
}

#[test]
fn exit_codes_are_those_of_upstream() {
    let user = user();
    let cases = [
        ("opm", 0),
        ("opm --help", 0),
        ("opm serve -h", 0),
        ("opm serve", 1),
        ("opm serve configs --bogus", 1),
        (
            "opm serve configs --cache-only --cache-enforce-integrity",
            1,
        ),
        ("opm serve broken --cache-only", 1),
        ("opm registry serve -d missing.db", 1),
        ("opm registry serve --timeout-seconds 65536", 1),
        ("registry-server --help", 0),
        ("registry-server --bogus", 2),
        ("registry-server -d missing.db", 2),
        ("configmap-server --bogus", 2),
        ("configmap-server", 1),
        ("initializer --bogus", 2),
        ("initializer -m missing", 1),
    ];
    for (line, code) in cases {
        assert_eq!(run(&user, line).code, Some(code), "{line}");
    }
}

#[test]
fn a_fatal_error_reaches_the_termination_log() {
    let user = user();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let cases = [
        (format!("opm serve broken {LOOPBACK}"), "`gone`"),
        (
            format!(
                "opm serve configs --host 127.0.0.1 -p {}",
                taken.local_addr().unwrap().port()
            ),
            "cannot listen",
        ),
        (
            format!("opm registry serve {LOOPBACK}"),
            "no file bundles.db",
        ),
        (format!("registry-server {LOOPBACK}"), "no file bundles.db"),
        (
            format!("configmap-server -c a -n b {LOOPBACK}"),
            "service account",
        ),
    ];
    for (line, words) in cases {
        user.home.write("last-words", "#".repeat(5000));
        let outcome = run(&user, &format!("{line} -t last-words"));
        let written = fs::read_to_string(user.home.join("last-words")).unwrap();
        assert!(
            written.contains(words) && outcome.stderr.ends_with(&written),
            "{line}: {written} {outcome:?}"
        );
    }
    run(&user, "opm serve broken --cache-only -t no/such/folder")
        .fails_with(&["`gone`", "cannot write the termination log"]);
}

#[tokio::test]
async fn what_initializer_writes_both_database_servers_read() {
    let user = user();
    let package =
        json!({"packageName": "etcd", "channels": [{"name": "stable", "currentCSV": "etcd.v1"}]});
    user.home
        .write("manifests/etcd/etcd.package.yaml", package.to_string());
    user.home.write(
        "manifests/etcd/1/csv.yaml",
        csv("etcd.v1", json!({"version": "1.0.0"})).to_string(),
    );
    user.home.write(
        "manifests/headless/package.yaml",
        package.to_string().replace("etcd", "headless"),
    );
    run(&user, "initializer").fails_with(&["headless.v1"]);
    assert!(!user.home.join("bundles.db").exists());
    run(&user, "initializer --permissive true -o ./bundles.db").succeeds();

    assert_eq!(
        start(&user, "registry-server --skip-migrate")
            .packages()
            .await,
        ["etcd"]
    );
    assert_eq!(
        start(&user, "opm registry serve --database bundles.db")
            .packages()
            .await,
        ["etcd"]
    );
    run(
        &user,
        &format!("opm registry serve --timeout-seconds 0 {LOOPBACK}"),
    )
    .succeeds();
}

#[tokio::test]
async fn configmap_server_heeds_its_flag_and_not_the_environment() {
    let user = user();
    let api = Mock::start(|_| Reply::new(200, configmap("nginx").to_string()));
    let mut command = user
        .uses_cluster(api.address)
        .upstream(&format!("configmap-server -c catalog -n olm {LOOPBACK}"));
    crate::support::Outcome::of(command.env("KUBECONFIG", ".kube/config"))
        .fails_with(&["service account"]);
    let server = start(
        &user,
        "configmap-server --configMapName catalog --configMapNamespace olm -k .kube/config -d x.db",
    );
    assert_eq!(server.packages().await, ["nginx"]);
}
