//! `grpc.health.v1.Health`, with one answer for any service name: upstream's Go client asks for `Registry`.

use futures_util::{StreamExt, stream};
use tokio::sync::watch;
use tonic::{Request, Response, Status};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse, health_server};

use super::Replies;

/// The port opens only once a catalog is loaded, so the server is healthy until it is told to stop.
pub struct Health {
    pub is_stopping: watch::Receiver<bool>,
}

#[tonic::async_trait]
impl health_server::Health for Health {
    type WatchStream = Replies<HealthCheckResponse>;

    async fn check(&self, _: Request<HealthCheckRequest>) -> Result<Response<HealthCheckResponse>, Status> {
        Ok(Response::new(response(*self.is_stopping.borrow())))
    }

    async fn watch(&self, _: Request<HealthCheckRequest>) -> Result<Response<Self::WatchStream>, Status> {
        let mut is_stopping = self.is_stopping.clone();
        let now = (!*is_stopping.borrow()).then(|| Ok(response(false)));
        let at_last = async move {
            let _ = is_stopping.wait_for(|&is_stopping| is_stopping).await;
            Ok(response(true))
        };
        Ok(Response::new(Box::pin(stream::iter(now).chain(stream::once(at_last)))))
    }
}

fn response(is_stopping: bool) -> HealthCheckResponse {
    HealthCheckResponse { status: if is_stopping { ServingStatus::NotServing } else { ServingStatus::Serving }.into() }
}
