//! The lookups in one package that several commands share. They accept any graph, valid or not.

use std::collections::HashMap;

use super::error::Error;
use super::order::natural_cmp;
use crate::model::{
    Catalog, Channel, Deprecation, Detail, Graph, NotFound, PackageContents, schema,
};

/// Loads a package that a person named, or fails with the names that come nearest.
pub fn load_existing(
    catalog: &dyn Catalog,
    name: &str,
    detail: Detail,
) -> Result<PackageContents, Error> {
    let contents = catalog.package(name, detail)?;
    if contents.exists() {
        return Ok(contents);
    }
    let known = catalog.package_names()?;
    Err(NotFound::package(name, known.iter().map(String::as_str)).into())
}

/// Returns the channel documents in the natural order of their names.
pub fn sorted_channels(contents: &PackageContents) -> Vec<&Channel> {
    let mut channels: Vec<&Channel> = contents.channels.iter().collect();
    channels.sort_by(|a, b| natural_cmp(&a.name, &b.name));
    channels
}

/// Tells whether the package declares this channel as its default. A package that declares none
/// thereby names a channel that has no name, as it does for opm.
pub fn is_default_channel(contents: &PackageContents, channel: &Channel) -> bool {
    channel.name == contents.default_channel().unwrap_or_default()
}

/// Returns the name of the default channel's head, if it has exactly one.
pub fn default_channel_head(contents: &PackageContents) -> Option<&str> {
    let mut channels = contents.channels.iter();
    let channel = channels.find(|channel| is_default_channel(contents, channel))?;
    Some(&channel.entries[channel.head()?].name)
}

/// Returns the index of the entry that is served as the head or, if there is no such entry, of
/// every entry that could be.
pub fn head_candidates(channel: &Channel) -> Vec<usize> {
    match channel.head() {
        Some(head) => vec![head],
        None => Graph::new(&channel.entries).heads(),
    }
}

/// Looks up the notices of a package's `olm.deprecations` documents by what they are about.
///
/// Of several notices about one thing, the first counts.
pub struct DeprecationIndex<'a> {
    by_schema_and_name: HashMap<(&'a str, &'a str), &'a Deprecation>,
}

impl<'a> DeprecationIndex<'a> {
    pub fn new(contents: &'a PackageContents) -> Self {
        let mut by_schema_and_name = HashMap::new();
        for notice in contents.deprecation_notices() {
            let name = notice.name.as_deref().unwrap_or_default();
            let key = (notice.schema.as_str(), name);
            by_schema_and_name.entry(key).or_insert(notice);
        }
        Self { by_schema_and_name }
    }

    pub fn package_message(&self) -> Option<&'a str> {
        self.message(schema::PACKAGE, "")
    }

    pub fn channel_message(&self, name: &str) -> Option<&'a str> {
        self.message(schema::CHANNEL, name)
    }

    pub fn bundle_message(&self, name: &str) -> Option<&'a str> {
        self.message(schema::BUNDLE, name)
    }

    /// Returns the notices that count, in no particular order.
    pub fn notices(&self) -> impl Iterator<Item = &'a Deprecation> {
        self.by_schema_and_name.values().copied()
    }

    fn message(&self, schema: &str, name: &str) -> Option<&'a str> {
        let notice = *self.by_schema_and_name.get(&(schema, name))?;
        Some(&notice.message)
    }
}
