//! The part of a catalog that is kept so far. It is a catalog itself, so the resolver can be asked about it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::trim::{Role, Trimmed, Whole};
use crate::curate::Unknown;
use crate::curate::order::naturally;
use crate::model::version::Version;
use crate::model::{
    self, Api, CatalogError, Channel, Detail, Entry, PackageContents, PackageLabel, property_type,
};
use crate::plan::{Catalog, Error, Outline, REQUIREMENTS, tolerant};

pub struct Narrowed<'a> {
    pub source: &'a dyn Catalog,
    pub packages: BTreeMap<String, Package>,
}

/// A package of the source, and what is kept of it.
pub struct Package {
    pub outline: Outline,
    pub channels: BTreeMap<String, Vec<Entry>>,
    pub written_versions: HashMap<String, String>,
    pub versions: HashMap<String, Version>,
    barred: HashSet<String>,
    /// The bundles that have requirements, each with a hash of its properties but the one that holds its version.
    pub demanding: HashMap<String, u64>,
    /// The values of the requirements that can tell one version from another, with whether each is a constraint.
    version_tests: BTreeSet<(bool, String)>,
    /// For each kept channel, the entries that were asked for or are required.
    pub roles: BTreeMap<String, BTreeMap<usize, Role>>,
    pub kept: BTreeMap<String, Trimmed>,
    /// The default channel that was asked for.
    pub named_default: Option<String>,
    /// The first channel that was asked for by name.
    pub first_named: Option<String>,
}

impl Narrowed<'_> {
    /// Reads a package from the source, the first time that it is wanted.
    pub fn open(&mut self, name: &str) -> Result<&mut Package, super::Error> {
        if !self.packages.contains_key(name) {
            let Some(outline) = self.source.outline(name)? else {
                return Err(Unknown::package(
                    name,
                    self.source
                        .package_names()
                        .map_err(Error::from)?
                        .iter()
                        .map(String::as_str),
                )
                .into());
            };
            self.packages
                .insert(name.to_owned(), Package::read(self.source, name, outline)?);
        }
        Ok(self
            .packages
            .get_mut(name)
            .expect("it has just been inserted"))
    }

    fn holds(&self, package: &str) -> bool {
        self.packages
            .get(package)
            .is_some_and(|package| !package.kept.is_empty())
    }
}

impl Package {
    fn read(source: &dyn Catalog, name: &str, outline: Outline) -> Result<Self, Error> {
        let listed =
            |channel: &String| Ok((channel.clone(), source.listed(name, channel)?.entries));
        let written_versions: HashMap<String, String> = source
            .releases(name)?
            .into_iter()
            .rev()
            .map(|release| (release.bundle, release.version))
            .collect();
        let (mut barred, mut version_tests) = (HashSet::new(), BTreeSet::new());
        let mut hashes: HashMap<String, (bool, DefaultHasher)> = HashMap::new();
        source.properties(name, None, &mut |bundle, kind, value| {
            match kind {
                property_type::PACKAGE => return,
                property_type::DEPRECATED => barred.extend([bundle.to_owned()]),
                property_type::CONSTRAINT => version_tests.extend([(true, String::new())]),
                property_type::PACKAGE_REQUIRED => {
                    version_tests.extend([(false, value.to_owned())])
                }
                _ => {}
            }
            let (is_demanding, hasher) = hashes.entry(bundle.to_owned()).or_default();
            *is_demanding |= REQUIREMENTS.contains(&kind);
            (kind, value).hash(hasher);
        })?;
        let demanding = hashes
            .into_iter()
            .filter(|(_, (is_demanding, _))| *is_demanding);
        Ok(Self {
            channels: outline
                .channels
                .iter()
                .map(listed)
                .collect::<Result<_, Error>>()?,
            outline,
            versions: written_versions
                .iter()
                .filter_map(|(name, text)| Some((name.clone(), tolerant(text)?)))
                .collect(),
            written_versions,
            barred,
            demanding: demanding
                .map(|(bundle, (_, hasher))| (bundle, hasher.finish()))
                .collect(),
            version_tests,
            roles: BTreeMap::new(),
            kept: BTreeMap::new(),
            named_default: None,
            first_named: None,
        })
    }

