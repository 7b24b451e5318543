//! A running server: reloads, how OLM hears of them, probes, metrics, TLS and shutdown.

mod goaway;
mod tls;
mod watching;

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream};

use crate::support::{Folder, Server, api, bulky_package, eventually, package};

const SWAPPED: &str = "serving a new catalog";

/// Makes an HTTP request, and returns the status line and the body.
pub fn get(address: SocketAddr, path: &str) -> (String, String) {
    let mut stream = TcpStream::connect(address).unwrap();
    let mut response = String::new();
    write!(stream, "GET {path} HTTP/1.0\r\n\r\n").unwrap();
    stream.read_to_string(&mut response).unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.lines().next().unwrap().to_owned(), body.to_owned())
}

pub fn metric(server: &Server, name: &str) -> Option<f64> {
    get(server.http_address(), "/metrics")
        .1
        .lines()
        .find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse().ok())
}

#[tokio::test]
async fn metrics_count_calls_by_rpc_and_code_and_a_client_cannot_invent_labels() {
    let folder = Folder::of(&package("a", "1.0.0; 1.1.0 replaces 1.0.0"));
    let server = Server::start(&[folder.arg(), "--http", ":0"]);
    assert!(
        server.http_address().ip().is_loopback(),
        "--http follows --host"
    );
    for path in ["/healthz", "/readyz"] {
        assert_eq!(
            get(server.http_address(), path),
            ("HTTP/1.0 200 OK".into(), "ok\n".into())
        );
    }
    server.bundles().await;
    server
        .client()
        .await
        .get_package(api::GetPackageRequest::default())
        .await
        .unwrap_err();
    let mut raw = tonic::client::Grpc::new(server.channel().await);
    raw.ready().await.unwrap();
    let codec = tonic_prost::ProstCodec::<(), ()>::default();
    raw.unary(
        tonic::Request::new(()),
        "/made.Up/Name".parse().unwrap(),
        codec,
    )
    .await
    .unwrap_err();

    let expected = [
        (
            r#"opshelf_grpc_calls_total{rpc="api.Registry/ListBundles",code="OK"}"#,
            1.0,
        ),
        (
            r#"opshelf_grpc_calls_total{rpc="api.Registry/GetPackage",code="NotFound"}"#,
            1.0,
        ),
        (
            r#"opshelf_grpc_calls_total{rpc="other",code="Unimplemented"}"#,
            1.0,
        ),
        (
            r#"opshelf_grpc_call_seconds_count{rpc="api.Registry/ListBundles"}"#,
            1.0,
        ),
        ("opshelf_catalog_bundles", 2.0),
        ("opshelf_reloads_total", 0.0),
    ];
    for (name, value) in expected {
        eventually(name, async || {
            metric(&server, name).filter(|found| *found == value)
        })
        .await;
    }
    let digest = server
        .log()
        .split_once("digest=")
        .unwrap()
        .1
        .trim()
        .to_owned();
    assert_eq!(
        metric(
            &server,
            &format!("opshelf_catalog_info{{digest=\"{digest}\"}}")
        ),
        Some(1.0)
    );
}

#[tokio::test]
async fn logs_are_quiet_by_default_and_can_be_json() {
    let folder = Folder::of(&package("a", "1.0.0"));
    let mut quiet = Server::start(&[folder.arg()]);
    quiet.packages().await;
    quiet.signal("INT");
    assert!(quiet.exit_status().await.success());
    assert_eq!(quiet.log().lines().count(), 1, "{}", quiet.log());

    let talkative = Server::start(&[folder.arg(), "--debug", "--log-format", "json"]);
    talkative.packages().await;
    talkative.logs("answered a call", 1).await;
    let lines: Vec<serde_json::Value> = talkative
        .log()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(
        lines
            .iter()
            .any(|line| line["rpc"] == "api.Registry/ListPackages" && line["code"] == "Ok"),
        "{lines:?}"
    );
}

#[tokio::test]
async fn sigterm_lets_a_reader_finish_and_does_not_wait_for_a_stalled_one() {
    let folder = Folder::of(&bulky_package("a", 200, ""));
    for (drain, finishes) in [(&["--drain", "3600"][..], true), (&[], false)] {
        let mut server = Server::start(&[&[folder.arg()], drain].concat());
        let listing = server
            .client()
            .await
            .list_bundles(api::ListBundlesRequest {})
            .await;
        server.signal("TERM");
        eventually("the port closes", async || {
            TcpStream::connect(server.address).err()
        })
        .await;
        if finishes {
            assert_eq!(crate::support::all(listing).await.unwrap().len(), 200);
        }
        assert!(server.exit_status().await.success());
    }
}
