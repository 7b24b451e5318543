//! The packages that a resolution has reached. Each is read once, and kept for the later rounds.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use serde_json::json;

use super::Stop;
use super::cel::Evaluator;
use super::channel::Channel;
use super::property::{Bundle, Properties, Property};
use super::requirement::Test;
use super::sources::Visible;
use crate::model::property_type as types;
use crate::plan::{Budget, Outline, Result, tolerant};

pub struct Shelf<'a> {
    /// The most preferred first.
    pub catalogs: Vec<Visible<'a>>,
    pub budget: &'a Budget,
    pub properties: Properties,
    pub cel: Evaluator,
    packages: HashMap<(usize, String), Package>,
    /// By catalog and property id.
    offers: HashMap<(usize, usize), Rc<Offers>>,
    labels: HashMap<usize, HashMap<String, BTreeSet<String>>>,
    channel_count: usize,
}

#[derive(Default)]
struct Package {
    /// With no channels, if the catalog does not have it.
    outline: Rc<Outline>,
    /// Of the bundles that no channel has been read for yet.
    properties: HashMap<String, Vec<Rc<Property>>>,
    bundles: HashMap<String, Rc<Bundle>>,
    channels: HashMap<String, Rc<Channel>>,
}

/// The entries of one catalog that pass a test.
#[derive(Default)]
pub struct Offers {
    /// In OLM's order of preference.
    pub entries: Vec<(Rc<Channel>, usize)>,
    /// The bundles that pass, in a channel whose order leaves them out.
    pub passed_over: BTreeSet<String>,
}

impl<'a> Shelf<'a> {
    pub(super) fn new(catalogs: Vec<Visible<'a>>, budget: &'a Budget) -> Self {
        Self {
            catalogs,
            budget,
            properties: Properties::default(),
            cel: Evaluator::new(budget),
            packages: HashMap::new(),
            offers: HashMap::new(),
            labels: HashMap::new(),
            channel_count: 0,
        }
    }

    pub fn outline(&mut self, catalog: usize, package: &str) -> Result<Rc<Outline>> {
        let key = (catalog, package.to_owned());
        if let Some(known) = self.packages.get(&key) {
            return Ok(Rc::clone(&known.outline));
        }
        self.budget.check()?;
        let source = self.catalogs[catalog].catalog;
        let outline = Rc::new(source.outline(package)?.unwrap_or_default());
        let mut bundles: Vec<(String, Vec<Rc<Property>>)> = Vec::new();
        source.properties(
            package,
            None,
            &mut |bundle, kind, value| match bundles.last_mut() {
                Some((name, properties)) if name == bundle => {
                    properties.push(self.properties.get(kind, value))
                }
                _ => bundles.push((bundle.to_owned(), vec![self.properties.get(kind, value)])),
            },
        )?;
        let properties = bundles.into_iter().collect();
        self.packages.insert(
            key,
            Package {
                outline: Rc::clone(&outline),
                properties,
                ..Package::default()
            },
        );
        Ok(outline)
    }

    /// The channels that have the name, or all for no name, in the order of the outline.
    pub fn channels(
        &mut self,
        catalog: usize,
        package: &str,
        only: &str,
    ) -> Result<Vec<Rc<Channel>>> {
        let outline = self.outline(catalog, package)?;
        let known = self
            .packages
            .entry((catalog, package.to_owned()))
            .or_default();
        let mut channels = Vec::new();
        for name in outline
            .channels
            .iter()
            .filter(|&name| only.is_empty() || name == only)
        {
            if !known.channels.contains_key(name) {
                self.budget.check()?;
                let listed = self.catalogs[catalog].catalog.listed(package, name)?;
                let entries = listed.entries.iter().zip(&listed.versions);
                let bundles = entries.map(|(entry, it)| {
                    known.bundle(package, &entry.name, it, &mut self.properties)
                });
                let bundles = bundles.collect();
                self.channel_count += 1;
                let channel =
                    Channel::new(self.channel_count, catalog, package, name, listed, bundles);
                known.channels.insert(name.clone(), Rc::new(channel));
            }
            channels.extend(
                Some(&known.channels[name])
                    .filter(|channel| !channel.bundles.is_empty())
                    .cloned(),
            );
        }
        Ok(channels)
    }

