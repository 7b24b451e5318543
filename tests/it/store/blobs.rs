//! What a snapshot stores once, and the checksums of its blobs.

use std::fs;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rusqlite::Connection;
use serde_json::{Value, json};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

use super::snapshot;
use crate::support::{Folder, Server, api, package, run};

const RELEASES: usize = 20;
const TEXT_BYTES: usize = 32_000;

/// Makes hexadecimal digits, which no compressor can shrink to less than half.
fn noise(seed: u8) -> String {
    let words = (0..TEXT_BYTES / 16).map(|index| xxh3_64(format!("{seed} {index}").as_bytes()));
    words.map(|word| format!("{word:016x}")).collect()
}

/// Makes a package whose releases all have the same long description, manifest and API.
fn similar_releases(name: &str) -> Vec<Value> {
    let later = (1..RELEASES).map(|minor| format!("; 1.{minor}.0 replaces 1.{}.0", minor - 1));
    let mut documents = package(name, &format!("1.0.0{}", later.collect::<String>()));
    documents[0]["icon"] = json!({"base64data": noise(0), "mediatype": "image/png"});
    let manifest =
        BASE64_STANDARD.encode(json!({"kind": "ConfigMap", "data": noise(1)}).to_string());
    for bundle in &mut documents[2..] {
        bundle["relatedImages"] = json!([{"name": "operator", "image": "example.com/operator:1"}]);
        let properties = bundle["properties"].as_array_mut().unwrap();
        properties[1]["value"]["description"] = noise(2).into();
        properties.push(json!({"type": "olm.bundle.object", "value": {"data": manifest}}));
        let api = json!({"group": "example.com", "version": "v1", "kind": "Kiln"});
        properties.insert(0, json!({"type": "olm.gvk", "value": api}));
    }
    documents
}

fn number(database: &Connection, sql: &str) -> usize {
    let value: u32 = database.query_row(sql, [], |row| row.get(0)).unwrap();
    value as usize
}

#[test]
fn what_releases_repeat_is_stored_once_and_read_back_whole() {
    let catalog = Folder::of(&similar_releases("a"));
    let (_folder, path) = snapshot(&catalog);
    let database = Connection::open(&path).unwrap();
    let frames = "SELECT (SELECT sum(length(zstd)) FROM document_json)
        + (SELECT sum(length(zstd)) FROM bundle_manifests)";
    assert!(number(&database, frames) < TEXT_BYTES / 4);
    assert_eq!(number(&database, "SELECT count(*) FROM dictionary"), 2);
    assert_eq!(number(&database, "SELECT count(*) FROM shared_body"), 1);
    let images = "SELECT count(*) FROM related_image WHERE name = 'operator' AND position = 0";
    assert_eq!(number(&database, images), RELEASES);

    let rendered = run(&["render", &path]).succeeds().stdout;
    assert_eq!(rendered.matches(&noise(0)).count(), 1);
    assert_eq!(rendered.matches(&noise(2)).count(), RELEASES);
}

#[test]
fn a_manifest_is_stored_once_and_comes_back_as_it_was_written() {
    let as_json = json!({"kind": "ConfigMap", "data": noise(1)}).to_string();
    let as_yaml = format!("kind: ConfigMap\ndata: {}\n", noise(2));
    for (manifests, copies) in [([&as_json, &as_json], 1), ([&as_yaml, &as_yaml], 2)] {
        let data = manifests.map(|manifest| BASE64_STANDARD.encode(manifest));
        let mut documents = package("a", "1.0.0");
        let objects = data
            .iter()
            .map(|data| json!({"type": "olm.bundle.object", "value": {"data": data}}));
        documents[2]["properties"]
            .as_array_mut()
            .unwrap()
            .extend(objects);
        let (_folder, path) = snapshot(&Folder::of(&documents));

        let database = Connection::open(&path).unwrap();
        let large =
            format!("SELECT count(*) FROM dictionary WHERE length(zstd) > {TEXT_BYTES} / 4");
        assert_eq!(number(&database, &large), copies);
        let rendered = run(&["render", &path]).succeeds().stdout;
        assert_eq!(rendered.matches(&data[0]).count(), 2);
    }
}

#[test]
fn a_package_that_is_left_out_leaves_no_shared_rows() {
    let mut broken = similar_releases("broken");
    broken[0]["defaultChannel"] = "missing".into();
    let catalog = Folder::of(&[package("a", "1.0.0"), broken].concat());
    let folder = Folder::new();
    let path = folder.join("a.db");
    let to = path.to_str().unwrap();
    run(&["build", catalog.arg(), "--permissive", "--to", to]).succeeds();
    let database = Connection::open(&path).unwrap();
    assert_eq!(number(&database, "SELECT count(*) FROM dictionary"), 1);
    assert_eq!(number(&database, "SELECT count(*) FROM shared_body"), 1);
}

/// The file is sealed again after the damage, so that only the blob's own checksum can tell.
#[tokio::test]
async fn a_damaged_blob_fails_the_call_that_reads_it() {
    let mut documents = similar_releases("a");
    let notice =
        json!({"reference": {"schema": "olm.bundle", "name": "a.v1.19.0"}, "message": "old"});
    documents.push(json!({"schema": "olm.deprecations", "package": "a", "entries": [notice]}));
    let (_folder, path) = snapshot(&Folder::of(&documents));
    let sound = fs::read(&path).unwrap();
    for (table, column) in [
        ("dictionary", "zstd"),
        ("document_json", "zstd"),
        ("bundle_manifests", "zstd"),
        ("bundle_csv", "zstd"),
        ("bundle_body", "encoded"),
        ("bundle_body", "deprecation"),
        ("shared_body", "encoded"),
        ("entry", "encoded"),
        ("icon", "image"),
    ] {
        fs::write(&path, &sound[..sound.len() - 16]).unwrap();
        flip_a_bit_of_each(&Connection::open(&path).unwrap(), table, column);
        let mut damaged = fs::read(&path).unwrap();
        damaged.extend(xxh3_128(&damaged).to_be_bytes());
        fs::write(&path, damaged).unwrap();

        let server = Server::start(&[&path]);
        let error = ask_for_everything(&server).await.unwrap_err();
        assert_eq!(error.code(), tonic::Code::Internal, "{table}.{column}");
    }
    fs::write(&path, sound).unwrap();
    ask_for_everything(&Server::start(&[&path])).await.unwrap();
}

fn flip_a_bit_of_each(database: &Connection, table: &str, column: &str) {
    let select = format!("SELECT rowid, {column} FROM {table} WHERE {column} IS NOT NULL");
    let mut select = database.prepare(&select).unwrap();
    let rows = select.query_map([], |row| Ok((row.get(0)?, row.get(1)?)));
    let rows: Vec<(i64, Vec<u8>)> = rows.unwrap().map(Result::unwrap).collect();
    let update = format!("UPDATE {table} SET {column} = ? WHERE rowid = ?");
    for (id, mut blob) in rows {
        let middle = blob.len() / 2;
        blob[middle] ^= 1;
        database.execute(&update, (blob, id)).unwrap();
    }
}

async fn ask_for_everything(server: &Server) -> Result<(), tonic::Status> {
    let mut client = server.client().await;
    let listing = client.list_bundles(api::ListBundlesRequest {}).await?;
    let mut listing = listing.into_inner();
    while let Some(bundle) = listing.message().await? {
        let request = api::GetBundleRequest {
            pkg_name: bundle.package_name,
            channel_name: bundle.channel_name,
            csv_name: bundle.csv_name,
        };
        client.get_bundle(request).await?;
    }
    Ok(())
}
