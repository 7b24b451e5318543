//! What many catalogs cost in one process: the seven community catalogs, and a hundred.

use std::fs;
use std::os::unix::fs::symlink;
use std::time::{Duration, Instant};

use tonic::transport::{Channel, Endpoint};

use crate::Bench;
use crate::api::ListPackageRequest;
use crate::api::registry_client::RegistryClient;
use crate::measure::{Server, ms_since};
use crate::registry::list_bundles;
use crate::table::Table;

/// This covers two polls of every source, and the start of the background verification.
const IDLE_TIME: Duration = Duration::from_secs(60);

/// It runs once whatever `--runs` says, since most of its time is spent idle.
pub async fn run(bench: &Bench) {
    for count in [7, 100] {
        let scratch = tempfile::tempdir().expect("there is a temporary folder");
        let names: Vec<String> = (0..count).map(|number| format!("c{number}")).collect();
        let mut arguments = vec![format!("--cache-dir={}/cache", scratch.path().display())];
        for (name, minor) in names.iter().zip((16..=22).cycle()) {
            // Each link counts as a source of its own, and is loaded, stored and watched as one.
            let catalog = fs::canonicalize(bench.catalog(&format!("community-v4.{minor}")));
            let link = scratch.path().join(name);
            symlink(catalog.expect("it exists"), &link).expect("it is writable");
            arguments.push(format!("--catalog={name}={}", link.display()));
        }
        let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();

        let mut table = Table::default();
        for start in ["Cold", "Warm"] {
            let started = Instant::now();
            let server = Server::ours(&bench.ours, &arguments);
            let clients = connect_to_all(&server, &names).await;
            table.ours(&format!("{start} start of all, ms"), ms_since(started));
            for client in &clients {
                list_bundles(client).await;
            }
            table.ours(
                &format!("{start}: resident once all are listed, MiB"),
                server.resident_mib(),
            );
            table.ours(&format!("{start}: peak, MiB"), server.peak_mib());
            if start == "Warm" {
                table.ours("Idle, % of a core", idle_percent(&server).await);
            }
        }
        table.print(&format!("{count} catalogs"));
    }
}

/// Opens a connection for each catalog, and returns when all have loaded.
async fn connect_to_all(server: &Server, names: &[String]) -> Vec<RegistryClient<Channel>> {
    let mut clients = Vec::new();
    for name in names {
        let endpoint = Endpoint::from_shared(format!("http://{}", server.address));
        let origin = format!("http://{name}").parse().expect("it is a URL");
        let channel = endpoint.expect("it is a URL").origin(origin).connect_lazy();
        let mut client = RegistryClient::new(channel).max_decoding_message_size(usize::MAX);
        while client.list_packages(ListPackageRequest {}).await.is_err() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        clients.push(client);
    }
    clients
}

async fn idle_percent(server: &Server) -> f64 {
    let before = server.cpu_ms();
    tokio::time::sleep(IDLE_TIME).await;
    100.0 * (server.cpu_ms() - before) / IDLE_TIME.as_millis() as f64
}
