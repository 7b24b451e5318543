//! The causes and notices, one family to a file.

mod api_conflict;
pub mod catalog_health;
pub mod csv;
mod deployments;
pub mod group_count;
mod install_mode;
pub mod install_plan;
pub mod missing;
pub mod notices;
pub mod orphans;
pub mod progress;
pub mod resolution;
pub mod unpack;
pub mod upgrades;
