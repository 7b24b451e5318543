//! A package, and everything that names it.

use super::{Bundle, Channel, Origin};

#[derive(Clone, Debug, Default)]
pub struct Package {
    pub origin: Origin,
    pub name: String,
    pub default_channel: String,
    pub description: String,
}

#[derive(Clone, Debug, Default)]
pub struct Icon {
    /// Padded, in the standard alphabet, on one line.
    pub base64: String,
    pub media_type: String,
}

/// One `olm.deprecations` document.
#[derive(Clone, Debug, Default)]
pub struct Deprecations {
    pub origin: Origin,
    pub entries: Vec<Deprecation>,
}

#[derive(Clone, Debug, Default)]
pub struct Deprecation {
    /// The schema of what is deprecated: the package, a channel or a bundle.
    pub schema: String,
    pub name: String,
    pub message: String,
}

/// The documents that name one package, each list in catalog order.
#[derive(Clone, Debug, Default)]
pub struct PackageContents {
    pub name: String,
    /// Exactly one, in a valid catalog.
    pub declarations: Vec<Package>,
    pub channels: Vec<Channel>,
    pub bundles: Vec<Bundle>,
    pub deprecations: Vec<Deprecations>,
}
