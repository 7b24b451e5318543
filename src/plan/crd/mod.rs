//! Whether OLM would let each bundle's CRDs replace the cluster's. OLM checks this after it has chosen the bundle,
//! so an unsafe CRD stops an upgrade and never changes it.

mod definition;
mod olm_v0;
mod olm_v1;
mod schema;

use std::collections::{BTreeSet, HashMap};
use std::fmt;

pub use definition::Crd;
use definition::Manifests;
use serde::Serialize;

use super::{Budget, Catalog, Result, json};
use crate::model::names::{Plain, Quoted, counted, listed};
use crate::model::{Api, property_type};

/// Of one CRD in one step. The rest are counted.
const MOST_FINDINGS: usize = 20;

/// In rising order of concern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    Safe,
    /// The catalog lacks the manifests, or they were not looked at.
    #[default]
    Unknown,
    /// It depends on the objects that the cluster holds.
    Risky,
    Blocked,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Safety {
    pub verdict: Verdict,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub crd: String,
    pub check: &'static str,
    pub verdict: Verdict,
    pub message: String,
}

/// The cluster's CRDs, as bundle after bundle changes them.
pub(super) struct Tracker<'a> {
    olm_v1: bool,
    budget: &'a Budget,
    crds: HashMap<String, Crd>,
    packages: HashMap<String, Installed>,
}

/// What is known of the bundle that a package is at.
struct Installed {
    has_manifests: bool,
    /// Whether no step has been taken, so that the CRDs given for the cluster are still the cluster's.
    is_start: bool,
    /// The values of its `olm.gvk` properties, each on a line.
    apis: String,
}

impl<'a> Tracker<'a> {
    pub fn new(on_cluster: &[Crd], olm_v1: bool, budget: &'a Budget) -> Self {
        let crds = on_cluster
            .iter()
            .map(|crd| (crd.name.clone(), crd.clone()))
            .collect();
        Self {
            olm_v1,
            budget,
            crds,
            packages: HashMap::new(),
        }
    }

    /// Takes the bundle's CRDs for the cluster's, where those were not given. The catalog need not have the bundle.
    pub fn start_from(&mut self, catalog: &dyn Catalog, package: &str, bundle: &str) -> Result<()> {
        let manifests = Manifests::read(&catalog.manifests(package, bundle)?);
        let apis = catalog.values(package, bundle, property_type::GVK)?;
        self.packages.insert(
            package.into(),
            Installed {
                has_manifests: manifests.is_whole,
                is_start: true,
                apis,
            },
        );
        for crd in manifests.crds {
            self.crds.entry(crd.name.clone()).or_insert(Crd {
                stored_is_whole: false,
                ..crd
            });
        }
        self.budget.check()
    }

    pub fn install(
        &mut self,
        catalog: &dyn Catalog,
        package: &str,
        bundle: &str,
    ) -> Result<Safety> {
        let manifests = Manifests::read(&catalog.manifests(package, bundle)?);
        let now = Installed {
            has_manifests: manifests.is_whole,
            is_start: false,
            apis: catalog.values(package, bundle, property_type::GVK)?,
        };
        let before = self.packages.remove(package);
        let mut findings = match &before {
            Some(before) if !manifests.is_whole && before.apis != now.apis => {
                dropped_apis(&before.apis, &now.apis)
            }
            _ => Vec::new(),
        };
        let mut verdict = if manifests.is_whole {
            Verdict::Safe
        } else {
            Verdict::Unknown
        };
        for mut new in manifests.crds {
            self.budget.check()?;
            let old = self.crds.remove(&new.name);
            let is_blind = before
                .as_ref()
                .is_some_and(|it| !(it.has_manifests || (it.is_start && old.is_some())));
            if is_blind {
                verdict = verdict.max(Verdict::Unknown);
                new.stored_is_whole = false;
            }
            if let Some(old) = old {
                findings.extend(self.compare(&old, &new, is_blind)?);
                new.inherit_stored(&old);
            }
            self.crds.insert(new.name.clone(), new);
        }
        self.packages.insert(package.to_owned(), now);
        Ok(Safety {
            verdict: findings
                .iter()
                .map(|finding| finding.verdict)
                .fold(verdict, Verdict::max),
            findings,
        })
    }

