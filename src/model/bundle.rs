//! A bundle: one release of an operator.

use std::fmt;

use super::Origin;

/// The property types that mean something to OLM.
pub mod property_type {
    pub const PACKAGE: &str = "olm.package";
    pub const PACKAGE_REQUIRED: &str = "olm.package.required";
    pub const GVK: &str = "olm.gvk";
    pub const GVK_REQUIRED: &str = "olm.gvk.required";
    pub const OBJECT: &str = "olm.bundle.object";
    pub const CSV_METADATA: &str = "olm.csv.metadata";
    pub const CHANNEL: &str = "olm.channel";
    pub const CONSTRAINT: &str = "olm.constraint";
    pub const LABEL: &str = "olm.label";
    pub const LABEL_REQUIRED: &str = "olm.label.required";
    pub const DEPRECATED: &str = "olm.deprecated";
    pub const MAX_OPENSHIFT_VERSION: &str = "olm.maxOpenShiftVersion";
    pub const ALL: [&str; 12] = [
        PACKAGE,
        PACKAGE_REQUIRED,
        GVK,
        GVK_REQUIRED,
        OBJECT,
        CSV_METADATA,
        CHANNEL,
        CONSTRAINT,
        LABEL,
        LABEL_REQUIRED,
        DEPRECATED,
        MAX_OPENSHIFT_VERSION,
    ];
}

/// What identifies a bundle. Small, so that all of a package's fit in memory; the rest is [`BundleDetails`].
#[derive(Clone, Debug, Default)]
pub struct Bundle {
    pub origin: Origin,
    pub package: String,
    pub name: String,
    /// As written: it may be empty, or no version at all.
    pub version: String,
    pub release: String,
    pub image: String,
    /// Whether it has a ClusterServiceVersion to show, embedded or as `olm.csv.metadata`.
    pub has_csv: bool,
}

impl Bundle {
    /// The text that must be unique in the package.
    pub fn full_version(&self) -> String {
        if self.release.is_empty() {
            self.version.clone()
        } else {
            format!("{}-{}", self.version, self.release)
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BundleDetails {
    /// In source order, with none left out, so that an index is also a place in the document.
    pub properties: Vec<Property>,
    pub related_images: Vec<RelatedImage>,
}

#[derive(Clone, Debug)]
pub struct Property {
    pub kind: String,
    /// Canonical JSON. Empty where [`Property::is_listed`] is false.
    pub value: String,
    pub meaning: Meaning,
}

impl Property {
    /// Whether clients see it among the properties. OLM copies those into an annotation, so manifests stay out.
    pub fn is_listed(&self) -> bool {
        !matches!(self.meaning, Meaning::Manifest | Meaning::CsvMetadata)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    Package {
        name: String,
        version: String,
        release: String,
    },
    Provides(Api),
    Requires(Requirement),
    Manifest,
    CsvMetadata,
    Opaque,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Requirement {
    Api(Api),
    Package { name: String, range: String },
}

/// A Kubernetes group, version and kind.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Api {
    pub group: String,
    pub version: String,
    pub kind: String,
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let slash = if self.group.is_empty() { "" } else { "/" };
        write!(f, "{}{slash}{} {}", self.group, self.version, self.kind)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RelatedImage {
    pub name: String,
    pub image: String,
}
