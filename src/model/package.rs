//! A package, and the documents that name it.

use std::collections::{BTreeSet, HashMap};

use super::bundle::Bundle;
use super::channel::Channel;
use super::not_found::NotFound;
use super::origin::Origin;

/// An `olm.package` document, less its icon.
#[derive(Clone, Debug, Default)]
pub struct Package {
    pub origin: Origin,
    pub name: String,
    pub default_channel: Option<String>,
    pub description: String,
    pub has_icon: bool,
}

/// The icon of a package.
#[derive(Clone, Debug, Default)]
pub struct Icon {
    /// The image in padded base64, in the standard alphabet, on one line.
    pub base64: String,
    pub media_type: String,
}

/// An `olm.deprecations` document.
#[derive(Clone, Debug, Default)]
pub struct Deprecations {
    pub origin: Origin,
    pub entries: Vec<Deprecation>,
}

/// A notice that warns the users of a package, a channel or a bundle.
#[derive(Clone, Debug, Default)]
pub struct Deprecation {
    /// The schema of what is deprecated.
    pub schema: String,
    /// The name of the channel or bundle. A notice for the whole package has none.
    pub name: Option<String>,
    pub message: String,
}

impl Deprecation {
    /// Identifies the package, channel or bundle that the notice is about.
    pub fn subject(&self) -> (&str, Option<&str>) {
        (&self.schema, self.name.as_deref())
    }
}

/// The documents that name one package, each list in catalog order. They need not be valid.
#[derive(Clone, Debug, Default)]
pub struct PackageContents {
    pub name: String,
    /// The `olm.package` documents, of which a valid catalog has exactly one.
    pub declarations: Vec<Package>,
    pub channels: Vec<Channel>,
    pub bundles: Vec<Bundle>,
    pub deprecations: Vec<Deprecations>,
}

impl PackageContents {
    /// Tells whether the catalog declares the package, or has a channel or a bundle of it.
    pub fn exists(&self) -> bool {
        !(self.declarations.is_empty() && self.channels.is_empty() && self.bundles.is_empty())
    }

    /// Returns the default channel that the package declares. No such channel need exist.
    pub fn default_channel(&self) -> Option<&str> {
        self.declarations.first()?.default_channel.as_deref()
    }

    /// Returns the channels' names as OLM prefers them: the default first, then the rest by name.
    pub fn channel_names(&self) -> Vec<&str> {
        let distinct: BTreeSet<&str> = self.channels.iter().map(|c| c.name.as_str()).collect();
        let mut names = Vec::from_iter(distinct);
        names.sort_by_key(|&name| Some(name) != self.default_channel());
        names
    }

    /// Returns the first channel of this name.
    pub fn channel(&self, name: &str) -> Option<&Channel> {
        self.channels.iter().find(|channel| channel.name == name)
    }

    /// Returns the channel that a user names, or an error that lists the others.
    pub fn require_channel(&self, name: &str) -> Result<&Channel, NotFound> {
        let not_found = || NotFound::channel(&self.name, name, self.channel_names());
        self.channel(name).ok_or_else(not_found)
    }

    /// Returns the first bundle of this name.
    pub fn bundle(&self, name: &str) -> Option<&Bundle> {
        self.bundles.iter().find(|bundle| bundle.name == name)
    }

    /// Indexes the bundles by name. Of several with one name, the first is the one that is served.
    pub fn bundles_by_name(&self) -> HashMap<&str, &Bundle> {
        let last_to_first = self.bundles.iter().rev();
        last_to_first
            .map(|bundle| (bundle.name.as_str(), bundle))
            .collect()
    }

    /// Indexes the channels by name. Of several with one name, it has the first.
    pub fn channels_by_name(&self) -> HashMap<&str, &Channel> {
        let last_to_first = self.channels.iter().rev();
        last_to_first
            .map(|channel| (channel.name.as_str(), channel))
            .collect()
    }

    /// Returns the notices of all its `olm.deprecations` documents.
    pub fn deprecation_notices(&self) -> impl Iterator<Item = &Deprecation> {
        self.deprecations.iter().flat_map(|list| &list.entries)
    }
}
