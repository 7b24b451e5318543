//! Start-up, the registry's RPCs and OLM's two workloads, on opshelf and opm in turn.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use futures_util::future::join_all;
use tempfile::TempDir;
use tonic::transport::Channel;
use tonic::{Response, Status, Streaming};

use crate::measure::{Server, ms_since};
use crate::table::Table;
use crate::{Bench, api, chart};

pub type Client = api::registry_client::RegistryClient<Channel>;

/// This many calls are under way at once, as from a few busy clients.
const AT_ONCE: usize = 16;

pub async fn run(bench: &Bench) {
    let mut series = Vec::new();
    for name in ["community-v4.21", "community-full"] {
        let catalog = bench.catalog(name);
        let mut table = Table::default();
        for _ in 0..bench.runs {
            figures(bench, &catalog, &mut table).await;
            let started = Instant::now();
            for file in files(Path::new(&catalog)) {
                count_lines(&file);
            }
            table.ours(
                "Floor: one thread reads and scans the files, ms",
                ms_since(started),
            );
        }
        series.push(chart::Series {
            catalog: name,
            ratios: table.ratios(),
        });
        table.print_beside(name, "opm");
    }
    if let Some(path) = &bench.chart {
        fs::write(path, chart::svg(&series)).expect("the chart can be written");
    }
}

#[derive(Clone, Copy)]
enum Program {
    Opshelf,
    Opm,
}

impl Program {
    fn record(self, table: &mut Table, name: &str, sample: f64) {
        match self {
            Self::Opshelf => table.ours(name, sample),
            Self::Opm => table.other(name, sample),
        }
    }

    fn serve(self, binary: &Path, args: &[&str]) -> Server {
        match self {
            Self::Opshelf => Server::ours(binary, args),
            Self::Opm => Server::peer(binary, args),
        }
    }
}

/// One side of the comparison: a server that was started warm, and its client.
struct Side {
    program: Program,
    server: Server,
    client: Client,
    _cache: TempDir,
}

/// The machine's speed drifts, so the servers take turns at each figure, and not at the whole set.
async fn figures(bench: &Bench, catalog: &str, table: &mut Table) {
    let mut sides = Vec::new();
    if let Some(opm) = &bench.peer {
        sides.push(measure_starts(Program::Opm, opm, catalog, table).await);
    }
    sides.push(measure_starts(Program::Opshelf, &bench.ours, catalog, table).await);
    measure_calls(&sides, table).await;
    for side in &sides {
        let peak = side.server.peak_mib();
        side.program.record(table, "Peak memory serving, MiB", peak);
    }
}

async fn measure_starts(program: Program, binary: &Path, catalog: &str, table: &mut Table) -> Side {
    let cache = tempfile::tempdir().expect("there is a temporary folder");
    let cache_path = cache.path().to_str().expect("its path is UTF-8");
    let args = [catalog, "--cache-dir", cache_path];

    let cold = program.serve(binary, &args);
    program.record(table, "Cold start, ms", cold.start_ms);
    program.record(table, "Peak memory loading, MiB", cold.peak_mib());
    if let Program::Opshelf = program {
        table.ours("Memory at rest after loading, MiB", cold.resident_mib());
    }
    drop(cold);
    let cache_bytes: u64 = files(cache.path())
        .iter()
        .map(|file| file.metadata().expect("it exists").len())
        .sum();
    let cache_mib = cache_bytes as f64 / f64::from(1 << 20);
    program.record(table, "Cache on disk, MiB", cache_mib);

    // Or else the kernel's writing of one cache would slow whatever comes next.
    rustix::fs::sync();
    let server = program.serve(binary, &args);
    program.record(table, "Warm start, ms", server.start_ms);
    Side {
        program,
        client: server.client().await,
        server,
        _cache: cache,
    }
}

async fn measure_calls(sides: &[Side], table: &mut Table) {
    let entries = list_bundles(&sides[0].client).await;
    let packages = distinct(&entries, |entry| Some(&entry.package_name));
    let channels = distinct(&entries, |entry| {
        Some((&entry.package_name, &entry.channel_name))
    });
    let bundles = distinct(&entries, |entry| {
        Some((&entry.package_name, &entry.channel_name, &entry.csv_name))
    });
    let replaced = distinct(&entries, |entry| {
        (!entry.replaces.is_empty()).then_some(&entry.replaces)
    });
    let providers = distinct(&entries, |entry| {
        let api = entry.provided_apis.first()?;
        Some((&api.group, &api.version, &api.kind))
    });

    let mut rows = CallRows { sides, table };
    rows.workload("ListBundles", async |client| {
        drop(list_bundles(client).await)
    })
    .await;
    rows.workload("OLM's resolver snapshot", resolver_snapshot)
        .await;
    rows.workload("OLM's package server refresh", package_refresh)
        .await;
    rows.calls("GetPackage", &packages, AT_ONCE, get_package)
        .await;
    rows.calls("GetBundleForChannel", &channels, AT_ONCE, get_head)
        .await;
    rows.calls("GetBundle", &bundles, AT_ONCE, get_bundle).await;
    rows.calls(
        "GetChannelEntriesThatReplace",
        &replaced,
        AT_ONCE,
        get_replacers,
    )
    .await;
    rows.calls("GetChannelEntriesThatProvide", &providers, 4, get_providers)
        .await;
}

