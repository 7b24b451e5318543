//! `opshelf serve`: its flags, and the wiring between the follower, the server and the signals.

use std::io;
use std::net::{AddrParseError, IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use clap::Args;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tracing::{field, info, warn};

use super::output::{summary, warnings_note};
use super::sources::Sources;
use crate::load::follow::{self, Schedule, Settings};
use crate::load::{self, Request};
use crate::model::names::is_dns_subdomain;
use crate::server::{self, Server, Tls, TlsFiles};
use crate::store::Snapshot;

/// OLM gives a catalog pod one second to stop.
const DEFAULT_DRAIN_TIMEOUT: Duration = Duration::from_millis(600);
const DEFAULT_CATALOG_NAME: &str = "default";
const SECONDS_IN_A_YEAR: u64 = 365 * 24 * 3600;

/// Serve a catalog to OLM over gRPC, and reload it when it changes
#[derive(Args)]
pub struct Serve {
    /// The port to listen on; 0 picks a free one
    #[arg(short, long, default_value_t = 50051)]
    port: u16,
    /// The address to listen on [default: every interface, IPv4 and IPv6]
    #[arg(long, value_name = "ADDR", value_parser = host)]
    host: Option<IpAddr>,
    /// Also serve metrics, probes, the HTTP APIs and the web page on [HOST]:PORT; the default host
    /// is that of --host
    #[arg(long, value_name = "ADDR", value_parser = parse_http_address)]
    http: Option<HttpAddress>,
    /// The NAME in /catalogs/NAME/api/v1
    #[arg(
        long,
        value_name = "NAME",
        default_value = DEFAULT_CATALOG_NAME,
        value_parser = parse_catalog_name
    )]
    catalog_name: String,
    /// Reload only on SIGHUP
    #[arg(long)]
    no_watch: bool,
    /// Seconds between checks for changes [default: 2 for files, which are also watched; 30 for
    /// other sources]
    #[arg(long, value_name = "SECONDS", value_parser = parse_interval, conflicts_with = "no_watch")]
    poll: Option<Duration>,
    /// Seconds to let in-flight calls finish after SIGTERM [default: 0.6]
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    drain: Option<Duration>,
    /// Serve TLS on both ports, with this PEM certificate chain. OLM v0 cannot connect over TLS
    #[arg(long, value_name = "FILE", requires = "tls_key", help_heading = "TLS")]
    tls_cert: Option<PathBuf>,
    /// The certificate's PEM key
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = "TLS")]
    tls_key: Option<PathBuf>,
    /// Require a client certificate signed by a CA in this PEM file
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = "TLS")]
    tls_client_ca: Option<PathBuf>,
    #[command(flatten)]
    sources: Sources,
}

#[derive(Clone, Copy)]
struct HttpAddress {
    /// If this is `None`, the host is that of the gRPC port.
    host: Option<IpAddr>,
    port: u16,
}

/// Says how to serve, whichever command line asked for it.
pub struct Options {
    pub follow: Settings,
    /// If this is `None`, the server listens on every interface.
    pub host: Option<IpAddr>,
    pub port: u16,
    /// The server stops this long after the port opens.
    pub stop_after: Option<Duration>,
    http: Option<HttpAddress>,
    catalog_name: String,
    tls: Option<TlsFiles>,
    drain_timeout: Duration,
}

impl Options {
    /// Serves gRPC on this port, with the defaults for everything else.
    pub fn new(request: Request, port: u16) -> Self {
        Self {
            follow: Settings {
                request,
                cache_dir: None,
                schedule: Schedule::default(),
            },
            host: None,
            port,
            stop_after: None,
            http: None,
            catalog_name: DEFAULT_CATALOG_NAME.to_owned(),
            tls: None,
            drain_timeout: DEFAULT_DRAIN_TIMEOUT,
        }
    }
}

impl Serve {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        run(Options {
            tls: self.tls_files(),
            follow: Settings {
                request: self.sources.to_request()?,
                schedule: self.schedule(),
                cache_dir: self.sources.cache_dir(),
            },
            host: self.host,
            port: self.port,
            stop_after: None,
            http: self.http,
            catalog_name: self.catalog_name,
            drain_timeout: self.drain.unwrap_or(DEFAULT_DRAIN_TIMEOUT),
        })
    }

    fn schedule(&self) -> Schedule {
        if self.no_watch {
            return Schedule::unwatched();
        }
        self.poll.map(Schedule::every).unwrap_or_default()
    }

    fn tls_files(&self) -> Option<TlsFiles> {
        Some(TlsFiles {
            certificate: self.tls_cert.clone()?,
            key: self.tls_key.clone()?,
            client_ca: self.tls_client_ca.clone(),
        })
    }
}

/// Serves until SIGTERM or SIGINT, or fails if the reload thread dies.
pub fn run(options: Options) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(load::threads())
        .max_blocking_threads(server::BLOCKING_THREADS)
        .enable_all()
        .build()?;
    let copies = options.follow.request.copies.clone();
    let result = runtime.block_on(serve(options));
    // The follower's thread is never joined, so it cannot remove its copies of remote sources.
    copies.clear();
    // A load that a signal has cut short is not waited for.
    runtime.shutdown_background();
    result.map(|()| ExitCode::SUCCESS)
}

