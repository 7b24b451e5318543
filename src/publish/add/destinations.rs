//! Turns the destinations that a user names into the catalog folders and templates to edit.

use std::collections::BTreeMap;
use std::path::{self, Path};

use super::request::Destination;
use crate::curate::add::openshift::release_in_name;
use crate::model::release_config::ReleaseConfig;
use crate::plan::OpenShiftRelease;
use crate::publish::edit::{Error, Location};

/// A path may name its release in its last part or, as `v4.18/kiln` does, in the one before.
const PARTS_WITH_A_RELEASE: usize = 2;

/// One catalog folder or template, and the release of OpenShift that it is for.
pub(super) struct Target {
    pub location: Location,
    pub release: Option<OpenShiftRelease>,
}

/// Returns each target once, in the order of their real paths. They are locked in that order, so
/// two commands never wait for each other.
pub(super) fn resolve(
    destinations: &[Destination],
    config: Option<&ReleaseConfig>,
) -> Result<Vec<Target>, Error> {
    let mut targets = BTreeMap::new();
    for destination in destinations {
        let locations = Location::find_all(&destination.path)?;
        // Only a release config can choose among the templates of a folder.
        if locations.len() > 1 && config.is_none() {
            return Err(Error::several_templates(
                locations.iter().map(Location::path),
            ));
        }
        for location in locations {
            let path = location.path();
            let real_path = path.canonicalize().or_else(|_| path::absolute(path));
            let real_path = real_path.unwrap_or_else(|_| path.to_owned());
            let release = destination.release.or_else(|| release_in_path(path));
            // A path such as `.` does not show the name of its folder.
            let release = release.or_else(|| release_in_path(&real_path));
            targets
                .entry(real_path)
                .or_insert(Target { location, release });
        }
    }
    Ok(targets.into_values().collect())
}

fn release_in_path(path: &Path) -> Option<OpenShiftRelease> {
    let mut parts = path.iter().rev().take(PARTS_WITH_A_RELEASE);
    parts.find_map(|part| release_in_name(part.to_str()?))
}
