//! The part of a catalog that is kept so far. It is a [`Catalog`] itself, so that the resolver can
//! be asked about it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashSet, btree_map};

use super::error::Error;
use super::requirements::RequirementSummary;
use super::trim::{BundlesByName, EntryIndex, Role, SourceChannel, TrimmedChannel, trim};
use crate::curate::order::natural_cmp;
use crate::model::version::Version;
use crate::model::{
    Api, Catalog, CatalogError, Channel, Detail, Entry, Graph, Meaning, NotFound, Package,
    PackageContents, PackageLabel, Point, Range,
};
use crate::plan::needs::EntryName;
use crate::plan::{self, PackageView};

/// Some entries of each channel of a package, by the channel's name.
pub type Matches = BTreeMap<String, BTreeSet<EntryIndex>>;

pub struct CatalogSubset<'a> {
    pub source: &'a dyn Catalog,
    /// The packages that have been loaded, by name. Nothing need be kept of one yet.
    pub packages: BTreeMap<String, PackageSubset>,
}

/// A package of the source, and what is kept of it.
pub struct PackageSubset {
    pub name: String,
    pub source_default_channel: Option<String>,
    /// The entries that OLM sees in each channel of the source, sorted by name.
    pub source_channels: BTreeMap<String, Vec<Entry>>,
    bundles: BundlesByName,
    /// The versions of `bundles`, sorted. Few packages need them.
    versions: OnceCell<Vec<Point>>,
    pub requirements: RequirementSummary,
    /// For each kept channel, the entries that were asked for or are required.
    roles: BTreeMap<String, BTreeMap<EntryIndex, Role>>,
    pub kept: BTreeMap<String, TrimmedChannel>,
    /// The default channel that the selection asks for.
    pub requested_default_channel: Option<String>,
    /// The first channel that the selection names.
    pub first_named_channel: Option<String>,
}

impl<'a> CatalogSubset<'a> {
    pub fn new(source: &'a dyn Catalog) -> Self {
        Self {
            source,
            packages: BTreeMap::new(),
        }
    }

    pub fn source_package_names(&self) -> Result<Vec<String>, plan::Error> {
        Ok(self.source.package_names()?)
    }

    /// Returns a package, and reads it from the source the first time.
    pub fn load(&mut self, name: &str) -> Result<&mut PackageSubset, Error> {
        match self.packages.entry(name.to_owned()) {
            btree_map::Entry::Occupied(loaded) => Ok(loaded.into_mut()),
            btree_map::Entry::Vacant(slot) => {
                Ok(slot.insert(PackageSubset::load(self.source, name)?))
            }
        }
    }

    /// Keeps entries by name. Those of one channel are kept together, so that it is trimmed once.
    /// Tells whether any of them is new or has a stronger role.
    pub fn keep_entries<'e>(
        &mut self,
        entries: impl IntoIterator<Item = &'e EntryName>,
    ) -> Result<bool, Error> {
        let mut by_channel: BTreeMap<(&str, &str), Vec<_>> = BTreeMap::new();
        for entry in entries {
            let package = self.load(&entry.package)?;
            let Some(id) = package.find_entry(&entry.channel, &entry.bundle) else {
                return Err(Error::NoEntry(entry.clone()));
            };
            let key = (entry.package.as_str(), entry.channel.as_str());
            by_channel.entry(key).or_default().push((id, Role::Target));
        }
        let mut has_changed = false;
        for ((package, channel), ids) in by_channel {
            has_changed |= self.load(package)?.keep(channel, ids);
        }
        Ok(has_changed)
    }

    fn kept_package(&self, name: &str) -> Option<&PackageSubset> {
        let package = self.packages.get(name);
        package.filter(|package| !package.kept.is_empty())
    }
}

