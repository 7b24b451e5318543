//! Lists the packages of a catalog, or all that one package holds. Any graph can be listed, valid
//! or not.

use std::collections::{HashMap, HashSet};

use super::display::DisplayMetadata;
use super::error::Error;
use super::order::BundleIndex;
use super::package::{
    DeprecationIndex, default_channel_head, head_candidates, is_default_channel, load_existing,
    sorted_channels,
};
use super::views::{
    BundleListingView, ChannelListingView, EntryListingView, PackageHeaderView, PackageListingView,
    PackageSummaryView,
};
use crate::model::names::non_empty;
use crate::model::{Catalog, CatalogError, Channel, Detail, Graph, NotFound, PackageContents};

/// Summarises every package, in the order of their names.
pub fn list_packages(catalog: &dyn Catalog) -> Result<Vec<PackageSummaryView>, CatalogError> {
    let mut summaries = Vec::new();
    for name in catalog.package_names()? {
        let contents = catalog.package(&name, Detail::Basic)?;
        let metadata = DisplayMetadata::load(catalog, &contents)?;
        summaries.push(summarize(&contents, &metadata));
    }
    Ok(summaries)
}

/// Lists one package in full, or only one of its channels and the bundles in that.
pub fn list_package(
    catalog: &dyn Catalog,
    package: &str,
    channel: Option<&str>,
) -> Result<PackageListingView, Error> {
    let contents = load_existing(catalog, package, Detail::Basic)?;
    let metadata = DisplayMetadata::load(catalog, &contents)?;
    let builder = ViewBuilder::new(&contents);
    let channels = sorted_channels(&contents);
    let mut listing = PackageListingView {
        header: builder.header(&metadata),
        description: metadata.description,
        channels: channels
            .iter()
            .map(|channel| builder.channel(channel))
            .collect(),
        bundles: builder.bundles(&channels),
    };
    if let Some(channel) = channel {
        retain_channel(&mut listing, channel)?;
    }
    Ok(listing)
}

pub(super) fn summarize(
    contents: &PackageContents,
    metadata: &DisplayMetadata,
) -> PackageSummaryView {
    let channels = sorted_channels(contents);
    PackageSummaryView {
        header: ViewBuilder::new(contents).header(metadata),
        channels: channels
            .iter()
            .map(|channel| channel.name.clone())
            .collect(),
        bundles: contents.bundles.len(),
    }
}

fn retain_channel(listing: &mut PackageListingView, wanted: &str) -> Result<(), NotFound> {
    let names = listing.channels.iter().map(|channel| channel.name.as_str());
    if !names.clone().any(|name| name == wanted) {
        return Err(NotFound::channel(&listing.header.name, wanted, names));
    }
    listing.channels.retain(|channel| channel.name == wanted);
    listing
        .bundles
        .retain(|bundle| bundle.channels.iter().any(|name| name == wanted));
    Ok(())
}

/// Makes the views of one package's parts.
struct ViewBuilder<'a> {
    contents: &'a PackageContents,
    bundles: BundleIndex<'a>,
    deprecations: DeprecationIndex<'a>,
}

impl<'a> ViewBuilder<'a> {
    fn new(contents: &'a PackageContents) -> Self {
        Self {
            contents,
            bundles: BundleIndex::new(&contents.bundles),
            deprecations: DeprecationIndex::new(contents),
        }
    }

    fn header(&self, metadata: &DisplayMetadata) -> PackageHeaderView {
        let contents = self.contents;
        let head = default_channel_head(contents);
        PackageHeaderView {
            name: contents.name.clone(),
            display_name: metadata.display_name.clone(),
            summary: metadata.summary.clone(),
            provider: metadata.provider.clone(),
            keywords: metadata.keywords.clone(),
            has_icon: contents.declarations.iter().any(|package| package.has_icon),
            default_channel: contents.default_channel().unwrap_or_default().to_owned(),
            head: head.map(str::to_owned),
            version: head.and_then(|head| self.bundles.display_version(head)),
            deprecation: self.deprecations.package_message().map(str::to_owned),
        }
    }

    fn channel(&self, channel: &Channel) -> ChannelListingView {
        let entries = self.entries(channel);
        let heads = entries.iter().filter(|entry| entry.is_head);
        let deprecation = self.deprecations.channel_message(&channel.name);
        ChannelListingView {
            name: channel.name.clone(),
            is_default: is_default_channel(self.contents, channel),
            heads: heads.map(|entry| entry.bundle.clone()).collect(),
            deprecation: deprecation.map(str::to_owned),
            entries,
        }
    }

    fn entries(&self, channel: &Channel) -> Vec<EntryListingView> {
        let heads: HashSet<usize> = head_candidates(channel).into_iter().collect();
        let mut views = Vec::with_capacity(channel.entries.len());
        for (index, entry) in channel.entries.iter().enumerate() {
            views.push(EntryListingView {
                bundle: entry.name.clone(),
                version: self.bundles.display_version(&entry.name),
                is_head: heads.contains(&index),
                replaces: entry.replaces.clone(),
                skips: entry.skips.clone(),
                skip_range: entry.skip_range.clone(),
                deprecation: self.bundle_deprecation(&entry.name),
            });
        }
        views.sort_by(|a, b| self.bundles.compare(&a.bundle, &b.bundle));
        views
    }

    /// Lists the bundles, each with those of `channels` that hold it.
    fn bundles(&self, channels: &[&Channel]) -> Vec<BundleListingView> {
        let mut channels_by_bundle: HashMap<&str, Vec<String>> = HashMap::new();
        for channel in channels {
            for index in Graph::new(&channel.entries).members() {
                let bundle = &channel.entries[index].name;
                let names = channels_by_bundle.entry(bundle).or_default();
                names.push(channel.name.clone());
            }
        }

        let mut views = Vec::with_capacity(self.contents.bundles.len());
        for bundle in &self.contents.bundles {
            let channels = channels_by_bundle.get(bundle.name.as_str());
            views.push(BundleListingView {
                name: bundle.name.clone(),
                version: non_empty(bundle.full_version()),
                image: bundle.image.clone().unwrap_or_default(),
                channels: channels.cloned().unwrap_or_default(),
                deprecation: self.bundle_deprecation(&bundle.name),
            });
        }
        views.sort_by(|a, b| self.bundles.compare(&a.name, &b.name));
        views
    }

    fn bundle_deprecation(&self, name: &str) -> Option<String> {
        self.deprecations.bundle_message(name).map(str::to_owned)
    }
}
