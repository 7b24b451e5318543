//! Connects to a server and asks for its health, once.

use std::error::Error as _;
use std::io;
use std::time::{Duration, Instant};

use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::{sleep, timeout};
use tonic::codec::CompressionEncoding;
use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue};
use tonic::transport::{self, Channel, Endpoint};
use tonic::{Code, Status};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::address::Address;
use super::error::Error;
use super::tls::{TlsClient, TlsSettings};
use crate::oci::net::{client_runtime, root_cause};

const RETRY_DELAY: Duration = Duration::from_millis(50);

/// One call of `grpc.health.v1.Health/Check`.
pub struct HealthProbe {
    pub address: Address,
    pub tls: Option<TlsSettings>,
    /// The protocol gives the empty name to the server as a whole.
    pub service: String,
    pub user_agent: http::HeaderValue,
    pub headers: Vec<(AsciiMetadataKey, AsciiMetadataValue)>,
    pub compresses: bool,
    /// A refused connection is tried again until this time is up.
    pub connect_timeout: Duration,
    pub rpc_timeout: Duration,
}

/// What a server said, and how long that took.
pub struct HealthReply {
    pub status: ServingStatus,
    pub connect_time: Duration,
    pub rpc_time: Duration,
}

/// A connection, with or without TLS.
trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

impl HealthProbe {
    /// Blocks until the server has answered or a timeout is up.
    pub fn run(&self) -> Result<HealthReply, Error> {
        let runtime = client_runtime().map_err(Error::Runtime)?;
        let outcome = runtime.block_on(self.connect_and_check());
        // A name lookup that has outlived the timeout is not waited for.
        runtime.shutdown_background();
        outcome
    }

    async fn connect_and_check(&self) -> Result<HealthReply, Error> {
        let tls = match &self.tls {
            Some(settings) => Some(TlsClient::new(settings, self.address.host_name())?),
            None => None,
        };
        let started = Instant::now();
        let channel = self.connect(tls.as_ref()).await?;
        let connected = Instant::now();
        let status = self.check(channel).await?;
        Ok(HealthReply {
            status,
            connect_time: connected - started,
            rpc_time: connected.elapsed(),
        })
    }

    async fn connect(&self, tls: Option<&TlsClient>) -> Result<Channel, Error> {
        let mut last_error = None;
        let opening = self.open_stream(tls, &mut last_error);
        let Ok(opened) = timeout(self.connect_timeout, opening).await else {
            return Err(Error::ConnectTimeout {
                address: self.address.clone(),
                last_error,
                timeout: self.connect_timeout,
            });
        };
        let stream = opened.map_err(|error| self.connect_error(error.to_string()))?;
        let channel = self.start_http2(stream).await;
        channel.map_err(|error| self.connect_error(root_cause(&error)))
    }

    /// Tries to connect for ever. The caller's timeout finds the latest refusal in `last_error`.
    async fn open_stream(
        &self,
        tls: Option<&TlsClient>,
        last_error: &mut Option<io::Error>,
    ) -> io::Result<Box<dyn Stream>> {
        let stream = loop {
            match self.address.connect().await {
                Ok(stream) => break stream,
                Err(error) => *last_error = Some(error),
            }
            sleep(RETRY_DELAY).await;
        };
        stream.set_nodelay(true)?;
        match tls {
            Some(tls) => Ok(Box::new(tls.handshake(stream).await?)),
            None => Ok(Box::new(stream)),
        }
    }

    async fn start_http2(&self, stream: Box<dyn Stream>) -> Result<Channel, transport::Error> {
        // tonic asks its connector again when a connection is lost, but there is only this one.
        let mut stream = Some(TokioIo::new(stream));
        let connector = tower::service_fn(move |_| {
            std::future::ready(stream.take().ok_or("the connection was closed"))
        });
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        Endpoint::from_shared(format!("{scheme}://{}", self.address))?
            .user_agent(self.user_agent.clone())?
            .connect_with_connector(connector)
            .await
    }

    async fn check(&self, channel: Channel) -> Result<ServingStatus, Error> {
        let mut client = HealthClient::new(channel).accept_compressed(CompressionEncoding::Gzip);
        if self.compresses {
            client = client.send_compressed(CompressionEncoding::Gzip);
        }
        let service = self.service.clone();
        let mut request = tonic::Request::new(HealthCheckRequest { service });
        for (name, value) in &self.headers {
            request.metadata_mut().append(name, value.clone());
        }
        let reply = timeout(self.rpc_timeout, client.check(request))
            .await
            .map_err(|_| Error::RpcTimeout(self.rpc_timeout))?
            .map_err(|status| self.rpc_error(&status))?;
        Ok(reply.into_inner().status())
    }

    fn rpc_error(&self, status: &Status) -> Error {
        // Only a failure of the transport has a cause: what answered does not speak HTTP/2.
        if status.source().is_some() {
            return self.connect_error(root_cause(status));
        }
        match status.code() {
            Code::Unimplemented => Error::Unimplemented,
            code => {
                let message = status.message().to_owned();
                Error::Rpc { code, message }
            }
        }
    }

    fn connect_error(&self, cause: String) -> Error {
        let address = self.address.clone();
        Error::Connect { address, cause }
    }
}
