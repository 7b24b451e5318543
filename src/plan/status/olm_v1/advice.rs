//! Finds a change that gets a ClusterExtension going. Each is tried on a copy before it is given.

use serde_json::{Map, Value, json};

use super::wording::{catalog_ref, extension_ref, outcome};
use crate::model::names::{Quoted, is_dns_subdomain};
use crate::plan::error::Result;
use crate::plan::olm_v1::{
    BundleVersion, ClusterExtension, Environment, Forecast, LabelSelector, NAME_LABEL, Offer, Stop,
    range,
};
use crate::plan::reported::Conditions;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::reason::Remedy;

/// A change to a ClusterExtension, or to a ClusterCatalog.
pub enum Change {
    Channel(String),
    /// With no range, it removes the one that is there.
    VersionRange(Option<String>),
    SelfCertified,
    SelectCatalog(String),
    EnableCatalog(String),
}

/// Tries changes on a ClusterExtension that is stuck.
pub struct Adviser<'a> {
    pub extension: &'a ClusterExtension,
    pub offers: &'a [Offer<'a>],
    pub environment: Environment<'a>,
    /// What happens if nothing changes.
    pub forecast: &'a Forecast,
}

impl Adviser<'_> {
    /// Returns the first change after which OLM comes to rest with no error and no downgrade.
    pub fn first_that_works(&self, changes: Vec<Change>) -> Result<Option<Remedy>> {
        self.first_that(changes, |_| true)
    }

    /// Returns the first change that works, and that takes the operator higher than it gets now.
    pub fn first_that_upgrades(&self, changes: Vec<Change>) -> Result<Option<Remedy>> {
        self.first_that(changes, |trial| is_higher(trial, self.forecast))
    }

    /// Returns the first change that works, and whose forecast meets a further condition.
    pub fn first_that(
        &self,
        changes: Vec<Change>,
        is_wanted: impl Fn(&Forecast) -> bool,
    ) -> Result<Option<Remedy>> {
        for change in changes {
            let trial = self.attempt(&change)?;
            if self.works(&trial) && is_wanted(&trial) {
                return Ok(Some(self.remedy(&change, &trial)));
            }
        }
        Ok(None)
    }

    /// Leaves out each version that fails, or else stops at the last that runs.
    pub fn avoid_failing_bundles(&self) -> Result<Option<Remedy>> {
        let mut range = self.extension.filter.version_range.clone();
        let failing = |forecast: &Forecast| {
            let step = forecast.stop.as_ref().and_then(Stop::step)?;
            step.bundle.parsed_version()
        };
        let mut failed = failing(self.forecast);
        // A range that has grown too long is invalid, which ends the loop.
        while let Some(version) = failed {
            range = Some(range::excluding(range.as_deref(), &version));
            let change = Change::VersionRange(range.clone());
            let trial = self.attempt(&change)?;
            if self.works(&trial) {
                return Ok(Some(self.remedy(&change, &trial)));
            }
            failed = failing(&trial);
        }
        self.first_that_works(self.ranges_ending_at(self.forecast.last.as_ref()))
    }

    /// Keeps the operator where it is, so that OLM stops trying a bundle that fails.
    pub fn stay_at_installed(&self) -> Result<Option<Remedy>> {
        let Some(installed) = &self.extension.installed else {
            return Ok(None);
        };
        for change in self.ranges_ending_at(Some(installed)) {
            let trial = self.attempt(&change)?;
            if trial.stop.is_none() && trial.steps.is_empty() {
                return Ok(Some(self.remedy(&change, &trial)));
            }
        }
        Ok(None)
    }

    /// Lists a change to each other channel, the default one first.
    pub fn other_channels(&self) -> Vec<Change> {
        let filter = &self.extension.filter;
        if filter.channels.is_empty() {
            return Vec::new();
        }
        let selected = self.offers.iter().filter(|it| it.is_selected_by(filter));
        let packages = selected.filter_map(Offer::package);
        let mut names: Vec<&str> = Vec::new();
        for name in packages.flat_map(|package| package.channel_names()) {
            // The ClusterExtension CRD refuses any other name, though a catalog may have one.
            if is_dns_subdomain(name) && !names.contains(&name) {
                names.push(name);
            }
        }
        let names = names.into_iter().map(str::to_owned);
        names.map(Change::Channel).collect()
    }

    /// Lists a change to each catalog that has the package, first those with the installed bundle.
    pub fn other_catalogs(&self) -> Vec<Change> {
        let mut offers: Vec<&Offer<'_>> = self.offers.iter().collect();
        offers.retain(|offer| offer.package().is_some());
        offers.sort_by_key(|offer| {
            let lacks_installed = !self.has_installed_bundle(offer);
            (lacks_installed, std::cmp::Reverse(offer.object.priority))
        });
        let change = |offer: &Offer<'_>| {
            let name = offer.object.name.clone();
            if offer.object.is_available {
                Change::SelectCatalog(name)
            } else {
                Change::EnableCatalog(name)
            }
        };
        offers.into_iter().map(change).collect()
    }

    pub fn has_installed_bundle(&self, offer: &Offer<'_>) -> bool {
        match (offer.package(), &self.extension.installed) {
            (Some(package), Some(installed)) => package.bundle(&installed.name).is_some(),
            _ => false,
        }
    }

    fn ranges_ending_at(&self, bundle: Option<&BundleVersion>) -> Vec<Change> {
        let Some(version) = bundle.and_then(BundleVersion::parsed_version) else {
            return Vec::new();
        };
        let given = self.extension.filter.version_range.as_deref();
        let ranges = [range::up_to(given, &version), range::up_to(None, &version)];
        ranges.map(Some).map(Change::VersionRange).into()
    }

    fn attempt(&self, change: &Change) -> Result<Forecast> {
        let mut extension = self.extension.clone();
        let mut offers = self.offers.to_vec();
        let filter = &mut extension.filter;
        match change {
            Change::Channel(name) => filter.channels = vec![name.clone()],
            Change::VersionRange(range) => filter.version_range.clone_from(range),
            Change::SelfCertified => filter.is_self_certified = true,
            Change::SelectCatalog(name) => {
                filter.selector = LabelSelector {
                    match_labels: [(NAME_LABEL.to_owned(), name.clone())].into(),
                    match_expressions: Vec::new(),
                };
            }
            Change::EnableCatalog(name) => {
                for offer in offers.iter_mut().filter(|it| it.object.name == *name) {
                    offer.object.is_available = true;
                    offer.object.conditions = Conditions::default();
                }
            }
        }
        Forecast::new(&extension, &offers, self.environment)
    }

    fn works(&self, trial: &Forecast) -> bool {
        let steps = trial.steps.iter().map(|step| &step.bundle);
        let way: Vec<&BundleVersion> = self.extension.installed.iter().chain(steps).collect();
        let goes_down = way.windows(2).any(|pair| pair[0].is_above(pair[1]));
        // OLM may have taken the forecast's steps by the time that the change is made.
        trial.stop.is_none() && !goes_down && !is_higher(self.forecast, trial)
    }

    fn remedy(&self, change: &Change, trial: &Forecast) -> Remedy {
        let outcome = outcome(self.extension, trial);
        let advice = format!("{}. OLM then {outcome}.", change.advice());
        Remedy::new(advice).run(change.command(self.extension))
    }
}

