//! `opshelf serve`.

use std::net::{AddrParseError, IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Instant;

use anyhow::Context;
use clap::Args;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tracing::{info, warn};

use super::{Sources, summary, warnings_note};
use crate::{load, server};

/// Serve a catalog to OLM over gRPC
#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    sources: Sources,
    /// The port to listen on; 0 picks a free one
    #[arg(short, long, default_value_t = 50051)]
    port: u16,
    /// The address to listen on [default: every interface, IPv4 and IPv6]
    #[arg(long, value_name = "ADDR", value_parser = host)]
    host: Option<IpAddr>,
    /// Keep the snapshot here, so that an unchanged catalog is not parsed again
    #[arg(long, value_name = "DIR")]
    cache_dir: Option<PathBuf>,
}

fn host(text: &str) -> Result<IpAddr, AddrParseError> {
    if text == "localhost" { Ok(Ipv4Addr::LOCALHOST.into()) } else { text.trim_matches(['[', ']']).parse() }
}

impl Serve {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(load::threads()).enable_all().build()?;
        let outcome = runtime.block_on(self.serve());
        // A load that a signal has cut short is not waited for.
        runtime.shutdown_background();
        outcome.map(|()| ExitCode::SUCCESS)
    }

    async fn serve(self) -> anyhow::Result<()> {
        let started = Instant::now();
        let mut stop = std::pin::pin!(stop_signal()?);
        let loading =
            tokio::task::spawn_blocking(move || load::open(&self.sources.request(), self.cache_dir.as_deref()));
        let snapshot = tokio::select! {
            loaded = loading => loaded??,
            () = &mut stop => return Ok(()),
        };
        warnings_note(&snapshot).iter().for_each(|note| warn!("{note}"));

        // OLM takes an open port for a loaded catalog, so this comes last.
        let listener =
            server::bind(self.host, self.port).with_context(|| format!("cannot listen on port {}", self.port))?;
        let (address, milliseconds) = (listener.local_addr()?, started.elapsed().as_millis());
        info!(%address, digest = %snapshot.digest, "serving {} after {milliseconds} ms", summary(&snapshot));
        let (_publisher, snapshots) = watch::channel(Arc::new(snapshot));
        server::serve(listener, snapshots, stop).await;
        Ok(())
    }
}

fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}
