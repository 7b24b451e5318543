//! Gathers the needs of all the operators in a scope.

use std::collections::{BTreeMap, BTreeSet};

use super::operator::{OperatorNeeds, Warning};
use super::scenario::{Scenario, SwitchingSubscription};
use super::scope::{ClusterScope, share_namespace};
use super::{extension, subscription};
use crate::model::{Catalog, Detail};
use crate::plan::package::PackageView;
use crate::plan::reported::Kind;
use crate::plan::resolve::{Error, csv_to_bundle};

/// The channels that the Subscriptions of a package are to end in, in place of its default one.
pub type GoalChannels = BTreeMap<String, BTreeSet<String>>;

/// What a cluster needs of a catalog.
#[derive(Default)]
pub struct ClusterNeeds {
    pub operators: Vec<OperatorNeeds>,
    /// These must have the same outcome on a part of the catalog as on the whole.
    pub scenarios: Vec<Scenario>,
}

/// Finds what each operator needs. The catalog stands for whichever one an operator uses.
pub fn cluster_needs(
    catalog: &dyn Catalog,
    scope: &ClusterScope,
    goals: &GoalChannels,
) -> Result<ClusterNeeds, Error> {
    let mut needs = ClusterNeeds::default();
    needs.add_subscriptions(catalog, scope, goals)?;
    needs.add_unsubscribed_csvs(catalog, scope)?;
    needs.add_extensions(catalog, scope)?;
    Ok(needs)
}

impl ClusterNeeds {
    fn add_subscriptions(
        &mut self,
        catalog: &dyn Catalog,
        scope: &ClusterScope,
        goals: &GoalChannels,
    ) -> Result<(), Error> {
        let mut by_namespace: BTreeMap<Option<&str>, Vec<SwitchingSubscription>> = BTreeMap::new();
        for item in scope.subscriptions() {
            let package = PackageView::load(catalog, &item.object.package, Detail::Properties)?;
            let goals = goals.get(&item.object.package);
            let operator = subscription::needs(catalog, &package, item, &scope.state, goals)?;
            let operator = with_absences(operator, &package);
            if operator.is_in_catalog() {
                let namespace = by_namespace.entry(item.namespace.as_deref()).or_default();
                namespace.push(SwitchingSubscription::new(&item.object, &operator));
            }
            self.operators.push(operator);
        }
        for (namespace, subscriptions) in by_namespace {
            let scenario = Scenario::of_namespace(&scope.state, namespace, subscriptions)?;
            self.scenarios.push(scenario);
        }
        Ok(())
    }

    /// Such a CSV runs, though nothing upgrades it. One that the catalog lacks is passed over, as
    /// every cluster has some that came from no catalog.
    fn add_unsubscribed_csvs(
        &mut self,
        catalog: &dyn Catalog,
        scope: &ClusterScope,
    ) -> Result<(), Error> {
        for csv in scope.csvs() {
            let name = &csv.object.name;
            let is_subscribed = scope.state.subscriptions.iter().any(|item| {
                let named = [&item.object.installed_csv, &item.object.current_csv];
                share_namespace(item, csv) && named.into_iter().flatten().any(|own| own == name)
            });
            if is_subscribed {
                continue;
            }
            let Ok(bundle) = csv_to_bundle(&csv.object, &[]) else {
                continue;
            };
            let package = PackageView::load(catalog, &bundle.package, Detail::Properties)?;
            if package.bundle(name).is_some() {
                let kind = Kind::ClusterServiceVersion;
                let namespace = csv.namespace.as_deref();
                self.operators.push(OperatorNeeds {
                    installed: Some(name.clone()),
                    ..OperatorNeeds::new(kind, namespace, name, &package.name)
                });
            }
        }
        Ok(())
    }

    fn add_extensions(&mut self, catalog: &dyn Catalog, scope: &ClusterScope) -> Result<(), Error> {
        for extension in scope.extensions() {
            let Some(name) = &extension.filter.package else {
                continue;
            };
            let package = PackageView::load(catalog, name, Detail::Properties)?;
            let operator = with_absences(extension::needs(&package, extension)?, &package);
            if operator.is_in_catalog() {
                let scenario = Scenario::of_extension(extension, &operator);
                self.scenarios.push(scenario);
            }
            self.operators.push(operator);
        }
        Ok(())
    }
}

/// Warns if the catalog lacks the operator's installed bundle, or else its whole package.
fn with_absences(mut operator: OperatorNeeds, package: &PackageView) -> OperatorNeeds {
    if package.channels.is_empty() {
        let package = operator.package.clone();
        operator.warnings = vec![Warning::NoPackage { package }];
    } else if let Some(bundle) = operator.installed.clone()
        && package.bundle(&bundle).is_none()
    {
        let warning = Warning::NoInstalledBundle { bundle };
        operator.warnings.push(warning);
    }
    operator
}