    /// Whether any of its bundles may care which version of that package is installed.
    pub fn may_test_version_of(&self, package: &str) -> bool {
        let quoted = format!("\"{package}\"");
        self.version_tests
            .iter()
            .any(|(is_constraint, value)| *is_constraint || value.contains(&quoted))
    }

    pub fn whole(&self, channel: &str) -> Whole<'_> {
        Whole::new(&self.channels[channel], &self.versions, &self.barred)
    }

    /// Keeps more of a channel, and says whether that was any more.
    pub fn keep(
        &mut self,
        channel: &str,
        entries: impl IntoIterator<Item = (usize, Role)>,
    ) -> bool {
        let mut has_grown = false;
        for (index, role) in entries {
            let roles = self.roles.entry(channel.to_owned()).or_default();
            if roles.get(&index).is_none_or(|&known| known < role) {
                roles.insert(index, role);
                has_grown = true;
            }
        }
        if has_grown {
            let trimmed = self.whole(channel).trim(&self.roles[channel]);
            self.kept.insert(channel.to_owned(), trimmed);
        }
        has_grown
    }

    pub fn index_of(&self, channel: &str, bundle: &str) -> Option<usize> {
        self.channels
            .get(channel)?
            .iter()
            .position(|entry| entry.name == bundle)
    }

    pub fn bundles(&self) -> BTreeSet<&str> {
        self.kept
            .values()
            .flat_map(|channel| &channel.entries)
            .map(|entry| entry.name.as_str())
            .collect()
    }

    /// The one asked for, or the source's, or the first that was named, or else the one with the newest release.
    pub fn default_channel(&self) -> &str {
        let preferred = [
            self.named_default.as_ref(),
            Some(&self.outline.default_channel),
            self.first_named.as_ref(),
        ];
        let newest = |channel: &String| {
            self.kept[channel]
                .entries
                .iter()
                .map(|entry| self.versions.get(&entry.name))
                .max()
        };
        let with_newest = || {
            self.kept
                .keys()
                .max_by(|a, b| newest(a).cmp(&newest(b)).then_with(|| naturally(a, b)))
        };
        let chosen = preferred
            .into_iter()
            .flatten()
            .find(|channel| self.kept.contains_key(*channel));
        chosen.or_else(with_newest).map_or("", String::as_str)
    }
}

impl Catalog for Narrowed<'_> {
    fn package_names(&self) -> Result<Vec<String>, CatalogError> {
        Ok(self
            .packages
            .keys()
            .filter(|name| self.holds(name))
            .cloned()
            .collect())
    }

    fn package(&self, name: &str, detail: Detail) -> Result<PackageContents, CatalogError> {
        let Some(package) = self.packages.get(name).filter(|_| self.holds(name)) else {
            return Ok(PackageContents {
                name: name.to_owned(),
                ..PackageContents::default()
            });
        };
        let mut contents = self.source.package(name, detail)?;
        let kept = package.bundles();
        contents
            .bundles
            .retain(|bundle| kept.contains(bundle.name.as_str()));
        contents.declarations = vec![model::Package {
            name: name.to_owned(),
            default_channel: Some(package.default_channel().to_owned()),
            ..model::Package::default()
        }];
        contents.channels = package
            .kept
            .iter()
            .map(|(channel, trimmed)| Channel {
                package: name.to_owned(),
                name: channel.clone(),
                entries: trimmed.entries.clone(),
                ..Channel::default()
            })
            .collect();
        Ok(contents)
    }

    fn providers(&self, api: &Api) -> Result<Vec<String>, CatalogError> {
        Ok(self
            .source
            .providers(api)?
            .into_iter()
            .filter(|package| self.holds(package))
            .collect())
    }

    fn labels(&self) -> Result<Vec<PackageLabel>, CatalogError> {
        Ok(self
            .source
            .labels()?
            .into_iter()
            .filter(|label| self.holds(&label.package))
            .collect())
    }

    fn manifests(&self, package: &str, bundle: &str) -> Result<Vec<String>, CatalogError> {
        self.source.manifests(package, bundle)
    }

    fn csv(&self, package: &str, bundle: &str) -> Result<Option<String>, CatalogError> {
        self.source.csv(package, bundle)
    }
}
