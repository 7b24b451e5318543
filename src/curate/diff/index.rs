//! One catalog's side of a package, indexed for comparing.

use std::collections::HashMap;

use crate::curate::images::related_image_names;
use crate::curate::order::{BundleIndex, natural_cmp};
use crate::curate::package::sorted_channels;
use crate::model::{Bundle, Channel, Entry, PackageContents, Property};

pub struct PackageIndex<'a> {
    pub contents: &'a PackageContents,
    pub bundles: BundleIndex<'a>,
    /// The channels in natural order. Of several with one name, the first stands for all.
    pub channels: Vec<&'a Channel>,
    /// An invalid catalog can have several bundles of one name, and a change to any of them shows.
    all_bundles_by_name: HashMap<&'a str, Vec<&'a Bundle>>,
}

impl<'a> PackageIndex<'a> {
    pub fn new(contents: &'a PackageContents) -> Self {
        let mut channels = sorted_channels(contents);
        channels.dedup_by_key(|channel| &channel.name);
        let mut all_bundles_by_name: HashMap<&str, Vec<&Bundle>> = HashMap::new();
        for bundle in &contents.bundles {
            all_bundles_by_name
                .entry(&bundle.name)
                .or_default()
                .push(bundle);
        }
        Self {
            contents,
            bundles: BundleIndex::new(&contents.bundles),
            channels,
            all_bundles_by_name,
        }
    }

    pub fn channel(&self, name: &str) -> Option<&'a Channel> {
        let found = self
            .channels
            .binary_search_by(|channel| natural_cmp(&channel.name, name));
        found.ok().map(|index| self.channels[index])
    }

    pub fn channel_names(&self) -> Vec<&'a str> {
        let channels = self.channels.iter();
        channels.map(|channel| channel.name.as_str()).collect()
    }

    pub fn entries_oldest_first(&self, channel: &'a Channel) -> Vec<&'a Entry> {
        let mut entries: Vec<&Entry> = channel.entries.iter().collect();
        entries.sort_by(|a, b| self.bundles.compare(&a.name, &b.name));
        entries
    }

    pub fn properties(&self, bundle: &Bundle) -> Vec<&'a Property> {
        self.namesakes(bundle)
            .flat_map(|bundle| &bundle.properties)
            .map(AsRef::as_ref)
            .collect()
    }

    /// Returns a bundle's related images, less its own image. That is often among them, and one
    /// change should be reported once.
    pub fn related_images(&self, bundle: &Bundle) -> Vec<&'a str> {
        self.namesakes(bundle)
            .flat_map(related_image_names)
            .filter(|&image| bundle.image.as_deref() != Some(image))
            .collect()
    }

    /// Returns the bundle, and any other that has its name.
    fn namesakes(&self, bundle: &Bundle) -> impl Iterator<Item = &'a Bundle> {
        let bundles = &self.all_bundles_by_name[bundle.name.as_str()];
        bundles.iter().copied()
    }
}