async fn serve(options: Options) -> anyhow::Result<()> {
    let started_at = Instant::now();
    let mut stop = std::pin::pin!(stop_signal()?);
    let mut hangups = signal(SignalKind::hangup())?;

    let http_listener = match options.http {
        Some(http) => Some(bind(http.host.or(options.host), http.port)?),
        None => None,
    };
    let http_address = http_listener.as_ref().map(TcpListener::local_addr);
    let http_address = http_address.transpose()?;
    let tls = options.tls.map(Tls::load).transpose()?;
    let mut server = Server::start(http_listener, tls);

    let follower = tokio::select! {
        started = follow::spawn(options.follow) => started.context("the first load ended unexpectedly")??,
        () = &mut stop => return Ok(()),
    };

    let grpc_listener = bind(options.host, options.port)?;
    let grpc_address = grpc_listener.local_addr()?;
    let snapshot = follower.status.borrow().snapshot.clone();
    let mut follower_end = std::pin::pin!(sender_dropped(follower.status.clone()));
    server.serve(grpc_listener, follower.status, &options.catalog_name)?;
    log_start(&snapshot, grpc_address, http_address, started_at.elapsed());
    // Holding it any longer would keep it open after a swap.
    drop(snapshot);

    let mut time_limit = std::pin::pin!(sleep_or_never(options.stop_after));
    loop {
        tokio::select! {
            _ = hangups.recv() => follower.trigger.reload(),
            () = &mut time_limit => break,
            () = &mut stop => break,
            () = &mut follower_end => {
                server.stop(options.drain_timeout).await;
                bail!("the reload thread has died, so the catalog can no longer follow its sources");
            }
        }
    }
    server.stop(options.drain_timeout).await;
    Ok(())
}

/// Resolves when the channel's sender is gone, which a panic of its thread brings about too.
async fn sender_dropped<T>(mut receiver: watch::Receiver<T>) {
    while receiver.changed().await.is_ok() {}
}

fn bind(host: Option<IpAddr>, port: u16) -> anyhow::Result<TcpListener> {
    server::bind(host, port).with_context(|| format!("cannot listen on port {port}"))
}

fn log_start(snapshot: &Snapshot, grpc: SocketAddr, http: Option<SocketAddr>, elapsed: Duration) {
    if let Some(note) = warnings_note(snapshot) {
        warn!("{note}");
    }
    info!(
        address = %grpc,
        http = http.map(field::display),
        digest = %snapshot.digest,
        "serving {} after {} ms",
        summary(snapshot),
        elapsed.as_millis()
    );
}

/// Starts to listen for SIGTERM and SIGINT at once, and returns a future that resolves on either.
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

async fn sleep_or_never(duration: Option<Duration>) {
    match duration {
        Some(duration) => tokio::time::sleep(duration).await,
        None => std::future::pending().await,
    }
}

/// Parses the value of `--host`: an IP address, with or without brackets, or `localhost`.
pub fn host(text: &str) -> Result<IpAddr, AddrParseError> {
    if text == "localhost" {
        return Ok(Ipv4Addr::LOCALHOST.into());
    }
    text.trim_matches(['[', ']']).parse()
}

fn parse_http_address(text: &str) -> anyhow::Result<HttpAddress> {
    let (host_text, port) = text.rsplit_once(':').unwrap_or(("", text));
    let port = port
        .parse()
        .ok()
        .context("expected a port at the end, as in :8080 or 127.0.0.1:8080")?;
    let host = match host_text {
        "" => None,
        _ => Some(host(host_text)?),
    };
    Ok(HttpAddress { host, port })
}

fn parse_catalog_name(text: &str) -> anyhow::Result<String> {
    ensure!(
        is_dns_subdomain(text),
        "use lower-case letters, digits, `-` and `.`"
    );
    Ok(text.to_owned())
}

fn parse_seconds(text: &str) -> anyhow::Result<Duration> {
    let duration = Duration::try_from_secs_f64(text.parse()?)?;
    ensure!(
        duration.as_secs() <= SECONDS_IN_A_YEAR,
        "that is over a year"
    );
    Ok(duration)
}

fn parse_interval(text: &str) -> anyhow::Result<Duration> {
    let interval = parse_seconds(text)?;
    ensure!(
        !interval.is_zero(),
        "it must be above 0; --no-watch turns polling off"
    );
    Ok(interval)
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn a_panic_of_the_reload_thread_is_noticed_and_a_reload_is_not() {
        let (sender, receiver) = watch::channel(0);
        let mut end = std::pin::pin!(sender_dropped(receiver));
        sender.send_replace(1);
        assert!(end.as_mut().now_or_never().is_none());

        let thread = std::thread::spawn(move || {
            let _sender = sender;
            panic!("the reload went wrong");
        });
        assert!(thread.join().is_err());
        assert!(end.now_or_never().is_some());
    }
}
