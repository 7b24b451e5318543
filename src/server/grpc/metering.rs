//! Reserves the memory of each call in the server's budget, and holds large replies back while
//! there is no room for them.

use std::sync::Arc;

use http::Request;
use hyper::body::Incoming;
use tonic::body::Body;
use tower::ServiceExt;

use super::backpressure::Backpressure;
use super::service::GrpcService;
use crate::server::budget::{Client, MeteredReply, Workload};

/// A stream holds a page of rows and its encoder's buffer, besides the frames that it has made.
const STREAM_BYTES: usize = 96 << 10;

#[derive(Clone, Copy)]
enum ReplyKind {
    /// This is one whole bundle, which may have megabytes.
    Bundle,
    /// These are rows of the snapshot, in any number.
    Rows,
    /// This is short, as a probe's is, or has the solver pool's limits. It never waits for room.
    Other,
}

impl ReplyKind {
    fn of(path: &str) -> Self {
        match path {
            "/api.Registry/GetBundle"
            | "/api.Registry/GetBundleForChannel"
            | "/api.Registry/GetBundleThatReplaces"
            | "/api.Registry/GetDefaultBundleThatProvides" => Self::Bundle,
            "/api.Registry/ListPackages"
            | "/api.Registry/ListBundles"
            | "/api.Registry/GetChannelEntriesThatReplace"
            | "/api.Registry/GetChannelEntriesThatProvide"
            | "/api.Registry/GetLatestChannelEntriesThatProvide"
            | "/api.ExperimentalRegistry/ExperimentalListPackageCustomSchemas" => Self::Rows,
            _ => Self::Other,
        }
    }
}

/// Meters the calls of one connection.
pub fn wrap(inner: impl GrpcService, client: Client) -> impl GrpcService {
    let backpressure = Arc::new(Backpressure::new(client.clone()));
    tower::service_fn(move |mut request: Request<Incoming>| {
        let kind = ReplyKind::of(request.uri().path());
        let request_memory = client.reserve_request(&request);
        request.extensions_mut().insert(client.clone());
        let inner = inner.clone();
        let backpressure = Arc::clone(&backpressure);
        async move {
            if request_memory.client().is_shed() {
                // No reply would arrive. The call is dropped as its connection closes.
                std::future::pending::<()>().await;
            }
            let mut buffers = None;
            let response = match kind {
                ReplyKind::Bundle => {
                    Box::pin(backpressure.answer_in_turn(inner.oneshot(request))).await?
                }
                ReplyKind::Rows => {
                    let client = request_memory.client();
                    buffers = Some(client.admit_reply(Workload::Call, STREAM_BYTES).await);
                    inner.oneshot(request).await?
                }
                ReplyKind::Other => inner.oneshot(request).await?,
            };
            Ok(response.map(|body| Body::new(MeteredReply::new(body, request_memory, buffers))))
        }
    })
}
