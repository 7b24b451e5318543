//! A running catalog server as a source. It is asked what OLM asks: `ListPackages`, `GetPackage`, `ListBundles`,
//! and `GetBundleForChannel` for each head.

mod documents;

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use prost::Message;
use serde_json::Value;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Status, Streaming};
use tracing::{info, warn};
use xxhash_rust::xxh3::xxh3_128;

use super::copy::{Content, LocalCopy as Fetched};
use crate::format::limits::DOCUMENT_BYTES;
use crate::model::names::{self, Quoted};
use crate::source::remote::{Cause, Options, Scratch, root_cause, runtime};
use crate::source::spec::ServerAddress;
use crate::wire::api::{self, registry_client::RegistryClient};

/// How long the server may stay silent.
const PATIENCE: Duration = Duration::from_secs(60);
/// Enough calls at once to hide the round trips of a port-forward.
const CALLS_AT_ONCE: usize = 8;
const MESSAGES: usize = 1_000_000;
const STREAM_BYTES: u64 = 8 << 30;

#[derive(Clone, Debug)]
pub struct Server {
    address: String,
    endpoint: Box<Endpoint>,
}

impl Server {
    pub fn new(address: &ServerAddress) -> Self {
        let endpoint = Endpoint::from(address.uri().clone())
            .connect_timeout(Duration::from_secs(10))
            .timeout(PATIENCE);
        Self {
            address: address.to_string(),
            endpoint: Box::new(endpoint),
        }
    }

    pub fn fetch(&self, shown: &str, options: &Options) -> Result<Fetched, Cause> {
        let scratch = Scratch::new(options)?;
        let path = scratch.path().to_owned();
        runtime()?.block_on(async { self.connect().await?.copy(&path).await })?;
        info!(
            "{shown} lists descriptions and related images for channel heads only, and no custom documents"
        );
        Ok(Fetched::new(
            scratch,
            path,
            shown.to_owned(),
            Content::Server,
        ))
    }

    /// The API has no digest, so this costs one listing.
    pub fn revision(&self) -> Result<String, Cause> {
        runtime()?.block_on(async {
            let session = self.connect().await?;
            // A sum, since opm's order differs from call to call.
            let add = |sum: u128, message: Vec<u8>| sum.wrapping_add(xxh3_128(&message));
            let mut sum = session
                .packages()
                .await?
                .values()
                .map(Message::encode_to_vec)
                .fold(0, add);
            let mut listing = session.bundles().await?;
            while let Some(bundle) = listing.next().await? {
                sum = add(sum, sorted(bundle).encode_to_vec());
            }
            Ok(crate::source::Digest(sum).to_string())
        })
    }

    async fn connect(&self) -> Result<Session<'_>, Cause> {
        let channel = self.endpoint.connect().await.map_err(|error| {
            let cure = "check the address, and that the server or the port-forward is running";
            Cause::Refused(format!(
                "no connection to {}: {}; {cure}",
                self.address,
                root_cause(&error)
            ))
        })?;
        Ok(Session {
            client: RegistryClient::new(channel).max_decoding_message_size(DOCUMENT_BYTES),
            server: self,
        })
    }

    fn explain(&self, status: &Status) -> Cause {
        let (address, message) = (&self.address, names::shown(status.message()));
        Cause::Refused(match status.code() {
            Code::Unimplemented => {
                format!(
                    "{address} does not serve api.Registry; give a catalog's port, usually 50051"
                )
            }
            code => format!(
                "a call to {address} failed with {code:?} ({message}); check that it is a catalog server without TLS, \
                 and try again"
            ),
        })
    }
}

type Packages = BTreeMap<String, api::Package>;

struct Session<'a> {
    client: RegistryClient<Channel>,
    server: &'a Server,
}

