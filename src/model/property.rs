//! The properties of a bundle, and what they mean to OLM. `format::property` reads them from JSON.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use super::api::Api;
use super::names::Quoted;
use super::requirement::Requirement;
use super::version::DeclaredVersion;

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
    /// The types that ask for another bundle.
    pub const REQUIREMENTS: [&str; 4] =
        [GVK_REQUIRED, PACKAGE_REQUIRED, LABEL_REQUIRED, CONSTRAINT];
}

/// OLM refuses an `olm.constraint` whose JSON is longer than this.
pub const MAX_CONSTRAINT_BYTES: usize = 128 << 10;

/// One item of a bundle's `properties`. Properties compare by type and then by JSON text, which is
/// how opm sorts them.
#[derive(Clone, Debug)]
pub struct Property {
    /// The `type` key, such as `olm.gvk`.
    pub kind: String,
    /// The value as JSON text. It is not kept where [`Property::is_listed`] is false.
    pub value: String,
    pub meaning: Meaning,
}

/// What a property's type and value say about the bundle.
#[derive(Clone, Debug)]
pub enum Meaning {
    /// An `olm.package` gives the bundle its package and version.
    Package {
        name: String,
        version: DeclaredVersion,
        release: Option<String>,
    },
    /// An `olm.gvk` names an API that the bundle provides.
    Provides(Api),
    /// An `olm.label` gives a label that other bundles can require.
    Label(String),
    /// An `olm.gvk.required`, `olm.package.required` or `olm.label.required` asks for a bundle.
    Requires(Requirement),
    /// An `olm.constraint` asks for a bundle too, but is not among the gRPC `dependencies`.
    Constraint(Requirement),
    /// An `olm.deprecated` keeps OLM v0 from installing the bundle.
    Deprecated,
    /// An `olm.bundle.object` embeds a manifest.
    Manifest,
    /// An `olm.csv.metadata` holds what the console displays.
    CsvMetadata,
    /// The value does not fit the type. OLM ignores such a property, unless it is a requirement
    /// of a bundle that the resolver reaches: then the resolution aborts.
    Malformed(PropertyError),
    /// The type is one that opshelf passes on without reading it.
    Opaque,
}

/// Why a value does not fit its property type.
#[derive(Clone, Debug, thiserror::Error)]
pub enum PropertyError {
    #[error("{message}")]
    InvalidJson { message: String },
    #[error("an object with `{}` is expected", .keys.join("` or `"))]
    NotAnObject { keys: Vec<&'static str> },
    #[error("`{key}` is not a string")]
    NotAString { key: &'static str },
    #[error("`{key}` is not a list")]
    NotAList { key: &'static str },
    #[error("unknown field {}", Quoted(.key))]
    UnknownKey { key: String },
    #[error("it is over the limit of {MAX_CONSTRAINT_BYTES} bytes")]
    ConstraintTooLarge,
    #[error("constraint is empty")]
    EmptyConstraint,
}

impl Property {
    /// Tells whether clients see it among the properties. OLM copies those into an annotation, so
    /// manifests and display data stay out.
    pub fn is_listed(&self) -> bool {
        !matches!(self.meaning, Meaning::Manifest | Meaning::CsvMetadata)
    }

    /// Returns what the property asks for, or `None` if its type asks for nothing.
    pub fn requirement(&self) -> Option<Result<&Requirement, &PropertyError>> {
        if !property_type::REQUIREMENTS.contains(&self.kind.as_str()) {
            return None;
        }
        match &self.meaning {
            Meaning::Requires(requirement) | Meaning::Constraint(requirement) => {
                Some(Ok(requirement))
            }
            Meaning::Malformed(error) => Some(Err(error)),
            Meaning::Package { .. }
            | Meaning::Provides(_)
            | Meaning::Label(_)
            | Meaning::Deprecated
            | Meaning::Manifest
            | Meaning::CsvMetadata
            | Meaning::Opaque => None,
        }
    }

    /// The meaning follows from these two, so it takes no part in comparisons.
    fn key(&self) -> (&str, &str) {
        (&self.kind, &self.value)
    }
}

impl PartialEq for Property {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Property {}

impl PartialOrd for Property {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Property {
    fn cmp(&self, other: &Self) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for Property {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}
