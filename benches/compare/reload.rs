//! A running server on `community-full`: how soon an edit is served, and what stalled listings
//! cost.

use std::fs;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use futures_util::future::{join, join_all};

use crate::curate::copy_folder;
use crate::measure::{Server, connect, ms_since};
use crate::registry::{Client, list_bundles};
use crate::table::Table;
use crate::{Bench, api};

const PACKAGE: &str = "infinispan";

pub async fn run(bench: &Bench) {
    let source = bench.catalog("community-full");
    let copy = tempfile::tempdir().expect("there is a temporary folder");
    copy_folder(Path::new(&source), copy.path());
    let catalog = copy.path().to_str().expect("its path is UTF-8");
    let mut table = Table::default();
    // opshelf hashes a file again at each reload until it is a few seconds old.
    tokio::time::sleep(Duration::from_secs(4)).await;
    edits(bench, catalog, &mut table).await;
    for _ in 0..bench.runs {
        reload_cpu(bench, catalog, &mut table).await;
    }
    for _ in 0..bench.runs {
        stalled_listings(&Server::ours(&bench.ours, &[catalog]), &mut table).await;
    }
    table.print("community-full, while serving");
}

async fn edits(bench: &Bench, catalog: &str, table: &mut Table) {
    let server = Server::ours(&bench.ours, &[catalog]);
    for run in 0..bench.runs {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let message = run.to_string();
        deprecate(bench, catalog, &message);
        let saved = Instant::now();
        while !serves(&server, &message).await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        table.ours("From saving one package to serving it, ms", ms_since(saved));
    }
    table.ours("Peak memory after these reloads, MiB", server.peak_mib());
}

/// Compares a server's first reload with its own cold start. No client calls it meanwhile.
async fn reload_cpu(bench: &Bench, catalog: &str, table: &mut Table) {
    const QUIET: Duration = Duration::from_millis(1500);
    let cache = tempfile::tempdir().expect("there is a temporary folder");
    let cache = cache.path().to_str().expect("its path is UTF-8");
    deprecate(bench, catalog, "before");
    let server = Server::ours(&bench.ours, &[catalog, "--cache-dir", cache]);
    let cold_ms = server.cpu_ms();
    tokio::time::sleep(QUIET).await;

    let before_ms = server.cpu_ms();
    deprecate(bench, catalog, "after");
    tokio::time::sleep(QUIET).await;
    let reload_ms = server.cpu_ms() - before_ms;
    assert!(serves(&server, "after").await, "the reload has ended");
    table.ours("CPU of a cold start, ms", cold_ms);
    table.ours("CPU of reloading one package, ms", reload_ms);
    table.ours("Cold start / reload", cold_ms / reload_ms);
}

/// Saves the package's file in the copy of the catalog, with a deprecation added to the original.
fn deprecate(bench: &Bench, copy: &str, message: &str) {
    let file_in = |catalog: &str| Path::new(catalog).join(PACKAGE).join("catalog.json");
    let original = fs::read_to_string(file_in(&bench.catalog("community-full")))
        .expect("the package is there");
    let added = serde_json::json!({
        "schema": "olm.deprecations",
        "package": PACKAGE,
        "entries": [{"reference": {"schema": "olm.package"}, "message": message}],
    });
    fs::write(file_in(copy), format!("{original}{added}\n")).expect("the copy is writable");
}

async fn serves(server: &Server, message: &str) -> bool {
    let deprecation = package(&server.client().await).await;
    deprecation.is_some_and(|deprecation| deprecation.message == message)
}

async fn stalled_listings(server: &Server, table: &mut Table) {
    let clients = join_all((0..50).map(|_| server.client())).await;
    let (stalled, reading) = clients.split_at(10);
    let _unread = join_all(stalled.iter().map(async |client| {
        client
            .clone()
            .list_bundles(api::ListBundlesRequest {})
            .await
    }))
    .await;
    // The probe has a thread of its own, so that it does not wait for this one to decode 40
    // listings.
    let address = server.address;
    let (done, is_done) = mpsc::channel();
    let probe = tokio::task::spawn_blocking(move || {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build();
        runtime
            .expect("a runtime")
            .block_on(probe(address, is_done))
    });
    let listings = async {
        join_all(
            reading
                .iter()
                .map(async |client| list_bundles(client).await.len()),
        )
        .await;
        done.send(()).expect("the probe is running");
    };
    let mut waits = join(probe, listings).await.0.expect("the probe ends");
    waits.sort_by(f64::total_cmp);
    table.ours(
        "Peak memory with 50 listings, 10 of them stalled, MiB",
        server.peak_mib(),
    );
    table.ours("GetPackage meanwhile, median, ms", waits[waits.len() / 2]);
    table.ours("GetPackage meanwhile, slowest, ms", waits[waits.len() - 1]);
}

/// Calls GetPackage again and again until it is told to stop, and returns each call's time.
async fn probe(address: SocketAddr, is_done: mpsc::Receiver<()>) -> Vec<f64> {
    let client = Client::new(connect(address).await);
    let mut waits = Vec::new();
    while is_done.try_recv().is_err() {
        let asked = Instant::now();
        package(&client).await;
        waits.push(ms_since(asked));
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    waits
}

/// Returns the package's deprecation. A call that loses a race with GOAWAY gives `None`.
async fn package(client: &Client) -> Option<api::Deprecation> {
    client
        .clone()
        .get_package(api::GetPackageRequest {
            name: PACKAGE.to_owned(),
        })
        .await
        .ok()?
        .into_inner()
        .deprecation
}
