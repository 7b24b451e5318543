//! Calls to a server's `api.Registry`, with bounds on their time and size.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use prost::Message;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Response, Status, Streaming};
use tracing::warn;

use super::error::Error;
use crate::format::limits::DOCUMENT_BYTES;
use crate::model::names::Quoted;
use crate::oci::net::root_cause;
use crate::source::spec::ServerAddress;
use crate::wire::api::{self, registry_client::RegistryClient};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The server may stay silent for this long, before a reply or within a stream.
const REPLY_TIMEOUT: Duration = Duration::from_secs(60);
/// This many calls at once hide the round trips of a port-forward.
const CONCURRENT_CALLS: usize = 8;
const MAX_STREAM_MESSAGES: usize = 1_000_000;
const MAX_STREAM_BYTES: u64 = 8 << 30;

pub struct Client<'a> {
    address: &'a ServerAddress,
    channel: Channel,
}

impl<'a> Client<'a> {
    pub async fn connect(address: &'a ServerAddress) -> Result<Self, Error> {
        let endpoint = Endpoint::from(address.uri().clone())
            .origin(address.origin.clone())
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(REPLY_TIMEOUT);
        let channel = endpoint.connect().await.map_err(|error| Error::Connect {
            address: address.to_string(),
            cause: root_cause(&error),
        })?;
        Ok(Self { address, channel })
    }

    /// Gets every package, by the name that it is listed under.
    pub async fn packages(&self) -> Result<BTreeMap<String, api::Package>, Error> {
        let request = api::ListPackageRequest {};
        let mut listed = self.bounded(self.registry().list_packages(request).await)?;
        let mut names = Vec::new();
        while let Some(package) = listed.next().await? {
            names.push(package.name);
        }
        stream::iter(names)
            .map(|name| self.package(name))
            .buffer_unordered(CONCURRENT_CALLS)
            .try_collect()
            .await
    }

    /// Lists each bundle once for each of its channels.
    pub async fn bundles(&self) -> Result<BoundedStream<'a, api::Bundle>, Error> {
        let request = api::ListBundlesRequest {};
        self.bounded(self.registry().list_bundles(request).await)
    }

    /// Gets the head of a channel with its manifests. A server that cannot describe it still has a
    /// graph worth reading, so that gives `None`.
    pub async fn head(
        &self,
        listed: &api::Bundle,
        channel: &str,
    ) -> Result<Option<api::Bundle>, Error> {
        match self.call_for_head(listed, channel).await {
            Ok(head) if head.csv_name == listed.csv_name => Ok(Some(head)),
            Ok(_) => Err(Error::CatalogChanged),
            Err(status) if matches!(status.code(), Code::Unknown | Code::NotFound) => {
                let bundle = Quoted(&listed.csv_name);
                warn!("{bundle} has no description: {}", Quoted(status.message()));
                Ok(None)
            }
            Err(status) => Err(call_error(self.address, &status)),
        }
    }

    async fn call_for_head(
        &self,
        listed: &api::Bundle,
        channel: &str,
    ) -> Result<api::Bundle, Status> {
        let request = api::GetBundleInChannelRequest {
            pkg_name: listed.package_name.clone(),
            channel_name: channel.to_owned(),
        };
        #[expect(deprecated, reason = "it is the call that OLM's package server makes")]
        let reply = self.registry().get_bundle_for_channel(request).await?;
        let head = reply.into_inner();
        if !head.object.is_empty() || head.csv_name != listed.csv_name {
            return Ok(head);
        }
        // The SQLite servers answer with the CSV alone, and keep the CRDs for this call.
        let request = api::GetBundleRequest {
            pkg_name: listed.package_name.clone(),
            channel_name: channel.to_owned(),
            csv_name: listed.csv_name.clone(),
        };
        Ok(self.registry().get_bundle(request).await?.into_inner())
    }

    async fn package(&self, name: String) -> Result<(String, api::Package), Error> {
        let request = api::GetPackageRequest { name: name.clone() };
        match self.registry().get_package(request).await {
            Ok(reply) => Ok((name, reply.into_inner())),
            Err(status) => Err(call_error(self.address, &status)),
        }
    }

    fn registry(&self) -> RegistryClient<Channel> {
        RegistryClient::new(self.channel.clone()).max_decoding_message_size(DOCUMENT_BYTES)
    }

    fn bounded<T>(
        &self,
        reply: Result<Response<Streaming<T>>, Status>,
    ) -> Result<BoundedStream<'a, T>, Error> {
        let reply = reply.map_err(|status| call_error(self.address, &status))?;
        Ok(BoundedStream {
            stream: reply.into_inner(),
            address: self.address,
            messages: 0,
            bytes: 0,
        })
    }
}

/// A stream of messages that may be neither silent nor endless.
pub struct BoundedStream<'a, T> {
    stream: Streaming<T>,
    address: &'a ServerAddress,
    messages: usize,
    bytes: u64,
}

impl<T: Message> BoundedStream<'_, T> {
    pub async fn next(&mut self) -> Result<Option<T>, Error> {
        let reply = match tokio::time::timeout(REPLY_TIMEOUT, self.stream.message()).await {
            Ok(reply) => reply,
            Err(_) => Err(Status::deadline_exceeded(format!(
                "no reply for {REPLY_TIMEOUT:?}"
            ))),
        };
        let Some(message) = reply.map_err(|status| call_error(self.address, &status))? else {
            return Ok(None);
        };
        self.messages += 1;
        self.bytes += message.encoded_len() as u64;
        if self.messages > MAX_STREAM_MESSAGES || self.bytes > MAX_STREAM_BYTES {
            return Err(Error::TooLarge {
                max_messages: MAX_STREAM_MESSAGES,
                max_bytes: MAX_STREAM_BYTES,
            });
        }
        Ok(Some(message))
    }
}

fn call_error(address: &ServerAddress, status: &Status) -> Error {
    let address = address.to_string();
    match status.code() {
        Code::Unimplemented => Error::NotARegistry { address },
        code => Error::Call {
            address,
            code,
            message: status.message().to_owned(),
        },
    }
}
