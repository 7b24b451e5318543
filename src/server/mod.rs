//! Answers clients from the current snapshot. Knows nothing of where a catalog comes from.

mod calls;
mod connections;
mod gathering;
mod grpc;
pub mod http;
mod lanes;
mod listener;
mod metrics;
mod operations;
mod pacing;
mod renewal;
mod tls;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use listener::bind;
pub use tls::{Tls, TlsFiles};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use self::connections::Signals;
use self::lanes::Lanes;
use self::metrics::Metrics;
use self::operations::Loaded;
use self::renewal::Listings;
pub use crate::load::follow::Status;
use crate::store::Snapshot;

/// The catalog in service. A call takes the snapshot once, and keeps it to its end.
#[derive(Clone)]
pub struct Current(watch::Receiver<Status>);

impl Current {
    pub fn get(&self) -> Arc<Snapshot> {
        Arc::clone(&self.0.borrow().snapshot)
    }

    /// Changes with every reload, failed ones too.
    pub fn status(&self) -> watch::Receiver<Status> {
        self.0.clone()
    }
}

/// The listeners, and the connections that they have accepted.
pub struct Server {
    tls: Option<Arc<Tls>>,
    tasks: JoinSet<()>,
    stopping: watch::Sender<bool>,
    renewals: watch::Sender<()>,
    /// Only with an HTTP listener, since nobody could read them otherwise.
    metrics: Option<Arc<Metrics>>,
    loaded: Arc<OnceLock<Loaded>>,
}

impl Server {
    /// HTTP is answered from now on, so that probes can tell a server that is loading from a dead one.
    pub fn new(http: Option<TcpListener>, tls: Option<Tls>) -> Self {
        let (stopping, renewals, tls) = (
            watch::Sender::new(false),
            watch::Sender::new(()),
            tls.map(Arc::new),
        );
        let mut server = Self {
            tls,
            tasks: JoinSet::new(),
            stopping,
            renewals,
            metrics: None,
            loaded: Arc::default(),
        };
        if let Some(listener) = http {
            let (signals, tls) = (server.signals(), server.tls.clone());
            let metrics = Arc::clone(server.metrics.insert(Arc::default()));
            let router = operations::router(
                Arc::clone(&server.loaded),
                metrics,
                signals.is_stopping.clone(),
            );
            let serve = move |stream| {
                connections::http(stream, tls.clone(), router.clone(), signals.fresh())
            };
            server.tasks.spawn(listener::accept(
                listener,
                connections::HTTP_CONNECTIONS,
                serve,
            ));
        }
        server
    }

    /// Starts to answer from the catalog. OLM takes an open port for a loaded catalog, so bind it just before.
    pub fn serve(
        &mut self,
        listener: TcpListener,
        status: watch::Receiver<Status>,
        catalog_name: &str,
    ) -> std::io::Result<()> {
        let (current, signals, tls) = (Current(status), self.signals(), self.tls.clone());
        if self.metrics.is_some() {
            self.loaded.get_or_init(|| Loaded {
                router: http::router(current.clone(), catalog_name),
                current: current.clone(),
            });
        }
        let listings = Arc::new(Listings::default());
        let digests = renewal::swaps(current.status());
        self.tasks.spawn(renewal::run(
            digests,
            Arc::clone(&listings),
            self.renewals.clone(),
        ));
        let service = calls::observed(
            grpc::service(current, signals.is_stopping.clone()),
            listings,
            self.metrics.clone(),
        );
        let lanes = Lanes::start(crate::load::threads())?;
        let serve = move |stream| {
            let (tls, service, signals) =
                (tls.clone(), pacing::paced(service.clone()), signals.fresh());
            lanes.run(stream, |stream| {
                connections::grpc(stream, tls, service, signals)
            })
        };
        self.tasks.spawn(listener::accept(
            listener,
            connections::GRPC_CONNECTIONS,
            serve,
        ));
        Ok(())
    }

    /// Closes the listeners, and gives the calls in flight this long to finish.
    pub async fn stop(mut self, drain: Duration) {
        self.stopping.send_replace(true);
        self.tasks.shutdown().await;
        // Each connection holds a receiver until it ends.
        let _ = tokio::time::timeout(drain, self.renewals.closed()).await;
    }

    fn signals(&self) -> Signals {
        Signals {
            is_stopping: self.stopping.subscribe(),
            renewals: self.renewals.subscribe(),
        }
    }
}
