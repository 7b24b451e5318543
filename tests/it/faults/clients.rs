//! Clients that stall, vanish, flood or send garbage, at a server with a cap on memory and descriptors.

use std::time::Duration;

use bytes::Bytes;
use futures_util::future::join_all;
use h2::client::SendRequest;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tonic::transport::Channel;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

use super::{Dice, Editions, limited, rounds};
use crate::support::api::registry_client::RegistryClient;
use crate::support::raw::{call, framed, whole};
use crate::support::{Folder, Server, all, api, bulky_package, eventually, opshelf, package};

const DESCRIPTORS: usize = 128;
const MEMORY_MIB: usize = 128;
const PREFACE: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
const DOWNLOAD: &str = "/catalogs/default/api/v1/all";
const PAGE: &str = "/api/v1/package?package=a";

/// A server under the caps, and a good client that is connected to it, as OLM is.
struct Siege {
    editions: Editions,
    server: Server,
    client: RegistryClient<Channel>,
    page: String,
}

impl Siege {
    async fn new() -> Self {
        let editions = Editions::of("a").await;
        let command = Server::command(&[
            editions.folder.arg(),
            "--http",
            "127.0.0.1:0",
            "--poll",
            "0.1",
        ]);
        let limits = format!("ulimit -n {DESCRIPTORS}; ulimit -d {}", MEMORY_MIB << 10);
        let server = Server::spawn(&mut limited(&limits, &command));
        let mut siege = Self {
            client: server.client().await,
            editions,
            server,
            page: String::new(),
        };
        siege.page = siege.get(PAGE).await;
        assert!(siege.page.contains("a.v1.6.0"), "{}", siege.page);
        siege
    }

    async fn get(&self, path: &str) -> String {
        let (mut stream, mut reply) = (
            self.send(true, format!("GET {path} HTTP/1.0\r\n\r\n"))
                .await,
            String::new(),
        );
        stream.read_to_string(&mut reply).await.unwrap();
        reply.split_once("\r\n\r\n").unwrap().1.to_owned()
    }

    /// The server may hang up before it has read it all.
    async fn send(&self, is_http: bool, bytes: impl AsRef<[u8]>) -> TcpStream {
        let address = if is_http {
            self.server.http_address()
        } else {
            self.server.address
        };
        let mut stream = TcpStream::connect(address)
            .await
            .unwrap_or_else(|_| panic!("{}", self.server.log()));
        let _ = stream.write_all(bytes.as_ref()).await;
        stream
    }

    /// A connection that reads no more of a reply than its first kilobyte.
    async fn stingy(&self) -> SendRequest<Bytes> {
        let mut builder = h2::client::Builder::new();
        builder
            .initial_window_size(1024)
            .initial_connection_window_size(1 << 30);
        let (sender, connection) = builder.handshake(self.send(false, "").await).await.unwrap();
        tokio::spawn(connection);
        sender
    }

    async fn assert_grpc_answers(&self) {
        let answer = all(self
            .client
            .clone()
            .list_bundles(api::ListBundlesRequest {})
            .await)
        .await;
        assert!(
            answer.unwrap_or_else(|status| panic!("{status}\n{}", self.server.log()))
                == self.editions.answers[0]
        );
    }

    async fn assert_answers(&self) {
        self.assert_grpc_answers().await;
        assert_eq!(self.get(PAGE).await, self.page);
    }
}

