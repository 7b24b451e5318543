//! Feeds the pipeline from the sources that are not documents yet, one file a kind.
//!
//! A bundle's document names its package, which only the edges of all the CSVs can tell. So a survey first reads
//! the CSVs and keeps a few facts of each, and then one job a bundle reads its manifests.

mod bundles;
mod channels;
mod config_map;
mod files;
mod index;
mod linked;
mod linking;
mod package_manifests;
mod release;
mod template;

pub(super) use files::read;
pub use release::{DeclaredBundle, Release, read_bundle, read_declared_bundle};

use self::linked::Linked;
use super::input::Input;
use super::pipeline::{Feed, Output};
use super::queue::Stopped;
use crate::model::Rules;
use crate::source::{Group, Kind};

const LEGACY: Rules = Rules::Legacy { head: None };

pub(super) fn feed<'a>(input: &'a Input<'a>, feed: &mut Feed<'a, '_, '_>) -> Result<(), Stopped> {
    let listing = &input.listing;
    for (id, file) in listing.readable() {
        match file.kind {
            Kind::Index => index::feed(id, &file.path, feed)?,
            Kind::ConfigMap => config_map::feed_manifest(listing, id, feed)?,
            _ => {}
        }
    }
    for group in &listing.groups {
        match group {
            Group::PackageManifests(files) => package_manifests::feed(listing, files, feed)?,
            Group::Volume { folder, keys } => {
                config_map::feed_volume(listing, *folder, keys, feed)?
            }
            Group::Template(template, folders) => template::feed(input, template, folders, feed)?,
        }
    }
    bundles::feed(input, feed)
}
