//! What one connection holds in memory, and whether its client is making progress.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

/// Any client may pause for this long without counting as stalled.
const MIN_PAUSE: Duration = Duration::from_secs(2);
/// A slow reader's progress shows only now and then, as its buffers empty. So each second for which
/// a client has kept reading earns it a pause of this many more, up to [`MAX_PAUSE`].
const PAUSE_PER_SECOND: u32 = 4;
const MAX_PAUSE: Duration = Duration::from_secs(30);
/// A transfer counts as progress once it comes to this much, so that pings do not.
const PROGRESS_BYTES: usize = 1 << 10;
/// A connection that holds less than this has no request under way.
const IDLE_BYTES: usize = 4 << 10;

/// Each port speaks one of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    Grpc,
    Http,
}

impl Protocol {
    pub fn max_connections(self) -> usize {
        match self {
            Self::Grpc => 512,
            Self::Http => 256,
        }
    }

    /// Returns about how much memory an idle connection takes.
    pub(super) fn connection_bytes(self) -> usize {
        match self {
            Self::Grpc => 28 << 10,
            Self::Http => 24 << 10,
        }
    }
}

/// Says what memory is reserved for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A request arrives unasked, so its memory can only be counted.
    Request,
    /// A reply is the server's own doing, so it can wait for room.
    Reply,
}

/// The ledger and a connection's tasks share this record of the connection.
pub struct Usage {
    pub protocol: Protocol,
    pub opened_at: Instant,
    pub state: Mutex<State>,
    /// This wakes the connection's task when it has been shed.
    pub shed: Notify,
    /// This wakes whoever shed the connection, when it has closed.
    pub closed: Notify,
    /// This wakes the call that waits for room.
    pub recheck: Notify,
}

impl Usage {
    pub fn new(protocol: Protocol) -> Self {
        let now = Instant::now();
        let state = State {
            request_bytes: 0,
            reply_bytes: 0,
            peak_bytes: 0,
            finished_requests: 0,
            has_taken_replies: false,
            is_shed: false,
            busy_since: now,
            progressed_at: now,
            bytes_since_progress: 0,
        };
        Self {
            protocol,
            opened_at: now,
            state: Mutex::new(state),
            shed: Notify::new(),
            closed: Notify::new(),
            recheck: Notify::new(),
        }
    }

    pub fn state(&self) -> State {
        *self.state.lock()
    }
}

/// These are the figures of a connection that change.
#[derive(Clone, Copy)]
pub struct State {
    pub request_bytes: usize,
    pub reply_bytes: usize,
    /// The connection has never held more than this at once.
    pub peak_bytes: usize,
    pub finished_requests: u64,
    /// This tells whether the client has ever taken all the replies that were made for it.
    pub has_taken_replies: bool,
    pub is_shed: bool,
    /// The client has had something to send or to read ever since this moment.
    busy_since: Instant,
    progressed_at: Instant,
    bytes_since_progress: usize,
}

impl State {
    pub fn held_bytes(&self) -> usize {
        self.request_bytes + self.reply_bytes
    }

    pub fn is_idle(&self) -> bool {
        self.held_bytes() < IDLE_BYTES
    }

    /// Tells whether the client has yet to be given any reply.
    pub fn is_unused(&self) -> bool {
        self.finished_requests == 0 && self.reply_bytes == 0
    }

    /// Returns the moment from which the client counts as stalled, unless it makes progress first.
    pub fn stalls_at(&self) -> Instant {
        let earned = (self.progressed_at - self.busy_since) * PAUSE_PER_SECOND;
        self.progressed_at + MAX_PAUSE.min(MIN_PAUSE + earned)
    }

    pub fn reserve(&mut self, purpose: Purpose, bytes: usize) {
        // The time in which a client had nothing to do is not held against it.
        let had_nothing_to_do = match purpose {
            Purpose::Request => self.is_idle(),
            Purpose::Reply => self.reply_bytes == 0,
        };
        match purpose {
            Purpose::Request => self.request_bytes += bytes,
            Purpose::Reply => self.reply_bytes += bytes,
        }
        self.peak_bytes = self.peak_bytes.max(self.held_bytes());
        if had_nothing_to_do && !self.is_idle() {
            self.busy_since = Instant::now();
            self.progressed_at = self.busy_since;
        }
    }

    pub fn release(&mut self, purpose: Purpose, bytes: usize) {
        match purpose {
            Purpose::Request => self.request_bytes -= bytes,
            Purpose::Reply => {
                self.reply_bytes -= bytes;
                self.has_taken_replies |= self.reply_bytes == 0;
            }
        }
    }

    pub fn note_transfer(&mut self, bytes: usize) {
        self.bytes_since_progress += bytes;
        if self.bytes_since_progress >= PROGRESS_BYTES {
            self.bytes_since_progress = 0;
            self.progressed_at = Instant::now();
        }
    }
}