#[tokio::test]
async fn garbage_disturbs_nobody() {
    let (siege, mut dice) = (Siege::new().await, Dice(0));
    let request = format!("GET {PAGE} HTTP/1.1\r\nHost: localhost\r\n");
    let starts = [
        &b""[..],
        b"\x16\x03\x01",
        PREFACE,
        request.as_bytes(),
        b"GET /api/v1/search?words=",
    ];
    for _ in 0..rounds(10) {
        for (start, is_http) in starts
            .iter()
            .flat_map(|start| [(start, false), (start, true)])
        {
            let noise = dice.bytes(3000);
            // An HTTP/2 frame of the right length, and of any type, flags and stream.
            let head = [
                0,
                0,
                8,
                dice.below(10) as u8,
                dice.below(256) as u8,
                0,
                0,
                0,
                dice.below(4) as u8,
            ];
            let head = if dice.below(2) == 0 { &head[..] } else { &[] };
            let mut stream = siege.send(is_http, [start, head, &noise].concat()).await;
            let _ = stream.shutdown().await;
            let _ = stream.read_to_end(&mut Vec::new()).await;
        }
        let sender = siege.stingy().await;
        for rpc in [
            "GetPackage",
            "GetBundle",
            "GetChannelEntriesThatProvide",
            "Nothing",
        ] {
            let noise = dice.bytes(100);
            let length = [noise.len(), noise.len() + 1, u32::MAX as usize][dice.below(3)];
            let reply = call(
                &sender,
                rpc,
                framed(dice.below(2) == 0, length, &noise),
                true,
            )
            .await
            .0
            .await
            .unwrap();
            assert_ne!(reply.headers()["grpc-status"], "0");
        }
        siege.assert_answers().await;
    }
}

#[tokio::test]
async fn stalled_clients_hold_up_nobody() {
    let siege = Siege::new().await;
    let (mut sockets, mut calls) = (Vec::new(), Vec::new());
    let download = format!("GET {DOWNLOAD} HTTP/1.1\r\nHost: localhost\r\n\r\n");
    for _ in 0..10 {
        for (is_http, bytes) in [
            (false, &PREFACE[..9]),
            (false, PREFACE),
            (true, b"GET / HT"),
            (true, download.repeat(40).as_bytes()),
        ] {
            sockets.push(siege.send(is_http, bytes).await);
        }
        let sender = siege.stingy().await;
        for _ in 0..30 {
            let (reply, request) = call(&sender, "ListBundles", framed(false, 0, b""), true).await;
            calls.push((Some(reply.await.unwrap()), None, request));
            let (reply, request) =
                call(&sender, "GetPackage", framed(false, 3, b"\n"), false).await;
            calls.push((None, Some(reply), request));
        }
        siege.assert_answers().await;
    }
    siege.editions.write(1);
    siege.editions.comes_to_serve(&siege.server, 1).await;
}

