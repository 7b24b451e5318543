//! Images, live ConfigMaps and running servers as sources.

mod cluster;
pub mod fixtures;
pub mod images;
mod layers;
pub mod mock;
pub mod real;
pub mod registry;
mod server;
