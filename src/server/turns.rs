//! Bounds the bundles that one connection has asked for and not read. A bundle may be megabytes, and is held whole
//! until its last byte is sent. Further calls wait their turn, which holds up no other connection.

use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tonic::body::Body;
use tower::ServiceExt;

use super::connections::Service;

const UNREAD_BUNDLES: usize = 32;
/// How the names of the calls that give one bundle begin.
const CALLS: [&str; 2] = ["/api.Registry/GetBundle", "/api.Registry/GetDefaultBundle"];

/// For one connection.
pub fn in_turns(inner: impl Service) -> impl Service {
    let turns = Arc::new(Semaphore::new(UNREAD_BUNDLES));
    tower::service_fn(move |request: Request<Incoming>| {
        let turns = CALLS.iter().any(|call| request.uri().path().starts_with(call)).then(|| Arc::clone(&turns));
        let response = inner.clone().oneshot(request);
        async move {
            let Some(turns) = turns else { return response.await };
            let turn = Arc::new(turns.acquire_owned().await.expect("it is never closed"));
            let hold = move |bytes| Bytes::from_owner(Unsent { bytes, _turn: Arc::clone(&turn) });
            Ok(response.await?.map(|body| Body::new(body.map_frame(move |frame| frame.map_data(&hold)))))
        }
    })
}

/// The body is dropped as soon as its bytes are queued, so it is they that hold the turn.
struct Unsent {
    bytes: Bytes,
    _turn: Arc<OwnedSemaphorePermit>,
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
