//! Implements `grpc.health.v1.Health`.
//!
//! A check is about a catalog if its service name, its `:authority` or its port names one. Any other
//! is about the process, as is the kubelet's, which dials the pod's IP address. With a sole catalog
//! every check is about that, because upstream's Go client asks for the service `Registry`.

use std::sync::Arc;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use tokio::time::timeout;
use tonic::{Request, Response};
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_server::Health;
use tonic_health::pb::{HealthCheckRequest, HealthCheckResponse};

use super::reply::{Messages, Reply};
use super::status;
use crate::model::names::is_dns_label;
use crate::server::catalogs::{Catalogs, LookupError};
use crate::server::connection::StopSignal;

/// A watch looks for a change of health this often.
const WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// The name that a call's port or `:authority` gives. The server need not have such a catalog.
#[derive(Clone)]
pub struct RequestedName(pub Option<Arc<str>>);

/// The process is healthy until it is told to stop. A catalog is healthy while it is loaded and its
/// snapshot is not damaged, so that Kubernetes replaces the pod of a sole catalog that cannot be
/// mended.
#[derive(Clone)]
pub struct HealthService {
    pub catalogs: Arc<Catalogs>,
    pub stop: StopSignal,
}

/// What a check is about.
enum Subject {
    Process,
    Catalog(String),
}

#[tonic::async_trait]
impl Health for HealthService {
    type WatchStream = Messages<HealthCheckResponse>;

    async fn check(&self, request: Request<HealthCheckRequest>) -> Reply<HealthCheckResponse> {
        let subject = self.subject_of(&request);
        match (self.status_of(&subject), subject) {
            (ServingStatus::ServiceUnknown, Subject::Catalog(name)) => {
                Err(status::no_catalog(LookupError::Unknown(name)))
            }
            (status, _) => Ok(Response::new(response(status))),
        }
    }

    async fn watch(&self, request: Request<HealthCheckRequest>) -> Reply<Self::WatchStream> {
        let start = (self.clone(), self.subject_of(&request), None);
        let updates = stream::unfold(start, |(mut health, subject, last)| async move {
            let status = health.next_status(&subject, last).await?;
            Some((Ok(response(status)), (health, subject, Some(status))))
        });
        Ok(Response::new(updates.boxed()))
    }
}

impl HealthService {
    fn subject_of(&self, request: &Request<HealthCheckRequest>) -> Subject {
        if let Some(name) = self.catalogs.sole_name() {
            return Subject::Catalog(name.to_owned());
        }
        // The name of a gRPC service has a dot or a capital letter, so it is no label.
        let service = &request.get_ref().service;
        if is_dns_label(service) {
            return Subject::Catalog(service.clone());
        }
        let is_listed = |name| !matches!(self.catalogs.get(name), Err(LookupError::Unknown(_)));
        match request.extensions().get() {
            Some(RequestedName(Some(name))) if is_listed(name) => {
                Subject::Catalog(name.to_string())
            }
            _ => Subject::Process,
        }
    }

    fn status_of(&self, subject: &Subject) -> ServingStatus {
        if self.stop.is_stopping() {
            return ServingStatus::NotServing;
        }
        let Subject::Catalog(name) = subject else {
            return ServingStatus::Serving;
        };
        match self.catalogs.get(name) {
            Ok(served) if !served.catalog.snapshot().is_damaged() => ServingStatus::Serving,
            Err(LookupError::Unknown(_)) => ServingStatus::ServiceUnknown,
            Ok(_) | Err(_) => ServingStatus::NotServing,
        }
    }

    /// Waits for a status other than the last, and returns `None` if no other can follow.
    async fn next_status(
        &mut self,
        subject: &Subject,
        last: Option<ServingStatus>,
    ) -> Option<ServingStatus> {
        loop {
            let is_final = self.stop.is_stopping();
            let status = self.status_of(subject);
            if Some(status) != last {
                return Some(status);
            }
            if is_final {
                return None;
            }
            let _ = timeout(WATCH_INTERVAL, self.stop.wait()).await;
        }
    }
}

fn response(status: ServingStatus) -> HealthCheckResponse {
    HealthCheckResponse {
        status: status.into(),
    }
}
