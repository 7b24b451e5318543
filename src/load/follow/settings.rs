//! What a follower follows, and how often it looks.

use std::time::Duration;

use crate::load::Request;

/// Local files are polled as well as watched, because some file systems send no events.
pub(super) const DEFAULT_LOCAL_INTERVAL: Duration = Duration::from_secs(2);
const DEFAULT_REMOTE_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct Settings {
    /// Its cache folder also keeps the snapshots between runs.
    pub request: Request,
    pub schedule: Schedule,
}

/// Says whether and how often the sources are checked for changes.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    /// If this is false, only a [`super::ReloadTrigger`] or a damaged snapshot causes a reload.
    pub watch: bool,
    /// The local files and the snapshot's soundness are checked this often.
    pub local_interval: Duration,
    /// Remote sources are polled this often, and so is a transient failure retried.
    pub remote_interval: Duration,
}

impl Schedule {
    /// Watches the sources, and polls those of every kind at the same interval.
    pub fn every(interval: Duration) -> Self {
        Self {
            watch: true,
            local_interval: interval,
            remote_interval: interval,
        }
    }

    /// Polls local files as rarely as remote sources. A look at a folder of 18 packages costs half
    /// a millisecond, which for a hundred of them every two seconds would be 3% of a core.
    pub fn for_many_catalogs() -> Self {
        Self::every(DEFAULT_REMOTE_INTERVAL)
    }

    /// Does not look for changes in the sources.
    #[cfg(test)]
    pub fn unwatched() -> Self {
        Self {
            watch: false,
            ..Self::default()
        }
    }
}

impl Default for Schedule {
    fn default() -> Self {
        Self {
            watch: true,
            local_interval: DEFAULT_LOCAL_INTERVAL,
            remote_interval: DEFAULT_REMOTE_INTERVAL,
        }
    }
}
