//! What `opshelf status` says of the operators of OLM v0.

mod catalogs;
pub mod cluster;
mod groups;
mod installs;
mod output;
mod upgrades;
