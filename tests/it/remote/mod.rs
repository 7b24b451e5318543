//! Images, live ConfigMaps and running servers as sources.

mod cluster;
pub mod fixtures;
pub mod images;
mod layer_cache;
mod layers;
mod logins;
pub mod mock;
pub mod real;
mod registries_conf;
pub mod registry;
mod server;
