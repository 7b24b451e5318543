//! The gRPC services, and what they share.

mod experimental;
mod health;
mod planner;
mod registry;
mod requests;
pub mod solving;
mod status;

use std::pin::Pin;

use futures_util::Stream;
use hyper::body::Incoming;
use tokio::sync::watch;
use tonic::Status;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::service::Routes;
use tonic_health::pb::health_server::HealthServer;
use tonic_reflection::server::Builder;
use tower::ServiceExt;

use super::Current;
use super::connections::Service;
use crate::store::Pages;
use crate::wire::DESCRIPTORS;
use crate::wire::api::experimental_registry_server::ExperimentalRegistryServer;
use crate::wire::api::registry_server::RegistryServer;
use crate::wire::v1::planner_server::PlannerServer;

type Replies<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;

macro_rules! with_gzip {
    ($server:expr) => {
        $server.accept_compressed(Gzip).send_compressed(Gzip)
    };
}

pub fn service(current: Current, is_stopping: watch::Receiver<bool>) -> impl Service {
    let reflection = || {
        let descriptors = [
            DESCRIPTORS,
            tonic_health::pb::FILE_DESCRIPTOR_SET,
            tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET,
            tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET,
        ];
        let builder = Builder::configure().include_reflection_service(false);
        descriptors
            .into_iter()
            .fold(builder, Builder::register_encoded_file_descriptor_set)
    };
    Routes::new(with_gzip!(RegistryServer::new(current.clone())))
        .add_service(with_gzip!(PlannerServer::new(current.clone())))
        .add_service(with_gzip!(ExperimentalRegistryServer::new(current.clone())))
        .add_service(with_gzip!(HealthServer::new(health::Health {
            current,
            is_stopping
        })))
        .add_service(with_gzip!(
            reflection()
                .build_v1()
                .expect("the descriptors are built in")
        ))
        .add_service(with_gzip!(
            reflection()
                .build_v1alpha()
                .expect("the descriptors are built in")
        ))
        .prepare()
        .map_request(|request| compress_only_in_kind(request).map(requests::Metered::new))
}

/// Many clients say that they accept gzip without wanting it. As from opm, only a compressed call gets a
/// compressed reply.
fn compress_only_in_kind(mut request: http::Request<Incoming>) -> http::Request<Incoming> {
    if request
        .headers()
        .get("grpc-encoding")
        .is_none_or(|encoding| encoding != "gzip")
    {
        request.headers_mut().remove("grpc-accept-encoding");
    }
    request
}

fn replies<T: Send + 'static>(pages: Pages<T>) -> tonic::Response<Replies<T>> {
    tonic::Response::new(Box::pin(futures_util::stream::iter(
        pages.map(|item| item.map_err(status::internal)),
    )))
}
