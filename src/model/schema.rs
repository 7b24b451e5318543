//! The `schema` values that OLM defines. Any other value makes a custom document.

pub const PACKAGE: &str = "olm.package";
pub const CHANNEL: &str = "olm.channel";
pub const BUNDLE: &str = "olm.bundle";
pub const DEPRECATIONS: &str = "olm.deprecations";
pub const ALL: [&str; 4] = [PACKAGE, CHANNEL, BUNDLE, DEPRECATIONS];

/// The schemas of opm's templates. Inside a catalog, they make custom documents too.
pub const TEMPLATES: [&str; 3] = [BASIC_TEMPLATE, SEMVER_TEMPLATE, SUBSTITUTES_TEMPLATE];
pub const BASIC_TEMPLATE: &str = "olm.template.basic";
pub const SEMVER_TEMPLATE: &str = "olm.semver";
pub const SUBSTITUTES_TEMPLATE: &str = "olm.template.substitutes";
