//! The shapes of the templates.

use crate::format::shape::Shape::{self, Any, Bool, List, Record, Text};
use crate::format::shape::optional;
use crate::format::template::{DEFAULT_PREFERENCE, GENERATE_MAJOR, GENERATE_MINOR, TIER_NAMES};

pub const BASIC: Shape = Record(&[optional("schema", Any), optional("entries", List(&Any))]);

/// A basic template names a bundle like this.
pub const BUNDLE_REFERENCE: Shape = Record(&[
    optional("schema", Any),
    optional("image", Text),
    optional("name", Text),
]);

pub const SUBSTITUTES: Shape = Record(&[
    optional("schema", Any),
    optional("entries", List(&Any)),
    optional(
        "substitutions",
        List(&Record(&[optional("name", Text), optional("base", Text)])),
    ),
]);

pub const SEMVER: Shape = Record(&[
    optional("schema", Any),
    optional(GENERATE_MAJOR, Bool),
    optional(GENERATE_MINOR, Bool),
    optional(DEFAULT_PREFERENCE, Text),
    optional(TIER_NAMES[0], TIER),
    optional(TIER_NAMES[1], TIER),
    optional(TIER_NAMES[2], TIER),
]);

const TIER: Shape = Record(&[optional(
    "bundles",
    List(&Record(&[optional("image", Text)])),
)]);
