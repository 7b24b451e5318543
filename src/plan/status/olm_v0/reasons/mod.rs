//! The causes and notices, one family to a file.

pub mod catalog_health;
pub mod csv;
pub mod groups;
pub mod install_plan;
pub mod missing;
pub mod notices;
pub mod orphans;
pub mod progress;
pub mod resolution;
pub mod unpack;
pub mod upgrades;
