//! The `schema` values that OLM defines. Any other value makes a custom document.

pub const PACKAGE: &str = "olm.package";
pub const CHANNEL: &str = "olm.channel";
pub const BUNDLE: &str = "olm.bundle";
pub const DEPRECATIONS: &str = "olm.deprecations";
pub const ALL: [&str; 4] = [PACKAGE, CHANNEL, BUNDLE, DEPRECATIONS];
