//! What a catalog is made of. Knows nothing of any I/O.
//!
//! The types hold any graph, valid or not: `check` says what is wrong with one. Where a format
//! writes an empty string for "none", they hold `None`.

mod api;
mod bundle;
mod catalog;
mod channel;
pub mod image;
pub mod linking;
pub mod names;
mod not_found;
mod origin;
mod package;
mod property;
mod range;
pub mod release_config;
mod requirement;
mod rules;
pub mod schema;
mod selector;
pub mod substitution;
pub mod version;

pub use api::Api;
pub use bundle::{Bundle, RelatedImage};
pub use catalog::{Catalog, CatalogError, Detail, PackageLabel};
pub use channel::{Channel, Entry, Graph};
pub use linking::Mode;
pub use not_found::NotFound;
pub use origin::{FileId, Origin};
pub use package::{Deprecation, Deprecations, Icon, Package, PackageContents};
pub use property::{MAX_CONSTRAINT_BYTES, Meaning, Property, PropertyError, property_type};
pub use range::spans::Point;
pub use range::{DeclaredRange, Error as RangeError, Range};
pub use requirement::Requirement;
pub use rules::Rules;
pub use selector::{Error as SelectorError, PackageSelector};
pub use version::DeclaredVersion;
