//! One new release in `community-full`: the time and the bytes from the edit until it is served.

use std::fs;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::curate::copy_folder;
use crate::measure::{self, Run, Server, free_address, ms_since};
use crate::table::Table;
use crate::{Bench, api};

const PACKAGE: &str = "infinispan";
const REPOSITORY: &str = "catalog";

const TOTAL_TIME: &str = "From the edit to serving it, s";
const BUILD_TIME: &str = "Of that, validating and making the image, s";
const FETCHED: &str = "Fetched by the server, KiB";
const IMAGE_SIZE: &str = "The whole image, KiB";

pub async fn run(bench: &Bench) {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let work = folder.path().to_str().expect("its path is UTF-8");
    let catalog = format!("{work}/configs");
    copy_folder(
        Path::new(&bench.catalog("community-full")),
        Path::new(&catalog),
    );

    let mut table = Table::default();
    with_opshelf(bench, work, &catalog, &mut table).await;
    // opm takes about a minute, so it runs once.
    if let Some(opm) = &bench.peer {
        with_opm(opm, work, &catalog, &mut table).await;
    }
    table.print_beside("community-full, one new release", "opm");
}

/// Pushes each release to a registry, whose tag a server polls every second.
async fn with_opshelf(bench: &Bench, work: &str, catalog: &str, table: &mut Table) {
    let registry = Registry::start(work);
    let image = format!("{}/{REPOSITORY}:v1", registry.address);
    let push = || {
        succeed(
            &bench.ours,
            &["push", catalog, "--use-http", "--to", &image],
        )
    };
    push();

    let (relay, fetched) = counting_relay(registry.address);
    let followed = format!("{relay}/{REPOSITORY}:v1");
    let cache = format!("{work}/cache");
    let server = Server::ours(
        &bench.ours,
        &[
            &followed,
            "--use-http",
            "--poll",
            "1",
            "--cache-dir",
            &cache,
        ],
    );
    for number in 0..bench.runs {
        add_release(catalog, number);
        fetched.store(0, Ordering::Relaxed);
        let edited = Instant::now();
        let pushed = push();
        await_release(&server, number).await;
        table.ours(TOTAL_TIME, ms_since(edited) / 1000.0);
        table.ours(BUILD_TIME, pushed.ms / 1000.0);
        table.ours(FETCHED, kib(fetched.load(Ordering::Relaxed)));
        table.ours("Peak memory of the push, MiB", pushed.peak_mib);
    }

    let sizes = registry.layer_sizes();
    table.ours(IMAGE_SIZE, kib(sizes.iter().sum()));
    table.ours(
        "Its largest layer, KiB",
        kib(sizes.into_iter().max().unwrap_or(0)),
    );
}

/// Takes opm's shortest way: one layer of files with no cache, which a new pod unpacks and serves.
/// tar stands in for the builder and the node, and the upload and the download count for no time.
async fn with_opm(opm: &Path, work: &str, catalog: &str, table: &mut Table) {
    let layer = format!("{work}/layer.tar.gz");
    let pod = format!("{work}/pod");
    fs::create_dir(&pod).expect("the temporary folder is writable");

    let edited = Instant::now();
    succeed(opm, &["validate", catalog]);
    succeed(Path::new("tar"), &["-czf", &layer, "-C", work, "configs"]);
    table.other(BUILD_TIME, ms_since(edited) / 1000.0);
    succeed(Path::new("tar"), &["-xzf", &layer, "-C", &pod]);
    let server = Server::peer(
        opm,
        &[
            &format!("{pod}/configs"),
            "--cache-dir",
            &format!("{pod}/cache"),
        ],
    );
    await_release(&server, 0).await;
    table.other(TOTAL_TIME, ms_since(edited) / 1000.0);

    let size = kib(fs::metadata(layer).expect("tar wrote it").len());
    table.other(FETCHED, size);
    table.other(IMAGE_SIZE, size);
}

