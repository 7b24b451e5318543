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
mod site;
mod snapshot_cache;

use std::sync::Arc;

use tokio::net::TcpListener;

pub use self::blocking::BLOCKING_THREADS;
use self::monitoring::Monitoring;
pub use self::snapshot_cache::SnapshotCache;
use crate::server::budget::{MeteredSocket, Protocol};
use crate::server::catalogs::Catalogs;
use crate::server::connection::ConnectionContext;
use crate::server::listener::{self, ConnectionLimit};
use crate::server::metrics::CallMetrics;

/// Accepts connections. The future never resolves; drop it to close the listener.
pub async fn accept(
    listener: TcpListener,
    catalogs: Arc<Catalogs>,
    metrics: Arc<CallMetrics>,
    context: ConnectionContext,
) {
    let router = monitoring::router(Monitoring {
        others: router::new(Arc::clone(&catalogs)),
        catalogs,
        metrics,
        stop: context.stop.clone(),
    });
    let limit = ConnectionLimit::new(Protocol::Http);
    let ledger = Arc::clone(&context.ledger);
    listener::accept(listener, limit, ledger, move |stream, client| {
        let socket = MeteredSocket::new(stream, &client);
        let connection = connection::serve(socket, router.clone(), client.clone(), context.clone());
        client.run(connection)
    })
    .await;
}
