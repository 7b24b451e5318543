//! The gRPC server. A call passes through these, from the outside in:
//!
//! 1. [`threads`] gives its connection a thread, on which [`connection`] speaks HTTP/2.
//! 2. [`metering`] reserves its memory. It holds a large reply back while the server has too much
//!    to send, and through [`backpressure`] while the connection has.
//! 3. [`tracking`] follows it to its end, for the log, the metrics and [`goaway`].
//! 4. [`request_memory`] reserves the memory of its messages.
//! 5. [`router`] hands it to its service.

mod backpressure;
mod coalescing;
mod connection;
mod experimental;
mod goaway;
mod health;
mod metering;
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
use crate::server::budget::{MeteredSocket, Protocol};
use crate::server::catalog::LiveCatalog;
use crate::server::connection::ConnectionContext;
use crate::server::listener;
use crate::server::metrics::Metrics;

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
    let ledger = Arc::clone(&context.ledger);
    let accept = listener::accept(listener, Protocol::Grpc, ledger, move |stream, client| {
        let service = metering::wrap(service.clone(), client.clone());
        let context = context.for_new_connection();
        threads.run(stream, |stream| {
            let socket = MeteredSocket::new(stream, &client);
            client.run(connection::serve(socket, service, context))
        })
    });

    Ok(async move {
        tokio::join!(send_goaways, accept);
    })
}
