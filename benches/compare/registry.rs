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
use crate::{Bench, api, chart};

pub type Client = api::registry_client::RegistryClient<Channel>;

/// Calls under way at once, as from a few busy clients.
const AT_ONCE: usize = 16;

pub async fn run(bench: &Bench) {
    let mut series = Vec::new();
    for name in ["community-v4.21", "community-full"] {
        let (catalog, mut table) = (bench.catalog(name), Table::default());
        for _ in 0..bench.runs {
            figures(bench, &catalog, &mut table).await;
            let started = Instant::now();
            files(Path::new(&catalog))
                .iter()
                .for_each(|file| count_lines(file));
            table.ours(
                "Floor: one thread reads and scans the files, ms",
                ms_since(started),
            );
        }
        series.push((name, table.ratios()));
        table.print(name, "opm");
    }
    if let Some(path) = &bench.chart {
        fs::write(path, chart::svg(&series)).expect("the chart can be written");
    }
}

/// opshelf or opm, started warm.
struct Side {
    server: Server,
    client: Client,
    record: fn(&mut Table, &str, f64),
}

/// The machine's speed drifts, so the servers take turns at each figure, and not at the whole set.
async fn figures(bench: &Bench, catalog: &str, table: &mut Table) {
    let ours = Some((
        &bench.ours,
        Server::ours as fn(&Path, &[&str]) -> Server,
        Table::ours as fn(&mut Table, &str, f64),
    ));
    let peer = bench
        .peer
        .as_ref()
        .map(|binary| (binary, Server::peer as _, Table::other as _));
    let (mut sides, mut caches) = (Vec::new(), Vec::new());
    for (binary, start, record) in [peer, ours].into_iter().flatten() {
        let cache = tempfile::tempdir().expect("there is a temporary folder");
        let args = [
            catalog,
            "--cache-dir",
            cache.path().to_str().expect("its path is UTF-8"),
        ];
        let cold = start(binary, &args);
        record(table, "Cold start, ms", cold.start_ms);
        record(table, "Peak memory loading, MiB", cold.peak_mib());
        drop(cold);
        let bytes: u64 = files(cache.path())
            .iter()
            .map(|file| file.metadata().expect("it exists").len())
            .sum();
        record(
            table,
            "Cache on disk, MiB",
            bytes as f64 / f64::from(1 << 20),
        );
        // Or else the kernel's writing of one cache would slow whatever comes next.
        rustix::fs::sync();
        let server = start(binary, &args);
        record(table, "Warm start, ms", server.start_ms);
        sides.push(Side {
            client: server.client().await,
            server,
            record,
        });
        caches.push(cache);
    }
    calls(&sides, table).await;
    sides
        .iter()
        .for_each(|side| (side.record)(table, "Peak memory serving, MiB", side.server.peak_mib()));
}

async fn calls(sides: &[Side], table: &mut Table) {
    macro_rules! each {
        ($name:literal, $requests:expr, $at_once:expr, $call:expr) => {
            for side in sides {
                (side.record)(
                    table,
                    concat!($name, " CPU, ms"),
                    spread(side, &$requests, $at_once, $call).await,
                );
            }
        };
    }
    let entries = list_bundles(&sides[0].client).await;
    each!("ListBundles", [()], 1, async |client, ()| drop(
        list_bundles(&client).await
    ));
    each!("OLM's resolver snapshot", [()], 1, async |client, ()| {
        resolver_snapshot(&client).await
    });
    each!(
        "OLM's package server refresh",
        [()],
        1,
        async |client, ()| package_refresh(&client).await
    );

    let packages = distinct(&entries, |entry| Some(entry.package_name.clone()));
    each!("GetPackage", packages, AT_ONCE, async |mut client, name| {
        client
            .get_package(api::GetPackageRequest { name })
            .await
            .expect("a hit");
    });
    let channels = distinct(&entries, |entry| {
        Some((entry.package_name.clone(), entry.channel_name.clone()))
    });
    each!("GetBundleForChannel", channels, AT_ONCE, async |client,
                                                           (
        package,
        name,
    )| head(
        &client, package, name
    )
    .await);
    let places = distinct(&entries, |entry| {
        Some((
            entry.package_name.clone(),
            entry.channel_name.clone(),
            entry.csv_name.clone(),
        ))
    });
    each!("GetBundle", places, AT_ONCE, async |mut client,
                                               (
        pkg_name,
        channel_name,
        csv_name,
    )| {
        client
            .get_bundle(api::GetBundleRequest {
                pkg_name,
                channel_name,
                csv_name,
            })
            .await
            .expect("a hit");
    });
    let replaced = distinct(&entries, |entry| {
        Some(entry.replaces.clone()).filter(|name| !name.is_empty())
    });
    each!(
        "GetChannelEntriesThatReplace",
        replaced,
        AT_ONCE,
        async |mut client, csv_name| {
            drain(
                client
                    .get_channel_entries_that_replace(api::GetAllReplacementsRequest { csv_name })
                    .await,
            )
            .await;
        }
    );
    let apis = distinct(&entries, |entry| {
        entry
            .provided_apis
            .first()
            .map(|api| (api.group.clone(), api.version.clone(), api.kind.clone()))
    });
    each!("GetChannelEntriesThatProvide", apis, 4, async |mut
                                                          client,
                                                          (
        group,
        version,
        kind,
    )| {
        let request = api::GetAllProvidersRequest {
            group,
            version,
            kind,
            plural: String::new(),
        };
        drain(client.get_channel_entries_that_provide(request).await).await;
    });
}

/// The CPU time of one call, with requests drawn from all over the catalog, so that no small cache flatters it.
async fn spread<R: Clone>(
    side: &Side,
    requests: &[R],
    at_once: usize,
    call: impl AsyncFn(Client, R),
) -> f64 {
    const STRIDE: usize = 1_000_003;
    let mut calls = (0..).map(|turn| {
        call(
            side.client.clone(),
            requests[turn * STRIDE % requests.len()].clone(),
        )
    });
    side.server
        .cpu_ms_each(async || drop(join_all(calls.by_ref().take(at_once)).await))
        .await
        / at_once as f64
}

fn distinct<T: Ord>(entries: &[api::Bundle], key: impl Fn(&api::Bundle) -> Option<T>) -> Vec<T> {
    entries
        .iter()
        .filter_map(key)
        .collect::<BTreeSet<T>>()
        .into_iter()
        .collect()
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

/// ListBundles, with a blocking GetPackage on first meeting each package.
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

/// Both listings, then for every package at once: GetPackage, and each channel's head in turn.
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
    let (mut stream, mut messages) = (response.expect("a stream").into_inner(), Vec::new());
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
    let (mut file, mut buffer) = (fs::File::open(path).expect("it can be read"), [0; 64 << 10]);
    while let count @ 1.. = file.read(&mut buffer).expect("it can be read") {
        std::hint::black_box(memchr::memchr_iter(b'\n', &buffer[..count]).count());
    }
}
