//! Adds up what all connections hold, and decides whose reply is made next and who is shed.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until, timeout};
use tracing::warn;

use super::usage::{Protocol, Purpose, State, Usage};
use crate::load::release_free_memory;
use crate::server::throttle::LogThrottle;

/// Connections, requests and replies may take this much together. With the program itself and the
/// snapshot's caches, that keeps the process under 64 MiB.
const MAX_TOTAL_BYTES: usize = 30 << 20;
/// A connection with this much unsent has no claim on more.
const FAIR_SHARE_BYTES: usize = 1 << 20;
/// Free memory goes back to the system whenever closed connections have left this much behind.
const TRIM_BYTES: usize = 4 << 20;
/// A waiting call looks this often for clients that have stalled meanwhile.
const RECHECK_INTERVAL: Duration = Duration::from_millis(100);
/// The call that is next waits this long for clients that read, and then has them shed too.
const MAX_CALL_WAIT: Duration = Duration::from_secs(10);
/// A new connection has at least this long to make its request, however many follow it.
const MIN_CONNECTION_AGE: Duration = Duration::from_millis(50);
/// A connection that is shed for a new one has this long to close, before another is shed too.
const MAX_CLOSE_WAIT: Duration = Duration::from_millis(250);

/// Says what kind of reply waits for room.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Workload {
    /// Somebody waits for it: OLM, or a person at the web page.
    Call,
    /// It may rightly take minutes, so it must leave room for calls.
    Download,
}

/// Each priority may fill more of the budget than the one below, which so cannot starve it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    /// This is for downloads, and for connections that are over their fair share.
    Low,
    Normal,
    /// This is for a client that has shown that it reads, and has nothing left to read.
    High,
}

impl Priority {
    fn of(state: &State, workload: Workload) -> Self {
        if workload == Workload::Download || state.reply_bytes >= FAIR_SHARE_BYTES {
            Self::Low
        } else if state.has_taken_replies && state.reply_bytes == 0 {
            Self::High
        } else {
            Self::Normal
        }
    }

    /// A reply is begun only while all unsent replies come to less than this.
    fn max_reply_bytes(self) -> usize {
        match self {
            Self::Low => 10 << 20,
            Self::Normal => 12 << 20,
            Self::High => 20 << 20,
        }
    }
}

/// Keeps the accounts of a whole server.
#[derive(Default)]
pub struct Ledger {
    total_bytes: AtomicUsize,
    /// This much of the total is held by connections that are shed but not yet closed.
    shed_bytes: AtomicUsize,
    reply_bytes: AtomicUsize,
    /// Connections have left this much behind since free memory last went back to the system.
    freed_bytes: AtomicUsize,
    /// The oldest comes first.
    connections: Mutex<Vec<Arc<Usage>>>,
    /// The last goes next. Within a priority that is the newest, since a client that comes after a
    /// crowd of stalled ones would otherwise wait while each of them is found out.
    waiters: Mutex<Vec<Waiter>>,
    log: LogThrottle,
}

struct Waiter {
    usage: Arc<Usage>,
    priority: Priority,
    since: Instant,
}

impl Ledger {
    pub(super) fn open(&self, protocol: Protocol) -> Arc<Usage> {
        let usage = Arc::new(Usage::new(protocol));
        self.connections.lock().push(Arc::clone(&usage));
        self.total_bytes
            .fetch_add(protocol.connection_bytes(), Relaxed);
        usage
    }

    pub(super) fn close(&self, usage: &Arc<Usage>) {
        self.connections
            .lock()
            .retain(|other| !Arc::ptr_eq(other, usage));
        let bytes = usage.protocol.connection_bytes();
        let mut state = usage.state.lock();
        if state.is_shed {
            self.shed_bytes.fetch_sub(bytes, Relaxed);
        }
        // From here on there is nothing left to shed.
        state.is_shed = true;
        let freed = bytes + state.peak_bytes;
        drop(state);
        usage.closed.notify_one();

        let total = self.total_bytes.fetch_sub(bytes, Relaxed);
        let is_busy = total >= TRIM_BYTES;
        if is_busy && self.freed_bytes.fetch_add(freed, Relaxed) + freed >= TRIM_BYTES {
            self.freed_bytes.store(0, Relaxed);
            release_free_memory();
        }
    }

