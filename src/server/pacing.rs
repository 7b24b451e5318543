//! Makes a connection's bundle replies no faster than it takes them. OLM's package server asks for hundreds at once,
//! and one may have megabytes.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::Either;
use http::{Request, Response};
use http_body::{Body as _, Frame};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;
use tonic::body::Body;
use tower::ServiceExt;

use super::connections::Service;

const PACED: [&str; 4] = [
    "GetBundle",
    "GetBundleForChannel",
    "GetBundleThatReplaces",
    "GetDefaultBundleThatProvides",
];
/// The next reply is made once fewer bytes than this are unsent.
const AHEAD: usize = 256 << 10;
/// A client may leave one reply unread while it waits for another. So after this long the next is made anyway,
/// unless [`MOST_UNSENT`] bytes are waiting.
const PATIENCE: Duration = Duration::from_millis(250);
const MOST_UNSENT: usize = 8 << 20;

#[derive(Default)]
struct Pace {
    /// Held from the decision to make a reply until its size is known.
    turn: Arc<Mutex<()>>,
    unsent: watch::Sender<usize>,
}

/// For one connection.
pub fn paced(inner: impl Service) -> impl Service {
    let pace = Arc::new(Pace::default());
    tower::service_fn(move |request: Request<Incoming>| {
        let is_paced = request
            .uri()
            .path()
            .strip_prefix("/api.Registry/")
            .is_some_and(|rpc| PACED.contains(&rpc));
        let call = inner.clone().oneshot(request);
        if is_paced {
            Either::Left(Box::pin(Arc::clone(&pace).answer(call)))
        } else {
            Either::Right(call)
        }
    })
}

impl Pace {
    async fn answer<E>(
        self: Arc<Self>,
        call: impl Future<Output = Result<Response<Body>, E>>,
    ) -> Result<Response<Body>, E> {
        let mut turn = Some(Arc::clone(&self.turn).lock_owned().await);
        if timeout(PATIENCE, self.until_below(AHEAD)).await.is_err() {
            self.until_below(MOST_UNSENT).await;
        }
        let mut call = pin!(call);
        let response = match timeout(PATIENCE, &mut call).await {
            Ok(response) => response?,
            // A call whose request is slow to come must not hold up the others.
            Err(_) => {
                turn = None;
                call.await?
            }
        };
        let count = move |frame: Frame<Bytes>| {
            let frame = frame.map_data(|bytes| Unsent::counted(bytes, &self));
            drop(turn.take());
            frame
        };
        // A refusal has no body, and must still be seen to have none.
        Ok(response.map(|body| {
            if body.is_end_stream() {
                body
            } else {
                Body::new(body.map_frame(count))
            }
        }))
    }

    async fn until_below(&self, bytes: usize) {
        let _ = self
            .unsent
            .subscribe()
            .wait_for(|&unsent| unsent < bytes)
            .await;
    }
}

/// Counted until the connection has written it, or the call has been cancelled.
struct Unsent(Bytes, Arc<Pace>);

impl Unsent {
    fn counted(bytes: Bytes, pace: &Arc<Pace>) -> Bytes {
        pace.unsent.send_modify(|unsent| *unsent += bytes.len());
        Bytes::from_owner(Self(bytes, Arc::clone(pace)))
    }
}

impl AsRef<[u8]> for Unsent {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Unsent {
    fn drop(&mut self) {
        self.1.unsent.send_modify(|unsent| *unsent -= self.0.len());
    }
}
