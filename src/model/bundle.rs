//! A bundle: one release of an operator.

use std::sync::Arc;

use super::origin::Origin;
use super::property::{Meaning, Property};
use super::version::DeclaredVersion;

/// One release of an operator, as an `olm.bundle` document describes it.
///
/// Its manifests and CSV can have megabytes, so they are read apart, through
/// [`Catalog`](super::Catalog).
#[derive(Clone, Debug, Default)]
pub struct Bundle {
    pub origin: Origin,
    pub package: String,
    pub name: String,
    pub version: DeclaredVersion,
    /// The build of that version, if the same version was published more than once.
    pub release: Option<String>,
    /// The bundle image. Without one, OLM installs from the embedded manifests.
    pub image: Option<String>,
    /// Whether it has a ClusterServiceVersion to show, embedded or as `olm.csv.metadata`.
    pub has_csv: bool,
    /// The properties, in source order. A bundle that was just decoded has them all, so an index
    /// is also a place in its document. One that was read from a catalog has those that the
    /// [`Detail`](super::Detail) asked for. Successive releases share the ones that they repeat.
    pub properties: Vec<Arc<Property>>,
    pub related_images: Vec<RelatedImage>,
}

impl Bundle {
    /// Returns the version with the release, which together must be unique in the package.
    pub fn full_version(&self) -> String {
        match &self.release {
            Some(release) => format!("{}-{release}", self.version),
            None => self.version.to_string(),
        }
    }

    /// Returns what each property says, in order.
    pub fn meanings(&self) -> impl Iterator<Item = &Meaning> {
        self.properties.iter().map(|property| &property.meaning)
    }

    /// Tells whether the bundle has the `olm.deprecated` property, so that OLM v0 never installs
    /// it. An `olm.deprecations` document is another matter: that only warns users.
    ///
    /// The bundle must have been loaded with a [`Detail`](super::Detail) that includes the property.
    pub fn has_deprecated_property(&self) -> bool {
        self.meanings()
            .any(|meaning| matches!(meaning, Meaning::Deprecated))
    }
}

/// An image that the operator uses, and that a mirror must therefore copy.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RelatedImage {
    pub name: String,
    pub image: String,
}
