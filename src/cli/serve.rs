//! `opshelf serve`.

use std::net::{AddrParseError, IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Context;
use clap::Args;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tracing::{field, info, warn};

use super::{Sources, summary, warnings_note};
use crate::load::follow::{Follower, Settings};
use crate::load::{self, Request};
use crate::model::names::is_dns_subdomain;
use crate::server::{self, Server, Tls, TlsFiles};

/// OLM gives a catalog pod one second to stop.
const DRAIN: Duration = Duration::from_millis(600);
/// As many as HTTP keeps busy at once. Tokio would start more, and each holds on to memory of its own.
const BLOCKING_THREADS: usize = 3;
const CATALOG_NAME: &str = "default";

/// Serve a catalog to OLM over gRPC, and follow its changes
#[derive(Args)]
pub struct Serve {
    /// The port to listen on; 0 picks a free one
    #[arg(short, long, default_value_t = 50051)]
    port: u16,
    /// The address to listen on [default: every interface, IPv4 and IPv6]
    #[arg(long, value_name = "ADDR", value_parser = host)]
    host: Option<IpAddr>,
    /// Keep the snapshot here, so that an unchanged catalog is not parsed again
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
    /// Also serve metrics, probes, the HTTP APIs and the web page on [HOST]:PORT; the default host is that of --host
    #[arg(long, value_name = "ADDR", value_parser = http_address)]
    http: Option<(Option<IpAddr>, u16)>,
    /// The NAME in /catalogs/NAME/api/v1
    #[arg(long, value_name = "NAME", default_value = CATALOG_NAME, value_parser = catalog_name)]
    catalog_name: String,
    /// Reload only on SIGHUP
    #[arg(long)]
    no_watch: bool,
    /// Seconds between looks at the sources [default: 2 for files, which also send events; 30 for the others]
    #[arg(long, value_name = "SECONDS", value_parser = interval, conflicts_with = "no_watch")]
    poll: Option<Duration>,
    /// Seconds that calls in flight get after SIGTERM [default: 0.6]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    drain: Option<Duration>,
    /// Speak TLS on both ports, with this PEM certificate chain. OLM v0 cannot connect then
    #[arg(long, value_name = "FILE", requires = "tls_key", help_heading = "TLS")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = "TLS")]
    tls_key: Option<PathBuf>,
    /// Admit only clients with a certificate from one of these PEM authorities
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = "TLS")]
    tls_client_ca: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

/// How to serve, whichever command line asked for it.
pub struct Options {
    pub follow: Settings,
    pub host: Option<IpAddr>,
    pub port: u16,
    /// Stop this long after the port opens.
    pub stop_after: Option<Duration>,
    http: Option<(Option<IpAddr>, u16)>,
    catalog_name: String,
    tls: Option<TlsFiles>,
    drain: Duration,
}

impl Options {
    pub fn new(request: Request, port: u16) -> Self {
        let follow = Settings {
            request,
            cache_dir: None,
            watches: true,
            poll: None,
        };
        let catalog_name = CATALOG_NAME.to_owned();
        Self {
            follow,
            host: None,
            port,
            stop_after: None,
            http: None,
            catalog_name,
            tls: None,
            drain: DRAIN,
        }
    }
}

impl Serve {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let Self {
            port,
            host,
            cache_dir,
            http,
            catalog_name,
            poll,
            tls_client_ca: client_ca,
            ..
        } = self;
        let follow = Settings {
            request: self.sources.request(),
            cache_dir,
            watches: !self.no_watch,
            poll,
        };
        let tls = self
            .tls_cert
            .zip(self.tls_key)
            .map(|(certificate, key)| TlsFiles {
                certificate,
                key,
                client_ca,
            });
        run(Options {
            follow,
            host,
            port,
            stop_after: None,
            http,
            catalog_name,
            tls,
            drain: self.drain.unwrap_or(DRAIN),
        })
    }
}

