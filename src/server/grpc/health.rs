//! Implements `grpc.health.v1.Health`. Every service name gets the same answer, because upstream's
//! Go client asks for `Registry`.

use futures_util::{StreamExt, stream};
use tonic::{Request, Response};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_server::Health;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use super::reply::{Messages, Reply};
use crate::server::catalog::LiveCatalog;
use crate::server::connection::StopSignal;

const SERVING: HealthCheckResponse = HealthCheckResponse {
    status: ServingStatus::Serving as i32,
};
const NOT_SERVING: HealthCheckResponse = HealthCheckResponse {
    status: ServingStatus::NotServing as i32,
};

/// The port opens only once a catalog is loaded, so the server is healthy until it is told to stop.
/// A check also fails while the snapshot is damaged, so that Kubernetes replaces a pod that cannot
/// mend it.
pub struct HealthService {
    pub catalog: LiveCatalog,
    pub stop: StopSignal,
}

#[tonic::async_trait]
impl Health for HealthService {
    type WatchStream = Messages<HealthCheckResponse>;

    async fn check(&self, _: Request<HealthCheckRequest>) -> Reply<HealthCheckResponse> {
        let is_down = self.stop.is_stopping() || self.catalog.snapshot().is_damaged();
        Ok(Response::new(if is_down { NOT_SERVING } else { SERVING }))
    }

    async fn watch(&self, _: Request<HealthCheckRequest>) -> Reply<Self::WatchStream> {
        let mut stop = self.stop.clone();
        let on_stop = stream::once(async move {
            stop.wait().await;
            Ok(NOT_SERVING)
        });
        let updates = if self.stop.is_stopping() {
            on_stop.boxed()
        } else {
            stream::iter([Ok(SERVING)]).chain(on_stop).boxed()
        };
        Ok(Response::new(updates))
    }
}