#[tokio::test]
async fn clients_that_vanish_leave_nothing_behind() {
    let (siege, mut dice) = (Siege::new().await, Dice(0));
    let download = format!("GET {DOWNLOAD} HTTP/1.1\r\nHost: localhost\r\n\r\n");
    // More than the descriptors and than the limits on listings and downloads, so that a leak of any would show.
    for _ in 0..rounds(DESCRIPTORS + 10) {
        let mut stream = siege.send(true, &download).await;
        stream
            .read_exact(&mut vec![0; dice.below(20_000)])
            .await
            .unwrap();
        socket2::SockRef::from(&stream)
            .set_linger(Some(Duration::ZERO))
            .unwrap();

        let (sender, connection) = h2::client::handshake(siege.send(false, "").await)
            .await
            .unwrap();
        let connection = tokio::spawn(connection);
        let mut replies = Vec::new();
        for _ in 0..4 {
            replies.push(
                call(&sender, "ListBundles", framed(false, 0, b""), true)
                    .await
                    .0
                    .await
                    .unwrap(),
            );
        }
        connection.abort();
        let _ = connection.await;
    }
    siege.assert_answers().await;
    assert_eq!(
        siege.get(DOWNLOAD).await.lines().count(),
        2 * bulky_package("a", 6, "").len()
    );
    assert!(
        siege
            .get("/metrics")
            .await
            .contains(r#"{rpc="api.Registry/ListBundles",code="Cancelled"}"#)
    );
}

#[tokio::test]
async fn a_flood_of_connections_delays_a_reload_and_spoils_no_answer() {
    let siege = Siege::new().await;
    let flood = join_all((0..2 * DESCRIPTORS).map(|_| siege.send(false, PREFACE))).await;
    siege.server.logs("cannot accept connections", 1).await;
    siege.assert_grpc_answers().await;
    siege.editions.write(1);
    siege.server.logs("reload failed", 1).await;
    siege.assert_grpc_answers().await;
    drop(flood);
    siege.editions.comes_to_serve(&siege.server, 1).await;
}

#[tokio::test]
async fn a_flood_of_calls_is_answered_or_refused() {
    let siege = Siege::new().await;
    let flood =
        async |is_cancelled: bool| {
            let (sender, mut replies) = (siege.stingy().await, Vec::new());
            for _ in 0..rounds(500) {
                let reply = call(
                    &sender,
                    "GetPackage",
                    whole(api::GetPackageRequest { name: "a".into() }),
                    true,
                )
                .await
                .0;
                replies.extend((!is_cancelled).then_some(async {
                    reply.await.unwrap().headers().contains_key("grpc-status")
                }));
                if replies.len() == 500 {
                    assert!(!join_all(replies.drain(..)).await.contains(&true));
                }
            }
        };
    let pages = async {
        for _ in 0..rounds(3) {
            assert!(
                join_all((0..30).map(|_| siege.get(PAGE)))
                    .await
                    .iter()
                    .all(|page| *page == siege.page)
            );
        }
    };
    tokio::join!(
        flood(false),
        flood(false),
        flood(true),
        pages,
        siege.assert_answers()
    );
    siege.assert_answers().await;
}

#[tokio::test]
async fn large_requests_that_never_end_do_not_exhaust_the_memory() {
    let siege = Siege::new().await;
    let large = || api::GetPackageRequest {
        name: "a".repeat(3 << 20),
    };
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, &whole(large())[5..]).unwrap();
    let packed = packed.finish().unwrap();
    for body in [
        framed(false, 3 << 20, b"\n"),
        framed(true, packed.len(), &packed),
    ] {
        let (sender, mut calls) = (siege.stingy().await, Vec::new());
        for _ in 0..MEMORY_MIB {
            calls.push(call(&sender, "GetPackage", body.clone(), false).await);
        }
        let refusal = futures_util::future::select_all(calls.iter_mut().map(|(reply, _)| reply))
            .await
            .0;
        assert_eq!(
            refusal
                .unwrap_or_else(|_| panic!("{}", siege.server.log()))
                .headers()["grpc-status"],
            "8"
        );
        siege.assert_answers().await;
    }
    let is_read = async || {
        siege
            .client
            .clone()
            .get_package(large())
            .await
            .unwrap_err()
            .code()
            == tonic::Code::NotFound
    };
    eventually("there is room again", async || {
        is_read().await.then_some(())
    })
    .await;
}

#[tokio::test]
async fn large_replies_that_are_never_read_do_not_exhaust_the_memory() {
    let (siege, mut large) = (Siege::new().await, package("large", "1.0.0"));
    large[2]["properties"]
        .as_array_mut()
        .unwrap()
        .push(json!({"type": "bulk", "value": "x".repeat(1 << 20)}));
    siege.editions.folder.write_json("large.json", &large);
    siege.server.logs("serving a new catalog", 1).await;
    let request = api::GetBundleRequest {
        pkg_name: "large".into(),
        channel_name: "stable".into(),
        csv_name: "large.v1.0.0".into(),
    };
    let (sender, mut calls) = (siege.stingy().await, Vec::new());
    for _ in 0..2 * MEMORY_MIB {
        calls.push(call(&sender, "GetBundle", whole(request.clone()), true).await);
    }
    let other = call(
        &sender,
        "GetPackage",
        whole(api::GetPackageRequest { name: "a".into() }),
        true,
    )
    .await
    .0
    .await;
    other.unwrap_or_else(|_| panic!("{}", siege.server.log()));
    let bundle = eventually("an answer", async || {
        siege
            .server
            .client()
            .await
            .get_bundle(request.clone())
            .await
            .ok()
    });
    assert!(
        bundle
            .await
            .get_ref()
            .properties
            .iter()
            .any(|property| property.value.len() > 1 << 20)
    );

    let (last, _request) = calls.pop().unwrap();
    drop(calls);
    assert!(!last.await.unwrap().headers().contains_key("grpc-status"));
}

