//! The layer around every gRPC call. It follows a call to the end of its reply, to count it and to know which
//! listings are open.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Instant;

use bytes::Bytes;
use http::{HeaderMap, Request, Uri};
use http_body::Frame;
use hyper::body::Incoming;
use tonic::body::Body;
use tonic::{Code, Status};
use tower::ServiceExt;
use tracing::debug;

use super::connections::Service;
use super::metrics::Metrics;
use super::renewal::{Listing, Listings};

/// Each may hold a few hundred KiB of buffers.
const OPEN_LISTINGS: usize = 512;

pub fn observed(
    inner: impl Service,
    listings: Arc<Listings>,
    metrics: Option<Arc<Metrics>>,
) -> impl Service {
    tower::service_fn(move |request: Request<Incoming>| {
        let (uri, started) = (request.uri().clone(), Instant::now());
        let mut call = Call {
            uri,
            started,
            code: Code::Cancelled,
            listing: None,
            metrics: metrics.clone(),
        };
        let mut is_admitted = true;
        match call.uri.path() {
            "/api.Registry/GetPackage" => listings.note_package_call(),
            "/api.Registry/ListBundles" => {
                call.listing = listings.begin(OPEN_LISTINGS);
                is_admitted = call.listing.is_some();
            }
            _ => {}
        }
        let response = is_admitted.then(|| inner.clone().oneshot(request));
        async move {
            let response = match response {
                Some(response) => response.await?,
                None => Status::resource_exhausted(format!(
                    "the limit of {OPEN_LISTINGS} open listings is reached"
                ))
                .into_http(),
            };
            call.read_status(response.headers());
            Ok(response.map(|body| Body::new(Reply { body, call })))
        }
    })
}

/// Recorded when it is dropped, however it ends.
struct Call {
    uri: Uri,
    started: Instant,
    code: Code,
    listing: Option<Listing>,
    metrics: Option<Arc<Metrics>>,
}

impl Call {
    fn read_status(&mut self, headers: &HeaderMap) {
        if let Some(status) = headers.get("grpc-status") {
            self.code = Code::from_bytes(status.as_bytes());
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let (rpc, elapsed) = (
            self.uri.path().trim_start_matches('/'),
            self.started.elapsed(),
        );
        debug!(rpc, code = ?self.code, microseconds = elapsed.as_micros() as u64, "answered a call");
        if let Some(metrics) = &self.metrics {
            metrics.record(rpc, self.code, elapsed);
        }
    }
}

struct Reply {
    body: Body,
    call: Call,
}

impl http_body::Body for Reply {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if let Some(trailers) = frame
            .as_ref()
            .and_then(|frame| frame.as_ref().ok()?.trailers_ref())
        {
            self.call.read_status(trailers);
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
