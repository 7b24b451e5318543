//! Reserves memory in the name of one connection.

use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use tokio::sync::Mutex;

use super::ledger::{Ledger, Workload};
use super::usage::{Protocol, Purpose, Usage};

/// A request under way takes about this much, in its task and in the protocol's state.
const REQUEST_BYTES: usize = 5 << 10;
/// A header takes about this much besides its text.
const HEADER_BYTES: usize = 128;
/// However short a gRPC message is, it keeps a buffer of this size.
const MIN_BUFFER_BYTES: usize = 8 << 10;

/// A handle on one connection's account, which stays open until the last clone is dropped.
#[derive(Clone)]
pub struct Client(Arc<Account>);

struct Account {
    ledger: Arc<Ledger>,
    usage: Arc<Usage>,
    /// The connection's calls wait for room one at a time, in order.
    turn: Mutex<()>,
}

impl Drop for Account {
    fn drop(&mut self) {
        self.ledger.close(&self.usage);
    }
}

impl Client {
    pub fn new(ledger: &Arc<Ledger>, protocol: Protocol) -> Self {
        Self(Arc::new(Account {
            ledger: Arc::clone(ledger),
            usage: ledger.open(protocol),
            turn: Mutex::default(),
        }))
    }

    /// Counts memory as held. This never waits or fails, but may get a connection shed.
    pub fn reserve(&self, purpose: Purpose, bytes: usize) -> Reservation {
        let mut reservation = Reservation {
            client: self.clone(),
            purpose,
            bytes: 0,
        };
        reservation.grow_to(bytes);
        reservation
    }

    /// Reserves what a request takes from the moment that its head has come.
    pub fn reserve_request<B>(&self, request: &Request<B>) -> Reservation {
        let target = request.uri().path_and_query();
        let mut bytes = REQUEST_BYTES + target.map_or(0, |target| target.as_str().len());
        for (name, value) in request.headers() {
            bytes += HEADER_BYTES + name.as_str().len() + value.len();
        }
        self.reserve(Purpose::Request, bytes)
    }

    /// Waits until there is room for another reply, and reserves what it is expected to take.
    pub async fn admit_reply(&self, workload: Workload, bytes: usize) -> Reservation {
        let account = &*self.0;
        if !account.ledger.has_room(&account.usage, workload) {
            let _turn = account.turn.lock().await;
            // This is boxed, so that the calls that do not wait are not the larger for it.
            Box::pin(account.ledger.wait_for_room(&account.usage, workload)).await;
        }
        self.reserve(Purpose::Reply, bytes)
    }

    /// Counts part of a reply as held until the last slice of it is dropped, which is when the
    /// connection has written it or the request has been cancelled.
    pub fn track(&self, bytes: Bytes) -> Bytes {
        let size = bytes.len().max(MIN_BUFFER_BYTES);
        Bytes::from_owner(TrackedBytes {
            _reservation: self.reserve(Purpose::Reply, size),
            bytes,
        })
    }

    /// Notes that the client has taken this much of a reply, or sent this much of a message.
    pub fn note_transfer(&self, bytes: usize) {
        self.0.usage.state.lock().note_transfer(bytes);
    }

    pub(super) fn note_finished_request(&self) {
        self.0.usage.state.lock().finished_requests += 1;
    }

    pub(super) fn finished_requests(&self) -> u64 {
        self.0.usage.state.lock().finished_requests
    }

    pub fn request_bytes(&self) -> usize {
        self.0.usage.state.lock().request_bytes
    }

    pub fn is_shed(&self) -> bool {
        self.0.usage.state.lock().is_shed
    }

    pub(super) fn must_pause_input(&self) -> bool {
        self.0.ledger.must_pause_input()
    }

    /// Runs the connection until it ends or is shed.
    pub async fn run(self, connection: impl Future<Output = ()>) {
        tokio::select! {
            biased;
            () = self.0.usage.shed.notified() => {}
            () = connection => {}
        }
    }
}

/// Memory counts as held until this is dropped.
pub struct Reservation {
    client: Client,
    purpose: Purpose,
    bytes: usize,
}

impl Reservation {
    pub fn client(&self) -> &Client {
        &self.client
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Raises the reservation to this size, unless it is as large already.
    pub fn grow_to(&mut self, bytes: usize) {
        if bytes > self.bytes {
            let account = &*self.client.0;
            let growth = bytes - self.bytes;
            account.ledger.reserve(&account.usage, self.purpose, growth);
            self.bytes = bytes;
        }
    }

    /// Gives back all that is reserved.
    pub fn clear(&mut self) {
        if self.bytes > 0 {
            let account = &*self.client.0;
            account
                .ledger
                .release(&account.usage, self.purpose, self.bytes);
            self.bytes = 0;
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.clear();
    }
}

struct TrackedBytes {
    bytes: Bytes,
    _reservation: Reservation,
}

impl AsRef<[u8]> for TrackedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
