//! When to send GOAWAY. A new connection is the only thing that makes OLM read a catalog again.
//!
//! One GOAWAY follows each swap. That is not always enough: OLM's resolver listens for the signal only once its
//! listing is complete, so a listing that straddles the swap is cached, stale, for 30 minutes. The server cannot
//! see the client finish, as the client may go on reading after the last message was sent. So it sends a second
//! GOAWAY when the client has probably finished, and a third when the client's own deadline has passed.

use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::{Stream, StreamExt, stream};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};
use tracing::debug;

use super::Status;

/// What OLM's resolver allows itself for one listing.
const CLIENT_DEADLINE: Duration = Duration::from_secs(60);
/// A listing that was sent this shortly before a swap is probably still being read.
const READING: Duration = Duration::from_secs(5);
/// The resolver calls GetPackage as it reads, so a pause in those calls means that it has finished.
const LULL: Duration = Duration::from_secs(1);
/// Other clients may never pause.
const MOST_LULLS: u32 = 10;

/// What the server knows of the ListBundles calls.
#[derive(Default)]
pub struct Listings(Mutex<Activity>);

#[derive(Default)]
struct Activity {
    /// Shared with each open listing that began since the last swap, and likewise for the earlier ones.
    epoch: Arc<()>,
    past_epochs: Vec<Arc<()>>,
    last_began: Option<Instant>,
    last_ended: Option<Instant>,
    last_package_call: Option<Instant>,
}

/// A listing is open until this is dropped.
pub struct Listing {
    listings: Arc<Listings>,
    _epoch: Arc<()>,
}

impl Listings {
    /// `None` if `limit` listings are open already.
    pub fn begin(self: &Arc<Self>, limit: usize) -> Option<Listing> {
        let mut activity = self.activity();
        if activity.stale() + Arc::strong_count(&activity.epoch) > limit {
            return None;
        }
        activity.last_began = Some(Instant::now());
        Some(Listing {
            listings: Arc::clone(self),
            _epoch: Arc::clone(&activity.epoch),
        })
    }

    pub fn note_package_call(&self) {
        self.activity().last_package_call = Some(Instant::now());
    }

    fn activity(&self) -> MutexGuard<'_, Activity> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Activity {
    /// How many open listings are of an earlier catalog.
    fn stale(&mut self) -> usize {
        self.past_epochs
            .retain(|epoch| Arc::strong_count(epoch) > 1);
        self.past_epochs
            .iter()
            .map(|epoch| Arc::strong_count(epoch) - 1)
            .sum()
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        self.listings.activity().last_ended = Some(Instant::now());
    }
}

/// An item for each new catalog. A failed reload is none, since every reconnect costs each client a full read.
pub fn swaps(status: watch::Receiver<Status>) -> impl Stream<Item = ()> {
    let reloads = status.borrow().reloads;
    stream::unfold((status, reloads), |(mut status, seen)| async move {
        let reloads = status
            .wait_for(|status| status.reloads != seen)
            .await
            .ok()?
            .reloads;
        Some(((), (status, reloads)))
    })
}

pub async fn run(
    swaps: impl Stream<Item = ()>,
    listings: Arc<Listings>,
    renewals: watch::Sender<()>,
) {
    let mut swaps = pin!(swaps);
    let mut next = swaps.next().await;
    while next.is_some() {
        // A later swap starts the sequence over, which covers whatever was still owed for this one.
        next = tokio::select! {
            next = swaps.next() => next,
            () = after_swap(&listings, &renewals) => swaps.next().await,
        };
    }
}

async fn after_swap(listings: &Listings, renewals: &watch::Sender<()>) {
    let renew = |reason: &str| {
        debug!("sending GOAWAY {reason}");
        renewals.send_replace(());
    };
    let is_within =
        |moment: Option<Instant>, time| moment.is_some_and(|moment| moment.elapsed() < time);
    let (may_straddle, probably_straddles) = {
        let mut activity = listings.activity();
        let epoch = std::mem::take(&mut activity.epoch);
        activity.past_epochs.push(epoch);
        let is_reading =
            is_within(activity.last_ended, READING) || is_within(activity.last_package_call, LULL);
        (
            is_within(activity.last_began, CLIENT_DEADLINE),
            activity.stale() > 0 || is_reading,
        )
    };
    renew("for the new catalog");
    if !may_straddle {
        return;
    }

    let deadline = Instant::now() + CLIENT_DEADLINE;
    let finished = async {
        while listings.activity().stale() > 0 {
            sleep(LULL / 10).await;
        }
        for _ in 0..MOST_LULLS {
            sleep(LULL).await;
            if !is_within(listings.activity().last_package_call, LULL) {
                break;
            }
        }
    };
    if probably_straddles && timeout_at(deadline, finished).await.is_ok() {
        renew("again, now that the listings of the old catalog are over");
    }
    sleep_until(deadline).await;
    renew("once more, now that any listing of the old catalog is past OLM's deadline");
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The seconds at which GOAWAY is sent, given those of swaps, listings and GetPackage calls.
    async fn goaways(
        swaps: &'static [u64],
        listings: &'static [(u64, u64)],
        package_calls: &'static [u64],
    ) -> Vec<u64> {
        let start = Instant::now();
        let at = move |second| sleep_until(start + Duration::from_secs(second));
        let (activity, (renewals, mut renewed)) =
            (Arc::new(Listings::default()), watch::channel(()));
        for &(begins, ends) in listings {
            let activity = Arc::clone(&activity);
            tokio::spawn(async move {
                at(begins).await;
                let _open = activity.begin(10);
                at(ends).await;
            });
        }
        for &second in package_calls {
            let activity = Arc::clone(&activity);
            tokio::spawn(async move {
                sleep_until(start + Duration::from_millis(second * 1000 + 500)).await;
                activity.note_package_call();
            });
        }
        tokio::spawn(run(
            stream::iter(swaps.iter().copied())
                .then(at)
                .chain(stream::pending()),
            activity,
            renewals,
        ));
        let mut seconds = Vec::new();
        while timeout_at(start + Duration::from_secs(1000), renewed.changed())
            .await
            .is_ok()
        {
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

    #[test]
    fn listings_past_the_limit_are_refused_until_one_ends() {
        let listings = Arc::new(Listings::default());
        let mut open = vec![listings.begin(2).unwrap(), listings.begin(2).unwrap()];
        assert!(listings.begin(2).is_none());
        open.pop();
        assert!(listings.begin(2).is_some());
    }
}
