//! `serve --http`. What needs a browser is in `tests/browser`.

mod api;
mod bundle;
mod catalogd;
mod client;
mod cluster;
pub mod openapi;
mod page;
