//! What a follower follows, and how often it looks.

use std::path::PathBuf;
use std::time::Duration;

use crate::load::Request;

/// Local files are polled as well as watched, because some file systems send no events.
const DEFAULT_LOCAL_INTERVAL: Duration = Duration::from_secs(2);
const DEFAULT_REMOTE_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct Settings {
    pub request: Request,
    /// The snapshot is kept in this folder between runs, and remote sources are copied into it.
    pub cache_dir: Option<PathBuf>,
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

    /// Does not look for changes in the sources.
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
