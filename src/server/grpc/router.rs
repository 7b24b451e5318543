//! Routes each gRPC call to its service.

use std::sync::Arc;

use http::request::Parts;
use http::{Request, Response};
use hyper::body::Incoming;
use tonic::Status;
use tonic::body::Body;
use tonic::codec::CompressionEncoding::Gzip;
use tonic::service::Routes;
use tonic_health::pb::health_server::HealthServer;
use tonic_reflection::server::Builder;
use tower::ServiceExt;

use super::experimental::ExperimentalService;
use super::health::HealthService;
use super::planner::PlannerService;
use super::registry::RegistryService;
use super::request_memory;
use super::service::GrpcService;
use crate::server::catalog::LiveCatalog;
use crate::server::catalogs::Catalogs;
use crate::server::connection::StopSignal;
use crate::wire::DESCRIPTORS;
use crate::wire::api::experimental_registry_server::ExperimentalRegistryServer;
use crate::wire::api::registry_server::RegistryServer;
use crate::wire::v1::planner_server::PlannerServer;

/// This is a macro because tonic's generated servers share these methods but no trait.
macro_rules! with_gzip {
    ($server:expr) => {
        $server.accept_compressed(Gzip).send_compressed(Gzip)
    };
}

/// Routes the calls that read a catalog.
pub fn of_catalog(catalog: LiveCatalog) -> impl GrpcService {
    let registry = RegistryServer::new(RegistryService(catalog.clone()));
    let planner = PlannerServer::new(PlannerService(catalog.clone()));
    let experimental = ExperimentalRegistryServer::new(ExperimentalService(catalog));
    finish(
        Routes::new(with_gzip!(registry))
            .add_service(with_gzip!(planner))
            .add_service(with_gzip!(experimental)),
    )
}

/// Tells whether a call is for gRPC's own services, health and reflection.
pub fn is_common(path: &str) -> bool {
    path.starts_with("/grpc.")
}

/// Routes the calls for gRPC's own services. Any other call fails, with the [`Status`] among its
/// extensions if it has one.
pub fn common(catalogs: Arc<Catalogs>, stop: StopSignal) -> impl GrpcService {
    let health = HealthServer::new(HealthService { catalogs, stop });
    let reflection_v1 = reflection()
        .build_v1()
        .expect("the descriptors are built in");
    let reflection_v1alpha = reflection()
        .build_v1alpha()
        .expect("the descriptors are built in");

    let routes = Routes::new(with_gzip!(health))
        .add_service(with_gzip!(reflection_v1))
        .add_service(with_gzip!(reflection_v1alpha));
    finish(routes.into_axum_router().fallback(refuse).into())
}

async fn refuse(mut request: Parts) -> Response<Body> {
    let refusal = request.extensions.remove::<Status>();
    refusal.unwrap_or(Status::unimplemented("")).into_http()
}

fn finish(routes: Routes) -> impl GrpcService {
    routes
        .prepare()
        .map_request(|request| request_memory::meter(compress_only_if_compressed(request)))
}

/// Each version of the reflection service lists both versions.
fn reflection() -> Builder<'static> {
    Builder::configure()
        .include_reflection_service(false)
        .register_encoded_file_descriptor_set(DESCRIPTORS)
        .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
        .register_encoded_file_descriptor_set(tonic_reflection::pb::v1::FILE_DESCRIPTOR_SET)
        .register_encoded_file_descriptor_set(tonic_reflection::pb::v1alpha::FILE_DESCRIPTOR_SET)
}

/// Many clients say that they accept gzip without wanting it. As from opm, only a compressed call
/// gets a compressed reply.
fn compress_only_if_compressed(mut request: Request<Incoming>) -> Request<Incoming> {
    let encoding = request.headers().get("grpc-encoding");
    if encoding.is_none_or(|encoding| encoding != "gzip") {
        request.headers_mut().remove("grpc-accept-encoding");
    }
    request
}
