//! Puts into words why a forecast stops, or ends short of the latest bundle.

use super::advice::{Adviser, Change};
use super::wording::{self, catalog_ref, code_of, extension_ref};
use crate::model::names::{Quoted, did_you_mean, listed, shown, suggestions};
use crate::plan::compatibility::ConcernKind;
use crate::plan::crd::{Safety, Verdict};
use crate::plan::error::Result;
use crate::plan::olm_v1::{
    BundleVersion, Candidates, CatalogFilter, ClusterCatalog, Forecast, Offer, Step, Stop,
    Unresolved, range,
};
use crate::plan::package::PackageView;
use crate::plan::reported::Kind;
use crate::plan::status::code::{Code, Effect};
use crate::plan::status::kubectl::Kubectl;
use crate::plan::status::object::ObjectRef;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::status::said::one_line;
use crate::plan::version_constraint::VersionConstraint;

const ASK_FOR_AN_EDGE: &str = "Ask the operator's author for an upgrade from this version.";

/// Gives the reason for which a ClusterExtension gets no further, if there is anything further.
pub fn explain(adviser: &Adviser<'_>) -> Result<Option<Reason>> {
    let explainer = Explainer {
        adviser,
        filter: &adviser.extension.filter,
    };
    let reason = match &adviser.forecast.stop {
        None => match adviser.forecast.shortfall() {
            Some((last, latest)) => explainer.ends_short(last, latest)?,
            None => match explainer.newer_version()? {
                Some(notice) => notice,
                None => return Ok(None),
            },
        },
        Some(Stop::Unresolved(unresolved)) => explainer.unresolved(unresolved)?,
        Some(Stop::Refused(step, concern)) => explainer.refused(step, concern)?,
        Some(Stop::CrdsBlocked(step)) => explainer.crds_blocked(step)?,
    };
    Ok(Some(reason.about([extension_ref(adviser.extension)])))
}

/// Tells of the first change to a CRD that has this verdict, and names every such CRD.
pub fn crd_changes(safety: &Safety, verdict: Verdict) -> (String, Vec<ObjectRef>) {
    let mut findings = safety.findings.iter().collect::<Vec<_>>();
    findings.retain(|finding| finding.verdict == verdict);
    let first = findings.first().map(|finding| {
        let message = one_line(&finding.message);
        format!("CRD {}: {message}", Quoted(&finding.crd))
    });
    let crd = |name: &str| ObjectRef::cluster_scoped(Kind::CustomResourceDefinition, name);
    let crds = findings.iter().map(|finding| crd(&finding.crd));
    (first.unwrap_or_default(), crds.collect())
}

struct Explainer<'a> {
    adviser: &'a Adviser<'a>,
    filter: &'a CatalogFilter,
}

