//! Makes a connection's bundle replies no faster than the client takes them. OLM's package server
//! asks for hundreds at once, and one may have megabytes.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::Poll;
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
                self.unless_shed(call).await?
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

    /// Runs a call that has lost its turn. Many such may get their requests at once, and must stop
    /// making replies when those have got the connection shed. They are dropped as it closes.
    async fn unless_shed<F: Future>(&self, mut call: Pin<&mut F>) -> F::Output {
        poll_fn(|context| {
            if self.client.is_shed() {
                return Poll::Pending;
            }
            call.as_mut().poll(context)
        })
        .await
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

#[cfg(test)]
mod tests {
    use tokio::sync::oneshot;
    use tokio::time::sleep;

    use super::*;
    use crate::server::budget::{Ledger, Protocol, Purpose};

    #[tokio::test(start_paused = true)]
    async fn a_late_request_gets_no_reply_once_its_connection_is_shed() {
        let client = Client::new(&Arc::new(Ledger::default()), Protocol::Grpc);
        let (send_request, request) = oneshot::channel();
        let call = async { request.await.map(|()| Response::new(Body::empty())) };
        let backpressure = Arc::new(Backpressure::new(client.clone()));
        let answer = tokio::spawn(backpressure.answer_in_turn(call));
        sleep(2 * TURN_TIMEOUT).await;

        let _replies = client.reserve(Purpose::Reply, 64 << 20);
        assert!(client.is_shed());
        send_request.send(()).unwrap();
        assert!(timeout(Duration::from_secs(60), answer).await.is_err());
    }
}