impl PackageSubset {
    fn load(source: &dyn Catalog, name: &str) -> Result<Self, Error> {
        let mut contents = source
            .package(name, Detail::Properties)
            .map_err(plan::Error::from)?;
        if contents.channels.is_empty() {
            let known = source.package_names().map_err(plan::Error::from)?;
            return Err(NotFound::package(name, known.iter().map(String::as_str)).into());
        }
        let requirements = RequirementSummary::new(&contents);
        // Every package of a catalog may be held at once, so only what the graph needs stays.
        for bundle in &mut contents.bundles {
            let properties = &mut bundle.properties;
            properties.retain(|property| matches!(property.meaning, Meaning::Deprecated));
            properties.shrink_to_fit();
            bundle.image = None;
        }

        let view = PackageView::new(contents);
        let mut bundles = BundlesByName::new();
        for bundle in view.bundles {
            bundles.entry(bundle.name.clone()).or_insert(bundle);
        }
        let mut source_channels = BTreeMap::new();
        for mut channel in view.channels {
            // The view has sorted each document, but an invalid catalog may have several.
            channel.entries.sort_by(|a, b| a.name.cmp(&b.name));
            source_channels.insert(channel.name, channel.entries);
        }
        Ok(Self {
            name: view.name,
            source_default_channel: view.default_channel,
            source_channels,
            bundles,
            versions: OnceCell::new(),
            requirements,
            roles: BTreeMap::new(),
            kept: BTreeMap::new(),
            requested_default_channel: None,
            first_named_channel: None,
        })
    }

    pub fn version(&self, bundle: &str) -> Option<&Version> {
        self.bundles.get(bundle)?.version.tolerant()
    }

    /// Counts the bundles of the source.
    pub fn bundle_count(&self) -> usize {
        self.bundles.len()
    }

    /// Counts the bundles of the source whose version is in a range.
    pub fn count_within(&self, range: &Range) -> usize {
        let versions = self.versions.get_or_init(|| {
            let known = self.bundles.keys().filter_map(|name| self.version(name));
            let mut versions: Vec<Point> = known.map(Point::at).collect();
            versions.sort();
            versions
        });
        let count_below = |bound: &Point| versions.partition_point(|version| version < bound);
        let spans = range.spans().into_iter();
        spans
            .map(|(low, high)| count_below(&high) - count_below(&low))
            .sum()
    }

    /// Returns the head of what is kept of a channel, or for `None` of the default channel.
    pub fn kept_head(&self, channel: Option<&str>) -> Option<&str> {
        let channel = channel.or_else(|| self.default_channel())?;
        let entries = &self.kept.get(channel)?.entries;
        match Graph::new(entries).heads()[..] {
            [head] => Some(&entries[head].name),
            _ => None,
        }
    }

