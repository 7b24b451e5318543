//! Tries a remedy with the resolver, before it is given.

use super::catalogs::{CatalogKey, VisibleCatalog};
use super::forecast::{Forecast, Step, repaired, subscription_of};
use super::namespace::Namespace;
use super::operator::Operator;
use crate::plan::cluster::Cluster;
use crate::plan::package::PackageView;
use crate::plan::resolve::{ClusterServiceVersion, Error, ResolveRequest, Subscription};

/// A copy of a namespace, in which one Subscription can be changed.
pub struct Trial<'n, 'a> {
    namespace: &'n Namespace<'a>,
    pub subscription: Subscription,
    /// The Subscription's CSV, unless the remedy deletes it.
    csv: Option<&'a ClusterServiceVersion>,
    /// The rest of the namespace, as far as it bears on the Subscription's package.
    rest: ResolveRequest,
    catalogs: Vec<VisibleCatalog<'a>>,
}

impl<'n, 'a> Trial<'n, 'a> {
    /// Starts from an operator as it is. `package` is the one that it is to be tried with.
    pub fn of(
        namespace: &'n Namespace<'a>,
        operator: &Operator<'a>,
        package: &PackageView,
    ) -> Self {
        let mut trial = Self::new(
            namespace,
            subscription_of(operator),
            package,
            Some(operator.name),
        );
        trial.csv = operator.csv;
        trial
    }

    /// Starts from a new Subscription, with the orphans of its package deleted.
    pub fn of_new(
        namespace: &'n Namespace<'a>,
        catalog: CatalogKey<'_>,
        package: &PackageView,
    ) -> Self {
        let subscription = Subscription::new(&package.name, None, None);
        let mut trial = Self::new(namespace, subscription, package, None);
        trial.use_catalog(catalog);
        trial
    }

    fn new(
        namespace: &'n Namespace<'a>,
        subscription: Subscription,
        package: &PackageView,
        replaced_operator: Option<&str>,
    ) -> Self {
        let mut others = Vec::new();
        let mut orphans = Vec::new();
        if namespace.ties().binds(package) {
            others.extend(&namespace.operators);
            others.retain(|other: &&Operator<'_>| Some(other.name) != replaced_operator);
            orphans.clone_from(&namespace.orphans);
        }
        if replaced_operator.is_none() {
            orphans.retain(|csv| namespace.package_of(csv) != Some(&package.name));
        }
        Self {
            namespace,
            subscription,
            csv: None,
            rest: repaired(namespace, others, &orphans),
            catalogs: namespace.catalogs.clone(),
        }
    }

    pub fn use_catalog(&mut self, catalog: CatalogKey<'_>) {
        self.subscription.source = Some(catalog.name.to_owned());
        self.subscription.source_namespace = Some(catalog.namespace.to_owned());
    }

    /// Adds a CatalogSource to the namespace, and has the Subscription use it.
    pub fn add_catalog(&mut self, catalog: VisibleCatalog<'a>) {
        self.use_catalog(catalog.key);
        self.catalogs.push(catalog);
    }

    pub fn cluster(&mut self) -> &mut Cluster {
        &mut self.rest.cluster
    }

    /// Forgets what OLM has planned for the Subscription, as OLM does when that plan is deleted.
    pub fn delete_plan(&mut self) {
        self.subscription.current_csv = None;
        self.subscription.has_install_plan = false;
    }

    /// Deletes the Subscription and its CSVs, and creates it again with this `startingCSV`.
    pub fn reinstall(&mut self, starting_csv: Option<&str>) {
        self.delete_plan();
        self.csv = None;
        self.subscription.installed_csv = None;
        self.subscription.starting_csv = starting_csv.map(str::to_owned);
    }

    /// Returns the steps to the head of the channel, if they all succeed and lead there.
    pub fn steps_to_head(self) -> Result<Option<Vec<Step>>, Error> {
        let package = self.subscription.package.clone();
        let forecast = self.run()?;
        let steps = forecast.steps(&package);
        let is_sound = forecast.failure.is_none()
            && forecast.doubts.is_empty()
            && forecast.held_back(&package).is_none()
            && !steps.iter().any(Step::fails);
        Ok(is_sound.then(|| steps.to_vec()))
    }

    /// Returns the bundle that OLM would install first, if that can run. Its CRDs are not checked,
    /// since a retry follows their repair.
    pub fn first_step(mut self) -> Result<Option<Step>, Error> {
        let package = self.subscription.package.clone();
        self.rest.all_rounds = false;
        self.rest.skip_crds = true;
        let forecast = self.run()?;
        let first = forecast.steps(&package).first();
        Ok(first.filter(|step| !step.fails()).cloned())
    }

    fn run(self) -> Result<Forecast, Error> {
        let mut request = self.rest;
        request.subscriptions.push(self.subscription);
        request.csvs.extend(self.csv.cloned());
        request.cluster.crds = self.namespace.context.index.crds_of(&request.csvs);
        Forecast::run(self.namespace, &self.catalogs, request)
    }
}
