//! Whether time follows the input and memory does not: one file, ten catalogs, and one very long
//! channel.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use serde_json::{Value, json};

use crate::Bench;
use crate::measure::Server;
use crate::registry::{files, list_bundles};
use crate::table::Table;

pub async fn run(bench: &Bench) {
    let full = bench.catalog("community-full");
    let scratch = tempfile::tempdir().expect("there is a temporary folder");
    let place = |name: &str| scratch.path().join(name).display().to_string();
    let mut one_file = File::create(place("one")).expect("it is writable");
    fs::create_dir(place("ten")).expect("it is writable");
    for (number, file) in files(Path::new(&full)).iter().enumerate() {
        let text = fs::read_to_string(file).expect("it can be read");
        one_file.write_all(text.as_bytes()).expect("there is room");
        for copy in 0..10 {
            fs::write(place(&format!("ten/{copy}-{number}")), renamed(&text, copy))
                .expect("there is room");
        }
    }
    for length in [5_000, 50_000] {
        fs::write(place(&length.to_string()), long_channel(length)).expect("there is room");
    }

    // Or else the kernel would be writing these out during the first runs.
    rustix::fs::sync();

    let catalogs = [
        ("community-full", full),
        ("community-full as one file", place("one")),
        ("Ten renamed copies of it", place("ten")),
        ("One channel of 5,000 entries", place("5000")),
        ("One channel of 50,000 entries", place("50000")),
    ];
    let mut time = Table::default();
    let mut memory = Table::default();
    for _ in 0..bench.runs {
        for (name, catalog) in &catalogs {
            let server = Server::ours(&bench.ours, &[catalog]);
            list_bundles(&server.client().await).await;
            time.ours(name, server.start_ms);
            memory.ours(name, server.peak_mib());
        }
    }
    time.print("Cold start, ms");
    memory.print("Peak memory, loading and listing, MiB");
}

/// Returns a package's file, with the package under another name. Its first document must declare
/// it.
fn renamed(text: &str, copy: usize) -> String {
    let first: Value = serde_json::Deserializer::from_str(text)
        .into_iter()
        .flatten()
        .next()
        .expect("it is JSON");
    let name = first["name"].as_str().expect("it starts with its package");
    text.replace(&format!("\"{name}\""), &format!("\"{name}-{copy}\""))
}

fn long_channel(length: usize) -> String {
    let name = |minor: usize| format!("long.v1.{minor}.0");
    let entries: Vec<Value> = (1..=length)
        .map(|minor| json!({"name": name(minor), "replaces": name(minor - 1)}))
        .collect();
    let package = json!({"schema": "olm.package", "name": "long", "defaultChannel": "stable"});
    let channel =
        json!({"schema": "olm.channel", "package": "long", "name": "stable", "entries": entries});
    let bundles = (1..=length).map(|minor| {
        let identity = json!({"packageName": "long", "version": format!("1.{minor}.0")});
        json!({
            "schema": "olm.bundle",
            "package": "long",
            "name": name(minor),
            "image": format!("registry.example.com/long:v1.{minor}.0"),
            "properties": [{"type": "olm.package", "value": identity}],
        })
    });
    [package, channel]
        .into_iter()
        .chain(bundles)
        .map(|document| format!("{document}\n"))
        .collect()
}