    pub(super) fn reserve(&self, usage: &Usage, purpose: Purpose, bytes: usize) {
        let mut state = usage.state.lock();
        state.reserve(purpose, bytes);
        if state.is_shed {
            self.shed_bytes.fetch_add(bytes, Relaxed);
        }
        drop(state);
        self.total_bytes.fetch_add(bytes, Relaxed);
        if purpose == Purpose::Reply {
            self.reply_bytes.fetch_add(bytes, Relaxed);
        }
        self.shed_excess();
    }

    pub(super) fn release(&self, usage: &Usage, purpose: Purpose, bytes: usize) {
        self.total_bytes.fetch_sub(bytes, Relaxed);
        let mut state = usage.state.lock();
        state.release(purpose, bytes);
        if state.is_shed {
            self.shed_bytes.fetch_sub(bytes, Relaxed);
        }
        drop(state);
        if purpose == Purpose::Request {
            return;
        }
        let before = self.reply_bytes.fetch_sub(bytes, Relaxed);
        // Below this, nobody waits.
        if before >= Priority::Low.max_reply_bytes() {
            // The connection's own priority may have risen.
            usage.recheck.notify_one();
            self.wake_next_waiter();
        }
    }

    /// Tells whether a connection must read no more for now. That lasts only until the connections
    /// that were shed to keep the budget have closed.
    pub(super) fn must_pause_input(&self) -> bool {
        self.shed_excess();
        self.total_bytes.load(Relaxed) > MAX_TOTAL_BYTES
    }

    pub(super) fn has_room(&self, usage: &Usage, workload: Workload) -> bool {
        self.has_room_at(Priority::of(&usage.state(), workload))
    }

    fn has_room_at(&self, priority: Priority) -> bool {
        self.reply_bytes.load(Relaxed) < priority.max_reply_bytes()
    }

    /// Waits until a connection may begin a reply. Only one of its calls may wait at a time.
    pub(super) async fn wait_for_room(&self, usage: &Arc<Usage>, workload: Workload) {
        let place = QueuePlace {
            ledger: self,
            usage,
            since: Instant::now(),
        };
        loop {
            let priority = Priority::of(&usage.state(), workload);
            if place.is_next_at(priority) {
                if self.has_room_at(priority) {
                    return;
                }
                let is_overdue = priority > Priority::Low && place.since.elapsed() >= MAX_CALL_WAIT;
                self.shed_readers(usage, priority, is_overdue);
            }
            let _ = timeout(RECHECK_INTERVAL, usage.recheck.notified()).await;
        }
    }

    fn wake_next_waiter(&self) {
        if let Some(next) = self.waiters.lock().last() {
            next.usage.recheck.notify_one();
        }
    }

    /// Makes room for a waiting reply. Unless that is overdue, only stalled clients are shed.
    fn shed_readers(&self, waiter: &Arc<Usage>, priority: Priority, is_overdue: bool) {
        let now = Instant::now();
        let connections = self.connections.lock();
        let candidates = longest_stalled_first(&connections);
        let mut bytes: usize = candidates.iter().map(|(_, state)| state.reply_bytes).sum();
        for (usage, state) in candidates {
            let is_spared = !is_overdue && state.stalls_at() > now;
            if bytes < priority.max_reply_bytes() || is_spared {
                break;
            }
            if state.reply_bytes > 0 && !Arc::ptr_eq(usage, waiter) {
                self.shed(usage, "replies are waiting for memory");
                bytes -= state.reply_bytes;
            }
        }
    }

