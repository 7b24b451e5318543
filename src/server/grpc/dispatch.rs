//! Hands each call to the service of its catalog.

use std::sync::Arc;

use http::Request;
use hyper::body::Incoming;
use tower::ServiceExt;

use super::clients::Naming;
use super::health::RequestedName;
use super::router;
use super::service::{BoxedService, GrpcService};
use super::status;
use crate::server::catalogs::Catalogs;

/// Makes the service of one connection. `common` takes the calls that no catalog answers.
pub fn new(catalogs: Arc<Catalogs>, common: BoxedService, naming: Arc<Naming>) -> impl GrpcService {
    let common = Arc::new(common);
    tower::service_fn(move |mut request: Request<Incoming>| {
        let name = naming.name_of_call(request.uri());
        if router::is_common(request.uri().path()) {
            request.extensions_mut().insert(RequestedName(name));
            return BoxedService::clone(&common).oneshot(request);
        }
        let served = match name {
            Some(name) => catalogs.get(&name).map_err(status::no_catalog),
            None => Err(status::no_catalog_named(request.uri())),
        };
        match served {
            Ok(served) => served.grpc.clone().oneshot(request),
            Err(refusal) => {
                request.extensions_mut().insert(refusal);
                BoxedService::clone(&common).oneshot(request)
            }
        }
    })
}
