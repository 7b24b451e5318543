//! The wiring between the followers, the server and the signals.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use tokio::net::TcpListener;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::sync::watch;
use tracing::{field, info, warn};

use super::options::Options;
use crate::cli::output::{summary, warnings_note};
use crate::load;
use crate::load::follow::many::{self, CatalogList};
use crate::load::follow::{self, CatalogSet, ReloadTrigger};
use crate::model::names::counted;
use crate::server::{self, Server, Tls};
use crate::store::{self, Snapshot};

/// Serves until SIGTERM or SIGINT, or fails if the reload thread dies.
pub fn run(mut options: Options) -> anyhow::Result<ExitCode> {
    let list = options.list.take();
    if list.is_some() {
        load::limit_heaps();
        store::sqlite::configure_for_many_snapshots();
        server::raise_open_file_limit();
    }
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(load::threads())
        .max_blocking_threads(server::BLOCKING_THREADS)
        .enable_all()
        .build()?;
    let copies = options.follow.request.copies.clone();
    let result = match list {
        None => runtime.block_on(serve_one(options)),
        Some(list) => runtime.block_on(serve_many(options, list)),
    };
    // The follower's thread is never joined, so it cannot remove its copies of remote sources.
    copies.clear();
    // A load that a signal has cut short is not waited for.
    runtime.shutdown_background();
    result.map(|()| ExitCode::SUCCESS)
}

/// The gRPC port opens only once the catalog is loaded, and a failure of that load is final.
async fn serve_one(mut options: Options) -> anyhow::Result<()> {
    let started_at = Instant::now();
    let mut signals = Signals::listen()?;
    let name = options.catalog_name.clone();
    let (mut server, http_address) = start_server(&mut options, Some(name))?;

    let first_load = follow::spawn(options.follow.clone());
    let follower = tokio::select! {
        started = first_load => started.context("the first load ended unexpectedly")??,
        () = signals.stop.wait() => return Ok(()),
    };

    let grpc_listener = bind(options.host, options.port)?;
    let grpc_address = grpc_listener.local_addr()?;
    let snapshot = follower.status.borrow().snapshot.clone();
    let (_, set) = watch::channel(CatalogSet::of_one(
        &options.catalog_name,
        follower.status.clone(),
    ));
    server.serve(grpc_listener, options.host, set.clone())?;
    follow::spawn_verifier(set, options.follow.schedule.remote_interval);
    log_start(&snapshot, grpc_address, http_address, started_at.elapsed());
    // Holding it any longer would keep it open after a swap.
    drop(snapshot);

    let result = until_stopped(&options, signals, &follower.trigger, follower.status).await;
    server.stop(options.drain_timeout).await;
    result
}

/// The gRPC port opens at once, since no catalog may hold up another.
async fn serve_many(mut options: Options, list: CatalogList) -> anyhow::Result<()> {
    let signals = Signals::listen()?;
    let (mut server, http_address) = start_server(&mut options, None)?;
    let grpc_listener = bind(options.host, options.port)?;
    let grpc_address = grpc_listener.local_addr()?;

    let followers = many::spawn(list, options.follow.clone())?;
    let set = followers.set.clone();
    server.serve(grpc_listener, options.host, set.clone())?;
    follow::spawn_verifier(set.clone(), options.follow.schedule.remote_interval);
    let count = set.borrow().catalogs.len();
    info!(
        address = %grpc_address,
        http = http_address.map(field::display),
        "listening for {}",
        counted(count, "catalog")
    );

    let result = until_stopped(&options, signals, &followers.trigger, set).await;
    server.stop(options.drain_timeout).await;
    followers.stop();
    result
}

/// Returns the server, and the address on which it answers HTTP from now on.
fn start_server(
    options: &mut Options,
    sole_catalog: Option<String>,
) -> anyhow::Result<(Server, Option<SocketAddr>)> {
    let http_listener = match options.http {
        Some(http) => Some(bind(http.host.or(options.host), http.port)?),
        None => None,
    };
    let http_address = http_listener.as_ref().map(TcpListener::local_addr);
    let http_address = http_address.transpose()?;
    let tls = options.tls.take().map(Tls::load).transpose()?;
    Ok((
        Server::start(http_listener, tls, sole_catalog),
        http_address,
    ))
}

/// Passes SIGHUP on until it is time to stop. It fails if the thread that publishes `news` dies.
async fn until_stopped<T>(
    options: &Options,
    mut signals: Signals,
    trigger: &ReloadTrigger,
    news: watch::Receiver<T>,
) -> anyhow::Result<()> {
    let mut follower_end = std::pin::pin!(sender_dropped(news));
    let mut time_limit = std::pin::pin!(sleep_or_never(options.stop_after));
    loop {
        tokio::select! {
            _ = signals.hangup.recv() => trigger.reload(),
            () = &mut time_limit => return Ok(()),
            () = signals.stop.wait() => return Ok(()),
            () = &mut follower_end => {
                bail!("the reload thread has died, so the catalog can no longer follow its sources");
            }
        }
    }
}

struct Signals {
    hangup: Signal,
    stop: StopSignals,
}

struct StopSignals {
    terminate: Signal,
    interrupt: Signal,
}

impl Signals {
    fn listen() -> io::Result<Self> {
        Ok(Self {
            stop: StopSignals {
                terminate: signal(SignalKind::terminate())?,
                interrupt: signal(SignalKind::interrupt())?,
            },
            hangup: signal(SignalKind::hangup())?,
        })
    }
}

impl StopSignals {
    async fn wait(&mut self) {
        tokio::select! {
            _ = self.terminate.recv() => {}
            _ = self.interrupt.recv() => {}
        }
    }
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

async fn sleep_or_never(duration: Option<Duration>) {
    match duration {
        Some(duration) => tokio::time::sleep(duration).await,
        None => std::future::pending().await,
    }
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
