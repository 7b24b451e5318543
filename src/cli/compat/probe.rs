//! `grpc_health_probe`, which the kubelet runs inside every catalog pod that OLM starts.

mod duration;
mod tls;

use std::error::Error;
use std::ffi::OsString;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use clap::{CommandFactory, Parser};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use tonic::Code;
use tonic::codec::CompressionEncoding;
use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue};
use tonic::transport::{Channel, Endpoint};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use crate::cli::{print, tell};
use crate::model::names::{Plain, Quoted};
use crate::source::remote::{root_cause, runtime};

const RETRY: Duration = Duration::from_millis(50);

/// Ask a gRPC server for its health. This is opshelf, under the name of the program that it replaces
#[derive(Parser)]
#[command(
    name = "grpc_health_probe",
    after_help = "Flags take one dash or two.\n\
                  Exit codes: 0 serving, 1 bad arguments, 2 no connection, 3 the call failed, 4 not serving."
)]
struct Probe {
    /// The server; with no host, this machine
    #[arg(long, value_name = "[HOST]:PORT", value_parser = address)]
    addr: Option<Address>,
    /// The service to ask about
    #[arg(long, default_value = "", hide_default_value = true)]
    service: String,
    /// How long to keep trying to connect
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = duration::parse)]
    connect_timeout: Duration,
    /// How long to wait for the answer
    #[arg(long, value_name = "DURATION", default_value = "1s", value_parser = duration::parse)]
    rpc_timeout: Duration,
    /// The User-Agent header
    #[arg(long, default_value = "grpc_health_probe")]
    user_agent: http::HeaderValue,
    /// One more header. May be repeated
    #[arg(long, value_name = "NAME: VALUE", value_parser = header)]
    rpc_header: Vec<(AsciiMetadataKey, AsciiMetadataValue)>,
    /// Compress the request
    #[arg(long)]
    gzip: bool,
    /// Also print how long each step took
    #[arg(long = "v")]
    verbose: bool,
    /// Print the version
    #[arg(long)]
    version: bool,
    #[command(flatten)]
    tls: tls::Flags,
    #[arg(long, hide = true)]
    alts: bool,
    #[arg(long, hide = true)]
    spiffe: bool,
    /// Go stops reading flags at the first argument.
    #[arg(hide = true, trailing_var_arg = true)]
    _ignored: Vec<String>,
}

#[derive(Clone)]
struct Address {
    host: String,
    port: u16,
}

#[derive(Clone, Copy)]
enum Exit {
    Serving = 0,
    BadArguments = 1,
    NoConnection = 2,
    CallFailed = 3,
    NotServing = 4,
    Spiffe = 20,
}

type Failure = (Exit, String);

trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub fn run() -> ExitCode {
    let outcome = match super::parse::<Probe>(with_two_dashes(std::env::args_os())) {
        Ok(probe) => probe.run(),
        Err(error) => Err((Exit::BadArguments, error.to_string())),
    };
    let exit = outcome
        .inspect_err(|(_, message)| tell(message.trim_end()))
        .map_or_else(|(exit, _)| exit, |()| Exit::Serving);
    ExitCode::from(exit as u8)
}

fn with_two_dashes(arguments: impl Iterator<Item = OsString>) -> impl Iterator<Item = OsString> {
    let command = Probe::command();
    arguments.map(move |argument| {
        let name = argument
            .to_str()
            .and_then(|text| text.strip_prefix('-')?.split('=').next());
        let is_flag = name.is_some_and(|name| {
            name == "help"
                || command
                    .get_arguments()
                    .any(|flag| flag.get_long() == Some(name))
        });
        if is_flag {
            ["-".into(), argument].into_iter().collect()
        } else {
            argument
        }
    })
}

impl Probe {
    fn run(&self) -> Result<(), Failure> {
        let bad = |message: String| (Exit::BadArguments, format!("error: {message}"));
        if self.version {
            return print(concat!("opshelf ", env!("CARGO_PKG_VERSION")))
                .map_err(|error| bad(error.to_string()));
        }
        let address = self
            .addr
            .as_ref()
            .ok_or_else(|| bad("-addr is required, as in -addr=:50051".to_owned()))?;
        if self.alts || self.spiffe {
            let exit = if self.alts || self.tls.is_on {
                Exit::BadArguments
            } else {
                Exit::Spiffe
            };
            return Err((
                exit,
                "error: -alts and -spiffe are not provided by opshelf: use -tls".to_owned(),
            ));
        }
        let runtime = runtime().map_err(|error| bad(error.to_string()))?;
        let tls = self
            .tls
            .client(address.name())
            .map_err(|error| bad(format!("{error:#}")))?;
        let outcome = runtime.block_on(async {
            let started = Instant::now();
            let channel = self
                .connect(address, tls)
                .await
                .map_err(|problem| address.unreachable(&problem))?;
            let connected = started.elapsed();
            self.check(channel, address).await?;
            if self.verbose {
                tell(&format!(
                    "time elapsed: connect={connected:?} rpc={:?}",
                    started.elapsed() - connected
                ));
            }
            tell("status: SERVING");
            Ok(())
        });
        // A name lookup that has outlived the timeout is not waited for.
        runtime.shutdown_background();
        outcome
    }