    pub fn source_channel(&self, name: &str) -> SourceChannel<'_> {
        SourceChannel::new(&self.source_channels[name], &self.bundles)
    }

    pub fn find_entry(&self, channel: &str, bundle: &str) -> Option<EntryIndex> {
        find_by_name(self.source_channels.get(channel)?, bundle).map(EntryIndex)
    }

    /// Keeps entries of a channel, and tells whether any of them is new or has a stronger role.
    pub fn keep(
        &mut self,
        channel: &str,
        entries: impl IntoIterator<Item = (EntryIndex, Role)>,
    ) -> bool {
        let mut has_changed = false;
        for (entry, role) in entries {
            let roles = self.roles.entry(channel.to_owned()).or_default();
            if roles.get(&entry).is_none_or(|&known| known < role) {
                roles.insert(entry, role);
                has_changed = true;
            }
        }
        if has_changed {
            let trimmed = trim(&self.source_channel(channel), &self.roles[channel]);
            self.kept.insert(channel.to_owned(), trimmed);
        }
        has_changed
    }

    /// Keeps a bundle that a cluster runs, if the source has it: in the preferred channel, or else
    /// in one that is kept, or else in any.
    pub fn keep_installed(&mut self, bundle: &str, preferred_channel: Option<&str>) {
        let others = self.kept.keys().chain(self.source_channels.keys());
        let found = preferred_channel
            .into_iter()
            .chain(others.map(String::as_str))
            .find_map(|channel| Some((channel.to_owned(), self.find_entry(channel, bundle)?)));
        if let Some((channel, entry)) = found {
            self.keep(&channel, [(entry, Role::Start)]);
        }
    }

    pub fn is_kept(&self, channel: &str, bundle: &str) -> bool {
        self.kept
            .get(channel)
            .is_some_and(|channel| find_by_name(&channel.entries, bundle).is_some())
    }

    /// Returns the name of each kept bundle, once for each channel that it is kept in.
    pub fn kept_bundles(&self) -> impl Iterator<Item = &str> {
        let entries = self.kept.values().flat_map(|channel| &channel.entries);
        entries.map(|entry| entry.name.as_str())
    }

    /// Chooses a default among the kept channels: the one asked for, the source's, the first that
    /// was named, or else the one with the newest release. There is none if nothing is kept.
    pub fn default_channel(&self) -> Option<&str> {
        let preferences = [
            self.requested_default_channel.as_deref(),
            self.source_default_channel.as_deref(),
            self.first_named_channel.as_deref(),
        ];
        preferences
            .into_iter()
            .flatten()
            .find(|&channel| self.kept.contains_key(channel))
            .or_else(|| self.channel_with_newest_release())
    }

    fn channel_with_newest_release(&self) -> Option<&str> {
        let newest = |channel: &str| {
            let entries = self.kept[channel].entries.iter();
            entries.map(|entry| self.version(&entry.name)).max()
        };
        let channels = self.kept.keys().map(String::as_str);
        channels.max_by(|a, b| newest(a).cmp(&newest(b)).then_with(|| natural_cmp(a, b)))
    }

    /// Cuts the source's documents of the package down to what is kept.
    fn restrict(&self, contents: &mut PackageContents) {
        let kept_bundles: HashSet<&str> = self.kept_bundles().collect();
        contents
            .bundles
            .retain(|bundle| kept_bundles.contains(bundle.name.as_str()));
        contents.declarations = vec![Package {
            name: self.name.clone(),
            default_channel: self.default_channel().map(str::to_owned),
            ..Package::default()
        }];
        contents.channels.clear();
        for (name, channel) in &self.kept {
            contents.channels.push(Channel {
                package: self.name.clone(),
                name: name.clone(),
                entries: channel.entries.clone(),
                ..Channel::default()
            });
        }
    }
}

/// Finds the first entry of a name, among entries that are sorted by name.
fn find_by_name(entries: &[Entry], bundle: &str) -> Option<usize> {
    let index = entries.partition_point(|entry| entry.name.as_str() < bundle);
    (entries.get(index)?.name == bundle).then_some(index)
}

impl Catalog for CatalogSubset<'_> {
    fn package_names(&self) -> Result<Vec<String>, CatalogError> {
        let mut names: Vec<String> = self.packages.keys().cloned().collect();
        names.retain(|name| self.kept_package(name).is_some());
        Ok(names)
    }

    fn package(&self, name: &str, detail: Detail) -> Result<PackageContents, CatalogError> {
        let Some(package) = self.kept_package(name) else {
            return Ok(PackageContents {
                name: name.to_owned(),
                ..PackageContents::default()
            });
        };
        let mut contents = self.source.package(name, detail)?;
        package.restrict(&mut contents);
        Ok(contents)
    }

    fn providers(&self, api: &Api) -> Result<Vec<String>, CatalogError> {
        let mut providers = self.source.providers(api)?;
        providers.retain(|package| self.kept_package(package).is_some());
        Ok(providers)
    }

    fn labels(&self) -> Result<Vec<PackageLabel>, CatalogError> {
        let mut labels = self.source.labels()?;
        labels.retain(|label| self.kept_package(&label.package).is_some());
        Ok(labels)
    }

    fn manifests(&self, package: &str, bundle: &str) -> Result<Vec<String>, CatalogError> {
        self.source.manifests(package, bundle)
    }

    fn csv(&self, package: &str, bundle: &str) -> Result<Option<String>, CatalogError> {
        self.source.csv(package, bundle)
    }
}
