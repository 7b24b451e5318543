//! The layer around every gRPC call. It follows a call to the end of its reply, in order to log and
//! count it, and to know which listings are open.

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

use super::goaway::{ListingTracker, OpenListing};
use super::service::GrpcService;
use crate::server::metrics::CallRecorder;

pub fn wrap(
    inner: impl GrpcService,
    listings: Arc<ListingTracker>,
    recorder: Option<Arc<CallRecorder>>,
) -> impl GrpcService {
    tower::service_fn(move |request: Request<Incoming>| {
        let mut call = Call::begin(request.uri().clone(), recorder.clone());
        call.report_to(&listings);
        let inner = inner.clone();
        async move {
            let response = inner.oneshot(request).await?;
            // A call that fails before its first message has its status in the headers.
            call.read_status(response.headers());
            Ok(response.map(|body| Body::new(TrackedBody { body, call })))
        }
    })
}

/// A call in progress. It is recorded when it is dropped, however it ends.
struct Call {
    uri: Uri,
    started_at: Instant,
    /// This stays `Cancelled` unless the reply gets as far as its status.
    code: Code,
    listing: Option<OpenListing>,
    recorder: Option<Arc<CallRecorder>>,
}

impl Call {
    fn begin(uri: Uri, recorder: Option<Arc<CallRecorder>>) -> Self {
        Self {
            uri,
            started_at: Instant::now(),
            code: Code::Cancelled,
            listing: None,
            recorder,
        }
    }

    /// Tells the tracker of the calls that it follows.
    fn report_to(&mut self, listings: &Arc<ListingTracker>) {
        match self.uri.path() {
            "/api.Registry/GetPackage" => listings.note_get_package(),
            "/api.Registry/ListBundles" => self.listing = Some(listings.open()),
            _ => {}
        }
    }

    fn read_status(&mut self, headers: &HeaderMap) {
        if let Some(status) = headers.get("grpc-status") {
            self.code = Code::from_bytes(status.as_bytes());
        }
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        let rpc = self.uri.path().trim_start_matches('/');
        let duration = self.started_at.elapsed();
        let microseconds = duration.as_micros() as u64;
        debug!(rpc, code = ?self.code, microseconds, "answered a call");
        if let Some(recorder) = &self.recorder {
            recorder.record(rpc, self.code, duration);
        }
    }
}

/// A reply's body, which keeps its call in progress and reads the status off the trailers.
struct TrackedBody {
    body: Body,
    call: Call,
}

impl http_body::Body for TrackedBody {
    type Data = Bytes;
    type Error = Status;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, Status>>> {
        let frame = ready!(Pin::new(&mut self.body).poll_frame(context));
        if let Some(Ok(frame)) = &frame
            && let Some(trailers) = frame.trailers_ref()
        {
            self.call.read_status(trailers);
        }
        Poll::Ready(frame)
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }
}
