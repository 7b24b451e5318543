//! Makes a connection's bundle replies no faster than the client takes them. OLM's package server
//! asks for hundreds at once, and one may have megabytes.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::Response;
use http_body::{Body as _, Frame};
use http_body_util::BodyExt;
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;
use tonic::body::Body;

use crate::server::budget::{Client, Workload};

/// The next reply is made once fewer bytes than this are unsent.
const SOFT_LIMIT_BYTES: usize = 256 << 10;
/// A client may leave one reply unread while it waits for another. So after this long the next is
/// made anyway, unless [`HARD_LIMIT_BYTES`] are unsent.
const SOFT_LIMIT_TIMEOUT: Duration = Duration::from_millis(250);
const HARD_LIMIT_BYTES: usize = 8 << 20;
/// A call whose request is slow to come holds up the others for no longer than this.
const TURN_TIMEOUT: Duration = Duration::from_millis(250);

/// Paces the bundle calls of one connection.
pub struct Backpressure {
    client: Client,
    /// A call holds this from the decision to make its reply until the reply's size is known.
    turn: Arc<Mutex<()>>,
    unsent_bytes: watch::Sender<usize>,
}

impl Backpressure {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            turn: Arc::default(),
            unsent_bytes: watch::Sender::default(),
        }
    }

    pub async fn answer_in_turn<E>(
        self: Arc<Self>,
        call: impl Future<Output = Result<Response<Body>, E>>,
    ) -> Result<Response<Body>, E> {
        let mut turn = Some(Arc::clone(&self.turn).lock_owned().await);
        self.wait_for_room().await;
        // The reply is made without a pause, and is counted as soon as it is.
        self.client.admit_reply(Workload::Call, 0).await;

        let mut call = pin!(call);
        let response = match timeout(TURN_TIMEOUT, &mut call).await {
            Ok(response) => response?,
            Err(_elapsed) => {
                turn = None;
                call.await?
            }
        };
        // An error has no body, and must still be seen to have none.
        if response.body().is_end_stream() {
            return Ok(response);
        }

        let count_and_end_turn = move |frame: Frame<Bytes>| {
            let frame = frame.map_data(|bytes| UnsentBytes::track(bytes, &self));
            drop(turn.take());
            frame
        };
        Ok(response.map(|body| Body::new(body.map_frame(count_and_end_turn))))
    }

    async fn wait_for_room(&self) {
        let below_soft_limit = self.wait_until_below(SOFT_LIMIT_BYTES);
        if timeout(SOFT_LIMIT_TIMEOUT, below_soft_limit).await.is_err() {
            self.wait_until_below(HARD_LIMIT_BYTES).await;
        }
    }

    async fn wait_until_below(&self, limit: usize) {
        let mut unsent_bytes = self.unsent_bytes.subscribe();
        let _ = unsent_bytes.wait_for(|&unsent| unsent < limit).await;
    }
}

/// These bytes count as unsent until they are dropped, which is when the connection has written
/// them or the call has been cancelled.
struct UnsentBytes {
    bytes: Bytes,
    backpressure: Arc<Backpressure>,
}

impl UnsentBytes {
    fn track(bytes: Bytes, backpressure: &Arc<Backpressure>) -> Bytes {
        let unsent_bytes = &backpressure.unsent_bytes;
        unsent_bytes.send_modify(|unsent| *unsent += bytes.len());
        Bytes::from_owner(Self {
            bytes,
            backpressure: Arc::clone(backpressure),
        })
    }
}

impl AsRef<[u8]> for UnsentBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for UnsentBytes {
    fn drop(&mut self) {
        let unsent_bytes = &self.backpressure.unsent_bytes;
        unsent_bytes.send_modify(|unsent| *unsent -= self.bytes.len());
    }
}
