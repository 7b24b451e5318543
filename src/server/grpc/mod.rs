//! The gRPC server. A call passes through these, from the outside in:
//!
//! 1. [`threads`] gives its connection a thread, on which [`connection`] speaks HTTP/2.
//! 2. [`backpressure`] holds it back while the connection has too much to send.
//! 3. [`tracking`] follows it to its end, for the log, the metrics and [`goaway`].
//! 4. [`request_memory`] bounds the memory of its request.
//! 5. [`router`] hands it to its service.

mod backpressure;
mod coalescing;
mod connection;
mod experimental;
mod goaway;
mod health;
mod planner;
mod registry;
mod reply;
mod request_memory;
mod router;
mod service;
mod status;
mod threads;
mod tracking;

use std::io;
use std::sync::Arc;

use tokio::net::TcpListener;
use tokio::sync::watch;

use self::goaway::ListingTracker;
use self::threads::GrpcThreads;
use crate::server::catalog::LiveCatalog;
use crate::server::connection::ConnectionContext;
use crate::server::listener;
use crate::server::metrics::Metrics;

const MAX_CONNECTIONS: usize = 1024;

/// Starts the gRPC threads, and returns the future that accepts connections for them and sends on
/// `goaway` after each swap. That future never resolves; drop it to close the listener.
pub fn start(
    listener: TcpListener,
    catalog: LiveCatalog,
    metrics: Option<Arc<Metrics>>,
    context: ConnectionContext,
    goaway: watch::Sender<()>,
) -> io::Result<impl Future<Output = ()>> {
    let listings = Arc::new(ListingTracker::default());
    let send_goaways = goaway::run(catalog.swaps(), Arc::clone(&listings), goaway);

    let router = router::new(catalog, context.stop.clone());
    let service = tracking::wrap(router, listings, metrics);
    let threads = GrpcThreads::start(crate::load::threads())?;
    let accept = listener::accept(listener, MAX_CONNECTIONS, move |stream| {
        let service = backpressure::wrap(service.clone());
        let context = context.for_new_connection();
        threads.run(stream, |stream| connection::serve(stream, service, context))
    });

    Ok(async move {
        tokio::join!(send_goaways, accept);
    })
}