    /// If `is_blind`, a bundle with no manifests came after `old`, of which only the stored versions still hold.
    fn compare(&self, old: &Crd, new: &Crd, is_blind: bool) -> Result<Vec<Finding>> {
        let mut findings = dropped_versions(old, new, is_blind);
        match (is_blind, self.olm_v1) {
            (true, _) => {}
            (false, false) => findings.extend(olm_v0::check(old, new, self.budget)?),
            (false, true) => findings.extend(olm_v1::check(old, new, self.budget)?),
        }
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.verdict));
        if let Some(first_cut) = findings.get(MOST_FINDINGS) {
            let message = format!(
                "and {}",
                counted(findings.len() - MOST_FINDINGS, "more finding")
            );
            let rest = new.finding("more", first_cut.verdict, message);
            findings.splice(MOST_FINDINGS.., [rest]);
        }
        Ok(findings)
    }
}

/// The check that both versions of OLM make.
fn dropped_versions(old: &Crd, new: &Crd, is_blind: bool) -> Vec<Finding> {
    let names: BTreeSet<&String> = old.stored.iter().chain(old.versions.keys()).collect();
    let finding = |name: &String| {
        let version = Quoted(name);
        let (verdict, message) = if old.versions.get(name).is_some_and(|it| it.is_storage)
            && !is_blind
        {
            (
                Verdict::Blocked,
                format!("risk of data loss: it removes {version}, the storage version"),
            )
        } else if old.stored.contains(name) {
            let cure = "migrate its objects and remove it from `status.storedVersions` first";
            (
                Verdict::Blocked,
                format!("risk of data loss: it removes {version}, which is still stored; {cure}"),
            )
        } else if !old.stored_is_whole {
            (
                Verdict::Risky,
                format!(
                    "it removes {version}, which fails only if `status.storedVersions` lists it"
                ),
            )
        } else {
            return None;
        };
        Some(new.finding("storedVersionRemoval", verdict, message))
    };
    names
        .into_iter()
        .filter(|&name| !new.versions.contains_key(name))
        .filter_map(finding)
        .collect()
}

/// With no manifests, an API that leaves the list is the only sign of a dropped version.
fn dropped_apis(before: &str, now: &str) -> Vec<Finding> {
    let [before, now] = [before, now].map(|apis| apis.lines().collect::<BTreeSet<_>>());
    let parsed = |value: &&str| json::api(&serde_json::from_str(value).ok()?).ok();
    let added: BTreeSet<Api> = now.difference(&before).filter_map(parsed).collect();
    let dropped: BTreeSet<Api> = before
        .difference(&now)
        .filter_map(parsed)
        .filter(|api| !added.contains(api))
        .collect();
    let finding = |apis: &[Api]| {
        let (kinds, version) = (
            listed(apis.iter().map(|api| api.kind.as_str())),
            Quoted(&apis[0].version),
        );
        let message =
            format!("it no longer lists {version} of {kinds}, though the CRD may still define it");
        Finding {
            crd: format!("*.{}", apis[0].group),
            check: "apiRemoval",
            verdict: Verdict::Unknown,
            message,
        }
    };
    Vec::from_iter(dropped)
        .chunk_by(|a, b| a.group == b.group && a.version == b.version)
        .map(finding)
        .collect()
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Safe => "safe",
            Self::Unknown => "unknown",
            Self::Risky => "risky",
            Self::Blocked => "blocked",
        })
    }
}

impl Safety {
    /// A line for each finding and each note, to stand below the line of their bundle.
    pub(super) fn write_details(
        &self,
        notes: &[String],
        f: &mut fmt::Formatter<'_>,
    ) -> fmt::Result {
        for Finding {
            crd,
            verdict,
            message,
            ..
        } in &self.findings
        {
            write!(
                f,
                "\n      {verdict}: CRD {}: {}",
                Plain(crd),
                Plain(message)
            )?;
        }
        notes
            .iter()
            .try_for_each(|note| write!(f, "\n      note: {note}"))
    }
}

/// One line on the CRDs of several bundles, if there are any.
pub(super) fn write_summary<'s>(
    all: impl Iterator<Item = &'s Safety>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let Some(worst) = all.map(|safety| safety.verdict).max() else {
        return Ok(());
    };
    let meaning = match worst {
        Verdict::Safe => "",
        Verdict::Unknown => ", for want of manifests to compare",
        Verdict::Risky => ", depending on what the cluster holds",
        Verdict::Blocked => ", so OLM stops at the first bundle marked so",
    };
    write!(f, "\nCRD safety: {worst}{meaning}")
}

#[cfg(test)]
mod tests;
