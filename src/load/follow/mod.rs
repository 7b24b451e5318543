//! Follows the sources of a served catalog, and publishes each new snapshot once it is whole and
//! valid.
//!
//! [`machine`] decides when to load and what to serve, and does no I/O itself. [`live`] does the
//! I/O for it, [`poller`] fetches remote sources meanwhile, and [`status`] passes the results on to
//! the server. [`many`] runs a follower for each catalog of a list, and [`verifier`] looks for
//! damage in the snapshots of all.

mod clock;
mod error;
mod fetch_slots;
mod live;
mod machine;
pub mod many;
mod poller;
mod settings;
mod status;
mod trigger;
mod verifier;

use tokio::sync::{oneshot, watch};

use self::clock::SystemClock;
pub use self::error::Error;
use self::live::LiveEnvironment;
use self::machine::Machine;
pub use self::settings::{Schedule, Settings};
use self::status::Publisher;
pub use self::status::{CatalogSet, CatalogStatus, LoadState, SetMember};
pub use self::trigger::ReloadTrigger;
pub use self::verifier::spawn_verifier;
use crate::load::{self, memory};

/// Connects the rest of the program to a follower, which runs until nobody has its status.
pub struct FollowerHandle {
    /// This changes with every reload, failed ones too.
    pub status: watch::Receiver<CatalogStatus>,
    pub trigger: ReloadTrigger,
}

/// Starts a follower on a thread of its own. The receiver gets the result of the first load.
///
/// One thread does every load, so that each finds the memory that the last one freed.
pub fn spawn(settings: Settings) -> oneshot::Receiver<Result<FollowerHandle, load::Error>> {
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || match Follower::start(settings) {
        Ok((follower, handle)) => {
            let _ = sender.send(Ok(handle));
            follower.run();
        }
        Err(error) => {
            let _ = sender.send(Err(error));
        }
    });
    receiver
}

/// Keeps a served catalog up to date with its sources.
struct Follower {
    machine: Machine<SystemClock, LiveEnvironment>,
    publisher: Publisher,
}

impl Follower {
    /// Loads the first snapshot.
    fn start(settings: Settings) -> Result<(Self, FollowerHandle), load::Error> {
        let snapshot_dir = settings.request.remote.cache_dir.clone();
        let schedule = settings.schedule;

        let (trigger, wakeups) = trigger::channel();
        let environment = LiveEnvironment::new(settings, snapshot_dir, wakeups);
        let machine = Machine::start(SystemClock, environment, schedule)?;
        memory::after_load();

        let publisher = Publisher::new(machine.catalog());
        let handle = FollowerHandle {
            status: publisher.subscribe(),
            trigger,
        };
        Ok((Self { machine, publisher }, handle))
    }

    fn run(mut self) {
        while self.publisher.has_subscribers() {
            if let Some(outcome) = self.machine.step() {
                self.publisher.publish(outcome);
            }
        }
    }
}
