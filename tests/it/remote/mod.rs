//! Images, live ConfigMaps and running servers as sources, and live clusters.

mod cluster;
pub mod fixtures;
pub mod images;
mod layers;
mod live;
pub mod mock;
pub mod real;
pub mod registry;
mod server;
