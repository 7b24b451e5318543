//! Decides when to send GOAWAY. A new connection is the only thing that makes OLM read a catalog
//! again, and each costs every client a full read, so a failed reload causes none.
//!
//! One GOAWAY follows each swap. That is not always enough: OLM's resolver listens for the signal
//! only once its listing (a ListBundles call) is complete, so a listing that straddles the swap is
//! cached, stale, for 30 minutes. The server cannot see the client finish, as the client may go on
//! reading after the last message was sent. So it sends a second GOAWAY when the client has
//! probably finished, and a third when the client's own deadline has passed.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{Stream, StreamExt};
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tracing::debug;

/// OLM's resolver allows itself this long for one listing.
const CLIENT_DEADLINE: Duration = Duration::from_secs(60);
/// A listing that was sent this shortly before a swap is probably still being read.
const CLIENT_READ_TIME: Duration = Duration::from_secs(5);
/// The resolver calls GetPackage as it reads, so this long a pause in those calls means that it has
/// finished.
const QUIET_TIME: Duration = Duration::from_secs(1);
/// Other clients may never pause, so a pause is looked for only this many times.
const MAX_QUIET_CHECKS: u32 = 10;
const STALE_LISTING_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Keeps track of the ListBundles calls, and of the GetPackage calls that go with them.
#[derive(Default)]
pub struct ListingTracker(Mutex<Activity>);

#[derive(Default)]
struct Activity {
    /// This counts the swaps so far.
    generation: u64,
    open_listings: usize,
    /// This many of the open listings began before the last swap.
    stale_listings: usize,
    last_listing_began: Option<Instant>,
    last_listing_ended: Option<Instant>,
    last_get_package: Option<Instant>,
}

/// A listing counts as open until this is dropped.
pub struct OpenListing {
    tracker: Arc<ListingTracker>,
    generation: u64,
}

/// Says how likely it is that a client was reading a listing at the moment of a swap.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Straddling {
    Impossible,
    Possible,
    Probable,
}

impl ListingTracker {
    /// Counts a new listing as open.
    pub fn open(self: &Arc<Self>) -> OpenListing {
        let mut activity = self.0.lock();
        activity.open_listings += 1;
        activity.last_listing_began = Some(Instant::now());
        OpenListing {
            tracker: Arc::clone(self),
            generation: activity.generation,
        }
    }

    pub fn note_get_package(&self) {
        self.0.lock().last_get_package = Some(Instant::now());
    }

    /// Marks the open listings as stale.
    fn note_swap(&self) -> Straddling {
        let mut activity = self.0.lock();
        activity.generation += 1;
        activity.stale_listings = activity.open_listings;

        if !is_recent(activity.last_listing_began, CLIENT_DEADLINE) {
            Straddling::Impossible
        } else if activity.stale_listings > 0
            || is_recent(activity.last_listing_ended, CLIENT_READ_TIME)
            || is_recent(activity.last_get_package, QUIET_TIME)
        {
            Straddling::Probable
        } else {
            Straddling::Possible
        }
    }

    /// Resolves when the clients have probably finished reading the old catalog.
    async fn wait_for_readers(&self) {
        while self.0.lock().stale_listings > 0 {
            sleep(STALE_LISTING_POLL_INTERVAL).await;
        }
        for _ in 0..MAX_QUIET_CHECKS {
            sleep(QUIET_TIME).await;
            if !is_recent(self.0.lock().last_get_package, QUIET_TIME) {
                break;
            }
        }
    }
}

impl Drop for OpenListing {
    fn drop(&mut self) {
        let mut activity = self.tracker.0.lock();
        activity.open_listings -= 1;
        if self.generation != activity.generation {
            activity.stale_listings -= 1;
        }
        activity.last_listing_ended = Some(Instant::now());
    }
}

fn is_recent(moment: Option<Instant>, window: Duration) -> bool {
    moment.is_some_and(|moment| moment.elapsed() < window)
}

