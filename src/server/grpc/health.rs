//! `grpc.health.v1.Health`, with one answer for any service name: upstream's Go client asks for `Registry`.

use futures_util::{StreamExt, stream};
use tokio::sync::watch;
use tonic::{Request, Response, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_server};

use super::{Current, Replies};

/// The port opens only once a catalog is loaded, so the server is healthy until it is told to stop. A check also
/// fails while the snapshot is damaged, so that Kubernetes replaces a pod that cannot mend it.
pub struct Health {
    pub current: Current,
    pub is_stopping: watch::Receiver<bool>,
}

#[tonic::async_trait]
impl health_server::Health for Health {
    type WatchStream = Replies<HealthCheckResponse>;

    async fn check(
        &self,
        _: Request<HealthCheckRequest>,
    ) -> Result<Response<HealthCheckResponse>, Status> {
        Ok(Response::new(response(
            *self.is_stopping.borrow() || self.current.get().is_damaged(),
        )))
    }

    async fn watch(
        &self,
        _: Request<HealthCheckRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        let mut is_stopping = self.is_stopping.clone();
        let now = (!*is_stopping.borrow()).then(|| Ok(response(false)));
        let at_last = async move {
            let _ = is_stopping.wait_for(|&is_stopping| is_stopping).await;
            Ok(response(true))
        };
        Ok(Response::new(Box::pin(
            stream::iter(now).chain(stream::once(at_last)),
        )))
    }
}

fn response(is_down: bool) -> HealthCheckResponse {
    HealthCheckResponse {
        status: if is_down {
            ServingStatus::NotServing
        } else {
            ServingStatus::Serving
        }
        .into(),
    }
}
