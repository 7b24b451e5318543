//! Follows a list of catalogs, each of which loads, fails and reloads alone.
//!
//! ```text
//! list ─▶ SupervisedCatalog ─┐
//!         SupervisedCatalog ─┴─▶ Follower ─▶ one snapshot, in one cache folder
//!         SupervisedCatalog ───▶ Follower ─▶ …
//! ```
//!
//! Names with the same sources share a [`follower`]. The [`supervisor`] starts and stops those as
//! the [`list`] changes, and publishes what each name has as a [`CatalogSet`].

mod cache_folders;
mod follower;
mod list;
mod supervised;
mod supervisor;

use std::thread::JoinHandle;

use tokio::sync::watch;

pub use self::list::{CatalogDefinition, CatalogList, Error};
use self::supervisor::Supervisor;
use super::settings::Settings;
use super::status::CatalogSet;
use super::trigger::ReloadTrigger;

/// Connects the rest of the program to the followers of a list.
pub struct Handle {
    pub set: watch::Receiver<CatalogSet>,
    /// A reload through this covers the list and every catalog.
    pub trigger: ReloadTrigger,
    thread: JoinHandle<()>,
}

/// Reads the list, and starts to load its catalogs. Each is read as the settings' request says, from
/// its own sources.
pub fn spawn(list: CatalogList, settings: Settings) -> Result<Handle, Error> {
    let supervisor = Supervisor::start(list, settings)?;
    Ok(Handle {
        set: supervisor.subscribe(),
        trigger: supervisor.trigger(),
        thread: std::thread::spawn(move || supervisor.run()),
    })
}

impl Handle {
    /// Stops following, and removes the copies of remote sources. It does not wait for a load.
    pub fn stop(self) {
        self.trigger.stop();
        let _ = self.thread.join();
    }
}
