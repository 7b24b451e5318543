//! Answers clients from the catalogs in service. Knows nothing of where a catalog comes from.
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
//! All clients share one `budget` of memory. A request finds its catalog in `catalogs`, which
//! `hosting` keeps up to date. A plain `serve SOURCE` is the case of one catalog.

mod budget;
mod catalog;
mod catalogs;
mod connection;
mod file_limit;
mod grpc;
mod hosting;
mod http;
mod listener;
mod metrics;
pub mod probe;
mod solver;
mod throttle;
mod tls;

use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use self::budget::Ledger;
use self::catalogs::Catalogs;
use self::connection::{ConnectionContext, StopSignal};
pub use self::file_limit::raise_open_file_limit;
use self::grpc::GrpcServer;
use self::hosting::Hosting;
pub use self::http::BLOCKING_THREADS;
pub use self::listener::bind;
use self::metrics::CallMetrics;
pub use self::tls::{Tls, TlsFiles};
use crate::load::follow::CatalogSet;

/// Owns the listeners, and stops the connections that they have accepted.
pub struct Server {
    tls: Option<Arc<Tls>>,
    ledger: Arc<Ledger>,
    catalogs: Arc<Catalogs>,
    /// Without an HTTP listener nobody could read the metrics, so none are kept.
    metrics: Option<Arc<CallMetrics>>,
    /// These accept connections and schedule GOAWAY. The connections are tasks of their own.
    tasks: JoinSet<()>,
    is_stopping: watch::Sender<bool>,
    /// Each connection, of either protocol, holds a receiver of this channel until it ends.
    connections: watch::Sender<()>,
}

impl Server {
    /// Starts to answer HTTP at once, so that probes can tell a loading server from a dead one.
    ///
    /// A server with a `sole_catalog` has only the catalog of that name, and answers from it to any
    /// address.
    pub fn start(
        http_listener: Option<TcpListener>,
        tls: Option<Tls>,
        sole_catalog: Option<String>,
    ) -> Self {
        let mut server = Self {
            tls: tls.map(Arc::new),
            ledger: Arc::default(),
            catalogs: Arc::new(Catalogs::new(sole_catalog)),
            metrics: None,
            tasks: JoinSet::new(),
            is_stopping: watch::Sender::new(false),
            connections: watch::Sender::new(()),
        };
        if let Some(listener) = http_listener {
            let metrics = Arc::clone(server.metrics.insert(Arc::default()));
            let catalogs = Arc::clone(&server.catalogs);
            let context = server.connection_context();
            server
                .tasks
                .spawn(http::accept(listener, catalogs, metrics, context));
        }
        server
    }

    /// Starts to answer from the catalogs, whose own ports are opened on `host`. OLM takes an open
    /// port for a loaded catalog, so bind the listener of a sole catalog only just before this call.
    pub fn serve(
        &mut self,
        grpc_listener: TcpListener,
        host: Option<IpAddr>,
        set: watch::Receiver<CatalogSet>,
    ) -> io::Result<()> {
        let catalogs = Arc::clone(&self.catalogs);
        let metrics = self.metrics.clone();
        let grpc = GrpcServer::start(Arc::clone(&catalogs), metrics, self.connection_context())?;
        let grpc = Arc::new(grpc);
        let sole_name = catalogs.sole_name().map(str::to_owned);
        let hosting = Hosting::new(catalogs, Arc::clone(&grpc), host);
        self.tasks.spawn(hosting.follow(set));
        self.tasks.spawn(grpc.accept(grpc_listener, sole_name));
        Ok(())
    }

    /// Closes the listeners, and gives the calls in flight this long to finish.
    pub async fn stop(mut self, drain_timeout: Duration) {
        self.is_stopping.send_replace(true);
        self.tasks.shutdown().await;
        let _ = tokio::time::timeout(drain_timeout, self.connections.closed()).await;
    }

    fn connection_context(&self) -> ConnectionContext {
        ConnectionContext {
            tls: self.tls.clone(),
            ledger: Arc::clone(&self.ledger),
            stop: StopSignal::new(self.is_stopping.subscribe()),
            _open: self.connections.subscribe(),
        }
    }
}