/// Adds a copy of the package's last bundle under a new version, in a channel of its own.
fn add_release(catalog: &str, number: u32) {
    let folder = Path::new(catalog).join(PACKAGE);
    let text = fs::read_to_string(folder.join("catalog.json")).expect("the package is there");
    let documents = serde_json::Deserializer::from_str(&text).into_iter::<Value>();
    let bundles = documents
        .flatten()
        .filter(|document| document["schema"] == "olm.bundle");
    let mut bundle = bundles.last().expect("it has a bundle");

    let version = format!("99.{number}.0");
    let name = format!("{PACKAGE}.v{version}");
    bundle["name"] = json!(name);
    bundle["image"] = json!(format!("registry.example.com/{PACKAGE}:v{version}"));
    for property in bundle["properties"].as_array_mut().into_iter().flatten() {
        if property["type"] == "olm.package" {
            property["value"]["version"] = json!(version);
        }
    }
    let channel = json!({
        "schema": "olm.channel",
        "package": PACKAGE,
        "name": channel_name(number),
        "entries": [{"name": name}],
    });
    let file = folder.join(format!("{version}.json"));
    fs::write(file, format!("{channel}\n{bundle}\n")).expect("the copy is writable");
}

fn channel_name(number: u32) -> String {
    format!("release-{number}")
}

async fn await_release(server: &Server, number: u32) {
    let request = api::GetBundleInChannelRequest {
        pkg_name: PACKAGE.to_owned(),
        channel_name: channel_name(number),
    };
    #[allow(deprecated, reason = "OLM's package server still makes this call")]
    while server
        .client()
        .await
        .get_bundle_for_channel(request.clone())
        .await
        .is_err()
    {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

fn succeed(binary: &Path, args: &[&str]) -> Run {
    let run = measure::command(binary, args);
    assert_eq!(run.code, Some(0), "{} {args:?}", binary.display());
    run
}

fn kib(bytes: u64) -> f64 {
    bytes as f64 / 1024.0
}

/// A `docker-registry` on loopback, which is killed when this is dropped.
struct Registry {
    child: Child,
    address: SocketAddr,
}

impl Registry {
    fn start(work: &str) -> Self {
        let address = free_address();
        let settings = format!("{work}/registry.yml");
        let storage = format!("{{filesystem: {{rootdirectory: {work}/registry}}}}");
        let text = format!("version: 0.1\nhttp: {{addr: '{address}'}}\nstorage: {storage}\n");
        fs::write(&settings, text).expect("the temporary folder is writable");
        let child = Command::new("docker-registry")
            .args(["serve", &settings])
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .expect("this part needs docker-registry on the PATH");
        let mut registry = Self { child, address };
        while TcpStream::connect(address).is_err() {
            assert!(
                matches!(registry.child.try_wait(), Ok(None)),
                "docker-registry ended"
            );
            thread::sleep(Duration::from_millis(10));
        }
        registry
    }

    fn layer_sizes(&self) -> Vec<u64> {
        let mut stream = TcpStream::connect(self.address).expect("the registry accepts");
        let accept = "Accept: application/vnd.oci.image.manifest.v1+json";
        let request = format!("GET /v2/{REPOSITORY}/manifests/v1 HTTP/1.0\r\n{accept}\r\n\r\n");
        stream
            .write_all(request.as_bytes())
            .expect("the registry reads");
        let reply = io::read_to_string(stream).expect("the registry answers");
        let (_, body) = reply.split_once("\r\n\r\n").expect("the reply has a body");
        let manifest: Value = serde_json::from_str(body).expect("the manifest is JSON");
        let layers = manifest["layers"].as_array().expect("it has layers");
        layers
            .iter()
            .filter_map(|layer| layer["size"].as_u64())
            .collect()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Forwards connections to a server, and counts every byte that the server sends back.
fn counting_relay(server: SocketAddr) -> (SocketAddr, Arc<AtomicU64>) {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a port is free");
    let address = listener.local_addr().expect("it is bound");
    let count = Arc::new(AtomicU64::new(0));
    let shared = Arc::clone(&count);
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let count = Arc::clone(&shared);
            thread::spawn(move || relay(&client, server, &count));
        }
    });
    (address, count)
}

fn relay(mut client: &TcpStream, server: SocketAddr, count: &AtomicU64) -> io::Result<()> {
    let mut server = &TcpStream::connect(server)?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(move || {
            let _ = io::copy(&mut client, &mut server);
            server.shutdown(Shutdown::Both)
        });
        let mut buffer = vec![0; 64 << 10];
        loop {
            let length = server.read(&mut buffer)?;
            if length == 0 {
                return client.shutdown(Shutdown::Both);
            }
            count.fetch_add(length as u64, Ordering::Relaxed);
            client.write_all(&buffer[..length])?;
        }
    })
}
