//! The HTTP server: probes and metrics, catalogd's API, opshelf's own JSON API, and the page that
//! is its client. All of it only reads.

mod api;
mod blocking;
mod catalogd;
mod connection;
mod etag;
mod metering;
mod monitoring;
mod page;
mod router;
mod snapshot_cache;

use std::sync::{Arc, OnceLock};

use tokio::net::TcpListener;

pub use self::blocking::BLOCKING_THREADS;
use self::monitoring::{LoadedCatalog, Monitoring};
use crate::server::budget::{MeteredSocket, Protocol};
use crate::server::catalog::LiveCatalog;
use crate::server::connection::ConnectionContext;
use crate::server::listener;
use crate::server::metrics::Metrics;

/// Answers probes from the start, and every other route once it has been given a catalog.
#[derive(Default)]
pub struct HttpServer {
    loaded: Arc<OnceLock<LoadedCatalog>>,
    metrics: Arc<Metrics>,
}

impl HttpServer {
    /// Accepts connections. The future never resolves; drop it to close the listener.
    pub fn accept(
        &self,
        listener: TcpListener,
        context: ConnectionContext,
    ) -> impl Future<Output = ()> + use<> {
        let router = monitoring::router(Monitoring {
            loaded: Arc::clone(&self.loaded),
            metrics: self.metrics(),
            stop: context.stop.clone(),
        });
        let ledger = Arc::clone(&context.ledger);
        listener::accept(listener, Protocol::Http, ledger, move |stream, client| {
            let socket = MeteredSocket::new(stream, &client);
            let context = context.for_new_connection();
            let connection = connection::serve(socket, router.clone(), client.clone(), context);
            client.run(connection)
        })
    }

    /// Starts to answer the routes that need a catalog.
    pub fn set_catalog(&self, catalog: LiveCatalog, name: &str) {
        self.loaded.get_or_init(|| LoadedCatalog {
            router: router::new(catalog.clone(), name),
            catalog,
        });
    }

    /// Returns the metrics that `/metrics` shows.
    pub fn metrics(&self) -> Arc<Metrics> {
        Arc::clone(&self.metrics)
    }
}