#[tokio::test]
async fn idle_connections_lock_out_neither_a_probe_nor_a_known_client() {
    let siege = Siege::new().await;
    siege.assert_grpc_answers().await;
    let mut idle = Vec::new();
    for _ in 0..DESCRIPTORS {
        idle.push(siege.send(false, PREFACE).await);
        idle.push(siege.send(true, "").await);
    }
    let probes = async {
        assert_eq!(siege.get("/healthz").await, "ok\n");
        let mut health = HealthClient::new(siege.server.channel().await);
        health.check(HealthCheckRequest::default()).await.unwrap();
    };
    // This is sooner than the server gives up on a silent connection.
    let limit = Duration::from_secs(8);
    tokio::time::timeout(limit, probes).await.unwrap();
    siege.assert_grpc_answers().await;
}

#[tokio::test]
async fn a_probe_is_answered_at_the_limit_of_connections() {
    let folder = Folder::of(&package("a", "1.0.0"));
    let server = Server::start(&[folder.arg(), "--http", "127.0.0.1:0"]);
    let mut connections = Vec::new();
    for _ in 0..300 {
        connections.push(TcpStream::connect(server.http_address()).await.unwrap());
    }
    let probe = connections.last_mut().unwrap();
    let request = b"GET /healthz HTTP/1.0\r\n\r\n";
    probe.write_all(request).await.unwrap();
    let mut reply = String::new();
    probe.read_to_string(&mut reply).await.unwrap();
    assert!(reply.ends_with("ok\n"), "{reply}");
}

#[tokio::test]
#[expect(deprecated, reason = "OLM's package server calls GetBundleForChannel")]
async fn unread_replies_on_many_connections_give_way_to_a_burst_that_is_read() {
    let siege = Siege::new().await;
    let mut large = package("large", "1.0.0");
    let bulk = json!({"type": "bulk", "value": "x".repeat(1 << 20)});
    large[2]["properties"].as_array_mut().unwrap().push(bulk);
    siege.editions.folder.write_json("large.json", &large);
    siege.server.logs("serving a new catalog", 1).await;
    let request = api::GetBundleInChannelRequest {
        pkg_name: "large".into(),
        channel_name: "stable".into(),
    };

    let mut stalled = Vec::new();
    for _ in 0..40 {
        let sender = siege.stingy().await;
        for _ in 0..8 {
            let body = whole(request.clone());
            stalled.push(call(&sender, "GetBundleForChannel", body, true).await);
        }
    }
    siege.server.logs("have stalled longest", 1).await;

    let client = siege.server.client().await;
    let get = async |_| client.clone().get_bundle_for_channel(request.clone()).await;
    for reply in join_all((0..50).map(get)).await {
        reply.unwrap_or_else(|status| panic!("{status}\n{}", siege.server.log()));
    }
}

#[test]
fn a_lack_of_descriptors_is_named_wherever_it_shows() {
    let folder = Folder::of(&package("a", "1.0.0"));
    let mut failures = 0;
    for limit in 5..20 {
        let command = opshelf(&["list", folder.arg()]);
        let mut command = limited(&format!("ulimit -n {limit}"), &command);
        let output = command.output().unwrap();
        if !output.status.success() {
            let message = String::from_utf8_lossy(&output.stderr).to_lowercase();
            let is_named = message.contains("open files") || message.contains("file descriptors");
            assert!(is_named, "{limit}: {message}");
            failures += 1;
        }
    }
    assert!(failures > 0);
}