    /// Brings the total back within the budget, even if no client has paused for long yet.
    fn shed_excess(&self) {
        if !self.has_excess() {
            return;
        }
        let connections = self.connections.lock();
        for (usage, state) in longest_stalled_first(&connections) {
            if !self.has_excess() {
                break;
            }
            // An idle connection is kept if it has been used, or may be a probe that has just come.
            let is_unused = state.is_unused() && usage.opened_at.elapsed() >= MIN_CONNECTION_AGE;
            if !state.is_idle() || is_unused {
                self.shed(usage, "the memory for clients is used up");
            }
        }
    }

    fn has_excess(&self) -> bool {
        self.total_bytes.load(Relaxed) > MAX_TOTAL_BYTES + self.shed_bytes.load(Relaxed)
    }

    /// Sheds a connection, of this protocol or of any, to make way for a new one, and waits for it
    /// to close. Returns whether there was one to shed.
    ///
    /// The newer half is spared, as it may hold a probe that has not asked yet. Of the rest, unused
    /// ones go first, from the newest down: one that is older than a flood is no part of it.
    pub async fn shed_for_new_connection(&self, protocol: Option<Protocol>, reason: &str) -> bool {
        let mut candidates = self.connections.lock().clone();
        candidates.retain(|usage| protocol.is_none_or(|protocol| protocol == usage.protocol));
        candidates.retain(|usage| !usage.state().is_shed);
        candidates.truncate(candidates.len() / 2);
        let newest_unused = candidates.iter().rfind(|usage| usage.state().is_unused());
        let longest_stalled = || {
            candidates
                .iter()
                .min_by_key(|usage| usage.state().stalls_at())
        };
        let Some(usage) = newest_unused.or_else(longest_stalled) else {
            return false;
        };
        if usage.opened_at.elapsed() < MIN_CONNECTION_AGE {
            sleep_until(usage.opened_at + MIN_CONNECTION_AGE).await;
        }
        self.shed(usage, reason);
        let _ = timeout(MAX_CLOSE_WAIT, usage.closed.notified()).await;
        true
    }

    fn shed(&self, usage: &Usage, reason: &str) {
        let mut state = usage.state.lock();
        if state.is_shed {
            return;
        }
        state.is_shed = true;
        let bytes = usage.protocol.connection_bytes() + state.held_bytes();
        self.shed_bytes.fetch_add(bytes, Relaxed);
        drop(state);
        usage.shed.notify_one();
        if self.log.is_due() {
            warn!("closing the connections that have stalled longest: {reason}");
        }
    }
}

/// Lists the connections that have not been shed yet.
fn longest_stalled_first(connections: &[Arc<Usage>]) -> Vec<(&Arc<Usage>, State)> {
    let mut open: Vec<_> = connections
        .iter()
        .map(|usage| (usage, usage.state()))
        .filter(|(_, state)| !state.is_shed)
        .collect();
    open.sort_by_cached_key(|(_, state)| state.stalls_at());
    open
}

/// A connection stays among the waiters until this is dropped.
struct QueuePlace<'a> {
    ledger: &'a Ledger,
    usage: &'a Arc<Usage>,
    since: Instant,
}

impl QueuePlace<'_> {
    /// Moves to where this priority belongs in the queue, and tells whether that is its head.
    fn is_next_at(&self, priority: Priority) -> bool {
        let mut waiters = self.ledger.waiters.lock();
        self.leave(&mut waiters);
        let index = waiters
            .partition_point(|other| (other.priority, other.since) <= (priority, self.since));
        let waiter = Waiter {
            usage: Arc::clone(self.usage),
            priority,
            since: self.since,
        };
        waiters.insert(index, waiter);
        index + 1 == waiters.len()
    }

    fn leave(&self, waiters: &mut Vec<Waiter>) {
        waiters.retain(|other| !Arc::ptr_eq(&other.usage, self.usage));
    }
}

impl Drop for QueuePlace<'_> {
    fn drop(&mut self) {
        self.leave(&mut self.ledger.waiters.lock());
        self.ledger.wake_next_waiter();
    }
}