/// Tells whether one forecast ends at a higher version than another.
fn is_higher(one: &Forecast, other: &Forecast) -> bool {
    match (&one.last, &other.last) {
        (Some(one), Some(other)) => one.is_above(other),
        _ => false,
    }
}

impl Change {
    fn advice(&self) -> String {
        match self {
            Self::Channel(name) => format!("Follow channel {}", Quoted(name)),
            Self::VersionRange(Some(range)) => format!("Set `version` to {}", Quoted(range)),
            Self::VersionRange(None) => "Remove `version`".to_owned(),
            Self::SelfCertified => "If you have made sure that the upgrade is safe, have OLM \
                 ignore the catalog's edges; set `CatalogProvided` again afterwards"
                .to_owned(),
            Self::SelectCatalog(name) => format!(
                "If you trust ClusterCatalog {} for this package, select only that",
                Quoted(name)
            ),
            Self::EnableCatalog(name) => format!(
                "Make ClusterCatalog {} available, which other ClusterExtensions may select too",
                Quoted(name)
            ),
        }
    }

    fn command(&self, extension: &ClusterExtension) -> Kubectl {
        let filter = match self {
            Self::Channel(name) => json!({"channels": [name]}),
            Self::VersionRange(range) => json!({"version": range}),
            Self::SelfCertified => json!({"upgradeConstraintPolicy": "SelfCertified"}),
            Self::SelectCatalog(name) => {
                json!({"selector": selector_patch(&extension.filter.selector, name)})
            }
            Self::EnableCatalog(name) => {
                let patch = json!({"spec": {"availabilityMode": "Available"}});
                return Kubectl::patch(&catalog_ref(name), &patch);
            }
        };
        let patch = json!({"spec": {"source": {"catalog": filter}}});
        Kubectl::patch(&extension_ref(extension), &patch)
    }
}

/// A merge patch keeps what it does not mention, so each old term is set to null.
fn selector_patch(old: &LabelSelector, catalog: &str) -> Value {
    let old_keys = old.match_labels.keys();
    let mut labels: Map<String, Value> = old_keys.map(|key| (key.clone(), Value::Null)).collect();
    labels.insert(NAME_LABEL.to_owned(), catalog.into());
    let mut patch = json!({"matchLabels": labels});
    if !old.match_expressions.is_empty() {
        patch["matchExpressions"] = Value::Null;
    }
    patch
}
