//! Follows the cluster's CRDs as bundle after bundle replaces them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::definition::{BundleCrds, Crd};
use super::safety::{CrdFinding, Safety, Verdict};
use super::{olm_v0, olm_v1};
use crate::model::names::{Quoted, counted, listed};
use crate::model::{Api, Bundle, Catalog, Meaning};
use crate::plan::budget::Budget;
use crate::plan::error::Result;

/// One step reports this many findings for each CRD, and counts the rest.
const MAX_FINDINGS: usize = 20;

/// The two versions of OLM check CRDs in different ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OlmVersion {
    V0,
    V1,
}

/// What is known of the cluster's CRDs after the bundles installed so far.
#[derive(Clone)]
pub struct CrdTracker<'a> {
    olm_version: OlmVersion,
    budget: &'a Budget,
    crds: HashMap<String, Crd>,
    installed: HashMap<String, InstalledBundle>,
}

/// What is known of the bundle that a package is at.
#[derive(Clone)]
struct InstalledBundle {
    has_manifests: bool,
    /// Whether no step has been taken, so that the CRDs given for the cluster are still current.
    is_start: bool,
    provided_apis: BTreeSet<Api>,
}

impl<'a> CrdTracker<'a> {
    pub fn new(on_cluster: &[Crd], olm_version: OlmVersion, budget: &'a Budget) -> Self {
        let crds = on_cluster.iter().map(|crd| (crd.name.clone(), crd.clone()));
        Self {
            olm_version,
            budget,
            crds: crds.collect(),
            installed: HashMap::new(),
        }
    }

    /// Notes a bundle that is installed already. Its CRDs stand in for those of the cluster that
    /// were not given. The catalog need not have it.
    pub fn start_from(&mut self, catalog: &dyn Catalog, bundle: &Bundle) -> Result<()> {
        let manifests = BundleCrds::read(&catalog.manifests(&bundle.package, &bundle.name)?);
        let installed = InstalledBundle {
            has_manifests: manifests.is_complete,
            is_start: true,
            provided_apis: provided_apis(bundle),
        };
        self.installed.insert(bundle.package.clone(), installed);
        for mut crd in manifests.crds {
            crd.knows_all_stored_versions = false;
            self.crds.entry(crd.name.clone()).or_insert(crd);
        }
        self.budget.check()
    }

    /// Checks a bundle's CRDs against the cluster's, and then takes them to be applied.
    pub fn install(&mut self, catalog: &dyn Catalog, bundle: &Bundle) -> Result<Safety> {
        let manifests = BundleCrds::read(&catalog.manifests(&bundle.package, &bundle.name)?);
        let current = InstalledBundle {
            has_manifests: manifests.is_complete,
            is_start: false,
            provided_apis: provided_apis(bundle),
        };
        let previous = self.installed.remove(&bundle.package);

        let mut verdict = Verdict::Safe;
        let mut findings = Vec::new();
        if !manifests.is_complete {
            verdict = Verdict::Unknown;
            if let Some(previous) = &previous {
                findings = dropped_apis(&previous.provided_apis, &current.provided_apis);
            }
        }
        for mut new in manifests.crds {
            self.budget.check()?;
            let old = self.crds.remove(&new.name);
            // A bundle without manifests may have changed the CRD since it was last seen.
            let is_old_outdated = previous.as_ref().is_some_and(|previous| {
                let was_given_for_cluster = previous.is_start && old.is_some();
                !previous.has_manifests && !was_given_for_cluster
            });
            if is_old_outdated {
                verdict = Verdict::Unknown;
                new.knows_all_stored_versions = false;
            }
            if let Some(old) = old {
                findings.extend(self.compare(&old, &new, is_old_outdated)?);
                new.inherit_stored_versions(&old);
            }
            self.crds.insert(new.name.clone(), new);
        }
        self.installed.insert(bundle.package.clone(), current);

        let verdicts = findings.iter().map(|finding| finding.verdict);
        Ok(Safety {
            verdict: verdicts.fold(verdict, Verdict::max),
            findings,
        })
    }

    /// Of an outdated `old`, only the stored versions still hold.
    fn compare(&self, old: &Crd, new: &Crd, is_old_outdated: bool) -> Result<Vec<CrdFinding>> {
        let mut findings = dropped_versions(old, new, is_old_outdated);
        if !is_old_outdated {
            findings.extend(match self.olm_version {
                OlmVersion::V0 => olm_v0::check(old, new, self.budget)?,
                OlmVersion::V1 => olm_v1::check(old, new, self.budget)?,
            });
        }
        findings.sort_by_key(|finding| Reverse(finding.verdict));
        if findings.len() > MAX_FINDINGS {
            let rest = findings.split_off(MAX_FINDINGS);
            let message = format!("and {}", counted(rest.len(), "more finding"));
            findings.push(new.finding("more", rest[0].verdict, message));
        }
        Ok(findings)
    }
}

fn provided_apis(bundle: &Bundle) -> BTreeSet<Api> {
    let apis = bundle.meanings().filter_map(|meaning| match meaning {
        Meaning::Provides(api) => Some(api.clone()),
        _ => None,
    });
    apis.collect()
}

/// Checks that no stored version is removed, as both versions of OLM do.
fn dropped_versions(old: &Crd, new: &Crd, is_old_outdated: bool) -> Vec<CrdFinding> {
    let names: BTreeSet<&String> = old
        .stored_versions
        .iter()
        .chain(old.versions.keys())
        .collect();
    let mut findings = Vec::new();
    for name in names {
        if new.versions.contains_key(name) {
            continue;
        }
        let version = Quoted(name);
        let is_storage = old
            .versions
            .get(name)
            .is_some_and(|version| version.is_storage);
        let (verdict, message) = if is_storage && !is_old_outdated {
            let message = format!("risk of data loss: it removes {version}, the storage version");
            (Verdict::Blocked, message)
        } else if old.stored_versions.contains(name) {
            let message = format!(
                "risk of data loss: it removes {version}, which is still stored; \
                 migrate its objects and remove it from `status.storedVersions` first"
            );
            (Verdict::Blocked, message)
        } else if !old.knows_all_stored_versions {
            let message = format!(
                "it removes {version}, which fails only if `status.storedVersions` lists it"
            );
            (Verdict::Risky, message)
        } else {
            continue;
        };
        findings.push(new.finding("storedVersionRemoval", verdict, message));
    }
    findings
}

/// Without manifests, an API that a bundle stops providing is the only sign of a dropped version.
fn dropped_apis(before: &BTreeSet<Api>, after: &BTreeSet<Api>) -> Vec<CrdFinding> {
    let dropped: Vec<&Api> = before.difference(after).collect();
    let mut findings = Vec::new();
    for apis in dropped.chunk_by(|a, b| a.group == b.group && a.version == b.version) {
        let version = Quoted(&apis[0].version);
        let kinds = listed(apis.iter().map(|api| api.kind.as_str()));
        findings.push(CrdFinding {
            crd: format!("*.{}", apis[0].group),
            check: "apiRemoval",
            verdict: Verdict::Unknown,
            message: format!(
                "it no longer lists {version} of {kinds}, though the CRD may still define it"
            ),
        });
    }
    findings
}
