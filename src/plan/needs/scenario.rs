//! Plays a namespace or a ClusterExtension forward on a catalog, until nothing moves.

use std::collections::VecDeque;

use super::extension;
use super::operator::{EntryName, OperatorNeeds};
use crate::model::names::Quoted;
use crate::model::{Catalog, Detail};
use crate::plan::budget::Budget;
use crate::plan::olm_v1::ClusterExtension;
use crate::plan::package::PackageView;
use crate::plan::resolve::{
    ClusterState, Error, Install, ResolveRequest, Source, Subscription, bundle_to_csv, resolve,
};

/// Operators that OLM resolves together.
pub struct Scenario {
    /// Names the namespace or the ClusterExtension for a person.
    pub label: String,
    /// The packages that its operators ask for.
    pub packages: Vec<String>,
    subject: Subject,
}

enum Subject {
    Namespace {
        request: Box<ResolveRequest>,
        /// The switches of each of the request's Subscriptions, at the same index.
        switches: Vec<VecDeque<String>>,
    },
    Extension(Box<ClusterExtension>),
}

/// What OLM does in a scenario.
#[derive(Debug, Default)]
pub struct Forecast {
    /// What each round chooses, or `None` for one that fails.
    rounds: Vec<Option<Vec<EntryName>>>,
}

/// A Subscription, with the channels that the user is to switch it to.
pub struct SwitchingSubscription {
    subscription: Subscription,
    switches: VecDeque<String>,
}

impl SwitchingSubscription {
    pub fn new(subscription: &Subscription, operator: &OperatorNeeds) -> Self {
        Self {
            subscription: subscription.clone(),
            switches: operator.switches.iter().cloned().collect(),
        }
    }
}

impl Scenario {
    /// Takes a namespace as if nothing but the catalog held it up, and every plan were approved.
    pub(super) fn of_namespace(
        state: &ClusterState,
        namespace: Option<&str>,
        subscriptions: Vec<SwitchingSubscription>,
    ) -> Result<Self, Error> {
        let mut request = ResolveRequest {
            csvs: state.to_request(namespace)?.csvs,
            all_rounds: true,
            skip_crds: true,
            ..ResolveRequest::default()
        };
        request.csvs.retain(|csv| !csv.is_being_replaced());
        let mut switches = Vec::new();
        for item in subscriptions {
            let real = item.subscription;
            let exists = |name: &String| request.csvs.iter().any(|csv| csv.name == *name);
            let installed_csv = real.current_csv.filter(exists).or(real.installed_csv);
            request.subscriptions.push(Subscription {
                name: real.name,
                package: real.package,
                channel: real.channel,
                starting_csv: real.starting_csv,
                installed_csv,
                ..Subscription::default()
            });
            switches.push(item.switches);
        }
        let subscriptions = request.subscriptions.iter();
        Ok(Self {
            label: match namespace {
                Some(name) => format!("namespace {}", Quoted(name)),
                None => "the Subscriptions without a namespace".to_owned(),
            },
            packages: subscriptions.map(|it| it.package.clone()).collect(),
            subject: Subject::Namespace {
                request: Box::new(request),
                switches,
            },
        })
    }

    pub(super) fn of_extension(extension: &ClusterExtension, operator: &OperatorNeeds) -> Self {
        Self {
            label: operator.label(),
            packages: vec![operator.package.clone()],
            subject: Subject::Extension(Box::new(extension.clone())),
        }
    }

    pub fn forecast(&self, catalog: &dyn Catalog) -> Result<Forecast, Error> {
        match &self.subject {
            Subject::Namespace { request, switches } => {
                forecast_namespace(catalog, *request.clone(), switches.clone())
            }
            Subject::Extension(extension) => {
                let name = extension.filter.package.as_deref().unwrap_or_default();
                let package = PackageView::load(catalog, name, Detail::Properties)?;
                let choices = extension::choices(&package, extension)?.into_iter();
                let rounds = choices.map(|entry| Some(vec![entry])).collect();
                Ok(Forecast { rounds })
            }
        }
    }
}

impl Forecast {
    pub fn entries(&self) -> impl Iterator<Item = &EntryName> {
        self.rounds.iter().flatten().flatten()
    }

    /// Tells whether the same rounds fail, and the others choose the same bundles.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.bundles().eq(other.bundles())
    }

    fn bundles(&self) -> impl Iterator<Item = Option<Vec<&str>>> {
        self.rounds.iter().map(|round| {
            let entries = round.as_ref()?.iter();
            Some(entries.map(|entry| entry.bundle.as_str()).collect())
        })
    }
}

/// Each time that OLM comes to rest, every Subscription makes its next switch.
fn forecast_namespace(
    catalog: &dyn Catalog,
    mut request: ResolveRequest,
    mut switches: Vec<VecDeque<String>>,
) -> Result<Forecast, Error> {
    let mut forecast = Forecast::default();
    loop {
        let resolution = resolve(&[Source::only(catalog)], &request, &Budget::default())?;
        for round in resolution.rounds() {
            let installs = round.install.iter();
            let entries = installs.map(|it| EntryName::new(&it.package, &it.channel, &it.bundle));
            forecast
                .rounds
                .push(round.satisfiable.then(|| entries.collect()));
        }
        if switches.iter().all(VecDeque::is_empty) {
            return Ok(forecast);
        }
        for install in resolution.rounds().flat_map(|round| &round.install) {
            apply(install, catalog, &mut request)?;
        }
        for (subscription, channels) in request.subscriptions.iter_mut().zip(&mut switches) {
            if let Some(channel) = channels.pop_front() {
                subscription.channel = Some(channel);
            }
        }
    }
}

/// Changes a request as if a bundle had been installed.
fn apply(
    install: &Install,
    catalog: &dyn Catalog,
    request: &mut ResolveRequest,
) -> Result<(), Error> {
    let package = PackageView::load(catalog, &install.package, Detail::Properties)?;
    let csv = package.bundle(&install.bundle).map(|it| bundle_to_csv(it));
    let csvs = &mut request.csvs;
    csvs.retain(|old| Some(&old.name) != install.replaces.as_ref() && old.name != install.bundle);
    csvs.extend(csv);
    if install.new_subscription.is_some() {
        let added = Subscription::new(&install.package, Some(&install.channel), None);
        request.subscriptions.push(added);
    }
    for subscription in &mut request.subscriptions {
        if subscription.package == install.package {
            subscription.installed_csv = Some(install.bundle.clone());
        }
    }
    Ok(())
}