    async fn connect(
        &self,
        address: &Address,
        tls: Option<tls::Client>,
    ) -> Result<Channel, String> {
        let deadline = Instant::now() + self.connect_timeout;
        let mut problem = "no answer".to_owned();
        let open = async {
            let stream = loop {
                match address.connect().await {
                    Ok(stream) => break stream,
                    Err(error) => problem = error.to_string(),
                }
                sleep_until(Instant::now() + RETRY).await;
            };
            stream.set_nodelay(true)?;
            io::Result::Ok(match &tls {
                Some(tls) => Box::new(tls.connect(stream).await?) as Box<dyn Stream>,
                None => Box::new(stream),
            })
        };
        let opened = timeout_at(deadline, open).await;
        let opened = opened.map_err(|_| format!("{problem}, within {:?}", self.connect_timeout))?;
        let mut stream = Some(TokioIo::new(opened.map_err(|error| error.to_string())?));

        let connector = tower::service_fn(move |_| {
            std::future::ready(stream.take().ok_or("the connection was closed"))
        });
        let scheme = if tls.is_some() { "https" } else { "http" };
        let endpoint = Endpoint::from_shared(format!("{scheme}://{}", address.authority()));
        let endpoint = endpoint.and_then(|endpoint| endpoint.user_agent(self.user_agent.clone()));
        let endpoint = endpoint.map_err(|error| root_cause(&error))?;
        endpoint
            .connect_with_connector(connector)
            .await
            .map_err(|error| root_cause(&error))
    }

    async fn check(&self, channel: Channel, address: &Address) -> Result<(), Failure> {
        let mut client = HealthClient::new(channel).accept_compressed(CompressionEncoding::Gzip);
        if self.gzip {
            client = client.send_compressed(CompressionEncoding::Gzip);
        }
        let mut request = tonic::Request::new(HealthCheckRequest {
            service: self.service.clone(),
        });
        for (name, value) in self.rpc_header.clone() {
            request.metadata_mut().append(name, value);
        }
        let failed = |message: String| Err((Exit::CallFailed, format!("error: {message}")));
        match timeout(self.rpc_timeout, client.check(request)).await {
            Ok(Ok(reply)) => match reply.into_inner().status() {
                ServingStatus::Serving => Ok(()),
                other => Err((
                    Exit::NotServing,
                    format!(
                        "service unhealthy (responded with {:?})",
                        other.as_str_name()
                    ),
                )),
            },
            // Only a failure of the transport has a cause: what answered does not speak HTTP/2.
            Ok(Err(status)) if status.source().is_some() => {
                Err(address.unreachable(&root_cause(&status)))
            }
            Ok(Err(status)) if status.code() == Code::Unimplemented => {
                failed("this server does not implement grpc.health.v1.Health".to_owned())
            }
            Ok(Err(status)) => failed(format!(
                "health rpc failed with {:?}: {}",
                status.code(),
                Plain(status.message())
            )),
            Err(_) => failed(format!(
                "health rpc did not complete within {:?}",
                self.rpc_timeout
            )),
        }
    }
}

impl Address {
    /// An image built on `scratch` may have no name for its own machine, so an empty host is not looked up.
    async fn connect(&self) -> io::Result<TcpStream> {
        if self.host.is_empty() {
            let own: [IpAddr; 2] = [Ipv6Addr::LOCALHOST.into(), Ipv4Addr::LOCALHOST.into()];
            return TcpStream::connect(&own.map(|host| SocketAddr::new(host, self.port))[..]).await;
        }
        TcpStream::connect((self.host.as_str(), self.port)).await
    }

    fn name(&self) -> &str {
        if self.host.is_empty() {
            "localhost"
        } else {
            &self.host
        }
    }

    fn authority(&self) -> String {
        let (name, port) = (self.name(), self.port);
        if name.contains(':') {
            format!("[{name}]:{port}")
        } else {
            format!("{name}:{port}")
        }
    }

    fn unreachable(&self, problem: &str) -> Failure {
        (
            Exit::NoConnection,
            format!(
                "error: failed to connect service at {}: {problem}",
                Quoted(&self.authority())
            ),
        )
    }
}

fn address(text: &str) -> anyhow::Result<Address> {
    let (host, port) = text
        .rsplit_once(':')
        .context("expected HOST:PORT or :PORT")?;
    Ok(Address {
        host: host.trim_matches(['[', ']']).to_owned(),
        port: port.parse()?,
    })
}

fn header(text: &str) -> anyhow::Result<(AsciiMetadataKey, AsciiMetadataValue)> {
    let (name, value) = text.split_once(':').context("expected NAME: VALUE")?;
    Ok((name.trim().parse()?, value.trim().parse()?))
}
