//! Answers clients from the catalog in service. Knows nothing of where a catalog comes from.
//!
//! Each kind of work has its own threads, so that none of them delays OLM:
//!
//! | Work | Where it runs |
//! |---|---|
//! | gRPC connections, and their indexed reads | `grpc::threads` |
//! | Accepting, and HTTP connections | The caller's tokio runtime |
//! | Scans of the snapshot for HTTP | That runtime's blocking threads, through `http::blocking` |
//! | Planning, for both protocols | `solver` |
//!
//! All clients share one `budget` of memory.

mod budget;
mod catalog;
mod connection;
mod grpc;
mod http;
mod listener;
mod metrics;
pub mod probe;
mod solver;
mod throttle;
mod tls;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use self::budget::Ledger;
use self::catalog::LiveCatalog;
use self::connection::{ConnectionContext, StopSignal};
pub use self::http::BLOCKING_THREADS;
use self::http::HttpServer;
pub use self::listener::bind;
pub use self::tls::{Tls, TlsFiles};
use crate::load::follow::CatalogStatus;

/// Owns the listeners, and stops the connections that they have accepted.
pub struct Server {
    tls: Option<Arc<Tls>>,
    ledger: Arc<Ledger>,
    http: Option<HttpServer>,
    /// These accept connections and schedule GOAWAY. The connections are tasks of their own.
    tasks: JoinSet<()>,
    is_stopping: watch::Sender<bool>,
    /// Each send makes the gRPC connections send GOAWAY.
    goaway: watch::Sender<()>,
}

impl Server {
    /// Starts to answer HTTP at once, so that probes can tell a loading server from a dead one.
    pub fn start(http_listener: Option<TcpListener>, tls: Option<Tls>) -> Self {
        let mut server = Self {
            tls: tls.map(Arc::new),
            ledger: Arc::default(),
            http: None,
            tasks: JoinSet::new(),
            is_stopping: watch::Sender::new(false),
            goaway: watch::Sender::new(()),
        };
        if let Some(listener) = http_listener {
            let http = HttpServer::default();
            let context = server.connection_context();
            server.tasks.spawn(http.accept(listener, context));
            server.http = Some(http);
        }
        server
    }

    /// Starts to answer from the catalog. OLM takes an open port for a loaded catalog, so bind the
    /// listener only just before this call.
    pub fn serve(
        &mut self,
        grpc_listener: TcpListener,
        status: watch::Receiver<CatalogStatus>,
        catalog_name: &str,
    ) -> io::Result<()> {
        let catalog = LiveCatalog::new(status);
        if let Some(http) = &self.http {
            http.set_catalog(catalog.clone(), catalog_name);
        }
        // Without an HTTP listener nobody could read the metrics, so none are kept.
        let metrics = self.http.as_ref().map(HttpServer::metrics);
        let context = self.connection_context();
        let goaway = self.goaway.clone();
        let grpc = grpc::start(grpc_listener, catalog, metrics, context, goaway)?;
        self.tasks.spawn(grpc);
        Ok(())
    }

    /// Closes the listeners, and gives the calls in flight this long to finish.
    pub async fn stop(mut self, drain_timeout: Duration) {
        self.is_stopping.send_replace(true);
        self.tasks.shutdown().await;
        // Each connection, of either protocol, holds a receiver of this channel until it ends.
        let _ = tokio::time::timeout(drain_timeout, self.goaway.closed()).await;
    }

    fn connection_context(&self) -> ConnectionContext {
        ConnectionContext {
            tls: self.tls.clone(),
            ledger: Arc::clone(&self.ledger),
            stop: StopSignal::new(self.is_stopping.subscribe()),
            goaway: self.goaway.subscribe(),
        }
    }
}
