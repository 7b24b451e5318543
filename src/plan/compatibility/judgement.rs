//! What the judge has found in one or more bundles, and what it could not check.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;

use super::concern::{Concern, ConcernKind};
use crate::model::names::{counted, listed};
use crate::plan::package::PackageView;

/// A message counts more bundles than this, and does not name them.
const MAX_BUNDLES_NAMED: usize = 3;

/// The concerns about some bundles, and the checks that were due and could not be made.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    pub concerns: Vec<Concern>,
    /// The same concerns, for finding repeats.
    known: HashSet<Concern>,
    bundles_by_gap: BTreeMap<Gap, BTreeSet<String>>,
}

/// A check that could not be made, and the bundles that went without it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unchecked {
    gap: Gap,
    bundles: BTreeSet<String>,
}

/// A check, named for what it is about, for which the catalog or the request says too little.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    InstallModes,
    MinKubeVersion,
    KubePatchVersion,
    RemovedApis,
    OlmV1Manifests,
}

impl Judgement {
    /// Tells of a deprecation notice for the whole package.
    pub fn of_package(package: &PackageView) -> Self {
        let mut judgement = Self::default();
        if let Some(message) = package.package_notice() {
            let kind = ConcernKind::DeprecatedPackage {
                package: package.name.clone(),
                message: message.to_owned(),
            };
            judgement.add(Concern { bundle: None, kind });
        }
        judgement
    }

    /// Tells of the deprecation notices for the package and for one of its channels.
    pub fn of_channel(package: &PackageView, channel: &str) -> Self {
        let mut judgement = Self::of_package(package);
        if let Some(message) = package.channel_notice(channel) {
            let kind = ConcernKind::DeprecatedChannel {
                package: package.name.clone(),
                channel: channel.to_owned(),
                message: message.to_owned(),
            };
            judgement.add(Concern { bundle: None, kind });
        }
        judgement
    }

    pub(super) fn of_bundle(name: &str, found: Vec<ConcernKind>, gaps: Vec<Gap>) -> Self {
        let mut judgement = Self::default();
        for kind in found {
            let bundle = Some(name.to_owned());
            judgement.add(Concern { bundle, kind });
        }
        for gap in gaps {
            let bundles = BTreeSet::from([name.to_owned()]);
            judgement.bundles_by_gap.insert(gap, bundles);
        }
        judgement
    }

    fn add(&mut self, concern: Concern) {
        if self.known.insert(concern.clone()) {
            self.concerns.push(concern);
        }
    }

    /// Returns the first concern that keeps a bundle from running.
    pub fn blocker(&self) -> Option<&Concern> {
        let mut concerns = self.concerns.iter();
        concerns.find(|concern| concern.kind.is_blocking())
    }

    /// Adds what another judgement holds and this one does not.
    pub fn merge(&mut self, other: Self) {
        for concern in other.concerns {
            self.add(concern);
        }
        for (gap, bundles) in other.bundles_by_gap {
            self.bundles_by_gap.entry(gap).or_default().extend(bundles);
        }
    }

    /// Lists each check that could not be made, once.
    pub fn unchecked(&self) -> Vec<Unchecked> {
        let gaps = self.bundles_by_gap.clone().into_iter();
        gaps.map(|(gap, bundles)| Unchecked { gap, bundles })
            .collect()
    }
}

impl Unchecked {
    pub fn is_about_install_modes(&self) -> bool {
        self.gap == Gap::InstallModes
    }

    /// Adds this to a list that has each check once.
    pub fn add_to(&self, all: &mut Vec<Self>) {
        match all.iter_mut().find(|other| other.gap == self.gap) {
            Some(same) => same.bundles.extend(self.bundles.iter().cloned()),
            None => all.push(self.clone()),
        }
    }
}

impl fmt::Display for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (check, reason) = match self.gap {
            Gap::InstallModes => ("install modes", "the catalog does not list them"),
            Gap::MinKubeVersion => ("`minKubeVersion`", "the catalog has no CSV"),
            Gap::KubePatchVersion => (
                "`minKubeVersion`",
                "the result depends on the cluster's Kubernetes patch version",
            ),
            Gap::RemovedApis => ("removed APIs", "the catalog has no manifests"),
            Gap::OlmV1Manifests => (
                "OLM v1's rules for webhooks and objects",
                "the catalog has no manifests",
            ),
        };
        let bundles = if self.bundles.len() > MAX_BUNDLES_NAMED {
            counted(self.bundles.len(), "bundle")
        } else {
            listed(self.bundles.iter().map(String::as_str))
        };
        write!(f, "{check} not checked for {bundles}: {reason}")
    }
}
