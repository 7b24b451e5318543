//! What a package tells of the releases that its channels name.

use std::collections::HashMap;

use crate::check::{EdgeChecker, version_in_name};
use crate::model::Bundle;
use crate::model::version::Version;

/// Looks up releases by name. One that has left the catalog may still run on clusters.
pub struct Releases<'a> {
    by_name: &'a HashMap<&'a str, &'a Bundle>,
    edges: EdgeChecker<'a>,
}

impl<'a> Releases<'a> {
    pub fn new(bundles: &'a [Bundle], by_name: &'a HashMap<&'a str, &'a Bundle>) -> Self {
        let edges = EdgeChecker::new(bundles, by_name);
        Self { by_name, edges }
    }

    pub fn bundle(&self, name: &str) -> Option<&'a Bundle> {
        self.by_name.get(name).copied()
    }

    /// Returns the version of the bundle or, if there is no such bundle, the one in the name.
    pub fn version(&self, name: &str) -> Option<Version> {
        match self.bundle(name) {
            Some(bundle) => bundle.version.tolerant().cloned(),
            None => version_in_name(name),
        }
    }

    /// Tells whether both versions are known, and the first is the higher.
    pub fn is_newer(&self, name: &str, other: &str) -> bool {
        let versions = self.version(name).zip(self.version(other));
        versions.is_some_and(|(own, other)| own.cmp_precedence(&other).is_gt())
    }

    /// Returns the bundle that a name is a misspelling of.
    pub fn meant_by(&self, name: &str) -> Option<&'a str> {
        self.edges.near_miss(name)
    }
}
