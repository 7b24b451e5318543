//! Names the kind of tower service that a gRPC connection serves.

use std::convert::Infallible;

use http::{Request, Response};
use hyper::body::Incoming;
use tonic::body::Body;
use tower::Service;
use tower::util::BoxCloneSyncService;

/// A [`GrpcService`] that can be kept in a field.
pub type BoxedService = BoxCloneSyncService<Request<Incoming>, Response<Body>, Infallible>;

/// This is only an alias for its bounds. The router and each layer around it meet them.
pub trait GrpcService:
    Service<Request<Incoming>, Response = Response<Body>, Error = Infallible, Future: Send>
    + Clone
    + Send
    + Sync
    + 'static
{
}

impl<S> GrpcService for S where
    S: Service<Request<Incoming>, Response = Response<Body>, Error = Infallible, Future: Send>
        + Clone
        + Send
        + Sync
        + 'static
{
}
