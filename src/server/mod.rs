//! Answers clients from the current snapshot. Knows nothing of formats.

mod connections;
mod grpc;
pub mod http;

use std::sync::Arc;
use std::time::Duration;

pub use connections::bind;
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::store::Snapshot;

/// OLM gives a catalog pod one second to stop.
const DRAIN: Duration = Duration::from_millis(700);

/// The snapshot in service. A call takes it once, and keeps it to its end.
#[derive(Clone)]
struct Current(watch::Receiver<Arc<Snapshot>>);

impl Current {
    fn get(&self) -> Arc<Snapshot> {
        Arc::clone(&self.0.borrow())
    }
}

/// Serves until `stop` resolves, then lets the calls in flight finish for a moment.
pub async fn serve(listener: TcpListener, snapshots: watch::Receiver<Arc<Snapshot>>, stop: impl Future<Output = ()>) {
    let (stopping, is_stopping) = watch::channel(false);
    let service = grpc::service(Current(snapshots), is_stopping.clone());
    tokio::select! {
        () = connections::accept(listener, service, is_stopping) => {}
        () = stop => {}
    }
    stopping.send_replace(true);
    // Each connection holds a receiver until it ends.
    let _ = tokio::time::timeout(DRAIN, stopping.closed()).await;
}