impl Explainer<'_> {
    fn unresolved(&self, unresolved: &Unresolved) -> Result<Reason> {
        Ok(match unresolved {
            Unresolved::InvalidSelector(error) => invalid_spec("selector", &error.to_string()),
            Unresolved::InvalidRange(error) => invalid_spec("version", &error.to_string()),
            Unresolved::NotServed(names) => self.not_served(names)?,
            Unresolved::NotRead(names) => {
                let catalogs = wording::catalogs(names);
                let message =
                    format!("its upgrades are not known without the content of {catalogs}");
                Reason::new(Code::CatalogNotRead, message).about(catalog_refs(names))
            }
            Unresolved::NoBundle => self.no_bundle()?,
            Unresolved::Ambiguous(names) => self.ambiguous(names)?,
        })
    }

    fn not_served(&self, names: &[String]) -> Result<Reason> {
        let mut message = format!(
            "catalogd does not serve {}, and OLM resolves nothing until it serves every catalog \
             that is selected",
            wording::catalogs(names)
        );
        let mut objects = self.selected().map(|offer| &offer.object);
        let down = objects.find(|object| !object.is_served());
        if let Some(error) = down.and_then(unpack_error) {
            message += &format!("; catalogd says: {}", one_line(error));
        }

        // Another catalog may have another publisher's package of the same name.
        let same_package = self
            .selected()
            .filter(|it| self.adviser.has_installed_bundle(it));
        let changes = same_package.map(|offer| Change::SelectCatalog(offer.object.name.clone()));
        let repair = "Repair the catalog's image or its pull secret.";
        let remedy = match self.adviser.first_that_works(changes.collect())? {
            Some(mut remedy) => {
                remedy.advice = format!("{repair} Or do without it. {}", remedy.advice);
                remedy
            }
            None => catalog_refs(names).fold(Remedy::new(repair), |remedy, catalog| {
                remedy.run(Kubectl::describe(&catalog))
            }),
        };
        Ok(Reason::new(Code::V1CatalogNotServed, message)
            .about(catalog_refs(names))
            .with_remedy(remedy))
    }

    fn ambiguous(&self, names: &[String]) -> Result<Reason> {
        let message = format!(
            "{}{} each have a bundle for it and the same priority, so OLM chooses none",
            self.after_steps(),
            wording::catalogs(names)
        );
        let changes = self.adviser.other_catalogs().into_iter();
        let tied =
            changes.filter(|it| matches!(it, Change::SelectCatalog(name) if names.contains(name)));
        let remedy = self.adviser.first_that_works(tied.collect())?;
        let otherwise = "Select one catalog, or give one a higher `spec.priority`.";
        Ok(Reason::new(Code::V1Ambiguous, message)
            .about(catalog_refs(names))
            .with_remedy(or_advise(remedy, otherwise)))
    }

    /// OLM says "no bundles found" of all these. The first filter that leaves nothing is the cause.
    fn no_bundle(&self) -> Result<Reason> {
        let selected: Vec<&str> = self.selected().map(|it| it.object.name.as_str()).collect();
        if selected.is_empty() {
            return self.no_catalog();
        }
        let reason = if self.packages().next().is_none() {
            self.no_package(&selected)?
        } else if self.best(None)?.is_none() && !self.filter.channels.is_empty() {
            self.no_channel()?
        } else if let Some(target) = self.best(self.filter.version_range.as_deref())? {
            self.no_edge(&target)?
        } else {
            self.no_version()?
        };
        Ok(reason.about(catalog_refs(&selected)))
    }

    fn no_catalog(&self) -> Result<Reason> {
        let objects = self.adviser.offers.iter().map(|offer| &offer.object);
        let matching = objects.filter(|object| self.filter.selector.matches(&object.labels));
        let disabled: Vec<&str> = matching.map(|object| object.name.as_str()).collect();
        let message = if !disabled.is_empty() {
            let catalogs = wording::catalogs(&disabled);
            format!("it selects only {catalogs}, whose `availabilityMode` is `Unavailable`")
        } else if self.adviser.offers.is_empty() {
            "the cluster has no ClusterCatalog".to_owned()
        } else {
            "its selector matches no ClusterCatalog".to_owned()
        };
        let mut changes = self.adviser.other_catalogs();
        changes.sort_by_key(|change| !matches!(change, Change::EnableCatalog(_)));
        let remedy = self.adviser.first_that_works(changes)?;
        let otherwise = "Give it an available ClusterCatalog that has the package.";
        Ok(Reason::new(Code::V1NoCatalog, message)
            .about(catalog_refs(&disabled))
            .with_remedy(or_advise(remedy, otherwise)))
    }

    fn no_package(&self, selected: &[&str]) -> Result<Reason> {
        let package = self.filter.package.as_deref().unwrap_or_default();
        let message = format!(
            "there is no package {} in {}",
            Quoted(package),
            wording::catalogs(selected)
        );
        let mut otherwise = "Give it a ClusterCatalog that has the package.".to_owned();
        // A package that has been installed is not misspelt.
        if self.adviser.extension.installed.is_none() {
            let mut known = Vec::new();
            for content in self.selected().filter_map(|offer| offer.content.as_ref()) {
                known.extend(content.catalog.package_names()?);
            }
            known.sort();
            known.dedup();
            let similar = suggestions(package, known.iter().map(String::as_str));
            if let Some(question) = did_you_mean(similar) {
                otherwise += &format!(
                    " Or {question} `packageName` cannot change, so that takes a new ClusterExtension."
                );
            }
        }
        let remedy = self
            .adviser
            .first_that_works(self.adviser.other_catalogs())?;
        Ok(Reason::new(Code::V1NoPackage, message).with_remedy(or_advise(remedy, &otherwise)))
    }

    fn no_channel(&self) -> Result<Reason> {
        let mut known: Vec<&str> = self
            .packages()
            .flat_map(PackageView::channel_names)
            .collect();
        known.sort_unstable();
        known.dedup();
        let message = format!(
            "the package has no bundle in {}; its channels are {}",
            wording::channels(&self.filter.channels),
            listed(known)
        );
        let remedy = self.first_that_works_elsewhere()?;
        let otherwise = "No other channel works as it is. Ask the operator's author for a way on.";
        Ok(Reason::new(Code::V1NoChannel, message).with_remedy(or_advise(remedy, otherwise)))
    }

    fn no_version(&self) -> Result<Reason> {
        let range = self.filter.version_range.as_deref().unwrap_or("*");
        let mut message = format!(
            "no bundle{} matches `version` {}",
            self.in_channels(),
            Quoted(range)
        );
        if let Some(best) = self.best(None)? {
            message += &format!("; the latest is {}", shown(&best.version));
        }
        let mut remedy = self.first_that_works_elsewhere()?;
        if remedy.is_none() {
            remedy = self.adviser.stay_at_installed()?;
        }
        if remedy.is_none() {
            remedy = self
                .adviser
                .first_that_works(vec![Change::VersionRange(None)])?;
        }
        let otherwise = "Set `version` to one that the catalog has.";
        Ok(Reason::new(Code::V1NoVersion, message).with_remedy(or_advise(remedy, otherwise)))
    }

    /// The filter allows `target`, but neither the bundle at hand nor a successor of it.
    fn no_edge(&self, target: &BundleVersion) -> Result<Reason> {
        let last = self.adviser.forecast.last.as_ref().unwrap_or(target);
        let in_range = match &self.filter.version_range {
            Some(range) => format!(" that matches `version` {}", Quoted(range)),
            None => String::new(),
        };
        let message = format!(
            "{}no bundle{}{in_range} upgrades from {}",
            self.after_steps(),
            self.in_channels(),
            Quoted(&last.name)
        );
        let mut remedy = self.way_on(last, target)?;
        if remedy.is_none() {
            remedy = self.adviser.stay_at_installed()?;
        }
        Ok(Reason::new(Code::V1NoEdge, message).with_remedy(or_advise(remedy, ASK_FOR_AN_EDGE)))
    }

    fn ends_short(&self, last: &BundleVersion, latest: &BundleVersion) -> Result<Reason> {
        let message = format!(
            "OLM stays at {} and reports no error, since no edge that it may take{} leads on \
             to {}",
            shown(&last.version),
            self.in_channels(),
            shown(&latest.version),
        );
        let remedy = self.way_on(last, latest)?;
        Ok(Reason::new(Code::V1StaysBehind, message)
            .with_remedy(or_advise(remedy, ASK_FOR_AN_EDGE)))
    }

    /// Tells of a higher version that only the ClusterExtension's own limits rule out.
    fn newer_version(&self) -> Result<Option<Reason>> {
        let mut changes = Vec::new();
        if self.filter.version_range.is_some() {
            changes.push(Change::VersionRange(None));
        }
        changes.extend(self.adviser.other_channels());
        let remedy = self.adviser.first_that_upgrades(changes)?;
        let message = "a newer version is outside its `channels` or its `version`";
        let notice = Reason::new(Code::V1NewerVersion, message.to_owned());
        Ok(remedy.map(|remedy| notice.with_remedy(remedy)))
    }

    /// Looks for a way along the edges, and only then for one that ignores them.
    fn way_on(&self, last: &BundleVersion, target: &BundleVersion) -> Result<Option<Remedy>> {
        let mut changes = Vec::new();
        // OLM takes one edge at a time, so a range must hold the versions on the way too.
        if self.filter.version_range.is_some()
            && let Some(version) = target.parsed_version()
        {
            changes.push(Change::VersionRange(Some(range::up_to(None, &version))));
        }
        let reaches_target = |trial: &Forecast| trial.last.as_ref() == Some(target);
        if target.is_above(last)
            && let Some(remedy) = self.adviser.first_that(changes, reaches_target)?
        {
            return Ok(Some(remedy));
        }
        let mut changes = self.adviser.other_channels();
        changes.push(Change::SelfCertified);
        self.adviser.first_that_upgrades(changes)
    }

    fn refused(&self, step: &Step, concern: &ConcernKind) -> Result<Reason> {
        let picks = self.picks(step);
        let message = match concern {
            ConcernKind::RefusedByOlmV1(violation) => {
                format!("{picks} and refuses it, since {violation}")
            }
            other => format!("{picks}, but {other}"),
        };
        let remedy = self.adviser.avoid_failing_bundles()?;
        let otherwise = "Ask the operator's author for a version that OLM v1 supports.";
        Ok(Reason::new(code_of(concern), message)
            .with_effect(Effect::Blocked)
            .about([catalog_ref(&step.catalog)])
            .with_remedy(or_advise(remedy, otherwise)))
    }

    fn crds_blocked(&self, step: &Step) -> Result<Reason> {
        let (change, crds) = crd_changes(&step.crds, Verdict::Blocked);
        let message = format!("{}, and cannot apply its {change}", self.picks(step));
        let remedy = self.adviser.avoid_failing_bundles()?;
        let otherwise = "Ask the operator's author how to migrate the CRD.";
        Ok(Reason::new(Code::V1CrdChange, message)
            .about(crds)
            .with_remedy(or_advise(remedy, otherwise)))
    }

    /// Tries the other channels, and then the other catalogs.
    fn first_that_works_elsewhere(&self) -> Result<Option<Remedy>> {
        let mut changes = self.adviser.other_channels();
        changes.extend(self.adviser.other_catalogs());
        self.adviser.first_that_works(changes)
    }

    fn selected(&self) -> impl Iterator<Item = &Offer<'_>> {
        let offers = self.adviser.offers.iter();
        offers.filter(|offer| offer.is_selected_by(self.filter))
    }

    fn packages(&self) -> impl Iterator<Item = &PackageView> {
        self.selected().filter_map(Offer::package)
    }

    /// Finds the highest bundle that some catalog prefers in the channels and a range.
    fn best(&self, range: Option<&str>) -> Result<Option<BundleVersion>> {
        let constraint = range.and_then(|range| VersionConstraint::parse(range).ok());
        let budget = self.adviser.environment.budget;
        let mut highest: Option<BundleVersion> = None;
        for package in self.packages() {
            let candidates =
                Candidates::new(package, &self.filter.channels, constraint.as_ref(), budget)?;
            if let Some(best) = candidates.best().map(|it| BundleVersion::of(it.bundle))
                && highest.as_ref().is_none_or(|other| best.is_above(other))
            {
                highest = Some(best);
            }
        }
        Ok(highest)
    }

    fn picks(&self, step: &Step) -> String {
        format!(
            "{}OLM picks {} from {}",
            self.after_steps(),
            Quoted(&step.bundle.name),
            wording::catalogs(&[&step.catalog])
        )
    }

    /// Opens the sentence about a fault that is still ahead.
    fn after_steps(&self) -> String {
        match self.adviser.forecast.steps.last() {
            Some(step) => format!("once {} is installed, ", shown(&step.bundle.version)),
            None => String::new(),
        }
    }

    fn in_channels(&self) -> String {
        match &self.filter.channels[..] {
            [] => String::new(),
            channels => format!(" in {}", wording::channels(channels)),
        }
    }
}

fn invalid_spec(field: &str, error: &str) -> Reason {
    let remedy = Remedy::new(format!("Correct `spec.source.catalog.{field}`."));
    Reason::new(
        Code::V1InvalidSpec,
        format!("its `{field}` is invalid: {error}"),
    )
    .with_remedy(remedy)
}

/// Returns the error with which catalogd has failed to pull or to store a catalog.
fn unpack_error(catalog: &ClusterCatalog) -> Option<&str> {
    let progressing = catalog.conditions.get("Progressing")?;
    (progressing.reason != "Succeeded").then_some(progressing.message.as_str())
}

fn catalog_refs(names: &[impl AsRef<str>]) -> impl Iterator<Item = ObjectRef> {
    names.iter().map(|name| catalog_ref(name.as_ref()))
}

/// Falls back on advice that has no command, where no change is known to work.
fn or_advise(tried: Option<Remedy>, advice: &str) -> Remedy {
    tried.unwrap_or_else(|| Remedy::new(advice))
}