impl Session<'_> {
    /// Writes the catalog as file-based documents. Only the graph is held in memory.
    async fn copy(&self, folder: &Path) -> Result<(), Cause> {
        let packages = self.packages().await?;
        let mut outlines: BTreeMap<&str, _> = packages
            .iter()
            .map(|(name, package)| (name.as_str(), documents::Outline::new(package)))
            .collect();
        let (mut bundles, mut written) = (
            Documents::create(&folder.join("bundles.json"))?,
            HashSet::new(),
        );
        let mut listing = self.bundles().await?;
        while let Some(bundle) = listing.next().await? {
            let outline = outlines
                .get_mut(bundle.package_name.as_str())
                .ok_or_else(changed)?;
            outline.add_entry(&bundle);
            if written.insert((bundle.package_name.clone(), bundle.csv_name.clone())) {
                let head = match outline.channel_headed_by(&bundle.csv_name) {
                    Some(channel) if bundle.object.is_empty() => {
                        self.head(&bundle, channel).await?
                    }
                    _ => None,
                };
                bundles.write(&outline.bundle(&bundle, head.as_ref().unwrap_or(&bundle))?)?;
            }
        }
        // Calls share no snapshot, so a reload between two of them would mix two catalogs.
        if self.packages().await? != packages {
            return Err(changed());
        }
        let mut rest = Documents::create(&folder.join("packages.json"))?;
        outlines
            .into_values()
            .flat_map(documents::Outline::finish)
            .try_for_each(|document| rest.write(&document))?;
        [bundles, rest].into_iter().try_for_each(Documents::finish)
    }

    async fn packages(&self) -> Result<Packages, Cause> {
        let mut listing = self.listing(
            self.client
                .clone()
                .list_packages(api::ListPackageRequest {})
                .await,
        )?;
        let mut names = Vec::new();
        while let Some(package) = listing.next().await? {
            names.push(package.name);
        }
        let get = async |name: String| {
            let reply = self
                .client
                .clone()
                .get_package(api::GetPackageRequest { name: name.clone() })
                .await;
            Ok((
                name,
                reply
                    .map_err(|status| self.server.explain(&status))?
                    .into_inner(),
            ))
        };
        stream::iter(names)
            .map(get)
            .buffer_unordered(CALLS_AT_ONCE)
            .try_collect()
            .await
    }

    async fn bundles(&self) -> Result<Listing<'_, api::Bundle>, Cause> {
        self.listing(
            self.client
                .clone()
                .list_bundles(api::ListBundlesRequest {})
                .await,
        )
    }

    fn listing<T>(
        &self,
        reply: Result<tonic::Response<Streaming<T>>, Status>,
    ) -> Result<Listing<'_, T>, Cause> {
        let stream = reply
            .map_err(|status| self.server.explain(&status))?
            .into_inner();
        Ok(Listing {
            stream,
            server: self.server,
            messages: 0,
            bytes: 0,
        })
    }

    /// A head with its manifests. A server that cannot describe it still has a graph worth reading.
    async fn head(
        &self,
        bundle: &api::Bundle,
        channel: &str,
    ) -> Result<Option<api::Bundle>, Cause> {
        let request = api::GetBundleInChannelRequest {
            pkg_name: bundle.package_name.clone(),
            channel_name: channel.to_owned(),
        };
        #[expect(deprecated, reason = "it is the call that OLM's package server makes")]
        let reply = self.client.clone().get_bundle_for_channel(request).await;
        let reply = match reply {
            // The SQLite servers answer with the CSV alone, and keep the CRDs for this call.
            Ok(head)
                if head.get_ref().object.is_empty()
                    && head.get_ref().csv_name == bundle.csv_name =>
            {
                let (pkg_name, csv_name) = (bundle.package_name.clone(), bundle.csv_name.clone());
                let request = api::GetBundleRequest {
                    pkg_name,
                    channel_name: channel.to_owned(),
                    csv_name,
                };
                self.client.clone().get_bundle(request).await
            }
            reply => reply,
        };
        match reply.map(tonic::Response::into_inner) {
            Ok(head) if head.csv_name == bundle.csv_name => Ok(Some(head)),
            Ok(_) => Err(changed()),
            Err(status) if matches!(status.code(), Code::Unknown | Code::NotFound) => {
                warn!(
                    "{} has no description: {}",
                    Quoted(&bundle.csv_name),
                    Quoted(status.message())
                );
                Ok(None)
            }
            Err(status) => Err(self.server.explain(&status)),
        }
    }
}

fn changed() -> Cause {
    Cause::Refused("its catalog changed while it was being read; try again".to_owned())
}

/// A stream that may be neither silent nor endless.
struct Listing<'a, T> {
    stream: Streaming<T>,
    server: &'a Server,
    messages: usize,
    bytes: u64,
}

impl<T: Message> Listing<'_, T> {
    async fn next(&mut self) -> Result<Option<T>, Cause> {
        let silent = |_| {
            Err(Status::deadline_exceeded(format!(
                "silent for {PATIENCE:?}"
            )))
        };
        let message = tokio::time::timeout(PATIENCE, self.stream.message())
            .await
            .unwrap_or_else(silent);
        let Some(message) = message.map_err(|status| self.server.explain(&status))? else {
            return Ok(None);
        };
        self.messages += 1;
        self.bytes += message.encoded_len() as u64;
        if self.messages > MESSAGES || self.bytes > STREAM_BYTES {
            let limit = format!("{MESSAGES} entries or {} GiB", STREAM_BYTES >> 30);
            return Err(Cause::Limit {
                what: "its listing".to_owned(),
                limit,
            });
        }
        Ok(Some(message))
    }
}

/// The SQLite servers send these lists in no fixed order.
fn sorted(mut bundle: api::Bundle) -> api::Bundle {
    bundle.properties.sort_by_cached_key(Message::encode_to_vec);
    bundle
        .dependencies
        .sort_by_cached_key(Message::encode_to_vec);
    bundle
        .provided_apis
        .sort_by_cached_key(Message::encode_to_vec);
    bundle
        .required_apis
        .sort_by_cached_key(Message::encode_to_vec);
    bundle
}

struct Documents(BufWriter<File>);

impl Documents {
    fn create(path: &Path) -> Result<Self, Cause> {
        Ok(Self(BufWriter::new(
            File::create(path).map_err(Cause::Scratch)?,
        )))
    }

    fn write(&mut self, document: &Value) -> Result<(), Cause> {
        writeln!(self.0, "{document}").map_err(Cause::Scratch)
    }

    fn finish(mut self) -> Result<(), Cause> {
        self.0.flush().map_err(Cause::Scratch)
    }
}
