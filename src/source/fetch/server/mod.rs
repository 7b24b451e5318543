//! A running catalog server as a source. It is asked what OLM asks: `ListPackages`, `GetPackage`,
//! `ListBundles`, and `GetBundleForChannel` for each head.

mod client;
mod documents;
mod error;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use prost::Message;
use serde_json::Value;
use tracing::info;
use xxhash_rust::xxh3::xxh3_128;

pub use error::Error;

use self::client::Client;
use self::documents::PackageBuilder;
use super::copy::{Content, LocalCopy};
use super::options::Options;
use super::scratch::{self, Scratch};
use crate::oci::net::client_runtime;
use crate::source::spec::ServerAddress;
use crate::wire::api;

pub fn fetch(
    address: &ServerAddress,
    written: &str,
    options: &Options,
) -> Result<LocalCopy, Error> {
    let scratch = Scratch::create(options)?;
    let folder = scratch.path();
    let runtime = client_runtime().map_err(Error::Runtime)?;
    runtime.block_on(download(address, &folder))?;
    if !options.is_quiet {
        info!(
            "{written} lists descriptions and related images for channel heads only, and no \
             custom documents"
        );
    }
    Ok(LocalCopy::in_scratch(
        scratch,
        folder,
        written,
        Content::Server,
    ))
}

/// Returns a hash of the server's answers. The API has no digest, so this costs one listing.
pub fn revision(address: &ServerAddress) -> Result<String, Error> {
    let runtime = client_runtime().map_err(Error::Runtime)?;
    let hash = runtime.block_on(hash_answers(address))?;
    Ok(format!("{hash:032x}"))
}

/// Writes the catalog as file-based documents. Only the upgrade graph is held in memory.
async fn download(address: &ServerAddress, folder: &Path) -> Result<(), Error> {
    let client = Client::connect(address).await?;
    let packages = client.packages().await?;
    let mut builders: BTreeMap<&str, _> = packages
        .iter()
        .map(|(name, package)| (name.as_str(), PackageBuilder::new(package)))
        .collect();

    let mut bundles_file = DocumentFile::create(&folder.join("bundles.json"))?;
    let mut written_bundles = HashSet::new();
    let mut entries = client.bundles().await?;
    while let Some(entry) = entries.next().await? {
        let builder = builders
            .get_mut(entry.package_name.as_str())
            .ok_or(Error::CatalogChanged)?;
        builder.add_entry(&entry);
        // A bundle is listed once for each of its channels.
        if !written_bundles.insert((entry.package_name.clone(), entry.csv_name.clone())) {
            continue;
        }
        let head = match builder.channel_headed_by(&entry.csv_name) {
            Some(channel) if entry.object.is_empty() => client.head(&entry, channel).await?,
            _ => None,
        };
        let document = builder.add_bundle(&entry, head.as_ref().unwrap_or(&entry))?;
        bundles_file.write(&document)?;
    }
    bundles_file.finish()?;

    // Calls share no snapshot, so a reload between two of them would mix two catalogs.
    if client.packages().await? != packages {
        return Err(Error::CatalogChanged);
    }
    let mut packages_file = DocumentFile::create(&folder.join("packages.json"))?;
    for document in builders.into_values().flat_map(PackageBuilder::finish) {
        packages_file.write(&document)?;
    }
    Ok(packages_file.finish()?)
}

/// Adds up the hashes of all messages, since opm's order differs from call to call.
async fn hash_answers(address: &ServerAddress) -> Result<u128, Error> {
    let client = Client::connect(address).await?;
    let mut sum = 0_u128;
    for package in client.packages().await?.values() {
        sum = sum.wrapping_add(xxh3_128(&package.encode_to_vec()));
    }
    let mut entries = client.bundles().await?;
    while let Some(mut entry) = entries.next().await? {
        sort_lists(&mut entry);
        sum = sum.wrapping_add(xxh3_128(&entry.encode_to_vec()));
    }
    Ok(sum)
}

/// Sorts the lists that the SQLite servers send in no fixed order.
fn sort_lists(bundle: &mut api::Bundle) {
    fn sort(list: &mut [impl Message]) {
        list.sort_by_cached_key(Message::encode_to_vec);
    }
    sort(&mut bundle.properties);
    sort(&mut bundle.dependencies);
    sort(&mut bundle.provided_apis);
    sort(&mut bundle.required_apis);
}

/// A file of the local copy, with one JSON document a line.
struct DocumentFile(BufWriter<File>);

impl DocumentFile {
    fn create(path: &Path) -> Result<Self, scratch::Error> {
        let file = File::create(path).map_err(scratch::Error)?;
        Ok(Self(BufWriter::new(file)))
    }

    fn write(&mut self, document: &Value) -> Result<(), scratch::Error> {
        writeln!(self.0, "{document}").map_err(scratch::Error)
    }

    fn finish(mut self) -> Result<(), scratch::Error> {
        self.0.flush().map_err(scratch::Error)
    }
}
