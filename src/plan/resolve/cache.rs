//! The packages that a resolution has reached. Each is loaded once, and kept for the later rounds.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;
use std::sync::Arc;

use super::catalogs::{CatalogId, VisibleCatalogs};
use super::channel::{ChannelEntry, ChannelId, IndexedChannel};
use super::error::{Result, RoundError};
use super::installed::package_property;
use super::matcher::Matcher;
use crate::model::{Bundle, Detail, Property, Requirement, property_type};
use crate::plan::budget::Budget;
use crate::plan::package::PackageView;

/// Reads the visible catalogs on demand, and remembers what it has read.
pub struct CatalogCache<'a> {
    pub catalogs: &'a VisibleCatalogs<'a>,
    pub budget: &'a Budget,
    pub matcher: Matcher,
    loaded: &'a mut LoadedPackages,
}

/// What has been read of some catalogs. Requests with the same sources can share it.
#[derive(Default)]
pub struct LoadedPackages {
    /// The namespace and the name of the catalog that each [`CatalogId`] stands for.
    catalogs: Vec<(String, String)>,
    packages: HashMap<CatalogId, HashMap<String, CachedPackage>>,
    /// The answers of [`CatalogCache::providers`], by the property that states the requirement.
    providers: HashMap<(CatalogId, Arc<Property>), Rc<Providers>>,
    packages_by_label: HashMap<CatalogId, HashMap<String, BTreeSet<String>>>,
    channel_count: usize,
}

struct CachedPackage {
    view: Rc<PackageView>,
    /// The channels that have entries, the default one first.
    channels: Vec<Rc<IndexedChannel>>,
}

/// The entries of one catalog that meet a requirement.
#[derive(Default)]
pub struct Providers {
    /// The entries that OLM may choose, in its order of preference.
    pub entries: Vec<ChannelEntry>,
    /// The bundles that meet it, in a channel whose order leaves them out.
    pub skipped: BTreeSet<String>,
}

impl LoadedPackages {
    /// Drops a package that has changed in some catalog, and the indexes that may name it.
    pub fn forget(&mut self, package: &str) {
        for packages in self.packages.values_mut() {
            packages.remove(package);
        }
        self.providers = HashMap::new();
        self.packages_by_label.clear();
    }

    /// Frees the packages that are not wanted, and the indexes that may hold them.
    pub fn retain(&mut self, is_wanted: impl Fn(&PackageView) -> bool) {
        for packages in self.packages.values_mut() {
            packages.retain(|_, package| is_wanted(&package.view));
        }
        self.providers = HashMap::new();
    }
}

impl<'a> CatalogCache<'a> {
    pub fn new(
        catalogs: &'a VisibleCatalogs<'a>,
        budget: &'a Budget,
        loaded: &'a mut LoadedPackages,
    ) -> Self {
        let identity = |id: CatalogId| (catalogs[id].namespace.clone(), catalogs[id].name.clone());
        let identities: Vec<_> = catalogs.ids().map(identity).collect();
        if loaded.catalogs != identities {
            *loaded = LoadedPackages {
                catalogs: identities,
                ..LoadedPackages::default()
            };
        }
        Self {
            catalogs,
            budget,
            matcher: Matcher::new(budget),
            loaded,
        }
    }

    /// Returns a package. It has no channels if the catalog does not have it.
    pub fn package(&mut self, catalog: CatalogId, name: &str) -> Result<Rc<PackageView>> {
        Ok(Rc::clone(&self.load(catalog, name)?.view))
    }

    /// Returns a package's channels that have entries: the default one, then the rest by name.
    pub fn channels(
        &mut self,
        catalog: CatalogId,
        package: &str,
    ) -> Result<Vec<Rc<IndexedChannel>>> {
        Ok(self.load(catalog, package)?.channels.clone())
    }

    /// Returns one channel of a package, if it has entries.
    pub fn channel(
        &mut self,
        catalog: CatalogId,
        package: &str,
        name: &str,
    ) -> Result<Option<Rc<IndexedChannel>>> {
        let channels = &self.load(catalog, package)?.channels;
        let Some((first, by_name)) = channels.split_first() else {
            return Ok(None);
        };
        if first.name() == name {
            return Ok(Some(Rc::clone(first)));
        }
        let index = by_name.binary_search_by(|channel| channel.name().cmp(name));
        Ok(index.ok().map(|index| Rc::clone(&by_name[index])))
    }

    fn load(&mut self, catalog: CatalogId, name: &str) -> Result<&CachedPackage> {
        let packages = self.loaded.packages.entry(catalog).or_default();
        let slot = match packages.entry(name.to_owned()) {
            Entry::Occupied(known) => return Ok(known.into_mut()),
            Entry::Vacant(slot) => slot,
        };
        self.budget.check()?;
        let mut contents = self.catalogs[catalog]
            .content
            .package(name, Detail::Properties)?;
        for bundle in &mut contents.bundles {
            add_implied_properties(bundle);
        }
        let view = Rc::new(PackageView::new(contents));
        let mut channels = Vec::new();
        for (index, channel) in view.channels.iter().enumerate() {
            if !channel.entries.is_empty() {
                let id = ChannelId(self.loaded.channel_count);
                self.loaded.channel_count += 1;
                channels.push(Rc::new(IndexedChannel::new(id, catalog, &view, index)));
            }
        }
        Ok(slot.insert(CachedPackage { view, channels }))
    }

