//! The gRPC server. A call passes through these, from the outside in:
//!
//! 1. [`threads`] gives its connection a thread, on which [`connection`] speaks HTTP/2.
//! 2. [`metering`] reserves its memory. It holds a large reply back while the server has too much
//!    to send, and through [`backpressure`] while the connection has.
//! 3. [`dispatch`] finds its catalog, and notes that the connection is one of its [`clients`].
//! 4. [`tracking`] follows it to its end, for the log, the metrics and [`goaway`].
//! 5. [`request_memory`] reserves the memory of its messages.
//! 6. [`router`] hands it to its service.

mod backpressure;
mod clients;
mod coalescing;
mod connection;
mod dispatch;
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

use self::clients::Clients;
use self::goaway::ListingTracker;
pub use self::service::BoxedService;
use self::threads::GrpcThreads;
use crate::server::budget::{MeteredSocket, Protocol};
use crate::server::catalog::LiveCatalog;
use crate::server::catalogs::Catalogs;
use crate::server::connection::ConnectionContext;
use crate::server::listener::{self, ConnectionLimit};
use crate::server::metrics::{CallMetrics, CallRecorder};

/// What the gRPC listeners and all the catalogs share.
pub struct GrpcServer {
    catalogs: Arc<Catalogs>,
    metrics: Option<Arc<CallMetrics>>,
    context: ConnectionContext,
    /// This answers the calls that need no catalog, and refuses those that have none.
    common: BoxedService,
    clients: Clients,
    limit: ConnectionLimit,
    threads: GrpcThreads,
}

impl GrpcServer {
    /// Starts the gRPC threads.
    pub fn start(
        catalogs: Arc<Catalogs>,
        metrics: Option<Arc<CallMetrics>>,
        context: ConnectionContext,
    ) -> io::Result<Self> {
        let router = router::common(Arc::clone(&catalogs), context.stop.clone());
        let recorder = metrics.clone().map(|all| CallRecorder::new(all, None));
        Ok(Self {
            common: BoxedService::new(tracking::wrap(router, Arc::default(), recorder)),
            catalogs,
            metrics,
            context,
            clients: Clients::default(),
            limit: ConnectionLimit::new(Protocol::Grpc),
            threads: GrpcThreads::start(crate::load::threads())?,
        })
    }

    /// Returns the service of a catalog, and the future that sends its clients GOAWAY after each
    /// swap.
    pub fn service_of(
        &self,
        name: &str,
        catalog: LiveCatalog,
    ) -> (BoxedService, impl Future<Output = ()> + use<>) {
        let listings = Arc::new(ListingTracker::default());
        let clients = self.clients.clone();
        let own_name = name.to_owned();
        let send = move |since| clients.send_goaway(&own_name, Some(since));
        let send_goaways = goaway::run(catalog.swaps(), Arc::clone(&listings), send);

        let label = self.catalogs.sole_name().is_none().then_some(name);
        let recorder = self
            .metrics
            .clone()
            .map(|all| CallRecorder::new(all, label));
        let service = tracking::wrap(router::of_catalog(catalog), listings, recorder);
        (BoxedService::new(service), send_goaways)
    }

    /// Makes the clients of a catalog connect anew.
    pub fn send_goaway(&self, name: &str) {
        self.clients.send_goaway(name, None);
    }

    /// Accepts connections for one catalog, or for whichever each call names. The future never
    /// resolves; drop it to close the listener.
    pub async fn accept(self: Arc<Self>, listener: TcpListener, catalog: Option<String>) {
        let limit = self.limit.clone();
        let ledger = Arc::clone(&self.context.ledger);
        listener::accept(listener, limit, ledger, move |stream, client| {
            let (naming, goaway) = self.clients.connect(catalog.clone());
            let service = dispatch::new(Arc::clone(&self.catalogs), self.common.clone(), naming);
            let service = metering::wrap(service, client.clone());
            let context = self.context.clone();
            self.threads.run(stream, |stream| {
                let socket = MeteredSocket::new(stream, &client);
                client.run(connection::serve(socket, service, goaway, context))
            })
        })
        .await;
    }
}
