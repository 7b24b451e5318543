//! Wakes the follower's thread from other threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use parking_lot::Mutex;

/// Says why the follower woke up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wakeup {
    /// A file event came or the poll interval ended, so the sources may have changed.
    Check,
    /// Someone asked for a reload, as SIGHUP does.
    Forced,
}

/// Asks the follower for a reload.
#[derive(Clone)]
pub struct ReloadTrigger {
    is_forced: Arc<AtomicBool>,
    is_stopped: Arc<AtomicBool>,
    sender: SyncSender<()>,
}

/// Receives what the [`ReloadTrigger`]s send. Requests that pile up count as one.
#[derive(Clone)]
pub struct Wakeups {
    trigger: ReloadTrigger,
    receiver: Arc<Mutex<Receiver<()>>>,
}

pub fn channel() -> (ReloadTrigger, Wakeups) {
    let (sender, receiver) = mpsc::sync_channel(1);
    let trigger = ReloadTrigger {
        is_forced: Arc::default(),
        is_stopped: Arc::default(),
        sender,
    };
    let receiver = Arc::new(Mutex::new(receiver));
    (trigger.clone(), Wakeups { trigger, receiver })
}

impl ReloadTrigger {
    /// Asks for a reload, whether or not anything seems to have changed.
    pub fn reload(&self) {
        self.is_forced.store(true, Ordering::SeqCst);
        self.check();
    }

    /// Asks the follower to end. It finishes a load or a fetch that it has begun.
    pub(super) fn stop(&self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        self.check();
    }

    pub(super) fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::SeqCst)
    }

    /// Asks for a look at the sources, which leads to a reload only if they have changed.
    pub(super) fn check(&self) {
        // If the queue is full, the follower is about to wake anyway.
        let _ = self.sender.try_send(());
    }
}

impl Wakeups {
    pub fn trigger(&self) -> ReloadTrigger {
        self.trigger.clone()
    }

    /// Blocks until a trigger is used or `timeout` has passed.
    pub fn wait(&self, timeout: Duration) -> Wakeup {
        let _ = self.receiver.lock().recv_timeout(timeout);
        if self.trigger.is_forced.swap(false, Ordering::SeqCst) {
            Wakeup::Forced
        } else {
            Wakeup::Check
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reload_is_not_lost_behind_a_file_event_and_counts_once() {
        let (trigger, wakeups) = channel();
        trigger.check();
        trigger.reload();
        trigger.reload();
        assert_eq!(wakeups.wait(Duration::ZERO), Wakeup::Forced);
        assert_eq!(wakeups.wait(Duration::ZERO), Wakeup::Check);
    }
}
