//! One namespace as a diagnosis sees it: its operators, its orphans and the catalogs in its sight.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::catalogs::{CatalogKey, Contents, VisibleCatalog};
use super::index::{Absence, ClusterIndex, Objects};
use super::olm_message::{self, Missing};
use super::operator::{Operator, has_entry};
use super::ties::Ties;
use crate::model::Bundle;
use crate::plan::budget::Budget;
use crate::plan::cluster::Cluster;
use crate::plan::package::PackageView;
use crate::plan::reported::Kind;
use crate::plan::resolve::{
    ClusterServiceVersion, Error, OperatorGroup, Subscription, csv_to_bundle,
};
use crate::plan::status::object::ObjectRef;

/// The name of the catalog of a Subscription that names none, where no other is in sight.
const UNNAMED_CATALOG: &str = "catalog";

/// What the diagnoses of all namespaces share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub index: &'a ClusterIndex<'a>,
    pub contents: &'a Contents<'a>,
    pub cluster: &'a Cluster,
    pub budget: &'a Budget,
}

/// The objects of a namespace, sorted into operators.
pub struct Namespace<'a> {
    pub name: &'a str,
    pub context: Context<'a>,
    pub objects: &'a Objects<'a>,
    /// This is `None` unless the state has exactly one OperatorGroup here.
    pub group: Option<&'a OperatorGroup>,
    pub catalogs: Vec<VisibleCatalog<'a>>,
    /// The operators, by the name of their Subscription.
    pub operators: Vec<Operator<'a>>,
    /// The CSVs that belong to no operator.
    pub orphans: Vec<&'a ClusterServiceVersion>,
    /// Each CSV as the resolver sees it, unless its properties cannot be read.
    bundles: HashMap<&'a str, Bundle>,
    ties: OnceCell<Ties>,
}

impl<'a> Namespace<'a> {
    pub fn new(
        name: &'a str,
        objects: &'a Objects<'a>,
        context: Context<'a>,
    ) -> Result<Self, Error> {
        let only_group = objects
            .groups
            .values()
            .next()
            .filter(|_| objects.groups.len() == 1);
        let csvs = objects.csvs.iter();
        let bundles = csvs.filter_map(|(&name, csv)| Some((name, csv_to_bundle(csv, &[]).ok()?)));
        let mut namespace = Self {
            name,
            context,
            objects,
            group: only_group.copied(),
            catalogs: Vec::new(),
            operators: Vec::new(),
            orphans: Vec::new(),
            bundles: bundles.collect(),
            ties: OnceCell::new(),
        };
        namespace.catalogs = namespace.visible_catalogs();
        for (&name, &subscription) in &objects.subscriptions {
            context.budget.check()?;
            let operator = namespace.operator(name, subscription)?;
            namespace.operators.push(operator);
        }
        namespace.assign_unnamed_csvs();
        Ok(namespace)
    }

    /// Names an object of this namespace.
    pub fn object(&self, kind: Kind, name: &str) -> ObjectRef {
        ObjectRef::new(kind, self.name, name)
    }

    pub fn csv_object(&self, name: &str) -> ObjectRef {
        self.object(Kind::ClusterServiceVersion, name)
    }