    pub(super) fn offers(
        &mut self,
        catalog: usize,
        property: &Property,
        test: &Test,
    ) -> Result<Rc<Offers>, Stop> {
        if let Some(known) = self.offers.get(&(catalog, property.id)) {
            return Ok(Rc::clone(known));
        }
        let packages = match self.scope(catalog, test)? {
            Some(packages) => Vec::from_iter(packages),
            None => self.catalogs[catalog]
                .catalog
                .package_names()
                .map_err(crate::plan::Error::from)?,
        };
        let (mut offers, mut of_other_channels) = (Offers::default(), Vec::new());
        for package in packages {
            let (outline, channels) = (
                self.outline(catalog, &package)?,
                self.channels(catalog, &package, "")?,
            );
            let mut verdicts = HashMap::new();
            for channel in &channels {
                let mut passing = BTreeMap::new();
                for index in channel.scope(test) {
                    let bundle = &channel.bundles[index];
                    if !verdicts.contains_key(&bundle.name) {
                        self.budget.check()?;
                        verdicts.insert(&bundle.name, test.passes(bundle, &self.cel)?);
                    }
                    if verdicts[&bundle.name] {
                        match channel.position(index)? {
                            Some(position) => {
                                passing.extend([(position, (Rc::clone(channel), index))])
                            }
                            None => offers.passed_over.extend([bundle.name.clone()]),
                        }
                    }
                }
                let is_default = channel.name == outline.default_channel;
                if is_default {
                    &mut offers.entries
                } else {
                    &mut of_other_channels
                }
                .extend(passing.into_values());
            }
        }
        offers.entries.append(&mut of_other_channels);
        Ok(Rc::clone(
            self.offers
                .entry((catalog, property.id))
                .or_insert(Rc::new(offers)),
        ))
    }

    /// The packages outside which no bundle passes the test. `None` if any may.
    fn scope(&mut self, catalog: usize, test: &Test) -> Result<Option<BTreeSet<String>>> {
        self.budget.check()?;
        let source = self.catalogs[catalog].catalog;
        Ok(match test {
            Test::Api(api) => Some(source.providers(api)?.into_iter().collect()),
            Test::Package { name, .. } => Some(BTreeSet::from([name.clone()])),
            Test::Label(label) => {
                if !self.labels.contains_key(&catalog) {
                    let (all, labels) = (source.labels()?, self.labels.entry(catalog).or_default());
                    for found in all {
                        labels.entry(found.label).or_default().insert(found.package);
                    }
                }
                Some(
                    self.labels[&catalog]
                        .get(label)
                        .cloned()
                        .unwrap_or_default(),
                )
            }
            Test::All(parts) | Test::Any(parts) => {
                let scopes = parts
                    .iter()
                    .map(|part| self.scope(catalog, part))
                    .collect::<Result<Vec<_>>>()?
                    .into_iter();
                match test {
                    Test::All(_) => scopes.flatten().reduce(|a, b| &a & &b),
                    _ => scopes
                        .collect::<Option<Vec<_>>>()
                        .map(|scopes| scopes.into_iter().flatten().collect()),
                }
            }
            Test::Not(_) | Test::Cel { .. } => None,
        })
    }
}

impl Package {
    /// OLM appends the registry's `dependencies`, which repeat two kinds of requirement, and an `olm.package` if
    /// there is none.
    fn bundle(
        &mut self,
        package: &str,
        name: &str,
        version: &str,
        known: &mut Properties,
    ) -> Rc<Bundle> {
        if let Some(bundle) = self.bundles.get(name) {
            return Rc::clone(bundle);
        }
        let mut properties = self.properties.remove(name).unwrap_or_default();
        let repeated = properties
            .iter()
            .filter(|it| [types::GVK_REQUIRED, types::PACKAGE_REQUIRED].contains(&&*it.kind));
        properties.extend(repeated.cloned().collect::<Vec<_>>());
        if !properties
            .iter()
            .any(|property| property.kind == types::PACKAGE)
        {
            properties.push(known.get(
                types::PACKAGE,
                &json!({"packageName": package, "version": version}).to_string(),
            ));
        }
        let (name, package, written) = (name.to_owned(), package.to_owned(), version.to_owned());
        let bundle = Rc::new(Bundle {
            name: name.clone(),
            package,
            written,
            version: tolerant(version),
            properties,
        });
        self.bundles.insert(name, Rc::clone(&bundle));
        bundle
    }
}
