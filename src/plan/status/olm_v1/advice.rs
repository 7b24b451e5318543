//! Finds a change that gets a ClusterExtension going. Each is tried on a copy before it is given.

use serde_json::{Map, Value, json};

use super::wording::{catalog_ref, extension_ref, outcome};
use crate::model::names::{Quoted, is_dns_subdomain};
use crate::plan::error::Result;
use crate::plan::olm_v1::{
    BundleMetadata, ClusterExtension, Environment, ExtensionForecast, LabelSelector, NAME_LABEL,
    Offer, Stop, range,
};
use crate::plan::package::PackageView;
use crate::plan::reported::Conditions;
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::reason::Remedy;

pub const ASK_FOR_AN_EDGE: &str = "Ask the operator's author for an upgrade from this version.";

/// A change to a ClusterExtension, or to a ClusterCatalog.
pub enum SpecChange {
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
    pub forecast: &'a ExtensionForecast,
}

impl Adviser<'_> {
    /// Returns the first change after which OLM comes to rest with no error and no downgrade.
    pub fn first_that_works(&self, changes: Vec<SpecChange>) -> Result<Option<Remedy>> {
        self.first_that(changes, |_| true)
    }

    /// Returns the first change that works, and that takes the operator higher than it gets now.
    pub fn first_that_upgrades(&self, changes: Vec<SpecChange>) -> Result<Option<Remedy>> {
        self.first_that(changes, |trial| is_higher(trial, self.forecast))
    }

    /// Returns the first change that works, and whose forecast meets a further condition.
    fn first_that(
        &self,
        changes: Vec<SpecChange>,
        is_wanted: impl Fn(&ExtensionForecast) -> bool,
    ) -> Result<Option<Remedy>> {
        for change in changes {
            let trial = self.attempt(&change)?;
            if self.works(&trial) && is_wanted(&trial) {
                return Ok(Some(self.remedy(&change, &trial)));
            }
        }
        Ok(None)
    }

    /// Looks for a way along the edges, and only then for one that ignores them.
    pub fn way_on(&self, last: &BundleMetadata, target: &BundleMetadata) -> Result<Option<Remedy>> {
        let mut changes = Vec::new();
        // OLM takes one edge at a time, so a range must hold the versions on the way too.
        if self.extension.filter.version_range.is_some()
            && let Some(version) = target.parsed_version()
        {
            changes.push(SpecChange::VersionRange(Some(range::up_to(None, &version))));
        }
        let reaches_target = |trial: &ExtensionForecast| trial.last.as_ref() == Some(target);
        if target.is_above(last)
            && let Some(remedy) = self.first_that(changes, reaches_target)?
        {
            return Ok(Some(remedy));
        }
        let mut changes = self.other_channels();
        changes.push(SpecChange::SelfCertified);
        self.first_that_upgrades(changes)
    }

    /// Leaves out each version that fails, or else stops at the last that runs.
    pub fn avoid_failing_bundles(&self) -> Result<Option<Remedy>> {
        let mut range = self.extension.filter.version_range.clone();
        let failing = |forecast: &ExtensionForecast| {
            let step = forecast.stop.as_ref().and_then(Stop::step)?;
            step.bundle.parsed_version()
        };
        let mut failed = failing(self.forecast);
        // A range that has grown too long is invalid, which ends the loop.
        while let Some(version) = failed {
            range = Some(range::excluding(range.as_deref(), &version));
            let change = SpecChange::VersionRange(range.clone());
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

    /// Lists a change to each channel that is not deprecated, the default one first.
    pub fn other_channels(&self) -> Vec<SpecChange> {
        if self.extension.filter.channels.is_empty() {
            return Vec::new();
        }
        let mut names: Vec<&str> = Vec::new();
        for package in self.packages() {
            for name in package.channel_names() {
                // The ClusterExtension CRD refuses any other name, though a catalog may have one.
                let is_usable = is_dns_subdomain(name) && package.channel_notice(name).is_none();
                if is_usable && !names.contains(&name) {
                    names.push(name);
                }
            }
        }
        let names = names.into_iter().map(str::to_owned);
        names.map(SpecChange::Channel).collect()
    }

    /// Lists a change to each catalog that has the package, first those with the installed bundle.
    pub fn other_catalogs(&self) -> Vec<SpecChange> {
        let mut offers: Vec<&Offer<'_>> = self.offers.iter().collect();
        offers.retain(|offer| offer.package().is_some());
        offers.sort_by_key(|offer| {
            let lacks_installed = !self.has_installed_bundle(offer);
            (lacks_installed, std::cmp::Reverse(offer.object.priority))
        });
        let change = |offer: &Offer<'_>| {
            let name = offer.object.name.clone();
            if offer.object.is_available {
                SpecChange::SelectCatalog(name)
            } else {
                SpecChange::EnableCatalog(name)
            }
        };
        offers.into_iter().map(change).collect()
    }

    /// Returns the catalogs that OLM looks into.
    pub fn selected(&self) -> impl Iterator<Item = &Offer<'_>> {
        let offers = self.offers.iter();
        offers.filter(|offer| offer.is_selected_by(&self.extension.filter))
    }

    /// Returns the package as each of those catalogs has it.
    pub fn packages(&self) -> impl Iterator<Item = &PackageView> {
        self.selected().filter_map(Offer::package)
    }

    pub fn has_installed_bundle(&self, offer: &Offer<'_>) -> bool {
        match (offer.package(), &self.extension.installed) {
            (Some(package), Some(installed)) => package.bundle(&installed.name).is_some(),
            _ => false,
        }
    }

    fn ranges_ending_at(&self, bundle: Option<&BundleMetadata>) -> Vec<SpecChange> {
        let Some(version) = bundle.and_then(BundleMetadata::parsed_version) else {
            return Vec::new();
        };
        let given = self.extension.filter.version_range.as_deref();
        let ranges = [range::up_to(given, &version), range::up_to(None, &version)];
        ranges.map(Some).map(SpecChange::VersionRange).into()
    }

    fn attempt(&self, change: &SpecChange) -> Result<ExtensionForecast> {
        let mut extension = self.extension.clone();
        let mut offers = self.offers.to_vec();
        let filter = &mut extension.filter;
        match change {
            SpecChange::Channel(name) => filter.channels = vec![name.clone()],
            SpecChange::VersionRange(range) => filter.version_range.clone_from(range),
            SpecChange::SelfCertified => filter.is_self_certified = true,
            SpecChange::SelectCatalog(name) => {
                filter.selector = LabelSelector {
                    match_labels: [(NAME_LABEL.to_owned(), name.clone())].into(),
                    match_expressions: Vec::new(),
                };
            }
            SpecChange::EnableCatalog(name) => {
                for offer in offers.iter_mut().filter(|it| it.object.name == *name) {
                    offer.object.is_available = true;
                    offer.object.conditions = Conditions::default();
                }
            }
        }
        ExtensionForecast::new(&extension, &offers, self.environment)
    }

    fn works(&self, trial: &ExtensionForecast) -> bool {
        let steps = trial.steps.iter().map(|step| &step.bundle);
        let way: Vec<&BundleMetadata> = self.extension.installed.iter().chain(steps).collect();
        let goes_down = way.windows(2).any(|pair| pair[0].is_above(pair[1]));
        // OLM may have taken the forecast's steps by the time that the change is made.
        trial.stop.is_none() && !goes_down && !is_higher(self.forecast, trial)
    }

    fn remedy(&self, change: &SpecChange, trial: &ExtensionForecast) -> Remedy {
        let outcome = outcome(self.extension, trial);
        let advice = format!("{}. OLM then {outcome}.", change.advice());
        Remedy::new(advice).run(change.command(self.extension))
    }
}

/// Falls back on advice that has no command, where no change is known to work.
pub fn or_advise(tried: Option<Remedy>, advice: &str) -> Remedy {
    tried.unwrap_or_else(|| Remedy::new(advice))
}

/// Tells whether one forecast ends at a higher version than another.
fn is_higher(one: &ExtensionForecast, other: &ExtensionForecast) -> bool {
    match (&one.last, &other.last) {
        (Some(one), Some(other)) => one.is_above(other),
        _ => false,
    }
}

impl SpecChange {
    fn advice(&self) -> String {
        match self {
            Self::Channel(name) => format!("Follow channel {}", Quoted(name)),
            Self::VersionRange(Some(range)) => format!("Set `version` to {}", Quoted(range)),
            Self::VersionRange(None) => "Remove `version`".to_owned(),
            Self::SelfCertified => {
                "If you are sure that the upgrade is safe, have OLM ignore the catalog's upgrade \
                 graph; set `CatalogProvided` again afterwards"
                    .to_owned()
            }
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