    /// Returns the entries of a catalog that meet `requirement`, which is what `property` states.
    pub fn providers(
        &mut self,
        catalog: CatalogId,
        property: &Arc<Property>,
        requirement: &Requirement,
    ) -> Result<Rc<Providers>, RoundError> {
        let key = (catalog, Arc::clone(property));
        if let Some(known) = self.loaded.providers.get(&key) {
            return Ok(Rc::clone(known));
        }
        let providers = Rc::new(self.find_providers(catalog, requirement)?);
        self.loaded.providers.insert(key, Rc::clone(&providers));
        Ok(providers)
    }

    /// OLM prefers the default channels of all packages to any other channel.
    fn find_providers(
        &mut self,
        catalog: CatalogId,
        requirement: &Requirement,
    ) -> Result<Providers, RoundError> {
        let mut providers = Providers::default();
        let mut in_other_channels = Vec::new();
        for package in self.packages_to_test(catalog, requirement)? {
            let channels = self.channels(catalog, &package)?;
            // A bundle is tested once, however many channels have it.
            let mut outcomes: HashMap<&str, bool> = HashMap::new();
            for channel in &channels {
                let mut by_position = BTreeMap::new();
                for index in channel.entries_to_test(requirement) {
                    let bundle = channel.bundle(index);
                    let is_match = match outcomes.entry(&bundle.name) {
                        Entry::Occupied(known) => *known.get(),
                        Entry::Vacant(slot) => {
                            self.budget.check()?;
                            *slot.insert(self.matcher.matches(requirement, bundle)?)
                        }
                    };
                    if !is_match {
                        continue;
                    }
                    if let Some(position) = channel.position(index)? {
                        by_position.insert(position, ChannelEntry::new(channel, index));
                    } else {
                        providers.skipped.insert(bundle.name.clone());
                    }
                }
                if channel.is_default() {
                    providers.entries.extend(by_position.into_values());
                } else {
                    in_other_channels.extend(by_position.into_values());
                }
            }
        }
        providers.entries.append(&mut in_other_channels);
        Ok(providers)
    }

    /// Returns, by name, the packages that are worth testing against a requirement.
    fn packages_to_test(
        &mut self,
        catalog: CatalogId,
        requirement: &Requirement,
    ) -> Result<Vec<String>> {
        match self.narrow_packages(catalog, requirement)? {
            Some(packages) => Ok(packages.into_iter().collect()),
            None => Ok(self.catalogs[catalog].content.package_names()?),
        }
    }

    /// Returns the packages outside which no bundle meets the requirement, or `None` if the
    /// catalog's indexes rule none out.
    fn narrow_packages(
        &mut self,
        catalog: CatalogId,
        requirement: &Requirement,
    ) -> Result<Option<BTreeSet<String>>> {
        self.budget.check()?;
        match requirement {
            Requirement::Api(api) => {
                let packages = self.catalogs[catalog].content.providers(api)?;
                Ok(Some(packages.into_iter().collect()))
            }
            Requirement::Package { name, .. } => Ok(Some(BTreeSet::from([name.clone()]))),
            Requirement::Label(label) => Ok(Some(self.packages_with_label(catalog, label)?)),
            Requirement::All(parts) => {
                let mut intersection: Option<BTreeSet<String>> = None;
                for part in parts {
                    if let Some(mut packages) = self.narrow_packages(catalog, part)? {
                        if let Some(earlier) = &intersection {
                            packages.retain(|package| earlier.contains(package));
                        }
                        intersection = Some(packages);
                    }
                }
                Ok(intersection)
            }
            Requirement::Any(parts) => {
                let mut union = BTreeSet::new();
                for part in parts {
                    match self.narrow_packages(catalog, part)? {
                        Some(packages) => union.extend(packages),
                        None => return Ok(None),
                    }
                }
                Ok(Some(union))
            }
            Requirement::Not(_) | Requirement::Cel { .. } => Ok(None),
        }
    }

    fn packages_with_label(&mut self, catalog: CatalogId, label: &str) -> Result<BTreeSet<String>> {
        let by_label = match self.loaded.packages_by_label.entry(catalog) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => {
                let mut by_label: HashMap<String, BTreeSet<String>> = HashMap::new();
                for found in self.catalogs[catalog].content.labels()? {
                    by_label
                        .entry(found.label)
                        .or_default()
                        .insert(found.package);
                }
                slot.insert(by_label)
            }
        };
        Ok(by_label.get(label).cloned().unwrap_or_default())
    }
}

/// OLM appends the registry's `dependencies`, which repeat two types of requirement, and then an
/// `olm.package` if there is none. A CEL rule can see both.
fn add_implied_properties(bundle: &mut Bundle) {
    const REPEATED: [&str; 2] = [property_type::GVK_REQUIRED, property_type::PACKAGE_REQUIRED];
    let properties = &mut bundle.properties;
    let dependencies: Vec<Arc<Property>> = properties
        .iter()
        .filter(|property| REPEATED.contains(&property.kind.as_str()))
        .cloned()
        .collect();
    properties.extend(dependencies);
    if !properties
        .iter()
        .any(|property| property.kind == property_type::PACKAGE)
    {
        properties.push(package_property(&bundle.package, bundle.version.as_str()));
    }
}
