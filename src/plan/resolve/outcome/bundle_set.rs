//! The bundles that one cause is about, and how to name many of them in few words.

use std::collections::HashSet;

use crate::model::names::{Quoted, counted, shown};
use crate::plan::words::{folded, joined};

/// This many installed CSVs are named in a sentence, and as many packages. The rest are counted.
const MAX_PACKAGES_SHOWN: usize = 6;

/// Some installed CSVs and catalog bundles.
#[derive(Clone, Debug, Default)]
pub struct BundleSet {
    /// The names of the installed CSVs, sorted.
    pub installed: Vec<String>,
    /// The catalog bundles, by catalog and then by package.
    pub packages: Vec<PackageBundles>,
}

/// Some bundles of one package in one catalog.
#[derive(Clone, Debug)]
pub struct PackageBundles {
    pub package: String,
    /// The catalog, if the namespace sees more than one.
    pub catalog: Option<String>,
    /// The bundles by rising version. A run leaves out no bundle of the channels that they are in,
    /// so its two ends describe it.
    pub runs: Vec<Vec<BundleVersion>>,
}

/// A bundle's name and its version as written.
#[derive(Clone, Debug)]
pub struct BundleVersion {
    pub name: String,
    pub version: Option<String>,
}

impl BundleSet {
    /// Returns the distinct names. A bundle may be in several catalogs, and installed too.
    pub fn names(&self) -> HashSet<&str> {
        let runs = self.packages.iter().flat_map(|package| &package.runs);
        let in_catalogs = runs.flatten().map(|bundle| &bundle.name);
        in_catalogs
            .chain(&self.installed)
            .map(String::as_str)
            .collect()
    }

    /// Chooses the form of a verb whose subject is these bundles.
    pub(super) fn verb(&self, singular: &'static str, plural: &'static str) -> &'static str {
        if self.names().len() > 1 {
            plural
        } else {
            singular
        }
    }

    /// Names all the bundles, as in "the installed `vault.v1` and etcd 0.9.0 to 0.9.4".
    pub(super) fn all(&self) -> String {
        self.describe("and")
    }

    /// Names the bundles as alternatives, as in "etcd 0.9.0 or 0.9.4".
    pub(super) fn any(&self) -> String {
        self.describe("or")
    }

    fn describe(&self, conjunction: &str) -> String {
        let mut parts = Vec::new();
        for csv in self.installed.iter().take(MAX_PACKAGES_SHOWN) {
            parts.push(format!("the installed {}", Quoted(csv)));
        }
        for package in self.packages.iter().take(MAX_PACKAGES_SHOWN) {
            parts.push(package.describe(conjunction));
        }
        let left_out = self.installed.len() + self.packages.len() - parts.len();
        if left_out > 0 {
            parts.push(format!("bundles of {}", counted(left_out, "more package")));
        }
        joined(&parts, conjunction)
    }
}

impl PackageBundles {
    fn describe(&self, conjunction: &str) -> String {
        let mut versions = Vec::new();
        for run in &self.runs {
            for bundle in run {
                versions.push((bundle.version.as_deref().unwrap_or(&bundle.name), true));
            }
            // A version that is not meant ends the run.
            versions.push(("", false));
        }
        let bundles = format!(
            "{} {}",
            shown(&self.package),
            folded(&versions, conjunction)
        );
        match &self.catalog {
            Some(catalog) => format!("{bundles} from {}", Quoted(catalog)),
            None => bundles,
        }
    }
}
