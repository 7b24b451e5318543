//! Start-up, the registry's RPCs and OLM's two workloads, on opshelf and opm in turn.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use futures_util::future::join_all;
use tonic::transport::Channel;
use tonic::{Response, Status, Streaming};

use crate::measure::{Server, Table, ms_since};
use crate::{Bench, api};

pub type Client = api::registry_client::RegistryClient<Channel>;

/// Calls under way at once, as from a few busy clients.
const AT_ONCE: usize = 16;

pub async fn run(bench: &Bench) {
    for name in ["community-v4.21", "community-full"] {
        let (catalog, mut table) = (bench.catalog(name), Table::default());
        for _ in 0..bench.runs {
            figures(&catalog, |args| Server::ours(&bench.ours, args), |name, sample| table.ours(name, sample)).await;
            if let Some(peer) = &bench.peer {
                figures(&catalog, |args| Server::peer(peer, args), |name, sample| table.other(name, sample)).await;
            }
            let started = Instant::now();
            files(Path::new(&catalog)).iter().for_each(|file| count_lines(file));
            table.ours("Floor: one thread reads and scans the files, ms", ms_since(started));
        }
        table.print(name, "opm");
    }
}

async fn figures(catalog: &str, start: impl Fn(&[&str]) -> Server, mut record: impl FnMut(&str, f64)) {
    let cache = tempfile::tempdir().expect("there is a temporary folder");
    let args = [catalog, "--cache-dir", cache.path().to_str().expect("its path is UTF-8")];
    let cold = start(&args);
    record("Cold start, ms", cold.start_ms);
    record("Peak memory loading, MiB", cold.peak_mib());
    drop(cold);
    let bytes: u64 = files(cache.path()).iter().map(|file| file.metadata().expect("it exists").len()).sum();
    record("Cache on disk, MiB", bytes as f64 / f64::from(1 << 20));

    let server = start(&args);
    record("Warm start, ms", server.start_ms);
    let client = server.client().await;
    let entries = list_bundles(&client).await;
    record("ListBundles CPU, ms", server.cpu_ms_each(async || drop(list_bundles(&client).await)).await);
    record("OLM's resolver snapshot CPU, ms", server.cpu_ms_each(async || resolver_snapshot(&client).await).await);
    record("OLM's package server refresh CPU, ms", server.cpu_ms_each(async || package_refresh(&client).await).await);

    let packages = distinct(&entries, |entry| Some(entry.package_name.clone()));
    let get_package =
        async |name| drop(client.clone().get_package(api::GetPackageRequest { name }).await.expect("a hit"));
    record("GetPackage CPU, ms", spread(&server, &packages, AT_ONCE, get_package).await);
    let channels = distinct(&entries, |entry| Some((entry.package_name.clone(), entry.channel_name.clone())));
    let get_head = async |(package, channel)| head(&client, package, channel).await;
    record("GetBundleForChannel CPU, ms", spread(&server, &channels, AT_ONCE, get_head).await);
    let places = distinct(&entries, |entry| {
        Some((entry.package_name.clone(), entry.channel_name.clone(), entry.csv_name.clone()))
    });
    let get_bundle = async |(pkg_name, channel_name, csv_name)| {
        client.clone().get_bundle(api::GetBundleRequest { pkg_name, channel_name, csv_name }).await.expect("a hit");
    };
    record("GetBundle CPU, ms", spread(&server, &places, AT_ONCE, get_bundle).await);
    let replaced = distinct(&entries, |entry| Some(entry.replaces.clone()).filter(|name| !name.is_empty()));
    let replacers = async |csv_name| {
        drain(client.clone().get_channel_entries_that_replace(api::GetAllReplacementsRequest { csv_name }).await).await;
    };
    record("GetChannelEntriesThatReplace CPU, ms", spread(&server, &replaced, AT_ONCE, replacers).await);
    let apis = distinct(&entries, |entry| {
        entry.provided_apis.first().map(|api| (api.group.clone(), api.version.clone(), api.kind.clone()))
    });
    let providers = async |(group, version, kind)| {
        let request = api::GetAllProvidersRequest { group, version, kind, plural: String::new() };
        drain(client.clone().get_channel_entries_that_provide(request).await).await;
    };
    record("GetChannelEntriesThatProvide CPU, ms", spread(&server, &apis, 4, providers).await);
    record("Peak memory serving, MiB", server.peak_mib());
}

/// The CPU time of one call, with requests drawn from all over the catalog, so that no small cache flatters it.
async fn spread<R: Clone>(server: &Server, requests: &[R], at_once: usize, call: impl AsyncFn(R)) -> f64 {
    const STRIDE: usize = 1_000_003;
    let mut requests = (0..).map(|turn| requests[turn * STRIDE % requests.len()].clone());
    server
        .cpu_ms_each(async || drop(join_all(requests.by_ref().take(at_once).map(|request| call(request))).await))
        .await
        / at_once as f64
}

fn distinct<T: Ord>(entries: &[api::Bundle], key: impl Fn(&api::Bundle) -> Option<T>) -> Vec<T> {
    entries.iter().filter_map(key).collect::<BTreeSet<T>>().into_iter().collect()
}

pub async fn list_bundles(client: &Client) -> Vec<api::Bundle> {
    drain(client.clone().list_bundles(api::ListBundlesRequest {}).await).await
}

/// ListBundles, with a blocking GetPackage on first meeting each package.
async fn resolver_snapshot(client: &Client) {
    let mut listing = client.clone().list_bundles(api::ListBundlesRequest {}).await.expect("a listing").into_inner();
    let mut seen = HashSet::new();
    while let Some(api::Bundle { package_name: name, .. }) = listing.message().await.expect("an entry") {
        if seen.insert(name.clone()) {
            client.clone().get_package(api::GetPackageRequest { name }).await.expect("a hit");
        }
    }
}

/// Both listings, then for every package at once: GetPackage, and each channel's head in turn.
async fn package_refresh(client: &Client) {
    list_bundles(client).await;
    let packages = drain(client.clone().list_packages(api::ListPackageRequest {}).await).await;
    join_all(packages.into_iter().map(async |api::PackageName { name }| {
        let package = client.clone().get_package(api::GetPackageRequest { name }).await.expect("a hit").into_inner();
        for channel in package.channels {
            head(client, package.name.clone(), channel.name).await;
        }
    }))
    .await;
}

#[allow(deprecated, reason = "OLM's package server calls it")]
async fn head(client: &Client, pkg_name: String, channel_name: String) {
    client
        .clone()
        .get_bundle_for_channel(api::GetBundleInChannelRequest { pkg_name, channel_name })
        .await
        .expect("a hit");
}

async fn drain<T>(response: Result<Response<Streaming<T>>, Status>) -> Vec<T> {
    let (mut stream, mut messages) = (response.expect("a stream").into_inner(), Vec::new());
    while let Some(message) = stream.message().await.expect("a message") {
        messages.push(message);
    }
    messages
}

pub fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.expect("it can be listed").path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

fn count_lines(path: &Path) {
    let (mut file, mut buffer) = (fs::File::open(path).expect("it can be read"), [0; 64 << 10]);
    while let count @ 1.. = file.read(&mut buffer).expect("it can be read") {
        std::hint::black_box(memchr::memchr_iter(b'\n', &buffer[..count]).count());
    }
}
