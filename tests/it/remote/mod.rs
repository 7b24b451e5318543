//! Images, live ConfigMaps and running servers as sources, and live clusters.

mod cluster;
pub mod fixtures;
pub mod following;
pub mod images;
mod layer_cache;
mod layers;
mod live;
mod logins;
pub mod mock;
mod outages;
pub mod push;
pub mod real;
mod registries_conf;
pub mod registry;
mod server;
mod signatures;
mod transport;
