//! Warns of what a valid catalog does to a cluster, by asking the code that `path` and `resolve`
//! ask. Only `opshelf validate` runs these checks, so that they never delay a server's start.

mod heads;
mod properties;
mod upgrades;

pub use heads::check_heads;
pub use properties::check_properties;
pub use upgrades::check_upgrades;