/// Adds rows of CPU time to a table, measuring each side in turn.
struct CallRows<'a> {
    sides: &'a [Side],
    table: &'a mut Table,
}

impl CallRows<'_> {
    async fn workload(&mut self, name: &str, run: impl AsyncFn(&Client)) {
        self.calls(name, &[()], 1, async |client, ()| run(client).await)
            .await;
    }

    /// Measures one call. Its entries are drawn from all over the catalog, so that no small cache
    /// flatters it.
    async fn calls<T: Copy>(
        &mut self,
        name: &str,
        entries: &[T],
        at_once: usize,
        call: impl AsyncFn(&Client, T),
    ) {
        const STRIDE: usize = 1_000_003;
        for side in self.sides {
            let mut calls =
                (0..).map(|turn| call(&side.client, entries[turn * STRIDE % entries.len()]));
            let batch = async || drop(join_all(calls.by_ref().take(at_once)).await);
            let cpu_ms = side.server.cpu_ms_each(batch).await / at_once as f64;
            side.program
                .record(self.table, &format!("{name} CPU, ms"), cpu_ms);
        }
    }
}

/// Returns one entry for each key, in the order of the keys.
fn distinct<'a, K: Ord>(
    entries: &'a [api::Bundle],
    key: impl Fn(&'a api::Bundle) -> Option<K>,
) -> Vec<&'a api::Bundle> {
    let by_key: BTreeMap<K, &api::Bundle> = entries
        .iter()
        .filter_map(|entry| Some((key(entry)?, entry)))
        .collect();
    by_key.into_values().collect()
}

async fn get_package(client: &Client, entry: &api::Bundle) {
    let request = api::GetPackageRequest {
        name: entry.package_name.clone(),
    };
    client.clone().get_package(request).await.expect("a hit");
}

async fn get_head(client: &Client, entry: &api::Bundle) {
    head(
        client,
        entry.package_name.clone(),
        entry.channel_name.clone(),
    )
    .await;
}

async fn get_bundle(client: &Client, entry: &api::Bundle) {
    let request = api::GetBundleRequest {
        pkg_name: entry.package_name.clone(),
        channel_name: entry.channel_name.clone(),
        csv_name: entry.csv_name.clone(),
    };
    client.clone().get_bundle(request).await.expect("a hit");
}

async fn get_replacers(client: &Client, entry: &api::Bundle) {
    let request = api::GetAllReplacementsRequest {
        csv_name: entry.replaces.clone(),
    };
    let mut client = client.clone();
    drain(client.get_channel_entries_that_replace(request).await).await;
}

async fn get_providers(client: &Client, entry: &api::Bundle) {
    let api = &entry.provided_apis[0];
    let request = api::GetAllProvidersRequest {
        group: api.group.clone(),
        version: api.version.clone(),
        kind: api.kind.clone(),
        plural: String::new(),
    };
    let mut client = client.clone();
    drain(client.get_channel_entries_that_provide(request).await).await;
}

pub async fn list_bundles(client: &Client) -> Vec<api::Bundle> {
    drain(
        client
            .clone()
            .list_bundles(api::ListBundlesRequest {})
            .await,
    )
    .await
}

/// Calls ListBundles, with a blocking GetPackage on first meeting each package.
async fn resolver_snapshot(client: &Client) {
    let mut listing = client
        .clone()
        .list_bundles(api::ListBundlesRequest {})
        .await
        .expect("a listing")
        .into_inner();
    let mut seen = HashSet::new();
    while let Some(api::Bundle {
        package_name: name, ..
    }) = listing.message().await.expect("an entry")
    {
        if seen.insert(name.clone()) {
            client
                .clone()
                .get_package(api::GetPackageRequest { name })
                .await
                .expect("a hit");
        }
    }
}

/// Calls both listings, then for every package at once: GetPackage, and each channel's head in
/// turn.
async fn package_refresh(client: &Client) {
    list_bundles(client).await;
    let packages = drain(
        client
            .clone()
            .list_packages(api::ListPackageRequest {})
            .await,
    )
    .await;
    join_all(packages.into_iter().map(async |api::PackageName { name }| {
        let package = client
            .clone()
            .get_package(api::GetPackageRequest { name })
            .await
            .expect("a hit")
            .into_inner();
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
        .get_bundle_for_channel(api::GetBundleInChannelRequest {
            pkg_name,
            channel_name,
        })
        .await
        .expect("a hit");
}

async fn drain<T>(response: Result<Response<Streaming<T>>, Status>) -> Vec<T> {
    let mut stream = response.expect("a stream").into_inner();
    let mut messages = Vec::new();
    while let Some(message) = stream.message().await.expect("a message") {
        messages.push(message);
    }
    messages
}

pub fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .flat_map(|entry| files(&entry.expect("it can be listed").path()))
            .collect(),
        Err(_) => vec![path.to_owned()],
    }
}

fn count_lines(path: &Path) {
    let mut file = fs::File::open(path).expect("it can be read");
    let mut buffer = [0; 64 << 10];
    while let count @ 1.. = file.read(&mut buffer).expect("it can be read") {
        std::hint::black_box(memchr::memchr_iter(b'\n', &buffer[..count]).count());
    }
}
