//! A running catalog server as a source. It is asked what OLM asks: `ListPackages`, `GetPackage`,
//! `ListBundles`, and `GetBundleForChannel` for each head.

mod client;
mod documents;
mod error;
mod hash;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use serde_json::Value;
use tracing::info;

pub use error::Error;

use self::client::Client;
use self::documents::PackageBuilder;
use self::hash::AnswersHash;
use super::copy::{Content, LocalCopy};
use super::options::Options;
use super::scratch::{self, Scratch};
use crate::oci::net::client_runtime;
use crate::source::spec::ServerAddress;

pub fn fetch(
    address: &ServerAddress,
    written: &str,
    options: &Options,
) -> Result<LocalCopy, Error> {
    let scratch = Scratch::create(options)?;
    let folder = scratch.path();
    let runtime = client_runtime().map_err(Error::Runtime)?;
    let hash = runtime.block_on(download(address, &folder))?;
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
        hash.to_revision(),
    ))
}

/// Returns a hash of the server's answers. The API has no digest, so this costs one listing.
pub fn revision(address: &ServerAddress) -> Result<String, Error> {
    let runtime = client_runtime().map_err(Error::Runtime)?;
    let hash = runtime.block_on(hash_answers(address))?;
    Ok(hash.to_revision())
}

/// Writes the catalog as file-based documents. Only the upgrade graph is held in memory.
async fn download(address: &ServerAddress, folder: &Path) -> Result<AnswersHash, Error> {
    let client = Client::connect(address).await?;
    let packages = client.packages().await?;
    let mut hash = AnswersHash::of_packages(packages.values());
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
        hash.add_entry(entry.clone());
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
    packages_file.finish()?;
    Ok(hash)
}

async fn hash_answers(address: &ServerAddress) -> Result<AnswersHash, Error> {
    let client = Client::connect(address).await?;
    let mut hash = AnswersHash::of_packages(client.packages().await?.values());
    let mut entries = client.bundles().await?;
    while let Some(entry) = entries.next().await? {
        hash.add_entry(entry);
    }
    Ok(hash)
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
