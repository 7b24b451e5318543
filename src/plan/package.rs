//! A package as OLM sees it through the registry's API, which is less than its documents say.

use std::collections::HashMap;
use std::sync::Arc;

use super::error::{Error, Result};
use crate::model::{Bundle, Catalog, Detail, Entry, NotFound, PackageContents, schema};

/// The channels and bundles of one package, arranged for planning.
#[derive(Clone, Debug, Default)]
pub struct PackageView {
    pub name: String,
    pub default_channel: Option<String>,
    /// The default channel first, then the rest by name. OLM knows no package that has none.
    pub channels: Vec<ChannelView>,
    /// Every bundle, by name. Of several with one name, the first is the one that is served.
    pub bundles: Vec<Arc<Bundle>>,
    /// The same bundles, in the order of their documents.
    pub bundles_in_catalog_order: Vec<Arc<Bundle>>,
    notices: Notices,
}

/// The messages of a package's `olm.deprecations`, by what they are about.
#[derive(Clone, Debug, Default)]
struct Notices {
    package: Option<String>,
    by_channel: HashMap<String, String>,
    by_bundle: HashMap<String, String>,
}

impl Notices {
    fn new(contents: &PackageContents) -> Self {
        let mut notices = Self::default();
        for notice in contents.deprecation_notices() {
            let message = notice.message.clone();
            match (notice.schema.as_str(), notice.name.clone()) {
                (schema::PACKAGE, _) => notices.package = Some(message),
                (schema::CHANNEL, Some(name)) => {
                    notices.by_channel.insert(name, message);
                }
                (schema::BUNDLE, Some(name)) => {
                    notices.by_bundle.insert(name, message);
                }
                _ => {}
            }
        }
        notices
    }
}

/// The entries of a channel that OLM sees: those that have a bundle.
#[derive(Clone, Debug, Default)]
pub struct ChannelView {
    pub name: String,
    /// The entries by name, as ListBundles sends them.
    pub entries: Vec<Entry>,
    /// The bundle of each entry, at the same index.
    pub bundles: Vec<Arc<Bundle>>,
}

impl PackageView {
    /// Loads a package. It has no channels if the catalog does not have it.
    pub fn load(catalog: &dyn Catalog, name: &str, detail: Detail) -> Result<Self> {
        Ok(Self::new(catalog.package(name, detail)?))
    }

    /// Loads a package that the user named, and suggests other names if there is no such package.
    pub fn load_existing(catalog: &dyn Catalog, name: &str, detail: Detail) -> Result<Self> {
        let package = Self::load(catalog, name, detail)?;
        if package.channels.is_empty() {
            let known = catalog.package_names()?;
            let not_found = NotFound::package(name, known.iter().map(String::as_str));
            return Err(Error::UnknownName(not_found));
        }
        Ok(package)
    }

    pub fn new(contents: PackageContents) -> Self {
        let default_channel = contents.default_channel().map(str::to_owned);
        let notices = Notices::new(&contents);
        let mut channels: Vec<ChannelView> = Vec::new();
        let mut channel_indexes = HashMap::new();
        for name in contents.channel_names() {
            channel_indexes.insert(name.to_owned(), channels.len());
            channels.push(ChannelView {
                name: name.to_owned(),
                ..ChannelView::default()
            });
        }

        let mut bundles: Vec<Arc<Bundle>> = contents.bundles.into_iter().map(Arc::new).collect();
        let bundles_in_catalog_order = bundles.clone();
        bundles.sort_by(|a, b| a.name.cmp(&b.name));
        // An invalid catalog may have several documents for one channel. They are all served.
        for mut document in contents.channels {
            let channel = &mut channels[channel_indexes[&document.name]];
            document.entries.sort_by(|a, b| a.name.cmp(&b.name));
            for entry in document.entries {
                if let Some(bundle) = find_bundle(&bundles, &entry.name) {
                    channel.bundles.push(Arc::clone(bundle));
                    channel.entries.push(entry);
                }
            }
        }
        Self {
            name: contents.name,
            default_channel,
            channels,
            bundles,
            bundles_in_catalog_order,
            notices,
        }
    }

    pub fn bundle(&self, name: &str) -> Option<&Arc<Bundle>> {
        find_bundle(&self.bundles, name)
    }

    pub fn channel_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.channels.iter().map(|channel| channel.name.as_str())
    }

    /// Finds a channel that the user named, or the default one for no name.
    pub fn channel(&self, name: Option<&str>) -> Result<&ChannelView> {
        let name = name.or(self.default_channel.as_deref()).unwrap_or_default();
        let found = self.channels.iter().find(|channel| channel.name == name);
        found.ok_or_else(|| {
            Error::UnknownName(NotFound::channel(&self.name, name, self.channel_names()))
        })
    }

    pub fn is_default(&self, channel: &ChannelView) -> bool {
        self.default_channel.as_ref() == Some(&channel.name)
    }

    /// Tells whether an `olm.deprecations` document names the bundle.
    pub fn has_deprecation_notice(&self, bundle: &str) -> bool {
        self.bundle_notice(bundle).is_some()
    }

    /// Returns the message with which the whole package is deprecated.
    pub fn package_notice(&self) -> Option<&str> {
        self.notices.package.as_deref()
    }

    /// Returns the message with which a channel is deprecated.
    pub fn channel_notice(&self, channel: &str) -> Option<&str> {
        self.notices.by_channel.get(channel).map(String::as_str)
    }

    /// Returns the message with which a bundle is deprecated.
    pub fn bundle_notice(&self, bundle: &str) -> Option<&str> {
        self.notices.by_bundle.get(bundle).map(String::as_str)
    }
}

fn find_bundle<'a>(sorted: &'a [Arc<Bundle>], name: &str) -> Option<&'a Arc<Bundle>> {
    let first = sorted.partition_point(|bundle| bundle.name.as_str() < name);
    sorted.get(first).filter(|bundle| bundle.name == name)
}