/// Calls `goaway` whenever the catalog's clients should get one, until `swaps` ends. It is given the
/// time of the earliest swap that it makes up for.
pub async fn run(
    swaps: impl Stream<Item = ()>,
    listings: Arc<ListingTracker>,
    goaway: impl Fn(Instant),
) {
    let mut swaps = pin!(swaps);
    while swaps.next().await.is_some() {
        let first_swap = Instant::now();
        // A later swap starts the sequence over, which covers whatever was still owed for this one.
        loop {
            tokio::select! {
                later = swaps.next() => if later.is_none() { return },
                () = send_for_swap(&listings, || goaway(first_swap)) => break,
            }
        }
    }
}

async fn send_for_swap(listings: &ListingTracker, goaway: impl Fn()) {
    let send = |reason: &str| {
        debug!("sending GOAWAY {reason}");
        goaway();
    };
    let straddling = listings.note_swap();
    send("for the new catalog");
    if straddling == Straddling::Impossible {
        return;
    }

    let deadline = Instant::now() + CLIENT_DEADLINE;
    if straddling == Straddling::Probable {
        let finished = timeout_at(deadline, listings.wait_for_readers()).await;
        if finished.is_ok() {
            send("again, now that the listings of the old catalog are over");
        }
    }
    sleep_until(deadline).await;
    send("once more, now that any listing of the old catalog is past OLM's deadline");
}

#[cfg(test)]
mod tests {
    use futures_util::stream;
    use tokio::sync::watch;

    use super::*;

    /// Returns the seconds at which GOAWAY is sent, given those of the swaps, of each listing's
    /// start and end, and of the GetPackage calls, which come in the middle of their second.
    async fn goaways(
        swaps: &'static [u64],
        listings: &'static [(u64, u64)],
        get_package_calls: &'static [u64],
    ) -> Vec<u64> {
        let start = Instant::now();
        let until = move |second| sleep_until(start + Duration::from_secs(second));
        let tracker = Arc::new(ListingTracker::default());
        for &(begins, ends) in listings {
            let tracker = Arc::clone(&tracker);
            tokio::spawn(async move {
                until(begins).await;
                let _open = tracker.open();
                until(ends).await;
            });
        }
        for &second in get_package_calls {
            let tracker = Arc::clone(&tracker);
            tokio::spawn(async move {
                until(second).await;
                sleep(Duration::from_millis(500)).await;
                tracker.note_get_package();
            });
        }
        let swaps = stream::iter(swaps.iter().copied()).then(until);
        let (sender, mut goaway) = watch::channel(());
        let send = move |_| sender.send_replace(());
        tokio::spawn(run(swaps.chain(stream::pending()), tracker, send));

        let end = start + Duration::from_secs(1000);
        let mut seconds = Vec::new();
        while timeout_at(end, goaway.changed()).await.is_ok() {
            seconds.push(start.elapsed().as_secs());
        }
        seconds
    }

    #[tokio::test(start_paused = true)]
    async fn a_swap_that_no_listing_can_straddle_gets_one_goaway() {
        assert_eq!(goaways(&[100], &[(30, 31), (101, 102)], &[]).await, [100]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_listing_in_the_minute_before_gets_another_at_olms_deadline() {
        assert_eq!(goaways(&[100], &[(50, 51)], &[]).await, [100, 160]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_listing_across_the_swap_gets_another_just_after_it_ends() {
        assert_eq!(
            goaways(&[100], &[(95, 110), (101, 140)], &[]).await,
            [100, 111, 160]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn package_calls_show_that_a_client_is_still_reading() {
        assert_eq!(
            goaways(&[100], &[(90, 91)], &[99, 100, 101, 102]).await,
            [100, 104, 160]
        );
    }

    #[tokio::test(start_paused = true)]
    async fn a_later_swap_takes_over_what_is_owed() {
        assert_eq!(
            goaways(&[100, 105], &[(95, 110)], &[]).await,
            [100, 105, 111, 165]
        );
    }
}
