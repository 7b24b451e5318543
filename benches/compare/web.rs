//! `--http` on `community-full`: what catalogd's API and the page's questions cost the server.

use std::net::SocketAddr;
use std::time::Instant;

use bytes::Bytes;
use futures_util::future::join_all;
use http_body_util::{BodyExt, Empty};
use hyper_util::rt::TokioIo;

use crate::Bench;
use crate::measure::{Server, free_address, ms_since};
use crate::table::Table;

const ALL: &str = "/catalogs/default/api/v1/all";
const METAS: &str = "/catalogs/default/api/v1/metas";

pub async fn run(bench: &Bench) {
    let catalog = bench.catalog("community-full");
    let mut packages: Vec<String> = std::fs::read_dir(&catalog)
        .expect("the catalog is a folder")
        .map(|entry| {
            entry
                .expect("it can be listed")
                .file_name()
                .to_string_lossy()
                .into_owned()
        })
        .collect();
    packages.sort();
    let mut table = Table::default();
    for _ in 0..bench.runs {
        let cache = tempfile::tempdir().expect("there is a temporary folder");
        let cache = cache.path().to_str().expect("its path is UTF-8");
        let (server, http) = start(bench, &catalog, cache).await;
        table.ours("Peak memory after a cold start, MiB", server.peak_mib());
        fetch(http, ALL, "gzip").await;
        table.ours("Peak memory after that and `all`, MiB", server.peak_mib());
        drop(server);

        let (server, http) = start(bench, &catalog, cache).await;
        for coding in ["identity", "gzip", "zstd"] {
            let started = Instant::now();
            let bytes = fetch(http, ALL, coding).await;
            table.ours(&format!("`all`, {coding}, ms"), ms_since(started));
            table.ours(&format!("`all`, {coding}, MB"), bytes as f64 / 1e6);
        }
        table.ours(
            "Peak memory after a warm start and these three, MiB",
            server.peak_mib(),
        );
        join_all((0..8).map(|_| fetch(http, ALL, "gzip"))).await;
        table.ours(
            "Peak memory after 8 of `all` at once, MiB",
            server.peak_mib(),
        );

        let each_package = async || {
            for package in &packages {
                fetch(http, &format!("{METAS}?package={package}"), "identity").await;
            }
        };
        let mean = server.cpu_ms_each(each_package).await / packages.len() as f64;
        table.ours("CPU for `metas` of one package, mean of all, ms", mean);
        for (name, target) in [
            (
                "`metas` of hive-operator",
                &*format!("{METAS}?package=hive-operator"),
            ),
            ("a search", "/api/v1/search?words=postgres"),
            (
                "the listing of hive-operator",
                "/api/v1/package?package=hive-operator",
            ),
            (
                "the graph of hive-operator",
                "/api/v1/graph?package=hive-operator",
            ),
        ] {
            let ask = async || assert!(fetch(http, target, "identity").await > 0);
            table.ours(
                &format!("CPU for {name}, ms"),
                server.cpu_ms_each(ask).await,
            );
        }
    }
    table.print("community-full, over HTTP");
}

async fn start(bench: &Bench, catalog: &str, cache: &str) -> (Server, SocketAddr) {
    let http = free_address();
    let server = Server::ours(
        &bench.ours,
        &[catalog, "--cache-dir", cache, "--http", &http.to_string()],
    );
    // The gRPC port opens a moment before HTTP has the catalog, but answers only after.
    server
        .client()
        .await
        .list_packages(crate::api::ListPackageRequest {})
        .await
        .expect("it serves");
    (server, http)
}

/// Makes a request on a new connection, and returns the length of the body as it was sent.
async fn fetch(address: SocketAddr, target: &str, coding: &str) -> usize {
    let stream = tokio::net::TcpStream::connect(address)
        .await
        .expect("the server accepts");
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream))
        .await
        .expect("it is HTTP");
    tokio::spawn(connection);
    let request = http::Request::get(target)
        .header("host", "localhost")
        .header("accept-encoding", coding);
    let request = request
        .body(Empty::<Bytes>::new())
        .expect("the target is a path");
    let mut response = sender
        .send_request(request)
        .await
        .expect("the server answers");
    assert_eq!(response.status(), 200, "{target}");
    let mut length = 0;
    while let Some(frame) = response.frame().await {
        length += frame
            .expect("the body is whole")
            .data_ref()
            .map_or(0, Bytes::len);
    }
    length
}