    pub fn operator_named(&self, name: &str) -> Option<&Operator<'a>> {
        let position = self.operators.binary_search_by_key(&name, |own| own.name);
        self.operators.get(position.ok()?)
    }

    pub fn absence(&self, kind: Kind) -> Absence {
        self.context.index.absence(kind, self.name)
    }

    pub fn bundle_of(&self, csv: &ClusterServiceVersion) -> Option<&Bundle> {
        self.bundles.get(csv.name.as_str())
    }

    /// Returns the package that a CSV says it is of.
    pub fn package_of(&self, csv: &ClusterServiceVersion) -> Option<&str> {
        let package = self.bundle_of(csv)?.package.as_str();
        (!package.is_empty()).then_some(package)
    }

    pub fn fails_forward(&self) -> bool {
        self.group.is_some_and(|group| group.fail_forward)
    }

    pub fn excludes_global_catalogs(&self) -> bool {
        self.group
            .is_some_and(|group| group.excludes_global_catalogs)
    }

    /// Tells whether the namespace sees the catalogs of another, or of itself.
    pub fn sees(&self, namespace: &str) -> bool {
        let is_global = Some(namespace) == self.context.index.global_namespace;
        namespace == self.name || (is_global && !self.excludes_global_catalogs())
    }

    pub fn catalog(&self, key: CatalogKey<'_>) -> Option<&VisibleCatalog<'a>> {
        self.catalogs.iter().find(|catalog| catalog.key == key)
    }

    pub fn unread_catalogs(&self) -> impl Iterator<Item = &VisibleCatalog<'a>> {
        self.catalogs
            .iter()
            .filter(|catalog| catalog.content.is_none())
    }

    pub fn ties(&self) -> &Ties {
        self.ties.get_or_init(|| {
            let mut ties = Ties::default();
            let packages = self.operators.iter().filter_map(|own| own.package.as_ref());
            for bundle in packages.flat_map(|package| &package.bundles) {
                ties.add(bundle);
            }
            for bundle in self.bundles.values() {
                ties.add(bundle);
            }
            ties
        })
    }

    /// The state may lack the CatalogSources, so what the Subscriptions say of them counts too.
    fn visible_catalogs(&self) -> Vec<VisibleCatalog<'a>> {
        let Context {
            index, contents, ..
        } = self.context;
        let mut keys = BTreeSet::new();
        for namespace in [Some(self.name), index.global_namespace]
            .into_iter()
            .flatten()
        {
            let sources = index
                .namespaces
                .get(namespace)
                .map(|own| &own.catalog_sources);
            for &name in sources.into_iter().flat_map(BTreeMap::keys) {
                keys.insert(CatalogKey { namespace, name });
            }
        }
        for (&name, &subscription) in &self.objects.subscriptions {
            let mut mentioned = Vec::new();
            for health in &subscription.status.visible_catalogs {
                mentioned.push(CatalogKey {
                    namespace: &health.namespace,
                    name: &health.name,
                });
            }
            let own = self.catalog_key(subscription);
            if olm_message::missing(name, subscription, own) != Some(Missing::Catalog) {
                mentioned.push(own);
            }
            let may_exist = |key: &CatalogKey<'_>| {
                index.absence(Kind::CatalogSource, key.namespace) != Absence::Certain
            };
            keys.extend(mentioned.into_iter().filter(may_exist));
        }
        keys.retain(|key| self.sees(key.namespace));
        let is_only_one = keys.len() == 1;
        let visible = |key: CatalogKey<'a>| VisibleCatalog {
            key,
            source: index.catalog_source(key.namespace, key.name),
            content: contents.of(key, is_only_one),
        };
        keys.into_iter().map(visible).collect()
    }

    /// A cluster requires `source` and `sourceNamespace`, but a file that was written by hand may
    /// leave them out.
    fn catalog_key(&self, subscription: &'a Subscription) -> CatalogKey<'a> {
        let name = subscription.source.as_deref().unwrap_or(UNNAMED_CATALOG);
        let index = self.context.index;
        let global = index
            .global_namespace
            .filter(|global| index.catalog_source(global, name).is_some());
        let namespace = subscription.source_namespace.as_deref().or(global);
        CatalogKey {
            namespace: namespace.unwrap_or(self.name),
            name,
        }
    }

    fn operator(
        &self,
        name: &'a str,
        subscription: &'a Subscription,
    ) -> Result<Operator<'a>, Error> {
        let key = self.catalog_key(subscription);
        let named_csvs = [&subscription.current_csv, &subscription.installed_csv];
        let mut named_csvs = named_csvs.into_iter().flatten();
        let csv = named_csvs.find_map(|name| self.objects.csvs.get(name.as_str()).copied());
        let plan = subscription.status.install_plan.as_deref();

        let reported = olm_message::missing(name, subscription, key);
        let catalog = self.catalog(key);
        let mut content = catalog.and_then(|catalog| catalog.content);
        let mut package = None;
        if let Some(found) = content {
            package = found.view(&subscription.package)?;
            // Only OLM can tell whether a stand-in lacks the package or is another catalog.
            if package.is_none() && found.is_stand_in && csv.is_some() && reported.is_none() {
                content = None;
            }
        }
        let missing = match (catalog, content, &package) {
            (None, ..) => Some(Missing::Catalog),
            (_, None, _) => reported.filter(|&missing| missing != Missing::Catalog),
            (_, _, None) => Some(Missing::Package),
            (_, _, Some(package)) => missing_in(package, subscription, csv.is_some()),
        };
        Ok(Operator {
            namespace: self.name,
            name,
            subscription,
            catalog: key,
            content,
            package,
            missing,
            csv,
            replaced_csvs: Vec::new(),
            rival_csvs: Vec::new(),
            plan: plan.and_then(|name| self.objects.install_plans.get(name).copied()),
        })
    }

    /// While an upgrade is under way no Subscription names the old CSV, and yet it is no orphan.
    fn assign_unnamed_csvs(&mut self) {
        let mut unnamed = self.objects.csvs.clone();
        for csv in self.operators.iter().filter_map(|operator| operator.csv) {
            unnamed.remove(csv.name.as_str());
        }
        for operator in &mut self.operators {
            let mut newer = operator.csv;
            while let Some(older) = newer.and_then(|csv| unnamed.remove(csv.replaces.as_deref()?)) {
                operator.replaced_csvs.push(older);
                newer = Some(older);
            }
        }
        let operators = self.operators.iter().enumerate();
        let by_package: HashMap<&str, usize> = operators
            .map(|(position, operator)| (operator.subscription.package.as_str(), position))
            .collect();
        for csv in unnamed.into_values() {
            match self
                .package_of(csv)
                .and_then(|package| by_package.get(package))
            {
                Some(&position) => self.operators[position].rival_csvs.push(csv),
                None => self.orphans.push(csv),
            }
        }
    }

    /// Returns the orphans that no other one replaces.
    pub fn newest_orphans(&self) -> Vec<&'a ClusterServiceVersion> {
        let orphans = self.orphans.iter().copied();
        let replaced: HashSet<&str> = orphans
            .clone()
            .filter_map(|csv| csv.replaces.as_deref())
            .collect();
        let is_replaced = |csv: &ClusterServiceVersion| {
            csv.is_being_replaced() && replaced.contains(csv.name.as_str())
        };
        orphans.filter(|csv| !is_replaced(csv)).collect()
    }
}

/// OLM heeds a `startingCSV` only while nothing is installed.
fn missing_in(
    package: &PackageView,
    subscription: &Subscription,
    has_csv: bool,
) -> Option<Missing> {
    let wanted = subscription.channel.as_ref();
    let channels = package.channels.iter();
    let mut followed = channels
        .filter(|channel| {
            !channel.entries.is_empty() && wanted.is_none_or(|name| *name == channel.name)
        })
        .peekable();
    if followed.peek().is_none() {
        return Some(Missing::Channel);
    }
    let starting_csv = subscription.starting_csv.as_deref().filter(|_| !has_csv)?;
    let is_there = followed.any(|channel| has_entry(channel, starting_csv));
    (!is_there).then_some(Missing::StartingCsv)
}