/// Serves until SIGTERM or SIGINT.
pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(load::threads())
        .max_blocking_threads(BLOCKING_THREADS)
        .enable_all()
        .build()?;
    let copies = options.follow.request.copies.clone();
    let outcome = runtime.block_on(serve(options));
    copies.clear();
    // A load that a signal has cut short is not waited for.
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}

async fn serve(options: Options) -> anyhow::Result<()> {
    let started = Instant::now();
    let mut stop = std::pin::pin!(stop_signal()?);
    let mut hangups = signal(SignalKind::hangup())?;
    let http = options
        .http
        .map(|(host, port)| bind(host.or(options.host), port))
        .transpose()?;
    let http_address = http.as_ref().map(TcpListener::local_addr).transpose()?;
    let mut server = Server::new(http, options.tls.map(Tls::load).transpose()?);

    // One thread does every load, so that each finds the memory that the last one freed.
    let (opened, opening) = tokio::sync::oneshot::channel();
    std::thread::spawn(move || match Follower::open(options.follow) {
        Ok(follower) => {
            drop(opened.send(Ok((follower.subscribe(), follower.prompt()))));
            follower.run();
        }
        Err(error) => drop(opened.send(Err(error))),
    });
    let (status, prompt) = tokio::select! {
        opened = opening => opened??,
        () = &mut stop => return Ok(()),
    };

    let listener = bind(options.host, options.port)?;
    let (address, http) = (listener.local_addr()?, http_address.map(field::display));
    let snapshot = status.borrow().snapshot.clone();
    server.serve(listener, status, &options.catalog_name)?;
    warnings_note(&snapshot)
        .iter()
        .for_each(|note| warn!("{note}"));
    let milliseconds = started.elapsed().as_millis();
    info!(%address, http, digest = %snapshot.digest, "serving {} after {milliseconds} ms", summary(&snapshot));
    drop(snapshot);

    let mut time_is_up = std::pin::pin!(tokio::time::sleep(options.stop_after.unwrap_or_default()));
    loop {
        tokio::select! {
            _ = hangups.recv() => prompt.reload(),
            () = &mut time_is_up, if options.stop_after.is_some() => break,
            () = &mut stop => break,
        }
    }
    server.stop(options.drain).await;
    Ok(())
}

fn bind(host: Option<IpAddr>, port: u16) -> anyhow::Result<TcpListener> {
    server::bind(host, port).with_context(|| format!("cannot listen on port {port}"))
}

fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

pub fn host(text: &str) -> Result<IpAddr, AddrParseError> {
    if text == "localhost" {
        Ok(Ipv4Addr::LOCALHOST.into())
    } else {
        text.trim_matches(['[', ']']).parse()
    }
}

fn http_address(text: &str) -> anyhow::Result<(Option<IpAddr>, u16)> {
    let (name, port) = text.rsplit_once(':').unwrap_or(("", text));
    let port = port
        .parse()
        .ok()
        .context("expected a port at the end, as in :8080 or 127.0.0.1:8080")?;
    Ok((
        Some(name)
            .filter(|name| !name.is_empty())
            .map(host)
            .transpose()?,
        port,
    ))
}

fn catalog_name(text: &str) -> anyhow::Result<String> {
    anyhow::ensure!(
        is_dns_subdomain(text),
        "use lower-case letters, digits, `-` and `.`"
    );
    Ok(text.to_owned())
}

fn seconds(text: &str) -> anyhow::Result<Duration> {
    let time = Duration::try_from_secs_f64(text.parse()?)?;
    anyhow::ensure!(time.as_secs() <= 365 * 24 * 3600, "that is over a year");
    Ok(time)
}

fn interval(text: &str) -> anyhow::Result<Duration> {
    Some(seconds(text)?)
        .filter(|time| !time.is_zero())
        .context("it must be above 0; --no-watch turns polling off")
}
